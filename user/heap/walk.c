// SPDX-License-Identifier: MIT
#include "user/heap/walk.h"

#include "user/util/system.h"

#define READ_BYTES (64 * KB)
#define WINDOW_BYTES (8 * KB)
#define LEAST_WINDOWS 8
#define FIRST_NS_PER_BYTE 0.5
/* A walk is sized from the speed of earlier ones, and stopped this far past its CPU budget. */
#define MOST_OVERRUN_NS (50 * MILLISECOND)

struct object_walk {
	struct objects *objects;
	struct visitor visitor;
	uint64_t random_state;
	int64_t deadline_ns; /* of this thread's CPU clock */
	uint64_t top;
	bool has_gaps;
	int64_t read;
	uint64_t start; /* of the buffer */
	uint64_t length;
	char buffer[READ_BYTES + OBJECT_HEAD_BYTES];
};

bool walker_init(struct walker *walker, const struct jvm *jvm, int percent, int64_t most_credit_ns)
{
	walker->percent = percent;
	walker->credit_ns = walker->most_credit_ns = most_credit_ns;
	walker->credited_ns = 0;
	walker->ns_per_byte = FIRST_NS_PER_BYTE;
	return objects_init(&walker->objects, jvm, walker->classes, COUNT(walker->classes));
}

static bool fill(struct object_walk *walk, uint64_t at, uint64_t end)
{
	if (clock_ns(CLOCK_THREAD_CPUTIME_ID) > walk->deadline_ns)
		return false;
	walk->start = at;
	walk->length = min64(READ_BYTES, (int64_t)(end - at));
	walk->read += (int64_t)walk->length;
	/* The last object's head may reach past what is committed. */
	return memory_read(
		walk->objects->jvm->memory, at, walk->buffer,
		min64((int64_t)walk->length + OBJECT_HEAD_BYTES, (int64_t)(walk->top - at)));
}

/*
 * Visits the objects that start between two addresses. Unless `aligned`, the first has to be
 * searched for. Returns where the next object starts, or 0 if that is unknown.
 */
static uint64_t walk_between(struct object_walk *walk, uint64_t at, uint64_t end, bool aligned)
{
	struct object object;

	for (bool follows = false; at < end; follows = aligned) {
		if (at - walk->start >= walk->length && !fill(walk, at, end)) {
			walk->has_gaps = true;
			walk->length = 0;
			return 0;
		}
		aligned = objects_parse(walk->objects, at, walk->buffer + (at - walk->start),
					!aligned, &object) &&
			  (uint64_t)object.size <= walk->top - at;
		walk->has_gaps |= !aligned;
		if (aligned)
			walk->visitor.visit(walk->visitor.context, at, &object, follows);
		at += aligned ? object.size : WORD;
	}
	return aligned ? at : 0;
}

static void enter(const struct object_walk *walk, const struct address_range *range, int64_t bytes)
{
	if (walk->visitor.enter)
		walk->visitor.enter(walk->visitor.context, range, bytes);
}

/* A random stride, since a fixed one could alias with a periodic allocation pattern. */
static uint64_t next_step(struct object_walk *walk, uint64_t stride)
{
	walk->random_state = walk->random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return WINDOW_BYTES + round_down((int64_t)((walk->random_state >> 16) %
						   (2 * (stride - WINDOW_BYTES) + WORD)),
					 WORD);
}

/* Only the first window starts at an object. The others are scanned for a known class pointer. */
static void walk_windows(struct object_walk *walk, const struct address_range *ranges, size_t count,
			 uint64_t stride)
{
	uint64_t offset = 0;

	for (const struct address_range *range = ranges; range < ranges + count; range++) {
		uint64_t next = range->start;

		walk->top = range->end;
		for (; offset < range->end - range->start; offset += next_step(walk, stride)) {
			uint64_t at = range->start + offset;
			uint64_t end = min64((int64_t)(at + WINDOW_BYTES), (int64_t)range->end);

			enter(walk, range, (int64_t)(end - at));
			next = walk_between(walk, next >= at ? next : at, end, next >= at);
		}
		offset -= range->end - range->start;
	}
}

enum walked walker_walk(struct walker *walker, const struct address_range *ranges, size_t count,
			struct visitor visitor)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct object_walk walk = { &walker->objects, visitor, now_ns };
	int64_t size = 0;

	walker->credit_ns =
		min64(walker->credit_ns + (now_ns - walker->credited_ns) / 100 * walker->percent,
		      walker->most_credit_ns);
	walker->credited_ns = now_ns;
	walk.deadline_ns = cpu_ns + walker->credit_ns + MOST_OVERRUN_NS;
	for (size_t i = 0; i < count; i++)
		size = known_sum(size, plausible(ranges[i].end - ranges[i].start));
	if (walker->credit_ns <= 0 || !known(size))
		return WALKED_NOTHING;

	int64_t windows =
		max64((int64_t)((double)walker->credit_ns / walker->ns_per_byte) / WINDOW_BYTES,
		      LEAST_WINDOWS);
	bool all = windows * WINDOW_BYTES >= size;

	for (size_t i = 0; all && i < count; i++) {
		walk.top = ranges[i].end;
		enter(&walk, &ranges[i], (int64_t)(walk.top - ranges[i].start));
		walk_between(&walk, ranges[i].start, walk.top, true);
	}

	if (!all)
		walk_windows(&walk, ranges, count, round_down(size / windows, WORD));
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	walker->credit_ns -= cpu_ns;
	if (walk.read >= LEAST_WINDOWS * WINDOW_BYTES)
		walker->ns_per_byte +=
			((double)cpu_ns / (double)walk.read - walker->ns_per_byte) / 4;
	return all && !walk.has_gaps ? WALKED_ALL : WALKED_SOME;
}
