// SPDX-License-Identifier: MIT
/* What sampled blocks tell of the bytes that stay, and what the probes may cost. */
#include "tests/unit/unit.h"

#include <unistd.h>

#include "user/collect/malloc_checks.h"
#include "user/collect/malloc_estimate.h"
#include "user/native/glibc.h"
#include "user/probe/malloc_budget.h"

#define BYTES 1000
#define RUN_NS (9 * SECOND)

enum site {
	LEAK,
	USE,
	SITES
};

struct scene {
	struct malloc_blocks blocks;
	struct call_tree tree;
	struct call_tree frees;
	struct call_node *sites[SITES];
	int64_t now_ns;
	int64_t weight; /* 0 between windows */
	int unwound;
};

static struct call_node *add_stack(struct call_tree *tree, const char *function, const char *method,
				   int64_t line)
{
	struct frame frames[] = { { FRAME_NATIVE, function, UNKNOWN },
				  { FRAME_JAVA, method, line },
				  { FRAME_JAVA, "main", 1 } };

	return call_tree_add(tree, &(struct trace){ frames, COUNT(frames), .name = "" });
}

static struct scene begin(void)
{
	struct scene scene = { .now_ns = 1, .weight = 1 };

	scene.sites[LEAK] = add_stack(&scene.tree, "malloc", "leak", 10);
	scene.sites[USE] = add_stack(&scene.tree, "malloc", "use", 20);
	return scene;
}

static void end(struct scene *scene)
{
	malloc_blocks_free(&scene->blocks);
	call_tree_free(&scene->tree);
	call_tree_free(&scene->frees);
}

static void locate(void *context, struct malloc_block *block)
{
	struct scene *scene = context;

	block->site = scene->sites[block->cookie];
	scene->unwound++;
}

static void call(struct scene *scene, enum site site, uint64_t released, uint64_t address,
		 uint64_t bytes)
{
	uint64_t room[(sizeof(struct jgc_malloc_event) + sizeof(struct jgc_stack)) / WORD] = { 0 };
	struct jgc_malloc_event event = {
		.time_ns = scene->now_ns,
		.weight = scene->weight * JGC_WEIGHT_ONE,
		.cookie = site,
		.kind = address ? JGC_HEAP_BLOCK : JGC_NO_BLOCK,
		.address = address,
		.bytes = bytes,
		.released = released,
		.sampling_bytes = !!address,
	};

	if (scene->weight)
		malloc_blocks_take(&scene->blocks, memcpy(room, &event, sizeof(event)));
}

static void pass(struct scene *scene, int64_t ns)
{
	scene->now_ns += ns;
	if (scene->now_ns / MILLISECOND != (scene->now_ns - ns) / MILLISECOND)
		malloc_blocks_settle(&scene->blocks, scene->now_ns - SETTLING_NS, locate, scene);
}

static int64_t estimate(struct scene *scene, double most_slowdown, int64_t growth)
{
	malloc_blocks_settle(&scene->blocks, INT64_MAX, locate, scene);
	return malloc_estimate(&scene->blocks,
			       &(struct malloc_run){ 0, scene->now_ns, most_slowdown, growth,
						     scene->frees.roots ? &scene->frees : NULL });
}

static void assert_near(int64_t value, int64_t expected, int64_t percent)
{
	assert_in_range(value, expected * (100 - percent) / 100, expected * (100 + percent) / 100);
}

TEST(a_leak_is_blamed_though_it_takes_the_addresses_that_others_have_freed)
{
	struct scene scene = begin();

	for (uint64_t address = 1; address <= 900; address++) {
		for (int i = 0; i < 20; i++) {
			call(&scene, USE, 0, address, BYTES);
			call(&scene, USE, address, 0, 0);
		}
		call(&scene, LEAK, 0, address, BYTES);
		pass(&scene, RUN_NS / 900);
	}
	assert_int_equal(estimate(&scene, 1, UNKNOWN), 0);
	assert_int_equal(scene.sites[LEAK]->bytes, 900 * BYTES);
	assert_int_equal(scene.sites[LEAK]->samples, 900);
	assert_int_equal(scene.sites[USE]->bytes, 0);
	assert_int_equal(scene.unwound, 900);
	end(&scene);
}

/* Each block of the pool is freed after half the run, and its address is in use again at once. */
TEST(a_pool_whose_frees_mostly_fall_between_windows_is_not_blamed)
{
	const int64_t calls = 180000;
	struct scene scene = begin();
	uint64_t seed = 1;

	for (int64_t i = 0; i < calls; i++) {
		uint64_t address = 1 + i % 90000;

		if (i % 100 == 0)
			scene.weight = next_random(&seed) % 20 ? 0 : 20;
		call(&scene, USE, address, 0, 0);
		call(&scene, USE, 0, address, BYTES);
		if (i % 20 == 0)
			call(&scene, LEAK, 0, calls + i, BYTES);
		pass(&scene, RUN_NS / calls);
	}
	add_stack(&scene.frees, "free", "use", 19)->samples = calls;
	estimate(&scene, 2, calls / 20 * BYTES);
	assert_int_equal(scene.sites[LEAK]->bytes, calls / 20 * BYTES);
	assert_int_equal(scene.sites[USE]->bytes, 0);
	end(&scene);
}

TEST(a_site_that_frees_some_of_its_blocks_late_keeps_the_rest)
{
	struct scene scene = begin();

	for (uint64_t address = 1; address <= 900; address++) {
		call(&scene, LEAK, 0, address, BYTES);
		if (address > 100 && address % 4)
			call(&scene, LEAK, address - 100, 0, 0);
		pass(&scene, RUN_NS / 900);
	}
	estimate(&scene, 1, UNKNOWN);
	assert_near(scene.sites[LEAK]->bytes, 900 / 4 * BYTES, 2);
	end(&scene);
}

TEST(a_block_that_is_resized_counts_its_last_size)
{
	struct scene scene = begin();

	for (uint64_t step = 0; step < 90; step++) {
		call(&scene, LEAK, step, step + 1, (step + 1) * BYTES);
		pass(&scene, RUN_NS / 90);
	}
	estimate(&scene, 1, UNKNOWN);
	assert_int_equal(scene.sites[LEAK]->bytes, 90 * BYTES);
	assert_int_equal(scene.sites[LEAK]->samples, 1);
	end(&scene);
}

TEST(a_site_that_is_first_seen_near_the_end_is_undecided)
{
	struct scene scene = begin();

	pass(&scene, RUN_NS);
	call(&scene, LEAK, 0, 1, BYTES);
	pass(&scene, SECOND);
	assert_int_equal(estimate(&scene, 1, UNKNOWN), BYTES);
	assert_int_equal(scene.sites[LEAK]->bytes, 0);
	end(&scene);
}

TEST(sites_are_raised_to_the_measured_growth_only_as_far_as_the_slowdown_explains)
{
	struct scene scene = begin();

	call(&scene, LEAK, 0, 1, BYTES);
	pass(&scene, RUN_NS);
	estimate(&scene, 4, 3 * KB);
	assert_int_equal(scene.sites[LEAK]->bytes, 3 * KB);
	estimate(&scene, 4, GB);
	assert_int_equal(scene.sites[LEAK]->bytes, 4 * BYTES);
	estimate(&scene, 4, 0);
	assert_int_equal(scene.sites[LEAK]->bytes, BYTES);
	end(&scene);
}

TEST(thinning_bounds_the_blocks_and_keeps_each_sites_bytes)
{
	const int64_t calls = 5LL * MOST_BLOCKS;
	struct scene scene = begin();

	for (int64_t i = 0; i < calls; i++) {
		call(&scene, i % 100 ? USE : LEAK, 0, i + 1, i % 100 ? 16 : MB);
		pass(&scene, RUN_NS / calls);
	}
	estimate(&scene, 1, UNKNOWN);
	assert_in_range(scene.blocks.settled.count, 1, MOST_BLOCKS);
	assert_int_equal(scene.sites[LEAK]->bytes, divide_up(calls, 100) * MB);
	assert_near(scene.sites[USE]->bytes, calls * 99 / 100 * 16, 3);
	end(&scene);
}

TEST(chunk_headers_show_each_way_in_which_a_block_is_freed)
{
	const uint64_t size = sizeof(struct chunk);
	const struct chunk used = { 0, size | PREV_INUSE };
	const struct {
		struct chunk chunks[3];
		bool is_freed; /* the second */
	} cases[] = {
		{ { used, used, used }, false },
		{ { used, { size, size }, used }, false }, /* the first is free */
		{ { used, used, { size, size } }, true },
		{ { used, { 0, 2 * size | PREV_INUSE }, used }, true }, /* merged with the third */
		{ { { 0, 3 * size | PREV_INUSE }, { size, size }, used }, true }, /* with both */
	};
	static _Alignas(CHUNK_ALIGNMENT) struct chunk heap[3];
	struct malloc_block block = { .address = (uintptr_t)&heap[1].forward,
				      .header = used.size,
				      .kind = JGC_HEAP_BLOCK };
	struct process process;
	struct pagemap pages;
	struct fault fault;

	assert_int_equal(process_open(&process, getpid(), &fault), 0);
	assert_true(pagemap_open(&pages, &process));
	for (size_t i = 0; i < COUNT(cases); i++) {
		memcpy(heap, cases[i].chunks, sizeof(heap));
		assert_int_equal(malloc_checks_is_freed(&process.memory, &pages, &block),
				 cases[i].is_freed);
	}
	block.address = 4 * KB; /* unmapped */
	assert_true(malloc_checks_is_freed(&process.memory, &pages, &block));
	pagemap_close(&pages);
	process_close(&process);
}

/* `load` is the share of a window that its hits cost. Returns that of the minute. */
static double cost_of_a_minute(double load, double *probed)
{
	struct malloc_budget budget = { 0.01, MILLISECOND };
	unsigned short seed[3] = { 1 };
	int64_t now_ns = 0;
	int64_t probed_ns = 0;

	malloc_budget_start(&budget, now_ns);
	while (now_ns < 60 * SECOND) {
		int64_t window_ns = malloc_budget_window(&budget);

		now_ns += window_ns;
		probed_ns += window_ns;
		malloc_budget_charge(&budget, llround(load * (double)window_ns), window_ns, now_ns);
		now_ns += malloc_budget_gap(&budget, window_ns, now_ns, erand48(seed));
	}
	*probed = (double)probed_ns / (double)now_ns;
	return load * *probed;
}

TEST(probes_stay_attached_while_they_are_cheap_and_never_cost_much_more_than_their_share)
{
	static const double loads[] = { 0.011, 0.05, 0.9, 16 };
	double probed;

	cost_of_a_minute(0.009, &probed);
	assert_true(probed == 1);
	for (size_t i = 0; i < COUNT(loads); i++)
		assert_in_range(llround(1e4 * cost_of_a_minute(loads[i], &probed)), 85, 105);
}
