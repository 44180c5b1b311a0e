// SPDX-License-Identifier: MIT
/* The graph's store gives back what was last put in, before and after it is finished. */
#include "tests/unit/unit.h"

#include <errno.h>

#include "model/graph/graph.h"
#include "tests/unit/plain_workspace.h"

#define CLASSES 300
#define PLACES 3000
#define MOST_EDGES 400
#define WORKERS 4

/* Each place may hold an object, which its seed determines. */
struct trial {
	struct plain_workspace plain;
	struct graph graph;
	uint64_t addresses[PLACES]; /* rising */
	uint64_t seeds[PLACES];	    /* 0: no object */
	uint32_t nodes[PLACES];
	bool is_finished;
	size_t visited;
	atomic_int error;
};

struct made_object {
	struct graph_object object;
	struct graph_edge edges[MOST_EDGES];
	size_t targets[MOST_EDGES]; /* places */
	size_t count;
};

static void make_object(const struct trial *trial, size_t place, struct made_object *made)
{
	uint64_t seed = trial->seeds[place];
	uint32_t slot = 0;

	made->object = (struct graph_object){ trial->addresses[place] };
	made->object.class = next_random(&seed) % (place % 2 ? 5 : CLASSES);
	if (next_random(&seed) % 3 == 0)
		made->object.length = UINT32_MAX >> next_random(&seed) % 32;
	if (next_random(&seed) % 3 == 0)
		made->object.values_at = UINT64_MAX >> next_random(&seed) % 64;
	made->count = next_random(&seed) % (place % 50 ? 6 : MOST_EDGES);
	for (size_t i = 0; i < made->count; i++) {
		uint64_t choice = next_random(&seed);

		slot += choice % 4 ? 0 : next_random(&seed) % (1U << choice % 23);
		made->targets[i] =
			(place + next_random(&seed) % (choice % 3 ? 5 : PLACES)) % PLACES;
		if (choice % 5 == 0)
			made->targets[i] = choice % 12 * 200; /* much shared */
		made->edges[i] = (struct graph_edge){ slot++, trial->addresses[made->targets[i]] };
	}
	if (made->count && next_random(&seed) % 8 == 0)
		made->edges[made->count - 1].slot = HIDDEN_SLOT;
}

static int open_graph(struct graph *graph, struct workspace *workspace)
{
	int error = graph_init(graph, workspace);

	graph->classes.list.items = calloc(CLASSES, sizeof(struct java_class));
	graph->classes.list.count = CLASSES;
	return error;
}

/* Dense runs of addresses, with gaps of any size between them. */
static struct trial *new_trial(uint64_t seed, int workers)
{
	struct trial *trial = calloc(1, sizeof(*trial));
	uint64_t address = 0;

	for (size_t i = 0; i < PLACES; i++) {
		int bits = next_random(&seed) % 40 ? 2 : (int)(next_random(&seed) % 50);

		address += WORD * (1 + (next_random(&seed) << 16) / 65521 % (1ULL << bits));
		trial->addresses[i] = address;
	}
	trial->addresses[PLACES - 1] = UINT64_MAX - 7;
	plain_workspace_init(&trial->plain, workers);
	return trial;
}

static void free_trial(struct trial *trial)
{
	graph_free(&trial->graph);
	assert_int_equal(trial->plain.bytes, 0);
	free(trial);
}

static int put(struct trial *trial, size_t place, uint64_t seed)
{
	struct made_object made;

	trial->seeds[place] = seed | 1;
	make_object(trial, place, &made);

	size_t first = made.count / 2;

	return graph_add(&trial->graph, &made.object, made.edges, first)
		       ?: graph_add_edges(&trial->graph, made.object.address, made.edges + first,
					  made.count - first);
}

static void forget(struct trial *trial, size_t first, size_t last)
{
	uint64_t start = trial->addresses[first] & -(uint64_t)GRAPH_BLOCK_BYTES;
	uint64_t end = (trial->addresses[last] | (GRAPH_BLOCK_BYTES - 1)) + 1;

	graph_forget(&trial->graph, start, end);
	for (size_t i = 0; i < PLACES; i++)
		if (trial->addresses[i] >= start && trial->addresses[i] < end)
			trial->seeds[i] = 0;
}

/* Returns how many of its edges lead to no object. */
static int64_t check_object(const struct trial *trial, size_t place, struct graph_cursor *cursor)
{
	struct made_object made;
	struct graph_edge edge;
	int64_t unresolved = 0;

	make_object(trial, place, &made);
	assert_memory_equal(&cursor->object, &made.object, sizeof(made.object));
	for (size_t i = 0; i < made.count; i++) {
		uint64_t target =
			trial->is_finished ? trial->nodes[made.targets[i]] : made.edges[i].target;

		if (trial->is_finished && target == NO_NODE) {
			unresolved++;
			continue;
		}
		assert_true(graph_next_edge(cursor, &edge));
		assert_int_equal(edge.slot, made.edges[i].slot);
		assert_int_equal(edge.target, target);
	}
	assert_false(graph_next_edge(cursor, &edge));
	return unresolved;
}

static void check_visited(void *context, struct graph_cursor *cursor)
{
	struct trial *trial = context;
	size_t place = 0;

	while (place < PLACES - 1 && trial->addresses[place] != cursor->object.address)
		place++;
	assert_true(trial->seeds[place]);
	check_object(trial, place, cursor);
	trial->visited++;
}

static void check_range(struct trial *trial, size_t first, size_t end)
{
	size_t present = 0;

	for (size_t i = first; i < end; i++)
		present += trial->seeds[i] != 0;
	trial->visited = 0;
	graph_each(&trial->graph, trial->addresses[first], trial->addresses[end], check_visited,
		   trial);
	assert_int_equal(trial->visited, present);
}

static void check_finished(struct trial *trial)
{
	uint32_t count = 0;
	int64_t unresolved = 0;

	trial->is_finished = true;
	for (size_t i = 0; i < PLACES; i++)
		trial->nodes[i] = trial->seeds[i] ? count++ : NO_NODE;
	assert_int_equal(trial->graph.node_count, count);
	for (size_t i = 0; i < PLACES; i++) {
		struct graph_cursor cursor;

		assert_int_equal(graph_find(&trial->graph, trial->addresses[i]), trial->nodes[i]);
		assert_int_equal(graph_find(&trial->graph, trial->addresses[i] + 4), NO_NODE);
		if (trial->seeds[i]) {
			graph_open(&trial->graph, trial->nodes[i], &cursor);
			unresolved += check_object(trial, i, &cursor);
		}
	}
	assert_int_equal(trial->graph.reading.unresolved, unresolved);
}

TEST(objects_that_were_replaced_or_forgotten_are_gone)
{
	for (uint64_t round = 1; round <= 12; round++) {
		uint64_t seed = round;
		struct trial *trial = new_trial(seed, 1 + round % 2);

		assert_int_equal(open_graph(&trial->graph, &trial->plain.workspace), 0);
		for (int i = 1; i < 2 * PLACES; i++) {
			size_t place = next_random(&seed) % PLACES;

			assert_int_equal(put(trial, place, next_random(&seed)), 0);
			if (i % 500 == 0 && place < PLACES - 200)
				forget(trial, place, place + next_random(&seed) % 150);
		}
		check_range(trial, 0, PLACES - 1);
		check_range(trial, 100 * round, 100 * round + 30);
		assert_int_equal(graph_finish(&trial->graph), 0);
		check_finished(trial);
		check_range(trial, 100 * round, 200 * round);
		free_trial(trial);
	}
}

TEST(forgotten_blocks_give_their_memory_to_others)
{
	struct plain_workspace plain;
	struct graph graph;
	int64_t bytes = 0;

	assert_int_equal(open_graph(&graph, plain_workspace_init(&plain, 1)), 0);
	for (uint64_t start = 4 * MB; start < 100 * MB; start += 4 * MB) {
		for (uint64_t at = start; at < start + 4 * MB; at += 64)
			assert_int_equal(graph_add(&graph, &(struct graph_object){ at }, NULL, 0),
					 0);
		graph_forget(&graph, start, start + 4 * MB);
		bytes = bytes ?: plain.bytes;
	}
	assert_true(plain.bytes <= 2 * bytes);
	assert_int_equal(graph_finish(&graph), 0);
	assert_int_equal(graph.node_count, 0);
	graph_free(&graph);
}

static void put_own_blocks(void *context, int worker)
{
	struct trial *trial = context;

	for (size_t i = 0; i < PLACES && !trial->error; i++) {
		uint64_t block = trial->addresses[i] / GRAPH_BLOCK_BYTES;
		int error = block % WORKERS == (uint64_t)worker ? put(trial, i, 2 * i) : 0;

		if (error)
			trial->error = error;
	}
}

static int build_at_once(struct trial *trial)
{
	struct workspace *workspace = &trial->plain.workspace;

	trial->error = open_graph(&trial->graph, workspace);
	workspace->run(workspace, put_own_blocks, trial);
	return trial->error ?: graph_finish(&trial->graph);
}

TEST(threads_build_at_once)
{
	for (uint64_t seed = 1; seed <= 10; seed++) {
		struct trial *trial = new_trial(seed, WORKERS);

		/* A block for each object makes the table of blocks grow. */
		for (size_t i = 0; seed % 2 && i < PLACES; i++)
			trial->addresses[i] = (i + 1) * (GRAPH_BLOCK_BYTES + WORD);
		assert_int_equal(build_at_once(trial), 0);
		check_finished(trial);
		free_trial(trial);
	}
}

TEST(any_allocation_may_fail)
{
	for (int64_t allowed = 0, error = -1; error; allowed++) {
		struct trial *trial = new_trial(1, WORKERS);

		trial->plain.allocations_left = allowed;
		error = build_at_once(trial);
		assert_int_equal(error, trial->plain.allocations_left < 0 ? -ENOMEM : 0);
		free_trial(trial);
	}
}

static void assert_next_strong(struct graph_cursor *cursor, uint32_t slot, uint32_t node)
{
	struct graph_edge edge;

	assert_true(graph_next_strong(cursor, &edge));
	assert_int_equal(edge.slot, slot);
	assert_int_equal(edge.target, node);
}

TEST(strong_edges_have_links_and_the_mirror_but_no_referent)
{
	const struct graph_edge edges[] = { { 0, 16 }, { 1, 24 }, { 2, 20 } };
	struct plain_workspace plain;
	struct graph graph;
	struct graph_cursor cursor;
	struct graph_edge edge;

	assert_int_equal(open_graph(&graph, plain_workspace_init(&plain, 1)), 0);
	graph.classes.list.items[0] =
		(struct java_class){ .mirror = 32, .strength = STRENGTH_WEAK };
	for (uint64_t address = 8; address <= 32; address += WORD)
		graph_add(&graph, &(struct graph_object){ address }, edges, address == 8 ? 3 : 0);
	assert_true(roots_link(&graph.roots, 8, 24) && roots_link(&graph.roots, 8, 16) &&
		    roots_link(&graph.roots, 800, 16));
	assert_int_equal(graph_finish(&graph), 0);
	assert_int_equal(graph.reading.unresolved, 1);
	graph_open(&graph, 0, &cursor);
	assert_next_strong(&cursor, 1, 2);
	assert_next_strong(&cursor, HIDDEN_SLOT, 1);
	assert_next_strong(&cursor, HIDDEN_SLOT, 2);
	assert_next_strong(&cursor, CLASS_SLOT, 3);
	assert_false(graph_next_strong(&cursor, &edge));
	graph_free(&graph);
}

TEST(an_object_needs_an_aligned_address_and_a_class)
{
	struct plain_workspace plain;
	struct graph graph;

	assert_int_equal(open_graph(&graph, plain_workspace_init(&plain, 1)), 0);
	assert_int_equal(graph_add(&graph, &(struct graph_object){ 12 }, NULL, 0), -EINVAL);
	assert_int_equal(graph_add(&graph, &(struct graph_object){ 8, CLASSES }, NULL, 0), 0);
	assert_int_equal(graph_finish(&graph), -EINVAL);
	graph_free(&graph);
	assert_int_equal(plain.bytes, 0);
}
