// SPDX-License-Identifier: MIT
#include "user/output/stall_text.h"

#include <string.h>

#include "user/util/text.h"

struct sentence stall_text_time(const struct stall_totals *stalls, bool sees_all)
{
	struct sentence sentence = { "" };

	if (stalls->count == stalls->untimed)
		return sentence;
	TEXT_ADD(sentence.text, "%s%s", stalls->untimed || !sees_all ? "at least " : "",
		 DURATION(stalls->stalled_ns));
	if (stalls->count > 1)
		TEXT_ADD(sentence.text, " in all, the longest %s", DURATION(stalls->longest_ns));
	return sentence;
}

static struct sentence name_thread(const char *name, int64_t tid)
{
	struct sentence sentence = { "" };

	if (*name)
		TEXT_ADD(sentence.text, "%s", name);
	else if (known(tid))
		TEXT_ADD(sentence.text, "tid %s", label_id(tid).text);
	return sentence;
}

struct sentence stall_text_one(const struct stall *stall)
{
	struct sentence thread = name_thread(stall->thread, stall->tid);
	struct sentence line = { "" };

	TEXT_ADD(line.text, "ALLOCATION STALL: %s waited", *thread.text ? thread.text : "a thread");
	if (known(stall->stalled_ns))
		TEXT_ADD(line.text, " %s", DURATION(stall->stalled_ns));
	TEXT_ADD(line.text, " for the collector to free memory");
	return line;
}

static struct sentence list_threads(const struct stall_totals *stalls, int64_t count)
{
	struct sentence list = { "" };
	int64_t others = stalls->threads - count;

	for (const struct stalled_thread *thread = stalls->most; thread < stalls->most + count;
	     thread++) {
		TEXT_ADD(list.text, "%s%s", *list.text ? ", " : "",
			 name_thread(thread->name, thread->tid).text);
		if (known(thread->stalled_ns))
			TEXT_ADD(list.text, " (%s%s)", stalls->has_evicted ? "at least " : "",
				 DURATION(thread->stalled_ns));
	}
	if (others)
		TEXT_ADD(list.text, " and %s%s", stalls->has_evicted ? "over " : "",
			 QUANTITY(others, "other thread"));
	return list;
}

struct sentence stall_text_threads(const struct stall_totals *stalls, int columns)
{
	int64_t count = stalls->named;

	while (count > 1 && (int)strlen(list_threads(stalls, count).text) > columns)
		count--;
	return list_threads(stalls, count);
}
