// SPDX-License-Identifier: MIT
#include "user/probe/creation_probes.h"

#include "creation_probes.skel.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define MOST_DRAIN_NS (50 * MILLISECOND)

static int on_event(void *context, void *data, size_t size)
{
	struct creation_probes *probes = context;
	const struct jgc_creation_event *event = data;

	(void)size;
	probes->take(probes->context, event, (const struct jgc_stack *)(event + 1));
	/* A flood of events must not delay detaching the probes. */
	return program_is_over_budget(&probes->program) ? -EAGAIN : 0;
}

static void add_site(struct creation_probes *probes, enum jgc_creation_kind kind,
		     enum symbol symbol, const struct site_argument args[JGC_ARGS])
{
	struct probe_set *set = &probes->sets[kind];

	/* A missing site keeps its place, since the cookie is the kind. */
	probes->list.count = set->first = kind;
	set->count = !!sites_add_function(&probes->list, symbol, kind, args);
	set->tokens = CREATION_HITS_AT_FIRST;
	set->refilled_ns = clock_ns(CLOCK_MONOTONIC);
}

static int begin_window(struct creation_probes *probes, enum jgc_creation_kind kind,
			struct fault *fault)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	int error = probe_set_attach(&probes->sets[kind], &probes->program, &probes->list, fault);

	probes->windows[kind] = (struct probed_window){ now_ns, error ? now_ns + 1 : 0 };
	return error;
}

int creation_probes_open(struct creation_probes *probes, const struct jvm *jvm, int64_t java_id,
			 enum attach_method attach_method, struct fault *fault)
{
	struct program_options options = { creation_probes_bpf__elf_bytes, attach_method, on_event,
					   probes };

	probes->list = (struct site_list){ jvm, probes->config.sites };
	add_site(probes, JGC_THREAD_STARTED, known(java_id) ? SYMBOL_START_THREAD : SYMBOL_NONE,
		 SITE_ARGS({ FIELD(1, 0, 8) }));
	add_site(probes, JGC_CLASS_DEFINED, SYMBOL_ADD_CLASS,
		 SITE_ARGS({ ARG(1, 8) }, { ARG(0, 8) }));
	probes->config.java_id = java_id;
	probes->config.stack = unwind_thread_offsets(jvm);
	probes->config.stack.with_natives = true;

	int error = program_load(&probes->program, options, fault)
			    ?: program_write_config(&probes->program, &probes->config, fault);

	for (int kind = 0; !error && kind < JGC_CREATION_KINDS; kind++)
		error = begin_window(probes, kind, fault);
	return error;
}

void creation_probes_close(struct creation_probes *probes)
{
	for (int kind = 0; kind < JGC_CREATION_KINDS; kind++)
		program_detach(&probes->sets[kind].attachment);
	program_close(&probes->program);
}

static void detach_if_spent(struct creation_probes *probes, bool is_last)
{
	struct jgc_creation_config before = probes->config;

	program_read_config(&probes->program, &probes->config);
	for (int kind = 0; kind < JGC_CREATION_KINDS; kind++) {
		struct probe_set *set = &probes->sets[kind];

		probe_set_refill(set, CREATION_HITS_PER_SECOND, CREATION_HITS_AT_FIRST);
		set->tokens -= (int64_t)(probes->config.hits[kind] - before.hits[kind]);
		if (set->tokens < 0 && set->attachment.count)
			probes->windows[kind].detached_ns = clock_ns(CLOCK_MONOTONIC);
		if (set->tokens < 0 || is_last)
			program_detach(&set->attachment);
	}
}

static void end_gap(struct creation_probes *probes, enum jgc_creation_kind kind)
{
	struct probed_window window = probes->windows[kind];
	int64_t gap_ns = clock_ns(CLOCK_MONOTONIC) - window.detached_ns;

	probes->unprobed_ns[kind] += gap_ns;
	probes->extrapolate(probes->context, kind, window.attached_ns,
			    1 + (double)gap_ns / (double)(window.detached_ns - window.attached_ns));
}

void creation_probes_drain(struct creation_probes *probes, bool is_last)
{
	struct fault ignored;

	detach_if_spent(probes, is_last);
	program_drain(&probes->program, is_last ? SECOND : MOST_DRAIN_NS);
	for (int kind = 0; kind < JGC_CREATION_KINDS; kind++) {
		if (!probes->windows[kind].detached_ns ||
		    (!is_last && probes->sets[kind].tokens < CREATION_HITS_PER_SECOND / 2))
			continue;
		end_gap(probes, kind);
		if (!is_last)
			begin_window(probes, kind, &ignored);
	}
}
