// SPDX-License-Identifier: MIT
#include "user/gclog/sender_filter.h"

#include "model/hash.h"
#include "user/util/text.h"

struct sender {
	char name[SENDER_BYTES];
	bool was_chosen;
	int skipped_in; /* the last pass that left out one of its lines */
	int64_t last_position;
	UT_hash_handle hh;
};

bool senders_is_current(struct senders *senders, const char *name)
{
	senders->position++;
	if (!senders->current || strcmp(name, senders->current->name) != 0)
		return false;
	senders->current->last_position = max64(senders->current->last_position, senders->position);
	return true;
}

/* The first pass finds each sender's last line. In a pipe, a sender ends where another begins. */
static bool current_has_ended(const struct senders *senders)
{
	return !senders->current || senders->read_once ||
	       (senders->pass && senders->position > senders->current->last_position);
}

enum sender_choice senders_choose(struct senders *senders, const char *name, bool is_gc_line)
{
	struct sender *sender;

	HASH_FIND_STR(senders->all, name, sender);
	if (!sender && !is_gc_line)
		return senders->current || senders->pass ? SENDER_SKIP : SENDER_SAME;
	if (!sender) {
		sender = malloc(sizeof(*sender));
		if (!sender)
			return SENDER_SKIP;
		*sender = (struct sender){ .skipped_in = -1 };
		TEXT_COPY(sender->name, name);
		HASH_ADD_STR(senders->all, name, sender);
	}
	sender->last_position = max64(sender->last_position, senders->position);
	if (!is_gc_line || (sender->was_chosen && !senders->read_once))
		return SENDER_SKIP;
	if (sender->was_chosen || sender->skipped_in == senders->pass ||
	    !current_has_ended(senders)) {
		sender->skipped_in = senders->pass;
		senders->left_out = sender->name;
		return SENDER_SKIP;
	}

	enum sender_choice choice = senders->current ? SENDER_NEXT : SENDER_SAME;

	sender->was_chosen = true;
	senders->current = sender;
	return choice;
}

const char *senders_current_name(const struct senders *senders)
{
	return senders->current ? senders->current->name : "";
}

void senders_next_pass(struct senders *senders)
{
	senders->pass++;
	senders->position = 0;
	senders->current = NULL;
	senders->left_out = NULL;
}

void senders_free(struct senders *senders)
{
	HASH_FREE_ALL(senders->all);
}
