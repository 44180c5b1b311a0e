// SPDX-License-Identifier: MIT
#include "user/output/memory_advice.h"

#include <ctype.h>

#include "model/analysis/footprint.h"
#include "user/output/explain.h"
#include "user/output/memory_words.h"

static void word_leak(struct memory_words *words)
{
	const struct memory_finding *finding = words->finding;

	if (finding->owner == OWNER_KINDS)
		TITLE("A leak of native memory");
	else
		TITLE("A leak of %ss", owner_kind_nouns[finding->owner]);
	if (finding->culprit.method)
		TITLE(", in %s%s", finding->culprit.is_java ? "" : "thread ",
		      finding->culprit.method);
	words_say_rise(words, finding->gauge);
	words_say_culprit(words, "allocated");
	words_say_holder(words);
	words_say_time_left(words, finding->gauge == PART_OTHER ? PART_OTHER : PART_MALLOC_USED);
	SAY(" A cache or a pool that is still filling looks the same.");
	words_advise_on_owner(words);
	if (!words->has_sites)
		words_advise_watching(words, "the code that allocates it");
}

static void word_lost_buffers(struct memory_words *words)
{
	TITLE("A leak of Netty's buffers: %s was dropped without release()",
	      BYTES(words->finding->bytes));
	SAY("Netty counts %s of direct memory, but no reachable object refers to that part, and no "
	    "collection frees it.",
	    BYTES(words->last->owners.netty.bytes));
	words_advise_on_owner(words);
}

static void word_thread_growth(struct memory_words *words)
{
	const char *method = words->finding->culprit.method;

	TITLE("Threads are piling up%s%s", method ? ", started by " : "", method ?: "");
	words_say_rise(words, GAUGE_THREADS);
	if (words->finding->bytes)
		SAY(" Their stacks grew by %s.", BYTES(words->finding->bytes));
	words_say_time_left(words, PART_STACKS);
	SAY(" A pool that is still growing to its size looks the same.");
	ADVISE("Look for executors or timers that are created and never shut down, and for an "
	       "unbounded pool whose tasks block. `jgctop stacks` shows what the threads wait "
	       "for.");
}

static void word_class_growth(struct memory_words *words)
{
	const char *method = words->finding->culprit.method;
	bool is_counted = known(words->last->classes);

	TITLE("Classes are piling up%s%s", method ? ", loaded by " : "", method ?: "");
	words_say_rise(words, is_counted ? GAUGE_CLASSES : PART_METASPACE);
	if (is_counted && words->finding->bytes)
		SAY(" Metaspace grew by %s.",
		    BYTES(memory_trends_growth(words->trends, PART_METASPACE)));
	words_say_time_left(words, PART_METASPACE);
	words_advise_on_classes(words);
}

static void word_growing(struct memory_words *words)
{
	const struct memory_finding *finding = words->finding;
	bool is_counted = known(memory_gauge(words->last, finding->gauge));

	words_say_rise(words, is_counted ? finding->gauge : PART_METASPACE);
	words_say_culprit(words, "added");
	words_say_holder(words);
	if (finding->doubt == UNPROVEN_WARM_UP) {
		TITLE("Memory is growing, which may be warm-up");
		SAY(" The JVM is %s old%s.", DURATION(words->trends->period.to.uptime_ns),
		    words->has_sites ? ", and no one Java method accounts for the growth" : "");
		words_advise_watching(words, "whether it levels off");
	} else if (finding->doubt == UNPROVEN_NO_SPLIT) {
		TITLE("malloc's memory is growing: a leak, or fragmentation");
		SAY(" That figure includes what malloc keeps free.");
		words_advise_watching(words, "what is allocated and stays");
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

static void advise_on_trimming(struct memory_words *words, int64_t trimmable)
{
	if (!jdk_has(words->jvm, 18, (int[]){ 18, 2, 0 })) {
		ADVISE("malloc_trim() would give back about %s, but this JDK has no command that "
		       "calls it; JDK 17 has.",
		       BYTES(trimmable));
		return;
	}
	ADVISE("`jcmd %s System.trim_native_heap` would give back about %s now", words->pid.text,
	       BYTES(trimmable));
	ADVISE("%s.", jdk_has(words->jvm, 23, (int[]){ 0, 12, 4 })
			      ? ", and -XX:TrimNativeHeapInterval=60000 does that every minute"
			      : "");
}

static void word_fragmentation(struct memory_words *words)
{
	const struct malloc_state *state = &words->last->malloc;
	int64_t unused = words->finding->bytes;

	TITLE("Fragmentation: malloc keeps %s that the program has freed", BYTES(unused));
	SAY("That is %s%% of resident memory, beside %s in use. It is not a leak: glibc can reuse "
	    "it, but returns only the end of each arena to the kernel by itself.",
	    label_whole(percentage(unused, words->last->resident)).text,
	    BYTES(words->last->parts[PART_MALLOC_USED]));
	if (words->finding->is_rising)
		words_say_rise(words, PART_MALLOC_FREE);
	if (state->trimmable >= unused / 10)
		advise_on_trimming(words, state->trimmable);
	else if (known(state->trimmable))
		ADVISE("Trimming would give back only %s.", BYTES(state->trimmable));
	if (state->in_extra_arenas >= unused / 10)
		ADVISE(" At the next start, MALLOC_ARENA_MAX=%d in place of %s could save up to "
		       "%s, if the threads peak at different times.",
		       FEW_ARENAS, QUANTITY(state->arenas, "arena"), BYTES(state->in_extra_arenas));
	if (known(state->trimmable) && state->trimmable < unused / 2)
		ADVISE(" An allocator with size classes, such as jemalloc, fragments less.");
}

static void word_waiting_owners(struct memory_words *words)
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
		words_say_rise(words, words->finding->gauge);
	words_advise_on_owner(words);
}

static void word_waiting_classes(struct memory_words *words)
{
	TITLE("Dropped classes keep metaspace until they are unloaded");
	words_say_rise(words, PART_METASPACE);
	SAY(" It is not a leak: their loaders are unreachable, and the next collection of old gen "
	    "unloads them.");
	ADVISE("-XX:MaxMetaspaceSize makes that collection come sooner. Better, cache the classes "
	       "that are generated again and again.");
}

static void word_held_owners(struct memory_words *words)
{
	enum owner_kind kind = words->finding->owner;
	struct amount held = words->holders->totals[kind].held;

	TITLE("The program holds %s, with %s", QUANTITY(held.objects, owner_kind_nouns[kind]),
	      BYTES(held.bytes));
	words_say_holder(words);
	words_say_whether_it_grows(words);
	words_advise_on_owner(words);
}

static void word_many_threads(struct memory_words *words)
{
	const struct memory_parts *last = words->last;

	TITLE("Too many threads: %s", COUNTED(last->threads));
	if (known(last->parts[PART_STACKS]))
		SAY("Their stacks have %s resident, and can grow to %s.",
		    BYTES(last->parts[PART_STACKS]), BYTES(last->stacks_reserved));
	ADVISE("Bound the pools: `jgctop stacks` groups the threads by what they do. A smaller "
	       "-Xss "
	       "saves only pages that deep calls have touched.");
	words_say_whether_it_grows(words);
}

static void word_many_classes(struct memory_words *words)
{
	TITLE("Classes take %s of metaspace", BYTES(words->finding->bytes));
	if (known(words->last->classes))
		SAY("%s are loaded.", QUANTITY(words->last->classes, "class"));
	words_say_whether_it_grows(words);
	words_advise_on_classes(words);
}

static void word_large_part(struct memory_words *words)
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
	words_say_whether_it_grows(words);
}

static void word_container(struct memory_words *words)
{
	int gauge = words->finding->gauge;

	TITLE("The container is charged %s for %s", BYTES(words->finding->bytes),
	      memory_gauge_labels[gauge]);
	SAY("That counts against its limit of %s, and is no part of the JVM.",
	    BYTES(words->last->container.limit));
	if (words->finding->is_rising)
		words_say_rise(words, gauge);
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

static void word_direct_limit(struct memory_words *words)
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

static void word_heap_over_limit(struct memory_words *words)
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

static void word_unsteady(struct memory_words *words)
{
	TITLE("%s grew by %s, %s", memory_gauge_labels[words->finding->gauge],
	      BYTES(words->finding->bytes),
	      memory_trends_can_tell(words->trends) ? "but not steadily"
						    : "in too short a time to judge");
	if (words->finding->gauge != PART_MALLOC_USED)
		words->out.title[0] = (char)toupper(words->out.title[0]);
	words_say_rise(words, words->finding->gauge);
	words_say_culprit(words, "added");
	SAY(" That may be a burst of work, a pool that filled, or a leak in steps.");
	words_advise_watching(words, "whether it goes on");
}

static void word_nothing(struct memory_words *words)
{
	const struct memory_parts *last = words->last;
	bool can_tell = memory_trends_can_tell(words->trends);
	int64_t heap = memory_trends_growth(words->trends, PART_HEAP);

	if (can_tell)
		TITLE("No leak outside the heap in %s", words_period(words).text);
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
	words_advise_watching(words, "what grows, and from which code");
}

static void word_unread(struct memory_words *words)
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
	void (*word)(struct memory_words *words);
} causes[MEMORY_CAUSES] = {
	[MEMORY_LEAK] = { "leak", word_leak },
	[MEMORY_THREAD_GROWTH] = { "thread_growth", word_thread_growth },
	[MEMORY_CLASS_GROWTH] = { "class_growth", word_class_growth },
	[MEMORY_LOST_BUFFERS] = { "lost_buffers", word_lost_buffers },
	[MEMORY_GROWING] = { "growing", word_growing },
	[MEMORY_FRAGMENTATION] = { "fragmentation", word_fragmentation },
	[MEMORY_WAITING_OWNERS] = { "waiting_owners", word_waiting_owners },
	[MEMORY_WAITING_CLASSES] = { "waiting_classes", word_waiting_classes },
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
				   const struct jvm_identity *jvm, bool is_running)
{
	struct memory_words words = { finding,
				      evidence->trends,
				      &evidence->trends->last,
				      evidence->holders,
				      evidence->sites && evidence->sites->coverage.has_malloc,
				      jvm,
				      is_running ? label_id(jvm->pid) : (struct label){ "PID" },
				      { causes[finding->cause].id } };

	causes[finding->cause].word(&words);
	drop_leading_space(words.out.evidence);
	drop_leading_space(words.out.advice);
	return words.out;
}
