/* SPDX-License-Identifier: MIT */
/*
 * Collections as BPF probes see them. Events from gc_probes.c go through aggregator.c; survivor
 * ages and promoted classes are added; the observations go to the sink.
 */
#pragma once

#include "user/collect/aggregator.h"
#include "user/collect/direct_buffers.h"
#include "user/collect/promotion_histogram.h"
#include "user/collect/stall_names.h"
#include "user/heap/survivor_ages.h"
#include "user/linux/exit_status.h"
#include "user/probe/gc_probes.h"

struct gc_bpf {
	struct jvm *jvm;
	struct gc_probes *probes;
	struct sink sink;
	struct walker *survivors;
	struct promotion_histogram *histogram; /* NULL unless promoted classes are wanted */
	int64_t last_young_ns;
	struct direct_buffers direct_buffers;
	struct stall_names stall_names;
	/* Flags, which cannot be read once the JVM has ended */
	bool exits_on_out_of_memory;
	bool crashes_on_out_of_memory;
	struct aggregator aggregator;
};

/* Nothing is sent before the probes are drained. */
int gc_bpf_attach(struct gc_bpf *gc_bpf, struct gc_probes *probes, struct jvm *jvm,
		  enum source_kind source_kind, struct sink sink, struct fault *fault);

/* When gc_probes_fd() is readable. */
void gc_bpf_drain(struct gc_bpf *gc_bpf);

/* Whether a collection that has been drained waits for the end of its safepoint to be sent. */
bool gc_bpf_holds_collection(const struct gc_bpf *gc_bpf);

/* Of a JVM that has ended, before detaching. `code` is what is known without the probes. */
struct ending gc_bpf_ending(const struct gc_bpf *gc_bpf, struct exit_code code);

/* Sends the last observations. */
void gc_bpf_detach(struct gc_bpf *gc_bpf);
