// SPDX-License-Identifier: MIT
#include "user/probe/malloc_probes.h"

#include "malloc_probes.skel.h"
#include "model/text.h"
#include "user/unwind/unwind.h"

#define MOST_DRAIN_NS (100 * MILLISECOND)
#define MOST_SLOWDOWN 16
/* A hit may cost this many times what it is charged. */
#define COST_MARGIN 2

static int on_event(void *context, void *data, size_t size)
{
	struct malloc_probes *probes = context;

	(void)size;
	probes->take(probes->context, data);
	return program_is_over_budget(&probes->program) ? -EAGAIN : 0;
}

static int configure(struct malloc_probes *probes, const struct jvm *jvm, struct fault *fault)
{
	const struct malloc_sites *allocator = &probes->sets[JGC_MALLOC_SET].sites;
	struct jgc_malloc_config config = {
		.stack = unwind_thread_offsets(jvm),
		.allocator_start = allocator->start,
		.allocator_end = allocator->end,
		.is_glibc = allocator->is_glibc,
	};

	if (program_pid_namespace(jvm, &config.namespace))
		return fail(fault, ESRCH, "process %d has ended", jvm->process.pid);
	config.stack.with_natives = true;
	for (size_t set = 0; set < JGC_MALLOC_SETS; set++)
		memcpy(config.sites + set * JGC_SITES, probes->sets[set].sites.kinds, JGC_SITES);
	return program_write_config(&probes->program, &config, fault);
}

int malloc_probes_open(struct malloc_probes *probes, const struct jvm *jvm,
		       const struct tasks *tasks, enum attach_method attach_method,
		       struct fault *fault)
{
	struct program_options options = {
		malloc_probes_bpf__elf_bytes,	  attach_method, on_event, probes, "threads",
		(int)tasks->count + SPARE_THREADS
	};
	int error = program_load(&probes->program, options, fault);

	if (!error)
		thread_map_replace(&probes->program, tasks);
	for (enum jgc_malloc_set set = 0; !error && set < JGC_MALLOC_SETS; set++) {
		probes->sets[set] = (struct malloc_windows){ &probes->program, &jvm->process, set };
		error = malloc_sites_find(&probes->sets[set].sites, jvm, set, fault);
	}
	return error	   ?: configure(probes, jvm, fault)
			   ?: malloc_windows_start(&probes->sets[JGC_MMAP_SET], fault)
				      ?: malloc_windows_start(&probes->sets[JGC_MALLOC_SET], fault);
}

void malloc_probes_close(struct malloc_probes *probes)
{
	for (int set = 0; set < JGC_MALLOC_SETS && probes->sets[set].program; set++) {
		malloc_windows_stop(&probes->sets[set]);
		malloc_sites_close(&probes->sets[set].sites);
	}
	program_close(&probes->program);
}

void malloc_probes_drain(struct malloc_probes *probes)
{
	program_drain(&probes->program, MOST_DRAIN_NS);
}

const char *malloc_probes_function(const struct malloc_probes *probes, uint64_t cookie)
{
	return probes->sets[cookie / JGC_SITES].sites.functions[cookie % JGC_SITES];
}

static double share_of_run(const struct malloc_windows *windows, int64_t ns)
{
	return fmin((double)ns / (double)max64(windows->ended_ns - windows->began_ns, 1), 1);
}

static void describe(const struct malloc_windows *windows, struct malloc_sampling *sampling)
{
	const struct jgc_malloc_counts *counts = &windows->counts;

	sampling->calls += (int64_t)counts->returned;
	for (int i = 0; i < windows->sites.count; i++)
		sampling->hits += (int64_t)counts->hits[i];
	sampling->lost += (int64_t)counts->lost;
	if (windows->sites.unprobed[0])
		TEXT_ADD(sampling->remark, "%sCalls of %s could not be probed.",
			 sampling->remark[0] ? " " : "", windows->sites.unprobed);
	if (windows->error && windows->error != -ESRCH)
		TEXT_ADD(sampling->remark, "%sProbing ended early: %s.",
			 sampling->remark[0] ? " " : "", strerror(-windows->error));
}

void malloc_probes_finish(struct malloc_probes *probes, struct malloc_sampling *sampling)
{
	struct malloc_windows *mallocs = &probes->sets[JGC_MALLOC_SET];
	struct malloc_windows *mmaps = &probes->sets[JGC_MMAP_SET];

	malloc_windows_stop(mallocs);
	malloc_windows_stop(mmaps);
	malloc_probes_drain(probes);
	*sampling = (struct malloc_sampling){ share_of_run(mallocs, mallocs->probed_ns),
					      share_of_run(mmaps, mmaps->probed_ns) };
	describe(mallocs, sampling);
	describe(mmaps, sampling);
}

double malloc_probes_scale(const struct malloc_probes *probes, enum jgc_malloc_set set)
{
	const struct malloc_windows *windows = &probes->sets[set];

	return 1 / share_of_run(windows, max64(windows->represented_ns, 1));
}

double malloc_probes_most_slowdown(const struct malloc_probes *probes)
{
	const struct malloc_windows *windows = &probes->sets[JGC_MALLOC_SET];
	double in_probes = COST_MARGIN * (double)windows->windows_cost_ns /
			   (double)max64(windows->running_ns, 1);

	/* Probes that are attached half of the time cannot hide more than the other half. */
	return fmin(1 / fmax(1 - in_probes, 1.0 / MOST_SLOWDOWN),
		    1 / share_of_run(windows, max64(windows->probed_ns, 1)));
}
