// SPDX-License-Identifier: MIT
#include "model/analysis/memory_answer.h"

/* The least steady growth that counts. */
#define LEAST_GROWTH (2 * MB)
#define LEAST_NEW_THREADS 10
#define LEAST_NEW_CLASSES 100
#define LEAST_LARGE_CLASSES 10
/* The most that the JVM itself mallocs for one of each. */
#define MALLOC_PER_THREAD (64 * KB)
#define MALLOC_PER_CLASS (4 * KB)

/* The least that counts in one reading, and in growth that is not steady. */
#define LEAST_NOTABLE (16 * MB)
#define LEAST_LARGE (128 * MB)
#define MANY_THREADS 1000
/* Mapped files beyond the JVM's own code are page cache, which the kernel reclaims. */
#define FILES_IN_USE (32 * MB)

struct inputs {
	const struct memory_trends *trends;
	const struct memory_parts *last;
	const struct memory_sites *sites;
	const struct native_holders *holders;
	struct memory_answer answer;
};

static struct memory_finding *add(struct inputs *in, enum memory_cause cause, int gauge,
				  int64_t bytes)
{
	struct memory_finding *finding = &in->answer.findings[in->answer.count++];

	*finding = (struct memory_finding){ cause, gauge, max64(bytes, 0), .owner = OWNER_KINDS };
	return finding;
}

static int64_t rise(const struct inputs *in, int gauge)
{
	return max64(memory_trends_growth(in->trends, gauge), 0);
}

static int64_t steady_rise(const struct inputs *in, int gauge, int64_t least)
{
	return memory_trends_keeps_rising(in->trends, gauge, least) ? rise(in, gauge) : 0;
}

static bool is_share(const struct inputs *in, int64_t bytes, int64_t least, double percent)
{
	return bytes >= least && percentage(bytes, in->last->resident) >= percent;
}

/* The method that has at least a third of a part's growth, if one does. */
static struct memory_culprit culprit_of(const struct inputs *in, enum memory_part part,
					int64_t growth)
{
	struct memory_culprit none = { 0 };
	struct memory_culprit culprit = in->sites ? memory_sites_culprit(in->sites, part) : none;

	return culprit.bytes >= growth / 3 ? culprit : none;
}

/* Where one method is seen to keep much, the part's own rise need not be as even. */
static int64_t kept_by_one_method(const struct inputs *in, enum memory_part part)
{
	struct memory_culprit culprit = culprit_of(in, part, 0);

	return culprit.is_java && culprit.bytes >= LEAST_GROWTH &&
			       memory_trends_mostly_rises(in->trends, part) && rise(in, part)
		       ? culprit.bytes
		       : 0;
}

static bool is_young(const struct memory_trends *trends)
{
	return trends->period.from.uptime_ns < START_UP_NS &&
	       trends->period.to.uptime_ns < 5 * START_UP_NS;
}

/* The kernel cuts a thread's name short. */
static bool is_compiler(const struct memory_culprit *culprit)
{
	return culprit->method && strstr(culprit->method, " CompilerThre");
}

/* Warm-up is spread over many methods, and over the JVM's own threads. */
static struct memory_finding *add_growth(struct inputs *in, enum memory_cause cause, int gauge,
					 enum memory_part part, int64_t bytes)
{
	struct memory_finding *finding = add(in, cause, gauge, bytes);

	finding->is_rising = true;
	finding->culprit = culprit_of(in, part, bytes);
	if (!finding->culprit.is_java && (is_young(in->trends) || is_compiler(&finding->culprit))) {
		finding->cause = MEMORY_GROWING;
		finding->doubt = UNPROVEN_WARM_UP;
	}
	return finding;
}

static void check_threads(struct inputs *in)
{
	int64_t stacks = in->last->parts[PART_STACKS];

	if (steady_rise(in, GAUGE_THREADS, LEAST_NEW_THREADS))
		add_growth(in, MEMORY_THREAD_GROWTH, GAUGE_THREADS, PART_STACKS,
			   rise(in, PART_STACKS));
	else if (in->last->threads >= MANY_THREADS ||
		 (in->last->threads >= MANY_THREADS / 5 && is_share(in, stacks, LEAST_NOTABLE, 20)))
		add(in, MEMORY_MANY_THREADS, GAUGE_THREADS, stacks);
}

static bool classes_keep_rising(const struct inputs *in)
{
	return steady_rise(in, GAUGE_CLASSES, LEAST_NEW_CLASSES) ||
	       kept_by_one_method(in, PART_METASPACE) ||
	       (steady_rise(in, PART_METASPACE, LEAST_GROWTH) &&
		(!known(in->last->classes) || rise(in, GAUGE_CLASSES) >= LEAST_LARGE_CLASSES));
}

static void check_classes(struct inputs *in)
{
	int64_t metaspace = in->last->parts[PART_METASPACE];
	int64_t growth = rise(in, PART_METASPACE);
	int64_t reachable = in->sites && in->sites->coverage.has_classes
				    ? min64(memory_sites_total(in->sites, PART_METASPACE), growth)
				    : growth;

	if (!classes_keep_rising(in)) {
		if (is_share(in, metaspace, 2 * LEAST_LARGE, 30))
			add(in, MEMORY_MANY_CLASSES, GAUGE_CLASSES, metaspace);
	} else if (reachable < min64(growth / 10, LEAST_GROWTH / 2)) {
		add(in, MEMORY_WAITING_CLASSES, GAUGE_CLASSES, growth)->is_rising = true;
	} else {
		add_growth(in, MEMORY_CLASS_GROWTH, GAUGE_CLASSES, PART_METASPACE, reachable);
	}
}

struct owned {
	int64_t bytes;
	enum owner_kind largest;
};

/* Of the owners of malloc's blocks, which leaves out mapped files. */
static struct owned owned_bytes(const struct inputs *in, bool is_waiting)
{
	struct owned owned = { 0, OWNER_KINDS };
	int64_t most = 0;

	for (int kind = 0; in->holders && kind < OWNER_KINDS; kind++) {
		const struct owner_totals *totals = &in->holders->totals[kind];
		int64_t bytes = is_waiting ? totals->waiting.bytes : totals->held.bytes;

		/* No collection frees Netty's memory. */
		if (kind == OWNER_MAPPED_BUFFER || (is_waiting && kind == OWNER_NETTY_MEMORY))
			continue;
		add_known(&owned.bytes, bytes);
		owned.largest = bytes > most ? (enum owner_kind)kind : owned.largest;
		most = max64(most, bytes);
	}
	return owned;
}

/* The gauge that shows best that malloc's blocks pile up; MEMORY_GAUGES if none does. */
static int rising_malloc_gauge(const struct inputs *in)
{
	static const int gauges[] = { GAUGE_DIRECT, GAUGE_NETTY, PART_MALLOC_USED,
				      GAUGE_ALLOCATED };
	int best = MEMORY_GAUGES;
	int64_t most = 0;

	/* A later gauge takes in the earlier ones, and says less about the cause. */
	for (size_t i = 0; i < COUNT(gauges); i++) {
		int64_t bytes = steady_rise(in, gauges[i], LEAST_GROWTH);

		if (bytes / 2 > most) {
			best = gauges[i];
			most = bytes;
		}
	}
	return best;
}

/* Whether the growth is only a side effect of another cause. */
static bool is_explained(const struct inputs *in, int64_t bytes)
{
	int64_t expected =
		steady_rise(in, GAUGE_THREADS, LEAST_NEW_THREADS) * MALLOC_PER_THREAD +
		classes_keep_rising(in) * max64(rise(in, GAUGE_CLASSES) * MALLOC_PER_CLASS,
						rise(in, PART_METASPACE) / 2);

	/* The few blocks that keep free pages resident */
	return bytes < expected + rise(in, PART_MALLOC_FREE) / 5;
}

static void check_malloc_growth(struct inputs *in, struct owned held, struct owned waiting)
{
	int gauge = rising_malloc_gauge(in);

	if (gauge == MEMORY_GAUGES && kept_by_one_method(in, PART_MALLOC_USED))
		gauge = PART_MALLOC_USED;
	if (gauge == MEMORY_GAUGES)
		return;

	bool is_buffers = gauge == GAUGE_DIRECT || gauge == GAUGE_NETTY;
	int64_t bytes = rise(in, gauge);
	/* Owners are measured as they were allocated. */
	int64_t allocated = is_buffers ? bytes : max64(bytes, rise(in, GAUGE_ALLOCATED));

	if (!is_buffers && is_explained(in, bytes))
		return;

	struct memory_finding *finding =
		add_growth(in, MEMORY_LEAK, gauge, PART_MALLOC_USED, bytes);

	if (waiting.bytes >= allocated / 4 * 3 && held.bytes < allocated / 2) {
		finding->cause = MEMORY_WAITING_OWNERS;
		finding->doubt = UNPROVEN_NONE;
		finding->owner = waiting.largest;
	} else if (is_buffers) {
		finding->owner = gauge == GAUGE_DIRECT ? OWNER_DIRECT_BUFFER : OWNER_NETTY_MEMORY;
	} else if (held.bytes >= allocated / 2 &&
		   (held.largest == OWNER_DEFLATER || held.largest == OWNER_INFLATER)) {
		finding->owner = held.largest;
	} else if (!known(in->last->parts[PART_MALLOC_FREE]) && !finding->culprit.method) {
		finding->cause = MEMORY_GROWING;
		finding->doubt = UNPROVEN_NO_SPLIT;
	}
}

static void check_malloc(struct inputs *in)
{
	struct owned held = owned_bytes(in, false);
	struct owned waiting = owned_bytes(in, true);
	int64_t used = in->last->parts[PART_MALLOC_USED];
	int before = in->answer.count;

	check_malloc_growth(in, held, waiting);

	bool is_rising = in->answer.count > before;

	if (is_rising && in->answer.findings[before].cause == MEMORY_WAITING_OWNERS)
		return;
	if (is_share(in, waiting.bytes, LEAST_NOTABLE, 10))
		add(in, MEMORY_WAITING_OWNERS, PART_MALLOC_USED, waiting.bytes)->owner =
			waiting.largest;
	if (is_rising)
		return;
	if (is_share(in, held.bytes, 2 * LEAST_NOTABLE, 20))
		add(in, MEMORY_HELD_OWNERS, PART_MALLOC_USED, held.bytes)->owner = held.largest;
	if (is_share(in, known_excess(used, known_sum(held.bytes, waiting.bytes)), LEAST_LARGE, 30))
		add(in, MEMORY_LARGE_PART, PART_MALLOC_USED, used);
}

/* The count and the trace are not of one instant, so only a large difference counts. */
static void check_netty(struct inputs *in)
{
	if (!in->holders || in->holders->reading.quality == HEAP_PARTIAL)
		return;

	int64_t counted = in->last->owners.netty.bytes;
	int64_t lost = known_excess(counted, in->holders->totals[OWNER_NETTY_MEMORY].held.bytes);

	if (lost >= LEAST_NOTABLE && lost >= counted / 2)
		add(in, MEMORY_LOST_BUFFERS, GAUGE_NETTY, lost)->owner = OWNER_NETTY_MEMORY;
}

static void check_fragmentation(struct inputs *in)
{
	int64_t unused = in->last->parts[PART_MALLOC_FREE];
	bool is_rising = steady_rise(in, PART_MALLOC_FREE, LEAST_NOTABLE);

	if (is_rising || is_share(in, unused, 2 * LEAST_NOTABLE, 15) ||
	    is_share(in, unused, 2 * LEAST_LARGE, 5))
		add(in, MEMORY_FRAGMENTATION, PART_MALLOC_FREE, unused)->is_rising = is_rising;
}

static bool has_all_parts(const struct memory_parts *memory)
{
	for (int part = 0; part < MEMORY_PARTS; part++)
		if (!known(memory->parts[part]) && part != PART_MALLOC_FREE)
			return false;
	return true;
}

/* It also holds every part that could not be read, such as a heap that is being touched. */
static void check_other(struct inputs *in)
{
	int64_t size = in->last->parts[PART_OTHER];
	int64_t growth = steady_rise(in, PART_OTHER, 2 * LEAST_GROWTH);

	if (!has_all_parts(in->last))
		return;
	if (growth) {
		struct memory_finding *finding =
			add_growth(in, MEMORY_LEAK, PART_OTHER, PART_OTHER, growth);

		if (!finding->culprit.is_java) {
			finding->cause = MEMORY_GROWING;
			finding->doubt = UNPROVEN_NO_OWNER;
		}
	} else if (is_share(in, size, LEAST_LARGE, 20)) {
		add(in, MEMORY_LARGE_PART, PART_OTHER, size);
	}
}

static void check_container(struct inputs *in)
{
	int64_t limit = in->last->container.limit;

	for (int gauge = GAUGE_TMPFS; known(limit) && gauge <= GAUGE_OTHER_PROCESSES; gauge++) {
		int64_t bytes = memory_gauge(in->last, gauge);
		bool is_rising = steady_rise(in, gauge, LEAST_NOTABLE);

		if (is_rising || percentage(bytes, limit) >= 15)
			add(in, MEMORY_CONTAINER, gauge, bytes)->is_rising = is_rising;
	}
}

int64_t memory_outside_heap(const struct memory_parts *memory)
{
	int64_t heap = known_or(memory->parts[PART_HEAP], memory->heap_committed);
	int64_t reclaimable = max64(memory->parts[PART_FILES] - FILES_IN_USE, 0);
	int64_t outside = known_excess(memory->resident, known_sum(heap, reclaimable));

	for (int gauge = GAUGE_TMPFS; gauge <= GAUGE_OTHER_PROCESSES; gauge++)
		outside = known_sum(outside, known_or(memory_gauge(memory, gauge), 0));
	return outside;
}

static void check_limits(struct inputs *in)
{
	const struct native_owners *owners = &in->last->owners;
	int64_t need = known_sum(in->last->heap_max, known_or(memory_outside_heap(in->last), 0));
	int64_t excess = known_excess(need, in->last->container.limit);
	/* At the limit the JDK collects, which frees the buffers that only wait for that. */
	int64_t direct = known_excess(
		owners->direct.bytes,
		in->holders ? in->holders->totals[OWNER_DIRECT_BUFFER].waiting.bytes : 0);

	if (percentage(direct, owners->direct.limit) >= 90)
		add(in, MEMORY_DIRECT_LIMIT, GAUGE_DIRECT, direct);
	if (percentage(owners->netty.limited_bytes, owners->netty.limit) >= 90)
		add(in, MEMORY_DIRECT_LIMIT, GAUGE_NETTY, owners->netty.limited_bytes);
	if (excess > 0)
		add(in, MEMORY_HEAP_OVER_LIMIT, PART_HEAP, excess);
}

/* The heap, compiled code and the collector's tables have limits, and files are page cache. */
static void check_unsteady(struct inputs *in)
{
	static const enum memory_part parts[] = { PART_MALLOC_USED, PART_STACKS, PART_METASPACE,
						  PART_OTHER };
	enum memory_part largest = parts[0];

	for (int i = 0; i < in->answer.count; i++)
		if (in->answer.findings[i].is_rising)
			return;
	for (size_t i = 1; i < COUNT(parts) && has_all_parts(in->last); i++)
		largest = rise(in, parts[i]) > rise(in, largest) ? parts[i] : largest;

	int64_t bytes = rise(in, largest);

	if (bytes >= LEAST_NOTABLE / 2)
		add(in, MEMORY_UNSTEADY, largest, bytes)->culprit = culprit_of(in, largest, bytes);
}

static int group_of(enum memory_cause cause)
{
	return (cause >= MEMORY_GROWING) + (cause >= MEMORY_DIRECT_LIMIT) +
	       (cause >= MEMORY_UNSTEADY);
}

static int compare_findings(const void *a, const void *b)
{
	const struct memory_finding *left = a;
	const struct memory_finding *right = b;

	return group_of(left->cause) - group_of(right->cause)
		       ?: (left->bytes < right->bytes) - (left->bytes > right->bytes)
		       ?: left->gauge - right->gauge;
}

struct memory_answer memory_diagnose(const struct memory_evidence *evidence)
{
	struct inputs in = { evidence->trends, &evidence->trends->last, evidence->sites,
			     evidence->holders };

	check_threads(&in);
	check_classes(&in);
	check_malloc(&in);
	check_netty(&in);
	check_fragmentation(&in);
	check_other(&in);
	check_container(&in);
	check_limits(&in);
	check_unsteady(&in);
	if (!in.answer.count)
		add(&in, has_all_parts(in.last) ? MEMORY_NOTHING : MEMORY_UNREAD, GAUGE_RESIDENT,
		    in.last->resident);
	qsort(in.answer.findings, in.answer.count, sizeof(in.answer.findings[0]), compare_findings);
	return in.answer;
}
