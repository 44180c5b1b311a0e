// SPDX-License-Identifier: MIT
#include "user/jvm/survivors.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/system.h"
#include "user/jvm/heap.h"

#define READ_BYTES (32 * KB)
#define WINDOW_BYTES (8 * KB)
#define LEAST_WINDOWS 8
/* The longest that one sample may hold up the event loop. */
#define MOST_CREDIT_NS (10 * MILLISECOND)
#define FIRST_NS_PER_BYTE 0.5

struct walk {
	struct survivors *survivors;
	uint64_t top;
	int64_t bytes[AGES];
	int64_t read;
	uint64_t start; /* of the buffer */
	uint64_t length;
	char buffer[READ_BYTES + OBJECT_HEAD_BYTES];
};

struct survivors *survivors_open(const struct jvm *jvm)
{

	struct survivors *survivors =
		jvm->facts.collector == COLLECTOR_PARALLEL ? calloc(1, sizeof(*survivors)) : NULL;

	if (!survivors || !objects_init(&survivors->objects, jvm)) {
		free(survivors);
		return NULL;
	}
	survivors->ns_per_byte = FIRST_NS_PER_BYTE;
	return survivors;
}

static bool parse_at(struct walk *walk, uint64_t at, uint64_t end, bool known_only,
		     struct object *object)
{
	struct objects *objects = &walk->survivors->objects;

	if (at - walk->start >= walk->length) {
		walk->start = at;
		walk->length = min64(READ_BYTES, (int64_t)(end - at));
		walk->read += (int64_t)walk->length;
		/* The last object's head may reach past what is committed. */
		if (!process_read(&objects->jvm->process, at, walk->buffer,
				  min64((int64_t)walk->length + OBJECT_HEAD_BYTES,
					(int64_t)(walk->top - at))))
			return false;
	}
	return objects_parse(objects, at, walk->buffer + (at - walk->start), known_only, object) &&
	       (uint64_t)object->size <= walk->top - at;
}

/*
 * Counts the objects that start between two addresses, each with its whole size. Unless `aligned`,
 * the first has to be searched for. Returns where the next object starts, or 0 if that is unknown.
 */
static uint64_t walk_between(struct walk *walk, uint64_t at, uint64_t end, bool aligned)
{
	int age = 0;

	while (at < end) {
		struct object object;

		aligned = parse_at(walk, at, end, !aligned, &object);
		if (!aligned) {
			at += WORD;
			continue;
		}
		/* Neighbours were mostly allocated together. Filler has age 0, and drops out. */
		age = (int)known_or(object.age, age);
		walk->bytes[age] += object.size;
		at += object.size;
	}
	return aligned ? at : 0;
}

static void walk_windows(struct walk *walk, uint64_t bottom, int64_t windows)
{
	uint64_t stride = round_down((int64_t)(walk->top - bottom) / windows, WORD);
	uint64_t next = bottom;

	for (int64_t i = 0; i < windows; i++) {
		/* The first window teaches the classes by which the others find their footing. */
		uint64_t at = bottom + i * stride;

		next = next >= at ? walk_between(walk, next, at + WINDOW_BYTES, true)
				  : walk_between(walk, at, at + WINDOW_BYTES, false);
	}
}

static bool is_current(const struct survivors *survivors, int64_t collections)
{
	return heap_collections(survivors->objects.jvm) == collections;
}

struct age_table survivors_sample(struct survivors *survivors, int64_t collections)
{
	const struct jvm *jvm = survivors->objects.jvm;
	struct age_table ages = { 0 };
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	survivors->credit_ns = min64(survivors->credit_ns + (now_ns - survivors->last_ns) / 100 *
								    SURVIVORS_BUDGET_PERCENT,
				     MOST_CREDIT_NS);
	survivors->last_ns = now_ns;
	if (survivors->credit_ns <= 0 || !is_current(survivors, collections))
		return ages;

	int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct extent from = heap_extent(jvm, heap_spaces(jvm).from);
	uint64_t bottom = from.bottom;
	struct walk walk = { survivors, from.top };
	int64_t size = plausible(walk.top - bottom);
	int64_t windows = max64((int64_t)((double)survivors->credit_ns / survivors->ns_per_byte) /
					WINDOW_BYTES,
				LEAST_WINDOWS);

	if (!bottom || !known(size))
		return ages;
	if (windows * WINDOW_BYTES >= size)
		walk_between(&walk, bottom, walk.top, true);
	else
		walk_windows(&walk, bottom, windows);
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	survivors->credit_ns -= cpu_ns;
	if (walk.read >= LEAST_WINDOWS * WINDOW_BYTES)
		survivors->ns_per_byte +=
			((double)cpu_ns / (double)walk.read - survivors->ns_per_byte) / 4;

	/* The space's size is known exactly, so the sample only has to give the shares. */
	int64_t seen = 0;

	for (int age = 0; age < AGES; age++)
		seen += walk.bytes[age];
	ages.known = (seen || !size) && is_current(survivors, collections);
	for (int age = 1; seen && age < AGES; age++)
		ages.bytes[age] = llround((double)walk.bytes[age] * (double)size / (double)seen);
	return ages;
}
