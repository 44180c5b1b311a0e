/* SPDX-License-Identifier: MIT */
/* A workspace within what this host and our cgroup can spare, with temporary files beyond that. */
#pragma once

#include "model/graph/workspace.h"
#include "user/util/fault.h"

struct workspace_request {
	int64_t memory_bytes; /* 0: what can be spared */
	const char *folder;   /* for temporary files; NULL: $TMPDIR, or else /var/tmp */
	int workers;	      /* 0: the processors that we may use */
	bool shows_progress;  /* on standard error */
	bool keeps_priority;  /* for short work that has a deadline and a budget of its own */
};

/*
 * It also lowers the process's priority, and offers it first to the OOM killer. Work is cancelled
 * by a blocked SIGINT, SIGTERM or SIGHUP that is pending.
 */
int host_workspace_open(struct workspace **workspace, const struct workspace_request *request,
			struct fault *fault);
void host_workspace_close(struct workspace *workspace);

/* Where temporary files go. */
const char *host_workspace_folder(const struct workspace_request *request);

/* Refuses at once, and says what it would need, if that much fits neither memory nor the folder. */
int host_workspace_expect(struct workspace *workspace, int64_t bytes, struct fault *fault);

/* After each piece of work: erases the progress line, words -ENOMEM and -ECANCELED, and returns. */
int host_workspace_finish(struct workspace *workspace, int error, struct fault *fault);
