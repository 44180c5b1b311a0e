// SPDX-License-Identifier: MIT
#include "user/collect/open_stalls.h"

#include "model/hash.h"

struct open_stall {
	UT_hash_handle hh;
	int64_t tid;
	int64_t began_ns;
};

bool open_stalls_begin(struct open_stalls *stalls, int64_t tid, int64_t now_ns)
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

int64_t open_stalls_end(struct open_stalls *stalls, int64_t tid)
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

int64_t open_stalls_first(const struct open_stalls *stalls)
{
	return stalls->by_tid ? stalls->by_tid->tid : UNKNOWN;
}
