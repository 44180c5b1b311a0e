// SPDX-License-Identifier: MIT
#include "user/linux/host_workspace.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "model/text.h"
#include "user/linux/cgroup.h"
#include "user/linux/spill_file.h"
#include "user/util/system.h"
#include "user/util/units.h"

/* At 19, a JVM that keeps every core busy with collections would leave us 1.5% of one. */
#define NICENESS 10
#define MOST_WORKERS 16
#define MAPPED_BYTES (64 * KB) /* from this size, a block goes back to the kernel when released */
#define HUGE_BYTES (8 * MB)
#define CHECK_INTERVAL_NS (50 * MILLISECOND)
#define QUIET_NS (500 * MILLISECOND)
/* With less to spare than this, the kernel may soon kill something. */
#define LEAST_SPARE_BYTES (16 * MB)

struct host_workspace {
	struct workspace workspace;
	struct workspace_request request;
	struct cgroup cgroup;
	pthread_mutex_t lock; /* of all below */
	struct spill_file spill;
	int spill_error;
	int64_t budget;
	int64_t in_memory;
	int64_t checked_ns;
	int64_t opened_ns;
	bool is_short; /* of memory, whatever our own use */
	bool is_interrupted;
	bool has_progress_line;
};

static int64_t spare_memory(const struct host_workspace *host)
{
	char text[512];

	read_text(AT_FDCWD, "/proc/meminfo", text, sizeof(text));

	int64_t available = known_product(text_number(text, "MemAvailable:"), KB);

	return min64(known_or(available, INT64_MAX),
		     known_or(cgroup_spare_memory(&host->cgroup), INT64_MAX));
}

static void *allocate_memory(size_t bytes)
{
	if (bytes < MAPPED_BYTES)
		return calloc(1, bytes ?: 1);

	void *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (block == MAP_FAILED)
		return NULL;
	if (bytes >= HUGE_BYTES)
		madvise(block, bytes, MADV_HUGEPAGE);
	return block;
}

static void *allocate(struct workspace *workspace, size_t bytes)
{
	struct host_workspace *host = (struct host_workspace *)workspace;

	if (!known(plausible(bytes)))
		return NULL;
	pthread_mutex_lock(&host->lock);

	bool fits = host->in_memory + (int64_t)bytes <= host->budget;
	void *block = fits ? allocate_memory(bytes) : spill_file_allocate(&host->spill, bytes);

	if (fits && block)
		host->in_memory += (int64_t)bytes;
	if (!fits && !block)
		host->spill_error = errno;
	pthread_mutex_unlock(&host->lock);
	return block;
}

static void release(struct workspace *workspace, void *block, size_t bytes)
{
	struct host_workspace *host = (struct host_workspace *)workspace;

	pthread_mutex_lock(&host->lock);
	if (block && !spill_file_release(&host->spill, block, bytes)) {
		host->in_memory -= (int64_t)bytes;
		if (bytes < MAPPED_BYTES)
			free(block);
		else
			munmap(block, bytes);
	}
	pthread_mutex_unlock(&host->lock);
}

struct worker {
	void (*work)(void *context, int worker);
	void *context;
	int number;
	bool is_started;
	pthread_t thread;
};

static void *start_worker(void *argument)
{
	const struct worker *worker = argument;

	worker->work(worker->context, worker->number);
	return NULL;
}

static void run(struct workspace *workspace, void (*work)(void *context, int worker), void *context)
{
	struct worker workers[MOST_WORKERS];
	int count = workspace->workers;

	for (int i = 1; i < count; i++) {
		workers[i] = (struct worker){ work, context, i };
		workers[i].is_started =
			!pthread_create(&workers[i].thread, NULL, start_worker, &workers[i]);
	}
	work(context, 0);
	for (int i = 1; i < count; i++) {
		if (workers[i].is_started)
			pthread_join(workers[i].thread, NULL);
		else
			work(context, i);
	}
}

static bool is_interrupted(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
	       sigismember(&pending, SIGHUP);
}

static void show_progress(struct host_workspace *host, const char *step, int64_t done,
			  int64_t total)
{
	fprintf(stderr, "\r%s", step);
	if (total > 0)
		fprintf(stderr, ": %.0f%%", percentage(min64(done, total), total));
	fputs("\033[K", stderr);
	host->has_progress_line = true;
}

static bool progress(struct workspace *workspace, const char *step, int64_t done, int64_t total)
{
	struct host_workspace *host = (struct host_workspace *)workspace;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC_COARSE);

	pthread_mutex_lock(&host->lock);
	if (now_ns >= host->checked_ns + CHECK_INTERVAL_NS) {
		int64_t spare = spare_memory(host);

		host->checked_ns = now_ns;
		/* The JVM may have grown since we began. */
		host->budget = min64(host->budget, host->in_memory + spare / 2);
		/* Spilled pages fill a cgroup too, but the kernel reclaims those. */
		host->is_short |= spare < LEAST_SPARE_BYTES && !host->spill.size;
		host->is_interrupted |= is_interrupted();
		if (host->request.shows_progress && now_ns >= host->opened_ns + QUIET_NS)
			show_progress(host, step, done, total);
	}

	bool goes_on = !host->is_interrupted && !host->is_short;

	pthread_mutex_unlock(&host->lock);
	return goes_on;
}

static int count_workers(const struct cgroup *cgroup)
{
	cpu_set_t allowed;
	struct limits limits;
	int64_t count = sched_getaffinity(0, sizeof(allowed), &allowed) ? MOST_WORKERS
									: CPU_COUNT(&allowed);

	cgroup_read(cgroup, &limits);
	/* Niceness does not keep us from using up a quota that the JVM may share. */
	if (limits.cpu_quota > 0)
		count = min64(count, max64((int64_t)(limits.cpu_quota / 2), 1));
	return (int)count;
}

static void yield_to_others(const struct process *self, bool keeps_priority)
{
	int score = openat(self->directory, "oom_score_adj", O_WRONLY | O_CLOEXEC);

	write_all(score, "1000", 4);
	close_fd(&score);
	if (!keeps_priority)
		setpriority(PRIO_PROCESS, 0, (int)max64(getpriority(PRIO_PROCESS, 0), NICENESS));
}

int host_workspace_open(struct workspace **workspace, const struct workspace_request *request,
			struct fault *fault)
{
	struct host_workspace *host = malloc(sizeof(*host));

	*workspace = (struct workspace *)host;
	if (!host)
		return fail(fault, ENOMEM, "out of memory");
	*host = (struct host_workspace){
		.workspace = { allocate, release, 1, run, progress },
		.request = *request,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.spill.folder = host_workspace_folder(request),
		.opened_ns = clock_ns(CLOCK_MONOTONIC_COARSE),
	};

	struct process self = { .directory = open("/proc/self", O_PATH | O_CLOEXEC) };

	cgroup_open(&host->cgroup, &self);
	yield_to_others(&self, request->keeps_priority);
	close_fd(&self.directory);
	host->workspace.workers =
		(int)min64(request->workers ?: count_workers(&host->cgroup), MOST_WORKERS);
	host->budget = min64(request->memory_bytes ?: INT64_MAX, spare_memory(host) / 2);
	return 0;
}

void host_workspace_close(struct workspace *workspace)
{
	if (workspace)
		spill_file_close(&((struct host_workspace *)workspace)->spill);
	free(workspace);
}

const char *host_workspace_folder(const struct workspace_request *request)
{
	const char *usual = getenv("TMPDIR");

	return request->folder ?: usual && *usual ? usual : "/var/tmp";
}

static int refuse(const struct host_workspace *host, const char *needed, int error,
		  struct fault *fault)
{
	return fail(fault, ENOSPC,
		    "this heap needs %s memory, of which jgctop may use %s, and temporary files "
		    "in %s cannot take the rest (%s): name a folder on a disk with --tmpdir",
		    needed, BYTES(host->budget), host->spill.folder,
		    error == EMEDIUMTYPE ? "it is in memory too" : strerror(error));
}

int host_workspace_expect(struct workspace *workspace, int64_t bytes, struct fault *fault)
{
	const struct host_workspace *host = (struct host_workspace *)workspace;
	char needed[64] = "";

	if (bytes <= host->budget || bytes - host->budget <= spill_file_room(&host->spill))
		return 0;

	int error = errno;

	TEXT_ADD(needed, "about %s of", BYTES(bytes));
	return refuse(host, needed, error, fault);
}

int host_workspace_finish(struct workspace *workspace, int error, struct fault *fault)
{
	struct host_workspace *host = (struct host_workspace *)workspace;

	if (host->has_progress_line)
		fputs("\r\033[K", stderr);
	host->has_progress_line = false;
	if (error == -ECANCELED && host->is_short)
		return fail(fault, ENOMEM,
			    "gave up, as this host or jgctop's cgroup has under %s of memory to "
			    "spare: run jgctop outside the JVM's container",
			    BYTES(LEAST_SPARE_BYTES));
	if (error == -ECANCELED)
		return fail(fault, ECANCELED, "interrupted");
	if (error == -ENOMEM && host->spill_error)
		return refuse(host, "more", host->spill_error, fault);
	return error == -ENOMEM ? fail(fault, ENOMEM, "out of memory") : error;
}
