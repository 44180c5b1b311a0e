// SPDX-License-Identifier: MIT
#include "user/collect/process_sampler.h"

#include <stdlib.h>
#include <string.h>

#include "user/heap/occupancy.h"
#include "user/util/text.h"

#define MOST_BUSIEST 16
#define RESIDENT_STEPS 25
#define SLACK_NS (100 * MILLISECOND)

struct process_sampler *process_sampler_open(struct jvm *jvm, int most_threads)
{
	struct process_sampler *sampler = calloc(1, sizeof(*sampler));

	if (!sampler)
		return NULL;
	cgroup_open(&sampler->cgroup, &jvm->process);
	sampler->memory = memory_reader_open(jvm, &sampler->cgroup, MEMORY_CHEAP);
	if (!sampler->memory) {
		free(sampler);
		return NULL;
	}
	sampler->jvm = jvm;
	sampler->most_threads = most_threads;
	sampler->threads = threads_open(jvm, most_threads == ALL_THREADS);
	sampler->last_ns = sampler->first_ns = sampler->last_gc_ns = UNKNOWN;
	sampler->kills = (struct oom_kills){ UNKNOWN, UNKNOWN };
	return sampler;
}

void process_sampler_close(struct process_sampler *sampler)
{
	if (!sampler)
		return;
	threads_close(sampler->threads);
	memory_reader_close(sampler->memory);
	free(sampler);
}

/* Every pause runs on the VM thread, which does more or less of the work itself. */
static int64_t collecting_ns(const struct task *task, int64_t gc_ns)
{
	const struct thread *thread = task->detail;

	if (thread->role != ROLE_VM || strcmp(thread->name, "VM Thread") != 0)
		return 0;
	return min64(task->spent_ns, gc_ns);
}

/* Serial always does, and CMS when it compacts. An unknown collector may. */
static bool collects_on_vm_thread(const struct process_sampler *sampler)
{
	const struct collector_traits *traits = traits_of(&sampler->jvm->identity);

	return traits->has_defnew || !traits->name;
}

static void send_thread(const struct process_sampler *sampler, const struct task *task,
			const struct observation *sample, int64_t gc_ns, struct sink sink)
{
	const struct thread *thread = task->detail;
	int64_t interval_ns = sample->sample.interval_ns;
	struct observation observation = { OBSERVED_THREAD, sample->time_ns, sample->uptime_ns };
	struct thread_sample *sent = &observation.thread;

	sent->tid = task->tid;
	sent->inner_tid = task->inner_tid;
	sent->role =
		collects_on_vm_thread(sampler) && 2 * collecting_ns(task, gc_ns) > task->spent_ns
			? ROLE_GC
			: thread->role;
	sent->state = thread->state;
	sent->interval_ns = interval_ns;
	sent->cpu_ns = known(interval_ns) ? task->spent_ns : UNKNOWN;
	sent->total_cpu_ns = task->cpu_ns;
	sent->allocated = known(interval_ns) ? thread->allocated_lately : UNKNOWN;
	TEXT_COPY(sent->name, thread->name);
	sink.take(sink.context, &observation);
}

/* The CPU time that a thread needs to be among the busiest, which are sent. */
static int64_t least_sent_ns(const struct process_sampler *sampler)
{
	const struct tasks *tasks = &sampler->threads->tasks;
	int most = (int)min64(sampler->most_threads, MOST_BUSIEST);
	int64_t busiest[MOST_BUSIEST + 1] = { 0 };

	if (sampler->most_threads == ALL_THREADS || !most)
		return most ? 0 : INT64_MAX;
	for (size_t i = 0; i < tasks->count; i++) {
		int at = most;

		for (; at && busiest[at - 1] < tasks->list[i].spent_ns; at--)
			busiest[at] = busiest[at - 1];
		busiest[at] = tasks->list[i].spent_ns;
	}
	return max64(busiest[most - 1], 1);
}

static void take_threads(struct process_sampler *sampler, struct observation *observation,
			 struct sink sink)
{
	const struct tasks *tasks = &sampler->threads->tasks;
	struct sample *sample = &observation->sample;
	int64_t all_gc_ns = occupancy_gc_ns(sampler->jvm);
	int64_t gc_ns = known_or(known_excess(all_gc_ns, sampler->last_gc_ns),
				 collects_on_vm_thread(sampler) ? INT64_MAX : 0);
	int64_t least_ns = least_sent_ns(sampler);
	int64_t spent_ns[ROLES] = { 0 };

	for (const struct task *task = tasks->list; task < tasks->list + tasks->count; task++) {
		int64_t collecting = collecting_ns(task, gc_ns);

		spent_ns[ROLE_GC] += collecting;
		spent_ns[((const struct thread *)task->detail)->role] +=
			task->spent_ns - collecting;
		if (task->spent_ns >= least_ns)
			send_thread(sampler, task, observation, gc_ns, sink);
	}
	/* Threads that came and went in between are the application's. */
	spent_ns[ROLE_APP] =
		max64(spent_ns[ROLE_APP], tasks->cpu_ns - sampler->last_cpu_ns - spent_ns[ROLE_GC] -
						  spent_ns[ROLE_JIT] - spent_ns[ROLE_VM]);
	if (known(sample->interval_ns))
		memcpy(sample->cpu_ns, spent_ns, sizeof(spent_ns));
	sampler->last_cpu_ns = tasks->cpu_ns;
	sampler->last_gc_ns = all_gc_ns;
}

void process_sampler_sample(struct process_sampler *sampler, struct sink sink)
{
	struct jvm *jvm = sampler->jvm;
	struct observation observation = jvm_stamp(jvm, OBSERVED_SAMPLE);
	struct observation parts = { OBSERVED_MEMORY, observation.time_ns, observation.uptime_ns };
	struct sample *sample = &observation.sample;
	bool has_threads = sampler->threads && !threads_refresh(sampler->threads);
	struct process_status status;
	struct process_stat stat;

	/* Read first: a JVM that still has its memory below had not been killed by now. */
	struct oom_kills kills = exit_status_oom_kills(&sampler->cgroup);

	perfdata_refresh(&jvm->perfdata);
	occupancy_read(&sample->occupancy, jvm);
	cgroup_read(&sampler->cgroup, &sample->limits);
	process_status(&jvm->process, &status);
	/* A process that is exiting has already released its memory. */
	if (!known(status.resident))
		return;
	memory_reader_read_given(sampler->memory, &status, &sample->occupancy, &parts.memory);
	sample->resident = parts.memory.resident;
	sample->resident_heap = parts.memory.parts[PART_HEAP];
	sample->swapped = status.swapped;
	if (process_stat(&jvm->process, &stat) || !known(sample->resident) ||
	    mapping_is_gone(&jvm->library_mapping, &jvm->process))
		return;
	sample->major_faults = stat.major_faults;
	sample->threads = stat.threads;
	sample->classes = occupancy_classes(jvm);
	sample->interval_ns = known_excess(observation.uptime_ns, sampler->last_ns);
	sampler->last_ns = observation.uptime_ns;
	sampler->first_ns = known_or(sampler->first_ns, sampler->last_ns);
	sampler->last_resident = status.resident - status.huge;
	if (!status.is_being_killed)
		sampler->kills = kills;
	for (int role = 0; role < ROLES; role++)
		sample->cpu_ns[role] = UNKNOWN;
	sink.take(sink.context, &parts);
	if (has_threads)
		take_threads(sampler, &observation, sink);
	sink.take(sink.context, &observation);
}

void process_sampler_check(struct process_sampler *sampler, int64_t most_ns, struct sink sink)
{
	int64_t now_ns = jvm_stamp(sampler->jvm, OBSERVED_SAMPLE).uptime_ns;

	if (now_ns + SLACK_NS < max64(sampler->checked_ns, sampler->first_ns) + SECOND)
		return;
	sampler->checked_ns = now_ns;
	if (now_ns + SLACK_NS >=
		    sampler->last_ns + min64(most_ns, sampler->last_ns - sampler->first_ns) ||
	    llabs(process_resident(&sampler->jvm->process) - sampler->last_resident) >
		    sampler->last_resident / RESIDENT_STEPS)
		process_sampler_sample(sampler, sink);
}

bool process_sampler_saw_oom_kill(const struct process_sampler *sampler, int64_t wait_status)
{
	return exit_status_oom_kills_rose(&sampler->cgroup, sampler->kills, wait_status);
}
