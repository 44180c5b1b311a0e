/* SPDX-License-Identifier: MIT */
/*
 * This program again, as a child that exchanges messages with its parent. The child gets none of
 * the parent's descriptors but standard error, and no signal from the terminal. It is killed when
 * the thread that started it ends.
 */
#pragma once

#include "user/linux/process.h"

/* The child's end of the socket. */
#define SUBPROCESS_SOCKET 0

struct subprocess {
	struct process process;
	int socket; /* readable when a message has come, or the child has ended */
};

/* `arguments` is its argv. Any thread may call this. */
int subprocess_start(struct subprocess *child, char *const *arguments, struct fault *fault);

/* Kills and reaps it. Returns all the CPU time that it used, or UNKNOWN. */
int64_t subprocess_end(struct subprocess *child);

/* In the child, first. `name` is what ps shows. Fails if no parent started it in this way. */
int subprocess_enter(const char *name, struct fault *fault);

/* Never waits. Returns whether it was sent. */
bool subprocess_send(int socket, const void *message, size_t size);

/* Only the child waits. 0; -EAGAIN if there is no message yet; or -EPIPE at the end. */
int subprocess_receive(int socket, void *message, size_t size);
