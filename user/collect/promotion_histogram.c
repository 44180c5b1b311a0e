// SPDX-License-Identifier: MIT
#include "user/collect/promotion_histogram.h"

#include <unistd.h>

#include "model/policy/release.h"
#include "user/collect/class_lookup.h"
#include "user/heap/g1_regions.h"
#include "user/heap/layout.h"
#include "user/util/text.h"

#define MOST_CREDIT_NS (250 * MILLISECOND)
#define LEAST_PLAB_BYTES (2 * KB)
/* For a pause that is under way at the start. */
#define MOST_WAITS 100
#define WAIT_US 2000

enum filler {
	NEVER_FILLER = 1,
	ALWAYS_FILLER,
	MAYBE_FILLER, /* before filler had classes of its own */
};

/* One reading. */
struct promoted_count {
	const struct promotion_histogram *histogram;
	struct class_cache classes; /* each with its enum filler as the note */
	int least_age;
	int64_t seen;
	int64_t filler;
	int last_age;
	uint64_t plab_start; /* of the PLAB that the walk is in, as far as is known */
	int64_t plab_bytes;  /* of the one before */
};

/* A young collection whose reading has not been sent. */
struct pending {
	int64_t time_ns;
	int64_t uptime_ns;
	int64_t promoted;
};

struct promotion_histogram {
	const struct jvm *jvm;
	struct walker walker;
	struct g1_regions regions;
	int64_t number;	      /* the JVM's count of collections, as far as they have been taken */
	int64_t first_number; /* the same, when the regions were first accepted */
	bool has_baseline;    /* since the regions were accepted, only `pending` has added to old */
	struct sink sink;
	struct pending pending[PROMOTION_HISTOGRAM_MOST_PENDING];
	size_t pending_count;
	int64_t plab_bytes; /* OldPLABSize on Parallel; else 0 */
	struct promoted_count count;
};

static enum filler filler_of(const struct jvm *jvm, const char *name)
{
	/* Some releases misspell the array's name with a leading L. */
	if (text_starts(name + (*name == 'L'), "jdk.internal.vm.Filler"))
		return ALWAYS_FILLER;
	if (traits_of(&jvm->identity)->has_defnew ||
	    !release_has(jvm->identity.jdk, FILLER_IS_PLAIN))
		return NEVER_FILLER;
	return !strcmp(name, "int[]") || !strcmp(name, "java.lang.Object") ? MAYBE_FILLER
									   : NEVER_FILLER;
}

static bool ends_range(const struct promotion_histogram *histogram, uint64_t end)
{
	for (size_t i = 0; i < histogram->regions.filled_count; i++)
		if (histogram->regions.filled[i].end == end)
			return true;
	return false;
}

/*
 * Each PLAB ends in a filler object, which has age 0. Parallel's PLABs have one known size. G1's
 * have one size within a pause; and an object of age 0 after older ones was not promoted with them.
 */
static bool ends_plab(struct promoted_count *count, uint64_t address, const struct object *object)
{
	const struct promotion_histogram *histogram = count->histogram;
	uint64_t end = address + object->size;
	int64_t bytes = (int64_t)(end - count->plab_start);
	bool is_end = bytes == (histogram->plab_bytes ?: count->plab_bytes) &&
		      bytes >= LEAST_PLAB_BYTES && bytes > object->size;

	if (!histogram->plab_bytes || bytes > histogram->plab_bytes) {
		is_end |= count->last_age > 0 || ends_range(histogram, end);
		count->plab_bytes = bytes;
		count->plab_start = is_end || !histogram->plab_bytes ? end : count->plab_start;
	} else if (is_end) {
		count->plab_start = end;
	}
	return is_end;
}

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	struct promoted_count *count = context;
	const struct jvm *jvm = count->histogram->jvm;
	struct cached_class *class =
		class_cache_get(&count->classes, object->class, SHARE_PROMOTED, 0);

	if (!follows)
		count->plab_start = address;
	count->seen += object->size;
	if (!class)
		return;
	if (!class->note) {
		if (!known(class->sum->objects))
			klass_name(&jvm->vmstructs, object->class, class->sum->name,
				   CLASS_NAME_BYTES);
		class->sum->objects = known_or(class->sum->objects, 0);
		class->note = filler_of(jvm, class->sum->name);
	}
	/* Parallel copies a large object outside its PLABs. */
	if (address == count->plab_start && object->size > count->histogram->plab_bytes / 2 &&
	    count->histogram->plab_bytes)
		count->plab_start += object->size;
	else if (class->note == MAYBE_FILLER && !object->age && ends_plab(count, address, object))
		class = NULL;
	if (!class || class->note == ALWAYS_FILLER) {
		count->filler += object->size;
		return;
	}
	count->last_age = (int)known_or(object->age, count->last_age);
	if (count->last_age >= count->least_age) {
		class->sum->bytes += object->size;
		class->sum->objects++;
	}
}

static enum method read_ranges(struct promotion_histogram *histogram,
			       const struct address_range *ranges, size_t count)
{
	struct visitor visitor = { visit, &histogram->count };

	/* Classes may have been unloaded. */
	objects_forget(&histogram->walker.objects);
	if (walker_walk(&histogram->walker, ranges, count, visitor) == WALKED_ALL)
		return METHOD_READ;
	return histogram->count.seen ? METHOD_READ_IN_PART : METHOD_SKIPPED;
}

/* Sends the count, scaled so that the objects that were seen amount to `bytes`. */
static void send_reading(struct promotion_histogram *histogram, const struct pending *gc,
			 enum method method, int64_t bytes)
{
	const struct promoted_count *count = &histogram->count;
	struct observation sent = { OBSERVED_READING, gc->time_ns, gc->uptime_ns };
	struct division division = { bytes, count->seen };
	bool is_read = method == METHOD_READ || method == METHOD_READ_IN_PART;
	int64_t filler = is_read ? division_next(&division, count->filler) : UNKNOWN;

	if (is_read)
		class_histogram_send(count->classes.table, &division, &sent, histogram->sink);
	sent.reading = (struct reading){ method, UNKNOWN, gc->promoted, filler, UNKNOWN };
	histogram->sink.take(histogram->sink.context, &sent);
}

/* Collections that were read together each get their part of the count. */
static void send_pending(struct promotion_histogram *histogram, enum method method)
{
	for (size_t i = 0; i < histogram->pending_count; i++)
		send_reading(histogram, &histogram->pending[i], method,
			     histogram->pending[i].promoted);
	histogram->pending_count = 0;
}

/* Only a full collection moves what lies in old. */
static enum method read_old(struct promotion_histogram *histogram, const struct collection *gc)
{
	const struct jvm *jvm = histogram->jvm;
	uint64_t bottom = heap_layout_extent(jvm, heap_layout_spaces(jvm).old).bottom;
	struct address_range range = { bottom + gc->before.old, bottom + gc->after.old };

	if (heap_layout_full_collections(jvm) != gc->full_number)
		return METHOD_OVERTAKEN;

	enum method method = read_ranges(histogram, &range, 1);

	return heap_layout_full_collections(jvm) == gc->full_number ? method : METHOD_OVERTAKEN;
}

/*
 * CMS promotes into free lists, which cannot be walked. So this counts the survivors that have
 * reached the tenuring threshold instead. `bytes` becomes the size of the survivor space.
 */
static enum method read_survivors(struct promotion_histogram *histogram,
				  const struct collection *gc, int64_t *bytes)
{
	struct extent from =
		heap_layout_extent(histogram->jvm, heap_layout_spaces(histogram->jvm).from);

	if (heap_layout_collections(histogram->jvm) != gc->number)
		return METHOD_OVERTAKEN;
	histogram->count.least_age = (int)max64(gc->threshold, 1);
	*bytes = known_or(plausible(from.top - from.bottom), 0);

	enum method method =
		read_ranges(histogram, &(struct address_range){ from.bottom, from.top }, 1);

	return heap_layout_collections(histogram->jvm) == gc->number ? method : METHOD_OVERTAKEN;
}

static bool is_between_pauses(const struct promotion_histogram *histogram)
{
	return !heap_layout_is_collecting(histogram->jvm) &&
	       heap_layout_collections(histogram->jvm) == histogram->number;
}

/* Fails if the JVM has begun a collection that has not been taken yet. */
static bool accept_regions(struct promotion_histogram *histogram)
{
	if (!is_between_pauses(histogram) ||
	    !g1_regions_read(&histogram->regions, histogram->jvm) || !is_between_pauses(histogram))
		return false;
	g1_regions_accept(&histogram->regions, histogram->jvm);
	return true;
}

/* Young collections that run meanwhile only add to old, and leave what is being read in place. */
static enum method read_regions(struct promotion_histogram *histogram, int64_t full_number)
{
	struct g1_regions *regions = &histogram->regions;
	enum method method = read_ranges(histogram, regions->filled, regions->filled_count);
	int64_t promoted = 0;

	if (heap_layout_full_collections(histogram->jvm) != full_number ||
	    (!is_between_pauses(histogram) && !(g1_regions_read(regions, histogram->jvm) &&
						g1_regions_hold_filled(regions, histogram->jvm))))
		return METHOD_OVERTAKEN;
	for (size_t i = 0; i < histogram->pending_count; i++)
		add_known(&promoted, histogram->pending[i].promoted);
	if (method != METHOD_READ || !promoted)
		return method;
	if (!histogram->count.seen)
		return METHOD_OVERTAKEN;
	return histogram->pending_count == 1 && histogram->count.seen == promoted
		       ? METHOD_READ
		       : METHOD_READ_IN_PART;
}

static bool is_readable(const struct collection *gc)
{
	return gc->outcome != OUTCOME_FAILED && known(gc->promoted);
}

static enum method why_unreadable(const struct collection *gc)
{
	return gc->outcome == OUTCOME_FAILED ? METHOD_OVERTAKEN : METHOD_SKIPPED;
}

/*
 * The tops of G1's regions are only valid between pauses. If the next pause has already begun, a
 * collection stays pending, and is read together with the later ones.
 */
static void take_regions(struct promotion_histogram *histogram, const struct collection *gc,
			 const struct pending *own)
{
	bool is_young = gc_copies_young(gc);
	bool follows = !is_young || gc->number == histogram->number + 1;

	if (is_young && known(gc->number) && gc->number <= histogram->first_number)
		return;
	/* Not every JDK counts remark and cleanup pauses. */
	histogram->number = max64(histogram->number, gc->number);
	if (!follows || gc->kind == GC_FULL || (is_young && !is_readable(gc)) ||
	    histogram->pending_count == PROMOTION_HISTOGRAM_MOST_PENDING) {
		send_pending(histogram, METHOD_OVERTAKEN);
		histogram->has_baseline = false;
	}
	if (is_young && !histogram->has_baseline)
		send_reading(histogram, own,
			     is_readable(gc) ? METHOD_OVERTAKEN : why_unreadable(gc), 0);
	else if (is_young)
		histogram->pending[histogram->pending_count++] = *own;

	int64_t full_number = heap_layout_full_collections(histogram->jvm);

	if (!accept_regions(histogram))
		return;
	histogram->has_baseline = true;
	if (histogram->pending_count)
		send_pending(histogram, read_regions(histogram, full_number));
}

static void take_young(struct promotion_histogram *histogram, const struct collection *gc,
		       const struct pending *own)
{
	bool has_free_lists = traits_of(&histogram->jvm->identity)->has_free_lists;
	int64_t bytes = gc->promoted;
	enum method method = !is_readable(gc) ? why_unreadable(gc)
			     : has_free_lists ? read_survivors(histogram, gc, &bytes)
					      : read_old(histogram, gc);

	send_reading(histogram, own, method, bytes);
}

void promotion_histogram_take(struct promotion_histogram *histogram,
			      const struct observation *observation, struct sink sink)
{
	const struct collection *gc = &observation->gc;
	struct pending own = { observation->time_ns, observation->uptime_ns, gc->promoted };

	histogram->sink = sink;
	histogram->count = (struct promoted_count){ histogram };
	if (traits_of(&histogram->jvm->identity)->shares_regions)
		take_regions(histogram, gc, &own);
	else if (gc_copies_young(gc) && gc->outcome != OUTCOME_REFUSED)
		take_young(histogram, gc, &own);
	class_histogram_free(&histogram->count.classes.table);
}

/* Collections up to this point get no reading. */
static void accept_first_regions(struct promotion_histogram *histogram)
{
	for (int waits = 0; !histogram->has_baseline && waits < MOST_WAITS; waits++) {
		if (waits)
			usleep(WAIT_US);
		histogram->number = heap_layout_collections(histogram->jvm);
		histogram->has_baseline = accept_regions(histogram);
	}
	histogram->first_number = histogram->has_baseline ? histogram->number : UNKNOWN;
}

int promotion_histogram_open(struct promotion_histogram **opened, const struct jvm *jvm,
			     struct fault *fault)
{
	if (!traits_of(&jvm->identity)->copies_young)
		return fail(fault, ENOTSUP,
			    "JVM %d runs %s: promoted objects can be read on Serial, CMS, Parallel "
			    "and G1",
			    jvm->process.pid, traits_of(&jvm->identity)->name);

	struct promotion_histogram *histogram = calloc(1, sizeof(*histogram));

	if (!histogram || !walker_init(&histogram->walker, jvm, PROMOTION_HISTOGRAM_BUDGET_PERCENT,
				       MOST_CREDIT_NS)) {
		free(histogram);
		return fail(fault, ENOTSUP, "cannot read the objects of JVM %d", jvm->process.pid);
	}
	histogram->jvm = jvm;
	if (traits_of(&jvm->identity)->has_size_policy)
		histogram->plab_bytes =
			known_or(flags_number(&jvm->flags, "OldPLABSize"), 0) * WORD;
	if (traits_of(&jvm->identity)->shares_regions)
		accept_first_regions(histogram);
	*opened = histogram;
	return 0;
}

void promotion_histogram_close(struct promotion_histogram *histogram)
{
	if (!histogram)
		return;
	send_pending(histogram, METHOD_OVERTAKEN);
	g1_regions_free(&histogram->regions);
	free(histogram);
}
