// SPDX-License-Identifier: MIT
#include "model/analysis/findings.h"

#define LEAST_COLLECTIONS 10
/* A JVM that is starting grows its metaspace in up to five steps, each with a collection. */
#define METASPACE_STEPS 5
/* Compilers and thread stacks take up to about this much as a JVM warms up. */
#define WARM_UP_BYTES (160 * MB)
#define LEAST_THREAD_GROWTH 50
#define LEAST_CLASS_GROWTH 5000
#define LEAST_METASPACE_GROWTH (24 * MB)
#define SOON_S 3600
#define LEAST_OVERHEAD_NS (200 * MILLISECOND)

struct inputs {
	const struct evidence *evidence;
	const struct analysis *analysis;
	const struct jvm_identity *jvm;
	const struct totals *totals;
	bool sees_collections;
	bool knows_causes;
};

static struct assessment not_found(bool could_tell)
{
	return (struct assessment){ could_tell ? CHECK_PASSED : CHECK_NOT_POSSIBLE };
}

static struct assessment found(enum harm harm, struct period period)
{
	return (struct assessment){ CHECK_FOUND, harm, .period = period };
}

static struct assessment found_at_end(const struct inputs *in, enum harm harm)
{
	return found(harm, period_starting(in->evidence->run.to, 0));
}

static struct assessment found_growth(enum harm harm, struct growth growth)
{
	return (struct assessment){ CHECK_FOUND, harm, 0, growth_period(&growth), growth };
}

/* For a finding whose harm is the time that its events took. */
static struct assessment by_time_lost(const struct inputs *in, bool holds, bool could_tell,
				      const struct occurrences *events)
{
	bool is_grave = events->worst_ns >= LONG_PAUSE_NS ||
			events->total_ns > totals_elapsed_ns(in->totals) / 100 * HIGH_GC_PERCENT;

	if (!holds)
		return not_found(could_tell);
	return (struct assessment){ CHECK_FOUND, is_grave ? HARM_STOPPED : HARM_SLOWED,
				    events->total_ns, events->period };
}

/* The same, where one event is enough. */
static struct assessment if_any(const struct inputs *in, bool could_tell,
				const struct occurrences *events)
{
	return by_time_lost(in, events->count, could_tell, events);
}

static bool knows_ending(const struct ending *ending)
{
	return ending->kind != ENDING_UNKNOWN && ending->kind != ENDING_CUT_OFF;
}

static struct assessment crashed(const struct inputs *in)
{
	const struct ending *ending = &in->evidence->ending;

	if (ending->crashed && !ending->out_of_memory)
		return found_at_end(in, HARM_DEATH);
	return not_found(knows_ending(ending) &&
			 (!ending_is_death(ending) || ending->out_of_memory ||
			  ending->kind == ENDING_OOM_KILLED));
}

static struct assessment out_of_memory(const struct inputs *in)
{
	if (in->evidence->out_of_memory.count)
		return found(HARM_ERRORS, in->evidence->out_of_memory.period);
	if (in->evidence->ending.out_of_memory)
		return found_at_end(in, HARM_ERRORS);
	return not_found(source_sees(in->jvm, EVENT_OUT_OF_MEMORY));
}

static struct assessment leak(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	const struct leak_sighting *seen = &evidence->leak;
	const struct period *old_full = &evidence->left_old_full.period;
	int64_t seen_ns = seen->growth.to.when.uptime_ns;
	int64_t elapsed_ns = totals_elapsed_ns(in->totals);
	/* The trend flattens out against the limit, just before the end. */
	bool has_filled =
		(in->totals->out_of_memory && in->totals->last_ns - seen_ns < elapsed_ns / 2) ||
		(evidence->worst_stretch.fulls && old_full->to.uptime_ns > seen_ns &&
		 evidence->live >= seen->growth.to.value &&
		 evidence->live > evidence->old_limit / 100 * 95);
	bool is_far_off = seen->left_s >= 100.0 * (double)elapsed_ns / SECOND;

	if (!seen->rate || is_far_off || !(has_filled || in->analysis->forecaster.leak.rising))
		return not_found(true);
	return found_growth(has_filled || seen->left_s < SOON_S ? HARM_EXHAUSTION_SOON
								: HARM_EXHAUSTION_LATER,
			    seen->growth);
}

static struct assessment by_growth(const struct trend *trend, int64_t least)
{
	struct growth growth;

	if (trend_keeps_growing(trend, least, &growth))
		return found_growth(HARM_EXHAUSTION_LATER, growth);
	return not_found(trend_is_long_enough(trend));
}

static struct assessment class_growth(const struct evidence *evidence)
{
	struct assessment bytes = by_growth(&evidence->metaspace, LEAST_METASPACE_GROWTH);
	struct assessment count = by_growth(&evidence->classes, LEAST_CLASS_GROWTH);

	return bytes.check == CHECK_FOUND || count.check == CHECK_NOT_POSSIBLE ? bytes : count;
}

static struct assessment native_growth(const struct inputs *in)
{
	const struct trend *outside = &in->evidence->outside;
	int64_t limit = in->evidence->last.limits.memory_limit;
	struct growth growth = { outside->points[0], outside->last };
	bool is_near_limit = known(limit) && in->evidence->most_resident > limit / 10 * 7;
	int64_t notable = is_near_limit ? min64(limit / 4, WARM_UP_BYTES) : WARM_UP_BYTES;
	int64_t lately =
		outside->last.value - outside->points[trend_index(outside, 0, 2.0 / 3)].value;

	/* Warming up levels off. */
	if (growth_amount(&growth) > notable && lately > growth_amount(&growth) / 8)
		return found_growth(is_near_limit ? HARM_EXHAUSTION_SOON : HARM_EXHAUSTION_LATER,
				    growth);
	return not_found(trend_is_long_enough(outside));
}

int64_t findings_footprint(const struct evidence *evidence, const struct analysis *analysis)
{
	const struct sample *last = &evidence->last;

	return evidence->samples ? known_sum(analysis->jvm.max_heap,
					     known_excess(last->resident, last->resident_heap))
				 : UNKNOWN;
}

static struct assessment over_limit(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	int64_t limit = evidence->last.limits.memory_limit;
	int64_t footprint = findings_footprint(evidence, in->analysis);
	bool is_near = evidence->most_resident > limit / 10 * 7 ||
		       evidence->ending.kind == ENDING_OOM_KILLED;

	if (known(limit) && footprint > limit)
		return found(is_near ? HARM_EXHAUSTION_SOON : HARM_EXHAUSTION_LATER,
			     period_starting(evidence->last_sampled, 0));
	return not_found(known(footprint));
}

bool findings_run_is_busy(const struct totals *totals)
{
	return totals_gc_percent(totals) >= HIGH_GC_PERCENT && totals->pauses.count >= 3 &&
	       totals->pause_ns >= LEAST_OVERHEAD_NS;
}

static struct assessment gc_overhead(const struct inputs *in)
{
	const struct pauses *pauses = &in->evidence->pauses;
	const struct occurrences *busiest = &pauses->busiest.pauses;

	if (findings_run_is_busy(in->totals))
		return (struct assessment){ CHECK_FOUND, HARM_STOPPED, in->totals->pause_ns,
					    busiest->count ? busiest->period : in->evidence->run };
	if (busiest->count)
		return (struct assessment){ CHECK_FOUND, HARM_STOPPED, busiest->total_ns,
					    busiest->period };
	return not_found(in->sees_collections && !pauses->unmeasured &&
			 totals_gc_percent(in->totals) < HIGH_GC_PERCENT);
}

static struct assessment thrashing(const struct inputs *in)
{
	const struct totals *totals = in->totals;
	const struct occurrences *worst = &in->evidence->worst_stretch.pauses;
	int64_t needed_ns = totals->pause_ns - in->evidence->requested.total_ns;

	if (totals->pauses.count >= 5 * LEAST_COLLECTIONS && totals_elapsed_ns(totals) > 0 &&
	    needed_ns > totals_elapsed_ns(totals) / 2)
		return (struct assessment){ CHECK_FOUND, HARM_STOPPED, needed_ns,
					    in->evidence->run };
	return if_any(in, in->sees_collections, worst);
}

static struct assessment metaspace(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	const struct occurrences *forced = &evidence->for_metaspace;

	if (evidence->metaspace_ran_out)
		return found(HARM_EXHAUSTION_SOON, forced->count ? forced->period : evidence->run);
	return by_time_lost(in, forced->count > METASPACE_STEPS, in->knows_causes, forced);
}

/* The finding explains only a part of these pauses, so it is never HARM_STOPPED. */
static struct assessment by_promotion(const struct inputs *in, bool holds,
				      const struct occurrences *pauses)
{
	if (in->evidence->measured < LEAST_COLLECTIONS || !holds)
		return not_found(in->evidence->measured >= LEAST_COLLECTIONS);
	return (struct assessment){ CHECK_FOUND, HARM_SLOWED, in->evidence->of_old.total_ns,
				    pauses->period };
}

static struct assessment overflow(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	const struct totals *totals = in->totals;
	/* Promoted data that stays live would not be helped by larger survivor spaces. */
	bool was_needed = evidence->of_old.count && evidence->freed_from_old < totals->promoted / 4;

	return by_promotion(
		in,
		2 * evidence->overflowed.count > evidence->measured &&
			in->analysis->policy.by_overflow > totals->promoted / 5 && !was_needed &&
			totals_promoted_percent(totals) > (evidence->of_old.count ? 5 : 15),
		&evidence->overflowed);
}

/* Premature promotion: most of what was promoted died in old. */
static struct assessment premature(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	const struct totals *totals = in->totals;
	double notable = totals_gc_percent(totals) > HIGH_GC_PERCENT ? 3 : 10;

	return by_promotion(in,
			    totals_promoted_percent(totals) > notable &&
				    evidence->of_old.count >= 2 &&
				    evidence->freed_from_old > totals->promoted / 2,
			    &evidence->of_old);
}

static struct assessment by_host(const struct inputs *in, bool could_tell,
				 const struct slowed_pauses *slowed)
{
	struct occurrences pauses = slowed->intervals;

	pauses.worst_ns = slowed->longest_ns;
	return if_any(in, could_tell && in->sees_collections && in->evidence->samples >= 2,
		      &pauses);
}

static struct assessment serial_by_accident(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;

	if (evidence->has_flags && !evidence->given[GIVEN_SERIAL] &&
	    traits_of(in->jvm)->is_single_threaded)
		return found(HARM_RISK, evidence->run);
	return not_found(evidence->has_flags);
}

static void assess_for_any_collector(struct assessment all[FINDINGS], const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	const struct pauses *pauses = &evidence->pauses;
	const struct occurrences *calls = &evidence->requested;
	const struct occurrences *slow = &evidence->slow_safepoints;

	all[FINDING_CRASHED] = crashed(in);
	all[FINDING_KILLED] = ending_is_death(&evidence->ending)
				      ? found_at_end(in, HARM_DEATH)
				      : not_found(knows_ending(&evidence->ending));
	all[FINDING_OUT_OF_MEMORY] = out_of_memory(in);
	all[FINDING_LEAK] = leak(in);
	all[FINDING_THREAD_GROWTH] = by_growth(&evidence->threads, LEAST_THREAD_GROWTH);
	all[FINDING_CLASS_GROWTH] = class_growth(evidence);
	all[FINDING_NATIVE_GROWTH] = native_growth(in);
	all[FINDING_OVER_LIMIT] = over_limit(in);
	all[FINDING_LONG_PAUSE] =
		if_any(in, in->sees_collections && !pauses->unmeasured, &pauses->long_ones);
	all[FINDING_GC_OVERHEAD] = gc_overhead(in);
	all[FINDING_THRASHING] = thrashing(in);
	all[FINDING_METASPACE] = metaspace(in);
	all[FINDING_SYSTEM_GC] = by_time_lost(in, calls->count >= 2 || calls->total_ns >= SECOND,
					      in->knows_causes, calls);
	all[FINDING_THROTTLING] = by_host(in, true, &evidence->throttled);
	all[FINDING_SWAP] = by_host(in, true, &evidence->swapping);
	all[FINDING_CPU_STARVED] = by_host(in, evidence->has_gc_cpu, &evidence->starved);
	all[FINDING_SLOW_SAFEPOINTS] =
		by_time_lost(in, slow->count >= 2 || slow->worst_ns >= 200 * MILLISECOND,
			     source_sees(in->jvm, EVENT_SAFEPOINT), slow);
	if (evidence->ending.kind == ENDING_CUT_OFF)
		all[FINDING_CUT_OFF] = found_at_end(in, HARM_RISK);
}

static void assess_by_collector(struct assessment all[FINDINGS], const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	const struct collector_traits *traits = traits_of(in->jvm);
	const struct occurrences *humongous = &evidence->for_humongous;
	int64_t young = in->totals->collections[GC_YOUNG] + in->totals->collections[GC_MIXED];
	bool is_unknown = !traits->name;
	bool has_full_gc = traits->copies_young || traits->can_degenerate || is_unknown;
	bool sees_failures = in->sees_collections && source_sees(in->jvm, EVENT_FAILURE);

	if (has_full_gc)
		all[FINDING_OLD_TOO_SMALL] = by_time_lost(
			in,
			evidence->left_old_full.count >= 3 &&
				all[FINDING_LEAK].check != CHECK_FOUND,
			in->sees_collections && evidence->old.count, &evidence->left_old_full);
	if (has_full_gc && traits->marks_concurrently)
		all[FINDING_FULL_GC] = if_any(in, in->sees_collections, &evidence->needed_fulls);
	if (traits->has_free_lists)
		all[FINDING_FRAGMENTATION] = if_any(in, sees_failures, &evidence->fragmented);
	if (traits->copies_young || is_unknown) {
		all[FINDING_FAILURES] =
			by_time_lost(in, evidence->failures.count > evidence->fragmented.count,
				     sees_failures, &evidence->failures);
		all[FINDING_OVERFLOW] = overflow(in);
		all[FINDING_PREMATURE] = premature(in);
	}
	if (traits->can_degenerate)
		all[FINDING_DEGENERATED] = if_any(in, in->sees_collections, &evidence->degenerated);
	if (traits->compacts_concurrently || is_unknown)
		all[FINDING_STALLS] =
			if_any(in, source_sees(in->jvm, EVENT_STALL), &evidence->stalls);
	if (traits->shares_regions || is_unknown)
		all[FINDING_HUMONGOUS] =
			by_time_lost(in, humongous->count >= 5 && humongous->count > young / 10,
				     in->knows_causes, humongous);
	if (traits->is_single_threaded || is_unknown)
		all[FINDING_SERIAL_BY_ACCIDENT] = serial_by_accident(in);
}

void findings_assess(struct assessment all[FINDINGS], const struct evidence *evidence,
		     const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	struct inputs in = { evidence, analysis, &analysis->jvm, totals };

	in.sees_collections = source_sees(in.jvm, EVENT_COLLECTION) &&
			      (totals->pauses.count || totals_elapsed_ns(totals) > 0);
	in.knows_causes = in.sees_collections && (evidence->with_cause || !totals->pauses.count);
	assess_for_any_collector(all, &in);
	assess_by_collector(all, &in);
}
