// SPDX-License-Identifier: MIT
#include "user/collect/open_stalls.h"

#include <string.h>

#include "model/hash.h"

struct open_stall {
	UT_hash_handle hh;
	int64_t tid;
	int64_t began_ns;
};

/* False if there is no room. */
static bool begin(struct open_stalls *stalls, int64_t tid, int64_t now_ns)
{
	struct open_stall *stall = known(tid) && HASH_COUNT(stalls->by_tid) < MOST_OPEN_STALLS
					   ? malloc(sizeof(*stall))
					   : NULL;

	if (!stall)
		return false;
	*stall = (struct open_stall){ .tid = tid, .began_ns = now_ns };
	HASH_ADD(hh, stalls->by_tid, tid, sizeof(tid), stall);
	if (stall->hh.tbl)
		return true;
	free(stall);
	return false;
}

/* Returns when the thread's stall began, or UNKNOWN if it has none. */
static int64_t end(struct open_stalls *stalls, int64_t tid)
{
	struct open_stall *stall;

	HASH_FIND(hh, stalls->by_tid, &tid, sizeof(tid), stall);
	if (!stall)
		return UNKNOWN;

	int64_t began_ns = stall->began_ns;

	HASH_DEL(stalls->by_tid, stall);
	free(stall);
	return began_ns;
}

bool open_stalls_take(struct open_stalls *stalls, const struct jgc_event *event,
		      struct stall *stall)
{
	const __u64 *args = event->args;
	int64_t now_ns = (int64_t)event->time_ns;

	*stall = (struct stall){ UNKNOWN, plausible(args[JGC_STALL_TID]) };
	memcpy(stall->thread, &args[JGC_STALL_NAME], JGC_STALL_NAME_BYTES - 1);

	int64_t began_ns = end(stalls, stall->tid);

	/* A stall that cannot be paired is reported without a length. */
	if (event->kind == JGC_STALL_BEGIN)
		return !begin(stalls, stall->tid, now_ns) || known(began_ns);
	if (event->kind == JGC_STALL_END) {
		stall->stalled_ns = known_excess(now_ns, began_ns);
		return known(began_ns);
	}
	stall->stalled_ns =
		known_excess(plausible(args[JGC_STALL_FINISH]), plausible(args[JGC_STALL_START]));
	return !event->text[0] || !strcmp(event->text, "Allocation Stall");
}

bool open_stalls_abandon(struct open_stalls *stalls, struct stall *stall)
{
	if (!stalls->by_tid)
		return false;
	*stall = (struct stall){ UNKNOWN, stalls->by_tid->tid };
	end(stalls, stall->tid);
	return true;
}
