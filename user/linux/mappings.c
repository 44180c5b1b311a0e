// SPDX-License-Identifier: MIT
#include "user/linux/mappings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/util/system.h"
#include "user/util/text.h"

bool mapping_has_name(const char *path, const char *ending)
{
	const char *found = strstr(path, ending);

	return found && (!found[strlen(ending)] || !strcmp(found + strlen(ending), DELETED));
}

/* A JVM that monitors others maps their hsperfdata files too, but read-only. */
static bool is_own_counters(int folder, const char *link, const char *path)
{
	struct stat status;

	return strstr(path, "/hsperfdata_") &&
	       !fstatat(folder, link, &status, AT_SYMLINK_NOFOLLOW) && status.st_mode & S_IWUSR;
}

/* map_files lists no thread stacks, of which `maps` would format two lines for each thread. */
int mappings_read(struct mappings *mappings, const struct process *process)
{
	DIR *folder = open_folder(process->directory, "map_files");
	struct mapping mapping;
	bool loaded = false;
	int error = 0;

	*mappings = (struct mappings){ 0 };
	if (!folder)
		return -errno;
	for (struct dirent *entry; !(loaded && mappings->counters.start);) {
		char *rest;

		errno = 0;
		entry = readdir(folder);
		if (!entry) {
			error = -errno;
			break;
		}

		ssize_t length = readlinkat(dirfd(folder), entry->d_name, mapping.path,
					    sizeof(mapping.path) - 1);

		if (length <= 0)
			continue;
		mapping.path[length] = 0;
		mapping.start = strtoull(entry->d_name, &rest, 16);
		mapping.end = strtoull(rest + 1, NULL, 16);
		mappings->any = true;
		mappings->launcher |= mapping_has_name(mapping.path, "/libjli.so") ||
				      mapping_has_name(mapping.path, "/bin/java");
		mappings->openj9 |= strstr(mapping.path, "/libj9") != NULL;
		if (is_own_counters(dirfd(folder), entry->d_name, mapping.path))
			mappings->counters = mapping;
		if (loaded || !mapping_has_name(mapping.path, "/libjvm.so"))
			continue;
		/* A loaded library has several parts in a row. A profiler may map it in one. */
		loaded = mappings->library.end == mapping.start;
		if (!loaded)
			mappings->library = mapping;
	}
	closedir(folder);
	return error;
}

/* START-END rwxp OFFSET DEVICE INODE PATH */
static bool parse_vma(char *line, struct vma *vma)
{
	line[strcspn(line, "\n")] = 0;
	vma->start = strtoull(line, &line, 16);
	vma->end = strtoull(line + (*line == '-'), &line, 16);
	if (strnlen(line, 6) < 6)
		return false;
	vma->permissions = line + 1;
	vma->file_offset = strtoull(line + 5, &line, 16);
	vma->path = line + strcspn(line, "/[");
	return vma->start < vma->end;
}

bool mappings_each_vma(const struct process *process,
		       bool (*each)(void *context, const struct vma *vma), void *context)
{
	int fd = openat(process->directory, "maps", O_RDONLY | O_CLOEXEC);
	FILE *maps = fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;
	struct vma vma;

	if (!maps) {
		close_fd(&fd);
		return false;
	}
	while (getline(&line, &size, maps) > 0)
		if (parse_vma(line, &vma) && !each(context, &vma))
			break;

	bool is_whole = feof(maps);

	free(line);
	fclose(maps);
	return is_whole;
}

static int open_by_name(const struct mapping *mapping, const struct process *process)
{
	int root = openat(process->directory, "root", O_PATH | O_CLOEXEC);
	int handle = process_find_file(root, mapping->path, false);
	int fd = handle < 0 ? -errno : open_regular(AT_FDCWD, fd_path(handle).text, 0);

	close_fd(&handle);
	close_fd(&root);
	return fd;
}

struct link {
	char text[64];
};

static struct link link_of(const struct mapping *mapping)
{
	struct link link;

	snprintf(link.text, sizeof(link.text), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);
	return link;
}

bool mapping_is_gone(const struct mapping *mapping, const struct process *process)
{
	char path[PATH_MAX];
	ssize_t length =
		readlinkat(process->directory, link_of(mapping).text, path, sizeof(path) - 1);

	path[length > 0 ? length : 0] = 0;
	return !mapping_has_name(path, "/libjvm.so");
}

int mapping_open(const struct mapping *mapping, const struct process *process)
{
	/* Following that link takes privilege. A file that is not deleted still has its name. */
	int fd = open_regular(process->directory, link_of(mapping).text, 0);

	return fd == -EPERM && !text_ends(mapping->path, DELETED) ? open_by_name(mapping, process)
								  : fd;
}
