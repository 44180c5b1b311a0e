// SPDX-License-Identifier: MIT
#include "user/source/source.h"

#include <errno.h>

#include "user/base/units.h"
#include "user/source/launched.h"
#include "user/source/live.h"
#include "user/source/logs.h"

int source_open(struct source **source, const struct source_request *request, struct sink sink,
		struct fault *fault)
{
	if (request->launch)
		return launched_open(source, request, sink, fault);

	int64_t pid = parse_count(request->operands[0]);

	if (!known(pid) || request->operand_count > 1)
		return logs_open(source, request, sink, fault);
	if (pid <= 0 || pid > INT32_MAX)
		return fail(fault, EINVAL, "'%s' is not a pid", request->operands[0]);
	return live_open(source, (pid_t)pid, request, sink, fault);
}
