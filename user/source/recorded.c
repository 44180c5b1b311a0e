// SPDX-License-Identifier: MIT
/* A recording as a source. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/source/source.h"
#include "user/store/recording_reader.h"
#include "user/util/system.h"

struct recorded {
	struct source source;
	int fd;
	struct recording_reader *reader;
};

static int open_file(const char *path)
{
	return open_regular(AT_FDCWD, strcmp(path, "-") ? path : fd_path(STDIN_FILENO).text, 0);
}

bool recorded_is(const char *path)
{
	int fd = open_file(path);
	bool is = recording_reader_recognizes(fd);

	close_fd(&fd);
	return is;
}

static int pump(struct source *source, struct fault *fault)
{
	(void)fault;
	return recording_reader_pump(((struct recorded *)source)->reader);
}

static int close_recorded(struct source *source)
{
	struct recorded *recorded = (struct recorded *)source;

	if (recorded->reader)
		recording_reader_close(recorded->reader);
	close_fd(&recorded->fd);
	free(recorded);
	return 0;
}

int recorded_open(struct source **source, const struct source_request *request, struct sink sink,
		  struct fault *fault)
{
	if (request->operand_count > 1)
		return fail(fault, EINVAL, "%s is a recording: give it alone",
			    request->operands[0]);

	struct recorded *recorded = malloc(sizeof(*recorded));

	if (!recorded)
		return fail(fault, ENOMEM, "out of memory");
	*recorded = (struct recorded){ { .fd = -1, .pump = pump, .close = close_recorded },
				       open_file(request->operands[0]) };

	int error = recording_reader_open(&recorded->reader, recorded->fd, request->operands[0],
					  sink, fault);

	return source_opened(source, &recorded->source, error);
}
