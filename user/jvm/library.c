// SPDX-License-Identifier: MIT
#include "user/jvm/library.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/number.h"
#include "user/base/system.h"
#include "user/base/text.h"

/* A process this young may be a shell or a script that is about to exec java. */
#define NEWBORN_NS (300 * MILLISECOND)

#ifdef __aarch64__
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_X86_64
#endif

struct mappings {
	bool any;
	bool launcher;
	bool openj9;
	/* libjvm's code */
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	uint64_t inode;
	char path[PATH_MAX];
};

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void take_line(struct mappings *mappings, char *line)
{
	char *path = strchr(line, '/');

	mappings->any = true;
	if (!path)
		return;
	path[strcspn(path, "\n")] = 0;
	if (text_ends(path, " (deleted)"))
		path[strlen(path) - strlen(" (deleted)")] = 0;
	mappings->launcher |= text_ends(path, "/libjli.so") || text_ends(path, "/bin/java");
	mappings->openj9 |= strstr(path, "/libj9") != NULL;
	if (mappings->start || !text_ends(path, "/libjvm.so"))
		return;

	uint64_t start = strtoull(line, &line, 16);
	uint64_t end = strtoull(line + 1, &line, 16);

	if (line[3] != 'x')
		return;
	mappings->start = start;
	mappings->end = end;
	mappings->offset = strtoull(line + strlen(" r-xp"), &line, 16);
	mappings->inode = strtoull(strchrnul(line + 1, ' '), NULL, 10);
	TEXT_COPY(mappings->path, path);
}

static int read_mappings(const struct process *process, struct mappings *mappings)
{
	int fd = openat(process->directory, "maps", O_RDONLY | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;

	if (!file) {
		int error = -errno;

		close_fd(&fd);
		return error;
	}
	while (getline(&line, &size, file) > 0)
		take_line(mappings, line);
	free(line);
	fclose(file);
	return 0;
}

static bool is_native_image(const struct process *process)
{
	struct image image;
	GElf_Shdr section;
	bool found = !image_open(&image, open_regular(process->directory, "exe", 0)) &&
		     image_section(&image, ".svm_heap", &section);

	image_close(&image);
	return found;
}

static int explain_absence(const struct process *process, const struct mappings *mappings,
			   struct fault *fault)
{
	struct process_stat stat;

	if (process_stat(process, &stat) || process_ended(process))
		return fail(fault, ESRCH, "process %d has ended", process->pid);
	if (!mappings->any && stat.state == 'Z')
		return fail(fault, ENOTSUP,
			    "the first thread of process %d has exited, which hides the rest from "
			    "probes; have the program that embeds the JVM keep that thread waiting",
			    process->pid);
	if (is_native_image(process))
		return fail(fault, ENOTSUP,
			    "process %d is a GraalVM native image, not a HotSpot JVM; use its own "
			    "-XX:+PrintGC",
			    process->pid);
	return fail(fault, mappings->launcher || stat.age_ns < NEWBORN_NS ? EAGAIN : ENOTSUP,
		    "process %d (%s) is not a JVM: it has no libjvm.so; give the pid of a java "
		    "process",
		    process->pid, stat.name);
}

/* Probes bind to an inode, so it must be the mapped file, whatever has that name by now. */
static int open_mapped(const struct process *process, const struct mappings *mappings)
{
	char path[PATH_MAX + 8];
	struct stat status;

	snprintf(path, sizeof(path), "map_files/%" PRIx64 "-%" PRIx64, mappings->start,
		 mappings->end);

	int fd = open_regular(process->directory, path, 0);

	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "root%s", mappings->path);

	int named = open_regular(process->directory, path, 0);

	if (named >= 0 && !fstat(named, &status) && status.st_ino == mappings->inode)
		return named;
	close_fd(&named);
	return fd;
}

int library_open(struct library *library, const struct process *process, struct fault *fault)
{
	struct mappings mappings = { 0 };
	int error = read_mappings(process, &mappings);

	*library = (struct library){ .image.fd = -1 };
	if (error == -EACCES || error == -EPERM)
		return fail(fault, EACCES,
			    "no permission to read process %d: run as root (sudo), or with "
			    "CAP_SYS_PTRACE",
			    process->pid);
	if (mappings.openj9)
		return fail(fault, ENOTSUP,
			    "process %d is OpenJ9, not a HotSpot JVM; use its -verbose:gc",
			    process->pid);
	if (!mappings.start)
		return explain_absence(process, &mappings, fault);

	int fd = open_mapped(process, &mappings);

	if (fd < 0)
		return fail(fault, -fd, "cannot open the libjvm.so of process %d: %s; run as root",
			    process->pid, strerror(-fd));

	struct image *image = &library->image;

	if (image_open(image, fd) ||
	    !image_load_bias(image, mappings.start, mappings.offset, &library->bias))
		return fail(fault, ENOEXEC, "process %d is not a JVM: its libjvm.so is no library",
			    process->pid);
	if (image->header.e_ident[EI_CLASS] != ELFCLASS64)
		return fail(fault, ENOTSUP, "process %d is a 32-bit JVM; only 64-bit is supported",
			    process->pid);
	if (image->header.e_machine != OWN_MACHINE)
		return fail(fault, ENOTSUP, "process %d is an emulated JVM, for another processor",
			    process->pid);
	return 0;
}

void library_close(struct library *library)
{
	image_close(&library->image);
}
