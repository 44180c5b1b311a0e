// SPDX-License-Identifier: MIT
#include "user/collect/memory_watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "user/collect/memory_reader.h"
#include "user/util/system.h"

/* A walk of long free lists takes time. After one, this many times as long passes. */
#define PAUSE_FACTOR 4

struct memory_watch {
	struct jvm *jvm;
	struct sink sink;
	struct cgroup cgroup;
	struct memory_reader *reader;
	int ticker;	 /* or -1 */
	int64_t next_ns; /* ticks before it are skipped */
};

int memory_watch_open(struct memory_watch **opened, struct jvm *jvm, int64_t interval_ns,
		      int *wait_set, struct sink sink, struct fault *fault)
{
	struct memory_watch *watch = calloc(1, sizeof(*watch));
	int error = 0;

	if (!watch)
		return fail(fault, ENOMEM, "out of memory");
	watch->jvm = jvm;
	watch->sink = sink;
	cgroup_open(&watch->cgroup, &jvm->process);
	watch->reader = memory_reader_open(jvm, &watch->cgroup, MEMORY_WHOLE);
	watch->ticker = interval_ns ? ticker_open(interval_ns) : -1;
	if (!watch->reader)
		error = fail(fault, ENOMEM, "out of memory");
	else if (interval_ns && wait_also(wait_set, watch->ticker))
		error = fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	if (error)
		memory_watch_close(watch);
	else
		*opened = watch;
	return error;
}

void memory_watch_close(struct memory_watch *watch)
{
	if (!watch)
		return;
	close_fd(&watch->ticker);
	memory_reader_close(watch->reader);
	free(watch);
}

void memory_watch_send(struct memory_watch *watch)
{
	int64_t began_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct observation observation = jvm_stamp(watch->jvm, OBSERVED_MEMORY);
	bool is_read = memory_reader_read(watch->reader, &observation.memory);

	watch->next_ns = clock_ns(CLOCK_MONOTONIC) +
			 PAUSE_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_cpu_ns);
	if (is_read)
		watch->sink.take(watch->sink.context, &observation);
}

void memory_watch_pump(struct memory_watch *watch)
{
	if (watch->ticker >= 0 && ticker_clear(watch->ticker) &&
	    clock_ns(CLOCK_MONOTONIC) >= watch->next_ns)
		memory_watch_send(watch);
}
