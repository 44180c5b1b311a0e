// SPDX-License-Identifier: MIT
#include "model/policy/rules.h"

#include "model/text.h"

void rule_defaults(struct jvm_identity *jvm)
{
	jvm->max_threshold = known_or(jvm->max_threshold, traits_of(jvm)->default_max_threshold);
	jvm->target_survivor_percent = known_or(jvm->target_survivor_percent, 50);
	jvm->average_weight = known_or(jvm->average_weight, rules_of(jvm)->average_weight);
	jvm->average_padding = known_or(jvm->average_padding, 3);
	jvm->adaptive = known_or(jvm->adaptive, 1);
	jvm->survivor_ratio = jvm->survivor_ratio > 0 ? jvm->survivor_ratio : 8;
	jvm->pretenure = known_or(jvm->pretenure, 0);
	jvm->full_after_young =
		known_or(jvm->full_after_young, release_has(jvm->jdk, PARALLEL_FULL_AFTER_YOUNG));
}

int64_t rule_desired_survivor(const struct jvm_identity *jvm, int64_t survivor_capacity)
{
	if (!known(survivor_capacity))
		return UNKNOWN;
	return survivor_capacity / WORD * min64(jvm->target_survivor_percent, 100) / 100 * WORD;
}

int64_t rule_threshold(const struct jvm_identity *jvm, const struct age_table *ages,
		       int64_t desired)
{
	int64_t oldest = min64(jvm->max_threshold, AGES);
	int64_t total = 0;
	int age = 1;

	if (!ages->known || !known(desired))
		return UNKNOWN;
	while (age < oldest && (total += ages->bytes[age]) <= desired)
		age++;
	return jvm->never_tenure ? jvm->max_threshold : min64(age, jvm->max_threshold);
}

int64_t rule_old_room(const struct jvm_identity *jvm, int64_t used, int64_t committed, int64_t max)
{
	enum trait trait = rules_of(jvm)->tests_committed;

	return known_excess(trait && release_has(jvm->jdk, trait) ? committed : max, used);
}

int64_t rule_attempt(const struct jvm_identity *jvm, const struct promotion_guarantee *test)
{
	if (rules_of(jvm)->skips_test)
		return 1;
	if (test->to_space > 0)
		return 0;
	if (!known(test->young) || !known(test->old_room))
		return UNKNOWN;

	int64_t need = min64(test->young, known_or(test->padded, test->young));
	bool safe = need + rules_of(jvm)->test_margin <= test->old_room;

	return safe || known(test->padded) ? safe : UNKNOWN;
}

bool rule_begins_before_test(const struct jvm_identity *jvm)
{
	return release_has(jvm->jdk, rules_of(jvm)->begins_before_test);
}

int64_t rule_sample(const struct jvm_identity *jvm, const struct collection *gc)
{
	if (rules_of(jvm)->skips_partial_collections &&
	    (text_starts(gc->cause, "GCLocker") || text_starts(gc->cause, "CMS ")))
		return UNKNOWN;
	if (gc->kind == GC_YOUNG)
		return gc->outcome == OUTCOME_OK || rule_begins_before_test(jvm) ? gc->promoted
										 : UNKNOWN;
	if (gc->kind == GC_FULL && rules_of(jvm)->samples_full_collections &&
	    !rule_begins_before_test(jvm))
		return known_excess(gc->after.old, gc->before.old);
	return UNKNOWN;
}

enum followup rule_followup(const struct jvm_identity *jvm, const struct collection *young,
			    int64_t padded)
{
	if (!rules_of(jvm)->followup || !known(young->capacity.old) || !known(young->after.old))
		return FOLLOWUP_NONE;
	return rules_of(jvm)->followup(jvm, young, padded);
}
