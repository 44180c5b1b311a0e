// SPDX-License-Identifier: MIT
/* Properties of the reference heap, under random flags and random allocation. */
#include "tests/unit/unit.h"

#include "model/analysis/analysis.h"
#include "model/sim/heap.h"

#define OWNERS 8
#define RUNS 400

static struct {
	struct sizing sizing;
	struct analysis analysis;
	int64_t held[OWNERS];
	int64_t filling;   /* of the set that is being allocated */
	int64_t allocated; /* since the last collection */
	int64_t left;	   /* in the heap by it */
	int outcomes[OUTCOME_REFUSED + 1];
} run;

static int64_t held(void)
{
	int64_t bytes = run.filling;

	for (int owner = 0; owner < OWNERS; owner++)
		bytes += run.held[owner];
	return bytes;
}

static void check(void *context, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	bool is_g1 = run.sizing.jvm.collector == COLLECTOR_G1;
	bool is_parallel = run.sizing.jvm.collector == COLLECTOR_PARALLEL;

	(void)context;
	analysis_take(&run.analysis, observation);
	run.outcomes[gc->outcome]++;
	assert_in_range(gc->after.eden, 0, gc->capacity.eden);
	assert_in_range(gc->after.survivor, 0, gc->capacity.survivor);
	assert_in_range(gc->after.old, 0, gc->capacity.old);
	assert_in_range(gc->capacity.heap, 0, run.sizing.jvm.max_heap);
	if (gc_kind_is_concurrent(gc->kind)) {
		run.left -= gc->before.heap - gc->after.heap;
		return;
	}
	/* Nothing comes into the heap but by allocation; G1 adds the ends of its regions. */
	if (is_g1)
		assert_true(gc->before.heap >= run.left + run.allocated);
	else
		assert_int_equal(gc->before.heap, run.left + run.allocated);
	if (gc->outcome == OUTCOME_OK && !is_g1)
		assert_int_equal(gc->after.old, gc->before.old + gc->promoted);
	/* Parallel adds the unused ends of its copy buffers. */
	if (gc->outcome == OUTCOME_OK && is_parallel)
		assert_true(gc->after.survivor >= ages_from(&gc->ages, 1));
	if (gc->outcome == OUTCOME_OK && !is_g1 && !is_parallel) {
		assert_int_equal(gc->after.survivor, ages_from(&gc->ages, 1));
		assert_true(gc->after.heap <= gc->before.heap);
	}
	if (gc->kind == GC_FULL && run.sizing.jvm.collector == COLLECTOR_CMS)
		assert_true(gc->after.heap <= held());
	if (gc->outcome != OUTCOME_FAILED && gc->kind == GC_FULL)
		assert_true(gc->after.heap + gc->capacity.survivor >= held());
	run.left = gc->after.heap;
	run.allocated = 0;
}

static struct heap *create(uint64_t *seed, int number)
{
	static const char *const names[OWNERS] = { "a", "b", "c", "d", "e", "f", "g", "h" };
	struct settings settings;
	int64_t *collectors[] = { &settings.use_serial, &settings.use_cms, &settings.use_parallel,
				  &settings.use_g1 };

	settings_init(&settings);
	*collectors[number % 4] = 1;
	settings.jdk = 7 + (int64_t)(next_random(seed) % (settings.use_cms > 0 ? 7 : 19));
	settings.cpus = 2;
	settings.memory = 4 * GB;
	settings.max_heap = (16 + (int64_t)(next_random(seed) % 48)) * MB;
	settings.initial_heap = next_random(seed) % 3 ? settings.max_heap : 8 * MB;
	settings.new_ratio = 1 + (int64_t)(next_random(seed) % 4);
	settings.survivor_ratio = 1 + (int64_t)(next_random(seed) % 9);
	settings.max_threshold = (int64_t)(next_random(seed) % 16);
	settings.pretenure = next_random(seed) % 4 ? 0 : 500 * KB;
	assert_null(sizing_from(&run.sizing, &settings));

	struct observation first = { OBSERVED_JVM, .jvm = run.sizing.jvm };

	first.jvm.from_start = true;
	analysis_take(&run.analysis, &first);
	run.filling = run.allocated = run.left = 0;
	for (int owner = 0; owner < OWNERS; owner++)
		run.held[owner] = 0;
	return heap_create(&run.sizing, names, OWNERS, (struct sink){ check, NULL });
}

/* Returns false at an OutOfMemoryError. */
static bool allocate(struct heap *heap, int owner, int64_t size, int64_t count)
{
	if (owner != NO_OWNER)
		heap_renew(heap, owner);
	for (int64_t done; count; count -= done) {
		done = heap_allocate(heap, owner, size, count);
		assert_true(done >= 0);
		if (!done)
			return false;
		run.allocated += done * size;
		run.filling += owner == NO_OWNER ? 0 : done * size;
	}
	if (owner != NO_OWNER) {
		heap_settle(heap, owner);
		run.held[owner] = run.filling;
	}
	run.filling = 0;
	return true;
}

TEST(bytes_are_conserved_and_no_space_exceeds_its_capacity)
{
	uint64_t seed = 7;

	for (int number = 0; number < RUNS; number++) {
		struct heap *heap = create(&seed, number);
		bool alive = true;

		for (int step = 0; alive && step < 300; step++) {
			int owner = (int)(next_random(&seed) % (OWNERS + 4));
			int64_t size = 16 + WORD * (int64_t)(next_random(&seed) %
							     (1U << next_random(&seed) % 19));
			int64_t bytes = (int64_t)next_random(&seed) % (run.sizing.jvm.max_heap / 7);

			alive = allocate(heap, owner < OWNERS ? owner : NO_OWNER, size,
					 bytes / size);
			assert_int_equal(heap_live(heap), held());
		}
		/* The policy check and the simulator follow the same rules. */
		assert_int_equal(run.analysis.policy.thresholds.agreed,
				 run.analysis.policy.thresholds.called);
		heap_free(heap);
	}
	assert_true(run.outcomes[OUTCOME_FAILED] > 100 && run.outcomes[OUTCOME_REFUSED] > 100);
}
