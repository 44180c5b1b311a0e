// SPDX-License-Identifier: MIT
#include "user/probe/closer.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "model/array.h"
#include "user/util/system.h"
#include "user/util/units.h"

#define YIELD_NS (200 * MILLISECOND)
#define POLL_US 5000

/* There is one for the process, as there is one table of descriptors. */
static struct {
	pthread_mutex_t lock;
	ARRAY(int) queue;
	_Atomic bool is_running;
	_Atomic int64_t resume_ns;
} closer = { PTHREAD_MUTEX_INITIALIZER };

static _Thread_local bool is_deferred;

/* After -1, the background thread must end. */
static int take_first(void)
{
	int link = -1;

	pthread_mutex_lock(&closer.lock);
	if (closer.queue.count) {
		link = closer.queue.items[0];
		memmove(closer.queue.items, closer.queue.items + 1,
			--closer.queue.count * sizeof(link));
	}
	closer.is_running = link >= 0;
	pthread_mutex_unlock(&closer.lock);
	return link;
}

static void *run(void *unused)
{
	for (int link; (link = take_first()) >= 0; close(link))
		while (clock_ns(CLOCK_MONOTONIC) < closer.resume_ns)
			usleep(POLL_US);
	return unused;
}

static bool enqueue(int link)
{
	pthread_t thread;

	pthread_mutex_lock(&closer.lock);
	if (!closer.is_running)
		closer.is_running =
			!pthread_create(&thread, NULL, run, NULL) && !pthread_detach(thread);

	int *last = closer.is_running ? ARRAY_APPEND(&closer.queue) : NULL;

	if (last)
		*last = link;
	pthread_mutex_unlock(&closer.lock);
	return last;
}

void closer_close(int link)
{
	if (!is_deferred || !enqueue(link))
		close(link);
}

void closer_defer(void)
{
	is_deferred = true;
}

void closer_yield(void)
{
	closer.resume_ns = clock_ns(CLOCK_MONOTONIC) + YIELD_NS;
}

static bool is_bpf_object(int fd)
{
	struct bpf_link_info info = { 0 };
	__u32 size = sizeof(info.type);

	return !bpf_obj_get_info_by_fd(fd, &info, &size);
}

/* Sockets, locked files and output must close with the parent. The child's exit is the slow one. */
static _Noreturn void outlive_parent(int parent_pipe)
{
	DIR *open_fds = open_folder(AT_FDCWD, "/proc/self/fd");
	char unused;

	for (struct dirent *entry; open_fds && (entry = readdir(open_fds));) {
		int fd = (int)parse_count(entry->d_name);

		if (fd >= 0 && fd != parent_pipe && fd != dirfd(open_fds) && !is_bpf_object(fd))
			close(fd);
	}
	_exit(!open_fds || read(parent_pipe, &unused, 1));
}

void closer_finish(int64_t deadline_ns, bool others_remain)
{
	int ends[2];

	closer.resume_ns = 0;
	while (closer.is_running && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
		usleep(POLL_US);
	if ((closer.is_running || others_remain) && !pipe2(ends, O_CLOEXEC) && !fork())
		outlive_parent(ends[0]);
}
