/* SPDX-License-Identifier: MIT */
/* Starts a command without our privileges, and traces it until it becomes a JVM. */
#pragma once

#include "user/hotspot/jvm.h"

struct child {
	pid_t pid;
	int pidfd;
	int socket; /* it waits on this before it execs, and answers with errno if that fails */
	int status; /* as a shell would give it; -1 while it runs */
};

int child_start(struct child *child, char *const *command, bool output_to_stderr,
		struct fault *fault);

/*
 * Lets the child run, traced, until it or a descendant is a JVM with a heap. Calls `attach` there,
 * before any collection can begin, and again later if that says -EAGAIN. Run this on a thread of
 * its own: ptrace detaches when that thread ends, as it would if jgctop were killed.
 */
int child_trace_until_jvm(struct child *child,
			  int (*attach)(void *context, struct jvm *jvm, struct fault *fault),
			  void *context, struct fault *fault);

/* Updates the status without waiting. */
bool child_has_ended(struct child *child);
void child_close(struct child *child);
