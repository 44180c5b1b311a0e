// SPDX-License-Identifier: MIT
#include "user/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/base/system.h"

#define PRIVATE 0600

int output_open(FILE **file, const char *path, bool force, struct fault *fault)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY, PRIVATE);
	struct stat status;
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
