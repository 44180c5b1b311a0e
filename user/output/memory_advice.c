// SPDX-License-Identifier: MIT
#include "user/output/memory_advice.h"

#include <ctype.h>

#include "model/analysis/footprint.h"
#include "model/text.h"
#include "user/output/explain.h"
#include "user/output/heap_text.h"

#define TITLE(...) TEXT_ADD(words->out.title, __VA_ARGS__)
#define SAY(...) TEXT_ADD(words->out.evidence, __VA_ARGS__)
#define ADVISE(...) TEXT_ADD(words->out.advice, __VA_ARGS__)

const char *const memory_gauge_labels[MEMORY_GAUGES] = {
	[PART_HEAP] = "heap",
	[PART_METASPACE] = "metaspace",
	[PART_CODE] = "compiled code",
	[PART_GC] = "GC tables",
	[PART_STACKS] = "thread stacks",
	[PART_MALLOC_USED] = "malloc in use",
	[PART_MALLOC_FREE] = "malloc free",
	[PART_FILES] = "mapped files",
	[PART_OTHER] = "other mappings",
	[GAUGE_RESIDENT] = "resident memory",
	[GAUGE_ALLOCATED] = "memory from malloc, resident or not,",
	[GAUGE_DIRECT] = "direct buffers",
	[GAUGE_NETTY] = "Netty's direct memory",
	[GAUGE_THREADS] = "threads",
	[GAUGE_CLASSES] = "loaded classes",
	[GAUGE_TMPFS] = "tmpfs and shared memory",
	[GAUGE_KERNEL] = "kernel memory",
	[GAUGE_OTHER_PROCESSES] = "other processes",
};

const char *const owner_kind_nouns[OWNER_KINDS] = {
	[OWNER_DIRECT_BUFFER] = "direct buffer", [OWNER_MAPPED_BUFFER] = "mapped buffer",
	[OWNER_NETTY_MEMORY] = "Netty block",	 [OWNER_INFLATER] = "inflater",
	[OWNER_DEFLATER] = "deflater",
};

struct words {
	const struct memory_finding *finding;
	const struct memory_trends *trends;
	const struct memory_parts *last;
	const struct native_holders *holders;
	bool has_sites;
	const struct jvm_identity *jvm;
	struct memory_advice out;
};

static struct label period_of(const struct words *words)
{
	return label_duration(period_length_ns(words->trends->period));
}

static void say_rise(struct words *words, int gauge)
{
	int64_t growth = memory_trends_growth(words->trends, gauge);
	int64_t last = words->trends->gauges[gauge].last.value;
	struct label (*label)(int64_t) =
		gauge == GAUGE_THREADS || gauge == GAUGE_CLASSES ? label_count : label_bytes;

	SAY(" In %s, %s rose%s from %s to %s.", period_of(words).text, memory_gauge_labels[gauge],
	    words->finding->is_rising ? " steadily" : "", label(last - growth).text,
	    label(last).text);
}

static void say_culprit(struct words *words, const char *verb)
{
	const struct memory_culprit *culprit = &words->finding->culprit;

	if (culprit->method)
		SAY(" %s %s %s of what stayed.", culprit->method, verb, BYTES(culprit->bytes));
}

/* At the rate at which the part grew, if the container has a limit. */
static void say_time_left(struct words *words, enum memory_part part)
{
	const struct container_memory *container = &words->last->container;
	int64_t used = known_excess(container->charged, known_or(container->page_cache, 0));
	int64_t spare = known_excess(container->limit, used);
	int64_t rate = per_second(memory_trends_growth(words->trends, part),
				  period_length_ns(words->trends->period));

	if (known(spare) && rate > 0)
		SAY(" At this rate the container reaches its limit of %s in about %s.",
		    BYTES(container->limit), label_seconds((double)spare / (double)rate).text);
}

static void say_holder(struct words *words)
{
	for (int i = 0; words->holders && i < words->holders->count; i++) {
		const struct native_holder *holder = &words->holders->holders[i];

		if (holder->kind != words->finding->owner)
			continue;
		SAY(" %s holds %s, with %s.", heap_text_path(holder->path).text,
		    QUANTITY(holder->owned.objects, owner_kind_nouns[holder->kind]),
		    BYTES(holder->owned.bytes));
		return;
	}
}

static void advise_watching(struct words *words, const char *shows)
{
	ADVISE(" `sudo jgctop memory --duration %s %s` shows %s.",
	       words->has_sites && period_length_ns(words->trends->period) >= 30 * SECOND ? "30m"
											  : "2m",
	       known(words->jvm->pid) ? label_id(words->jvm->pid).text : "PID", shows);
}

/* For a size that is not growth. */
static void say_whether_it_grows(struct words *words)
{
	if (memory_trends_can_tell(words->trends)) {
		SAY(" It did not grow steadily in %s.", period_of(words).text);
		return;
	}
	SAY(" One look cannot tell whether that is a leak.");
	advise_watching(words, "whether it grows, and from which code");
}

static void advise_on_owner(struct words *words)
{
	switch (words->finding->owner) {
	case OWNER_DEFLATER:
	case OWNER_INFLATER:
		ADVISE(" Call end() on each %s when it is done with, and close() on the streams "
		       "that create their own.",
		       owner_kind_nouns[words->finding->owner]);
		break;
	case OWNER_DIRECT_BUFFER:
		ADVISE(" Reuse direct buffers, or drop them sooner. -XX:MaxDirectMemorySize, now "
		       "%s, "
		       "bounds them: there the JVM collects, and throws an OutOfMemoryError if "
		       "that "
		       "frees too little.",
		       BYTES(words->last->owners.direct.limit));
		break;
	case OWNER_NETTY_MEMORY:
		ADVISE(" Look for a ByteBuf that is never released, or queued for a slow peer. "
		       "-Dio.netty.leakDetection.level=advanced names the last code that touched "
		       "one.");
		break;
	default:
		ADVISE(" Look for the missing close(), %s.",
		       words->finding->gauge == PART_OTHER ? "or munmap()"
							   : "free() or Unsafe.freeMemory()");
	}
}

static void word_leak(struct words *words)
{
	const struct memory_finding *finding = words->finding;

	if (finding->owner == OWNER_KINDS)
		TITLE("A leak of native memory");
	else
		TITLE("A leak of %ss", owner_kind_nouns[finding->owner]);
	if (finding->culprit.method)
		TITLE(", in %s", finding->culprit.method);
	say_rise(words, finding->gauge);
	say_culprit(words, "allocated");
	say_holder(words);
	say_time_left(words, finding->gauge == PART_OTHER ? PART_OTHER : PART_MALLOC_USED);
	SAY(" A cache or a pool that is still filling looks the same.");
	advise_on_owner(words);
	if (!words->has_sites)
		advise_watching(words, "the code that allocates it");
}

static void word_thread_growth(struct words *words)
{
	const char *method = words->finding->culprit.method;

	TITLE("Threads are piling up%s%s", method ? ", started by " : "", method ?: "");
	say_rise(words, GAUGE_THREADS);
	if (words->finding->bytes)
		SAY(" Their stacks grew by %s.", BYTES(words->finding->bytes));
	say_time_left(words, PART_STACKS);
	ADVISE("Look for executors or timers that are created and never shut down, and for an "
	       "unbounded pool whose tasks block. `jgctop stacks` shows what the threads wait "
	       "for.");
}

static void advise_on_classes(struct words *words)
{
	ADVISE(" Look for class loaders that stay reachable: redeployed applications, compiled "
	       "scripts, generated proxies. `jgctop heap --class LOADER` shows who holds them. "
	       "Unreachable ones stay until old gen is collected, which -XX:MaxMetaspaceSize "
	       "forces.");
}

static void word_class_growth(struct words *words)
{
	const char *method = words->finding->culprit.method;
	bool is_counted = known(words->last->classes);

	TITLE("Classes are piling up%s%s", method ? ", loaded by " : "", method ?: "");
	say_rise(words, is_counted ? GAUGE_CLASSES : PART_METASPACE);
	if (is_counted && words->finding->bytes)
		SAY(" Metaspace grew by %s.", BYTES(words->finding->bytes));
	say_time_left(words, PART_METASPACE);
	advise_on_classes(words);
}

static void word_growing(struct words *words)
{
	const struct memory_finding *finding = words->finding;
	bool is_counted = known(memory_gauge(words->last, finding->gauge));

	say_rise(words, is_counted ? finding->gauge : PART_METASPACE);
	say_culprit(words, "accounts for");
	say_holder(words);
	if (finding->doubt == UNPROVEN_WARM_UP) {
		TITLE("Memory is growing, which may be warm-up");
		SAY(" The JVM is only %s old%s.", DURATION(words->trends->period.to.uptime_ns),
		    words->has_sites ? ", and no one Java method accounts for the growth" : "");
		advise_watching(words, "whether it levels off");
	} else if (finding->doubt == UNPROVEN_NO_SPLIT) {
		TITLE("malloc's memory is growing: a leak, or fragmentation");
		SAY(" That figure includes what malloc keeps free.");
		advise_watching(words, "what is allocated and stays");
	} else {
		TITLE("Memory that a library mapped for itself is growing");
		SAY(" Neither the JVM's known areas nor malloc account for it.");
		ADVISE("Look for a native library with its own allocator, or one that calls "
		       "mmap(). "
		       "Comparing `pmap -x` at two times shows the mappings.");
	}
}

/* Whether the JDK has what came with `release`, or with these updates of 11, 17 and 21. */
static bool jdk_has(const struct jvm_identity *jvm, int release, const int updates[3])
{
	int update = jvm->jdk == 11 ? updates[0] : jvm->jdk == 17 ? updates[1] : 0;

	update = jvm->jdk == 21 ? updates[2] : update;
	return jvm->jdk >= release || (update && text_number(jvm->version, ".0.") >= update);
}

static void advise_on_trimming(struct words *words, int64_t trimmable)
{
	if (!jdk_has(words->jvm, 18, (int[]){ 18, 2, 0 })) {
		ADVISE("malloc_trim() would give back about %s, but this JDK has no command that "
		       "calls it; JDK 17 has.",
		       BYTES(trimmable));
		return;
	}
	ADVISE("`jcmd %s System.trim_native_heap` would give back about %s now",
	       label_id(words->jvm->pid).text, BYTES(trimmable));
	ADVISE("%s.", jdk_has(words->jvm, 23, (int[]){ 0, 12, 4 })
			      ? ", and -XX:TrimNativeHeapInterval=60000 does that every minute"
			      : "");
}

static void word_fragmentation(struct words *words)
{
	const struct malloc_state *state = &words->last->malloc;
	int64_t unused = words->finding->bytes;

	TITLE("Fragmentation: malloc keeps %s that the program has freed", BYTES(unused));
	SAY("That is %s%% of resident memory, beside %s in use. It is not a leak: glibc can reuse "
	    "it, but returns only the end of each arena to the kernel by itself.",
	    label_whole(percentage(unused, words->last->resident)).text,
	    BYTES(words->last->parts[PART_MALLOC_USED]));
	if (words->finding->is_rising)
		say_rise(words, PART_MALLOC_FREE);
	if (state->trimmable >= unused / 10)
		advise_on_trimming(words, state->trimmable);
	else if (known(state->trimmable))
		ADVISE("Trimming would give back only %s.", BYTES(state->trimmable));
	if (state->in_extra_arenas >= unused / 10)
		ADVISE(" At the next start, MALLOC_ARENA_MAX=%d in place of %s could save up to "
		       "%s.",
		       FEW_ARENAS, QUANTITY(state->arenas, "arena"), BYTES(state->in_extra_arenas));
	if (known(state->trimmable) && state->trimmable < unused / 2)
		ADVISE(" An allocator with size classes, such as jemalloc, fragments less.");
}

static void word_waiting_owners(struct words *words)
{
	enum owner_kind kind = words->finding->owner;
	struct amount waiting = words->holders->totals[kind].waiting;

	TITLE("Dropped %ss keep %s until a collection", owner_kind_nouns[kind],
	      BYTES(waiting.bytes));
	if (words->finding->culprit.method)
		TITLE(", allocated in %s", words->finding->culprit.method);
	SAY("The program no longer uses %s, but only a collection that reaches them frees their "
	    "native memory, and that memory does not trigger one.",
	    QUANTITY(waiting.objects, owner_kind_nouns[kind]));
	if (words->finding->is_rising)
		say_rise(words, words->finding->gauge);
	advise_on_owner(words);
}

static void word_held_owners(struct words *words)
{
	enum owner_kind kind = words->finding->owner;
	struct amount held = words->holders->totals[kind].held;

	TITLE("The program holds %s, with %s", QUANTITY(held.objects, owner_kind_nouns[kind]),
	      BYTES(held.bytes));
	say_holder(words);
	say_whether_it_grows(words);
	advise_on_owner(words);
}

static void word_many_threads(struct words *words)
{
	const struct memory_parts *last = words->last;

	TITLE("Too many threads: %s", COUNTED(last->threads));
	if (known(last->parts[PART_STACKS]))
		SAY("Their stacks have %s resident, and can grow to %s.",
		    BYTES(last->parts[PART_STACKS]), BYTES(last->stacks_reserved));
	ADVISE("Bound the pools: `jgctop stacks` groups the threads by what they do. A smaller "
	       "-Xss "
	       "saves only pages that deep calls have touched.");
	say_whether_it_grows(words);
}

static void word_many_classes(struct words *words)
{
	TITLE("Classes take %s of metaspace", BYTES(words->finding->bytes));
	if (known(words->last->classes))
		SAY("%s are loaded.", QUANTITY(words->last->classes, "class"));
	say_whether_it_grows(words);
	advise_on_classes(words);
}

static void word_large_part(struct words *words)
{
	bool is_malloc = words->finding->gauge == PART_MALLOC_USED;

	TITLE(is_malloc ? "malloc has %s in use" : "%s is in mappings of no known owner",
	      BYTES(words->finding->bytes));
	SAY("That is %s%% of resident memory%s.",
	    label_whole(percentage(words->finding->bytes, words->last->resident)).text,
	    !is_malloc	     ? ": usually a native library with its own allocator"
	    : words->holders ? ", and buffers, inflaters and deflaters do not account for it"
			     : "");
	if (is_malloc && !known(words->last->parts[PART_MALLOC_FREE]))
		SAY(" It includes what malloc keeps free.");
	say_whether_it_grows(words);
}

static void word_container(struct words *words)
{
	int gauge = words->finding->gauge;

	TITLE("The container is charged %s for %s", BYTES(words->finding->bytes),
	      memory_gauge_labels[gauge]);
	SAY("That counts against its limit of %s, and is no part of the JVM.",
	    BYTES(words->last->container.limit));
	if (words->finding->is_rising)
		say_rise(words, gauge);
	if (gauge == GAUGE_TMPFS)
		ADVISE("Look for logs, uploads or dumps in /dev/shm, in a /tmp that is a tmpfs, or "
		       "in "
		       "an emptyDir whose medium is Memory.");
	else if (gauge == GAUGE_KERNEL)
		ADVISE("Look for many sockets with full buffers, threads, or files that are "
		       "created "
		       "and looked up. The cgroup's memory.stat has the details.");
	else
		ADVISE("Look for child processes that do not end, or give them a container of "
		       "their "
		       "own.");
}

static void word_direct_limit(struct words *words)
{
	const struct native_owners *owners = &words->last->owners;
	bool is_netty = words->finding->gauge == GAUGE_NETTY;

	TITLE("%s near its limit", is_netty ? "Netty's direct memory is" : "Direct memory is");
	SAY("%s of %s is in use. Beyond that, an allocation throws an OutOfMemoryError%s.",
	    BYTES(words->finding->bytes),
	    BYTES(is_netty ? owners->netty.limit : owners->direct.limit),
	    is_netty || words->holders ? "" : ", unless a collection frees buffers");
	ADVISE("Raise %s, or keep fewer buffers.",
	       is_netty ? "-Dio.netty.maxDirectMemory" : "-XX:MaxDirectMemorySize");
}

static void word_heap_over_limit(struct words *words)
{
	const struct memory_parts *last = words->last;
	int64_t outside = memory_outside_heap(last);
	int64_t limit = last->container.limit;
	int64_t heap = footprint_heap_for(limit, known_or(outside, 0));

	TITLE("The heap's limit does not fit the container");
	SAY("The heap may grow to %s", BYTES(last->heap_max));
	if (known(outside))
		SAY(", which with the %s outside it makes %s", BYTES(outside),
		    BYTES(last->heap_max + outside));
	SAY(", and the container's limit is %s. That needs no leak: the kernel kills the JVM "
	    "before "
	    "its heap is full.",
	    BYTES(limit));
	if (heap > 0)
		ADVISE("Set -Xmx%lldm, if the live data fits, or raise", heap / MB);
	else
		ADVISE("Raise");
	ADVISE(" the container's limit to %lldM.",
	       footprint_limit_for(last->heap_max, known_or(outside, 0)) / MB);
}

static void word_unsteady(struct words *words)
{
	TITLE("%s grew by %s, %s", memory_gauge_labels[words->finding->gauge],
	      BYTES(words->finding->bytes),
	      memory_trends_can_tell(words->trends) ? "but not steadily"
						    : "in too short a time to judge");
	if (words->finding->gauge != PART_MALLOC_USED)
		words->out.title[0] = (char)toupper(words->out.title[0]);
	say_rise(words, words->finding->gauge);
	say_culprit(words, "accounts for");
	SAY(" That may be a burst of work, a pool that filled, or a leak in steps.");
	advise_watching(words, "whether it goes on");
}

static void word_nothing(struct words *words)
{
	const struct memory_parts *last = words->last;
	bool can_tell = memory_trends_can_tell(words->trends);
	int64_t heap = memory_trends_growth(words->trends, PART_HEAP);

	if (can_tell)
		TITLE("No leak outside the heap in %s", period_of(words).text);
	else
		TITLE("Nothing stands out");
	SAY("Checked: %smalloc in use, %sthreads, classes, %s%sother mappings%s.",
	    can_tell ? "the growth and size of " : "the size of ",
	    known(last->parts[PART_MALLOC_FREE]) ? "fragmentation, " : "",
	    known(last->owners.direct.bytes) ? "direct buffers, " : "",
	    words->holders ? "owners that wait for a collection, " : "",
	    known(last->container.limit) ? "; and that a full heap fits the container" : "");
	if (heap >= 8 * MB)
		SAY(" The heap's %s are pages that were touched for the first time, which ends at "
		    "-Xmx; `jgctop report` tells whether live data grows.",
		    label_growth(heap).text);
	if (can_tell)
		return;
	SAY(" %s cannot show a leak.",
	    words->trends->readings > 1 ? "So short a time" : "One reading");
	advise_watching(words, "what grows, and from which code");
}

static void word_unread(struct words *words)
{
	char parts[256] = "";

	for (int part = 0; part < MEMORY_PARTS; part++)
		if (!known(words->last->parts[part]))
			LIST_ADD(parts, ", ", "%s", memory_gauge_labels[part]);
	TITLE("Too little could be read for an answer");
	SAY("Not known: %s.", parts);
}

static const struct {
	const char *id;
	void (*word)(struct words *words);
} causes[MEMORY_CAUSES] = {
	[MEMORY_LEAK] = { "leak", word_leak },
	[MEMORY_THREAD_GROWTH] = { "thread_growth", word_thread_growth },
	[MEMORY_CLASS_GROWTH] = { "class_growth", word_class_growth },
	[MEMORY_GROWING] = { "growing", word_growing },
	[MEMORY_FRAGMENTATION] = { "fragmentation", word_fragmentation },
	[MEMORY_WAITING_OWNERS] = { "waiting_owners", word_waiting_owners },
	[MEMORY_HELD_OWNERS] = { "held_owners", word_held_owners },
	[MEMORY_MANY_THREADS] = { "many_threads", word_many_threads },
	[MEMORY_MANY_CLASSES] = { "many_classes", word_many_classes },
	[MEMORY_LARGE_PART] = { "large_part", word_large_part },
	[MEMORY_CONTAINER] = { "container", word_container },
	[MEMORY_DIRECT_LIMIT] = { "direct_limit", word_direct_limit },
	[MEMORY_HEAP_OVER_LIMIT] = { "heap_over_limit", word_heap_over_limit },
	[MEMORY_UNSTEADY] = { "unsteady", word_unsteady },
	[MEMORY_NOTHING] = { "none", word_nothing },
	[MEMORY_UNREAD] = { "unread", word_unread },
};

/* Sentences that may follow another are written with a space before them. */
static void drop_leading_space(char *text)
{
	if (*text == ' ')
		memmove(text, text + 1, strlen(text));
}

struct memory_advice memory_advise(const struct memory_finding *finding,
				   const struct memory_evidence *evidence,
				   const struct jvm_identity *jvm)
{
	struct words words = { finding,
			       evidence->trends,
			       &evidence->trends->last,
			       evidence->holders,
			       evidence->sites && evidence->sites->coverage.has_malloc,
			       jvm,
			       { causes[finding->cause].id } };

	causes[finding->cause].word(&words);
	drop_leading_space(words.out.evidence);
	drop_leading_space(words.out.advice);
	return words.out;
}
