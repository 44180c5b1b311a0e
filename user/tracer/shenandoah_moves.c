// SPDX-License-Identifier: MIT
/*
 * The moves of Shenandoah. Objects move in a pause, or while there is a collection set: from the
 * pause that ends marking to the one that ends the updating of references.
 */
#include <pthread.h>

#include "user/tracer/heap_moves.h"
#include "user/tracer/shenandoah_regions.h"

#define MOST_HEAP_WORDS 1024
#define MOST_THREADS (1 << 20)
#define PAUSE_MANAGER "Shenandoah Pauses"
/* From a memory manager's name to two words, of which one is its count of pauses. */
#define COUNTERS_OFFSET (2 * WORD)

struct shenandoah_moves {
	struct heap_moves moves;
	struct references *references;
	const struct jvm *jvm;
	struct shenandoah_regions table;
	uint64_t pause_at;
	uint64_t counters_at;
	struct shenandoah_region *previous;
	struct collection_set collection_set;

	pthread_mutex_t lock; /* of the rest */
	struct shenandoah_region *regions;
	int64_t checked_pauses; /* after which `is_evacuating` was found */
	bool is_evacuating;
	int64_t compactions;
};

/* `moves` rises with every pause. */
static struct heap_epoch read_pauses(const struct shenandoah_moves *shenandoah,
				     struct memory *memory)
{
	uint8_t is_paused;
	uint64_t counters[2];
	/* A pause is counted before it ends, so one that ends between the two is not missed. */
	struct iovec local[] = { { &is_paused, 1 }, { counters, sizeof(counters) } };
	struct iovec remote[] = { { (void *)shenandoah->pause_at, 1 },
				  { (void *)shenandoah->counters_at, sizeof(counters) } };

	memory_read_pieces(memory, local, remote, COUNT(local));
	if (!local[0].iov_len || !local[1].iov_len)
		return (struct heap_epoch){ .moves = UNKNOWN, .is_moving = true };
	/* The other word is a flag that is set once, or the time that pauses have taken. */
	return (struct heap_epoch){ .moves = (int64_t)((counters[0] + counters[1]) & INT64_MAX),
				    .is_moving = is_paused };
}

static bool is_evacuating(struct shenandoah_moves *shenandoah, struct memory *memory,
			  int64_t pauses)
{
	if (pauses == shenandoah->checked_pauses)
		return shenandoah->is_evacuating;
	if (!shenandoah_regions_read(&shenandoah->table, memory, shenandoah->regions))
		return true;

	struct heap_epoch after = read_pauses(shenandoah, memory);

	if (after.is_moving || after.moves != pauses)
		return true;
	shenandoah->checked_pauses = pauses;
	shenandoah->is_evacuating = false;
	for (size_t i = 0; i < shenandoah->table.count; i++)
		shenandoah->is_evacuating |=
			shenandoah->regions[i].kind == SHENANDOAH_COLLECTION_SET;
	return shenandoah->is_evacuating;
}

static struct heap_epoch read_epoch(const struct heap_moves *moves, struct memory *memory)
{
	struct shenandoah_moves *shenandoah = (struct shenandoah_moves *)moves;
	struct heap_epoch epoch = read_pauses(shenandoah, memory);

	/* In a core file, the mark words tell what has been evacuated so far. */
	if (shenandoah->jvm->core)
		return epoch;
	pthread_mutex_lock(&shenandoah->lock);
	epoch.is_moving = epoch.is_moving || is_evacuating(shenandoah, memory, epoch.moves);
	epoch.old_moves = shenandoah->compactions;
	pthread_mutex_unlock(&shenandoah->lock);
	return epoch;
}

/* Threads go on allocating below a region's top, in their TLABs. */
static bool find_tlabs(const struct shenandoah_moves *shenandoah)
{
	const struct vmstructs *vmstructs = &shenandoah->jvm->vmstructs;
	const struct shenandoah_regions *table = &shenandoah->table;
	uint64_t list = vmstructs_follow_static(vmstructs, "ThreadsSMRSupport::_java_thread_list");
	int64_t count = vmstructs_number(vmstructs, list, "ThreadsList::_length", 4);
	int64_t offset = known_sum(vmstructs_find(vmstructs, "Thread::_tlab"),
				   vmstructs_find(vmstructs, "ThreadLocalAllocBuffer::_start"));
	uint64_t *starts = count > 0 && count <= MOST_THREADS ? malloc(count * WORD) : NULL;
	bool is_read = starts && known(offset) &&
		       memory_read(vmstructs->memory,
				   vmstructs_follow(vmstructs, list, "ThreadsList::_threads"),
				   starts, count * WORD);

	if (is_read)
		memory_gather(vmstructs->memory, starts, offset, WORD, starts, count);
	for (int64_t i = 0; is_read && i < count; i++) {
		uint64_t region = (starts[i] - table->bottom) >> table->shift;

		if (region < table->count)
			shenandoah->regions[region].has_tlab = true;
	}
	free(starts);
	return is_read;
}

/* A full collection slides objects within regions that it does not free. */
static bool was_compacted(const struct shenandoah_moves *shenandoah)
{
	for (size_t i = 0; i < shenandoah->table.count; i++)
		if (shenandoah->previous[i].top &&
		    shenandoah->previous[i].compacted_top != shenandoah->regions[i].compacted_top)
			return true;
	return false;
}

static bool add_used(struct heap_ranges *ranges, const struct shenandoah_region *region,
		     uint64_t bottom, bool is_settled)
{
	address_ranges *used = &ranges->used;

	if (region->kind == SHENANDOAH_FREE)
		return true;
	ranges->used_bytes += (int64_t)(region->top - bottom);
	if (is_settled && !heap_ranges_add(&ranges->settled, bottom, region->top))
		return false;
	if (region->kind != SHENANDOAH_HUMONGOUS_REST || !used->count ||
	    used->items[used->count - 1].end != bottom)
		return heap_ranges_add(used, bottom, region->top);
	used->items[used->count - 1].end = region->top;
	return true;
}

static int list_ranges(struct shenandoah_moves *shenandoah, struct heap_ranges *ranges)
{
	const struct shenandoah_regions *table = &shenandoah->table;
	bool knows_tlabs = find_tlabs(shenandoah);

	for (size_t i = 0; i < table->count; i++) {
		const struct shenandoah_region *now = &shenandoah->regions[i];
		const struct shenandoah_region *then = &shenandoah->previous[i];
		uint64_t bottom = table->bottom + (i << table->shift);
		bool is_vacated = then->kind != SHENANDOAH_FREE &&
				  (now->kind == SHENANDOAH_FREE ||
				   now->freed_at != then->freed_at || now->top < then->top);

		if (!add_used(ranges, now, bottom, knows_tlabs && !now->has_tlab) ||
		    (is_vacated &&
		     !heap_ranges_add(&ranges->vacated, bottom, bottom + (1ULL << table->shift))))
			return -ENOMEM;
		/* A live JVM is not read while it has a collection set. */
		if (shenandoah->collection_set.has_region)
			shenandoah->collection_set.has_region[i] =
				now->kind == SHENANDOAH_COLLECTION_SET;
	}
	shenandoah->compactions += was_compacted(shenandoah);
	memcpy(shenandoah->previous, shenandoah->regions,
	       table->count * sizeof(*shenandoah->regions));
	shenandoah->references->collection_set = &shenandoah->collection_set;
	return 0;
}

static int read_ranges(struct heap_moves *moves, struct heap_ranges *ranges)
{
	struct shenandoah_moves *shenandoah = (struct shenandoah_moves *)moves;

	pthread_mutex_lock(&shenandoah->lock);

	int error = shenandoah_regions_read(&shenandoah->table, shenandoah->jvm->memory,
					    shenandoah->regions)
			    ? list_ranges(shenandoah, ranges)
			    : -EPROTO;

	pthread_mutex_unlock(&shenandoah->lock);
	return error;
}

static void close_moves(struct heap_moves *moves)
{
	struct shenandoah_moves *shenandoah = (struct shenandoah_moves *)moves;

	shenandoah->references->collection_set = NULL;
	shenandoah_regions_close(&shenandoah->table);
	free(shenandoah->collection_set.has_region);
	free(shenandoah->regions);
	free(shenandoah->previous);
	free(shenandoah);
}

/*
 * Shenandoah leaves the exported count of collections at 0, and a JVM may have no performance
 * counters. But the memory manager that counts its pauses is a member of the heap, with a name.
 */
static uint64_t find_counters(const struct jvm *jvm)
{
	uint64_t heap = vmstructs_heap(&jvm->vmstructs);
	int64_t count =
		min64(vmstructs_find(&jvm->vmstructs, "ShenandoahHeap") / WORD, MOST_HEAP_WORDS);
	uint64_t words[MOST_HEAP_WORDS];
	char name[sizeof(PAUSE_MANAGER)];

	if (!memory_read(jvm->memory, heap, words, count * WORD))
		return 0;
	/* The name is a constant of libjvm, like the vtable that the heap starts with. */
	for (int64_t i = 0; i < count; i++)
		if (words[i] > jvm->library.bias && words[i] < words[0] &&
		    memory_read(jvm->memory, words[i], name, sizeof(name)) &&
		    !memcmp(name, PAUSE_MANAGER, sizeof(name)))
			return heap + i * WORD + COUNTERS_OFFSET;
	return 0;
}

static int find_state(struct shenandoah_moves *shenandoah, struct fault *fault)
{
	const struct jvm *jvm = shenandoah->jvm;
	struct shenandoah_regions *table = &shenandoah->table;
	int error = shenandoah_regions_open(table, jvm);

	shenandoah->pause_at =
		vmstructs_member(&jvm->vmstructs, vmstructs_heap(&jvm->vmstructs),
				 "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active");
	shenandoah->counters_at = find_counters(jvm);
	if (error == -ENOMEM)
		return fail(fault, ENOMEM, "out of memory");
	if (error || !shenandoah->pause_at || !shenandoah->counters_at)
		return fail(fault, ENOTSUP,
			    "JVM %s (JDK %s) uses Shenandoah, and jgctop cannot find %s: give it a "
			    "heap dump from `jcmd PID GC.heap_dump FILE` instead",
			    jvm->name, jvm->identity.version,
			    error ? "its regions" : "its count of pauses");
	shenandoah->regions = calloc(table->count, sizeof(*shenandoah->regions));
	shenandoah->previous = calloc(table->count, sizeof(*shenandoah->previous));
	shenandoah->collection_set =
		(struct collection_set){ table->bottom, table->shift, table->count,
					 jvm->core ? calloc(table->count, sizeof(bool)) : NULL };
	return shenandoah->regions && shenandoah->previous &&
			       (!jvm->core || shenandoah->collection_set.has_region)
		       ? 0
		       : fail(fault, ENOMEM, "out of memory");
}

int shenandoah_moves_open(struct heap_moves **moves, struct references *references,
			  struct fault *fault)
{
	struct shenandoah_moves *shenandoah = malloc(sizeof(*shenandoah));

	if (!shenandoah)
		return fail(fault, ENOMEM, "out of memory");
	*shenandoah = (struct shenandoah_moves){
		.moves = { .epoch = read_epoch, .read_ranges = read_ranges, .close = close_moves },
		.references = references,
		.jvm = references->objects.jvm,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.checked_pauses = UNKNOWN,
	};

	int error = find_state(shenandoah, fault);

	if (error)
		close_moves(&shenandoah->moves);
	else
		*moves = &shenandoah->moves;
	return error;
}
