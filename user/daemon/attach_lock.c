// SPDX-License-Identifier: MIT
#include "user/daemon/attach_lock.h"

#include "user/util/system.h"

int64_t attach_lock_enter(struct attach_lock *lock)
{
	pthread_mutex_lock(&lock->mutex);
	while (!lock->is_closed && clock_ns(CLOCK_MONOTONIC) < lock->busy_until_ns) {
		struct timespec until = timespec_of(lock->busy_until_ns);

		pthread_cond_clockwait(&lock->changed, &lock->mutex, CLOCK_MONOTONIC, &until);
	}
	lock->busy_until_ns = clock_ns(CLOCK_MONOTONIC) + ATTACH_LOCK_TIMEOUT_NS;

	int64_t ticket = lock->is_closed ? 0 : ++lock->tickets;

	pthread_mutex_unlock(&lock->mutex);
	return ticket;
}

void attach_lock_leave(struct attach_lock *lock, int64_t ticket)
{
	pthread_mutex_lock(&lock->mutex);
	if (ticket == lock->tickets) {
		lock->busy_until_ns = 0;
		pthread_cond_signal(&lock->changed);
	}
	pthread_mutex_unlock(&lock->mutex);
}

void attach_lock_close(struct attach_lock *lock)
{
	pthread_mutex_lock(&lock->mutex);
	lock->is_closed = true;
	pthread_cond_broadcast(&lock->changed);
	pthread_mutex_unlock(&lock->mutex);
}
