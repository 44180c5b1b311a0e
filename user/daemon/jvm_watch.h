/* SPDX-License-Identifier: MIT */
/* What the daemon does with one JVM's observations: the model, the metrics and the history. */
#pragma once

#include "user/daemon/daemon.h"
#include "user/store/history.h"

/* Start it zeroed, but for `daemon`. */
struct jvm_watch {
	struct daemon *daemon;
	struct source *source; /* NULL until it is attached */
	bool has_begun;
	bool has_sampled; /* since it last waited */
	struct analysis analysis;
	struct registry_entry *entry;
	struct recorder *recorder;
	int64_t tried_ns; /* when a recording was last started */
	char history[HISTORY_NAME_BYTES];
};

/* The sink of a live source. */
void jvm_watch_take(void *context, const struct observation *observation);

/* Until the JVM ends or the daemon stops, and then closes the source. */
int jvm_watch_run(struct jvm_watch *watch, struct fault *fault);
