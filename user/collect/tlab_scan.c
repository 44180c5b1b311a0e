// SPDX-License-Identifier: MIT
#include "user/collect/tlab_scan.h"

#include <math.h>

#include "user/heap/tlab.h"
#include "user/heap/walk.h"

#define BUDGET_PERCENT 5
/* A collection would often interrupt a longer scan. */
#define MOST_CREDIT_NS (2 * MILLISECOND)
#define MOST_RANGES 1024
#define LEARN_BYTES (256 * KB)
#define LEARN_EVERY 8
#define LARGE_BYTES (2 * KB)
/* A scan is extrapolated to at most this many times the bytes of its drain. */
#define MOST_EXTRAPOLATION 3
/* One TLAB holds few large objects, so a poll weighs at most this many times what it scanned. */
#define MOST_POLL_WEIGHT 16
/* Polls miss objects outside TLABs, so a thread with more than 1/50 there is not polled. */
#define MOST_OUTSIDE_DIVISOR 50

/* Objects above LARGE_BYTES are estimated differently. */
enum size {
	SMALL,
	LARGE,
};

struct tlab_scan {
	const struct jvm *jvm;
	uint64_t collections_at;
	struct walker walker;
	int64_t unloaded;	 /* the JVM's count of unloaded classes, when ours were dropped */
	size_t walks;		 /* since then */
	struct class_sum *names; /* the same */
	uint64_t collections;	 /* that the JVM had begun when the ranges were filled */
	size_t drains;
	size_t count;
	struct address_range ranges[MOST_RANGES];
	struct thread_tlab *owners[MOST_RANGES];
	/* Of one scan */
	struct thread_tlab *owner;
	struct class_cache seen; /* by class and size, with its owner's address as the kind */
};

struct tlab_scan *tlab_scan_open(const struct jvm *jvm, uint64_t collections_at)
{
	struct tlab_scan *scan = collections_at ? calloc(1, sizeof(*scan)) : NULL;

	if (scan && walker_init(&scan->walker, jvm, BUDGET_PERCENT, MOST_CREDIT_NS)) {
		scan->jvm = jvm;
		scan->collections_at = collections_at;
		return scan;
	}
	free(scan);
	return NULL;
}

void tlab_scan_close(struct tlab_scan *scan)
{
	if (scan)
		class_histogram_free(&scan->names);
	free(scan);
}

static void queue_range(struct tlab_scan *scan, struct thread_tlab *thread, int64_t bytes)
{
	if (thread->collections != scan->collections)
		scan->count = 0;
	scan->collections = thread->collections;
	if (scan->count == MOST_RANGES)
		return;
	scan->owners[scan->count] = thread;
	scan->ranges[scan->count++] =
		(struct address_range){ thread->cursor, thread->cursor + bytes };
}

static void add_between(const struct tlab_scan *scan, struct thread_tlab *thread, int64_t bytes)
{
	if (thread->drain != scan->drains)
		thread->drain_bytes = thread->covered = 0;
	thread->drain = scan->drains;
	add_known(&thread->drain_bytes, bytes);
	add_known(&thread->current.between, bytes);
}

void tlab_scan_take(struct tlab_scan *scan, struct thread_tlab *thread,
		    const struct jgc_alloc_event *event, const char *class, int64_t between)
{
	int64_t bytes = plausible(event->bytes);

	if (!known(between) || event->collections != thread->collections ||
	    thread->cursor + between > thread->end)
		thread->cursor = thread->end = 0;
	else if (between)
		queue_range(scan, thread, between);
	thread->cursor += known_or(between, 0);
	thread->seen_at = plausible(event->allocated);
	add_between(scan, thread, between);
	add_known(&thread->inside, between);
	add_known(event->kind == JGC_NEW_TLAB ? &thread->inside : &thread->outside, bytes);
	if (!known(bytes))
		return;
	class_histogram_add(&thread->current.sampled, class_key_of(event->class, 0, bytes), class,
			    bytes);
	if (event->kind == JGC_NEW_TLAB) {
		thread->cursor = event->object + bytes;
		thread->end = event->object + plausible(event->tlab_bytes);
		thread->collections = event->collections;
	}
}

static int64_t collections_now(const struct tlab_scan *scan)
{
	return memory_number(scan->jvm->memory, scan->collections_at, 4);
}

static bool allocates_in_tlabs(const struct thread_tlab *thread, const struct tlab *tlab)
{
	return thread->inside || thread->outside
		       ? thread->outside <= thread->inside / MOST_OUTSIDE_DIVISOR
		       : !tlab->slow_allocations;
}

int64_t tlab_scan_poll(struct tlab_scan *scan, struct thread_tlab *thread, uint64_t address)
{
	uint64_t collections = collections_now(scan);
	struct tlab tlab;

	if (!tlab_read(&tlab, scan->jvm, address) || !allocates_in_tlabs(thread, &tlab))
		return 0;

	int64_t fresh = known_excess(tlab.allocated, thread->seen_at);
	int64_t bytes = 0;

	if (fresh <= 0)
		return 0;
	if (fresh <= (int64_t)(tlab.top - tlab.start)) {
		thread->cursor = tlab.top - fresh;
		thread->collections = collections;
		bytes = fresh;
	} else if (thread->collections == collections && thread->end != tlab.end) {
		/*
		 * Scan the previous TLAB: the current one would favour what is allocated before a
		 * wait. Dropping the last word leaves out the filler object at its end.
		 */
		bytes = (int64_t)(thread->end - thread->cursor) - WORD;
	}
	if (bytes > 0) {
		queue_range(scan, thread, bytes);
		add_between(scan, thread, min64(fresh, bytes * MOST_POLL_WEIGHT));
		thread->seen_at = tlab.allocated;
	}
	thread->cursor = tlab.start;
	thread->end = tlab.end;
	thread->collections = collections;
	return fresh;
}

static void enter(void *context, const struct address_range *range, int64_t bytes)
{
	struct tlab_scan *scan = context;

	scan->owner = scan->owners[range - scan->ranges];
	scan->owner->covered += bytes;
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct tlab_scan *scan = context;
	struct cached_class *class =
		class_cache_get(&scan->seen, object->class, (intptr_t)scan->owner,
				class_histogram_size_class(object->size));

	(void)address, (void)follows;
	if (class)
		class->sum->bytes += object->size;
}

static void ignore(void *context, uint64_t address, const struct object *object, bool follows)
{
	(void)context, (void)address, (void)object, (void)follows;
}

/*
 * A sampled window starts mid-object, so the walker searches it for a known class pointer. Walking
 * a TLAB from its start makes its classes known.
 */
static void learn_classes(struct tlab_scan *scan)
{
	struct address_range first = scan->ranges[scan->walks % scan->count];
	int64_t unloaded = jvm_unloaded_classes(scan->jvm);

	if (known(unloaded) ? unloaded != scan->unloaded
			    : scan->walks > LEARN_EVERY * LEARN_EVERY) {
		objects_forget(&scan->walker.objects);
		class_histogram_free(&scan->names);
		scan->unloaded = unloaded;
		scan->walks = 0;
	}
	first.end = first.start + min64((int64_t)(first.end - first.start), LEARN_BYTES);
	if (scan->walks++ % LEARN_EVERY == 0 || scan->walks < LEARN_EVERY / 2)
		walker_walk(&scan->walker, &first, 1, (struct visitor){ ignore });
}

static bool is_current(const struct tlab_scan *scan)
{
	return collections_now(scan) == (int64_t)scan->collections;
}

/* Scales what was scanned of each thread to all that it allocated since the last drain. */
static void keep_scan(struct tlab_scan *scan)
{
	for (const struct class_sum *sum = scan->seen.table; sum; sum = sum->hh.next) {
		struct thread_tlab *owner = (struct thread_tlab *)sum->key.group;
		const struct class_sum *class =
			class_lookup(&scan->names, scan->jvm, 0, sum->key.class);

		class_histogram_add(&owner->current.found,
				    (struct class_key){ sum->key.class, 0, sum->key.size },
				    class ? class->name : "",
				    llround((double)sum->bytes * (double)owner->drain_bytes /
					    (double)owner->covered));
	}
	for (size_t i = 0; i < scan->count; i++) {
		struct thread_tlab *owner = scan->owners[i];

		add_known(&owner->current.scanned, owner->covered ? owner->drain_bytes : 0);
		owner->covered = 0;
	}
}

void tlab_scan_read(struct tlab_scan *scan)
{
	if (scan->count && is_current(scan)) {
		learn_classes(scan);
		walker_walk(&scan->walker, scan->ranges, scan->count,
			    (struct visitor){ visit, scan, enter });
		if (is_current(scan))
			keep_scan(scan);
		class_cache_clear(&scan->seen);
	}
	scan->drains++;
	scan->count = 0;
}

static enum size size_of(const struct class_sum *sum)
{
	return sum->key.size > LARGE_BYTES ? LARGE : SMALL;
}

static double bytes_of(const struct class_sum *table, enum size size)
{
	double bytes = 0;

	for (; table; table = table->hh.next)
		bytes += size_of(table) == size ? (double)table->bytes : 0;
	return bytes;
}

static void spread(struct class_sum **classes, const struct class_sum *table, enum size size,
		   double bytes)
{
	double weights = bytes_of(table, size);

	for (; table; table = table->hh.next)
		if (size_of(table) == size && table->bytes)
			class_histogram_add(classes, table->key, table->name,
					    llround(bytes * (double)table->bytes / weights));
}

static void contents_free(struct tlab_contents *contents)
{
	class_histogram_free(&contents->sampled);
	class_histogram_free(&contents->found);
	*contents = (struct tlab_contents){ 0 };
}

int64_t tlab_scan_attribute(struct thread_tlab *thread, int64_t bytes, bool has_samples,
			    struct class_sum **classes)
{
	struct tlab_contents *contents = &thread->latest;
	const struct tlab_contents *current = &thread->current;
	/* A scan also stands for one later interval that has none, if no new class is sampled. */
	bool still_holds = contents->found && !contents->reuses++;

	for (const struct class_sum *sum = current->sampled; sum; sum = sum->hh.next)
		still_holds &= class_histogram_get(contents->sampled, sum->key) != NULL;
	/* While the probes are detached, assume that the thread allocates as before. */
	if (current->found ||
	    (!still_holds &&
	     2 * (class_histogram_bytes(current->sampled) + current->between) > bytes)) {
		contents_free(contents);
		*contents = thread->current;
		thread->current = (struct tlab_contents){ 0 };
	}
	contents_free(&thread->current);
	if (!contents->found || !bytes)
		return bytes;

	double between = (double)contents->between;
	double trusted =
		has_samples ? fmin(MOST_EXTRAPOLATION * (double)contents->scanned / between, 1) : 1;
	struct class_sum *weights = NULL;
	/* Windows rarely hit a large object's start, so those get what the small ones leave. */
	const struct class_sum *large =
		bytes_of(contents->found, LARGE) > 0 ? contents->found : contents->sampled;
	double small =
		bytes_of(large, LARGE) > 0
			? fmin(bytes_of(contents->found, SMALL) / (double)contents->scanned, 1)
			: 1;

	class_histogram_merge(&weights, contents->sampled);
	spread(&weights, contents->found, SMALL, between * small);
	spread(&weights, large, LARGE, between * (1 - small));

	int64_t attributed = class_histogram_bytes(weights) ? llround(trusted * (double)bytes) : 0;

	class_histogram_spread(classes, weights, attributed);
	class_histogram_free(&weights);
	return bytes - attributed;
}

void thread_tlab_free(struct thread_tlab *thread)
{
	contents_free(&thread->current);
	contents_free(&thread->latest);
}
