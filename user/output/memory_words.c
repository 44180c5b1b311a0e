// SPDX-License-Identifier: MIT
#include "user/output/memory_words.h"

#include "user/output/heap_text.h"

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

struct label words_period(const struct memory_words *words)
{
	return label_duration(period_length_ns(words->trends->period));
}

void words_say_rise(struct memory_words *words, int gauge)
{
	int64_t growth = memory_trends_growth(words->trends, gauge);
	int64_t last = words->trends->gauges[gauge].last.value;
	struct label (*label)(int64_t) =
		gauge == GAUGE_THREADS || gauge == GAUGE_CLASSES ? label_count : label_bytes;

	SAY(" In %s, %s rose%s from %s to %s.", words_period(words).text,
	    memory_gauge_labels[gauge], words->finding->is_rising ? " steadily" : "",
	    label(last - growth).text, label(last).text);
}

void words_say_culprit(struct memory_words *words, const char *verb)
{
	const struct memory_culprit *culprit = &words->finding->culprit;

	if (culprit->method)
		SAY(" %s%s %s about %s that stayed.", culprit->is_java ? "" : "Thread ",
		    culprit->method, verb, BYTES(culprit->bytes));
}

void words_say_time_left(struct memory_words *words, enum memory_part part)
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

void words_say_holder(struct memory_words *words)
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

void words_advise_watching(struct memory_words *words, const char *shows)
{
	ADVISE(" `sudo jgctop memory --duration %s %s` shows %s.",
	       words->has_sites && period_length_ns(words->trends->period) >= 30 * SECOND ? "30m"
											  : "2m",
	       words->pid.text, shows);
}

void words_say_whether_it_grows(struct memory_words *words)
{
	if (memory_trends_can_tell(words->trends)) {
		SAY(" It did not grow steadily in %s.", words_period(words).text);
		return;
	}
	SAY(" One look cannot tell whether that is a leak.");
	words_advise_watching(words, "whether it grows, and from which code");
}

void words_advise_on_owner(struct memory_words *words)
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

void words_advise_on_classes(struct memory_words *words)
{
	ADVISE(" Look for class loaders that stay reachable: redeployed applications, compiled "
	       "scripts, generated proxies. `jgctop heap --class LOADER` shows who holds them. "
	       "Unreachable ones stay until old gen is collected, which -XX:MaxMetaspaceSize "
	       "forces.");
}
