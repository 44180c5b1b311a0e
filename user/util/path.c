// SPDX-License-Identifier: MIT
#include "user/util/path.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/units.h"

/* The kernel's own limit. */
#define MOST_LINKS 40
#define HANDLE (O_PATH | O_CLOEXEC)

struct path_walk {
	int folder;
	int links;
	char rest[PATH_MAX]; /* from that folder */
};

bool path_trusts(uid_t owner)
{
	const char *caller = geteuid() ? NULL : getenv("SUDO_UID");

	return !owner || owner == geteuid() || (caller && parse_count(caller) == owner);
}

static int enter(struct path_walk *walk, const char *name, int flags)
{
	int folder = openat(walk->folder, name, HANDLE | O_DIRECTORY | flags);

	if (folder < 0)
		return -errno;
	close_fd(&walk->folder);
	walk->folder = folder;
	return 0;
}

/* Puts the link's target before the rest of the path. -EXDEV: the link is another user's. */
static int expand(struct path_walk *walk, int link, const char *name)
{
	char path[sizeof(walk->rest)];
	struct stat status;
	struct statfs system;

	if (fstat(link, &status) || fstatfs(link, &system) || !S_ISLNK(status.st_mode))
		return -ENOTDIR;
	/* Only the kernel can follow a link such as /proc/PID/root. */
	if (system.f_type == PROC_SUPER_MAGIC)
		return enter(walk, name, 0);
	if (!path_trusts(status.st_uid))
		return -EXDEV;
	if (++walk->links > MOST_LINKS)
		return -ELOOP;

	ssize_t length = readlinkat(link, "", path, sizeof(path));

	if (length < 0)
		return -errno;
	if (length + 1 + strlen(walk->rest) >= sizeof(path))
		return -ENAMETOOLONG;
	path[length] = '/';
	text_copy(path + length + 1, sizeof(path) - length - 1, walk->rest);
	TEXT_COPY(walk->rest, path);
	return *path == '/' ? enter(walk, "/", 0) : 0;
}

static int descend(struct path_walk *walk, const char *name)
{
	int error = enter(walk, name, O_NOFOLLOW);

	if (error != -ENOTDIR)
		return error;

	int link = openat(walk->folder, name, HANDLE | O_NOFOLLOW);

	error = link < 0 ? -errno : expand(walk, link, name);
	close_fd(&link);
	return error;
}

static int take_component(struct path_walk *walk, char name[NAME_MAX + 1])
{
	const char *start = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(start, "/");

	if (length > NAME_MAX)
		return -ENAMETOOLONG;
	text_copy(name, length ? length + 1 : sizeof("."), length ? start : ".");
	TEXT_COPY(walk->rest, start + length + strspn(start + length, "/"));
	return 0;
}

int path_open_parent(int start, const char *path, char name[NAME_MAX + 1], struct fault *fault)
{
	struct path_walk walk = { openat(start, *path == '/' ? "/" : ".", HANDLE) };
	int error = walk.folder < 0		       ? -errno
		    : !*path			       ? -ENOENT
		    : strlen(path) < sizeof(walk.rest) ? 0
						       : -ENAMETOOLONG;

	TEXT_COPY(walk.rest, path);
	while (!error) {
		error = take_component(&walk, name);
		if (!error && !*walk.rest)
			return walk.folder;
		error = error ?: descend(&walk, name);
	}
	close_fd(&walk.folder);
	if (error == -EXDEV)
		return fail(fault, EACCES,
			    "%s leads through %s, a symbolic link of another user's: name the "
			    "folder itself",
			    path, name);
	return fail(fault, -error, "cannot write %s: %s", path, strerror(-error));
}
