// SPDX-License-Identifier: MIT
/* Findings about a JVM's death, and about memory that grows or runs out. */
#include <math.h>
#include <signal.h>

#include "model/analysis/memory_answer.h"
#include "user/output/wording_parts.h"

static void word_crashed(struct wording *wording)
{
	const struct ending *ending = &wording->evidence->ending;

	SAY("%s", explain_ending(ending).text);
	ADVISE("Read \"Problematic frame\" and the current thread's stack in %s.",
	       *ending->error_file ? ending->error_file : "the JVM's standard output");
	ADVISE(" A frame in a native library or in Unsafe points to that code; one in libjvm.so or "
	       "in compiled code, to the JVM, whose latest update may have a fix.");
}

static void advise_on_death(struct wording *wording, const struct ending *ending)
{
	bool is_signal = ending->kind == ENDING_SIGNALLED;

	if (ending->out_of_memory) {
		wording->finding->title = "The JVM ran out of memory and ended";
	} else if (ending->crashed) {
		wording->finding->title = "The JVM died in a crash";
	} else if (ending->kind == ENDING_OOM_KILLED) {
		wording->finding->title = "The kernel's OOM killer ended the JVM";
		ADVISE("The kernel counts all of the JVM's memory, not only its heap. Lower -Xmx, "
		       "cap off-heap memory, or raise the limit.");
		wording_advise_on_part_grown(wording, GROWN_ANY);
		wording_advise_memory(wording, "what grows, and from which code");
	} else if (ending->kind == ENDING_EXITED) {
		wording->finding->title = "The JVM exited with an error";
		ADVISE("Read the end of the application's own log and of its standard error.");
	} else if (is_signal && (ending->status == SIGABRT || ending->status == SIGSEGV)) {
		ADVISE("That signal usually ends a crash: look for hs_err_pid*.log in the JVM's "
		       "working directory, and at its standard error.");
	} else {
		if (!is_signal)
			wording->finding->title = "The JVM ended, and may have been killed";
		ADVISE("Look in the log of whatever supervises it, for a failed liveness probe or "
		       "a shutdown that timed out, and in the kernel's log.");
	}
}

static void word_killed(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;
	const struct sample *last = &evidence->last;

	SAY("%s", explain_ending(&evidence->ending).text);
	if (evidence->samples && known(last->resident)) {
		SAY("; at the last sample its RSS was %s", BYTES(last->resident));
		if (known(last->resident_heap))
			SAY(", %s of it heap", BYTES(last->resident_heap));
		if (known(last->limits.memory_limit))
			SAY(", against a limit of %s", BYTES(last->limits.memory_limit));
	}
	if (evidence->ending.kind == ENDING_OOM_KILLED)
		wording_say_parts_grown(wording, GROWN_ANY);
	advise_on_death(wording, &evidence->ending);
}

static void word_cut_off(struct wording *wording)
{
	SAY("no record says how the JVM or the recording ended");
	ADVISE("Unless this is a part of a file, the recorder was killed or the host went down. "
	       "The JVM may have gone with it: see the kernel's log.");
}

/* Names the classes where the source has them, and says how to find their holder. */
static void advise_on_holders(struct wording *wording)
{
	struct class_totals_rows promoted =
		class_totals_rows(wording->classes, 1U << SHARE_PROMOTED, SPAN_ALL);

	if (promoted.count && promoted.rows[0].name && *promoted.rows[0].name)
		ADVISE(" Of what was promoted, %s%% is %.200s: look for the code that retains "
		       "those.",
		       label_whole(promoted.rows[0].percent).text, promoted.rows[0].name);
	if (wording->jvm_is_running)
		wording_advise_command(wording, "heap", "", "who holds the memory");
	else
		TEXT_ADD(wording->next_step,
			 " jgctop heap shows who holds the memory, in a running "
			 "JVM, a heap dump or a core file.");
	free(promoted.rows);
}

static void word_out_of_memory(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;
	int64_t count = evidence->out_of_memory.count;

	if (!count)
		SAY("%s", explain_ending(&evidence->ending).text);
	else
		SAY("%s %s thrown", COUNTED(count), count == 1 ? "was" : "were");
	if (*evidence->first_out_of_memory.message)
		SAY(", %sfor \"%s\"", count > 1 ? "the first " : "",
		    evidence->first_out_of_memory.message);
	switch (evidence_exhausted(evidence)) {
	case EXHAUSTED_METASPACE:
		ADVISE("Raise -XX:MaxMetaspaceSize or -XX:CompressedClassSpaceSize, or load fewer "
		       "classes.");
		break;
	case EXHAUSTED_DIRECT_BUFFERS:
		ADVISE("Direct buffers reached their limit, which a larger heap does not cure. "
		       "Look for buffers that are kept or never released, or raise "
		       "-XX:MaxDirectMemorySize.");
		break;
	case EXHAUSTED_THREADS:
		ADVISE("The OS could not create a native thread, which a larger heap does not "
		       "cure. Check the container's limit on pids, the user's limit on processes, "
		       "and free memory.");
		break;
	case EXHAUSTED_ARRAY_SIZE:
		ADVISE("The code asked for an array that no heap can hold. The error's stack trace "
		       "names it.");
		break;
	default:
		wording_advise_larger_heap(wording, ", or retain less data");
		advise_on_holders(wording);
	}
}

static void word_leak(struct wording *wording)
{
	const struct growth *growth = &wording->assessment->growth;
	const struct leak_sighting *seen = &wording->evidence->leak;

	SAY("live data after old gen collections rose from %s to %s, lately by %s/s",
	    BYTES(growth->from.value), BYTES(growth->to.value), BYTES(seen->rate));
	if (!wording->analysis->forecaster.leak.rising || seen->left_s == 0 ||
	    (wording->totals->out_of_memory &&
	     evidence_exhausted(wording->evidence) == EXHAUSTED_HEAP))
		SAY(", until it was full");
	else if (!isnan(seen->left_s))
		SAY(", and will fill it in about %s", label_seconds(seen->left_s).text);
	ADVISE("A larger heap only delays the OutOfMemoryError.");
	advise_on_holders(wording);
}

static void word_thread_growth(struct wording *wording)
{
	const struct growth *growth = &wording->assessment->growth;

	SAY("the thread count rose from %s to %s in %s, and was still rising",
	    COUNTED(growth->from.value), COUNTED(growth->to.value),
	    DURATION(period_length_ns(growth_period(growth))));
	ADVISE("Look for executors or timers that are created and never shut down, and for an "
	       "unbounded pool whose tasks block.");
	if (wording->jvm_is_running)
		wording_advise_command(wording, "stacks", "",
				       "the threads, grouped by their stacks");
	wording_advise_memory(wording, "the code that starts them");
}

/* Sets the growth since the period began, and returns whether it is positive. */
static bool rose_in(const struct trend *trend, struct period period, struct growth *growth)
{
	*growth = (struct growth){ trend->points[0], trend->last };
	for (int i = 0;
	     i < trend->count && trend->points[i].when.uptime_ns <= period.from.uptime_ns; i++)
		growth->from = trend->points[i];
	return growth_amount(growth) > 0;
}

static void word_class_growth(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;
	struct period period = wording->assessment->period;
	struct growth growth;

	SAY("in %s", DURATION(period_length_ns(period)));
	if (rose_in(&evidence->metaspace, period, &growth))
		SAY(", metaspace grew from %s to %s", BYTES(growth.from.value),
		    BYTES(growth.to.value));
	if (rose_in(&evidence->classes, period, &growth))
		SAY(", loaded classes rose from %s to %s", COUNTED(growth.from.value),
		    COUNTED(growth.to.value));
	SAY(", and the growth had not slowed");
	ADVISE("Look for a class loader leak: redeployed applications, plug-ins, compiled scripts, "
	       "generated proxies.");
	if (period.to.uptime_ns < START_UP_NS)
		ADVISE(" If the application was still starting, look again once it has.");
	wording_advise_memory(wording, "the code that loads them");
}

static void word_native_growth(struct wording *wording)
{
	const struct growth *growth = &wording->assessment->growth;

	SAY("resident memory that is neither heap nor metaspace rose from %s to %s, and had not "
	    "levelled off",
	    BYTES(growth->from.value), BYTES(growth->to.value));
	if (!wording_say_parts_grown(wording, GROWN_NATIVE) &&
	    known(wording->evidence->last.threads))
		SAY("; the JVM had %s", QUANTITY(wording->evidence->last.threads, "thread"));
	if (!wording_advise_on_part_grown(wording, GROWN_NATIVE))
		ADVISE("Look at direct buffers (-XX:MaxDirectMemorySize bounds them), inflaters "
		       "and "
		       "deflaters on which end() is never called, and native libraries.");
	wording_advise_memory(wording, "the code that allocates what stays");
}

static void word_over_limit(struct wording *wording)
{
	const struct sample *last = &wording->evidence->last;
	int64_t footprint = findings_footprint(wording->evidence, wording->analysis);

	SAY("a full heap of %s and the %s outside it make %s, and the limit is %s",
	    BYTES(wording->jvm->max_heap), BYTES(footprint - wording->jvm->max_heap),
	    BYTES(footprint), BYTES(last->limits.memory_limit));
	wording_say_parts_grown(wording, GROWN_ANY);
	ADVISE("Raise the limit by at least %s and a margin%s.",
	       BYTES(footprint - last->limits.memory_limit),
	       wording->heap_is_too_small ? "" : ", or lower -Xmx by as much");
	wording_advise_memory(wording,
			      "whether what lies outside the heap grows, and from which code");
}

static void word_metaspace(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;

	SAY("it triggered %s%s", QUANTITY(evidence->for_metaspace.count, "collection"),
	    evidence->metaspace_ran_out ? " and reached its limit" : "");
	if (known(evidence->most_metaspace))
		SAY(", with up to %s in use", BYTES(evidence->most_metaspace));
	if (evidence->metaspace_ran_out)
		ADVISE("Raise -XX:%s.",
		       evidence->has_flags && !evidence->given[GIVEN_METASPACE_LIMIT]
			       ? "CompressedClassSpaceSize"
			       : "MaxMetaspaceSize");
	else
		ADVISE("Set -XX:MetaspaceSize above its peak.");
	ADVISE(" If it never levels off, look for class loaders or generated classes that stay "
	       "reachable.");
}

const struct finding_text memory_findings[FINDINGS] = {
	[FINDING_CRASHED] = { "crashed", "crashes", "The JVM crashed", word_crashed },
	[FINDING_KILLED] = { "killed", "kills", "The JVM was killed", word_killed },
	[FINDING_CUT_OFF] = { "cut_off", "the recording's end", "The recording is truncated",
			      word_cut_off },
	[FINDING_OUT_OF_MEMORY] = { "out_of_memory", "OutOfMemoryErrors", "OutOfMemoryError",
				    word_out_of_memory },
	[FINDING_LEAK] = { "leak", "heap leaks", "Memory leak: live data in old gen keeps rising",
			   word_leak },
	[FINDING_THREAD_GROWTH] = { "thread_growth", "thread growth",
				    "The number of threads keeps growing", word_thread_growth },
	[FINDING_CLASS_GROWTH] = { "class_growth", "class growth", "Loaded classes keep growing",
				   word_class_growth },
	[FINDING_NATIVE_GROWTH] = { "native_growth", "native memory growth",
				    "Native memory is growing", word_native_growth },
	[FINDING_OVER_LIMIT] = { "over_limit", "the container's limit",
				 "The JVM can outgrow the container's limit", word_over_limit },
	[FINDING_METASPACE] = { "metaspace", "metaspace", "Metaspace is triggering GCs",
				word_metaspace },
};
