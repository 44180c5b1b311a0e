// SPDX-License-Identifier: MIT
#include "user/output/wording_parts.h"

#include "user/output/memory_advice.h"

#define MOST_NAMED 3
#define LEAST_GROWTH (4 * MB)
/* A part is not named if another, outside the heap, grew this many times as much. */
#define MINOR_DIVISOR 10

struct grown {
	int gauges[MOST_NAMED + 1];
	int count;
};

static bool is_among(const struct memory_trends *trends, int gauge, enum grown_parts parts)
{
	if (parts == GROWN_NATIVE)
		return gauge < MEMORY_PARTS && gauge != PART_HEAP && gauge != PART_METASPACE;
	/* Without a limit, the JVM's cgroup may be most of the host. */
	return gauge < MEMORY_PARTS || (known(trends->last.container.limit) &&
					gauge >= GAUGE_TMPFS && gauge <= GAUGE_OTHER_PROCESSES);
}

/* The largest growth first. Without the heap's share, `other` holds the heap and says nothing. */
static struct grown find_grown(const struct memory_trends *trends, enum grown_parts parts)
{
	struct grown grown = { 0 };

	for (int gauge = 0; known(trends->last.parts[PART_HEAP]) && gauge < MEMORY_GAUGES;
	     gauge++) {
		int64_t bytes = memory_trends_growth(trends, gauge);
		int at = grown.count;

		if (!is_among(trends, gauge, parts) || bytes < LEAST_GROWTH)
			continue;
		for (; at && memory_trends_growth(trends, grown.gauges[at - 1]) < bytes; at--)
			grown.gauges[at] = grown.gauges[at - 1];
		grown.gauges[at] = gauge;
		grown.count += grown.count < MOST_NAMED;
	}

	/* A heap that fills by gigabytes must not hide what grows beside it. */
	int largest = grown.gauges[grown.gauges[0] == PART_HEAP];

	while (grown.count > 1 && memory_trends_growth(trends, grown.gauges[grown.count - 1]) <
					  memory_trends_growth(trends, largest) / MINOR_DIVISOR)
		grown.count--;
	return grown;
}

static const char *label_of(const struct memory_trends *trends, int gauge)
{
	if (gauge == PART_MALLOC_USED && !known(trends->last.parts[PART_MALLOC_FREE]))
		return "malloc";
	return gauge == PART_HEAP ? "the resident heap" : memory_gauge_labels[gauge];
}

static void say_detail(struct wording *wording, int gauge)
{
	const struct memory_trends *trends = &wording->evidence->parts;
	int64_t threads = memory_trends_growth(trends, GAUGE_THREADS);
	int64_t classes = memory_trends_growth(trends, GAUGE_CLASSES);
	char detail[128] = "";

	if (gauge == PART_STACKS && threads > 0)
		TEXT_ADD(detail, "%s", QUANTITY(threads, "more thread"));
	if (gauge == PART_METASPACE && classes > 0)
		TEXT_ADD(detail, "%s", QUANTITY(classes, "more class"));
	for (int owner = GAUGE_DIRECT; gauge == PART_MALLOC_USED && owner <= GAUGE_NETTY; owner++)
		if (memory_trends_growth(trends, owner) >= LEAST_GROWTH)
			LIST_ADD(detail, ", ", "%s by %s", memory_gauge_labels[owner],
				 BYTES(memory_trends_growth(trends, owner)));
	if (*detail)
		SAY(" (%s)", detail);
}

bool wording_say_parts_grown(struct wording *wording, enum grown_parts parts)
{
	const struct memory_trends *trends = &wording->evidence->parts;
	struct diagnosis_finding *finding = wording->finding;
	struct grown grown = find_grown(trends, parts);

	for (int i = 0; i < grown.count; i++) {
		int gauge = grown.gauges[i];
		int64_t bytes = memory_trends_growth(trends, gauge);

		if (i)
			SAY("%s%s by %s", i + 1 < grown.count ? ", " : " and ",
			    label_of(trends, gauge), BYTES(bytes));
		else
			SAY(". In %s, %s grew by %s", DURATION(period_length_ns(trends->period)),
			    label_of(trends, gauge), BYTES(bytes));
		say_detail(wording, gauge);
		if (!i && gauge < MEMORY_PARTS) {
			finding->part = memory_part_names[gauge];
			finding->part_growth = bytes;
		}
	}
	return grown.count;
}

/* The part that grew most, or the buffers that make up most of malloc's growth. */
static int find_main_gauge(const struct memory_trends *trends, enum grown_parts parts)
{
	struct grown grown = find_grown(trends, parts);
	int64_t direct = memory_trends_growth(trends, GAUGE_DIRECT);
	int64_t netty = memory_trends_growth(trends, GAUGE_NETTY);

	if (!grown.count)
		return GAUGE_RESIDENT;
	if (grown.gauges[0] != PART_MALLOC_USED ||
	    max64(direct, netty) < memory_trends_growth(trends, PART_MALLOC_USED) / 2)
		return grown.gauges[0];
	return direct >= netty ? GAUGE_DIRECT : GAUGE_NETTY;
}

bool wording_advise_on_part_grown(struct wording *wording, enum grown_parts parts)
{
	static const char *const advice[MEMORY_GAUGES] = {
		[PART_METASPACE] = "Look for a class loader leak. -XX:MaxMetaspaceSize bounds it.",
		[PART_CODE] = "-XX:ReservedCodeCacheSize bounds compiled code. Look for classes or "
			      "method handles that are generated without end.",
		[PART_GC] = "The collector's tables are touched as the heap is, and stop growing "
			    "at -Xmx. Leave room for them under the limit.",
		[PART_STACKS] = "Look for threads that pile up, or for deep recursion: a stack's "
				"pages stay resident until its thread ends.",
		[PART_MALLOC_USED] =
			"Growth in malloc is either a leak, as of inflaters and deflaters on which "
			"end() is "
			"never called or in a native library, or freed memory that malloc keeps.",
		[PART_FILES] = "The kernel can drop the clean pages of mapped files. Look for "
			       "mappings that pile up, such as MappedByteBuffers that are kept.",
		[PART_OTHER] = "Look for a native library that maps memory itself.",
		[GAUGE_DIRECT] = "Look for direct buffers that are kept, or that are dropped and "
				 "wait for a collection. -XX:MaxDirectMemorySize bounds them.",
		[GAUGE_NETTY] = "Look for ByteBufs that are never released. "
				"-Dio.netty.maxDirectMemory bounds them.",
		[GAUGE_TMPFS] = "Look for files that pile up in /dev/shm or another tmpfs.",
		[GAUGE_KERNEL] = "The cgroup's memory.stat shows what the kernel's memory is for.",
		[GAUGE_OTHER_PROCESSES] = "Look for child processes that grow or do not end.",
	};
	const char *text = advice[find_main_gauge(&wording->evidence->parts, parts)];

	if (text)
		ADVISE(" %s", text);
	return text;
}

void wording_advise_memory(struct wording *wording, const char *shows)
{
	if (wording->jvm_is_running)
		wording_advise_command(wording, "memory --duration 1m", "", shows);
	else
		TEXT_ADD(wording->next_step,
			 " On a running JVM, sudo jgctop memory --duration 1m PID shows %s.",
			 shows);
}
