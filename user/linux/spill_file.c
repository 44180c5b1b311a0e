// SPDX-License-Identifier: MIT
#include "user/linux/spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SEGMENT_BYTES (16 * MB)
#define BLOCK_ALIGNMENT 64

int64_t spill_file_room(const struct spill_file *file)
{
	struct statfs system;

	if (statfs(file->folder, &system) || access(file->folder, W_OK))
		return 0;

	bool is_memory = system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC;

	errno = is_memory ? EMEDIUMTYPE : ENOSPC;
	/* Half, as the JVM's logs and data may be on it too. */
	return is_memory ? 0 : (int64_t)(system.f_bavail * system.f_bsize / 2);
}

/* Its disk space is reserved, so that a full disk cannot raise SIGBUS later. */
static bool add_segment(struct spill_file *file, int64_t bytes)
{
	if (spill_file_room(file) < bytes ||
	    !ARRAY_RESERVE(&file->segments, file->segments.count + 1))
		return false;

	bool is_first = !file->segments.count;

	if (is_first)
		file->fd = open(file->folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	if (file->fd < 0)
		return false;

	int error = posix_fallocate(file->fd, file->size, bytes);
	char *start =
		error ? MAP_FAILED
		      : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, file->size);

	if (start == MAP_FAILED) {
		error = error ?: errno;
		if (is_first)
			close(file->fd);
		errno = error;
		return false;
	}
	file->segments.items[file->segments.count++] = (struct spill_segment){ start, bytes };
	file->size += bytes;
	file->used = 0;
	return true;
}

void *spill_file_allocate(struct spill_file *file, size_t bytes)
{
	size_t count = file->segments.count;
	int64_t rounded = round_up((int64_t)bytes, BLOCK_ALIGNMENT);

	if ((!count || file->used + rounded > file->segments.items[count - 1].bytes) &&
	    !add_segment(file, round_up(max64(rounded, 1), SEGMENT_BYTES)))
		return NULL;
	file->used += rounded;
	return file->segments.items[file->segments.count - 1].start + file->used - rounded;
}

bool spill_file_release(struct spill_file *file, void *block, size_t bytes)
{
	for (size_t i = 0; i < file->segments.count; i++) {
		const struct spill_segment *segment = &file->segments.items[i];
		uintptr_t offset = (uintptr_t)block - (uintptr_t)segment->start;

		if (offset >= segment->bytes)
			continue;

		/* Its addresses are not used again, but its whole pages leave the disk. */
		int64_t first = round_up((int64_t)offset, getpagesize());
		int64_t end = round_down((int64_t)(offset + bytes), getpagesize());

		if (first < end)
			madvise(segment->start + first, end - first, MADV_REMOVE);
		return true;
	}
	return false;
}

void spill_file_close(struct spill_file *file)
{
	for (size_t i = 0; i < file->segments.count; i++)
		munmap(file->segments.items[i].start, file->segments.items[i].bytes);
	if (file->segments.count)
		close(file->fd);
	free(file->segments.items);
}
