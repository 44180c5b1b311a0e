// SPDX-License-Identifier: MIT
#include "user/source/source.h"

int source_opened(struct source **opened, struct source *source, int error)
{
	if (error && source)
		source->close(source);
	*opened = error ? NULL : source;
	return error;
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
