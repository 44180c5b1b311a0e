// SPDX-License-Identifier: MIT
#include "user/source/source.h"

#include <errno.h>

#include "user/source/launched.h"
#include "user/source/live.h"
#include "user/source/logs.h"

int source_open(struct source **source, const struct source_request *request, struct sink sink,
		struct fault *fault)
{
	if (request->launch)
		return launched_open(source, request, sink, fault);

	return request->pid ? live_open(source, request->pid, request, sink, fault)
			    : logs_open(source, request, sink, fault);
}
