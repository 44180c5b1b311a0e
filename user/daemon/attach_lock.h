/* SPDX-License-Identifier: MIT */
/*
 * Lets threads attach one at a time, which bounds the memory and descriptors that attaching takes.
 * A read of a process can block forever, so a thread that waits takes the lock after a timeout.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "model/number.h"

#define ATTACH_LOCK_TIMEOUT_NS (250 * MILLISECOND)

/* Start it zeroed. */
struct attach_lock {
	pthread_mutex_t mutex;
	pthread_cond_t changed;
	int64_t tickets;
	int64_t busy_until_ns;
	bool is_closed;
};

/* Returns the ticket to leave with, or 0 once the lock is closed. */
int64_t attach_lock_enter(struct attach_lock *lock);
void attach_lock_leave(struct attach_lock *lock, int64_t ticket);
void attach_lock_close(struct attach_lock *lock);
