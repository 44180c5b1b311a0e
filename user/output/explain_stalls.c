// SPDX-License-Identifier: MIT
#include "user/output/explain_stalls.h"

#include "user/util/text.h"

static struct label chance(double p)
{
	struct label label = { "" };

	if (p < 0.01)
		TEXT_ADD(label.text, "under 1%%");
	else
		TEXT_ADD(label.text, "%.0f%%", fmin(100 * p, 99));
	return label;
}

struct sentence explain_stall_risk(const struct stall_risk *risk)
{
	struct sentence sentence = { "" };

	if (!isnan(risk->p_stall))
		TEXT_ADD(sentence.text,
			 "%s risk of an allocation stall in the next cycle: the program allocates "
			 "up to "
			 "%s/s, a cycle takes %s, and %s is free",
			 chance(risk->p_stall).text, BYTES(risk->alloc_rate),
			 DURATION(risk->cycle_ns), BYTES(risk->free));
	return sentence;
}

struct sentence explain_stall_outlook(const struct stall_risk *risk)
{
	struct sentence sentence = { "" };

	if (!isnan(risk->p_stall))
		TEXT_ADD(sentence.text, "stall risk %s; %s/s for %s, with %s free",
			 chance(risk->p_stall).text, BYTES(risk->alloc_rate),
			 DURATION(risk->cycle_ns), BYTES(risk->free));
	return sentence;
}

struct sentence explain_stall_score(const struct stall_score *score)
{
	struct sentence sentence = { "" };

	if (score->runs || score->warnings)
		TEXT_ADD(sentence.text,
			 "runs of stalls predicted a cycle ahead: %s of %s; false alarms: %s of %s",
			 COUNTED(score->runs_warned), COUNTED(score->runs),
			 COUNTED(score->warnings - score->warnings_right),
			 QUANTITY(score->warnings, "warning"));
	return sentence;
}
