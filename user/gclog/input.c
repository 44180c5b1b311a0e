// SPDX-License-Identifier: MIT
#include "user/gclog/input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/units.h"

/* How much of an application's output may come before the first line of the log. */
#define MOST_BEFORE_LOG (16 * MB)
/* The copy of a packed pipe is kept in memory. */
#define MOST_COPIED GB

static void reset_progress(struct progress *progress)
{
	if (progress->utf16)
		iconv_close(progress->utf16);
	*progress = (struct progress){ 0 };
}

static int too_large(const struct input *input, struct fault *fault)
{
	return fail(fault, EFBIG,
		    "%s has over %d members, or unpacks to over %d times its size: unpack the log "
		    "yourself",
		    input->name, MOST_MEMBERS, MOST_EXPANSION);
}

static int open_file(struct input *input, const char *path, struct fault *fault)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
				   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	struct stat status;

	if (fd < 0)
		return fail(fault, errno, "cannot open %s: %s", input->name, strerror(errno));
	input_close(input);
	TEXT_COPY(input->path, path);
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		input->pipe = fd;
		return 0;
	}
	input->unpacker = unpack_open(fd);
	return input->unpacker ? 0 : fail(fault, ENOMEM, "out of memory");
}

int input_open(struct input *input, const char *path, const char *name, int member,
	       struct fault *fault)
{
	TEXT_COPY(input->name, name);
	reset_progress(&input->progress);

	int error = strcmp(path, input->path) ? open_file(input, path, fault) : 0;

	if (error || !input->unpacker)
		return error ?: 1;

	int status = input->progress.status =
		unpack_select(input->unpacker, member, &input->member);

	if (input->member.name) {
		char inert[NAME_MAX];

		text_inert(inert, sizeof(inert), input->member.name, sizeof(inert));
		TEXT_ADD(input->name, "(%s)", inert);
	}
	return status == -EFBIG ? too_large(input, fault) : status || !member;
}

/* PowerShell redirects output as UTF-16. glibc has UCS-2 built in, so a static program does too. */
static void choose_encoding(struct progress *progress, const char *bytes, size_t size)
{
	bool little = size >= 2 && !memcmp(bytes, "\xff\xfe", 2);

	if (!little && (size < 2 || memcmp(bytes, "\xfe\xff", 2) != 0))
		return;
	progress->utf16 = iconv_open("UTF-8", little ? "UCS-2LE" : "UCS-2BE");
	if ((intptr_t)progress->utf16 == -1)
		progress->utf16 = NULL;
}

static int feed_utf16(struct progress *progress, struct gclog *log, const char *bytes, size_t size,
		      struct fault *fault)
{
	int error = 0;

	while (size && !error) {
		char wide[4 * KB] = { progress->odd_byte }, text[2 * sizeof(wide)];
		char *from = wide, *to = text;
		size_t taken = min64((int64_t)size, sizeof(wide) - 1);
		size_t left = progress->has_odd_byte + taken, room = sizeof(text);

		memcpy(wide + progress->has_odd_byte, bytes, taken);
		bytes += taken;
		size -= taken;
		/* No JVM's line needs a surrogate. */
		while (iconv(progress->utf16, &from, &left, &to, &room) && left >= 2) {
			from += 2;
			left -= 2;
		}
		progress->has_odd_byte = left;
		if (left)
			progress->odd_byte = *from;
		error = gclog_feed(log, text, to - text, fault);
	}
	return error;
}

static int feed(struct input *input, struct gclog *log, const char *bytes, size_t size,
		struct fault *fault)
{
	struct progress *progress = &input->progress;

	if (!size)
		return 0;
	if (!progress->has_bytes)
		choose_encoding(progress, bytes, size);
	progress->has_bytes = true;
	/* The hole at the start of a truncated log may be of any size. */
	if (input->pipe >= 0 || *bytes || progress->utf16)
		progress->fed += (int64_t)size;
	return progress->utf16 ? feed_utf16(progress, log, bytes, size, fault)
			       : gclog_feed(log, bytes, size, fault);
}

static int feed_file(struct input *input, struct gclog *log, struct fault *fault)
{
	const void *bytes = NULL;
	int64_t size = input->progress.status > 0 ? unpack_read(input->unpacker, &bytes)
						  : input->progress.status;

	if (size > 0)
		return feed(input, log, bytes, size, fault) ?: 1;
	if (size == -EFBIG)
		return too_large(input, fault);
	gclog_end_file(log);
	if (size < 0)
		gclog_break(log, unpack_damage(input->unpacker));
	return 0;
}

/* A packed pipe is copied first: libarchive would block on it, and members need sorting. */
static int copy(struct input *input, const char *bytes, size_t size, struct fault *fault)
{
	if (input->copy < 0)
		input->copy = memfd_create("packed log", MFD_CLOEXEC);
	input->copied += (int64_t)size;
	if (input->copied > MOST_COPIED)
		return fail(fault, EFBIG, "%s is packed, and larger than %s: save it to a file",
			    input->name, BYTES(MOST_COPIED));
	if (input->copy < 0 || write_all(input->copy, bytes, size))
		return fail(fault, errno, "cannot keep %s in memory: %s", input->name,
			    strerror(errno));
	return 0;
}

static int feed_pipe(struct input *input, struct gclog *log, struct fault *fault)
{
	char bytes[64 * KB];
	size_t held = input->head_length;
	ssize_t got = read(input->pipe, bytes + held, sizeof(bytes) - held);

	if (got < 0)
		return errno == EAGAIN || errno == EINTR ? 1
							 : fail(fault, errno, "cannot read %s: %s",
								input->name, strerror(errno));

	size_t size = held + got;
	bool is_first = !input->progress.has_bytes && input->copy < 0;

	memcpy(bytes, input->head, held);
	if (is_first && got && size < sizeof(input->head) && !memchr(bytes, '\n', size)) {
		memcpy(input->head, bytes, size);
		input->head_length = size;
		return 1;
	}
	input->head_length = 0;

	int error = input->copy >= 0 || (is_first && size && unpack_is_packed(bytes, size))
			    ? copy(input, bytes, size, fault)
			    : feed(input, log, bytes, size, fault);

	if (!got)
		gclog_end_file(log);
	return error ?: got > 0;
}

int input_feed(struct input *input, struct gclog *log, struct fault *fault)
{
	if (!input->progress.has_bytes)
		gclog_begin_file(log, input->name, input->pipe >= 0);

	int more = input->unpacker ? feed_file(input, log, fault) : feed_pipe(input, log, fault);

	if (more < 0 || input->copy >= 0 || gclog_recognized(log) ||
	    (more && input->progress.fed <= MOST_BEFORE_LOG))
		return more;
	if (!input->progress.has_bytes)
		return fail(fault, ENOMSG, "%s is not a GC log: it is empty", input->name);
	return fail(fault, ENOMSG,
		    "%s is not a GC log: it has no line that -Xlog:gc or -verbose:gc writes%s%s",
		    input->name, more ? " in its first " : "", more ? BYTES(MOST_BEFORE_LOG) : "");
}

void input_close(struct input *input)
{
	reset_progress(&input->progress);
	unpack_close(input->unpacker);
	input->unpacker = NULL;
	input->member.name = NULL;
	input->path[0] = '\0';
	close_fd(&input->pipe);
	close_fd(&input->copy);
}
