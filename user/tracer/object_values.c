// SPDX-License-Identifier: MIT
#include "user/tracer/object_values.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "user/util/system.h"

int object_values_open(struct object_values *values, const char *folder, struct fault *fault)
{
	/* The first word stays unused, as 0 stands for no values. */
	*values = (struct object_values){
		.fd = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600),
		.size = WORD,
	};
	if (values->fd < 0)
		return fail(fault, errno,
			    "cannot make a temporary file in %s: %s; name a folder with --tmpdir",
			    folder, strerror(errno));
	return 0;
}

void object_values_close(struct object_values *values)
{
	close_fd(&values->fd);
}

uint64_t object_values_reserve(struct object_values *values, uint64_t bytes)
{
	return __atomic_fetch_add(&values->size, bytes, __ATOMIC_RELAXED);
}

int object_values_write(struct object_values *values, uint64_t at, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t length = pwrite(values->fd, (const char *)bytes + done, size - done,
					(off_t)(at + done));

		if (length < 0 && errno != EINTR)
			return -errno;
		done += max64(length, 0);
	}
	return 0;
}
