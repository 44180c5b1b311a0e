// SPDX-License-Identifier: MIT
#include "user/source/logs.h"

#include <errno.h>
#include <stdlib.h>

#include "user/gclog/input.h"
#include "user/gclog/rotation.h"

struct logs {
	struct source source;
	struct rotation rotation;
	size_t next;
	struct input input;
	struct gclog *log;
};

static int open_next(struct logs *logs, struct fault *fault)
{
	input_close(&logs->input);

	int error = input_open(&logs->input, logs->rotation.files[logs->next++].path, fault);

	logs->source.fd = logs->input.waits ? logs->input.fd : -1;
	return error;
}

static int pump(struct source *source, struct fault *fault)
{
	struct logs *logs = (struct logs *)source;
	int more = input_feed(&logs->input, logs->log, fault);

	if (!more && logs->input.damaged)
		gclog_break(logs->log);
	if (more || logs->next == logs->rotation.count)
		return more;

	int error = open_next(logs, fault);

	return error ? error : 1;
}

static int close_logs(struct source *source)
{
	struct logs *logs = (struct logs *)source;

	if (logs->log)
		gclog_close(logs->log);
	input_close(&logs->input);
	rotation_free(&logs->rotation);
	free(logs);
	return 0;
}

int logs_open(struct source **source, const struct source_request *request, struct sink sink,
	      struct fault *fault)
{
	struct logs *logs = malloc(sizeof(*logs));

	if (!logs)
		return fail(fault, ENOMEM, "out of memory");
	*logs = (struct logs){
		.source = { .fd = -1, .pump = pump, .close = close_logs },
		.input.fd = -1,
		.log = gclog_create(sink),
	};

	int error = logs->log ? rotation_list(&logs->rotation, request->operands,
					      request->operand_count, fault)
			      : fail(fault, ENOMEM, "out of memory");

	if (!error)
		error = open_next(logs, fault);
	if (error)
		close_logs(&logs->source);
	else
		*source = &logs->source;
	return error;
}
