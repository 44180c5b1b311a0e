// SPDX-License-Identifier: MIT
/* Dominators and reachability agree with their definitions, and cope with long and wide graphs. */
#include "tests/unit/unit.h"

#include <errno.h>
#include <string.h>

#include "model/graph/dominators.h"
#include "tests/unit/plain_workspace.h"

#define NAIVE_NODES 150
#define NAIVE_EDGES 4
#define NAIVE_ROOTS 3

/* The first five are the classes of each strength. */
enum {
	PLAIN = STRENGTH_STRONG,
	UNLOADABLE = STRENGTH_PHANTOM + 1,
	LONGS,
	CLASSES
};

struct fixture {
	struct plain_workspace plain;
	struct graph graph;
	struct dominators tree;
};

static uint64_t address_of(uint64_t node)
{
	return GB + node * 24;
}

static void open_fixture(struct fixture *fixture, uint32_t mirror)
{
	struct java_classes *classes = &fixture->graph.classes;

	assert_int_equal(graph_init(&fixture->graph, plain_workspace_init(&fixture->plain, 2)), 0);
	classes->alignment = WORD;
	classes->list.items = calloc(CLASSES, sizeof(struct java_class));
	classes->list.count = CLASSES;
	for (int i = 0; i < CLASSES; i++)
		classes->list.items[i] = (struct java_class){
			.kind = i == LONGS ? CLASS_ARRAY : CLASS_INSTANCE,
			.mirror = address_of(mirror),
			.is_permanent = i != UNLOADABLE,
			.base_bytes = 24,
			.element_bytes = 8,
			.strength = i <= STRENGTH_PHANTOM ? i : STRENGTH_STRONG,
		};
}

static void add_node(struct fixture *fixture, uint32_t node, uint32_t class, uint32_t length)
{
	struct graph_object object = { address_of(node), class, length };

	if (graph_add(&fixture->graph, &object, NULL, 0))
		abort();
}

static void add_edge(struct fixture *fixture, uint32_t node, uint32_t slot, uint32_t target)
{
	struct graph_edge edge = { slot, address_of(target) };

	if (graph_add_edges(&fixture->graph, address_of(node), &edge, 1))
		abort();
}

static void add_root(struct fixture *fixture, uint32_t node)
{
	assert_true(roots_add(&fixture->graph.roots, (struct root){ address_of(node) }));
}

static void find(struct fixture *fixture)
{
	assert_int_equal(graph_finish(&fixture->graph), 0);
	assert_int_equal(dominators_find(&fixture->tree, &fixture->graph), 0);
}

static void close_fixture(struct fixture *fixture)
{
	dominators_free(&fixture->tree);
	graph_free(&fixture->graph);
	assert_int_equal(fixture->plain.bytes, 0);
}

struct naive_node {
	uint32_t class;
	uint32_t length;
	uint32_t targets[NAIVE_EDGES]; /* or NO_NODE */
};

struct naive {
	uint32_t count;
	uint32_t mirror;
	uint32_t roots[NAIVE_ROOTS];
	struct naive_node nodes[NAIVE_NODES];
};

enum shape {
	SPARSE,
	DENSE,
	NEARBY,
	CHAIN,
	TWO_WAY_CHAIN,
	TREE,
	SHAPES
};

static uint32_t choose_target(enum shape shape, uint32_t node, uint32_t slot, uint32_t count,
			      uint64_t *seed)
{
	uint32_t any = next_random(seed) % count;
	uint32_t target = next_random(seed) % (shape == SPARSE ? 3 : 16) ? NO_NODE : any;

	if (shape == DENSE)
		target = any;
	else if (shape == NEARBY && slot < 3)
		target = node + any % 8 - 3;
	else if (shape == TREE && slot < 3)
		target = slot ? 2 * node + slot : (node - 1) / 2;
	else if ((shape == CHAIN || shape == TWO_WAY_CHAIN) && slot == 1)
		target = node + 1;
	else if (shape == TWO_WAY_CHAIN && slot == 2)
		target = node - 1;
	return target < count ? target : NO_NODE;
}

static void make_naive(struct naive *naive, enum shape shape, uint64_t seed)
{
	naive->count = 1 + next_random(&seed) % NAIVE_NODES;
	naive->mirror = next_random(&seed) % naive->count;
	for (int i = 0; i < NAIVE_ROOTS; i++)
		naive->roots[i] = next_random(&seed) % 3 ? 0 : next_random(&seed) % naive->count;
	for (uint32_t i = 0; i < naive->count; i++) {
		struct naive_node *node = &naive->nodes[i];

		node->class = next_random(&seed) % 4 ? PLAIN : next_random(&seed) % CLASSES;
		node->length = node->class == LONGS ? INT32_MAX >> next_random(&seed) % 32 : 0;
		for (uint32_t slot = 0; slot < NAIVE_EDGES; slot++)
			node->targets[slot] = choose_target(shape, i, slot, naive->count, &seed);
	}
}

/* Finds what the roots reach through referents no weaker than `weakest`, without one node. */
static void flood(const struct naive *naive, enum reach weakest, uint32_t without, bool *reached)
{
	static const enum reach needed[CLASSES] = { REACH_STRONG, REACH_SOFT, REACH_WEAK,
						    REACH_FINAL, REACH_WEAK };
	uint32_t stack[NAIVE_ROOTS + NAIVE_NODES * (NAIVE_EDGES + 1)];

	memset(reached, 0, NAIVE_NODES);
	memcpy(stack, naive->roots, sizeof(naive->roots));
	for (size_t depth = NAIVE_ROOTS; depth;) {
		uint32_t at = stack[--depth];

		if (at == NO_NODE || at == without || reached[at])
			continue;

		const struct naive_node *node = &naive->nodes[at];

		reached[at] = true;
		for (int slot = needed[node->class] > weakest; slot < NAIVE_EDGES; slot++)
			stack[depth++] = node->targets[slot];
		if (node->class == UNLOADABLE)
			stack[depth++] = naive->mirror;
	}
}

/* Returns how many nodes are strongly reachable. */
static uint32_t check_reach(const struct naive *naive, const struct dominators *tree)
{
	bool reached[REACH_NONE][NAIVE_NODES];
	uint32_t strong = 0;

	for (enum reach reach = 0; reach < REACH_NONE; reach++)
		flood(naive, reach, NO_NODE, reached[reach]);
	for (uint32_t node = 0; node < naive->count; node++) {
		enum reach reach = 0;

		while (reach < REACH_NONE && !reached[reach][node])
			reach++;
		assert_int_equal(dominators_reach(tree, node), reach);
		strong += reach == REACH_STRONG;
	}
	return strong;
}

/* An object retains what is no longer reachable without it. */
static void check_retained(const struct naive *naive, const struct dominators *tree,
			   uint32_t position)
{
	bool remains[NAIVE_NODES] = { 0 };
	struct amount lost = { 0 };
	struct amount retained = dominators_retained(tree, position);

	if (position)
		flood(naive, REACH_STRONG, tree->nodes[position], remains);
	for (uint32_t node = 0; node < naive->count; node++) {
		if (dominators_reach(tree, node) == REACH_STRONG && !remains[node]) {
			lost.objects++;
			lost.bytes += 24 + 8 * (int64_t)naive->nodes[node].length;
		}
	}
	assert_int_equal(retained.objects, lost.objects);
	assert_int_equal(retained.bytes, lost.bytes);
	for (uint32_t i = 1; i < tree->objects[position]; i++)
		assert_false(remains[tree->nodes[position + i]]);
}

/* Adds it from node `first` on. */
static void add_naive(struct fixture *fixture, const struct naive *naive, uint32_t first)
{
	for (uint32_t i = 0; i < naive->count; i++) {
		const struct naive_node *node = &naive->nodes[i];

		add_node(fixture, first + i, node->class, node->length);
		for (uint32_t slot = 0; slot < NAIVE_EDGES; slot++)
			if (node->targets[slot] != NO_NODE)
				add_edge(fixture, first + i, slot, first + node->targets[slot]);
	}
	for (int i = 0; i < NAIVE_ROOTS; i++)
		add_root(fixture, first + naive->roots[i]);
}

TEST(random_graphs_agree_with_the_definitions)
{
	for (uint64_t seed = 0; seed < 1800; seed++) {
		struct fixture fixture;
		struct naive naive;

		make_naive(&naive, seed % SHAPES, seed);
		open_fixture(&fixture, naive.mirror);
		add_naive(&fixture, &naive, 0);
		find(&fixture);
		assert_int_equal(fixture.tree.count, check_reach(&naive, &fixture.tree) + 1);
		for (uint32_t position = 0; position < fixture.tree.count; position++)
			check_retained(&naive, &fixture.tree, position);
		close_fixture(&fixture);
	}
}

#define LARGE_NODES 150000
#define LARGE_EDGES 8

/* Most nodes have one predecessor. The first hundred and some others have many. */
static uint32_t large_target(uint32_t node, uint32_t slot)
{
	uint64_t seed = (uint64_t)node * LARGE_EDGES + slot;

	next_random(&seed);

	uint32_t any = next_random(&seed) % LARGE_NODES;

	if (slot < 2)
		return min64(2 * node + 1 + slot, LARGE_NODES - 1);
	if (slot == 2)
		return any % 50 ? node : any;
	return slot == 3 && any % 9 == 0 ? node / 4 : any % 100;
}

static uint32_t count_reached_without(uint32_t without)
{
	static uint32_t queue[LARGE_NODES];
	static bool reached[LARGE_NODES];
	uint32_t count = 1;

	memset(reached, 0, sizeof(reached));
	reached[0] = reached[without] = true;
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t slot = 0; slot < LARGE_EDGES; slot++) {
			uint32_t target = large_target(queue[i], slot);

			if (!reached[target])
				queue[count++] = target;
			reached[target] = true;
		}
	}
	return count;
}

static void add_large(struct fixture *fixture)
{
	open_fixture(fixture, 0);
	for (uint32_t node = 0; node < LARGE_NODES; node++) {
		add_node(fixture, node, PLAIN, 0);
		for (uint32_t slot = 0; slot < LARGE_EDGES; slot++)
			add_edge(fixture, node, slot, large_target(node, slot));
	}
	add_root(fixture, 0);
}

TEST(a_large_graph_with_much_shared_objects_agrees_with_the_definition)
{
	struct fixture fixture;

	add_large(&fixture);
	find(&fixture);
	assert_int_equal(fixture.tree.count, LARGE_NODES + 1);
	for (uint32_t position = 2; position <= LARGE_NODES; position++) {
		uint32_t node = fixture.tree.nodes[position];

		if (node < 3000 ? node % 47 == 0 : node % 4999 == 0)
			assert_int_equal(fixture.tree.objects[position],
					 LARGE_NODES - count_reached_without(node));
	}
	close_fixture(&fixture);
}

static void add_list(struct fixture *fixture, uint32_t length, bool is_two_way)
{
	open_fixture(fixture, 0);
	for (uint32_t node = 0; node < length; node++) {
		add_node(fixture, node, PLAIN, 0);
		if (node + 1 < length)
			add_edge(fixture, node, 0, node + 1);
		if (node && is_two_way)
			add_edge(fixture, node, 1, node - 1);
	}
}

TEST(each_node_of_a_list_of_ten_million_retains_the_rest)
{
	const uint32_t length = 10000000;

	for (int is_two_way = 0; is_two_way < 2; is_two_way++) {
		struct fixture fixture;

		add_list(&fixture, length, is_two_way);
		add_root(&fixture, 0);
		find(&fixture);
		for (uint32_t node = 0; node < length; node += 997) {
			assert_int_equal(fixture.tree.nodes[node + 1], node);
			assert_int_equal(dominators_retained(&fixture.tree, node + 1).bytes,
					 24LL * (length - node));
		}
		assert_true(fixture.plain.peak_bytes < 20LL * length);
		close_fixture(&fixture);
	}
}

/* Climbing the dominators one at a time would take 10^11 steps. */
TEST(items_that_a_list_s_end_and_its_head_both_hold_belong_to_the_head)
{
	const uint32_t length = 400000;
	const uint32_t array = 2 * length;
	struct fixture fixture;

	open_fixture(&fixture, 0);
	for (uint32_t node = 0; node < array; node++) {
		add_node(&fixture, node, PLAIN, 0);
		if (node < length - 1)
			add_edge(&fixture, node, 0, node + 1);
		if (node == 0)
			add_edge(&fixture, node, 1, array);
		for (uint32_t i = 0; node == length - 1 && i < length; i++)
			add_edge(&fixture, node, i, length + i);
	}
	add_node(&fixture, array, LONGS, length);
	for (uint32_t i = 0; i < length; i++)
		add_edge(&fixture, array, i, length + i);
	add_root(&fixture, 0);
	find(&fixture);
	assert_int_equal(fixture.tree.objects[1], array + 1);
	for (uint32_t position = 2; position < fixture.tree.count; position++) {
		uint32_t node = fixture.tree.nodes[position];

		assert_int_equal(fixture.tree.objects[position], node < length ? length - node : 1);
	}
	close_fixture(&fixture);
}

/* Fails the first call that `left` counts, then the second, and so on. */
static void fail_each(struct fixture *fixture, atomic_int_least64_t *left, int expected)
{
	int64_t bytes = fixture->plain.bytes;

	for (int64_t allowed = 0, error = -1; error; allowed++) {
		*left = allowed;
		error = dominators_find(&fixture->tree, &fixture->graph);
		assert_int_equal(error, *left < 0 ? expected : 0);
		assert_true(allowed || error);
		dominators_free(&fixture->tree);
		assert_int_equal(fixture->plain.bytes, bytes);
	}
	*left = -1;
}

TEST(it_ends_cleanly_without_memory_or_when_cancelled)
{
	const uint32_t length = 70000;
	struct fixture fixture;
	struct naive naive;

	add_list(&fixture, length, true);
	add_node(&fixture, length, LONGS, length);
	for (uint32_t i = 0; i < length; i++)
		add_edge(&fixture, length, i, i * 7919 % length);
	add_node(&fixture, length + 1, STRENGTH_WEAK, 0);
	add_edge(&fixture, length + 1, 0, length + 2);
	add_node(&fixture, length + 2, PLAIN, 0);
	add_root(&fixture, length);
	add_root(&fixture, length + 1);
	make_naive(&naive, DENSE, 1);
	add_naive(&fixture, &naive, length + 3);
	assert_int_equal(graph_finish(&fixture.graph), 0);
	fail_each(&fixture, &fixture.plain.allocations_left, -ENOMEM);
	fail_each(&fixture, &fixture.plain.reports_left, -ECANCELED);
	close_fixture(&fixture);
}

TEST(an_empty_graph_has_only_the_virtual_root)
{
	struct fixture fixture;

	open_fixture(&fixture, 0);
	add_root(&fixture, 0);
	find(&fixture);
	assert_int_equal(fixture.tree.count, 1);
	assert_int_equal(dominators_retained(&fixture.tree, 0).bytes, 0);
	close_fixture(&fixture);
}
