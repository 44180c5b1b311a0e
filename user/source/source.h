/* SPDX-License-Identifier: MIT */
/* One interface over everything that yields observations. */
#pragma once

#include "model/events/observation.h"
#include "user/collect/alloc_profiler.h"
#include "user/collect/cpu_profiler.h"
#include "user/probe/gc_probes.h"
#include "user/util/fault.h"

/* What the user asked for. */
struct source_request {
	pid_t pid;	       /* or 0 */
	char *const *operands; /* files instead */
	int operand_count;
	char *const *launch; /* a command to start instead, or NULL */
	bool child_output_to_stderr;
	bool explain;
	enum source_kind source_kind;
	enum attach_method attach_method;
	int64_t ring_bytes; /* of the probes; 0: the usual */
	int64_t drain_ns;   /* the same */
	int64_t poll_ns;    /* of the counters; 0: the usual */
	int64_t sample_ns;  /* 0: no samples */
	bool samples_adapt; /* sooner at first, and while resident memory moves */
	bool with_flags;
	const char *from; /* as typed, or NULL */
	const char *to;
	int most_threads; /* with each sample */
	enum alloc_wish alloc;
	int64_t alloc_ns; /* between its readings; 0: a second */
	bool promoted;
	int64_t profile_hertz; /* 0: no CPU profile */
	int64_t profile_tid;   /* 0: every thread */
};

struct source {
	int fd; /* readable when pump() has work; -1: it always has */
	/* Sends what there is without waiting. Returns 1 if more may come, 0 at the end. */
	int (*pump)(struct source *source, struct fault *fault);
	/* Returns whether the source dealt with a signal that would otherwise end the command. */
	bool (*signal)(struct source *source, int number, bool from_terminal);
	/* Sends the rest and the end, and frees the source. Returns the exit status to pass on. */
	int (*close)(struct source *source);
};

typedef int source_opener(struct source **source, const struct source_request *request,
			  struct sink sink, struct fault *fault);

/* Tells from the request what kind of source it is. */
source_opener source_open;

/* All of a file at once. */
int source_read_all(source_opener *open, const struct source_request *request, struct sink sink,
		    struct fault *fault);
