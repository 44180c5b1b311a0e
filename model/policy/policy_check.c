// SPDX-License-Identifier: MIT
#include "model/policy/policy_check.h"

#include <string.h>

#include "model/policy/average.h"

void policy_check_init(struct policy_check *policy, const struct jvm_identity *jvm)
{
	*policy = (struct policy_check){
		.average = average_start(jvm, jvm->from_start),
		.threshold = jvm->from_start ? jvm->max_threshold : UNKNOWN,
		.ages.known = jvm->from_start,
		.last_kind = GC_KINDS,
	};
	g1_check_init(&policy->g1, jvm);
	policy_check_reset_counts(policy);
}

void policy_check_forget(struct policy_check *policy)
{
	policy->average.known = policy->ages.known = false;
	policy->threshold = UNKNOWN;
	policy->last_kind = GC_KINDS;
	policy->last_outcome = OUTCOME_NONE;
	g1_check_forget(&policy->g1);
}

void policy_check_reset_counts(struct policy_check *policy)
{
	policy->attempts = policy->thresholds = (struct agreement){ 0 };
	policy->young_sizes = policy->markings = (struct agreement){ 0 };
	policy->by_age = policy->by_overflow = policy->unattributed = UNKNOWN;
	policy->split_estimated = false;
}

const char *const reason_names[] = { NULL,	  "promotion_failed",
				     "refused",	  "concurrent_mode_failure",
				     "requested", "metaspace",
				     "other" };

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

/* The inputs of the promotion guarantee, as they were before the collection. */
static struct full_gc_reason inputs_before(const struct average *average,
					   const struct jvm_identity *jvm,
					   const struct collection *gc)
{
	bool is_shared = traits_of(jvm)->shares_regions;
	int64_t used = spaces_for_old(jvm, &gc->before);
	int64_t committed =
		is_shared ? gc->capacity.heap : known_or(gc->old_capacity_before, gc->capacity.old);
	int64_t room = rule_old_room(jvm, used, gc->old_capacity_before,
				     is_shared ? jvm->max_heap : gc->old_max);

	return (struct full_gc_reason){
		.test = { average->known ? (int64_t)average->padded : UNKNOWN,
			  spaces_young(&gc->before), gc->to_space_before, room },
		.expected = average->known ? (int64_t)average->mean : UNKNOWN,
		.free = known_or(room, known_excess(committed, used)),
		.survived = UNKNOWN,
		.failed = UNKNOWN,
	};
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
	/* G1 sets its threshold at the start of the pause. */
	int64_t threshold = traits_of(jvm)->shares_regions ? gc->threshold : policy->threshold;
	int64_t due = threshold ? ages_from(&policy->ages, threshold) : gc->promoted;
	int64_t room = known_excess(gc_survivor_limit(jvm, gc), gc->after.survivor);
	int64_t by_age = gc->promoted_by_age;

	if (gc->outcome != OUTCOME_OK || !known(gc->promoted))
		return (struct split){ UNKNOWN, UNKNOWN, UNKNOWN };
	if (known(by_age))
		return (struct split){ by_age, gc->promoted - by_age, true };
	/* An object only overflows if it is larger than the room that is left at the end. */
	if (!gc->promoted || !threshold || room >= gc->promoted)
		return (struct split){ gc->promoted, 0, true };
	if (!known(due))
		return (struct split){ UNKNOWN, UNKNOWN, UNKNOWN };
	by_age = min64(due, gc->promoted);
	/* Parallel workers leave the ends of their PLABs unused: waste, not overflow. */
	if (due && !traits_of(jvm)->is_single_threaded && room >= gc->promoted - due)
		by_age = gc->promoted;
	return (struct split){ by_age, gc->promoted - by_age,
			       !due && !traits_of(jvm)->has_size_policy };
}

static void check_young(struct policy_check *policy, const struct jvm_identity *jvm,
			const struct collection *gc, struct policy_result *result)
{
	result->rule.attempt = rule_attempt(jvm, &result->why_full.test);
	result->rule.threshold = rules_of(jvm)->threshold(jvm, gc);
	if (!rules_of(jvm)->skips_test && gc->outcome)
		count_call(&policy->attempts, result->rule.attempt, gc->outcome != OUTCOME_REFUSED);
	count_call(&policy->thresholds, result->rule.threshold, gc->threshold);
	result->split = split_of(policy, jvm, gc);
	add_known(&policy->by_age, result->split.by_age);
	add_known(&policy->by_overflow, result->split.by_overflow);
	if (known(gc->promoted))
		add_known(&policy->unattributed, known(result->split.by_age) ? 0 : gc->promoted);
	policy->split_estimated |= !result->split.exact;
	policy->pending = result->why_full;
	policy->pending.failed = gc->failed_bytes;
	policy->pending.survived = known_sum(traits_of(jvm)->shares_regions ? 0 : gc->failed_bytes,
					     known_sum(gc->promoted, gc->after.survivor));
	policy->threshold = known_or(gc->threshold, policy->threshold);
	if (gc->outcome != OUTCOME_REFUSED)
		policy->ages = gc->ages;
}

static void check_full(struct policy_check *policy, const struct jvm_identity *jvm,
		       const struct collection *gc, struct policy_result *result)
{
	struct full_gc_reason *why_full = &result->why_full;
	enum reason reason = outside_reason(gc);
	/* G1 may let the application run between a failure and the full collection. */
	bool after_young = gc_kind_is_young(policy->last_kind) &&
			   (gc->follows || traits_of(jvm)->shares_regions);
	/* After an attach inside a safepoint, a young collection may have run unseen. */
	bool may_follow = gc->follows || (policy->last_kind == GC_KINDS && !gc->operation[0] &&
					  source_attaches(jvm));

	if (after_young)
		*why_full = policy->pending;
	why_full->after_full = gc->follows && policy->last_kind == GC_FULL;
	if (!reason && !may_follow && !rules_of(jvm)->skips_test && traits_of(jvm)->copies_young) {
		result->rule.attempt = rule_attempt(jvm, &why_full->test);
		count_call(&policy->attempts, result->rule.attempt, 0);
		/* A log only lets us estimate the average, but Parallel has a cause for this. */
		if (result->rule.attempt != 1 || !strcmp(gc->cause, "Ergonomics"))
			reason = REASON_REFUSED;
	}
	if (!reason && after_young && policy->last_outcome != OUTCOME_OK && policy->last_outcome)
		reason = policy->last_outcome == OUTCOME_FAILED ? REASON_PROMOTION_FAILED
								: REASON_REFUSED;
	if (gc->concurrent_mode_failure && (!reason || reason == REASON_REFUSED))
		reason = REASON_CONCURRENT_MODE_FAILURE;
	why_full->reason = reason ? reason : REASON_OTHER;
	/* What stays young keeps its age, but no age table has counted it. */
	policy->ages = (struct age_table){ .known = !spaces_young(&gc->after) };
}

void policy_check_take(struct policy_check *policy, const struct jvm_identity *jvm,
		       const struct collection *gc, struct policy_result *result)
{
	struct g1_verdict g1 = g1_check_take(&policy->g1, jvm, gc);

	count_call(&policy->young_sizes, 1, g1.young_size);
	count_call(&policy->markings, 1, g1.marking);
	*result = (struct policy_result){
		.rule = { UNKNOWN, UNKNOWN },
		.split = { UNKNOWN, UNKNOWN, UNKNOWN },
	};
	if (gc_kind_is_concurrent(gc->kind))
		return;
	policy->average_is_read |= gc->average_before.known && !source_is_simulated(jvm);
	if (gc->average_before.known)
		policy->average = gc->average_before;
	result->why_full = inputs_before(&policy->average, jvm, gc);
	if (gc->kind == GC_FULL)
		check_full(policy, jvm, gc, result);
	else
		check_young(policy, jvm, gc, result);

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
