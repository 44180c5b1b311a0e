// SPDX-License-Identifier: MIT
#include "model/tune/live_trend.h"

#include "model/analysis/health.h"
#include "model/text.h"

/* Less growth than this is class loading, the JIT and the like, which any JVM has. */
#define LEAST_RISE (4 * MB)
#define LEAST_RISE_PERCENT 5
/* So many rises in a row are no accident. */
#define STEADY_RISES 4
#define LEAST_STEADY_PERCENT 2
/* MarkSweepDeadRatio: of old, the dead space that Serial and Parallel may leave uncompacted. */
#define DEAD_PERCENT 5

static int64_t add(struct live_trend *trend, const struct observation *observation, int64_t live,
		   int64_t humongous)
{
	int64_t ordinary = known_excess(live, known_or(humongous, 0));

	trend_add(&trend->sizes, instant_of(observation), ordinary);
	trend->most_humongous = max64(trend->most_humongous, humongous);
	return ordinary;
}

static void take_full(struct live_trend *trend, const struct observation *observation,
		      const struct jvm_identity *jvm)
{
	const struct collection *gc = &observation->gc;
	int64_t left = add(trend, observation, gc->after.heap, gc->after.humongous);
	int64_t old = traits_of(jvm)->marks_concurrently ? 0 : known_or(gc->capacity.old, 0);

	if (!known(left))
		return;
	trend->fulls[trend->full_count++ % COMPACTION_PERIOD] = left;
	trend->most_in_full = max64(trend->most_in_full, left - old / 100 * DEAD_PERCENT);
}

void live_trend_take(struct live_trend *trend, const struct observation *observation,
		     const struct jvm_identity *jvm)
{
	const struct live_set *set = &observation->live_set;

	if (observation->type == OBSERVED_JVM)
		*trend = (struct live_trend){ .most_traced = UNKNOWN };
	else if (observation->is_prelude)
		return;
	else if (observation->type == OBSERVED_LIVE_SET && set->is_partial)
		TEXT_COPY(trend->why_partial, set->why);
	else if (observation->type == OBSERVED_LIVE_SET)
		trend->most_traced =
			max64(trend->most_traced,
			      add(trend, observation, live_set_strong(set), set->humongous));
	else if (observation->type == OBSERVED_GC && observation->gc.kind == GC_FULL)
		take_full(trend, observation, jvm);
}

/* A trace is exact. Without one, the least of the last full collections stands in for it. */
static int64_t most_ordinary(const struct live_trend *trend)
{
	int64_t exact = trend->most_traced;

	for (int64_t i = 0;
	     !known(trend->most_traced) && i < min64(trend->full_count, COMPACTION_PERIOD); i++)
		exact = min64(known_or(exact, INT64_MAX), trend->fulls[i]);
	return known(exact) ? max64(exact, trend->most_in_full) : UNKNOWN;
}

/* Unless a late trace found most of old's growth dead. */
static bool old_rises(const struct health *health, const struct trend_point *last,
		      int64_t halfway_ns)
{
	const struct growth *rise = &health->rise;

	if (last->when.uptime_ns > halfway_ns &&
	    last->value < rise->from.value + growth_amount(rise) / 2)
		return false;
	return (health->doubt == DOUBT_OLD_ONLY_RISES || health->doubt == DOUBT_LIVE_DATA_RISES) &&
	       growth_amount(rise) > LEAST_RISE;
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
	       percentage(rise, earlier_peak) >
		       (rises >= STEADY_RISES ? LEAST_STEADY_PERCENT : LEAST_RISE_PERCENT);
}

/* Whether old, at its emptiest since then, held little more than was measured. */
static bool old_stayed_near(const struct trend *old, int64_t since_ns, int64_t measured)
{
	int64_t least = old->last.value;

	for (int i = 0; i < old->count; i++)
		if (old->points[i].when.uptime_ns >= since_ns)
			least = min64(least, old->points[i].value);
	return least <= measured + max64(LEAST_RISE, measured / 4);
}

struct live_verdict live_trend_judge(const struct live_trend *trend,
				     const struct report_state *report)
{
	const struct trend *sizes = &trend->sizes;
	const struct totals *totals = &report->analysis.totals;
	int64_t halfway_ns = totals->last_ns - totals_elapsed_ns(totals) / 2;
	bool is_recent = sizes->last.when.uptime_ns >= halfway_ns;
	struct health health;

	health_judge(&health, &report->evidence, &report->analysis);

	struct live_verdict verdict = {
		LIVE_STEADY,	       known_sum(most_ordinary(trend), trend->most_humongous),
		trend->most_humongous, old_rises(&health, &sizes->last, halfway_ns),
		health.rise,	       trend->why_partial,
	};

	if (health_has(&health, FINDING_LEAK)) {
		verdict.state = LIVE_LEAKS;
		verdict.growth = health.assessments[FINDING_LEAK].growth;
	} else if (health_has(&health, FINDING_OUT_OF_MEMORY) &&
		   evidence_exhausted(&report->evidence) == EXHAUSTED_HEAP) {
		verdict.state = LIVE_EXCEEDS_HEAP;
	} else if (sizes->count > 1 && is_recent) {
		verdict.state = still_rises(sizes, &verdict.growth) ? LIVE_RISING : LIVE_STEADY;
	} else if (!known(verdict.most) || verdict.old_rises ||
		   (!is_recent &&
		    !old_stayed_near(&report->evidence.old, halfway_ns, verdict.most))) {
		verdict.state = LIVE_UNMEASURED;
	}
	return verdict;
}
