// SPDX-License-Identifier: MIT
/* Profiles keep their totals and shares when samples are thinned and when trees overflow. */
#include "tests/unit/unit.h"

#include <string.h>

#include "bpf/stack.h"
#include "model/analysis/call_tree.h"
#include "model/analysis/class_histogram.h"

#define DEPTH 40

static void take(void *tree, const struct observation *observation)
{
	call_tree_take(tree, &observation->call);
}

/* One sample, in a stack that no other has. */
static void send_sample(struct call_tree *to, uint64_t *seed, int64_t tid, const char *leaf,
			bool is_cut)
{
	static struct call_tree from;
	struct frame frames[DEPTH] = { { FRAME_JAVA, leaf, 1 } };

	for (int i = 1; i < DEPTH; i++)
		frames[i] =
			(struct frame){ FRAME_JAVA, "branch", (int64_t)next_random(seed) % 1000 };
	call_tree_add(&from, &(struct trace){ frames, DEPTH, is_cut, tid, "worker" })->samples++;
	call_tree_send(&from, &(struct observation){ 0 }, PROFILE_CPU, (struct sink){ take, to });
	call_tree_free(&from);
}

TEST(a_tree_that_overflows_keeps_its_totals_and_shares)
{
	static struct call_tree tree;
	static struct frame frames[MOST_FRAMES];
	const int64_t samples = 24000;
	int64_t by_thread[2] = { 0 };
	int64_t cut = 0;
	int64_t late = 0;
	uint64_t seed = 1;

	for (int64_t i = 0; i < samples; i++)
		send_sample(&tree, &seed, i % 4 == 0, i < samples / 4 * 3 ? "early" : "late",
			    i % 10 == 0);
	assert_in_range(HASH_COUNT(tree.nodes), MOST_NODES / 4, MOST_NODES);
	assert_true(tree.merged_below > 1);

	const struct call_node **leaves = call_tree_leaves(&tree);

	for (const struct call_node **leaf = leaves; *leaf; leaf++) {
		struct trace trace = { frames };

		call_tree_trace(*leaf, &trace);
		assert_int_equal(trace.count, DEPTH);
		by_thread[trace.tid] += trace.samples;
		cut += trace.truncated * trace.samples;
		late += !strcmp(frames[0].name, "late") * trace.samples;
	}
	assert_int_equal(by_thread[0], samples / 4 * 3);
	assert_int_equal(by_thread[1], samples / 4);
	assert_int_equal(cut, samples / 10);
	assert_in_range(late, samples * 23 / 100, samples * 27 / 100);
	free(leaves);
	call_tree_free(&tree);
}

TEST(more_threads_than_nodes_lose_no_sample)
{
	static struct call_tree tree;
	int64_t sum = 0;

	for (int64_t tid = 0; tid < MOST_NODES + 10; tid++)
		call_tree_take(&tree,
			       &(struct call){ .kind = FRAME_THREAD, .line = tid, .samples = 1 });
	for (const struct call_node *node = tree.roots; node; node = node->sibling)
		sum += node->samples;
	assert_int_equal(sum, MOST_NODES + 10);
	assert_true(HASH_COUNT(tree.nodes) < MOST_NODES);
	call_tree_free(&tree);
}

/* The stride is the period of the samples here, which taking every fourth would not survive. */
TEST(thinning_keeps_the_total_and_favours_no_phase)
{
	struct jgc_thinning thinning = { 0 };
	int64_t weights[4] = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 40000; i++)
		weights[i % 4] += jgc_thin(&thinning, 4, next_random(&seed) >> 8);
	assert_int_equal(weights[0] + weights[1] + weights[2] + weights[3], 40000);
	for (int i = 0; i < 4; i++)
		assert_in_range(weights[i], 9400, 10600);
}

TEST(two_names_with_one_hash_have_two_sums)
{
	struct class_sum *table = NULL;
	struct class_key key = class_histogram_name_key(table, SHARE_CLASS, UNKNOWN, "Order");

	class_histogram_add(&table, key, "Collides", 1);
	key = class_histogram_name_key(table, SHARE_CLASS, UNKNOWN, "Order");
	assert_int_equal(class_histogram_add(&table, key, "Order", 16)->bytes, 16);
	class_histogram_free(&table);
}
