/* SPDX-License-Identifier: MIT */
/* How the limit on open files is shared between JVMs, HTTP clients and brief reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct descriptors {
	int64_t limit;
	int64_t open;
	int64_t own;	 /* open before the first JVM */
	int64_t clients; /* of the open ones */
	int64_t jvms;	 /* that hold the rest */
};

/* Both are measured anew at each call. A count that cannot be taken is the limit. */
int64_t descriptors_limit(void);
int64_t descriptors_open(void);

int descriptors_for_clients(int64_t limit);

/* Whether so many more JVMs, each with as many as the average one has, leave the reserve free. */
bool descriptors_suffice(const struct descriptors *now, int64_t more_jvms);
