// SPDX-License-Identifier: MIT
#include "model/tune/live_trend.h"

#include "model/analysis/health.h"

/* Less growth than this is the JIT and the like settling. */
#define LEAST_RISE MB
#define LEAST_RISE_PERCENT 5
/* So many rises in a row are no accident, however small they are beside the live data. */
#define STEADY_RISES 4

void live_trend_take(struct live_trend *trend, const struct observation *observation)
{
	int64_t live = UNKNOWN;

	if (observation->type == OBSERVED_JVM)
		*trend = (struct live_trend){ .most = UNKNOWN };
	else if (observation->is_prelude)
		return;
	else if (observation->type == OBSERVED_LIVE_SET)
		live = live_set_strong(&observation->live_set);
	else if (observation->type == OBSERVED_GC && observation->gc.kind == GC_FULL)
		live = observation->gc.after.heap;
	trend_add(&trend->sizes, instant_of(observation), live);
	trend->most = max64(trend->most, live);
}

/* Whether the later half of the run ends above all of the earlier, and has not levelled off. */
static bool still_rises(const struct trend *sizes, struct growth *growth)
{
	const struct trend_point *points = sizes->points;
	int last = sizes->count - 1;
	int middle = (int)min64(trend_index(sizes, 0, 0.5), last - 1);
	int64_t end = points[last].value;
	int64_t earlier_peak = 0;
	int rises = 0;

	for (int i = 0; i <= middle; i++)
		earlier_peak = max64(earlier_peak, points[i].value);
	while (rises < last && points[last - rises].value > points[last - rises - 1].value)
		rises++;
	*growth = (struct growth){ points[middle], points[last] };

	int64_t rise = end - earlier_peak;

	return rise > LEAST_RISE && end - points[(middle + last) / 2].value > rise / 5 &&
	       (rises >= STEADY_RISES || percentage(rise, earlier_peak) > LEAST_RISE_PERCENT);
}

static enum live_state state_of(const struct live_trend *trend, const struct report_state *report,
				struct growth *growth)
{
	const struct trend *sizes = &trend->sizes;
	const struct evidence *evidence = &report->evidence;
	const struct totals *totals = &report->analysis.totals;
	int64_t halfway_ns = totals->last_ns - totals_elapsed_ns(totals) / 2;
	struct health health;

	health_judge(&health, evidence, &report->analysis);
	*growth = health.assessments[FINDING_LEAK].growth;
	if (health_has(&health, FINDING_LEAK))
		return LIVE_LEAKS;
	if (health_has(&health, FINDING_OUT_OF_MEMORY) &&
	    evidence_exhausted(evidence) == EXHAUSTED_HEAP)
		return LIVE_EXCEEDS_HEAP;
	if (!known(trend->most))
		return LIVE_UNMEASURED;
	if (sizes->count > 1 && sizes->last.when.uptime_ns >= halfway_ns)
		return still_rises(sizes, growth) ? LIVE_RISING : LIVE_STEADY;
	return health.doubt == DOUBT_OLD_ONLY_RISES || health.doubt == DOUBT_LIVE_DATA_RISES
		       ? LIVE_OUTDATED
		       : LIVE_STEADY;
}

struct live_verdict live_trend_judge(const struct live_trend *trend,
				     const struct report_state *report)
{
	struct live_verdict verdict = { .most = trend->most };

	verdict.state = state_of(trend, report, &verdict.growth);
	return verdict;
}
