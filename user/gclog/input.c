// SPDX-License-Identifier: MIT
#include "user/gclog/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/base/system.h"

#define CHUNK (64 * KB)
/* How much of an application's output may come before the first line of the log. */
#define PATIENCE (16 * MB)
#define GZIP_FIRST_BYTE 0x1f
#define GZIP_ONLY (16 + MAX_WBITS)

int input_open(struct input *input, const char *path, struct fault *fault)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	*input = (struct input){
		.name = is_stdin ? "standard input" : path,
		.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
	};
	if (input->fd < 0)
		return fail(fault, errno, "cannot open %s: %s", input->name, strerror(errno));
	input->waits = fstat(input->fd, &status) || !S_ISREG(status.st_mode);
	return 0;
}

static void feed(struct input *input, struct gclog *log, const void *bytes, size_t size)
{
	gclog_feed(log, bytes, size);
	/* The hole at the start of a truncated log may be of any size. */
	if (size && (input->waits || *(const char *)bytes))
		input->fed += (int64_t)size;
}

/* gzread() would wait until its buffer is full, which a pipe from `tail -f` may never make it. */
static void feed_inflated(struct input *input, struct gclog *log, unsigned char *bytes, size_t size)
{
	z_stream *stream = &input->stream;
	unsigned char text[CHUNK];

	stream->next_in = bytes;
	stream->avail_in = size;
	do {
		/* Tapes and some archivers pad with zeros. */
		while (!input->in_member && stream->avail_in && !*stream->next_in) {
			stream->next_in++;
			stream->avail_in--;
		}
		if (!input->in_member && !stream->avail_in)
			break;
		stream->next_out = text;
		stream->avail_out = sizeof(text);

		int status = inflate(stream, Z_NO_FLUSH);

		feed(input, log, text, sizeof(text) - stream->avail_out);
		input->in_member = status != Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(stream);
		else
			input->damaged = status != Z_OK && status != Z_BUF_ERROR;
	} while (!input->damaged && (stream->avail_in || !stream->avail_out));
	stream->next_in = stream->next_out = NULL;
}

int input_feed(struct input *input, struct gclog *log, struct fault *fault)
{
	unsigned char bytes[CHUNK];
	ssize_t size = read(input->fd, bytes, sizeof(bytes));

	if (size < 0)
		return errno == EAGAIN || errno == EINTR ? 1
							 : fail(fault, errno, "cannot read %s: %s",
								input->name, strerror(errno));
	if (size && !input->sniffed) {
		input->sniffed = true;
		input->is_gzip = bytes[0] == GZIP_FIRST_BYTE;
		if (input->is_gzip && inflateInit2(&input->stream, GZIP_ONLY) != Z_OK)
			return fail(fault, ENOMEM, "out of memory");
	}
	if (input->is_gzip && size)
		feed_inflated(input, log, bytes, size);
	else
		feed(input, log, bytes, size);

	bool ended = !size || input->damaged;

	if (ended) {
		input->damaged |= input->in_member;
		gclog_end_file(log);
	}
	if (!gclog_recognized(log) && (ended || input->fed > PATIENCE))
		return fail(fault, ENOMSG, "%s is not a GC log: %s", input->name,
			    input->sniffed ? "it has no line that -Xlog:gc or -verbose:gc writes, "
					     "in plain text or gzip"
					   : "it is empty");
	return !ended;
}

void input_close(struct input *input)
{
	if (input->is_gzip)
		inflateEnd(&input->stream);
	input->is_gzip = false;
	close_fd(&input->fd);
}
