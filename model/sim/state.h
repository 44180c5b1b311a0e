/* SPDX-License-Identifier: MIT */
/* What the parts of the simulator share. */
#pragma once

#include "model/array.h"
#include "model/policy/sequence.h"
#include "model/sim/heap.h"

#define HELD_MOVES 24
/* Kept free for one entry of each rule of a young collection. */
#define RESERVED_MOVES 6

/* A full collection fills old first, and then the others in this order. */
enum sim_space {
	IN_EDEN,
	IN_FROM,
	IN_TO,
	IN_OLD,
	SIM_SPACES,
};

/* Adjacent objects of one size and lifetime. Garbage is only counted, until it is in old. */
struct batch {
	int64_t size;
	int64_t count;
	int64_t set; /* live while its owner holds this set or an earlier one */
	int32_t owner;
	int32_t region; /* on G1 */
	uint8_t age;
	uint8_t place;
	bool is_humongous; /* it has regions of its own, from that one on */
};

typedef ARRAY(struct batch) batch_list;

struct owner {
	int64_t first_live; /* set */
	int64_t newest;
};

/* A heap layout's operations. Its state is a structure that begins with struct heap. */
struct sim_ops {
	size_t size;			 /* of that structure */
	bool (*init)(struct heap *heap); /* false without memory */
	void (*free)(struct heap *heap); /* this and `rest` may be NULL */
	/* These three return how many of the batch they took. */
	int64_t (*allocate)(struct heap *heap, struct batch batch);
	int64_t (*survive)(struct heap *heap, struct batch batch);
	int64_t (*promote)(struct heap *heap, struct batch batch);
	void (*collect)(struct heap *heap);
	void (*rest)(struct heap *heap);
	void (*measure)(const struct heap *heap, struct spaces *used, struct spaces *capacity);
};

extern const struct sim_ops sim_generations_ops;
extern const struct sim_ops sim_parallel_ops;
extern const struct sim_ops sim_g1_ops;

struct heap {
	const struct sim_ops *ops;
	struct sizing sizing;
	struct sequence sequence;
	struct sink sink;
	const char *const *names;
	struct owner *owners;
	int64_t drops;
	batch_list young; /* in the order of allocation */
	batch_list old;	  /* in the order of address */
	batch_list spare;
	struct age_table ages;
	int64_t threshold;
	bool explains;
	bool exhausted; /* the model's own memory */
	bool in_safepoint;
	bool collecting;
	int64_t line;
	struct observation current;
	int move_count;
	struct move moves[HELD_MOVES];
};

static inline int64_t batch_bytes(struct batch batch)
{
	return batch.size * batch.count;
}

static inline struct batch batch_part(struct batch batch, int64_t count)
{
	batch.count = count;
	return batch;
}

static inline bool batch_is_live(const struct heap *heap, struct batch batch)
{
	return batch.owner != NO_OWNER && batch.set >= heap->owners[batch.owner].first_live;
}

/* Adds to a list's end, unless the batch is empty. */
void batches_add(struct heap *heap, batch_list *batches, struct batch batch);

/* Moves a list to heap->spare, to be walked while the emptied list is rebuilt. */
const batch_list *batches_take(struct heap *heap, batch_list *batches);

void batches_reverse(batch_list *batches);

/* A collection's record is begun, filled in by the collector, and sent at its end. */
struct collection *sim_event_begin(struct heap *heap, enum gc_kind kind, const char *cause);
/* Returns what sequence_take() does. */
bool sim_event_end(struct heap *heap);
void sim_event_pause(struct heap *heap, const char *phase, void (*work)(struct heap *heap));

/* A move during a collection is sent after it. */
void sim_event_move(struct heap *heap, enum move_rule rule, struct batch batch, int64_t figure);
void sim_event_decision(struct heap *heap, enum move_rule rule, int64_t bytes, int64_t figure);

/*
 * Copies the live young objects one by one, and fills in the ages, the promotion and the outcome.
 * Survivors are left IN_TO; what could not be moved stays in its place.
 */
void copy_young(struct heap *heap, int64_t survivor_capacity, struct collection *gc);

/* These objects found no room, and stay where they are. */
void copy_note_failure(struct heap *heap, struct batch stuck, struct collection *gc);

/* Sets the threshold from heap->ages. */
void copy_set_threshold(struct heap *heap, int64_t survivor_capacity, struct collection *gc);
