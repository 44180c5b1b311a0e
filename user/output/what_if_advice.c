// SPDX-License-Identifier: MIT
#include "user/output/what_if_advice.h"

#include <math.h>

#include "model/text.h"
#include "user/output/what_if_row.h"

static struct sentence advice_of(const struct tuner *tuner, const struct proposal *proposal)
{
	struct what_if_basis basis = { tuner, .limit = UNKNOWN, .shares = no_ram_flags };
	struct what_if_row row = what_if_row_recommended(&basis, proposal);
	int64_t limit = tuner->workload->deployment.memory_limit;
	bool needs_more = known(limit) && row.needed_limit > limit;
	struct sentence advice = { "" };

	TEXT_ADD(advice.text, " Replayed with %s,",
		 row.leads_with_shares && !needs_more ? row.container_flags.text : row.flags.text);
	if (*row.removed.text)
		TEXT_ADD(advice.text, " without %s,", row.removed.text);
	TEXT_ADD(advice.text,
		 " and its other flags unchanged, this run spends %.0f%% less time in pauses.",
		 floor(row.gain_percent));
	if (needs_more)
		TEXT_ADD(advice.text, " That needs a memory limit of %lldM.",
			 row.needed_limit / MB);
	return advice;
}

struct sentence what_if_advice(const struct workload *workload, struct needs needs)
{
	struct proposal proposal = { 0 };
	struct sentence advice = { "" };
	struct tuner tuner;

	if (!tuner_open(&tuner, workload) && workload->totals.pause_ns > 0)
		search_meeting(&proposal, &tuner, needs);
	if (proposal.is_found)
		advice = advice_of(&tuner, &proposal);
	tuner_close(&tuner);
	return advice;
}
