// SPDX-License-Identifier: MIT
/* GC logs as a source. */
#include <stdlib.h>

#include "user/gclog/input.h"
#include "user/gclog/rotation.h"
#include "user/source/source.h"
#include "user/util/system.h"

struct logs {
	struct source source;
	struct rotation rotation;
	size_t next;
	struct input input;
	struct gclog *log;
};

static int open_next(struct logs *logs, struct fault *fault)
{
	const struct log_file *file = &logs->rotation.files[logs->next++];
	int opened = input_open(&logs->input, file->path, file->name, file->member, fault);

	logs->source.fd = logs->input.pipe;
	return opened < 0 ? opened : 1;
}

/* An archive on a pipe has been copied to a file, which is read from here on. */
static int list_copy(struct logs *logs, struct fault *fault)
{
	rotation_free(&logs->rotation);
	return rotation_list_file(&logs->rotation, fd_path(logs->input.copy).text, logs->input.name,
				  fault)
		       ?: 1;
}

static int pump(struct source *source, struct fault *fault)
{
	struct logs *logs = (struct logs *)source;
	int more = input_feed(&logs->input, logs->log, fault);

	if (more)
		return more;
	if (logs->next == logs->rotation.count) {
		more = logs->input.copy >= 0 ? list_copy(logs, fault)
					     : gclog_end_pass(logs->log, fault);
		if (more <= 0)
			return more;
		logs->next = 0;
	}
	return open_next(logs, fault);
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
		.input = INPUT_CLOSED,
		.log = gclog_create(sink),
	};

	int error = logs->log ? rotation_list(&logs->rotation, request->operands,
					      request->operand_count, fault)
			      : fail(fault, ENOMEM, "out of memory");

	return source_opened(source, &logs->source, error ?: (int)min64(open_next(logs, fault), 0));
}
