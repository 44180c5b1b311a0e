// SPDX-License-Identifier: MIT
/* Findings about pauses, and about what lengthens them. */
#include "user/output/wording.h"

/* "a full collection of 54.6s (Allocation Failure)" */
static void say_pause(struct wording *wording, const struct pause *pause)
{
	const struct collection *gc = &pause->longest;
	const struct safepoint *safepoint = &pause->safepoint;
	int64_t length_ns = pause_length_ns(pause);
	const char *detail = gc->kind == GC_PAUSE && *gc->phase ? gc->phase : gc->cause;

	if (!gc->pause_ns) {
		SAY("a %s of %s",
		    safepoint->stopped_ns ? "safepoint" : "collection whose event was lost,",
		    DURATION(length_ns));
		if (safepoint->stopped_ns && *safepoint->operation)
			SAY(" for %s", safepoint->operation);
		return;
	}
	SAY("a %s%s of %s", gc_kind_names[gc->kind], gc->kind == GC_PAUSE ? "" : " collection",
	    DURATION(gc->pause_ns));
	if (*detail)
		SAY(" (%s)", detail);
	if (length_ns - gc->pause_ns > length_ns / 10)
		SAY(", in a safepoint of %s", DURATION(length_ns));
}

static void advise_on_pause(struct wording *wording, const struct pause *pause)
{
	const struct collection *gc = &pause->longest;
	const struct collector_traits *traits = traits_of(wording->jvm);
	int64_t copied = known_sum(gc->promoted, gc->after.survivor);

	if (!gc->pause_ns) {
		ADVISE("The source does not show the cause.");
	} else if (pause->reason == REASON_REQUESTED) {
		ADVISE("A tool or the application asked for it, as for a heap dump or a class "
		       "histogram: find out who, and do that away from traffic.");
		return;
	} else if (gc->kind == GC_FULL && traits->has_fixed_generations &&
		   !traits->marks_concurrently) {
		ADVISE("This collector stops the application for every full GC, for a time that "
		       "grows with the live data");
		if (known(gc->after.heap))
			ADVISE(" (%s here)", BYTES(gc->after.heap));
		ADVISE(". -XX:+UseG1GC does most of that work concurrently.");
		return;
	} else if (gc->kind == GC_PAUSE && strstr(gc->phase, "Remark")) {
		ADVISE("A long remark is usually spent on soft, weak and final references, or on "
		       "unloading classes.");
	} else if (copied >= known_product(gc->pause_ns / MILLISECOND, 100 * KB)) {
		ADVISE("It copied %s of live objects.", BYTES(copied));
		wording_advise_command(wording, "promoted", "--promoted", "which classes survive");
		return;
	} else if (known(copied)) {
		ADVISE("It copied only %s, so its time went elsewhere: on references or roots, or "
		       "waiting for a CPU, for swap or for the disk.",
		       BYTES(copied));
	}
	if (!wording->evidence->samples)
		wording_advise_command(wording, "report --duration 5m", "",
				       "whether the GC threads lack a CPU or memory");
	else
		ADVISE(" With %s, the JVM logs the phases of each pause.",
		       known(wording->jvm->jdk) && wording->jvm->jdk <= 8
			       ? "-XX:+PrintGCDetails -XX:+PrintReferenceGC"
			       : "-Xlog:gc*,gc+phases=debug");
}

static void word_long_pause(struct wording *wording)
{
	const struct pauses *pauses = &wording->evidence->pauses;

	if (pauses->long_ones.count > 1) {
		SAY("%s of a second or more took %s; the longest",
		    QUANTITY(pauses->long_ones.count, "pause"),
		    DURATION(pauses->long_ones.total_ns));
		if (known(pauses->worst.begin.uptime_ns) || known(pauses->worst.begin.time_ns))
			SAY(", at %s,", wording_instant(pauses->worst.begin).text);
		SAY(" was ");
	} else {
		wording->finding->title = "A long pause";
		SAY("the application was stopped for ");
	}
	say_pause(wording, &pauses->worst);
	advise_on_pause(wording, &pauses->worst);
}

static enum gc_kind costliest_kind(const struct pauses *pauses)
{
	enum gc_kind costliest = GC_YOUNG;

	for (enum gc_kind kind = 0; kind < GC_KINDS; kind++)
		if (pauses->by_kind[kind].total_ns > pauses->by_kind[costliest].total_ns)
			costliest = kind;
	return costliest;
}

static void word_gc_overhead(struct wording *wording)
{
	const struct totals *totals = wording->totals;
	const struct pauses *pauses = &wording->evidence->pauses;
	const struct stretch *busiest = &pauses->busiest;
	enum gc_kind kind = costliest_kind(pauses);
	int64_t allocation_rate = totals_allocation_rate(totals);
	bool is_whole_run = findings_run_is_busy(totals);

	if (is_whole_run)
		SAY("pauses took %s%% of the run, %s in all",
		    label_real(totals_gc_percent(totals)).text, DURATION(totals->pause_ns));
	if (is_whole_run && kind != GC_PAUSE)
		SAY(", %s%% of it in %s %s collection%s",
		    PERCENT(pauses->by_kind[kind].total_ns, totals->pause_ns),
		    COUNTED(pauses->by_kind[kind].count), gc_kind_names[kind],
		    pauses->by_kind[kind].count == 1 ? "" : "s");
	if (busiest->pauses.count &&
	    (!is_whole_run || stretch_length_ns(busiest) < totals_elapsed_ns(totals) / 4 * 3))
		SAY("%s%s took %s%% of a period of %s", is_whole_run ? "; " : "",
		    QUANTITY(busiest->pauses.count, "pause"),
		    PERCENT(busiest->pauses.total_ns, stretch_length_ns(busiest)),
		    DURATION(stretch_length_ns(busiest)));

	if (totals->refusals)
		SAY("; the promotion guarantee failed %s", QUANTITY(totals->refusals, "time"));
	if (kind == GC_YOUNG)
		wording_advise_larger_young(wording);
	else
		wording_advise_larger_heap(wording, "");
	if (allocation_rate > 0)
		ADVISE(" Or allocate less than %s/s.", BYTES(allocation_rate));
	wording_advise_command(wording, "alloc", "--alloc", "who allocates");
}

static void word_system_gc(struct wording *wording)
{
	const struct occurrences *calls = &wording->evidence->requested;
	const struct collector_traits *traits = traits_of(wording->jvm);

	SAY("it triggered %s", QUANTITY(calls->count, "collection"));
	if (calls->total_ns)
		SAY(", whose pauses took %s", DURATION(calls->total_ns));
	ADVISE("Find the caller: often RMI, once an hour, or direct buffers that have reached "
	       "their limit.");
	if (traits->marks_concurrently && !traits->compacts_concurrently &&
	    !wording->evidence->given[GIVEN_CONCURRENT_SYSTEM_GC])
		ADVISE(" -XX:+ExplicitGCInvokesConcurrent makes it a concurrent cycle.");
	else
		ADVISE(" -XX:+DisableExplicitGC ignores the calls, which is only safe if direct "
		       "buffers are not the caller.");
}

static void say_slowed(struct wording *wording, const struct slowed_pauses *slowed)
{
	SAY("pauses of up to %s, against a median of %s, ", DURATION(slowed->longest_ns),
	    DURATION(histogram_percentile(&wording->totals->pauses, 50)));
}

static void word_throttling(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;

	say_slowed(wording, &evidence->throttled);
	SAY("came while the CPU quota");
	if (evidence->last.limits.cpu_quota > 0)
		SAY(" of %s cores", label_real(evidence->last.limits.cpu_quota).text);
	SAY(" throttled the JVM for %s", DURATION(evidence->throttled_ns));
	ADVISE("Raise the CPU limit or drop it%s.",
	       traits_of(wording->jvm)->is_single_threaded
		       ? ""
		       : ", and keep -XX:ParallelGCThreads within it");
}

static void word_swap(struct wording *wording)
{
	say_slowed(wording, &wording->evidence->swapping);
	SAY("came with %s while the JVM was partly in swap",
	    QUANTITY(wording->evidence->major_faults, "major fault"));
	ADVISE("A collection touches the whole heap, so it must fit in memory: add memory%s, or "
	       "turn swap off.",
	       wording->heap_is_too_small ? "" : ", lower -Xmx");
}

static void word_cpu_starved(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;

	say_slowed(wording, &evidence->starved);
	SAY("came while the GC threads got only %s of CPU time in %s of pauses",
	    DURATION(evidence->starved_cpu_ns), DURATION(evidence->starved.intervals.total_ns));
	ADVISE("No heap flag helps. Look for other processes on the same CPUs, a low CPU weight or "
	       "request, steal time, or a GC log on a slow disk.");
}

static void word_slow_safepoints(struct wording *wording)
{
	const struct occurrences *slow = &wording->evidence->slow_safepoints;
	const struct safepoint *worst = &wording->evidence->slowest_safepoint;
	const struct jvm_identity *jvm = wording->jvm;

	SAY("%s took %s, not counting GC pauses", QUANTITY(slow->count, "safepoint"),
	    DURATION(slow->total_ns));
	if (known(worst->stopped_ns))
		SAY("; the worst lasted %s%s%s", DURATION(worst->stopped_ns),
		    *worst->operation ? ", for " : "", worst->operation);
	if (known(worst->reach_ns))
		SAY(", with a time to safepoint of %s", DURATION(worst->reach_ns));
	if (worst->reach_ns < slow->worst_ns / 2) {
		ADVISE("The VM operation itself is slow, or its threads lacked a CPU: find what "
		       "requests it.");
		return;
	}
	ADVISE("One thread kept all others waiting, in a long loop or copy, or descheduled. "
	       "-XX:+SafepointTimeout -XX:SafepointTimeoutDelay=50 names it.");
	/* From JDK 10 the low-pause collectors poll in counted loops by default. */
	if (traits_of(jvm)->has_fixed_generations || jvm->jdk < 10)
		ADVISE(" -XX:+UseCountedLoopSafepoints makes counted loops reach safepoints "
		       "sooner.");
}

static void word_serial_by_accident(struct wording *wording)
{
	SAY("no flag names a collector, and the JVM saw fewer than 2 CPUs or less than 1792M");
	if (wording->totals->pauses.count)
		SAY("; the longest pause was %s",
		    DURATION(histogram_percentile(&wording->totals->pauses, 100)));
	ADVISE("Name a collector, such as -XX:+UseG1GC, or -XX:+UseSerialGC if it is what you "
	       "want.");
}

const struct finding_text pause_findings[FINDINGS] = {
	[FINDING_LONG_PAUSE] = { "long_pause", "long pauses", "Long pauses", word_long_pause },
	[FINDING_GC_OVERHEAD] = { "gc_overhead", "time in GC", "A high share of time in GC",
				  word_gc_overhead },
	[FINDING_SYSTEM_GC] = { "system_gc", "System.gc()", "System.gc() is being called",
				word_system_gc },
	[FINDING_THROTTLING] = { "throttling", "CPU throttling", "CPU throttling lengthens pauses",
				 word_throttling },
	[FINDING_SWAP] = { "swap", "swap", "Swap lengthens pauses", word_swap },
	[FINDING_CPU_STARVED] = { "cpu_starved", "CPU starvation",
				  "GC threads were not running during pauses", word_cpu_starved },
	[FINDING_SLOW_SAFEPOINTS] = { "slow_safepoints", "slow safepoints", "Slow safepoints",
				      word_slow_safepoints },
	[FINDING_SERIAL_BY_ACCIDENT] = { "serial_by_accident", "the choice of collector",
					 "Serial was chosen by accident", word_serial_by_accident },
};
