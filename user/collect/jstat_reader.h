/* SPDX-License-Identifier: MIT */
/* The counters of a running JVM, or a saved file of them. */
#pragma once

#include "user/hotspot/jvm.h"

struct gauges {
	struct jvm *jvm; /* NULL for a file */
	struct counters saved;
	int64_t jdk;
	int64_t eden; /* read from the space itself, where the counter goes stale */
	int64_t time_ns;
	int64_t uptime_ns;
};

/* Close them even when these fail. */
int gauges_open_jvm(struct gauges *gauges, pid_t pid, struct fault *fault);
int gauges_open_file(struct gauges *gauges, const char *path, struct fault *fault);
void gauges_close(struct gauges *gauges);

/* Returns whether they are still there. */
bool gauges_refresh(struct gauges *gauges);

int64_t gauges_number(void *gauges, const char *name);
bool gauges_text(void *gauges, const char *name, char *to, size_t size);
