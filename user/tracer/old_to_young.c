// SPDX-License-Identifier: MIT
/*
 * Reads the cards in an order that makes any beginning of it a stratified random sample: one group
 * of each stratum, then two, four and so on. Where few cards are dirty, all are soon read, so that
 * a single reference to much live data is not lost among the many of a large table.
 */
#include "user/tracer/old_to_young.h"

#include <string.h>

#include "user/tracer/card_scan.h"
#include "user/tracer/g1_remsets.h"
#include "user/util/system.h"

#define BATCH_GROUPS 64
/* A batch is cut short only this long after its time, as a smaller sample says little. */
#define BATCH_GRACE_NS (500 * MICROSECOND)
#define MOST_REFERENCES (1 << 19)
#define RARE_YIELD_ONE_IN 32
#define MOST_SPARSE_GROUPS 4

struct stratum {
	uint64_t left; /* a bit for each group that is still to be read */
	uint32_t index;
	uint8_t groups;
};

/* Each is sampled apart from the others. */
enum population {
	SPARSE,
	DENSE,
	UNMARKED, /* the groups without a card, where the cards are incomplete */
	POPULATIONS,
};

typedef ARRAY(struct stratum) strata;

/* The references of one group, which end at that index of the list. */
struct yield {
	size_t end;
	const struct stratum *stratum;
	enum population population;
};

struct old_to_young {
	struct old_cards cards;
	struct g1_remsets remsets;
	struct card_scan scan;
	address_ranges old;
	address_ranges spans;
	double span_weight; /* all of old, over the part whose cards were read */
	strata populations[POPULATIONS];
	ARRAY(struct yield) yields;
	unsigned short random[3];
	char copies[BATCH_GROUPS][CARD_WINDOW_BYTES];
};

struct limit {
	int64_t cpu_ns;
	size_t references;
};

struct batch {
	struct stratum *strata[BATCH_GROUPS];
	int bits[BATCH_GROUPS];
	size_t count;
};

int old_to_young_open(struct old_to_young **opened, struct references *references,
		      const struct class_table *table, const struct java_classes *classes,
		      struct fault *fault)
{
	const struct jvm *jvm = references->objects.jvm;
	struct old_to_young *reader = calloc(1, sizeof(*reader));
	int64_t seed = clock_ns(CLOCK_MONOTONIC);

	if (!reader)
		return fail(fault, ENOMEM, "out of memory");

	int error = old_cards_init(&reader->cards, jvm, fault);

	if (error) {
		old_to_young_close(reader);
		return error;
	}
	reader->scan.cards = &reader->cards;
	reader->scan.search = (struct object_search){
		.parser = { .references = references, .table = table, .classes = classes },
		.has_free_lists = traits_of(&jvm->identity)->has_free_lists,
	};
	memcpy(reader->random, &seed, sizeof(reader->random));
	*opened = reader;
	return 0;
}

void old_to_young_close(struct old_to_young *reader)
{
	if (!reader)
		return;
	old_cards_free(&reader->cards);
	g1_remsets_free(&reader->remsets);
	card_scan_free(&reader->scan);
	free(reader->old.items);
	free(reader->spans.items);
	for (int i = 0; i < POPULATIONS; i++)
		free(reader->populations[i].items);
	free(reader->yields.items);
	free(reader);
}

static int64_t cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static size_t random_below(struct old_to_young *reader, size_t count)
{
	return (uint64_t)nrand48(reader->random) * count >> 31;
}

static bool list_old(struct old_to_young *reader, const struct heap_ranges *ranges)
{
	const struct old_cards *cards = &reader->cards;

	reader->old.count = 0;
	for (size_t i = 0; i < ranges->used.count; i++) {
		struct address_range range = ranges->used.items[i];

		if (!heap_ranges_have(&ranges->young, range.start) &&
		    range.start >= cards->bottom &&
		    range.end < old_cards_address(cards, cards->count) &&
		    !heap_ranges_add(&reader->old, range.start, range.end))
			return false;
	}
	return old_cards_divide(cards, &reader->old, &reader->spans);
}

/* In random order, and leaves in `spans` those that there was time for. */
static int read_card_table(struct old_to_young *reader, int64_t until_ns)
{
	struct object_search *search = &reader->scan.search;
	struct address_range *spans = reader->spans.items;
	size_t count = reader->spans.count;
	size_t tried = 0;

	reader->spans.count = 0;
	for (; tried < count && (!tried || cpu_ns() < until_ns); tried++) {
		size_t drawn = tried + random_below(reader, count - tried);
		struct address_range span = spans[drawn];
		int error = old_cards_read(&reader->cards, search->access, &span);

		spans[drawn] = spans[tried];
		if (error == -EFAULT)
			search->has_lost = true;
		else if (error)
			return error;
		else
			spans[reader->spans.count++] = span;
	}
	reader->span_weight = tried ? (double)count / (double)tried : 1;
	return 0;
}

static int read_remsets(struct old_to_young *reader, struct heap_access *access,
			const struct heap_ranges *ranges, int64_t until_ns)
{
	int result = reader->cards.table != 0;

	if (result && traits_of(&access->jvm->identity)->shares_regions)
		result =
			g1_remsets_read(&reader->remsets, access, ranges, &reader->cards, until_ns);
	reader->cards.is_incomplete = !result;
	return result < 0 ? result : 0;
}

/* At a random place. */
static bool add_stratum(struct old_to_young *reader, enum population population, uint64_t index,
			uint64_t groups)
{
	strata *list = &reader->populations[population];

	if (!groups)
		return true;
	if (!ARRAY_PUSH(list, (struct stratum){ 0 }))
		return false;

	size_t place = random_below(reader, list->count);

	list->items[list->count - 1] = list->items[place];
	list->items[place] = (struct stratum){ groups, index, __builtin_popcountll(groups) };
	return true;
}

static uint64_t marked_groups(const struct old_cards *cards, uint64_t stratum)
{
	static const uint8_t none[STRATUM_GROUPS];
	const uint8_t *groups = cards->groups + stratum * STRATUM_GROUPS;
	uint64_t marked = 0;

	if (!memcmp(groups, none, sizeof(none)))
		return 0;
	for (int i = 0; i < STRATUM_GROUPS; i++)
		marked |= (uint64_t)(groups[i] != 0) << i;
	return marked;
}

static bool list_strata(struct old_to_young *reader)
{
	const struct old_cards *cards = &reader->cards;

	for (int i = 0; i < POPULATIONS; i++)
		reader->populations[i].count = 0;
	for (size_t i = 0; i < reader->spans.count; i++) {
		const struct address_range *span = &reader->spans.items[i];
		uint64_t last = old_cards_index(cards, span->end - 1) / STRATUM_CARDS;

		for (uint64_t at = old_cards_index(cards, span->start) / STRATUM_CARDS; at <= last;
		     at++) {
			uint64_t marked = marked_groups(cards, at);
			bool is_sparse = __builtin_popcountll(marked) <= MOST_SPARSE_GROUPS;

			if (!add_stratum(reader, is_sparse ? SPARSE : DENSE, at, marked) ||
			    (cards->is_incomplete && !add_stratum(reader, UNMARKED, at, ~marked)))
				return false;
		}
	}
	return true;
}

static int groups_read(const struct stratum *stratum)
{
	return stratum->groups - __builtin_popcountll(stratum->left);
}

static void draw(struct old_to_young *reader, struct stratum *stratum, struct batch *batch)
{
	uint64_t left = stratum->left;

	for (size_t skipped = random_below(reader, __builtin_popcountll(left)); skipped; skipped--)
		left &= left - 1;
	stratum->left &= ~(left & -left);
	batch->strata[batch->count] = stratum;
	batch->bits[batch->count++] = __builtin_ctzll(left);
}

/* Empties the batch, and puts back what is beyond the limit. Returns whether to go on. */
static bool read_batch(struct old_to_young *reader, enum population population, struct batch *batch,
		       struct limit limit)
{
	struct card_scan *scan = &reader->scan;
	struct object_search *search = &scan->search;
	struct heap_window windows[BATCH_GROUPS];
	struct iovec local[BATCH_GROUPS];
	struct iovec remote[BATCH_GROUPS];
	uint64_t groups[BATCH_GROUPS];
	size_t done = 0;

	for (size_t i = 0; i < batch->count; i++) {
		groups[i] = (uint64_t)batch->strata[i]->index * STRATUM_GROUPS + batch->bits[i];
		windows[i] = card_scan_window(scan, &reader->old, groups[i]);
		windows[i].copy = reader->copies[i];
		local[i] = (struct iovec){ reader->copies[i], windows[i].end - windows[i].start };
		remote[i] = (struct iovec){ (void *)windows[i].start, local[i].iov_len };
	}
	search->error = heap_access_read_pieces(search->access, local, remote, batch->count);
	search->access->defers_check = true;
	for (bool goes_on = !search->error; goes_on && done < batch->count; done++) {
		size_t before = scan->found->list.count;
		int64_t reads = search->reads;

		search->has_lost |= local[done].iov_len != remote[done].iov_len;
		if (local[done].iov_len)
			card_scan_group(scan, &windows[done], groups[done]);
		if (scan->found->list.count > before &&
		    !ARRAY_PUSH(&reader->yields, (struct yield){ scan->found->list.count,
								 batch->strata[done], population }))
			search->error = -ENOMEM;
		goes_on = !search->error && scan->found->list.count < limit.references &&
			  (search->reads == reads || cpu_ns() < limit.cpu_ns + BATCH_GRACE_NS);
	}
	search->access->defers_check = false;
	for (size_t i = done; i < batch->count; i++)
		batch->strata[i]->left |= 1ULL << batch->bits[i];
	batch->count = 0;
	return !search->error && scan->found->list.count < limit.references &&
	       cpu_ns() < limit.cpu_ns;
}

/* Goes on from where it stopped before, for one batch at least. */
static void sample(struct old_to_young *reader, enum population population, struct limit limit)
{
	strata *list = &reader->populations[population];
	struct batch batch = { 0 };

	for (int quota = 1; quota <= STRATUM_GROUPS; quota *= 2) {
		for (size_t i = 0; i < list->count; i++) {
			struct stratum *stratum = &list->items[i];

			while (stratum->left && groups_read(stratum) < quota) {
				draw(reader, stratum, &batch);
				if (batch.count == BATCH_GROUPS &&
				    !read_batch(reader, population, &batch, limit))
					return;
			}
		}
	}
	if (batch.count)
		read_batch(reader, population, &batch, limit);
}

/* Each population may take half of what is left, and then they share out the rest in turn. */
static void sample_all(struct old_to_young *reader, int64_t until_ns)
{
	const struct card_scan *scan = &reader->scan;

	for (int turn = 0; turn < 2 * POPULATIONS && !scan->search.error; turn++) {
		int64_t now_ns = cpu_ns();
		size_t count = scan->found->list.count;
		struct limit limit = { until_ns, MOST_REFERENCES };

		if (turn < POPULATIONS)
			limit = (struct limit){ (now_ns + until_ns) / 2,
						(count + MOST_REFERENCES) / 2 };
		else if (now_ns >= until_ns || count >= MOST_REFERENCES)
			return;
		sample(reader, turn % POPULATIONS, limit);
	}
}

struct tally {
	int64_t begun; /* strata */
	int64_t groups;
	int64_t read;
	int64_t yielded;
};

static struct tally tally_of(const struct old_to_young *reader, enum population population)
{
	const strata *list = &reader->populations[population];
	struct tally tally = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		tally.begun += groups_read(&list->items[i]) > 0;
		tally.groups += list->items[i].groups;
		tally.read += groups_read(&list->items[i]);
	}
	for (size_t i = 0; i < reader->yields.count; i++)
		tally.yielded += reader->yields.items[i].population == population;
	return tally;
}

/*
 * A sample is likely to miss what matters where few groups have a reference: after a full
 * collection that left objects in young, say, and so made every card dirty. Unmarked groups are
 * sampled where the remembered sets took too long, or are not known; then only all will do.
 */
static bool is_thin(const struct old_to_young *reader, enum population population,
		    const struct tally *tally)
{
	if (population == UNMARKED && !g1_remsets_are_known(&reader->remsets))
		return tally->read < tally->groups;
	return 2 * tally->read < tally->groups && RARE_YIELD_ONE_IN * tally->yielded <= tally->read;
}

static void weigh(const struct old_to_young *reader, struct old_references *found)
{
	double weights[POPULATIONS];
	size_t at = 0;

	found->is_partial = reader->scan.search.has_lost;
	for (int i = 0; i < POPULATIONS; i++) {
		struct tally tally = tally_of(reader, i);

		found->is_partial |= is_thin(reader, i, &tally);
		weights[i] = reader->span_weight * (double)reader->populations[i].count /
			     (double)max64(tally.begun, 1);
	}
	for (size_t i = 0; i < reader->yields.count; i++) {
		const struct yield *yield = &reader->yields.items[i];
		double weight = weights[yield->population] * yield->stratum->groups /
				groups_read(yield->stratum);

		for (; at < yield->end; at++)
			found->list.items[at].weight = (float)weight;
	}
}

int old_to_young_read(struct old_to_young *reader, struct heap_access *access,
		      const struct heap_ranges *ranges, int64_t budget_ns,
		      struct old_references *found)
{
	int64_t started_ns = cpu_ns();

	found->list.count = 0;
	found->is_partial = true;
	reader->yields.count = 0;
	if (!card_scan_begin(&reader->scan, access, &ranges->young, found) ||
	    !list_old(reader, ranges))
		return -ENOMEM;

	/* In this order, as refinement moves cards from the table to the remembered sets. */
	int error = read_card_table(reader, started_ns + budget_ns / 2)
			    ?: read_remsets(reader, access, ranges,
					    (cpu_ns() + started_ns + budget_ns) / 2);

	if (error)
		return error;
	if (!list_strata(reader))
		return -ENOMEM;
	sample_all(reader, started_ns + budget_ns);
	error = reader->scan.search.error ?: heap_access_holds(access) ? 0 : -EAGAIN;
	if (!error)
		weigh(reader, found);
	return error;
}
