// SPDX-License-Identifier: MIT
#include "model/analysis/findings.h"

#include <math.h>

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

static struct assessment killed(const struct inputs *in)
{
	const struct ending *ending = &in->evidence->ending;

	return ending_is_death(ending) ? found_at_end(in, HARM_DEATH)
				       : not_found(knows_ending(ending));
}

static struct assessment cut_off(const struct inputs *in)
{
	return in->evidence->ending.kind == ENDING_CUT_OFF
		       ? found_at_end(in, HARM_RISK)
		       : (struct assessment){ CHECK_NOT_APPLICABLE };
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

static struct assessment thread_growth(const struct inputs *in)
{
	struct growth growth;

	if (trend_keeps_growing(&in->evidence->threads, LEAST_THREAD_GROWTH, &growth))
		return found_growth(HARM_EXHAUSTION_LATER, growth);
	return not_found(trend_is_long_enough(&in->evidence->threads));
}

static struct assessment class_growth(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	struct growth growth;

	if (trend_keeps_growing(&evidence->metaspace, LEAST_METASPACE_GROWTH, &growth) ||
	    trend_keeps_growing(&evidence->classes, LEAST_CLASS_GROWTH, &growth))
		return found_growth(HARM_EXHAUSTION_LATER, growth);
	return not_found(trend_is_long_enough(&evidence->metaspace) ||
			 trend_is_long_enough(&evidence->classes));
}

static struct assessment native_growth(const struct inputs *in)
{
	const struct trend *outside = &in->evidence->outside;
	int64_t limit = in->evidence->last.limits.memory_limit;
	struct growth growth = { outside->points[0], outside->last };
	bool is_near_limit = known(limit) && in->evidence->most_resident > limit / 10 * 7;
	int64_t notable = is_near_limit ? min64(limit / 4, WARM_UP_BYTES) : WARM_UP_BYTES;
	int64_t lately = outside->last.value - outside->points[trend_index(outside, 2.0 / 3)].value;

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

static struct assessment long_pause(const struct inputs *in)
{
	const struct pauses *pauses = &in->evidence->pauses;

	return by_time_lost(in, pauses->long_ones.count,
			    in->sees_collections && !pauses->unmeasured, &pauses->long_ones);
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
	return by_time_lost(in, worst->count, in->sees_collections, worst);
}

static bool knows_causes(const struct inputs *in)
{
	return in->sees_collections && (in->evidence->with_cause || !in->totals->pauses.count);
}

static struct assessment metaspace(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;
	const struct occurrences *forced = &evidence->for_metaspace;

	if (evidence->metaspace_ran_out)
		return found(HARM_EXHAUSTION_SOON, forced->count ? forced->period : evidence->run);
	return by_time_lost(in, forced->count > METASPACE_STEPS, knows_causes(in), forced);
}

static struct assessment old_too_small(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;

	return by_time_lost(in, evidence->left_old_full.count >= 3 && leak(in).check != CHECK_FOUND,
			    in->sees_collections && evidence->old.count, &evidence->left_old_full);
}

static bool sees_failures(const struct inputs *in)
{
	return in->sees_collections && source_sees(in->jvm, EVENT_FAILURE);
}

static struct assessment fragmentation(const struct inputs *in)
{
	const struct occurrences *fragmented = &in->evidence->fragmented;

	return by_time_lost(in, fragmented->count, sees_failures(in), fragmented);
}

static struct assessment failures(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;

	return by_time_lost(in, evidence->failures.count > evidence->fragmented.count,
			    sees_failures(in), &evidence->failures);
}

static struct assessment full_gc(const struct inputs *in)
{
	const struct occurrences *fulls = &in->evidence->needed_fulls;

	return by_time_lost(in, fulls->count, in->sees_collections, fulls);
}

static struct assessment degenerated(const struct inputs *in)
{
	const struct occurrences *pauses = &in->evidence->degenerated;

	return by_time_lost(in, pauses->count, in->sees_collections, pauses);
}

static struct assessment stalls(const struct inputs *in)
{
	const struct occurrences *stalled = &in->evidence->stalls;

	return by_time_lost(in, stalled->count, source_sees(in->jvm, EVENT_STALL), stalled);
}

static struct assessment humongous(const struct inputs *in)
{
	const struct occurrences *pauses = &in->evidence->for_humongous;
	int64_t young = in->totals->collections[GC_YOUNG] + in->totals->collections[GC_MIXED];

	return by_time_lost(in, pauses->count >= 5 && pauses->count > young / 10, knows_causes(in),
			    pauses);
}

/* Only a part of these pauses is the finding's doing, so it never ranks as a stop. */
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
	/* A program that is building up its data overflows too, and larger survivor spaces would
	 * not help it. */
	bool was_needed = evidence->of_old.count && evidence->freed_from_old < totals->promoted / 4;

	return by_promotion(
		in,
		2 * evidence->overflowed.count > evidence->measured &&
			in->analysis->policy.by_overflow > totals->promoted / 5 && !was_needed &&
			totals_promoted_percent(totals) > (evidence->of_old.count ? 5 : 15),
		&evidence->overflowed);
}

/* What was promoted died in old after all, and collecting it there was worth noticing. */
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

static struct assessment system_gc(const struct inputs *in)
{
	const struct occurrences *calls = &in->evidence->requested;

	return by_time_lost(in, calls->count >= 2 || calls->total_ns >= SECOND, knows_causes(in),
			    calls);
}

static struct assessment by_host(const struct inputs *in, bool could_tell,
				 const struct slowed_pauses *slowed)
{
	struct occurrences pauses = slowed->intervals;

	pauses.worst_ns = slowed->longest_ns;
	return by_time_lost(in, pauses.count,
			    could_tell && in->sees_collections && in->evidence->samples >= 2,
			    &pauses);
}

static struct assessment throttling(const struct inputs *in)
{
	return by_host(in, true, &in->evidence->throttled);
}

static struct assessment swap(const struct inputs *in)
{
	return by_host(in, true, &in->evidence->swapping);
}

static struct assessment cpu_starved(const struct inputs *in)
{
	return by_host(in, in->evidence->has_gc_cpu, &in->evidence->starved);
}

static struct assessment slow_safepoints(const struct inputs *in)
{
	const struct occurrences *slow = &in->evidence->slow_safepoints;

	return by_time_lost(in, slow->count >= 2 || slow->worst_ns >= 200 * MILLISECOND,
			    source_sees(in->jvm, EVENT_SAFEPOINT), slow);
}

static struct assessment serial_by_accident(const struct inputs *in)
{
	const struct evidence *evidence = in->evidence;

	if (evidence->has_flags && !evidence->given[GIVEN_SERIAL] &&
	    traits_of(in->jvm)->is_single_threaded)
		return found(HARM_RISK, evidence->run);
	return not_found(evidence->has_flags);
}

struct assessment findings_assess(enum finding_id id, const struct evidence *evidence,
				  const struct analysis *analysis)
{
	const struct jvm_identity *jvm = &analysis->jvm;
	const struct collector_traits *traits = traits_of(jvm);
	bool is_unknown = !traits->name;
	bool may_copy_young = traits->copies_young || is_unknown;
	bool has_full_gc = may_copy_young || traits->can_degenerate;
	const struct {
		struct assessment (*assess)(const struct inputs *in);
		bool applies;
	} checks[FINDINGS] = {
		[FINDING_CRASHED] = { crashed, true },
		[FINDING_KILLED] = { killed, true },
		[FINDING_OUT_OF_MEMORY] = { out_of_memory, true },
		[FINDING_LEAK] = { leak, true },
		[FINDING_THREAD_GROWTH] = { thread_growth, true },
		[FINDING_CLASS_GROWTH] = { class_growth, true },
		[FINDING_NATIVE_GROWTH] = { native_growth, true },
		[FINDING_OVER_LIMIT] = { over_limit, true },
		[FINDING_LONG_PAUSE] = { long_pause, true },
		[FINDING_GC_OVERHEAD] = { gc_overhead, true },
		[FINDING_THRASHING] = { thrashing, true },
		[FINDING_METASPACE] = { metaspace, true },
		[FINDING_OLD_TOO_SMALL] = { old_too_small, has_full_gc },
		[FINDING_FRAGMENTATION] = { fragmentation, traits->has_free_lists },
		[FINDING_FAILURES] = { failures, may_copy_young },
		[FINDING_FULL_GC] = { full_gc, has_full_gc && traits->marks_concurrently },
		[FINDING_DEGENERATED] = { degenerated, traits->can_degenerate },
		[FINDING_STALLS] = { stalls, traits->compacts_concurrently || is_unknown },
		[FINDING_HUMONGOUS] = { humongous, traits->shares_regions || is_unknown },
		[FINDING_OVERFLOW] = { overflow, may_copy_young },
		[FINDING_PREMATURE] = { premature, may_copy_young },
		[FINDING_SYSTEM_GC] = { system_gc, true },
		[FINDING_THROTTLING] = { throttling, true },
		[FINDING_SWAP] = { swap, true },
		[FINDING_CPU_STARVED] = { cpu_starved, true },
		[FINDING_SLOW_SAFEPOINTS] = { slow_safepoints, true },
		[FINDING_CUT_OFF] = { cut_off, true },
		[FINDING_SERIAL_BY_ACCIDENT] = { serial_by_accident,
						 traits->is_single_threaded || is_unknown },
	};
	const struct totals *totals = &analysis->totals;
	bool sees_collections = source_sees(jvm, EVENT_COLLECTION) &&
				(totals->pauses.count || totals_elapsed_ns(totals) > 0);

	if (!checks[id].applies)
		return (struct assessment){ CHECK_NOT_APPLICABLE };
	return checks[id].assess(
		&(struct inputs){ evidence, analysis, jvm, totals, sees_collections });
}
