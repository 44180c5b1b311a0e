// SPDX-License-Identifier: MIT
#include "user/collect/tlab_scan.h"

#include <math.h>

#include "user/heap/tlab.h"
#include "user/heap/walk.h"

#define BUDGET_PERCENT 5
/* A longer reading would often be overtaken. */
#define MOST_CREDIT_NS (2 * MILLISECOND)
#define MOST_RANGES 1024
#define LESSON_BYTES (256 * KB)
#define LESSON_EVERY 8
#define LARGE_BYTES (2 * KB)
/* Readings speak for this many times the bytes of the drains in which they were made. */
#define REACH 3
/* Polls cannot see objects outside buffers, so a thread may have only this part there. */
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
	int64_t unloaded;	   /* the JVM's count of classes, when ours were forgotten */
	size_t walks;		   /* since then */
	struct class_tally *names; /* the same */
	uint64_t collections;	   /* that the JVM had begun when the ranges were filled */
	size_t drains;
	size_t count;
	struct address_range ranges[MOST_RANGES];
	struct filling *owners[MOST_RANGES];
	/* Of one reading */
	struct filling *owner;

	struct class_tally *seen; /* by class and size, with its owner's address as the kind */
	struct class_tally *recent[256];
};

struct tlab_scan *tlab_scan_open(const struct jvm *jvm, uint64_t collections_at)
{
	struct tlab_scan *buffers = collections_at ? calloc(1, sizeof(*buffers)) : NULL;

	if (buffers && walker_init(&buffers->walker, jvm, BUDGET_PERCENT, MOST_CREDIT_NS)) {
		buffers->jvm = jvm;
		buffers->collections_at = collections_at;
		return buffers;
	}
	free(buffers);
	return NULL;
}

void tlab_scan_close(struct tlab_scan *buffers)
{
	if (buffers)
		class_histogram_free(&buffers->names);
	free(buffers);
}

static void offer(struct tlab_scan *buffers, struct filling *filling, int64_t bytes)
{
	if (filling->collections != buffers->collections)
		buffers->count = 0;
	buffers->collections = filling->collections;
	if (buffers->count == MOST_RANGES)
		return;
	buffers->owners[buffers->count] = filling;
	buffers->ranges[buffers->count++] =
		(struct address_range){ filling->cursor, filling->cursor + bytes };
}

static void add_between(const struct tlab_scan *buffers, struct filling *filling, int64_t bytes)
{
	if (filling->drain != buffers->drains)
		filling->lately = filling->covered = 0;
	filling->drain = buffers->drains;
	add_known(&filling->lately, bytes);
	add_known(&filling->current.between, bytes);
}

void tlab_scan_take(struct tlab_scan *buffers, struct filling *filling,
		    const struct jgc_alloc_event *event, const char *class, int64_t between)
{
	int64_t bytes = plausible(event->bytes);

	if (!known(between) || event->collections != filling->collections ||
	    filling->cursor + between > filling->end)
		filling->cursor = filling->end = 0;
	else if (between)
		offer(buffers, filling, between);
	filling->cursor += known_or(between, 0);
	filling->seen_at = plausible(event->allocated);
	add_between(buffers, filling, between);
	add_known(&filling->inside, between);
	add_known(event->kind == JGC_NEW_BUFFER ? &filling->inside : &filling->outside, bytes);
	if (!known(bytes))
		return;
	class_histogram_add(
		&filling->current.hooked,
		(struct tally_key){ event->class, 0, class_histogram_size_class(bytes) }, class,
		bytes);
	if (event->kind == JGC_NEW_BUFFER) {
		filling->cursor = event->object + bytes;
		filling->end = event->object + plausible(event->buffer_bytes);
		filling->collections = event->collections;
	}
}

static int64_t collections_now(const struct tlab_scan *buffers)
{
	return memory_number(buffers->jvm->memory, buffers->collections_at, 4);
}

static bool keeps_to_buffers(const struct filling *filling, const struct tlab *tlab)
{
	return filling->inside || filling->outside
		       ? filling->outside <= filling->inside / MOST_OUTSIDE_DIVISOR
		       : !tlab->slow_allocations;
}

int64_t tlab_scan_poll(struct tlab_scan *buffers, struct filling *filling, uint64_t thread)
{
	uint64_t collections = collections_now(buffers);
	struct tlab tlab;

	if (!tlab_read(&tlab, buffers->jvm, thread) || !keeps_to_buffers(filling, &tlab))
		return 0;

	int64_t fresh = known_excess(tlab.allocated, filling->seen_at);
	int64_t bytes = 0;

	if (fresh <= 0)
		return 0;
	if (fresh <= (int64_t)(tlab.top - tlab.start)) {
		filling->cursor = tlab.top - fresh;
		filling->collections = collections;
		bytes = fresh;
	} else if (filling->collections == collections && filling->end != tlab.end) {
		/*
		 * The previous buffer, since the part up to now would favour what precedes a wait.
		 * Without its last word, the filler that ends it is left out.
		 */
		bytes = (int64_t)(filling->end - filling->cursor) - WORD;
	}
	if (bytes > 0) {
		offer(buffers, filling, bytes);
		add_between(buffers, filling, fresh);
		filling->seen_at = tlab.allocated;
	}
	filling->cursor = tlab.start;
	filling->end = tlab.end;
	filling->collections = collections;
	return fresh;
}

static void enter(void *context, const struct address_range *range, int64_t bytes)
{
	struct tlab_scan *buffers = context;

	buffers->owner = buffers->owners[range - buffers->ranges];
	buffers->owner->covered += bytes;
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct tlab_scan *buffers = context;
	struct tally_key key = { object->class, (intptr_t)buffers->owner,
				 class_histogram_size_class(object->size) };
	struct class_tally **sum =
		&buffers->recent[(key.class + key.size) / WORD % COUNT(buffers->recent)];

	(void)address, (void)follows;
	if (!*sum || memcmp(&(*sum)->key, &key, sizeof(key)) != 0)
		*sum = class_histogram_add(&buffers->seen, key, "", 0);
	if (*sum)
		(*sum)->bytes += object->size;
}

static void pass_by(void *context, uint64_t address, const struct object *object, bool follows)
{
	(void)context, (void)address, (void)object, (void)follows;
}

/* A window starts mid-object, and is searched for a known class. A buffer's start gives those. */
static void learn_classes(struct tlab_scan *buffers)
{
	const struct jvm *jvm = buffers->jvm;
	struct address_range lesson = buffers->ranges[buffers->walks % buffers->count];
	int64_t unloaded = memory_number(
		jvm->memory, perfdata_address(&jvm->counters, "java.cls.unloadedClasses"), WORD);

	if (known(unloaded) ? unloaded != buffers->unloaded
			    : buffers->walks > LESSON_EVERY * LESSON_EVERY) {
		objects_forget(&buffers->walker.objects);
		class_histogram_free(&buffers->names);
		buffers->unloaded = unloaded;
		buffers->walks = 0;
	}
	lesson.end = lesson.start + min64((int64_t)(lesson.end - lesson.start), LESSON_BYTES);
	if (buffers->walks++ % LESSON_EVERY == 0 || buffers->walks < LESSON_EVERY / 2)
		walker_walk(&buffers->walker, &lesson, 1, (struct visitor){ pass_by });
}

static bool is_current(const struct tlab_scan *buffers)
{
	return collections_now(buffers) == (int64_t)buffers->collections;
}

/* What was read of a thread stands for all that it allocated since the last drain. */
static void keep_reading(struct tlab_scan *buffers)
{
	for (const struct class_tally *sum = buffers->seen; sum; sum = sum->hh.next) {
		struct filling *owner = (struct filling *)sum->key.kind;
		const struct class_tally *class =
			class_histogram_find(&buffers->names, buffers->jvm, 0, sum->key.class);

		class_histogram_add(&owner->current.found,
				    (struct tally_key){ sum->key.class, 0, sum->key.size },
				    class ? class->name : "",
				    llround((double)sum->bytes * (double)owner->lately /
					    (double)owner->covered));
	}
	for (struct filling **owner = buffers->owners; owner < buffers->owners + buffers->count;
	     owner++) {
		add_known(&(*owner)->current.searched, (*owner)->covered ? (*owner)->lately : 0);
		(*owner)->covered = 0;
	}
}

void tlab_scan_read(struct tlab_scan *buffers)
{
	if (buffers->count && is_current(buffers)) {
		learn_classes(buffers);
		memset(buffers->recent, 0, sizeof(buffers->recent));

		walker_walk(&buffers->walker, buffers->ranges, buffers->count,
			    (struct visitor){ visit, buffers, enter });
		if (is_current(buffers))
			keep_reading(buffers);
		class_histogram_free(&buffers->seen);
	}
	buffers->drains++;
	buffers->count = 0;
}

static enum size size_of(const struct class_tally *sum)
{
	return sum->key.size > LARGE_BYTES ? LARGE : SMALL;
}

static double bytes_of(const struct class_tally *table, enum size size)
{
	double bytes = 0;

	for (; table; table = table->hh.next)
		bytes += size_of(table) == size ? (double)table->bytes : 0;
	return bytes;
}

static void spread(struct class_tally **classes, const struct class_tally *table, enum size size,
		   double bytes)
{
	double weights = bytes_of(table, size);

	for (; table; table = table->hh.next)
		if (size_of(table) == size && table->bytes)
			class_histogram_add(classes, table->key, table->name,
					    llround(bytes * (double)table->bytes / weights));
}

static void makeup_free(struct makeup *makeup)
{
	class_histogram_free(&makeup->hooked);
	class_histogram_free(&makeup->found);
	*makeup = (struct makeup){ 0 };
}

int64_t filling_settle(struct filling *filling, int64_t bytes, bool has_samples,
		       struct class_tally **classes)
{
	struct makeup *makeup = &filling->latest;

	/* While the probes are out, the thread is taken to go on as before. */
	if (filling->current.found ||
	    2 * (class_histogram_bytes(filling->current.hooked) + filling->current.between) >
		    bytes) {
		makeup_free(makeup);
		*makeup = filling->current;
		filling->current = (struct makeup){ 0 };
	}
	makeup_free(&filling->current);
	if (!makeup->found || !bytes)
		return bytes;

	double trusted =
		has_samples ? fmin(REACH * (double)makeup->searched / (double)makeup->between, 1)
			    : 1;
	double between = (double)makeup->between;
	struct class_tally *weights = NULL;
	/* Few windows hold the start of a large object, but all that small ones leave is theirs. */
	const struct class_tally *large =
		bytes_of(makeup->found, LARGE) > 0 ? makeup->found : makeup->hooked;
	double small = bytes_of(large, LARGE) > 0
			       ? fmin(bytes_of(makeup->found, SMALL) / (double)makeup->searched, 1)
			       : 1;

	class_histogram_merge(&weights, makeup->hooked);
	spread(&weights, makeup->found, SMALL, between * small);
	spread(&weights, large, LARGE, between * (1 - small));

	int64_t settled = class_histogram_bytes(weights) ? llround(trusted * (double)bytes) : 0;

	class_histogram_spread(classes, weights, settled);
	class_histogram_free(&weights);
	return bytes - settled;
}

void filling_free(struct filling *filling)
{
	makeup_free(&filling->current);
	makeup_free(&filling->latest);
}
