// SPDX-License-Identifier: MIT
/* Chooses the source that a request names. */
#include <string.h>

#include "user/source/source.h"

int source_open(struct source **source, const struct source_request *request, struct sink sink,
		struct fault *fault)
{
	bool has_window = request->from || request->to;

	if (has_window && (request->launch || request->pid || !strcmp(request->operands[0], "-")))
		return fail(fault, EUSAGE,
			    "--from and --to need a recording or a log, by its name");
	if (request->launch)
		return launched_open(source, request, sink, fault);
	if (request->pid)
		return live_open(source, request, sink, fault);

	source_opener *open = recorded_is(request->operands[0]) ? recorded_open : logs_open;

	return has_window ? time_window_open(source, open, request, sink, fault)
			  : open(source, request, sink, fault);
}
