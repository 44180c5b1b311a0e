// SPDX-License-Identifier: MIT
#include "user/output/explain.h"

#include <math.h>
#include <string.h>

#include "model/policy/release.h"
#include "user/output/explain_stalls.h"
#include "user/output/heap_text.h"
#include "user/output/stall_text.h"
#include "user/util/text.h"

#define say(sentence, ...) TEXT_ADD((sentence)->text, __VA_ARGS__)

/* Adds a size to the list after the sentence's colon, if it is known. */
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

	say(sentence, evacuates ? "evacuation failed" : "promotion failed");
	if (!evacuates && known(why_full->expected)) {
		say_figure(sentence,
			   analysis->policy.average_is_read ? "the JVM expected to promote "
							    : "promotion had averaged ",
			   why_full->expected, "");
		say(sentence, " (padded average %s)", BYTES(why_full->test.padded));
	}
	say_figure(sentence, evacuates ? "the heap had " : "old gen had ", why_full->free, " free");
	say_figure(sentence, "", why_full->survived, " survived");
	say_figure(sentence, "", why_full->failed, " could not be copied");
}

static void say_failed_guarantee(struct sentence *sentence, const struct analysis *analysis)
{
	const struct full_gc_reason *why_full = &analysis->gc_result.policy_result.why_full;
	const struct promotion_guarantee *test = &why_full->test;

	say(sentence, "the promotion guarantee failed, so the JVM skipped a young GC");
	if (test->to_space > 0) {
		say_figure(sentence, "to-space still held ", test->to_space, "");
		return;
	}
	say_figure(sentence,
		   analysis->policy.average_is_read ? "it expected to promote up to "
						    : "recent promotion suggested up to ",
		   min64(test->padded, known_or(test->young, test->padded)), "");
	say_figure(sentence, "old gen had ", why_full->free, " free");
}

static void say_other(struct sentence *sentence, const struct collection *gc,
		      const struct full_gc_reason *why_full)
{
	int64_t free = known_excess(gc->old_capacity_before, gc->before.old);

	if (why_full->after_full)
		say(sentence,
		    "the allocation still failed after a full GC, so the JVM ran a last-ditch one");
	else if (why_full->followup == FOLLOWUP_AVERAGE_OVER_FREE && known(free))
		say(sentence,
		    "the padded promotion average, %s, exceeded the %s free in old gen: Parallel "
		    "up to JDK %d then follows a young GC with a full GC",
		    BYTES(why_full->test.padded), BYTES(free),
		    release_last(PARALLEL_FULL_AFTER_YOUNG));
	else if (why_full->followup == FOLLOWUP_OLD_EXPANDED && known(gc->old_capacity_before))
		say(sentence,
		    "old gen had to expand to %s during the young GC: Serial up to JDK %d then "
		    "collects it",
		    BYTES(gc->old_capacity_before), release_last(SERIAL_BEGINS_BEFORE_TEST));
	else if (why_full->followup == FOLLOWUP_OLD_FULL && known(free))
		say(sentence,
		    "the young GC left only %s free in old gen: Serial up to JDK %d then collects "
		    "it",
		    BYTES(free), release_last(SERIAL_BEGINS_BEFORE_TEST));
	else if (strstr(gc->cause, "CodeCache") || strstr(gc->cause, "Periodic"))
		say(sentence, "the JVM triggered it itself (%s)", gc->cause);
	else
		say(sentence,
		    "an allocation failed, and no other kind of GC could free enough for it");
}

struct sentence explain_full(const struct collection *gc, const struct analysis *analysis)
{
	const struct full_gc_reason *why_full = &analysis->gc_result.policy_result.why_full;
	struct sentence sentence = { "" };

	switch (gc->kind == GC_FULL ? why_full->reason : REASON_NONE) {
	case REASON_NONE:
		return sentence;
	case REASON_PROMOTION_FAILED:
		say_failure(&sentence, analysis);
		return sentence;
	case REASON_CONCURRENT_MODE_FAILURE:
		say(&sentence, "concurrent mode failure, as the cycle did not finish in time");
		if (rule_attempt(&analysis->jvm, &why_full->test))
			break;
		say(&sentence, ", and ");
		/* fall through */
	case REASON_REFUSED:
		say_failed_guarantee(&sentence, analysis);
		return sentence;
	case REASON_REQUESTED:
		say(&sentence, "explicit GC request (%s)",
		    gc->cause[0] ? gc->cause : gc->operation);
		break;
	case REASON_METASPACE:
		say(&sentence, "metaspace reached its GC threshold");
		say_figure(&sentence, "", gc->before.metaspace, " in use");
		break;
	case REASON_OTHER:
		say_other(&sentence, gc, why_full);
		if (why_full->followup && !why_full->after_full)
			return sentence;
		break;
	}
	if (known(gc->before.heap) && known(gc->after.heap))
		say(&sentence, "; heap use went from %s to %s", BYTES(gc->before.heap),
		    BYTES(gc->after.heap));
	return sentence;
}

struct sentence explain_young(const struct collection *gc, const struct analysis *analysis)
{
	const struct policy_result *policy_result = &analysis->gc_result.policy_result;
	const struct promotion_guarantee *test = &policy_result->why_full.test;
	struct sentence sentence = { "" };

	if (test->to_space > 0 && !policy_result->rule.attempt)
		say(&sentence, "promotion guarantee: to-space still held %s: not met",
		    BYTES(test->to_space));
	else if (!traits_of(&analysis->jvm)->shares_regions && known(policy_result->rule.attempt))
		say(&sentence, "promotion guarantee: up to %s to promote, %s free in old gen: %s",
		    BYTES(min64(test->young, known_or(test->padded, test->young))),
		    BYTES(test->old_room), policy_result->rule.attempt ? "met" : "not met");
	if (gc->promoted > 0 && known(policy_result->split.by_age))
		LIST_ADD(sentence.text, "; ", "promoted %s%s by age, %s by survivor overflow",
			 policy_result->split.exact ? "" : "up to ",
			 BYTES(policy_result->split.by_age),
			 BYTES(policy_result->split.by_overflow));
	return sentence;
}

/* The next collection will find less headroom than the ROOM column shows now. */
static void say_headroom(struct sentence *sentence, const struct analysis *analysis)
{
	int64_t now = analysis->forecast_headroom;
	struct label then = label_bytes(analysis->forecast.failure_risk.room);
	bool evacuates = traits_of(&analysis->jvm)->shares_regions;

	if (now > analysis->forecast.failure_risk.room && strcmp(BYTES(now), then.text) != 0)
		say(sentence, "%s will leave %s of the %s of headroom",
		    evacuates ? "filling eden" : "direct allocation in old gen", then.text,
		    BYTES(now));
	else
		say(sentence, "%s has %s of headroom", evacuates ? "the heap" : "old gen",
		    then.text);
}

struct sentence explain_warning(const struct analysis *analysis)
{
	const struct failure_risk *failure_risk = &analysis->forecast.failure_risk;
	bool evacuates = traits_of(&analysis->jvm)->shares_regions;
	struct sentence sentence = { "" };

	if (analysis->forecast.stall_risk.warn)
		return explain_stall_risk(&analysis->forecast.stall_risk);
	if (!failure_risk->alarm)
		return sentence;
	say(&sentence, "%.0f%% risk of %s in the next young GC: it is predicted to %s %s, and ",
	    100 * failure_risk->p_failure, traits_of(&analysis->jvm)->failure,
	    evacuates ? "copy" : "promote", BYTES(failure_risk->need));
	say_headroom(&sentence, analysis);
	if (failure_risk->alarm == ALARM_RECURRENCE)
		say(&sentence, "; earlier ones failed with as much headroom");
	else if (failure_risk->alarm == ALARM_RETAINED)
		say(&sentence, "; the regions that have just failed will be copied too");
	else if (failure_risk->alarm == ALARM_FRAGMENTATION)
		say(&sentence, ", but it is fragmented");
	else if (traits_of(&analysis->jvm)->has_free_lists)
		say(&sentence, ", some of it lost to fragmentation");
	return sentence;
}

struct sentence explain_holder(const struct held *held)
{
	struct sentence sentence = { "" };
	bool needs_article = text_starts(held->path, "local ") || text_starts(held->path, "JNI ");

	if (*held->path)
		say(&sentence, "%s, held by %s%s", BYTES(held->bytes), needs_article ? "a " : "",
		    heap_text_path(held->path).text);
	return sentence;
}

struct sentence explain_held(const struct analysis *analysis)
{
	struct sentence sentence = { "" };

	if (*analysis->holder.held.path)
		say(&sentence, "%s: %s",
		    analysis->holder.is_of_last_failure ? "live at the last failure"
							: "live in young gen",
		    explain_holder(&analysis->holder.held).text);
	return sentence;
}

struct sentence explain_leak(const struct forecast *forecast)
{
	struct sentence sentence = { "" };

	if (forecast->exhausted_in_s == 0)
		say(&sentence, "live data in old gen has grown by %s/s, and has filled it",
		    BYTES(forecast->live_growth));
	else if (!isnan(forecast->exhausted_in_s))
		say(&sentence,
		    "live data in old gen is growing by %s/s, and will fill it in about %s",
		    BYTES(forecast->live_growth), label_seconds(forecast->exhausted_in_s).text);
	return sentence;
}

struct sentence explain_forecast(const struct forecast *forecast, const struct jvm_identity *jvm)
{
	const char *failure = traits_of(jvm)->failure;
	double exposure = forecast->failure_risk.exposure;
	struct sentence sentence = { "" };

	if (!known(forecast->promoted))
		return sentence;
	if (forecast->high < KB)
		say(&sentence, "predicted promotion under 1K");
	else
		say(&sentence, "predicted promotion %s (90%% range %s to %s)",
		    BYTES(forecast->promoted), BYTES(forecast->low), BYTES(forecast->high));
	if (exposure <= 1)
		say(&sentence, "; %s if %.0f%% of young gen survives", failure,
		    fmax(100 * exposure, 1));
	else if (exposure > 1)
		say(&sentence, "; no %s even if all of young gen survives", failure);
	if (!isnan(forecast->full_in_s))
		say(&sentence, "; full GC in about %s", label_seconds(forecast->full_in_s).text);
	return sentence;
}

const struct move_text move_texts[MOVE_RULES] = {
	[MOVE_AGED] = { "ageing", "is under the tenuring threshold of #, so it is copied to "
				  "survivor and its age goes up" },
	[MOVE_TENURED] = { "tenuring",
			   "has reached the tenuring threshold of #, so it is promoted" },
	[MOVE_OVERFLOWED] = { "overflow",
			      "does not fit the $ left in survivor, so it is promoted" },
	[MOVE_STUCK] = { "failure", "fits neither survivor nor old gen, so it stays where it is" },
	[MOVE_THRESHOLD_LOWERED] = { "threshold", "survivors up to this age add up to @, over the "
						  "desired survivor size of $" },
	[MOVE_PRETENURED] = { "pretenure",
			      "reaches PretenureSizeThreshold ($), so it is allocated in old gen",
			      true },
	[MOVE_OVER_EDEN] = { "over-eden", "is larger than eden ($), so it is allocated in old gen",
			     true },
	[MOVE_HALF_EDEN] = { "half-eden",
			     "does not fit now, and is half of eden ($) or more, so it is "
			     "allocated in old gen",
			     true },
	[MOVE_HEAP_TIGHT] = { "tight-heap",
			      "is allocated in old gen, as a GC could not free enough of eden",
			      true },
	[MOVE_HUMONGOUS] = { "humongous",
			     "is over half a region ($), so it takes old regions of its own",
			     true },
	[MOVE_COMPACTED] = { "compaction", "is moved into old gen, whatever its age" },
	[MOVE_LEFT_YOUNG] = { "no-room",
			      "comes after old gen has filled, so it stays in young gen" },
	[MOVE_DEAD_FILLER] = { "filler", "@ of dead objects stay at the bottom of old gen "
					 "(MarkSweepDeadRatio allows #%)" },
	[MOVE_DENSE_PREFIX] = { "dense-prefix", "@ of dead space stays in the dense prefix of old "
						"gen, which is not compacted" },
	[MOVE_CMS_OCCUPANCY] = { "cms-start", "old gen holds @, over the initiating occupancy of "
					      "#%, so a cycle starts" },
	[MOVE_CMS_BOOTSTRAP] = { "cms-first", "old gen holds @, half its size, and CMS has no "
					      "statistics yet, so a cycle starts" },
	[MOVE_CMS_UNSAFE] = { "cms-unsafe", "old gen holds @, and the promotion guarantee is not "
					    "met, so a cycle starts" },
	[MOVE_CMS_ENDLESS] = { "cms-endless", "@ is live, over the initiating occupancy of #%, so "
					      "cycles repeat without end" },
	[MOVE_G1_MARKING] = { "g1-marking", "old regions come to @, over #% of the heap, so the "
					    "next pause starts marking" },
	[MOVE_G1_MIXED] = { "g1-mixed",
			    "the emptiest old regions are collected too (#), which frees @" },
	[MOVE_G1_RETAINED] = { "g1-retained", "regions whose evacuation had failed are collected "
					      "too (#), which frees @" },
	[MOVE_G1_YOUNG_LEAST] = { "g1-young-least", "young gen's target is now @, the least that "
						    "its flags and its survivors allow" },
	[MOVE_G1_YOUNG_MOST] = { "g1-young-most",
				 "young gen's target is now @, the most that its flags allow" },
	[MOVE_G1_YOUNG_GOAL] = { "g1-pause-goal", "young gen's target is now @: with more, G1 "
						  "expects to miss its pause goal" },
	[MOVE_G1_YOUNG_ROOM] = { "g1-reserve", "young gen's target is now @: the other free "
					       "regions are kept for copies" },
	[MOVE_G1_YOUNG_MIXED] = { "g1-young-mixed", "young gen's target is now @, its least, to "
						    "leave time for old regions" },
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
	say(&line, ", source %s%s", origin_names[jvm->origin],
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
		LIST_ADD(parts, ", ", "GC %s", DURATION(safepoint->gc_ns));
	if (rest_ns > 0 && rest_ns < safepoint->stopped_ns)
		LIST_ADD(parts, ", ", "other %s", DURATION(rest_ns));
	say(sentence, "STOPPED for %s by %s%s%s", DURATION(safepoint->stopped_ns),
	    *safepoint->operation ? safepoint->operation : "an unnamed safepoint",
	    *parts ? ": " : "", parts);
}

struct sentence explain_anomaly(const struct observation *observation,
				const struct jvm_identity *jvm)
{
	const struct collection *gc = &observation->gc;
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
		return stall_text_one(&observation->stall);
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
		[ENDING_GONE] = "the JVM ended, and its exit status was no longer available",
		[ENDING_CUT_OFF] = "the recording is truncated",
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
