// SPDX-License-Identifier: MIT
#include "user/collect/alloc_loops.h"

/* A shorter run could repeat by chance. */
#define LEAST_RUN 32
/* A site belongs to a loop if so many times more of its bytes were seen in it than elsewhere. */
#define LEAST_MAJORITY 3
/* Bytes are multiplied by this, so that halving them keeps their ratios. */
#define PRECISION 1024

struct loop_site {
	UT_hash_handle hh;
	struct class_key key;
	uint64_t loop; /* a hash of one iteration, wherever it is taken to start */
	int64_t inside;
	int64_t outside;
};

/* The length of the shortest sequence that the run repeats at least twice, or 0. */
static size_t period_of(const struct allocation *run, size_t count)
{
	for (size_t period = 1; 2 * period <= count; period++) {
		size_t i = period;

		while (i < count && !memcmp(&run[i].key, &run[i - period].key, sizeof(run->key)))
			i++;
		if (i == count)
			return period;
	}
	return 0;
}

static struct loop_site *site_for(struct alloc_loops *loops, const struct class_key *key)
{
	struct loop_site *site;

	HASH_FIND(hh, loops->sites, key, sizeof(*key), site);
	if (site || !(site = calloc(1, sizeof(*site))))
		return site;
	site->key = *key;
	HASH_ADD(hh, loops->sites, key, sizeof(*key), site);
	return site;
}

void alloc_loops_take(struct alloc_loops *loops, const struct allocation *run, size_t count)
{
	if (count < LEAST_RUN)
		return;

	size_t period = period_of(run, count);
	uint64_t loop = 0;

	for (size_t i = 0; i < period; i++)
		loop += (uint64_t)run[i].key.group + run[i].key.size;
	for (size_t i = 0; i < count - (period ? count % period : 0); i++) {
		struct loop_site *site = site_for(loops, &run[i].key);

		if (!site)
			continue;
		if (loop && site->loop != loop && site->outside >= site->inside) {
			site->loop = loop;
			site->inside = 0;
		}
		add_known(loop && site->loop == loop ? &site->inside : &site->outside,
			  known_product(run[i].bytes, PRECISION));
	}
}

static bool is_in_loop(const struct loop_site *site)
{
	return site->inside / LEAST_MAJORITY > site->outside;
}

void alloc_loops_age(struct alloc_loops *loops)
{
	struct loop_site *site;
	struct loop_site *next;

	HASH_ITER(hh, loops->sites, site, next) {
		site->inside /= 2;
		site->outside /= 2;
		if (site->inside + site->outside < PRECISION) {
			HASH_DEL(loops->sites, site); /* NOLINT(clang-analyzer-unix.Malloc) */
			free(site);
		}
	}
}

void alloc_loops_correct(struct alloc_loops *loops, struct class_sum **weights)
{
	struct class_sum *groups = NULL;

	for (const struct loop_site *site = loops->sites; site; site = site->hh.next) {
		struct class_key key = { site->loop };
		struct division *loop =
			is_in_loop(site) ? class_histogram_add_weight(&groups, key, site->inside)
					 : NULL;
		struct class_sum *sum = loop ? class_histogram_get(*weights, site->key) : NULL;

		if (sum) {
			add_known(&loop->amount, sum->bytes);
			sum->bytes = 0;
		}
	}
	for (const struct loop_site *site = loops->sites; site; site = site->hh.next) {
		struct division *loop =
			class_histogram_division(groups, (struct class_key){ site->loop });

		if (is_in_loop(site) && loop && loop->amount)
			class_histogram_add(weights, site->key, "",
					    division_next(loop, site->inside));
	}
	class_histogram_free(&groups);
}

void alloc_loops_free(struct alloc_loops *loops)
{
	HASH_FREE_ALL(loops->sites);
}
