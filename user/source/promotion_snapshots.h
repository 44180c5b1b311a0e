/* SPDX-License-Identifier: MIT */
/* Snapshots of a running JVM's heap, taken on a thread of their own as old gen fills. */
#pragma once

#include "model/analysis/promoted_holders.h"
#include "user/util/fault.h"

/* The CPU budget, of one core. */
#define PROMOTION_SNAPSHOTS_BUDGET_PERCENT 20
#define PROMOTION_SNAPSHOTS_POLL_NS (10 * MILLISECOND)

struct promotion_snapshot {
	struct heap_summary summary; /* its holders have their `tenured` bytes */
	struct promotion_window window;
};

struct promotion_snapshots;

int promotion_snapshots_open(struct promotion_snapshots **opened, pid_t pid, struct fault *fault);
void promotion_snapshots_close(struct promotion_snapshots *snapshots);

/*
 * Never waits. Returns 1 when a snapshot has ended, which stays valid until the next call; and
 * -EAGAIN when one had to be dropped.
 */
int promotion_snapshots_poll(struct promotion_snapshots *snapshots,
			     const struct promotion_snapshot **taken, struct fault *fault);

/* Has the next snapshot begin at once, if old has gained anything that none has seen. */
void promotion_snapshots_hurry(struct promotion_snapshots *snapshots);
bool promotion_snapshots_is_busy(const struct promotion_snapshots *snapshots);

/* The bytes that were promoted after the last snapshot. */
int64_t promotion_snapshots_unread(const struct promotion_snapshots *snapshots);
