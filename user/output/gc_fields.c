// SPDX-License-Identifier: MIT
#include "user/output/gc_fields.h"

#include <string.h>

#include "user/output/explain.h"
#include "user/output/field_macros.h"
#include "user/util/text.h"

#define SCHEMA 1

/* An analysis starts with its gc_result, so that either serves as part 1 of a row of gc_fields. */
#define JUDGED(member) .part = 1, .offset = offsetof(struct gc_result, member)
_Static_assert(offsetof(struct analysis, gc_result) == 0, "see above");

struct label observation_when(const struct observation *observation)
{
	struct label label = { "" };

	if (observation->line)
		TEXT_ADD(label.text, "line %d", (int)observation->line);
	else if (known(observation->time_ns))
		return label_clock(observation->time_ns);
	else if (known(observation->uptime_ns))
		return label_uptime(observation->uptime_ns);
	return label;
}

enum tone gc_tone(const struct collection *gc)
{
	if (gc->outcome == OUTCOME_FAILED)
		return TONE_ALARM;
	return gc->outcome == OUTCOME_REFUSED || gc->kind == GC_FULL ? TONE_WARNING : TONE_PLAIN;
}

static struct sentence explanation(struct row row)
{
	const struct observation *observation = row.parts[0];

	if (observation->type == OBSERVED_MOVE)
		return explain_move(&observation->move);
	return explain_full(&observation->gc, row.parts[1]);
}

static struct sentence warning(struct row row)
{
	struct sentence sentence = explain_warning(row.parts[1]);
	struct sentence held = explain_held(row.parts[1]);

	if (*sentence.text && *held.text)
		TEXT_ADD(sentence.text, "; %s", held.text);
	return sentence;
}

static bool has_failed(struct row row)
{
	return ((const struct observation *)row.parts[0])->gc.outcome == OUTCOME_FAILED;
}

/* What a look found; or, in a warning after a failure, what held the data of that failure. */
static bool names_holder(struct row row)
{
	const struct analysis *analysis = row.parts[1];
	const struct last_holder *last = &analysis->holder;

	return (last->is_current && !last->is_of_last_failure) ||
	       (last->follows_failure && analysis->forecast.failure_risk.alarm);
}

GETTER(failure_holder, struct held, pointer, has_failed(row) ? at->path : "")
GETTER(failure_held, struct held, number, has_failed(row) && *at->path ? at->bytes : UNKNOWN)
GETTER(forecast_holder, struct held, pointer, names_holder(row) ? at->path : "")
GETTER(forecast_held, struct held, number, names_holder(row) && *at->path ? at->bytes : UNKNOWN)

/* Shortened to fit the column. The first line already says that the collector is G1. */
static const char *short_cause(const struct collection *gc)
{
	if (gc->phase[0])
		return gc->phase;
	if (!strcmp(gc->cause, "G1 Humongous Allocation"))
		return "Humongous Alloc";
	if (!strcmp(gc->cause, "Metadata GC Threshold"))
		return "Metadata Threshold";
	return gc->cause + (text_starts(gc->cause, "G1 ") ? 3 : 0);
}

/* `before` points into a collection's `before`, and the same member of `after` follows. */
static struct value change(const void *before, __attribute__((unused)) struct row row)
{
	size_t distance = offsetof(struct collection, after) - offsetof(struct collection, before);

	return (struct value){
		.number = *(const int64_t *)before,
		.after = *(const int64_t *)((const char *)before + distance),
	};
}

const char *const accuracy_names[] = {
	[ACCURACY_MEASURED] = "measured",
	[ACCURACY_ESTIMATE] = "estimate",
	[ACCURACY_LOWER_BOUND] = "lower_bound",
};

GETTER(schema, void, number, SCHEMA)
GETTER(when, struct observation, label, observation_when(at))
GETTER(collector_word, enum collector, pointer, collector_traits[*at].name)
GETTER(origin_word, enum origin, pointer, origin_names[*at])
GETTER(kind_word, enum gc_kind, pointer, gc_kind_names[*at])
GETTER(outcome_word, enum gc_outcome, pointer, gc_outcome_names[*at])
GETTER(generation_word, struct collection, pointer,
       generation_names[gc_generation(&((const struct analysis *)row.parts[1])->jvm, at)])
GETTER(reason_word, enum reason, pointer, reason_names[*at])
GETTER(rule_word, enum move_rule, pointer, move_texts[*at].name)
GETTER(warns, struct forecast, number, forecast_warns(at))
GETTER(cause_cell, struct collection, pointer, short_cause(at))
GETTER(cause_or_phase, struct collection, pointer, at->cause[0] ? at->cause : at->phase)
GETTER(elapsed, struct totals, number, totals_elapsed_ns(at))
GETTER(gc_percent, struct totals, real, totals_gc_percent(at))
GETTER(allocation_rate, struct totals, number, totals_allocation_rate(at))
GETTER(promotion_rate, struct totals, number, totals_promotion_rate(at))
GETTER(allocated_time, struct totals, number, at->allocated_ns ?: UNKNOWN)
GETTER(allocation_accuracy, struct totals, pointer,
       known(at->allocated) ? accuracy_names[totals_allocation_accuracy(at)] : NULL)
GETTER(safepoint_rest, struct safepoint, number, totals_safepoint_rest_ns(at))
GETTER(p50, struct histogram, number, histogram_percentile(at, 50))
GETTER(p90, struct histogram, number, histogram_percentile(at, 90))
GETTER(p99, struct histogram, number, histogram_percentile(at, 99))
GETTER(p100, struct histogram, number, histogram_percentile(at, 100))
GETTER(score, struct scoreboard, real, scoreboard_score(at))
GETTER(if_scored, int64_t, number,
       ((const struct analysis *)row.parts[0])->board.scored ? *at : UNKNOWN)

GETTER(if_stalls_scored, int64_t, number, analysis_scores_stalls(row.parts[0]) ? *at : UNKNOWN)

#define IF_SEEN(name, kind)                                                                        \
	GETTER(name, int64_t, number,                                                              \
	       totals_if_seen(*at, &((const struct analysis *)row.parts[1])->jvm, kind))

IF_SEEN(if_collection_seen, EVENT_COLLECTION)
IF_SEEN(if_failure_seen, EVENT_FAILURE)
IF_SEEN(if_stall_seen, EVENT_STALL)
IF_SEEN(if_out_of_memory_seen, EVENT_OUT_OF_MEMORY)
IF_SEEN(if_safepoint_seen, EVENT_SAFEPOINT)

/* The number of cycles of one generation. */
GETTER(if_generations_seen, int64_t, number,
       ((const struct analysis *)row.parts[1])->totals.cycles[GENERATION_UNKNOWN]
	       ? UNKNOWN
	       : if_collection_seen(at, row).number)

/* Only a source that knows how the JVM ended can say that it did not crash. */
static int64_t if_ending_is_known(const struct ending *ending, bool value)
{
	bool is_known = ending->kind == ENDING_RUNNING || ending->kind == ENDING_EXITED ||
			ending->kind == ENDING_SIGNALLED || ending->kind == ENDING_OOM_KILLED;

	return value || is_known ? value : UNKNOWN;
}

GETTER(has_crashed, struct ending, number, if_ending_is_known(at, at->crashed))
GETTER(ran_out_of_memory, struct ending, number, if_ending_is_known(at, at->out_of_memory))
GETTER(ending_word, enum ending_kind, pointer, ending_names[*at])
GETTER(exit_status, struct ending, number, at->kind == ENDING_EXITED ? at->status : UNKNOWN)
GETTER(signal_number, struct ending, number,
       at->kind == ENDING_SIGNALLED || at->kind == ENDING_OOM_KILLED ? at->status : UNKNOWN)

const struct field ending_fields[] = {
	{ "ending", UNIT_WORD, MEMBER(ending, kind), ending_word },
	{ "exit_status", UNIT_ID, .get = exit_status },
	{ "signal", UNIT_ID, .get = signal_number },
	{ "crashed", UNIT_MAYBE, .get = has_crashed },
	{ "error_file", UNIT_TEXT, MEMBER(ending, error_file) },
	{ "ended_out_of_memory", UNIT_MAYBE, .get = ran_out_of_memory },
	{ 0 },
};

const struct field place_fields[] = {
	{ "user", UNIT_TEXT, MEMBER(place, user) },
	{ "unit", UNIT_TEXT, MEMBER(place, unit) },
	{ "container", UNIT_TEXT, MEMBER(place, container) },
	{ "namespace", UNIT_TEXT, MEMBER(place, namespace) },
	{ "pod", UNIT_TEXT, MEMBER(place, pod) },
	{ 0 },
};

const struct field jvm_fields[] = {
	{ "schema", UNIT_COUNT, .get = schema },
	{ "pid", UNIT_COUNT, OBSERVED(jvm.pid) },
	{ "version", UNIT_TEXT, OBSERVED(jvm.version) },
	{ "jdk", UNIT_COUNT, OBSERVED(jvm.jdk) },
	{ "collector", UNIT_WORD, OBSERVED(jvm.collector), collector_word },
	{ "source", UNIT_WORD, OBSERVED(jvm.origin), origin_word },
	{ "attach", UNIT_TEXT, OBSERVED(jvm.attach) },
	{ "main", UNIT_TEXT, OBSERVED(jvm.main) },
	{ "", UNIT_OBJECT, OBSERVED(jvm.place), .members = place_fields },
	{ "max_heap", UNIT_BYTES, OBSERVED(jvm.max_heap) },
	{ "region", UNIT_BYTES, OBSERVED(jvm.region) },
	{ "blind_to", UNIT_TEXT, OBSERVED(jvm.blind_to) },
	{ "remark", UNIT_TEXT, OBSERVED(jvm.remark) },
	{ 0 },
};

const struct field spaces_fields[] = {
	{ "eden", UNIT_BYTES, MEMBER(spaces, eden) },
	{ "survivor", UNIT_BYTES, MEMBER(spaces, survivor) },
	{ "old", UNIT_BYTES, MEMBER(spaces, old) },
	{ "metaspace", UNIT_BYTES, MEMBER(spaces, metaspace) },
	{ "humongous", UNIT_BYTES, MEMBER(spaces, humongous) },
	{ "free", UNIT_BYTES, MEMBER(spaces, free) },
	{ "heap", UNIT_BYTES, MEMBER(spaces, heap) },
	{ 0 },
};

static const struct field rule_fields[] = {
	{ "attempt", UNIT_MAYBE, MEMBER(rule, attempt) },
	{ "threshold", UNIT_COUNT, MEMBER(rule, threshold) },
	{ 0 },
};

const struct field gc_fields[] = {
	{ "seq", UNIT_COUNT, JUDGED(seq) },
	{ NULL, UNIT_LABEL, .get = when,
	  COLUMN("TIME", -12, "when it began; for a cycle, when it ended") },
	{ "kind", UNIT_WORD, OBSERVED(gc.kind), kind_word,
	  COLUMN("KIND", -5, "young, mixed, full, pause (of a concurrent collector) or cycle") },
	{ "generation", UNIT_WORD, OBSERVED(gc), generation_word },
	{ "cause", UNIT_TEXT, OBSERVED(gc), cause_or_phase },
	{ NULL, UNIT_TEXT, OBSERVED(gc), cause_cell,
	  COLUMN("CAUSE", -18, "why it ran, or which pause it is") },
	{ "phase", UNIT_TEXT, OBSERVED(gc.phase) },
	{ "pause_ns", UNIT_NS, OBSERVED(gc.pause_ns),
	  COLUMN("PAUSE", 5, "how long it stopped the JVM") },
	{ "duration_ns", UNIT_NS, OBSERVED(gc.duration_ns) },
	{ "paced_ns", UNIT_NS, OBSERVED(gc.paced_ns) },
	{ "peak", UNIT_BYTES, OBSERVED(gc.peak) },
	{ NULL, UNIT_CHANGE, OBSERVED(gc.before.eden), change,
	  COLUMN("EDEN", 11, "bytes in use, before>after"), .optional = true },
	{ NULL, UNIT_CHANGE, OBSERVED(gc.before.survivor), change,
	  COLUMN("SURVIVOR", 11, "the same"), .optional = true },
	{ NULL, UNIT_CHANGE, OBSERVED(gc.before.old), change,
	  COLUMN("OLD", 11, "the same; the whole heap where there are no generations") },
	{ "before", UNIT_OBJECT, OBSERVED(gc.before), .members = spaces_fields },
	{ "after", UNIT_OBJECT, OBSERVED(gc.after), .members = spaces_fields },
	{ "capacity", UNIT_OBJECT, OBSERVED(gc.capacity), .members = spaces_fields },
	{ "promoted", UNIT_BYTES, OBSERVED(gc.promoted),
	  COLUMN("PROMO", 5, "bytes promoted to old gen") },
	{ "predicted", UNIT_BYTES, JUDGED(predicted),
	  COLUMN("PRED", 5, "the promotion that the model predicted beforehand") },
	{ "outcome", UNIT_WORD, OBSERVED(gc.outcome), outcome_word },
	{ "pinned", UNIT_BOOL, OBSERVED(gc.pinned) },
	{ "failed_bytes", UNIT_BYTES, OBSERVED(gc.failed_bytes) },
	{ "failed_objects", UNIT_COUNT, OBSERVED(gc.failed_objects) },
	{ "threshold", UNIT_COUNT, OBSERVED(gc.threshold),
	  COLUMN("TT", 2, "the tenuring threshold") },
	{ "headroom", UNIT_BYTES, JUDGED(headroom),
	  COLUMN("ROOM", 5,
		 "headroom: old gen's free space up to its maximum; on G1, eden shares it") },
	{ "ages", UNIT_AGES, OBSERVED(gc.ages) },
	{ "ages_before", UNIT_AGES, OBSERVED(gc.ages_before) },
	{ "ages_sampled", UNIT_BOOL, OBSERVED(gc.ages_sampled) },
	{ "rule", UNIT_OBJECT, JUDGED(policy_result.rule), .members = rule_fields },
	{ "promoted_by_age", UNIT_BYTES, JUDGED(policy_result.split.by_age) },
	{ "promoted_by_overflow", UNIT_BYTES, JUDGED(policy_result.split.by_overflow) },
	{ "split_exact", UNIT_MAYBE, JUDGED(policy_result.split.exact) },
	{ "reason", UNIT_WORD, JUDGED(policy_result.why_full.reason), reason_word },
	{ "holder", UNIT_PATH, CONCLUDED(holder.held), failure_holder },
	{ "held", UNIT_BYTES, CONCLUDED(holder.held), failure_held },
	{ "explanation", UNIT_SENTENCE, .explain = explanation },
	{ 0 },
};

GETTER(generation_cell, struct collection, pointer,
       generation_names[at->kind == GC_FULL ? GENERATION_BOTH : at->generation])

GETTER(old_cell, struct spaces, number, known(at->eden) ? at->old : UNKNOWN)

/* ZGC and Shenandoah have no survivor space, and report no promotion. */
static const struct field cycle_columns[] = {
	{ NULL, UNIT_LABEL, .get = when, .title = "TIME", .width = -12 },
	{ NULL, UNIT_WORD, OBSERVED(gc.kind), kind_word, .title = "KIND", .width = -5 },
	{ NULL, UNIT_WORD, OBSERVED(gc), generation_cell, .title = "GEN", .width = -5 },
	{ NULL, UNIT_TEXT, OBSERVED(gc), cause_cell, .title = "CAUSE", .width = -18 },
	{ NULL, UNIT_NS, OBSERVED(gc.pause_ns), .title = "PAUSE", .width = 5 },
	{ NULL, UNIT_NS, OBSERVED(gc.duration_ns), .title = "TOOK", .width = 5 },
	{ NULL, UNIT_CHANGE, OBSERVED(gc.before.heap), change, .title = "HEAP", .width = 11 },
	{ NULL, UNIT_BYTES, OBSERVED(gc.peak), .title = "PEAK", .width = 5 },
	{ NULL, UNIT_BYTES, OBSERVED(gc.after), old_cell, .title = "OLD", .width = 5,
	  .optional = true },
	{ NULL, UNIT_BYTES, JUDGED(headroom), .title = "ROOM", .width = 5 },
	{ 0 },
};

const struct field *gc_columns(const struct jvm_identity *jvm)
{
	return traits_of(jvm)->compacts_concurrently ? cycle_columns : gc_fields;
}

const struct field forecast_fields[] = {
	{ "after_seq", UNIT_COUNT, CONCLUDED(forecast.after_seq) },
	{ "lookahead", UNIT_BOOL, CONCLUDED(forecast.is_lookahead) },
	{ "promoted", UNIT_BYTES, CONCLUDED(forecast.promoted) },
	{ "low", UNIT_BYTES, CONCLUDED(forecast.low) },
	{ "high", UNIT_BYTES, CONCLUDED(forecast.high) },
	{ "jvm_estimate", UNIT_BYTES, CONCLUDED(forecast.jvm_estimate) },
	{ "jvm_estimate_read", UNIT_BOOL, CONCLUDED(policy.average_is_read) },
	{ "p_failure", UNIT_REAL, CONCLUDED(forecast.failure_risk.p_failure) },
	{ "p_full", UNIT_REAL, CONCLUDED(forecast.failure_risk.p_full) },
	{ "p_stall", UNIT_REAL, CONCLUDED(forecast.stall_risk.p_stall) },
	{ "free", UNIT_BYTES, CONCLUDED(forecast.stall_risk.free) },
	{ "alloc_rate", UNIT_BYTES, CONCLUDED(forecast.stall_risk.alloc_rate) },
	{ "cycle_ns", UNIT_NS, CONCLUDED(forecast.stall_risk.cycle_ns) },
	{ "warn", UNIT_BOOL, CONCLUDED(forecast), warns },
	{ "warning", UNIT_SENTENCE, .explain = warning },
	{ "holder", UNIT_PATH, CONCLUDED(holder.held), forecast_holder },
	{ "held", UNIT_BYTES, CONCLUDED(holder.held), forecast_held },
	{ "room", UNIT_BYTES, CONCLUDED(forecast.failure_risk.room) },
	{ "exposure", UNIT_REAL, CONCLUDED(forecast.failure_risk.exposure) },
	{ "full_in_s", UNIT_REAL, CONCLUDED(forecast.full_in_s) },
	{ "live_growth", UNIT_BYTES, CONCLUDED(forecast.live_growth) },
	{ "exhausted_in_s", UNIT_REAL, CONCLUDED(forecast.exhausted_in_s) },
	{ 0 },
};

const struct field safepoint_fields[] = {
	{ "operation", UNIT_TEXT, OBSERVED(safepoint.operation) },
	{ "reach_ns", UNIT_NS, OBSERVED(safepoint.reach_ns) },
	{ "stopped_ns", UNIT_NS, OBSERVED(safepoint.stopped_ns) },
	{ "gc_ns", UNIT_NS, OBSERVED(safepoint.gc_ns) },
	{ "other_ns", UNIT_NS, OBSERVED(safepoint), safepoint_rest },
	{ 0 },
};

const struct field stall_fields[] = {
	{ "stalled_ns", UNIT_NS, OBSERVED(stall.stalled_ns) },
	{ "tid", UNIT_ID, OBSERVED(stall.tid) },
	{ "thread", UNIT_TEXT, OBSERVED(stall.thread) },
	{ 0 },
};

const struct field out_of_memory_fields[] = {
	{ "message", UNIT_TEXT, OBSERVED(out_of_memory.message) },
	{ 0 },
};

const struct field loss_fields[] = {
	{ "events", UNIT_COUNT, OBSERVED(loss.events) },
	{ "collections", UNIT_COUNT, OBSERVED(loss.collections) },
	{ "pause_ns", UNIT_NS, OBSERVED(loss.pause_ns) },
	{ "why", UNIT_TEXT, OBSERVED(loss.why) },
	{ 0 },
};

const struct field move_fields[] = {
	{ "rule", UNIT_WORD, OBSERVED(move.rule), rule_word },
	{ "line", UNIT_COUNT, OBSERVED(line) },
	{ "name", UNIT_TEXT, OBSERVED(move.name) },
	{ "bytes", UNIT_BYTES, OBSERVED(move.bytes) },
	{ "objects", UNIT_COUNT, OBSERVED(move.objects) },
	{ "explanation", UNIT_SENTENCE, .explain = explanation },
	{ 0 },
};

static const struct field scoreboard_fields[] = {
	{ "scored", UNIT_COUNT, MEMBER(analysis, board.scored) },
	{ "error", UNIT_BYTES, MEMBER(analysis, board.our_error), if_scored },
	{ "jvm_error", UNIT_BYTES, MEMBER(analysis, board.jvm_error), if_scored },
	{ "last_value_error", UNIT_BYTES, MEMBER(analysis, board.last_value_error), if_scored },
	{ "score", UNIT_REAL, MEMBER(analysis, board), score },
	{ "in_range", UNIT_COUNT, MEMBER(analysis, board.in_range) },
	{ "range_width", UNIT_BYTES, MEMBER(analysis, board.range.width), if_scored },
	{ "range_loss", UNIT_BYTES, MEMBER(analysis, board.range.loss), if_scored },
	{ "baseline_range_width", UNIT_BYTES, MEMBER(analysis, board.baseline_range.width),
	  if_scored },
	{ "baseline_range_loss", UNIT_BYTES, MEMBER(analysis, board.baseline_range.loss),
	  if_scored },
	{ "warnings", UNIT_COUNT, MEMBER(analysis, board.warnings) },
	{ "failures", UNIT_COUNT, MEMBER(analysis, board.failures) },
	{ "failures_warned", UNIT_COUNT, MEMBER(analysis, board.failures_warned) },
	{ "stall_runs", UNIT_COUNT, MEMBER(analysis, stall_forecaster.scorer.score.runs),
	  if_stalls_scored },
	{ "stall_runs_warned", UNIT_COUNT,
	  MEMBER(analysis, stall_forecaster.scorer.score.runs_warned), if_stalls_scored },
	{ "stall_warnings", UNIT_COUNT, MEMBER(analysis, stall_forecaster.scorer.score.warnings),
	  if_stalls_scored },
	{ "stall_warnings_right", UNIT_COUNT,
	  MEMBER(analysis, stall_forecaster.scorer.score.warnings_right), if_stalls_scored },
	{ "attempts_called", UNIT_COUNT, MEMBER(analysis, policy.attempts.called) },
	{ "attempts_agreed", UNIT_COUNT, MEMBER(analysis, policy.attempts.agreed) },
	{ "thresholds_called", UNIT_COUNT, MEMBER(analysis, policy.thresholds.called) },
	{ "thresholds_agreed", UNIT_COUNT, MEMBER(analysis, policy.thresholds.agreed) },
	{ "young_sizes_called", UNIT_COUNT, MEMBER(analysis, policy.young_sizes.called) },
	{ "young_sizes_agreed", UNIT_COUNT, MEMBER(analysis, policy.young_sizes.agreed) },
	{ "markings_called", UNIT_COUNT, MEMBER(analysis, policy.markings.called) },
	{ "markings_agreed", UNIT_COUNT, MEMBER(analysis, policy.markings.agreed) },
	{ 0 },
};

const struct field summary_fields[] = {
	{ "elapsed_ns", UNIT_NS, CONCLUDED(totals), elapsed },
	{ "young", UNIT_COUNT, CONCLUDED(totals.collections[GC_YOUNG]), if_collection_seen },
	{ "mixed", UNIT_COUNT, CONCLUDED(totals.collections[GC_MIXED]), if_collection_seen },
	{ "full", UNIT_COUNT, CONCLUDED(totals.collections[GC_FULL]), if_collection_seen },
	{ "pauses", UNIT_COUNT, CONCLUDED(totals.collections[GC_PAUSE]), if_collection_seen },
	{ "cycles", UNIT_COUNT, CONCLUDED(totals.collections[GC_CYCLE]), if_collection_seen },
	{ "young_cycles", UNIT_COUNT, CONCLUDED(totals.cycles[GENERATION_YOUNG]),
	  if_generations_seen },
	{ "old_cycles", UNIT_COUNT, CONCLUDED(totals.cycles[GENERATION_OLD]), if_generations_seen },
	{ "whole_heap_cycles", UNIT_COUNT, CONCLUDED(totals.cycles[GENERATION_BOTH]),
	  if_generations_seen },
	{ "failures", UNIT_COUNT, CONCLUDED(totals.failures), if_failure_seen },
	{ "refusals", UNIT_COUNT, CONCLUDED(totals.refusals), if_failure_seen },
	{ "degenerated", UNIT_COUNT, CONCLUDED(totals.degenerated), if_collection_seen },
	{ "stalls", UNIT_COUNT, CONCLUDED(totals.stalled.count), if_stall_seen },
	{ "stalled_ns", UNIT_NS, CONCLUDED(totals.stalled.stalled_ns), if_stall_seen },
	{ "stall_max_ns", UNIT_NS, CONCLUDED(totals.stalled.longest_ns), if_stall_seen },
	{ "stalls_untimed", UNIT_COUNT, CONCLUDED(totals.stalled.untimed) },
	{ "paced_ns", UNIT_NS, CONCLUDED(totals.paced_ns) },
	{ "out_of_memory", UNIT_COUNT, CONCLUDED(totals.out_of_memory), if_out_of_memory_seen },
	{ "long_stops", UNIT_COUNT, CONCLUDED(totals.long_safepoints), if_safepoint_seen },
	{ "lost", UNIT_COUNT, CONCLUDED(totals.lost_events) },
	{ "lost_collections", UNIT_COUNT, CONCLUDED(totals.lost_collections) },
	{ "looked_ahead", UNIT_COUNT, CONCLUDED(totals.looks[LOOK_MADE]) },
	{ "looks_over_budget", UNIT_COUNT, CONCLUDED(totals.looks[LOOK_SKIPPED_FOR_BUDGET]) },
	{ "looks_too_late", UNIT_COUNT, CONCLUDED(totals.looks[LOOK_SKIPPED_FOR_TIME]) },
	{ "looks_without_process", UNIT_COUNT, CONCLUDED(totals.looks[LOOK_SKIPPED_FOR_PROCESS]) },
	{ "pause_p50_ns", UNIT_NS, CONCLUDED(totals.pauses), p50 },
	{ "pause_p90_ns", UNIT_NS, CONCLUDED(totals.pauses), p90 },
	{ "pause_p99_ns", UNIT_NS, CONCLUDED(totals.pauses), p99 },
	{ "pause_max_ns", UNIT_NS, CONCLUDED(totals.pauses), p100 },
	{ "pause_total_ns", UNIT_NS, CONCLUDED(totals.pause_ns) },
	{ "other_stop_ns", UNIT_NS, CONCLUDED(totals.other_safepoint_ns), if_safepoint_seen },
	{ "gc_percent", UNIT_REAL, CONCLUDED(totals), gc_percent },
	{ "allocated", UNIT_BYTES, CONCLUDED(totals.allocated) },
	{ "allocated_ns", UNIT_NS, CONCLUDED(totals), allocated_time },
	{ "allocated_accuracy", UNIT_WORD, CONCLUDED(totals), allocation_accuracy },
	{ "alloc_rate", UNIT_BYTES, CONCLUDED(totals), allocation_rate },
	{ "promoted", UNIT_BYTES, CONCLUDED(totals.promoted) },
	{ "promotion_rate", UNIT_BYTES, CONCLUDED(totals), promotion_rate },
	{ "promoted_by_age", UNIT_BYTES, CONCLUDED(policy.by_age) },
	{ "promoted_by_overflow", UNIT_BYTES, CONCLUDED(policy.by_overflow) },
	{ "promoted_unattributed", UNIT_BYTES, CONCLUDED(policy.unattributed) },
	{ "promotion_unknown", UNIT_COUNT, CONCLUDED(totals.promoted_unknown) },
	{ "live_growth", UNIT_BYTES, CONCLUDED(forecast.live_growth) },
	{ "exhausted_in_s", UNIT_REAL, CONCLUDED(forecast.exhausted_in_s) },
	{ "", UNIT_OBJECT, OBSERVED(end), .members = ending_fields },
	{ "scoreboard", UNIT_OBJECT, .part = 1, .members = scoreboard_fields },
	{ 0 },
};
