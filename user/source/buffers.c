// SPDX-License-Identifier: MIT
#include "user/source/buffers.h"

#include <math.h>

#include "user/base/text.h"
#include "user/jvm/heap.h"
#include "user/jvm/walk.h"

#define BUDGET_PERCENT 5
/* A longer reading would often be overtaken. */
#define MOST_CREDIT_NS (2 * MILLISECOND)
#define MOST_RANGES 1024
#define LESSON_BYTES (256 * KB)
#define LESSON_EVERY 8
#define LARGE_BYTES (2 * KB)
/* Readings speak for this many times the bytes of the drains in which they were made. */
#define REACH 3

/* A makeup's tallies are kept apart by this. */
enum size {
	SMALL,
	LARGE,
};

struct buffers {
	const struct jvm *jvm;
	struct walker walker;
	int64_t unloaded;	   /* the JVM's count of classes, when ours were forgotten */
	size_t walks;		   /* since then */
	struct class_tally *names; /* the same */
	uint64_t collections;	   /* that the JVM had begun when the ranges were filled */
	size_t drains;
	size_t count;
	struct range ranges[MOST_RANGES];
	struct filling *owners[MOST_RANGES];
	/* Of one reading */
	struct filling *owner;

	struct class_tally *seen; /* by class, and by its owner's address plus its enum size */
	struct class_tally *recent[256];
};

struct buffers *buffers_open(const struct jvm *jvm)
{
	struct buffers *buffers =
		jvm->facts.collector != COLLECTOR_SHENANDOAH ? calloc(1, sizeof(*buffers)) : NULL;

	if (buffers && walker_init(&buffers->walker, jvm, BUDGET_PERCENT, MOST_CREDIT_NS)) {
		buffers->jvm = jvm;
		return buffers;
	}
	free(buffers);
	return NULL;
}

void buffers_close(struct buffers *buffers)
{
	if (buffers)
		tallies_free(&buffers->names);
	free(buffers);
}

/* The name goes along, since the class or the JVM may be gone by the time that it is shown. */
static void add(struct class_tally **table, int64_t kind, uint64_t class, const char *name,
		double bytes)
{
	struct class_tally *sum = tallies_find(table, NULL, kind, class);

	if (!sum)
		return;
	if (!sum->name[0])
		TEXT_COPY(sum->name, name);
	tally(&sum->bytes, llround(bytes));
}

static void offer(struct buffers *buffers, struct filling *filling, int64_t bytes)
{
	if (filling->collections != buffers->collections)
		buffers->count = 0;
	buffers->collections = filling->collections;
	if (buffers->count == MOST_RANGES)
		return;
	buffers->owners[buffers->count] = filling;
	buffers->ranges[buffers->count++] =
		(struct range){ filling->cursor, filling->cursor + bytes };
}

void buffers_take(struct buffers *buffers, struct filling *filling,
		  const struct jgc_alloc_event *event, const char *class, int64_t between)
{
	int64_t bytes = plausible(event->bytes);

	if (!known(between) || event->collections != filling->collections ||
	    filling->cursor + between > filling->end)
		filling->cursor = filling->end = 0;
	else if (between)
		offer(buffers, filling, between);
	filling->cursor += known_or(between, 0);
	if (filling->drain != buffers->drains)
		filling->lately = filling->covered = 0;
	filling->drain = buffers->drains;
	tally(&filling->lately, between);
	tally(&filling->current.between, between);
	if (!known(bytes))
		return;
	add(&filling->current.hooked, bytes > LARGE_BYTES, event->class, class, (double)bytes);
	if (event->kind == JGC_NEW_BUFFER) {
		filling->cursor = event->object + bytes;
		filling->end = event->object + plausible(event->buffer_bytes);
		filling->collections = event->collections;
	}
}

static void enter(void *context, const struct range *range, int64_t bytes)
{
	struct buffers *buffers = context;

	buffers->owner = buffers->owners[range - buffers->ranges];
	buffers->owner->covered += bytes;
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct buffers *buffers = context;
	struct class_tally **sum = &buffers->recent[object->class / WORD % COUNT(buffers->recent)];
	intptr_t kind = (intptr_t)buffers->owner + (object->size > LARGE_BYTES);

	(void)address, (void)follows;
	if (!*sum || (*sum)->key.class != object->class || (*sum)->key.kind != kind)
		*sum = tallies_find(&buffers->seen, NULL, kind, object->class);
	if (*sum)
		(*sum)->bytes += object->size;
}

static void pass_by(void *context, uint64_t address, const struct object *object, bool follows)
{
	(void)context, (void)address, (void)object, (void)follows;
}

/* A window finds its footing by classes that are known, and the start of a buffer teaches them. */
static void learn_classes(struct buffers *buffers)
{
	const struct jvm *jvm = buffers->jvm;
	struct range lesson = buffers->ranges[buffers->walks % buffers->count];
	int64_t unloaded = process_number(
		&jvm->process, counters_address(&jvm->counters, "java.cls.unloadedClasses"), WORD);

	if (known(unloaded) ? unloaded != buffers->unloaded
			    : buffers->walks > LESSON_EVERY * LESSON_EVERY) {
		objects_forget(&buffers->walker.objects);
		tallies_free(&buffers->names);
		buffers->unloaded = unloaded;
		buffers->walks = 0;
	}
	lesson.end = lesson.start + min64((int64_t)(lesson.end - lesson.start), LESSON_BYTES);
	if (buffers->walks++ % LESSON_EVERY == 0 || buffers->walks < LESSON_EVERY / 2)
		walker_walk(&buffers->walker, &lesson, 1, (struct visitor){ pass_by });
}

static bool is_current(const struct buffers *buffers)
{
	return heap_collections(buffers->jvm) == (int64_t)buffers->collections;
}

/* What was read of a thread stands for all that it allocated since the last drain. */
static void keep_reading(struct buffers *buffers)
{
	for (const struct class_tally *sum = buffers->seen; sum; sum = sum->hh.next) {
		struct filling *owner = (struct filling *)(sum->key.kind & ~LARGE);
		const struct class_tally *class =
			tallies_find(&buffers->names, buffers->jvm, 0, sum->key.class);

		add(&owner->current.found, sum->key.kind & LARGE, sum->key.class,
		    class ? class->name : "",
		    (double)sum->bytes * (double)owner->lately / (double)owner->covered);
	}
	for (struct filling **owner = buffers->owners; owner < buffers->owners + buffers->count;
	     owner++) {
		tally(&(*owner)->current.searched, (*owner)->covered ? (*owner)->lately : 0);
		(*owner)->covered = 0;
	}
}

void buffers_read(struct buffers *buffers)
{
	if (buffers->count && is_current(buffers)) {
		learn_classes(buffers);
		memset(buffers->recent, 0, sizeof(buffers->recent));

		walker_walk(&buffers->walker, buffers->ranges, buffers->count,
			    (struct visitor){ visit, buffers, enter });
		if (is_current(buffers))
			keep_reading(buffers);
		tallies_free(&buffers->seen);
	}
	buffers->drains++;
	buffers->count = 0;
}

static double bytes_of(const struct class_tally *table, enum size size)
{
	double bytes = 0;

	for (; table; table = table->hh.next)
		bytes += table->key.kind == size ? (double)table->bytes : 0;
	return bytes;
}

static void spread(struct class_tally **tallies, const struct class_tally *table, enum size size,
		   double bytes)
{
	double weights = bytes_of(table, size);

	for (; table; table = table->hh.next)
		if (table->key.kind == size && table->bytes)
			add(tallies, SHARE_CLASS, table->key.class, table->name,
			    bytes * (double)table->bytes / weights);
}

static void makeup_free(struct makeup *makeup)
{
	tallies_free(&makeup->hooked);
	tallies_free(&makeup->found);
	*makeup = (struct makeup){ 0 };
}

double filling_settle(struct filling *filling, int64_t bytes, struct class_tally **tallies)
{
	struct makeup *makeup = &filling->latest;

	/* While the probes are out, the thread is taken to go on as before. */
	if (filling->current.found ||
	    2 * (tallies_bytes(filling->current.hooked) + filling->current.between) > bytes) {
		makeup_free(makeup);
		*makeup = filling->current;
		filling->current = (struct makeup){ 0 };
	}
	makeup_free(&filling->current);
	if (!makeup->found || !bytes)
		return 1;

	double trusted = fmin(REACH * (double)makeup->searched / (double)makeup->between, 1);
	double each =
		trusted * (double)bytes / (double)(tallies_bytes(makeup->hooked) + makeup->between);
	double between = each * (double)makeup->between;
	/* Few windows hold the start of a large object, but all that small ones leave is theirs. */
	const struct class_tally *large =
		bytes_of(makeup->found, LARGE) > 0 ? makeup->found : makeup->hooked;
	double small = bytes_of(large, LARGE) > 0
			       ? fmin(bytes_of(makeup->found, SMALL) / (double)makeup->searched, 1)
			       : 1;

	for (enum size size = SMALL; size <= LARGE; size++)
		spread(tallies, makeup->hooked, size, each * bytes_of(makeup->hooked, size));
	spread(tallies, makeup->found, SMALL, between * small);
	spread(tallies, large, LARGE, between * (1 - small));
	return 1 - trusted;
}

void filling_free(struct filling *filling)
{
	makeup_free(&filling->current);
	makeup_free(&filling->latest);
}
