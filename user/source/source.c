// SPDX-License-Identifier: MIT
#include "user/source/source.h"

#include <errno.h>
#include <string.h>

#include "user/source/launched.h"
#include "user/source/live.h"
#include "user/source/logs.h"
#include "user/source/recorded.h"
#include "user/source/time_window.h"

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
		return live_open(source, request->pid, request, sink, fault);

	source_opener *open = recorded_is(request->operands[0]) ? recorded_open : logs_open;

	return has_window ? time_window_open(source, open, request, sink, fault)
			  : open(source, request, sink, fault);
}

int source_read_all(source_opener *open, const struct source_request *request, struct sink sink,
		    struct fault *fault)
{
	struct source *source;
	int more = open(&source, request, sink, fault);

	if (more)
		return more;
	do
		more = source->fd < 0 ? source->pump(source, fault)
				      : fail(fault, ESPIPE, "this needs a file, and not a pipe");
	while (more > 0);
	source->close(source);
	return more;
}
