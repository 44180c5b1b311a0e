// SPDX-License-Identifier: MIT
#include "model/analysis/stall_totals.h"

#include <string.h>

#include "model/hash.h"

void stall_totals_init(struct stall_totals *totals)
{
	totals->count = totals->untimed = totals->threads = totals->named = 0;
	totals->stalled_ns = totals->longest_ns = 0;
	totals->has_evicted = false;
}

/* Its id, or else a hash of its name in bits that no id has. */
static uint64_t key_of(const struct stall *stall)
{
	unsigned int hash;

	if (known(stall->tid))
		return stall->tid;
	HASH_VALUE(stall->thread, strlen(stall->thread), hash);
	return 1ULL << 63 | hash;
}

static int64_t weight_of(const struct stall_tally *tally)
{
	return known_or(known_sum(tally->inherited_ns, max64(tally->stalled_ns, 0)), INT64_MAX);
}

/*
 * The Space-Saving algorithm: in a full table, a new thread replaces the lightest and inherits its
 * weight. So a thread with more than one part in STALL_TOTALS_THREADS of the time keeps its place.
 */
static struct stall_tally *tally_of(struct stall_totals *totals, uint64_t key)
{
	struct stall_tally *end = totals->tallies + totals->threads;
	struct stall_tally *place = totals->tallies;
	int64_t inherited_ns = 0;

	for (struct stall_tally *tally = totals->tallies; tally < end; tally++)
		if (tally->key == key)
			return tally;
	if (totals->threads < STALL_TOTALS_THREADS) {
		place = &totals->tallies[totals->threads++];
	} else {
		for (struct stall_tally *tally = totals->tallies; tally < end; tally++)
			place = weight_of(tally) < weight_of(place) ? tally : place;
		inherited_ns = weight_of(place);
		totals->has_evicted = true;
	}
	*place = (struct stall_tally){ key, 0, UNKNOWN, inherited_ns };
	return place;
}

static bool outranks(const struct stall_tally *tally, const struct stalled_thread *thread)
{
	return tally->stalled_ns != thread->stalled_ns ? tally->stalled_ns > thread->stalled_ns
						       : tally->count > thread->count;
}

static void rank(struct stall_totals *totals, const struct stall_tally *tally,
		 const struct stall *stall)
{
	struct stalled_thread thread = { tally->key, stall->tid, tally->count, tally->stalled_ns };
	struct stalled_thread *most = totals->most;
	int64_t at = 0;

	while (at < totals->named && most[at].key != tally->key)
		at++;
	if (at == STALL_TOTALS_NAMED)
		at--;
	if (at == totals->named)
		totals->named++;
	else if (!outranks(tally, &most[at]))
		return;
	memcpy(thread.name, stall->thread, sizeof(thread.name));
	for (; at && outranks(tally, &most[at - 1]); at--)
		most[at] = most[at - 1];
	most[at] = thread;
}

void stall_totals_take(struct stall_totals *totals, const struct stall *stall)
{
	if (!totals->count++)
		totals->stalled_ns = totals->longest_ns = UNKNOWN;
	totals->untimed += !known(stall->stalled_ns);
	add_known(&totals->stalled_ns, stall->stalled_ns);
	totals->longest_ns = max64(totals->longest_ns, stall->stalled_ns);
	if (!known(stall->tid) && !*stall->thread)
		return;

	struct stall_tally *tally = tally_of(totals, key_of(stall));

	tally->count++;
	add_known(&tally->stalled_ns, stall->stalled_ns);
	rank(totals, tally, stall);
}
