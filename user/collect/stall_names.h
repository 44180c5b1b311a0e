/* SPDX-License-Identifier: MIT */
/* Gives a stalled thread its Java name and its id on this host. */
#pragma once

#include "user/threads/threads.h"

/* Start it zeroed. It reads nothing before the first stall. */
struct stall_names {
	struct threads *threads;
	int64_t read_ns; /* when they were last read */
	int64_t next_ns; /* when the budget allows another read */
};

/* The stall comes with its id in the JVM's pid namespace, and the kernel's 15 bytes of its name. */
void stall_names_fill(struct stall_names *names, const struct jvm *jvm, struct stall *stall);

void stall_names_close(struct stall_names *names);
