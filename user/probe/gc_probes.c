// SPDX-License-Identifier: MIT
#include "user/probe/gc_probes.h"

#include <bpf/bpf.h>
#include <stdlib.h>
#include <string.h>

#include "gc_probes.skel.h"
#include "model/events/visibility.h"
#include "model/text.h"
#include "user/probe/exit_probe.h"
#include "user/util/system.h"

#define DRAIN_INTERVAL_NS (50 * MILLISECOND)
#define LEAST_INTERVAL_NS (2 * MILLISECOND)
/* About one ring's worth, so that a flood of events cannot hold up the caller. */
#define EVENTS_PER_DRAIN ((int)(JGC_RING_BYTES / sizeof(struct jgc_event)))

struct gc_probes {
	struct program program;
	int timer;
	int64_t default_ns;
	int64_t interval_ns;
	int64_t shortened_ns; /* when a short interval was last asked for */
	int fd;
	int budget;
	struct listener listener;
	struct attachment attachment;
	int exception_site; /* its index, or -1 */
	__u64 exception_offset;
	struct attachment exceptions;
};

static int on_event(void *context, void *data, size_t size)
{
	struct gc_probes *probes = context;
	struct jgc_heap_event event;

	memcpy(&event, data, min64(size, sizeof(event)));
	probes->listener.take(probes->listener.context, &event.head);
	return --probes->budget > 0 ? 0 : -EAGAIN;
}

static int open_timer(struct gc_probes *probes, struct fault *fault)
{
	probes->timer = ticker_open(probes->interval_ns);
	if (probes->timer < 0 || wait_also(&probes->fd, program_map(&probes->program, "ring")) ||
	    wait_also(&probes->fd, probes->timer))
		return fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	return 0;
}

int gc_probes_open(struct gc_probes **opened, const struct gc_probes_options *options,
		   struct fault *fault)
{
	struct gc_probes *probes = calloc(1, sizeof(*probes));
	int ring_bytes = (int)(options->ring_bytes ?: JGC_RING_BYTES);
	struct program_options load = { gc_probes_bpf__elf_bytes,
					options->attach_method,
					on_event,
					probes,
					.sized_map = "ring",
					ring_bytes };

	*opened = NULL;
	if (!probes)
		return fail(fault, ENOMEM, "out of memory");
	exit_probe_hold();
	probes->fd = probes->timer = -1;
	probes->interval_ns = probes->default_ns = options->drain_ns ?: DRAIN_INTERVAL_NS;

	int error = program_load(&probes->program, load, fault) ?: open_timer(probes, fault);

	if (error)
		gc_probes_close(probes);
	else
		*opened = probes;
	return error;
}

void gc_probes_close(struct gc_probes *probes)
{
	if (!probes)
		return;
	close_fd(&probes->fd);
	close_fd(&probes->timer);
	program_close(&probes->program);
	exit_probe_release();
	free(probes);
}

void gc_probes_describe(const struct gc_probes *probes, const struct gc_sites *sites,
			struct jvm *jvm)
{
	jvm->identity.origin = sites->origin;
	visibility_of_probes(&jvm->identity, sites->unprobed, jvm->symbols.stripped,
			     jvm->perfdata.count);
	TEXT_COPY(jvm->identity.attach,
		  probes->program.attach_method == ATTACH_LINK ? "link" : "perf");
}

int gc_probes_fd(const struct gc_probes *probes)
{
	return probes->fd;
}

static void set_interval(struct gc_probes *probes, int64_t interval_ns)
{
	probes->interval_ns = interval_ns;
	ticker_set(probes->timer, interval_ns);
}

void gc_probes_drain_within(struct gc_probes *probes, int64_t interval_ns)
{
	interval_ns = max64(interval_ns, LEAST_INTERVAL_NS);
	if (interval_ns < probes->interval_ns)
		set_interval(probes, interval_ns);
	if (interval_ns < 2 * probes->interval_ns)
		probes->shortened_ns = clock_ns(CLOCK_MONOTONIC);
}

void gc_probes_drain(struct gc_probes *probes)
{
	ticker_clear(probes->timer);
	if (probes->interval_ns < probes->default_ns &&
	    clock_ns(CLOCK_MONOTONIC) > probes->shortened_ns + SECOND)
		set_interval(probes, probes->default_ns);
	probes->budget = EVENTS_PER_DRAIN;
	ring_buffer__consume(probes->program.ring);
}

int gc_probes_attach(struct gc_probes *probes, const struct jvm *jvm, const struct gc_sites *sites,
		     struct listener listener, struct fault *fault)
{
	int count = sites->list.count - sites->has_exception_site;
	/* The probes are attached one by one, and do nothing until their config is in the map. */
	int error = program_attach(&probes->program, jvm, sites->list.offsets, count, 0,
				   &probes->attachment, fault)
			    ?: program_write_config(&probes->program, &sites->config, fault);

	probes->listener = listener;
	probes->exception_site = sites->has_exception_site ? count : -1;
	if (sites->has_exception_site)
		probes->exception_offset = sites->list.offsets[count];
	if (error)
		program_detach(&probes->attachment);
	return error;
}

int gc_probes_add_exceptions(struct gc_probes *probes, const struct jvm *jvm, uint64_t class,
			     struct fault *fault)
{
	if (probes->exception_site < 0)
		return fail(fault, ENOTSUP, "the libjvm.so of JVM %d has no JVM_FillInStackTrace",
			    jvm->process.pid);
	return program_attach(&probes->program, jvm, &probes->exception_offset, 1,
			      class << JGC_COOKIE_SITE_BITS | probes->exception_site,
			      &probes->exceptions, fault);
}

void gc_probes_remove_exceptions(struct gc_probes *probes)
{
	program_detach(&probes->exceptions);
}

struct exit_code gc_probes_exit_code(const struct gc_probes *probes)
{
	return exit_probe_read(probes->attachment.count ? probes->attachment.links[0] : -1);
}

struct jgc_fatal gc_probes_fatal(const struct gc_probes *probes)
{
	struct jgc_gc_config state = { 0 };

	program_read_config(&probes->program, &state);
	return state.fatal;
}

void gc_probes_detach(struct gc_probes *probes, struct jgc_event *last)
{
	struct jgc_gc_config state = { 0 };

	bpf_map_lookup_and_delete_elem(program_map(&probes->program, "configs"), &(__u32){ 0 },
				       &state);
	gc_probes_drain(probes);
	*last = (struct jgc_event){
		.time_ns = clock_ns(CLOCK_MONOTONIC),
		.lost = state.lost,
		.lost_ends = state.lost_ends,
	};
	gc_probes_remove_exceptions(probes);
	program_detach(&probes->attachment);
}
