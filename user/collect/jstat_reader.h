/* SPDX-License-Identifier: MIT */
/* The perf data of a JVM, running or in a core file, or of a saved hsperfdata file, as `stat` reads
 * it. */
#pragma once

#include "model/events/sample.h"
#include "user/hotspot/jvm.h"

struct jstat_reader {
	struct jvm *jvm; /* NULL for a file */
	struct perfdata saved;
	int64_t jdk;
	/* From the spaces themselves, where a counter goes stale or a core file lacks them all */
	struct occupancy occupancy;
	int64_t time_ns;
	int64_t uptime_ns;
};

/* Close them even when these fail. The first takes over the JVM. */
int jstat_reader_open_jvm(struct jstat_reader *reader, struct jvm *jvm, struct fault *fault);
int jstat_reader_open_file(struct jstat_reader *reader, const char *path, struct fault *fault);
void jstat_reader_close(struct jstat_reader *reader);

/* Returns whether they are still there. */
bool jstat_reader_refresh(struct jstat_reader *reader);

int64_t jstat_reader_number(void *reader, const char *name);
bool jstat_reader_text(void *reader, const char *name, char *to, size_t size);
