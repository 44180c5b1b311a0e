// SPDX-License-Identifier: MIT
#include "user/source/tallies.h"

#include "user/base/text.h"

struct class_tally *tallies_find(struct class_tally **table, const struct jvm *jvm, int64_t kind,
				 uint64_t class)
{
	struct tally_key key;
	struct class_tally *found;

	memset(&key, 0, sizeof(key));
	key.class = class;
	key.kind = kind;
	HASH_FIND(hh, *table, &key, sizeof(key), found);
	if (found)
		return found;
	found = malloc(sizeof(*found));
	if (!found)
		return NULL;
	*found = (struct class_tally){ .key = key, .objects = UNKNOWN, .largest = UNKNOWN };
	if (jvm)
		classes_name(&jvm->structs, class, found->name, sizeof(found->name));
	HASH_ADD(hh, *table, key, sizeof(key), found);
	return found;
}

int64_t tallies_bytes(const struct class_tally *table)
{
	int64_t bytes = 0;

	for (; table; table = table->hh.next)
		tally(&bytes, table->bytes);
	return bytes;
}

void tallies_send(const struct class_tally *table, const struct observation *stamp,
		  struct sink sink)
{
	struct observation observation = { OBSERVED_SHARE, stamp->time_ns, stamp->uptime_ns };

	for (const struct class_tally *sum = table; sum; sum = sum->hh.next) {
		observation.share = (struct share){ (enum share_kind)sum->key.kind, UNKNOWN,
						    sum->bytes, sum->objects, sum->largest };
		TEXT_COPY(observation.share.name, sum->name);
		if (sum->bytes)
			sink.take(sink.context, &observation);
	}
}

void tallies_free(struct class_tally **table)
{
	HASH_FREE_ALL(*table);
}
