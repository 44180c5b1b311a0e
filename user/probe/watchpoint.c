// SPDX-License-Identifier: MIT
#include "user/probe/watchpoint.h"

#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "user/util/system.h"
#include "watchpoint.skel.h"

#define MOST_DRAIN_NS (20 * MILLISECOND)
#define NS_PER_HIT (SECOND / WATCHPOINT_HITS_PER_SECOND)
/* So that a short measurement has three runs. */
#define MOST_ADVANCE_NS (2 * WATCHPOINT_HITS * NS_PER_HIT)

static int on_event(void *context, void *data, size_t size)
{
	struct watchpoint *watchpoint = context;

	(void)size;
	if (!program_is_over_budget(&watchpoint->program))
		watchpoint->take(watchpoint->context, data);
	return 0;
}

int watchpoint_open(struct watchpoint *watchpoint, const struct alloc_probes *probes,
		    struct fault *fault)
{
	struct program_options options = { watchpoint_bpf__elf_bytes, ATTACH_PERF, on_event,
					   watchpoint };

	watchpoint->probes = probes;
	watchpoint->event = -1;
	return program_load(&watchpoint->program, options, fault);
}

void watchpoint_close(struct watchpoint *watchpoint)
{
	watchpoint_clear(watchpoint);
	program_close(&watchpoint->program);
}

static bool is_of_jvm(const struct jvm *jvm, pid_t tid)
{
	char path[32];

	snprintf(path, sizeof(path), "task/%d", tid);
	return tid > 0 && !faccessat(jvm->process.directory, path, F_OK, 0);
}

bool watchpoint_has_credit(const struct watchpoint *watchpoint)
{
	return watchpoint->paid_ns <= clock_ns(CLOCK_MONOTONIC) + MOST_ADVANCE_NS;
}

bool watchpoint_set(struct watchpoint *watchpoint, pid_t tid, uint64_t thread)
{
	const struct alloc_probes *probes = watchpoint->probes;
	struct jgc_watch_config config = {
		.stack = probes->config.stack,
		.thread = thread,
		.allocated = thread + probes->config.allocated,
		.tlab_start = thread + probes->config.tlab_start,
		.tlab_top = thread + probes->config.tlab_top,
		.collections_at = probes->config.collections_at,
	};
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_BREAKPOINT,
		.sample_period = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = config.tlab_top,
		.bp_len = HW_BREAKPOINT_LEN_8,
	};
	struct fault ignored;

	if (!is_of_jvm(probes->jvm, tid) ||
	    program_write_config(&watchpoint->program, &config, &ignored))
		return false;
	watchpoint->event = program_attach_perf_event(&watchpoint->program, attributes, tid);
	if (watchpoint->event >= 0 &&
	    ioctl(watchpoint->event, PERF_EVENT_IOC_REFRESH, WATCHPOINT_HITS))
		watchpoint_clear(watchpoint);
	return watchpoint->event >= 0;
}

void watchpoint_clear(struct watchpoint *watchpoint)
{
	uint64_t hits;

	if (watchpoint->event >= 0 && read(watchpoint->event, &hits, sizeof(hits)) == sizeof(hits))
		watchpoint->paid_ns = max64(watchpoint->paid_ns, clock_ns(CLOCK_MONOTONIC)) +
				      (int64_t)hits * NS_PER_HIT;
	close_fd(&watchpoint->event);
}

void watchpoint_drain(struct watchpoint *watchpoint)
{
	program_drain(&watchpoint->program, MOST_DRAIN_NS);
}
