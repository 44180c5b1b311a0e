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

int output_open(FILE **file, const char *path, bool force, struct fault *fault)
{
	struct stat status;
	/* A recorder reads its own file, to make dumps. */
	int access = lstat(path, &status) || S_ISREG(status.st_mode) ? O_RDWR : O_WRONLY;
	int fd = open(path, access | O_CREAT | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY, PRIVATE);
	bool ready = fd >= 0 && !fstat(fd, &status);

	if (fd < 0 && errno == ELOOP)
		return fail(fault, ELOOP, "%s is a symbolic link: name the file itself", path);
	if (ready && S_ISREG(status.st_mode)) {
		if (status.st_size && !force) {
			close(fd);
			return fail(fault, EEXIST, "%s exists: choose another name, or add --force",
				    path);
		}
		ready = !fchmod(fd, PRIVATE) && !ftruncate(fd, 0);
	}
	*file = ready ? fdopen(fd, "w") : NULL;
	if (*file)
		return 0;

	int error = fail(fault, errno, "cannot write %s: %s", path, strerror(errno));

	close_fd(&fd);
	return error;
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
