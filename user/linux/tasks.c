// SPDX-License-Identifier: MIT
#include "user/linux/tasks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/number.h"
#include "user/util/system.h"

#define SPARE_FDS 256
/* A thread that has not run for this many refreshes is only read when CPU time is missing. */
#define IDLE_REFRESHES 8

int tasks_open(struct tasks *tasks, const struct process *process, bool keep_open)
{
	struct process_status status;

	process_status(process, &status);
	*tasks = (struct tasks){
		.process = process,
		.folder = openat(process->directory, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
		.nested = status.nested,
		.most_fd = keep_open ? allow_many_fds() - SPARE_FDS : 0,
	};
	return tasks->folder < 0 ? -errno : 0;
}

static void free_list(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->count; i++) {
		close_fd(&tasks->list[i].fd);
		free(tasks->list[i].detail);
	}
	free(tasks->list);
}

void tasks_close(struct tasks *tasks)
{
	free_list(tasks);
	free(tasks->inner);
	close_fd(&tasks->folder);
}

ssize_t tasks_read(const struct tasks *tasks, const struct task *task, const char *name, char *text,
		   size_t size)
{
	char path[48];

	snprintf(path, sizeof(path), "%d/%s", task->tid, name);
	return read_text(tasks->folder, path, text, size);
}

/* Returns whether the thread is still there. */
static bool read_cpu_time(const struct tasks *tasks, struct task *task)
{
	char text[80];

	if (task->fd < 0) {
		snprintf(text, sizeof(text), "%d/schedstat", task->tid);
		task->fd = openat(tasks->folder, text, O_RDONLY | O_CLOEXEC);
	}

	ssize_t length = pread(task->fd, text, sizeof(text) - 1, 0);

	if (length <= 0 || task->fd >= tasks->most_fd)
		close_fd(&task->fd);
	if (length <= 0)
		return false;
	text[length] = 0;

	int64_t cpu_ns = strtoll(text, NULL, 10);

	task->spent_ns += max64(cpu_ns - task->cpu_ns, 0);
	task->cpu_ns = cpu_ns;
	return true;
}

static int compare_tasks(const void *a, const void *b)
{
	return ((const struct task *)a)->tid - ((const struct task *)b)->tid;
}

const struct task *tasks_by_tid(const struct tasks *tasks, pid_t tid)
{
	return tasks->count ? bsearch(&(struct task){ tid }, tasks->list, tasks->count,
				      sizeof(struct task), compare_tasks)
			    : NULL;
}

static int compare_inner(const void *a, const void *b)
{
	return (*(const struct task *const *)a)->inner_tid -
	       (*(const struct task *const *)b)->inner_tid;
}

const struct task *tasks_find(const struct tasks *tasks, pid_t inner_tid)
{
	const struct task *key = &(struct task){ .inner_tid = inner_tid };

	if (!tasks->inner)
		return tasks->nested ? NULL : tasks_by_tid(tasks, inner_tid);

	const struct task **found = bsearch(&key, tasks->inner, tasks->count,
					    sizeof(const struct task *), compare_inner);

	return found ? *found : NULL;
}

static int index_inner(struct tasks *tasks)
{
	free(tasks->inner);
	tasks->inner = calloc(tasks->count + 1, sizeof(const struct task *));
	if (!tasks->inner)
		return -ENOMEM;
	for (size_t i = 0; i < tasks->count; i++)
		tasks->inner[i] = &tasks->list[i];
	qsort(tasks->inner, tasks->count, sizeof(const struct task *), compare_inner);
	return 0;
}

int tasks_open_fixed(struct tasks *tasks, struct task *list, size_t count)
{
	*tasks = (struct tasks){ .folder = -1, .list = list, .count = count, .cpu_ns = UNKNOWN };
	qsort(list, count, sizeof(*list), compare_tasks);
	return index_inner(tasks);
}

static void init_task(const struct tasks *tasks, struct task *task)
{
	char status[4096];

	task->inner_tid = task->tid;
	if (tasks->nested && tasks_read(tasks, task, "status", status, sizeof(status)) > 0)
		task->inner_tid = process_inner_id(status);
	read_cpu_time(tasks, task);
}

static int relist(struct tasks *tasks, size_t expected)
{
	size_t room = min64((int64_t)expected + 1024, MAX_TASKS);
	struct task *list = malloc(room * sizeof(*list));
	DIR *folder = list ? open_folder(tasks->folder, ".") : NULL;
	size_t count = 0;

	if (!folder) {
		free(list);
		return -errno;
	}
	for (struct dirent *entry; count < room && (entry = readdir(folder));) {
		struct task task = { .tid = (pid_t)strtol(entry->d_name, NULL, 10), .fd = -1 };
		struct task *old = (struct task *)tasks_by_tid(tasks, task.tid);

		if (!task.tid)
			continue;
		list[count] = old ? *old : task;
		if (old)
			*old = task;
		else
			init_task(tasks, &list[count]);
		count++;
	}
	closedir(folder);
	free_list(tasks);
	qsort(list, count, sizeof(*list), compare_tasks);
	tasks->list = reallocarray(list, count + 1, sizeof(*list)) ?: list;
	tasks->count = count;
	tasks->changed = true;
	return tasks->nested ? index_inner(tasks) : 0;
}

static bool read_cpu_times(struct tasks *tasks, bool idle)
{
	bool all_there = true;

	for (size_t i = 0; i < tasks->count; i++)
		if ((tasks->list[i].idle >= IDLE_REFRESHES) == idle)
			all_there &= read_cpu_time(tasks, &tasks->list[i]);
	return all_there;
}

static int64_t listed_ns(const struct tasks *tasks)
{
	int64_t sum = 0;

	for (size_t i = 0; i < tasks->count; i++)
		sum += tasks->list[i].cpu_ns;
	return sum;
}

/*
 * Most threads of a large JVM sleep. If the process's CPU clock has advanced only by what the
 * active threads spent, no idle thread has run, and none needs to be read.
 */
int tasks_refresh(struct tasks *tasks)
{
	struct stat status;
	int error = 0;

	if (!tasks->process) {
		tasks->refreshes++;
		return 0;
	}
	if (fstat(tasks->folder, &status) || status.st_nlink < 2)
		return -ESRCH;
	tasks->changed = false;
	for (size_t i = 0; i < tasks->count; i++)
		tasks->list[i].spent_ns = 0;

	int64_t before_ns = process_cpu_ns(tasks->process);
	bool same = read_cpu_times(tasks, false) && status.st_nlink - 2 == tasks->count;

	tasks->cpu_ns = process_cpu_ns(tasks->process);
	if (!same || tasks->cpu_ns - listed_ns(tasks) > tasks->unlisted_ns) {
		if (!read_cpu_times(tasks, true) || !same)
			error = relist(tasks, status.st_nlink);
		tasks->unlisted_ns = before_ns - listed_ns(tasks);
	}
	for (size_t i = 0; i < tasks->count; i++) {
		struct task *task = &tasks->list[i];

		if (!tasks->refreshes)
			task->spent_ns = 0;
		task->idle = task->spent_ns	? 0
			     : tasks->refreshes ? (int)min64(task->idle + 1, IDLE_REFRESHES)
						: IDLE_REFRESHES;
	}
	tasks->refreshes++;
	return error;
}
