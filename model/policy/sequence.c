// SPDX-License-Identifier: MIT
#include "model/policy/sequence.h"

#include "model/policy/average.h"

#define CMS_BOOTSTRAP_PERCENT 50

struct sequence sequence_start(const struct sizing *sizing)
{
	return (struct sequence){ sizing, average_start(&sizing->jvm, true) };
}

bool sequence_is_safe(const struct sequence *sequence, struct sequence_spaces now)
{
	const struct sizing *sizing = sequence->sizing;
	struct promotion_guarantee test = {
		(int64_t)sequence->average.padded, now.young, now.to_space,
		rule_old_room(&sizing->jvm, now.old, now.old_committed, sizing->max_old)
	};

	return rule_attempt(&sizing->jvm, &test) || (sequence->ignores_average && !now.to_space);
}

bool sequence_take(struct sequence *sequence, const struct collection *gc)
{
	const struct jvm_identity *jvm = &sequence->sizing->jvm;
	int64_t sample = rule_sample(jvm, gc);

	if (known(sample))
		average_sample(&sequence->average, sample);
	return gc->outcome != OUTCOME_OK ||
	       rule_followup(jvm, gc, (int64_t)sequence->average.padded);
}

enum move_rule sequence_cms_cycle(const struct sequence *sequence, struct sequence_spaces now)
{
	const struct settings *flags = &sequence->sizing->settings;

	if (!traits_of(&sequence->sizing->jvm)->marks_concurrently)
		return MOVE_NONE;
	if (now.old * 100 > now.old_committed * flags->cms_percent)
		return MOVE_CMS_OCCUPANCY;
	if (flags->cms_occupancy_only <= 0 && !sequence->has_cycled &&
	    now.old * 100 >= now.old_committed * CMS_BOOTSTRAP_PERCENT)
		return MOVE_CMS_BOOTSTRAP;
	return sequence_is_safe(sequence, now) ? MOVE_NONE : MOVE_CMS_UNSAFE;
}
