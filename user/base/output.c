// SPDX-License-Identifier: MIT
#include "user/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/base/system.h"

#define PRIVATE 0600
#define PRIVATE_FOLDER 0700

int output_begin(struct output *output)
{
	if (!output->has_begun && output->is_regular && ftruncate(output->fd, 0))
		return -1;
	output->has_begun = true;
	return output->fd;
}

static ssize_t write_stream(void *output, const char *bytes, size_t size)
{
	return write_all(output_begin(output), bytes, size) ? 0 : (ssize_t)size;
}

int output_open(struct output *output, const char *path, bool force, struct fault *fault)
{
	struct stat status;

	*output = (struct output){ path, .is_new = lstat(path, &status) };
	/* A recorder reads its own file, to make dumps. */
	output->fd = open(path,
			  (output->is_new || S_ISREG(status.st_mode) ? O_RDWR : O_WRONLY) |
				  O_CREAT | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY,
			  PRIVATE);
	if (output->fd < 0 && errno == ELOOP)
		return fail(fault, ELOOP, "%s is a symbolic link: name the file itself", path);

	bool ready = output->fd >= 0 && !fstat(output->fd, &status);

	output->is_regular = ready && S_ISREG(status.st_mode);
	if (output->is_regular && status.st_size && !force) {
		close_fd(&output->fd);
		return fail(fault, EEXIST, "%s exists: choose another name, or add --force", path);
	}
	if (ready && (!output->is_regular || !fchmod(output->fd, PRIVATE)))
		output->stream =
			fopencookie(output, "w", (cookie_io_functions_t){ .write = write_stream });
	if (output->stream)
		return 0;

	int error = fail(fault, errno, "cannot write %s: %s", path, strerror(errno));

	close_fd(&output->fd);
	return error;
}

void output_close(struct output *output, bool has_failed)
{
	if (!has_failed)
		output_begin(output);
	else if (output->is_new && !output->has_begun)
		unlink(output->path);
	close_fd(&output->fd);
}

int output_folder(int parent, const char *path, struct fault *fault)
{
	int folder =
		mkdirat(parent, path, PRIVATE_FOLDER) && errno != EEXIST
			? -1
			: openat(parent, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder < 0 && errno == ENOTDIR)
		return fail(fault, ENOTDIR, "%s is a link or a file: name a folder itself", path);
	return folder < 0
		       ? fail(fault, errno, "cannot use the folder %s: %s", path, strerror(errno))
		       : folder;
}

struct draft {
	char name[NAME_MAX + 1];
};

static struct draft draft_of(const char *name)
{
	struct draft draft;

	snprintf(draft.name, sizeof(draft.name), ".%.240s.draft", name);
	return draft;
}

int output_draft(int folder, const char *name)
{
	/* A writer that was killed may have left one. */
	unlinkat(folder, draft_of(name).name, 0);

	int fd =
		openat(folder, draft_of(name).name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE);

	return fd < 0 ? -errno : fd;
}

int output_publish(int folder, const char *name, int error)
{
	if (!error && renameat(folder, draft_of(name).name, folder, name))
		error = -errno;
	if (error)
		unlinkat(folder, draft_of(name).name, 0);
	return error;
}
