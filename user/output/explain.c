// SPDX-License-Identifier: MIT
#include "user/output/explain.h"

#include <math.h>
#include <string.h>

#include "model/policy/release.h"
#include "user/util/text.h"

#define say(sentence, ...) TEXT_ADD((sentence)->text, __VA_ARGS__)

/* Adds to a list of figures after a colon, if this one is known. */
static void say_figure(struct sentence *sentence, const char *before, int64_t bytes,
		       const char *after)
{
	if (known(bytes))
		say(sentence, "%c %s%s%s", strchr(sentence->text, ':') ? ',' : ':', before,
		    BYTES(bytes), after);
}

static void say_failure(struct sentence *sentence, const struct analysis *analysis)
{
	const struct full_gc_reason *why_full = &analysis->gc_result.policy_result.why_full;
	bool evacuates = traits_of(&analysis->jvm)->shares_regions;
	bool is_read = analysis->policy.average_is_read;

	say(sentence, evacuates ? "evacuation failed" : "promotion failed");
	if (!evacuates && known(why_full->expected)) {
		say_figure(sentence,
			   is_read ? "the JVM expected to promote " : "promotion had averaged ",
			   why_full->expected, "");
		say(sentence, " (%s with %s margin)", BYTES(why_full->test.padded),
		    is_read ? "its" : "HotSpot's");
	}
	say_figure(sentence, evacuates ? "the heap had " : "old had ", why_full->free, " free");
	say_figure(sentence, "", why_full->survived, " survived");
	say_figure(sentence, "", why_full->failed, " found no room");
}

static void say_refusal(struct sentence *sentence, const struct analysis *analysis)
{
	const struct full_gc_reason *why_full = &analysis->gc_result.policy_result.why_full;
	const struct safety_test *test = &why_full->test;

	say(sentence, "the JVM refused a young collection");
	if (test->to_space > 0) {
		say_figure(sentence, "the spare survivor space still held ", test->to_space, "");
		return;
	}
	say_figure(sentence,
		   analysis->policy.average_is_read ? "it expected to promote up to "
						    : "recent promotion pointed to as much as ",
		   min64(test->padded, known_or(test->young, test->padded)), "");
	say_figure(sentence, "old had ", why_full->free, " free");
}

static void say_other(struct sentence *sentence, const struct collection *gc,
		      const struct full_gc_reason *why_full)
{
	int64_t free = known_excess(gc->old_capacity_before, gc->before.old);

	if (why_full->after_full)
		say(sentence, "the last full collection did not make room for an allocation, so "
			      "the JVM tried harder");
	else if (why_full->followup == FOLLOWUP_AVERAGE_OVER_FREE && known(free))
		say(sentence,
		    "the padded promotion average, %s, was over old's free %s: Parallel up to JDK "
		    "%d then "
		    "follows a young collection with a full one",
		    BYTES(why_full->test.padded), BYTES(free),
		    release_last(PARALLEL_FULL_AFTER_YOUNG));
	else if (why_full->followup == FOLLOWUP_OLD_EXPANDED && known(gc->old_capacity_before))
		say(sentence,
		    "old had to grow to %s during the young collection: Serial up to JDK %d then "
		    "collects it",
		    BYTES(gc->old_capacity_before), release_last(SERIAL_BEGINS_BEFORE_TEST));
	else if (why_full->followup == FOLLOWUP_OLD_FULL && known(free))
		say(sentence,
		    "the young collection left old only %s free: Serial up to JDK %d then collects "
		    "it",
		    BYTES(free), release_last(SERIAL_BEGINS_BEFORE_TEST));
	else if (strstr(gc->cause, "CodeCache") || strstr(gc->cause, "Periodic"))
		say(sentence, "the JVM started it for its own housekeeping (%s)", gc->cause);
	else
		say(sentence, "an allocation found no room that a lesser collection could make");
}

struct sentence explain_full(const struct collection *gc, const struct analysis *analysis)
{
	const struct full_gc_reason *why_full = &analysis->gc_result.policy_result.why_full;
	struct sentence sentence = { "" };

	switch (why_full->reason) {
	case REASON_NONE:
		return sentence;
	case REASON_PROMOTION_FAILED:
		say_failure(&sentence, analysis);
		return sentence;
	case REASON_CONCURRENT_MODE_FAILURE:
		say(&sentence, "the concurrent cycle did not finish in time");
		if (rule_attempt(&analysis->jvm, &why_full->test))
			break;
		say(&sentence, ", and ");
		/* fall through */
	case REASON_REFUSED:
		say_refusal(&sentence, analysis);
		return sentence;
	case REASON_REQUESTED:
		say(&sentence, "it was asked for (%s)", gc->cause[0] ? gc->cause : gc->operation);
		break;
	case REASON_METASPACE:
		say(&sentence, "class metadata reached its threshold");
		if (known(gc->before.metaspace))
			say(&sentence, " at %s", BYTES(gc->before.metaspace));
		break;
	case REASON_OTHER:
		say_other(&sentence, gc, why_full);
		if (why_full->followup && !why_full->after_full)
			return sentence;
		break;
	}
	if (known(gc->before.heap) && known(gc->after.heap))
		say(&sentence, "; the heap held %s, and %s stayed", BYTES(gc->before.heap),
		    BYTES(gc->after.heap));
	return sentence;
}

struct sentence explain_young(const struct collection *gc, const struct analysis *analysis)
{
	const struct policy_result *policy_result = &analysis->gc_result.policy_result;
	const struct safety_test *test = &policy_result->why_full.test;
	struct sentence sentence = { "" };

	if (test->to_space > 0 && !policy_result->rule.attempt)
		say(&sentence, "safety test: the spare survivor space still held %s: unsafe",
		    BYTES(test->to_space));
	else if (!traits_of(&analysis->jvm)->shares_regions && known(policy_result->rule.attempt))
		say(&sentence, "safety test: up to %s to promote, %s free in old: %s",
		    BYTES(min64(test->young, known_or(test->padded, test->young))),
		    BYTES(test->old_room), policy_result->rule.attempt ? "safe" : "unsafe");
	if (gc->promoted > 0 && known(policy_result->split.by_age))
		LIST_ADD(sentence.text, "; ", "promoted %s%s by age, %s by overflow",
			 policy_result->split.exact ? "" : "up to ",
			 BYTES(policy_result->split.by_age),
			 BYTES(policy_result->split.by_overflow));
	return sentence;
}

/* The forecast's room is what the next collection will find, which is less than today's ROOM. */
static void say_room(struct sentence *sentence, const struct analysis *analysis)
{
	int64_t now = analysis->forecast_headroom;
	struct label then = label_bytes(analysis->forecast.danger.room);
	bool evacuates = traits_of(&analysis->jvm)->shares_regions;

	if (now > analysis->forecast.danger.room && strcmp(BYTES(now), then.text) != 0)
		say(sentence, "%s will leave %s of the %s of room",
		    evacuates ? "filling eden" : "allocation straight into old", then.text,
		    BYTES(now));
	else
		say(sentence, "%s has room for %s", evacuates ? "the heap" : "old", then.text);
}

struct sentence explain_warning(const struct analysis *analysis)
{
	const struct danger *danger = &analysis->forecast.danger;
	bool evacuates = traits_of(&analysis->jvm)->shares_regions;
	struct sentence sentence = { "" };

	if (!danger->alarm)
		return sentence;
	say(&sentence, "the next young collection may fail (%.0f%%): it should %s %s, and ",
	    100 * danger->p_failure, evacuates ? "copy" : "promote", BYTES(danger->need));
	say_room(&sentence, analysis);
	if (danger->alarm == ALARM_RECURRENCE)
		say(&sentence, "; earlier ones failed with as much");
	else if (danger->alarm == ALARM_FRAGMENTATION)
		say(&sentence, ", but only in small pieces");
	else if (traits_of(&analysis->jvm)->has_free_lists)
		say(&sentence, ", not all of it in usable pieces");
	return sentence;
}

struct sentence explain_leak(const struct forecast *forecast)
{
	struct sentence sentence = { "" };

	if (forecast->exhausted_in_s == 0)
		say(&sentence, "what stays live in old has grown by %s/s, and has filled it",
		    BYTES(forecast->live_growth));
	else if (!isnan(forecast->exhausted_in_s))
		say(&sentence,
		    "what stays live in old is growing by %s/s, and will fill it in about %s",
		    BYTES(forecast->live_growth), label_seconds(forecast->exhausted_in_s).text);
	return sentence;
}

struct sentence explain_outlook(const struct forecast *forecast)
{
	struct sentence sentence = { "" };

	if (!known(forecast->promoted))
		return sentence;
	say(&sentence, "promotes %s (%s to %s)", BYTES(forecast->promoted), BYTES(forecast->low),
	    BYTES(forecast->high));
	if (forecast->danger.exposure < 0.01)
		say(&sentence, "; fails if even 1%% of young survives");
	else if (forecast->danger.exposure <= 1)
		say(&sentence, "; fails if %.0f%% of young survives",
		    100 * forecast->danger.exposure);
	else if (forecast->danger.exposure > 1)
		say(&sentence, "; old could take all of young");
	if (!isnan(forecast->full_in_s))
		say(&sentence, "; a full collection in about %s",
		    label_seconds(forecast->full_in_s).text);
	return sentence;
}

const struct move_text move_texts[MOVE_RULES] = {
	[MOVE_AGED] = { "ageing", "is under the threshold of #, so it is copied to survivor and "
				  "grows older" },
	[MOVE_TENURED] = { "tenuring", "has reached the threshold of #, so it is promoted" },
	[MOVE_OVERFLOWED] = { "overflow",
			      "does not fit the $ left in survivor, so it is promoted" },
	[MOVE_STUCK] = { "failure", "fits neither survivor nor old, so it stays where it is" },
	[MOVE_THRESHOLD_LOWERED] = { "threshold",
				     "survivors up to this age add up to @, over the desired $" },
	[MOVE_PRETENURED] = { "pretenure",
			      "reaches PretenureSizeThreshold ($), so it is allocated in old",
			      .is_allocation = true },
	[MOVE_OVER_EDEN] = { "over-eden", "is larger than eden ($), so it is allocated in old",
			     .is_allocation = true },
	[MOVE_HALF_EDEN] = { "half-eden",
			     "does not fit now, and is half of eden ($) or more, so "
			     "it is allocated in old",
			     .is_allocation = true },
	[MOVE_HEAP_TIGHT] = { "tight-heap",
			      "is allocated in old, as a collection could not make room in eden",
			      .is_allocation = true },
	[MOVE_HUMONGOUS] = { "humongous",
			     "is over half a region ($), so it takes old regions of its own",
			     .is_allocation = true },
	[MOVE_COMPACTED] = { "compaction", "is moved into old, whatever its age" },
	[MOVE_LEFT_YOUNG] = { "no-room", "comes after old has filled, so it stays young" },
	[MOVE_DEAD_FILLER] = { "filler", "@ of dead objects stay at the bottom of old "
					 "(MarkSweepDeadRatio allows #%)" },
	[MOVE_CMS_OCCUPANCY] = { "cms-start", "old holds @, over the initiating occupancy of #%, "
					      "so a cycle starts" },
	[MOVE_CMS_BOOTSTRAP] = { "cms-first", "old holds @, half its size, and CMS has no "
					      "statistics yet, so a cycle starts" },
	[MOVE_CMS_UNSAFE] = { "cms-unsafe", "old holds @, and a young collection would be refused, "
					    "so a cycle starts" },
	[MOVE_CMS_ENDLESS] = { "cms-endless", "@ is live, over the initiating occupancy of #%, so "
					      "cycles repeat without end" },
	[MOVE_G1_MARKING] = { "g1-marking", "old regions come to @, over #% of the heap, so the "
					    "next pause starts marking" },
	[MOVE_G1_MIXED] = { "g1-mixed",
			    "the # emptiest old regions are collected too, which frees @" },
};

struct sentence explain_move(const struct move *move)
{
	struct sentence sentence = { "" };

	if (move->objects > 1)
		say(&sentence, "%s (%s in %s objects) ", move->name, BYTES(move->bytes),
		    COUNTED(move->objects));
	else if (move->objects == 1)
		say(&sentence, "%s (%s) ", move->name, BYTES(move->bytes));
	for (const char *text = move_texts[move->rule].text; *text;) {
		int plain = (int)strcspn(text, "@$#");

		say(&sentence, "%.*s%s", plain, text,
		    text[plain] == '@'	 ? BYTES(move->bytes)
		    : text[plain] == '$' ? BYTES(move->figure)
		    : text[plain] == '#' ? COUNTED(move->figure)
					 : "");
		text += plain + (text[plain] != 0);
	}
	return sentence;
}

struct sentence explain_jvm(const struct jvm_identity *jvm)
{
	struct sentence line = { "" };

	if (known(jvm->pid))
		say(&line, "pid %d ", (int)jvm->pid);
	say(&line, "%.40s%sJDK %s, %s", jvm->main, *line.text || *jvm->main ? ": " : "",
	    *jvm->version ? jvm->version : "unknown", traits_of(jvm)->name ?: "unknown collector");
	if (known(jvm->max_heap))
		say(&line, ", heap %s", BYTES(jvm->max_heap));
	say(&line, ", source %s%s", origin_name(jvm->origin),
	    strcmp(jvm->attach, "perf") ? "" : " (perf uprobes)");
	return line;
}

static void say_safepoint(struct sentence *sentence, const struct safepoint *safepoint)
{
	int64_t rest_ns = totals_safepoint_rest_ns(safepoint);
	char parts[128] = "";

	if (known(safepoint->reach_ns))
		LIST_ADD(parts, ", ", "time to safepoint %s", DURATION(safepoint->reach_ns));
	if (safepoint->gc_ns > 0)
		LIST_ADD(parts, ", ", "collecting %s", DURATION(safepoint->gc_ns));
	if (rest_ns > 0 && rest_ns < safepoint->stopped_ns)
		LIST_ADD(parts, ", ", "the rest of the safepoint %s", DURATION(rest_ns));
	say(sentence, "STOPPED for %s by %s%s%s", DURATION(safepoint->stopped_ns),
	    *safepoint->operation ? safepoint->operation : "the JVM's housekeeping",
	    *parts ? ": " : "", parts);
}

struct sentence explain_trouble(const struct observation *observation,
				const struct jvm_identity *jvm)
{
	const struct collection *gc = &observation->gc;
	int64_t stalled_ns = observation->stall.stalled_ns;
	struct sentence line = { "" };

	switch (observation->type) {
	case OBSERVED_GC:
		say(&line, "%s FAILED",
		    traits_of(jvm)->shares_regions ? "EVACUATION" : "PROMOTION");
		if (known(gc->failed_bytes) && known(gc->failed_objects))
			say(&line, ": %s in %s could not be moved", BYTES(gc->failed_bytes),
			    QUANTITY(gc->failed_objects, "object"));
		break;
	case OBSERVED_SAFEPOINT:
		say_safepoint(&line, &observation->safepoint);
		break;
	case OBSERVED_STALL:
		TEXT_ADD(line.text,
			 "ALLOCATION STALL: a thread waited %s%sfor the collector to free memory",
			 known(stalled_ns) ? DURATION(stalled_ns) : "",
			 known(stalled_ns) ? " " : "");
		break;
	case OBSERVED_OUT_OF_MEMORY:
		say(&line, "OUT OF MEMORY%s%s", *observation->out_of_memory.message ? ": " : "",
		    observation->out_of_memory.message);
		break;
	default:
		break;
	}
	return line;
}

struct sentence explain_loss(int64_t events, int64_t collections)
{
	struct sentence line = { "" };

	say(&line, "%s", QUANTITY(events, "event"));
	if (collections)
		say(&line, ", with %s", QUANTITY(collections, "collection"));
	return line;
}

struct sentence explain_ending(const struct ending *ending)
{
	static const char *const texts[ENDINGS] = {
		[ENDING_UNKNOWN] = "this source does not say how the JVM ended",
		[ENDING_RUNNING] = "the JVM was still running",
		[ENDING_EXITED] = "the JVM exited with status",
		[ENDING_SIGNALLED] = "the JVM was killed by signal",
		[ENDING_OOM_KILLED] = "the kernel's OOM killer ended the JVM",
		[ENDING_GONE] = "the JVM ended, and the kernel no longer knew how",
		[ENDING_CUT_OFF] = "the recording stops without an end",
	};
	struct sentence line = { "" };
	const char *name = ending->status <= INT32_MAX ? sigabbrev_np((int)ending->status) : NULL;

	if (ending->out_of_memory || ending->crashed) {
		say(&line, "the JVM %s",
		    !ending->out_of_memory ? "crashed"
		    : ending->crashed	   ? "ran out of memory and aborted"
					   : "ran out of memory and exited");
		if (*ending->error_file)
			say(&line, "; its error report is %s", ending->error_file);
		return line;
	}
	say(&line, "%s", texts[ending->kind]);
	if (ending->kind == ENDING_EXITED || ending->kind == ENDING_SIGNALLED)
		say(&line, " %s", COUNTED(ending->status));
	if (ending->kind == ENDING_SIGNALLED && name)
		say(&line, " (SIG%s)", name);
	return line;
}
