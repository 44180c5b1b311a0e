/* SPDX-License-Identifier: MIT */
/* One stack, innermost frame first. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"

/* As many as jstack shows of a thread, and then some. */
#define MOST_FRAMES 2048
/* The thread and the only frame of samples that were not read in time. */
#define LOST_SAMPLES "[lost]"

struct frame {
	enum frame_kind kind;
	const char *name;
	int64_t line;
	const char *file; /* its class's SourceFile attribute; NULL or empty if not known */
};

struct trace {
	struct frame *frames;
	size_t count;
	bool truncated;
	int64_t tid;
	const char *name;  /* of its thread */
	const char *class; /* that was allocated, or NULL */
	int64_t samples;
	int64_t bytes;
	/* Of a snapshot */
	enum thread_state state;
	double cpu;
	int64_t total_cpu_ns;
	char monitor[128]; /* the class of the object that it is blocked on */
	int64_t owner_tid;
	char owner[128];
	char virtual_thread[128];
};
