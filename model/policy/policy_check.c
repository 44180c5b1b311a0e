// SPDX-License-Identifier: MIT
#include "model/policy/policy_check.h"

#include <string.h>

#include "model/policy/average.h"

void policy_check_init(struct policy_check *policy, const struct jvm_identity *jvm)
{
	*policy = (struct policy_check){
		.average = {
			.known = jvm->from_start,
			.weight = (uint32_t)min64(jvm->average_weight, 100),
			.padding = (uint32_t)min64(jvm->average_padding, 100),
		},
		.threshold = jvm->from_start ? jvm->max_threshold : UNKNOWN,
		.ages.known = jvm->from_start,
		.last_kind = GC_KINDS,
		.by_age = UNKNOWN,
		.by_overflow = UNKNOWN,
		.unattributed = UNKNOWN,
	};
}

void policy_check_forget(struct policy_check *policy)
{
	policy->average.known = policy->ages.known = false;
	policy->threshold = UNKNOWN;
	policy->last_kind = GC_KINDS;
	policy->last_outcome = OUTCOME_NONE;
}

void policy_check_reset_counts(struct policy_check *policy)
{
	policy->attempts = policy->thresholds = (struct agreement){ 0 };
	policy->by_age = policy->by_overflow = policy->unattributed = UNKNOWN;
	policy->split_estimated = false;
}

const char *reason_name(enum reason reason)
{
	static const char *const names[] = { NULL,	  "promotion_failed",
					     "refused",	  "concurrent_mode_failure",
					     "requested", "metaspace",
					     "other" };

	return names[reason];
}

/* The cause says it; where there is none, the VM operation may. */
static enum reason outside_reason(const struct collection *gc)
{
	static const struct {
		const char *words;
		enum reason reason;
	} marks[] = {
		{ "System", REASON_REQUESTED },	     { "Diagnostic", REASON_REQUESTED },
		{ "Inspection", REASON_REQUESTED },  { "Dump", REASON_REQUESTED },
		{ "Jvmti", REASON_REQUESTED },	     { "WhiteBox", REASON_REQUESTED },
		{ "CollectFull", REASON_REQUESTED }, { "GCCollect", REASON_REQUESTED },
		{ "Metadata", REASON_METASPACE },    { "Last ditch", REASON_METASPACE },
		{ "Permanent", REASON_METASPACE },   { "CodeCache", REASON_OTHER },
		{ "Periodic", REASON_OTHER },
	};

	for (size_t i = 0; i < COUNT(marks); i++)
		if (strstr(gc->cause[0] ? gc->cause : gc->operation, marks[i].words))
			return marks[i].reason;
	return REASON_NONE;
}

static struct safety_test test_before(const struct policy_check *policy,
				      const struct jvm_identity *jvm, const struct collection *gc)
{
	return (struct safety_test){
		.padded = policy->average.known ? (int64_t)policy->average.padded : UNKNOWN,
		.young = spaces_young(&gc->before),
		.to_space = gc->to_space_before,
		.old_room = jvm->collector == COLLECTOR_G1
				    ? known_excess(jvm->max_heap, gc->before.heap)
				    : rule_old_room(jvm, gc->before.old, gc->old_capacity_before,
						    gc->old_max),
	};
}

static int64_t threshold_by_rule(const struct jvm_identity *jvm, const struct collection *gc)
{
	if (jvm->collector == COLLECTOR_G1)
		return rule_threshold(jvm, &gc->ages_before, gc->desired_survivor);
	/* Parallel's policy moves it by the measured cost of collections, which we cannot redo. */
	if (jvm->collector == COLLECTOR_PARALLEL)
		return jvm->adaptive ? UNKNOWN : jvm->max_threshold;
	return rule_threshold(
		jvm, &gc->ages,
		known_or(gc->desired_survivor, rule_desired_survivor(jvm, gc->capacity.survivor)));
}

static void count_call(struct agreement *agreement, int64_t call, int64_t happened)
{
	if (known(call) && known(happened)) {
		agreement->called++;
		agreement->agreed += call == happened;
	}
}

static struct split split_of(const struct policy_check *policy, const struct jvm_identity *jvm,
			     const struct collection *gc)
{
	bool is_g1 = jvm->collector == COLLECTOR_G1;
	int64_t threshold = is_g1 ? gc->threshold : policy->threshold;
	int64_t due = threshold ? ages_from(&policy->ages, threshold) : gc->promoted;
	int64_t room = known_excess(gc_survivor_limit(jvm, gc), gc->after.survivor);
	int64_t by_age = gc->promoted_by_age;
	bool exact = true;

	if (gc->outcome != OUTCOME_OK || !known(gc->promoted))
		return (struct split){ UNKNOWN, UNKNOWN, UNKNOWN };
	/* An object only overflows if it is larger than the room that is left at the end. */
	if (!known(by_age) && (!gc->promoted || !threshold || room >= gc->promoted))
		by_age = gc->promoted;
	if (!known(by_age)) {
		if (!known(due))
			return (struct split){ UNKNOWN, UNKNOWN, UNKNOWN };
		by_age = min64(due, gc->promoted);
		exact = !due && jvm->collector != COLLECTOR_PARALLEL;
		/* Parallel workers leave unused ends in their copy buffers: waste, not overflow. */
		if (due && jvm->collector != COLLECTOR_SERIAL && room >= gc->promoted - due)
			by_age = gc->promoted;
	}
	return (struct split){ by_age, gc->promoted - by_age, exact };
}

static void judge_young(struct policy_check *policy, const struct jvm_identity *jvm,
			const struct collection *gc, struct policy_result *policy_result)
{
	policy_result->rule.attempt = rule_attempt(jvm, &policy_result->why_full.test);
	policy_result->rule.threshold = threshold_by_rule(jvm, gc);
	if (jvm->collector != COLLECTOR_G1 && gc->outcome)
		count_call(&policy->attempts, policy_result->rule.attempt,
			   gc->outcome != OUTCOME_REFUSED);
	count_call(&policy->thresholds, policy_result->rule.threshold, gc->threshold);
	policy_result->split = split_of(policy, jvm, gc);
	add_known(&policy->by_age, policy_result->split.by_age);
	add_known(&policy->by_overflow, policy_result->split.by_overflow);
	if (known(gc->promoted))
		add_known(&policy->unattributed,
			  known(policy_result->split.by_age) ? 0 : gc->promoted);
	policy->split_estimated |= !policy_result->split.exact;
	policy->pending = policy_result->why_full;
	policy->pending.failed = gc->failed_bytes;
	policy->pending.survived = known_sum(jvm->collector == COLLECTOR_G1 ? 0 : gc->failed_bytes,
					     known_sum(gc->promoted, gc->after.survivor));
	policy->threshold = known_or(gc->threshold, policy->threshold);
	if (gc->outcome != OUTCOME_REFUSED)
		policy->ages = gc->ages;
}

static void judge_full(struct policy_check *policy, const struct jvm_identity *jvm,
		       const struct collection *gc, struct policy_result *policy_result)
{
	struct full_gc_reason *why_full = &policy_result->why_full;
	enum reason reason = outside_reason(gc);
	bool is_g1 = jvm->collector == COLLECTOR_G1;
	/* G1 may let the application run between a failure and the full collection. */
	bool after_young = policy->last_kind < GC_FULL && (gc->follows || is_g1);
	/* After an attach in mid-stop, a young collection may have gone before it unseen. */
	bool may_follow = gc->follows || (policy->last_kind == GC_KINDS && !gc->operation[0] &&
					  jvm->origin <= ORIGIN_COUNTERS);

	if (after_young)
		*why_full = policy->pending;
	why_full->after_full = gc->follows && policy->last_kind == GC_FULL;
	if (!reason && !may_follow && !is_g1 && traits_of(jvm)->copies_young) {
		policy_result->rule.attempt = rule_attempt(jvm, &why_full->test);
		count_call(&policy->attempts, policy_result->rule.attempt, 0);
		/* A log only lets us estimate the average, but Parallel has a cause for this. */
		if (policy_result->rule.attempt != 1 || !strcmp(gc->cause, "Ergonomics"))
			reason = REASON_REFUSED;
	}
	if (!reason && after_young && policy->last_outcome != OUTCOME_OK && policy->last_outcome)
		reason = policy->last_outcome == OUTCOME_FAILED ? REASON_PROMOTION_FAILED
								: REASON_REFUSED;
	if (gc->concurrent_mode_failure && (!reason || reason == REASON_REFUSED))
		reason = REASON_CONCURRENT_MODE_FAILURE;
	why_full->reason = reason ? reason : REASON_OTHER;
	/* What stays young keeps its age, but nobody has counted it. */
	policy->ages = (struct age_table){ .known = !spaces_young(&gc->after) };
}

void policy_check_take(struct policy_check *policy, const struct jvm_identity *jvm,
		       const struct collection *gc, struct policy_result *policy_result)
{
	*policy_result = (struct policy_result){
		.rule = { UNKNOWN, UNKNOWN },
		.split = { UNKNOWN, UNKNOWN, UNKNOWN },
	};
	if (gc->kind > GC_FULL)
		return;
	policy->average_is_read |= gc->average_before.known && jvm->origin != ORIGIN_SCENARIO;
	if (gc->average_before.known)
		policy->average = gc->average_before;
	policy_result->why_full = (struct full_gc_reason){
		.test = test_before(policy, jvm, gc),
		.expected = policy->average.known ? (int64_t)policy->average.mean : UNKNOWN,
		.survived = UNKNOWN,
		.failed = UNKNOWN,
	};
	policy_result->why_full.free =
		known_or(policy_result->why_full.test.old_room,
			 jvm->collector == COLLECTOR_G1
				 ? known_excess(gc->capacity.heap, gc->before.heap)
				 : known_excess(known_or(gc->old_capacity_before, gc->capacity.old),
						gc->before.old));
	if (gc->kind == GC_FULL)
		judge_full(policy, jvm, gc, policy_result);
	else
		judge_young(policy, jvm, gc, policy_result);

	int64_t sample = rule_sample(jvm, gc);

	if (gc->average_after.known)
		policy->average = gc->average_after;
	else if (known(sample))
		average_sample(&policy->average, sample);
	else if (gc->kind == GC_YOUNG && !known(gc->promoted))
		policy->average.known = false;
	if (gc->outcome == OUTCOME_OK) {
		policy->pending.test.padded = (int64_t)policy->average.padded;
		policy->pending.followup = rule_followup(jvm, gc, policy->pending.test.padded);
	}
	policy->last_kind = gc->kind;
	policy->last_outcome = gc->outcome;
}
