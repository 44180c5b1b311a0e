// SPDX-License-Identifier: MIT
#include "user/probe/thread_map.h"

#include <bpf/bpf.h>

void thread_map_set(const struct program *program, const struct task *task)
{
	const struct thread *thread = task->detail;

	if (thread)
		bpf_map_update_elem(program_map(program, "threads"), &task->inner_tid,
				    &thread->address, BPF_ANY);
}

void thread_map_replace(const struct program *program, const struct tasks *tasks)
{
	int map = program_map(program, "threads");
	__u32 tid;

	/* Ids are used again, so those of threads that have ended must go. */
	for (bool more = !bpf_map_get_next_key(map, NULL, &tid); more;) {
		__u32 known_tid = tid;

		more = !bpf_map_get_next_key(map, &known_tid, &tid);
		if (!tasks_find(tasks, (pid_t)known_tid))
			bpf_map_delete_elem(map, &known_tid);
	}
	for (size_t i = 0; i < tasks->count; i++)
		thread_map_set(program, &tasks->list[i]);
}
