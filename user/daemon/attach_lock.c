// SPDX-License-Identifier: MIT
#include "user/daemon/attach_lock.h"

#include "user/util/system.h"

int64_t attach_lock_enter(struct attach_lock *gate)
{
	pthread_mutex_lock(&gate->lock);
	while (!gate->is_closed && clock_ns(CLOCK_MONOTONIC) < gate->busy_until_ns) {
		struct timespec until = timespec_of(gate->busy_until_ns);

		pthread_cond_clockwait(&gate->changed, &gate->lock, CLOCK_MONOTONIC, &until);
	}
	gate->busy_until_ns = clock_ns(CLOCK_MONOTONIC) + GATE_PATIENCE_NS;

	int64_t ticket = gate->is_closed ? 0 : ++gate->tickets;

	pthread_mutex_unlock(&gate->lock);
	return ticket;
}

void attach_lock_leave(struct attach_lock *gate, int64_t ticket)
{
	pthread_mutex_lock(&gate->lock);
	if (ticket == gate->tickets) {
		gate->busy_until_ns = 0;
		pthread_cond_signal(&gate->changed);
	}
	pthread_mutex_unlock(&gate->lock);
}

void attach_lock_close(struct attach_lock *gate)
{
	pthread_mutex_lock(&gate->lock);
	gate->is_closed = true;
	pthread_cond_broadcast(&gate->changed);
	pthread_mutex_unlock(&gate->lock);
}
