// SPDX-License-Identifier: MIT
#include "user/view/diagnosis.h"

#include <math.h>

#include "user/base/text.h"
#include "user/view/define.h"
#include "user/view/outlooks.h"
#include "user/view/samples.h"

static const struct {
	const char *id;
	const char *title;
	const char *advice;
} texts[FINDINGS] = {
	[FINDING_KILLED] = { "killed", "The JVM was killed",
			     "Look for an hs_err_pid file in its folder, and in the logs of "
			     "whatever supervises it." },
	[FINDING_CUT_OFF] = { "cut_off", "The recording stops without an end",
			      "Unless this is a part of a file, the recorder was killed or the "
			      "host went down. The JVM may have gone with it: see the kernel's "
			      "log." },
	[FINDING_OUT_OF_MEMORY] = { "out_of_memory", "OutOfMemoryError",
				    "The other findings say what ran out. jgctop promoted shows "
				    "which classes fill the heap." },
	[FINDING_LEAK] = { "leak", "Leak: live data in old keeps rising",
			   "A larger heap only buys time. jgctop promoted shows the classes that "
			   "are kept, and jgctop alloc who makes them." },
	[FINDING_NATIVE_GROWTH] = { "native_growth", "Memory outside the heap is growing",
				    "Look at direct buffers (-XX:MaxDirectMemorySize bounds them), "
				    "the number of threads, and native libraries. "
				    "-XX:NativeMemoryTracking=summary tells them apart." },
	[FINDING_OVER_LIMIT] = { "over_limit", "The JVM can outgrow the container's limit",
				 "Lower -Xmx, or raise the limit, by at least the difference and a "
				 "margin." },
	[FINDING_METASPACE] = { "metaspace", "Metaspace is forcing collections",
				"If it levels off, set -XX:MetaspaceSize above its peak and raise "
				"any -XX:MaxMetaspaceSize. If not, look for class loaders or "
				"generated classes that pile up." },
	[FINDING_THRASHING] = { "thrashing", "GC thrashing",
				"The heap is too small for what it must hold: raise -Xmx, or hold "
				"less." },
	[FINDING_OLD_TOO_SMALL] = { "old_too_small", "Old is too small",
				    "Give old at least twice its live data: raise -Xmx, or lower "
				    "-Xmn." },
	[FINDING_FRAGMENTATION] = { "cms_fragmentation", "CMS fragmentation",
				    "CMS never compacts. Start cycles earlier with "
				    "-XX:CMSInitiatingOccupancyFraction and "
				    "-XX:+UseCMSInitiatingOccupancyOnly, enlarge old, or move to "
				    "G1." },
	[FINDING_FAILURES] = { "promotion_failure", "Collections ran out of room",
			       "Leave more of the heap free: raise -Xmx. On CMS and G1, starting "
			       "concurrent cycles earlier helps too." },
	[FINDING_STALLS] = { "allocation_stall", "Threads waited for the collector",
			     "It cannot keep up: raise -Xmx or -XX:ConcGCThreads, or allocate "
			     "less." },
	[FINDING_HUMONGOUS] = { "humongous", "Humongous allocation",
				"Objects over half a region go straight to old. Raise "
				"-XX:G1HeapRegionSize above twice their size, or split them; "
				"jgctop alloc names them." },
	[FINDING_OVERFLOW] = { "survivor_overflow", "Survivor overflow",
			       "Make the survivor spaces larger: lower -XX:SurvivorRatio, or "
			       "enlarge young." },
	[FINDING_PREMATURE] = { "premature_promotion", "Premature promotion",
				"Let objects die in young: enlarge it, and raise "
				"-XX:MaxTenuringThreshold if it was lowered." },
	[FINDING_SYSTEM_GC] = { "system_gc", "System.gc() is being called",
				"Find the caller: often RMI, or direct buffers that have run out. "
				"On G1 and CMS, -XX:+ExplicitGCInvokesConcurrent makes it cheap; "
				"-XX:+DisableExplicitGC turns it off." },
	[FINDING_THROTTLING] = { "throttling", "CPU throttling stretches pauses",
				 "Raise the CPU limit or drop it, and keep -XX:ParallelGCThreads "
				 "within it." },
	[FINDING_SWAP] = { "swap", "Swap stretches pauses",
			   "A collection touches the whole heap, so it must fit in memory: lower "
			   "-Xmx, add memory, or turn swap off." },
	[FINDING_SLOW_SAFEPOINTS] = { "slow_safepoints", "Slow safepoints",
				      "A long time to safepoint means that one thread kept all "
				      "others waiting: try -XX:+UseCountedLoopSafepoints, and "
				      "-XX:+SafepointTimeout to name it. Otherwise the operation "
				      "itself is slow: find who asks for it." },
	[FINDING_SERIAL_BY_ACCIDENT] = { "serial_by_accident", "Serial was chosen by accident",
					 "Name a collector, such as -XX:+UseG1GC, or "
					 "-XX:+UseSerialGC if it is what you want." },
};

GETTER(word, char *const, pointer, *at)

const struct field finding_fields[] = {
	{ "id", UNIT_WORD, MEMBER(diagnosis_finding, id), word },
	{ "title", UNIT_TEXT, MEMBER(diagnosis_finding, title), word },
	{ "evidence", UNIT_TEXT, MEMBER(diagnosis_finding, evidence.text) },
	{ "advice", UNIT_TEXT, MEMBER(diagnosis_finding, advice) },
	{ 0 },
};

#define SAY(...) TEXT_ADD(finding->evidence.text, __VA_ARGS__)
#define PERCENT(part, whole) label_whole(samples_percent(part, whole)).text

static void tell_of_death(struct diagnosis_finding *finding, const struct evidence *evidence)
{
	const struct sample *last = &evidence->last;

	SAY("%s", explain_ending(&evidence->ending).text);
	if (evidence->samples)
		SAY("; at the last sample it held %s, %s of it heap", BYTES(last->resident),
		    BYTES(last->resident_heap));
	if (known(last->limits.memory_limit))
		SAY(", against a limit of %s", BYTES(last->limits.memory_limit));
	if (evidence->ending.kind == ENDING_EXITED)
		finding->title = "The JVM exited with an error";
	if (evidence->ending.kind == ENDING_GONE)
		finding->title = "The JVM ended, and may have been killed";
	if (evidence->ending.kind != ENDING_OOM_KILLED)
		return;
	finding->title = "Killed for want of memory";
	TEXT_COPY(finding->advice,
		  "The kernel counts all of the JVM's memory, not only its heap. Lower -Xmx, bound "
		  "what lies outside the heap, or raise the limit.");
}

static void tell_of_memory(struct diagnosis_finding *finding, enum finding_id id,
			   const struct evidence *evidence, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;

	switch (id) {
	case FINDING_OUT_OF_MEMORY:
		SAY("%s thrown, the first for \"%s\"", COUNTED(totals->out_of_memory),
		    evidence->out_of_memory);
		break;
	case FINDING_LEAK:
		if (totals->out_of_memory)
			SAY("what stayed live in old grew by %s/s until it was full",
			    BYTES(evidence->leak.live_growth));
		else
			SAY("%s", explain_leak(&analysis->forecast).text);
		break;
	case FINDING_NATIVE_GROWTH:
		SAY("resident memory that is neither heap nor metaspace rose from %s to %s, and "
		    "had not levelled off; there were %s threads",
		    BYTES(evidence->outside.bytes[0]), BYTES(evidence->outside.last),
		    COUNTED(evidence->last.threads));
		break;
	case FINDING_OVER_LIMIT:
		SAY("a full heap of %s and the %s outside it make %s, and the limit is %s",
		    BYTES(analysis->jvm.max_heap),
		    BYTES(evidence->last.resident - evidence->last.resident_heap),
		    BYTES(findings_footprint(evidence, analysis)),
		    BYTES(evidence->last.limits.memory_limit));
		break;
	case FINDING_METASPACE:
		SAY("it set off %s collections%s, and held up to %s",
		    COUNTED(evidence->for_metaspace.count),
		    evidence->metaspace_ran_out ? ", reached its limit" : "",
		    BYTES(evidence->most_metaspace));
		break;
	case FINDING_OLD_TOO_SMALL:
		SAY("%s collections left it over 80%% full; after the last of them, %s of %s was "
		    "live",
		    COUNTED(evidence->left_old_full), BYTES(evidence->live),
		    BYTES(evidence->old_limit));
		break;
	case FINDING_FRAGMENTATION:
		SAY("%s promotions failed although old had room, once with %s free",
		    COUNTED(evidence->fragmented), BYTES(evidence->free_when_fragmented));
		break;
	case FINDING_HUMONGOUS:
		SAY("it set off %s pauses", COUNTED(evidence->for_humongous.count));
		if (known(evidence->most_humongous))
			SAY("; such objects took up to %s, in regions of %s",
			    BYTES(evidence->most_humongous), BYTES(analysis->jvm.region));
		break;
	case FINDING_OVERFLOW:
		SAY("in %s of %s young collections the survivors did not fit their %s, and %s was "
		    "promoted before its age",
		    COUNTED(evidence->overflowed), COUNTED(evidence->measured),
		    BYTES(evidence->survivor_capacity), BYTES(analysis->referee.by_overflow));
		break;
	case FINDING_PREMATURE:
		SAY("%s%% of what was allocated was promoted (%s), and %s collections of old freed "
		    "%s there",
		    PERCENT(totals->promoted, totals->allocated), BYTES(totals->promoted),
		    COUNTED(evidence->of_old.count), BYTES(evidence->freed_from_old));
		break;
	default:
		break;
	}
}

static void tell_of_time(struct diagnosis_finding *finding, enum finding_id id,
			 const struct evidence *evidence, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const struct stretch *worst = &evidence->worst_stretch;
	const struct safepoint *stop = &evidence->slowest_stop;
	int64_t usual_ns = histogram_percentile(&totals->pauses, 50);

	switch (id) {
	case FINDING_CUT_OFF:
		SAY("its last record is %s after the JVM's start", DURATION(totals->last_ns));
		break;
	case FINDING_THRASHING:
		SAY("pauses took %s%% of the time", label_whole(totals_gc_percent(totals)).text);
		if (worst->fulls)
			SAY("; at worst %s%% of %s, with %s full collections",
			    PERCENT(worst->pause_ns, worst->length_ns), DURATION(worst->length_ns),
			    COUNTED(worst->fulls));
		break;
	case FINDING_FAILURES:
		SAY("%s %s failure%s; the forecast had warned of %s", COUNTED(totals->failures),
		    analysis->jvm.collector == COLLECTOR_G1 ? "evacuation" : "promotion",
		    totals->failures > 1 ? "s" : "", COUNTED(analysis->board.failures_warned));
		break;
	case FINDING_STALLS:
		SAY("%s allocation stalls", COUNTED(totals->stalls));
		break;
	case FINDING_SYSTEM_GC:
		SAY("it asked for %s collections, whose pauses took %s",
		    COUNTED(evidence->requested.count), DURATION(evidence->requested.total_ns));
		break;
	case FINDING_THROTTLING:
		SAY("pauses of up to %s, against a usual %s, came while a quota of %s cores held "
		    "the JVM back for %s",
		    DURATION(evidence->throttled.worst_ns), DURATION(usual_ns),
		    label_real(evidence->last.limits.cpu_quota).text,
		    DURATION(evidence->throttled_ns));
		break;
	case FINDING_SWAP:
		SAY("pauses of up to %s, against a usual %s, came with %s major faults while the "
		    "JVM was partly in swap",
		    DURATION(evidence->swapping.worst_ns), DURATION(usual_ns),
		    COUNTED(evidence->major_faults));
		break;
	case FINDING_SLOW_SAFEPOINTS:
		SAY("%s stops took %s beyond any collection; the worst was %s%s%s, with %s to "
		    "reach the safepoint",
		    COUNTED(evidence->slow_stops.count), DURATION(evidence->slow_stops.total_ns),
		    DURATION(stop->stopped_ns), *stop->operation ? " for " : "", stop->operation,
		    DURATION(stop->reach_ns));
		break;
	case FINDING_SERIAL_BY_ACCIDENT:
		SAY("no flag names a collector, and the JVM saw fewer than 2 CPUs or less than "
		    "1792M; the longest pause was %s",
		    DURATION(histogram_percentile(&totals->pauses, 100)));
		break;
	default:
		break;
	}
}

static struct sentence blind_spots(const struct evidence *evidence, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const struct {
		bool applies;
		const char *what;
	} spots[] = {
		{ evidence->ending.kind == ENDING_UNKNOWN, "how the JVM ended" },
		{ !evidence->samples, "memory outside the heap, throttling or swap" },
		{ evidence->samples && !evidence->outside.count, "memory outside the heap" },
		{ !evidence->has_flags, "the flags" },
		{ analysis->jvm.origin == ORIGIN_LOG,
		  "OutOfMemoryErrors, or stops that it does not log" },
		{ analysis->jvm.blind_to[0], analysis->jvm.blind_to },
		{ totals->collections[GC_YOUNG] && !evidence->measured, "promotion" },
		{ totals->lost_events, "what happened in its gaps" },
	};
	struct sentence line = { "" };

	for (size_t i = 0; i < COUNT(spots); i++)
		if (spots[i].applies)
			TEXT_ADD(line.text, "%s%s",
				 *line.text ? "; " : "This source cannot show: ", spots[i].what);
	if (*line.text)
		TEXT_ADD(line.text, ".");
	return line;
}

static bool is_about_sizes(enum finding_id id)
{
	return id == FINDING_THRASHING || id == FINDING_OLD_TOO_SMALL || id == FINDING_FAILURES ||
	       id == FINDING_HUMONGOUS || id == FINDING_OVERFLOW || id == FINDING_PREMATURE;
}

void diagnosis_make(struct diagnosis *diagnosis, const struct evidence *evidence,
		    const struct analysis *analysis, const struct load *load)
{
	/* No flags cure a leak. */
	bool wants_flags = !findings_holds(FINDING_LEAK, evidence, analysis);
	diagnosis->count = 0;
	diagnosis->blind_spots = blind_spots(evidence, analysis);
	for (enum finding_id id = 0; id < FINDINGS; id++) {
		struct diagnosis_finding *finding = &diagnosis->findings[diagnosis->count];

		if (!findings_holds(id, evidence, analysis))
			continue;
		*finding = (struct diagnosis_finding){ texts[id].id, texts[id].title };
		TEXT_COPY(finding->advice, texts[id].advice);
		if (wants_flags && is_about_sizes(id)) {
			TEXT_ADD(finding->advice, "%s", outlooks_advice(load).text);
			wants_flags = false;
		}
		if (id == FINDING_KILLED)
			tell_of_death(finding, evidence);
		tell_of_memory(finding, id, evidence, analysis);
		tell_of_time(finding, id, evidence, analysis);
		SAY(".");
		if (*finding->evidence.text >= 'a' && *finding->evidence.text <= 'z')
			*finding->evidence.text += 'A' - 'a';
		diagnosis->count++;
	}
}
