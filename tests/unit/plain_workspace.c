// SPDX-License-Identifier: MIT
#include "tests/unit/plain_workspace.h"

#include <pthread.h>
#include <stdlib.h>

#define MOST_WORKERS 16

static void *allocate(struct workspace *workspace, size_t bytes)
{
	struct plain_workspace *plain = (struct plain_workspace *)workspace;

	if (plain->allocations_left-- == 0)
		return NULL;

	int64_t in_use = atomic_fetch_add(&plain->bytes, bytes) + bytes;

	if (in_use > plain->peak_bytes)
		plain->peak_bytes = in_use;
	return calloc(1, bytes ?: 1);
}

static void release(struct workspace *workspace, void *block, size_t bytes)
{
	if (block)
		((struct plain_workspace *)workspace)->bytes -= bytes;
	free(block);
}

struct job {
	void (*work)(void *context, int worker);
	void *context;
	atomic_int workers;
};

static void *take_part(void *argument)
{
	struct job *job = argument;

	job->work(job->context, job->workers++);
	return NULL;
}

static void run(struct workspace *workspace, void (*work)(void *context, int worker), void *context)
{
	struct job job = { work, context };
	pthread_t threads[MOST_WORKERS];
	int others = workspace->workers - 1;

	for (int i = 0; i < others; i++)
		if (i == MOST_WORKERS || pthread_create(&threads[i], NULL, take_part, &job))
			abort();
	take_part(&job);
	for (int i = 0; i < others; i++)
		pthread_join(threads[i], NULL);
}

static bool progress(struct workspace *workspace, const char *step, int64_t done, int64_t total)
{
	(void)step;
	(void)done;
	(void)total;
	return ((struct plain_workspace *)workspace)->reports_left-- != 0;
}

struct workspace *plain_workspace_init(struct plain_workspace *plain, int workers)
{
	*plain = (struct plain_workspace){
		.workspace = { allocate, release, workers, run, progress },
		.allocations_left = -1,
		.reports_left = -1,
	};
	return &plain->workspace;
}
