// SPDX-License-Identifier: MIT
#include "user/source/census.h"

#include <errno.h>
#include <math.h>

#include "model/release.h"
#include "user/base/text.h"
#include "user/jvm/heap.h"
#include "user/jvm/regions.h"
#include "user/source/tallies.h"

#define MOST_CREDIT_NS (250 * MILLISECOND)
#define RECENT_CLASSES 1024
#define LEAST_COPY_BUFFER (2 * KB)

enum filler {
	NEVER_FILLER,
	ALWAYS_FILLER,
	MAYBE_FILLER, /* before filler had classes of its own */
};

struct recent_class {
	struct class_tally *sum;
	enum filler filler;
};

/* One reading. */
struct count {
	const struct census *census;
	struct class_tally *tallies;
	struct recent_class recent[RECENT_CLASSES];
	int least_age;
	int64_t seen;
	int64_t filler;
	int last_age;
	uint64_t buffer_start; /* of the copy buffer that the walk is in, as far as is known */
	int64_t buffer_bytes;  /* of the one before */
};

struct census {
	const struct jvm *jvm;
	struct walker walker;
	struct regions regions;
	int64_t regions_as_of; /* the JVM's count of collections; UNKNOWN: as of no one moment */
	int64_t buffer_bytes;  /* of Parallel's copy buffers; else 0 */
	struct count count;
};

static enum filler filler_of(const struct jvm *jvm, const char *name)
{
	/* Some releases misspell the array's name with a leading L. */
	if (text_starts(name + (*name == 'L'), "jdk.internal.vm.Filler"))
		return ALWAYS_FILLER;
	if (jvm->facts.collector < COLLECTOR_PARALLEL ||
	    !release_has(jvm->facts.jdk, FILLER_IS_PLAIN))
		return NEVER_FILLER;
	return !strcmp(name, "int[]") || !strcmp(name, "java.lang.Object") ? MAYBE_FILLER
									   : NEVER_FILLER;
}

static bool ends_range(const struct census *census, uint64_t end)
{
	for (size_t i = 0; i < census->regions.filled_count; i++)
		if (census->regions.filled[i].end == end)
			return true;
	return false;
}

/*
 * Each copy buffer ends in filler, which has age 0. Parallel's buffers are of one known size. G1's
 * are of one size in a pause; and an object of age 0 among older ones was not promoted with them.
 */
static bool ends_buffer(struct count *count, uint64_t address, const struct object *object)
{
	const struct census *census = count->census;
	uint64_t end = address + object->size;
	int64_t bytes = (int64_t)(end - count->buffer_start);
	bool is_end = bytes == (census->buffer_bytes ?: count->buffer_bytes) &&
		      bytes >= LEAST_COPY_BUFFER && bytes > object->size;

	if (!census->buffer_bytes || bytes > census->buffer_bytes) {
		is_end |= count->last_age > 0 || ends_range(census, end);
		count->buffer_bytes = bytes;
		count->buffer_start = is_end || !census->buffer_bytes ? end : count->buffer_start;
	} else if (is_end) {
		count->buffer_start = end;
	}
	return is_end;
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct count *count = context;
	const struct jvm *jvm = count->census->jvm;
	struct recent_class *class = &count->recent[object->class / WORD % RECENT_CLASSES];

	if (!follows)
		count->buffer_start = address;
	count->seen += object->size;
	if (!class->sum || class->sum->key.class != object->class) {
		class->sum = tallies_find(&count->tallies, jvm, SHARE_PROMOTED, object->class);
		if (!class->sum)
			return;
		class->sum->objects = known_or(class->sum->objects, 0);
		class->filler = filler_of(jvm, class->sum->name);
	}
	/* Parallel copies a large object outside its buffers. */
	if (address == count->buffer_start && object->size > count->census->buffer_bytes / 2 &&
	    count->census->buffer_bytes)
		count->buffer_start += object->size;
	else if (class->filler == MAYBE_FILLER && !object->age &&
		 ends_buffer(count, address, object))
		class = NULL;
	if (!class || class->filler == ALWAYS_FILLER) {
		count->filler += object->size;
		return;
	}
	count->last_age = (int)known_or(object->age, count->last_age);
	if (count->last_age >= count->least_age) {
		class->sum->bytes += object->size;
		class->sum->objects++;
	}
}

static void scale(struct count *count, double factor)
{
	for (struct class_tally *sum = count->tallies; sum; sum = sum->hh.next) {
		sum->bytes = llround((double)sum->bytes * factor);
		sum->objects = llround((double)sum->objects * factor);
	}
	count->filler = llround((double)count->filler * factor);
}

static enum method read_ranges(struct census *census, const struct range *ranges, size_t count)
{
	enum walked walked = walker_walk(&census->walker, ranges, count,
					 (struct visitor){ visit, &census->count });
	double bytes = 0;

	if (walked == WALKED_ALL)
		return METHOD_READ;
	if (!census->count.seen)
		return METHOD_SKIPPED;
	for (size_t i = 0; i < count; i++)
		bytes += (double)(ranges[i].end - ranges[i].start);
	scale(&census->count, bytes / (double)census->count.seen);
	return METHOD_READ_IN_PART;
}

/* Only a full collection moves what lies in old. */
static enum method read_old(struct census *census, const struct collection *gc)
{
	uint64_t bottom = heap_extent(census->jvm, heap_spaces(census->jvm).old).bottom;
	struct range range = { bottom + gc->before.old, bottom + gc->after.old };

	if (heap_full_collections(census->jvm) != gc->full_number)
		return METHOD_OVERTAKEN;

	enum method method = read_ranges(census, &range, 1);

	return heap_full_collections(census->jvm) == gc->full_number ? method : METHOD_OVERTAKEN;
}

static enum method read_due(struct census *census, const struct collection *gc)
{
	struct extent from = heap_extent(census->jvm, heap_spaces(census->jvm).from);

	if (heap_collections(census->jvm) != gc->number)
		return METHOD_OVERTAKEN;
	census->count.least_age = (int)max64(gc->threshold, 1);

	enum method method = read_ranges(census, &(struct range){ from.bottom, from.top }, 1);

	return heap_collections(census->jvm) == gc->number ? method : METHOD_OVERTAKEN;
}

static void look_at_regions(struct census *census)
{
	int64_t number = heap_collections(census->jvm);

	census->regions_as_of = !heap_is_collecting(census->jvm) &&
						regions_refresh(&census->regions, census->jvm) &&
						heap_collections(census->jvm) == number
					? number
					: UNKNOWN;
}

static enum method read_regions(struct census *census, const struct collection *gc,
				int64_t was_as_of)
{
	const struct regions *regions = &census->regions;

	if (was_as_of != gc->number - 1 || census->regions_as_of != gc->number)
		return METHOD_OVERTAKEN;

	enum method method = read_ranges(census, regions->filled, regions->filled_count);

	return heap_collections(census->jvm) == gc->number ? method : METHOD_OVERTAKEN;
}

void census_take(struct census *census, const struct observation *observation, struct sink sink)
{
	const struct collection *gc = &observation->gc;
	enum collector collector = census->jvm->facts.collector;
	struct observation sent = { OBSERVED_READING, observation->time_ns,
				    observation->uptime_ns };
	struct reading *reading = &sent.reading;
	int64_t was_as_of = census->regions_as_of;

	if (collector == COLLECTOR_G1)
		look_at_regions(census);
	/* A cleanup frees regions without being counted, so they must be seen before the next
	 * pause. */
	if (collector == COLLECTOR_G1 && census->regions_as_of != gc->number)
		census->regions_as_of = gc_copies_young(gc) ? census->regions_as_of : UNKNOWN;
	if (!gc_copies_young(gc) || gc->outcome == OUTCOME_REFUSED)
		return;
	/* Classes may have been unloaded. */
	objects_forget(&census->walker.objects);
	census->count = (struct count){ census };
	*reading = (struct reading){ METHOD_SKIPPED, UNKNOWN, gc->promoted, UNKNOWN, UNKNOWN };
	if (gc->outcome == OUTCOME_FAILED)
		reading->method = METHOD_OVERTAKEN;
	else if (known(gc->promoted))
		reading->method = collector == COLLECTOR_G1    ? read_regions(census, gc, was_as_of)
				  : collector == COLLECTOR_CMS ? read_due(census, gc)
							       : read_old(census, gc);
	if (reading->method <= METHOD_READ_IN_PART) {
		reading->filler = census->count.filler;
		tallies_send(census->count.tallies, observation, sink);
	}
	tallies_free(&census->count.tallies);
	sink.take(sink.context, &sent);
}

int census_open(struct census **opened, const struct jvm *jvm, struct fault *fault)
{
	if (!collector_is_modelled(jvm->facts.collector))
		return fail(fault, ENOTSUP,
			    "JVM %d runs %s: promoted objects can be read on Serial, CMS, Parallel "
			    "and G1",
			    jvm->process.pid, collector_name(jvm->facts.collector));

	struct census *census = calloc(1, sizeof(*census));

	if (!census || !walker_init(&census->walker, jvm, CENSUS_BUDGET_PERCENT, MOST_CREDIT_NS)) {
		free(census);
		return fail(fault, ENOTSUP, "cannot read the objects of JVM %d", jvm->process.pid);
	}
	census->jvm = jvm;
	if (jvm->facts.collector == COLLECTOR_PARALLEL)
		census->buffer_bytes = known_or(flags_number(&jvm->flags, "OldPLABSize"), 0) * WORD;
	if (jvm->facts.collector == COLLECTOR_G1)
		look_at_regions(census);
	*opened = census;
	return 0;
}

void census_close(struct census *census)
{
	if (census)
		regions_free(&census->regions);
	free(census);
}
