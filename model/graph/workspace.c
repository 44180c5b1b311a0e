// SPDX-License-Identifier: MIT
#include "model/graph/workspace.h"

#include <errno.h>
#include <stdatomic.h>

struct sharing {
	struct workspace *workspace;
	const struct shared_loop *loop;
	atomic_size_t next;
	atomic_int error;
};

static void take_batches(void *context, int worker)
{
	struct sharing *sharing = context;
	struct workspace *workspace = sharing->workspace;
	const struct shared_loop *loop = sharing->loop;

	while (!sharing->error) {
		size_t start = atomic_fetch_add(&sharing->next, loop->batch);

		if (start >= loop->total)
			return;

		size_t end = loop->total - start > loop->batch ? start + loop->batch : loop->total;
		int error = -ECANCELED;

		if (worker || workspace->progress(workspace, loop->step, start, loop->total))
			error = loop->work(loop->context, worker, start, end);
		if (error)
			sharing->error = error;
	}
}

int workspace_share(struct workspace *workspace, const struct shared_loop *loop)
{
	struct sharing sharing = { workspace, loop };

	if (loop->total > loop->batch)
		workspace->run(workspace, take_batches, &sharing);
	else
		take_batches(&sharing, 0);
	return sharing.error;
}
