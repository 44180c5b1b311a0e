// SPDX-License-Identifier: MIT
#include "user/hotspot/libjvm.h"

#include <string.h>

#include "model/number.h"
#include "user/util/system.h"

/* A process this young may be a shell or a script that is about to exec java. */
#define JUST_STARTED_NS (300 * MILLISECOND)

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
	return fail(fault, mappings->launcher || stat.age_ns < JUST_STARTED_NS ? EAGAIN : ENOTSUP,
		    "process %d (%s) is not a JVM: it has no libjvm.so; give the pid of a java "
		    "process",
		    process->pid, stat.name);
}

int libjvm_find(struct mappings *mappings, const struct process *process, struct fault *fault)
{
	int error = mappings_read(mappings, process);
	struct process_stat stat;

	/* Once the first thread has exited, the folder is root's. */
	if ((error == -EACCES || error == -EPERM) &&
	    (process_stat(process, &stat) || stat.state != 'Z'))
		return fail(fault, EACCES,
			    "no permission to read process %d: run as root (sudo), or with "
			    "CAP_SYS_PTRACE",
			    process->pid);
	if (error_is_shortage(error))
		return fail(fault, -error, "cannot list the files that process %d has mapped: %s",
			    process->pid, strerror(-error));
	if (mappings->openj9)
		return fail(fault, ENOTSUP,
			    "process %d is OpenJ9, not a HotSpot JVM; use its -verbose:gc",
			    process->pid);
	return mappings->library.start ? 0 : explain_absence(process, mappings, fault);
}

int libjvm_open(struct libjvm *library, int fd, uint64_t load_address, const char *name,
		struct fault *fault)
{
	struct image *image = &library->image;

	if (image_open(image, fd) || !image_load_bias(image, load_address, 0, &library->bias))
		return fail(fault, ENOEXEC, "process %s is not a JVM: its libjvm.so is no library",
			    name);
	if (image->header.e_ident[EI_CLASS] != ELFCLASS64)
		return fail(fault, ENOTSUP, "process %s is a 32-bit JVM; only 64-bit is supported",
			    name);
	if (image->header.e_machine != image_own_machine())
		return fail(fault, ENOTSUP, "process %s is an emulated JVM, for another processor",
			    name);
	return 0;
}
