/* SPDX-License-Identifier: MIT */
/* A running JVM as a source. */
#pragma once

#include "user/source/source.h"

int live_open(struct source **source, pid_t pid, const struct source_request *request,
	      struct sink sink, struct fault *fault);

/*
 * The same in steps, for a JVM that is yet to be started: load the program; attach, which takes
 * over the JVM unless it fails, and may run on another thread; send the first observation.
 */
int live_prepare(struct source **source, const struct source_request *request, struct sink sink,
		 struct fault *fault);
int live_attach(struct source *source, struct jvm *jvm, struct fault *fault);
int live_start(struct source *source, struct fault *fault);

/* Changes what is asked of allocation and promotion. Their probes are only there meanwhile. */
int live_ask(struct source *source, enum alloc_wish alloc, bool promoted, struct fault *fault);

struct jvm *live_jvm(struct source *source);

/* Those that differ from their defaults, at that observation's time. A string may be a secret. */
void live_send_flags(struct source *source, struct observation observation);
