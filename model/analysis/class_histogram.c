// SPDX-License-Identifier: MIT
#include "model/analysis/class_histogram.h"

#include <math.h>

#include "model/text.h"

int64_t division_next(struct division *division, int64_t weight)
{
	int64_t before = division->given;

	add_known(&division->weighed, weight);
	if (division->weights > 0)
		division->given =
			(int64_t)((__int128)division->amount *
				  min64(division->weighed, division->weights) / division->weights);
	return division->given - before;
}

static unsigned int hash_of(struct class_key key)
{
	return (key.class + key.group * 31ULL + (key.size + key.tid * 31ULL) * 961) *
		       0x9e3779b97f4a7c15ULL >>
	       32;
}

struct division *class_histogram_division(struct class_sum *table, struct class_key key)
{
	struct class_sum *sum = class_histogram_get(table, key);

	return sum ? &sum->division : NULL;
}

struct division *class_histogram_add_weight(struct class_sum **table, struct class_key key,
					    int64_t weight)
{
	struct class_sum *sum = class_histogram_add(table, key, "", 0);

	if (sum)
		add_known(&sum->division.weights, weight);
	return sum ? &sum->division : NULL;
}

struct class_sum *class_histogram_get(struct class_sum *table, struct class_key key)
{
	struct class_sum *found;

	HASH_FIND_BYHASHVALUE(hh, table, &key, sizeof(key), hash_of(key), found);
	return found;
}

struct class_key class_histogram_name_key(struct class_sum *table, enum share_kind kind,
					  int64_t tid, const char *name)
{
	struct class_key key = { text_hash(name, strlen(name)), kind, .tid = tid };
	const struct class_sum *sum;

	/* Linear probing keeps two names with one hash apart. */
	while ((sum = class_histogram_get(table, key)) && strcmp(sum->name, name) != 0)
		key.class ++;
	return key;
}

static struct class_sum *insert(struct class_sum **table, struct class_key key, const char *name)
{
	size_t name_bytes = *name ? strlen(name) + 1 : LATE_NAME_BYTES;
	struct class_sum *sum = malloc(sizeof(*sum) + name_bytes);

	if (!sum)
		return NULL;
	*sum = (struct class_sum){ .key = key, .objects = UNKNOWN, .largest = UNKNOWN };
	text_copy(sum->name, name_bytes, name);
	HASH_ADD_BYHASHVALUE(hh, *table, key, sizeof(key), hash_of(key), sum);
	return sum;
}

struct class_sum *class_histogram_add(struct class_sum **table, struct class_key key,
				      const char *name, int64_t bytes)
{
	struct class_sum *sum = class_histogram_get(*table, key) ?: insert(table, key, name);

	if (!sum)
		return NULL;
	if (!sum->name[0] && *name)
		text_copy(sum->name, LATE_NAME_BYTES, name);
	add_known(&sum->bytes, bytes);
	return sum;
}

void class_histogram_count(struct class_sum *sum, int64_t bytes, int64_t objects, int64_t largest)
{
	if (!sum)
		return;
	sum->objects = sum->bytes ? known_sum(sum->objects, objects) : objects;
	sum->largest = max64(sum->largest, largest);
	add_known(&sum->bytes, bytes);
}

void class_histogram_merge(struct class_sum **table, const struct class_sum *from)
{
	for (; from; from = from->hh.next)
		class_histogram_add(table, from->key, from->name, from->bytes);
}

void class_histogram_spread(struct class_sum **table, const struct class_sum *weights,
			    int64_t bytes)
{
	struct division division = { bytes, class_histogram_bytes(weights) };

	for (; weights && bytes; weights = weights->hh.next)
		class_histogram_add(table, weights->key, weights->name,
				    division_next(&division, weights->bytes));
}

int64_t class_histogram_size_class(int64_t bytes)
{
	return round_up(bytes, 1LL << (62 - __builtin_clzll(max64(bytes, 2))));
}

int64_t class_histogram_bytes(const struct class_sum *table)
{
	int64_t bytes = 0;

	for (; table; table = table->hh.next)
		add_known(&bytes, table->bytes);
	return bytes;
}

void class_histogram_send(const struct class_sum *table, struct division *division,
			  const struct observation *stamp, struct sink sink)
{
	struct observation observation = { OBSERVED_SHARE, stamp->time_ns, stamp->uptime_ns };
	struct share *share = &observation.share;

	for (const struct class_sum *sum = table; sum; sum = sum->hh.next) {
		*share = (struct share){ (enum share_kind)sum->key.group, UNKNOWN,
					 .objects = sum->objects, sum->largest };
		share->bytes = division ? division_next(division, sum->bytes) : sum->bytes;
		if (!share->bytes)
			continue;
		if (division)
			share->objects = llround((double)sum->objects * (double)share->bytes /
						 (double)sum->bytes);
		TEXT_COPY(share->name, sum->name);
		sink.take(sink.context, &observation);
	}
}

void class_histogram_free(struct class_sum **table)
{
	HASH_FREE_ALL(*table);
}
