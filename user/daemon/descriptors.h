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

/* Both are read at each call. If the open ones cannot be counted, the limit is returned. */
int64_t descriptors_limit(void);
int64_t descriptors_open(void);

int descriptors_for_clients(int64_t limit);

/* Whether that many more JVMs, at the present average for each, leave the reserve free. */
bool descriptors_suffice(const struct descriptors *now, int64_t more_jvms);
