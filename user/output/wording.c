// SPDX-License-Identifier: MIT
#include "user/output/wording.h"

struct label wording_instant(struct instant instant)
{
	return known(instant.time_ns) ? label_date(instant.time_ns)
				      : label_uptime(instant.uptime_ns);
}

void wording_advise_command(struct wording *wording, const char *command, const char *recording,
			    const char *shows)
{
	if (wording->jvm_is_running)
		TEXT_ADD(wording->next_step, " sudo jgctop %s %s shows %s.", command,
			 label_id(wording->jvm->pid).text, shows);
	else
		TEXT_ADD(wording->next_step,
			 " A new recording, made with jgctop record%s%s, will show %s.",
			 *recording ? " " : "", recording, shows);
}

void wording_advise_larger_heap(struct wording *wording, const char *rest)
{
	int64_t limit = wording->evidence->last.limits.memory_limit;
	int64_t footprint = findings_footprint(wording->evidence, wording->analysis);

	ADVISE(" Raise -Xmx");
	if (known(limit) && footprint > limit / 4 * 3)
		ADVISE(", and the container's limit of %s with it", BYTES(limit));
	ADVISE("%s.", rest);
	wording->needs.larger_heap = true;
}

void wording_advise_larger_young(struct wording *wording)
{
	if (!traits_of(wording->jvm)->shares_regions) {
		/* Young must not grow at the cost of an old gen that is short of space. */
		wording->needs.larger_young = true;
		wording->needs.larger_heap = wording->totals->refusals ||
					     wording->totals->failures ||
					     wording->evidence->left_old_full.count;
		ADVISE(" Enlarge young gen with -Xmn%s.",
		       wording->needs.larger_heap ? ", and raise -Xmx by at least as much" : "");
	} else if (wording->evidence->given[GIVEN_YOUNG_SIZE]) {
		ADVISE(" Remove the flags that fix young gen's size, so that G1 can set it.");
	} else {
		wording_advise_larger_heap(
			wording,
			": G1 sizes its generations itself, within the heap and its pause target");
	}
}
