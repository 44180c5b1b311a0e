// SPDX-License-Identifier: MIT
#include "user/probe/malloc_windows.h"

#include <bpf/bpf.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "user/probe/closer.h"
#include "user/util/system.h"

/* What a hit costs a JVM in a virtual machine, without the copy of its stack. */
#define EMULATED_HIT_NS 750
#define STEPPED_HIT_NS (10 * MICROSECOND)
/* What the frees after a window may cost, as a share of the window's cost. */
#define TAIL_COST 0.75
/* Attaching visits every process that maps the library. A gap is this many times as long. */
#define GAP_PER_ATTACH 50
#define CHECK_INTERVAL_NS (10 * MILLISECOND)
#define LEAST_LINK_WINDOW_NS MILLISECOND
/* Removing a perf uprobe takes about this long, and it is hit meanwhile. */
#define LEAST_PERF_WINDOW_NS (100 * MILLISECOND)

/* Of one core. */
static const double shares[JGC_MALLOC_SETS] = { [JGC_MALLOC_SET] = 0.008, [JGC_MMAP_SET] = 0.003 };

static int64_t cost_of_site(const struct malloc_windows *windows, int site)
{
	return (int64_t)windows->counts.hits[site] *
	       (windows->sites.is_emulated[site] ? EMULATED_HIT_NS : STEPPED_HIT_NS);
}

static int64_t read_uncharged_cost(struct malloc_windows *windows)
{
	bpf_map_lookup_elem(program_map(windows->program, "counts"), &(__u32){ windows->set },
			    &windows->counts);

	int64_t cost_ns = (int64_t)windows->counts.copy_ns;

	for (int i = 0; i < windows->sites.count; i++)
		cost_ns += cost_of_site(windows, i);
	return cost_ns - windows->charged_ns;
}

static void charge(struct malloc_windows *windows, int64_t window_ns)
{
	int64_t cost_ns = read_uncharged_cost(windows);

	windows->charged_ns += cost_ns;
	malloc_budget_charge(&windows->budget, cost_ns, window_ns, clock_ns(CLOCK_MONOTONIC));
}

static void write_window(const struct malloc_windows *windows)
{
	bpf_map_update_elem(program_map(windows->program, "windows"), &(__u32){ windows->set },
			    &windows->window, BPF_ANY);
}

/* Returns false once the thread is to stop. */
static bool wait_for(const struct malloc_windows *windows, int64_t ns)
{
	struct timespec timeout = timespec_of(max64(ns, 0));

	return ppoll(&(struct pollfd){ windows->stop, POLLIN }, 1, &timeout, NULL) <= 0;
}

static int attach_range(struct malloc_windows *windows, int first, int end,
			struct attachment *attachment, struct fault *fault)
{
	if (attachment->count || first == end)
		return 0;
	return program_attach_in(windows->program, windows->process, &windows->sites.image,
				 windows->sites.offsets + first, end - first,
				 (__u64)windows->set * JGC_SITES + first, attachment, fault);
}

/* Perf uprobes are removed so slowly that free's outlasts the costliest ones anyway. */
static int attach(struct malloc_windows *windows, struct fault *fault)
{
	int frees = windows->program->attach_method == ATTACH_LINK ? windows->sites.frees : 0;

	windows->window.attachments++;
	write_window(windows);
	return attach_range(windows, 0, frees, &windows->frees, fault)
		       ?: attach_range(windows, frees, windows->sites.count, &windows->others,
				       fault);
}

/* Perf uprobes go one at a time, the costliest first. Those left at a stop are the caller's. */
static void detach(struct malloc_windows *windows, struct attachment *attachment)
{
	int64_t costs[JGC_SITES] = { 0 };

	for (int i = 0; i < attachment->count; i++)
		costs[i] = cost_of_site(windows, i);
	while (attachment->count && wait_for(windows, 0)) {
		int last = --attachment->count;
		int costliest = last;

		for (int i = 0; i < last; i++)
			costliest = costs[i] > costs[costliest] ? i : costliest;
		close(attachment->links[costliest]);
		attachment->links[costliest] = attachment->links[last];
		costs[costliest] = costs[last];
	}
	windows->has_missed_frees |= !windows->frees.count;
}

/* Returns how long it lasted. */
static int64_t run_window(struct malloc_windows *windows)
{
	struct jgc_window *window = &windows->window;
	int64_t length_ns = malloc_budget_window(&windows->budget);
	int64_t cpu_ns = process_cpu_ns(windows->process);
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t until_ns = began_ns + length_ns;
	int64_t now_ns = began_ns;

	window->until_ns = until_ns;
	window->weight = (until_ns - windows->began_ns - windows->represented_ns) * JGC_WEIGHT_ONE /
			 length_ns;
	write_window(windows);
	for (bool goes_on = true; goes_on && now_ns < until_ns; now_ns = clock_ns(CLOCK_MONOTONIC))
		goes_on =
			wait_for(windows, min64(until_ns - now_ns, CHECK_INTERVAL_NS)) &&
			!malloc_budget_is_exceeded(&windows->budget, read_uncharged_cost(windows));
	window->until_ns = 0;
	write_window(windows);
	length_ns = max64(min64(now_ns, until_ns) - began_ns, 1);
	windows->probed_ns += length_ns;
	windows->represented_ns += length_ns * (int64_t)window->weight / JGC_WEIGHT_ONE;
	charge(windows, length_ns);
	windows->running_ns +=
		min64(known_or(known_excess(process_cpu_ns(windows->process), cpu_ns), length_ns),
		      length_ns);
	return length_ns;
}

/*
 * A block that is freed just after a window would look allocated for good once a leak has taken its
 * address. So the probes on free, which are cheap, stay for as much of the gap as they may.
 */
static void run_gap(struct malloc_windows *windows, int64_t window_ns, int64_t window_cost_ns)
{
	int64_t ended_ns = windows->budget.credited_ns;
	double random = erand48(windows->seed);
	int64_t left_ns = malloc_budget_gap(&windows->budget, window_ns, ended_ns, random);

	if (!left_ns)
		return;
	/* Closing a link removes its breakpoints at once, but then waits for many milliseconds. */
	if (windows->frees.count)
		program_detach(&windows->others);
	else
		detach(windows, &windows->others);
	charge(windows, 0);

	int64_t most_charged_ns = windows->charged_ns + llround(TAIL_COST * (double)window_cost_ns);

	do {
		charge(windows, 0);
		if (windows->charged_ns > most_charged_ns)
			detach(windows, &windows->frees);
		left_ns = max64(malloc_budget_gap(&windows->budget, window_ns, ended_ns, random),
				ended_ns + windows->least_gap_ns - windows->budget.credited_ns);
		if (windows->frees.count)
			left_ns = min64(left_ns, min64(window_ns, CHECK_INTERVAL_NS));
	} while (left_ns && wait_for(windows, left_ns));
}

static void *run(void *context)
{
	struct malloc_windows *windows = context;
	struct fault ignored;

	closer_defer();
	while (!windows->error) {
		int64_t cost_ns = -windows->charged_ns;
		int64_t length_ns = run_window(windows);

		cost_ns += windows->charged_ns;
		windows->windows_cost_ns += cost_ns;
		run_gap(windows, length_ns, cost_ns);
		if (!wait_for(windows, 0))
			break;
		if (windows->others.count)
			continue;

		int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		windows->error = attach(windows, &ignored);
		windows->least_gap_ns =
			GAP_PER_ATTACH * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
	}
	return NULL;
}

int malloc_windows_start(struct malloc_windows *windows, struct fault *fault)
{
	int error = attach(windows, fault);

	if (error)
		return error;
	windows->began_ns = clock_ns(CLOCK_MONOTONIC);
	memcpy(windows->seed, &windows->began_ns, sizeof(windows->seed));
	windows->budget = (struct malloc_budget){ shares[windows->set],
						  windows->program->attach_method == ATTACH_LINK
							  ? LEAST_LINK_WINDOW_NS
							  : LEAST_PERF_WINDOW_NS };
	malloc_budget_start(&windows->budget, windows->began_ns);
	windows->stop = eventfd(0, EFD_CLOEXEC);
	error = windows->stop < 0 ? errno : pthread_create(&windows->thread, NULL, run, windows);
	windows->is_running = !error;
	if (!error)
		return 0;
	close_fd(&windows->stop);
	return fail(fault, error, "cannot start a thread: %s", strerror(error));
}

void malloc_windows_stop(struct malloc_windows *windows)
{
	if (windows->is_running) {
		windows->ended_ns = clock_ns(CLOCK_MONOTONIC);
		eventfd_write(windows->stop, 1);
		pthread_join(windows->thread, NULL);
		close_fd(&windows->stop);
		read_uncharged_cost(windows);
	}
	windows->is_running = false;
	program_detach(&windows->others);
	program_detach(&windows->frees);
}
