/* SPDX-License-Identifier: MIT */
/* One interface over everything that yields observations. */
#pragma once

#include "model/events/observation.h"
#include "user/collect/alloc_profiler.h"
#include "user/collect/cpu_profiler.h"
#include "user/collect/look_budget.h"
#include "user/collect/thread_dump.h"
#include "user/probe/gc_probes.h"
#include "user/util/fault.h"

/* What to read, and what to collect from it. */
struct source_request {
	pid_t pid;	       /* or 0 */
	char *const *operands; /* files instead; a NULL follows them */
	int operand_count;
	char *const *launch; /* a command to start instead, or NULL */
	const char *jdk;     /* the folder of a core file's JDK, or NULL */
	bool child_output_to_stderr;
	bool explain;
	enum source_kind source_kind;
	enum attach_method attach_method;
	int64_t ring_bytes; /* of the BPF ring buffer; 0: the default */
	int64_t drain_ns;   /* between its drains; 0: the default */
	int64_t poll_ns;    /* between reads of hsperfdata; 0: the default */
	int64_t sample_ns;  /* 0: no samples */
	bool samples_adapt; /* more often at first, and while resident memory changes */
	bool with_flags;
	const char *from; /* as typed, or NULL */
	const char *to;
	int most_threads; /* with each sample */
	enum alloc_mode alloc;
	int64_t alloc_ns; /* between allocation readings; 0: a second */
	bool promoted;
	int64_t profile_hertz; /* 0: no CPU profile */
	int64_t profile_tid;   /* 0: every thread */
	bool traces_live_set;  /* where the JVM allows it */
	bool needs_live_set;   /* the same, and where it does not, that is an error */
	enum lookahead_mode lookahead;
	struct look_budget *look_budget; /* one for several JVMs, or NULL */
	/* Of memory_source_open(): if not NULL, it looks for sites, and notes here what it saw. */
	struct site_coverage *site_coverage;
};

struct source {
	int fd; /* readable when pump() has work; -1: it always has */
	/* Sends what there is without waiting. Returns 1 if more may come, 0 at the end. */
	int (*pump)(struct source *source, struct fault *fault);
	/* Sends the rest and the end, and frees the source. Returns the exit status to pass on. */
	int (*close)(struct source *source);
	/* Only of a launched JVM. It gets the signals that would otherwise end the command. */
	void (*signal)(struct source *source, int number, bool from_terminal);

	/* Only of a running JVM. attach() owns the JVM unless it fails, and may run on any thread.
	 */
	int (*attach)(struct source *source, struct jvm *jvm, struct fault *fault);
	/* Sends the first observations. */
	int (*start)(struct source *source, struct fault *fault);
	/* An OBSERVED_JVM of the present time. */
	struct observation (*identify)(struct source *source);
	/* At that observation's time: those that were changed, but no string, which may be secret.
	 */
	void (*send_flags)(struct source *source, struct observation observation);
	/* Replaces the request's `alloc` and `promoted`, and attaches or detaches their probes. */
	int (*profile_classes)(struct source *source, enum alloc_mode alloc, bool promoted,
			       struct fault *fault);
	int (*dump_threads)(struct source *source, struct thread_dump *dump, int64_t tid,
			    struct fault *fault);
};

typedef int source_opener(struct source **source, const struct source_request *request,
			  struct sink sink, struct fault *fault);

/* Each is in the file of its name. */
source_opener live_open;     /* a running JVM */
source_opener launched_open; /* a JVM that jgctop starts, and sees from its first collection */
source_opener recorded_open; /* a whole recording */
source_opener logs_open;     /* whole GC logs: a file, a rotated set, or standard input */
/* Readings of a running JVM's resident memory, each `sample_ns`; with 0, only one. */
source_opener memory_source_open;

/* A file from `from` to `to`. Earlier collections are sent as a prelude, for the model. */
int time_window_open(struct source **source, source_opener *open,
		     const struct source_request *request, struct sink sink, struct fault *fault);

bool recorded_is(const char *path);

/* Whichever of those the request names, limited to its `from` and `to`. */
source_opener source_open;

/* Ends an opener: closes the new source after an error, and otherwise hands it over. */
int source_opened(struct source **opened, struct source *source, int error);

/* Opens a file, sends all of it, and closes it. */
int source_read_all(source_opener *open, const struct source_request *request, struct sink sink,
		    struct fault *fault);

/* The first step of live_open(), which loads the BPF program. attach() and start() follow. */
source_opener live_prepare;
