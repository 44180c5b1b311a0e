// SPDX-License-Identifier: MIT
#include "user/hotspot/core_jvm.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "user/elf/packed_core.h"
#include "user/hotspot/core_jdk.h"
#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/units.h"

#define CUT "is cut short, to %s of %s"

bool core_jvm_is(const char *path)
{
	int fd = open_regular(AT_FDCWD, path, 0);
	char head[sizeof(Elf64_Ehdr)];
	ssize_t length = pread(fd, head, sizeof(head), 0);
	bool is_core = length > 0 && (core_file_starts(head, length) || packed_core_find(fd));

	close_fd(&fd);
	return is_core;
}

static int open_core(struct core_file **core, const char *path, struct fault *fault)
{
	int fd = open_regular(AT_FDCWD, path, 0);

	if (fd < 0)
		return fail(fault, -fd, "cannot read %s: %s", path,
			    fd == -EINVAL ? "it is not a regular file" : strerror(-fd));

	const struct core_packing *packing = packed_core_find(fd);

	if (!packing)
		return core_file_open(core, fd, path, fault);
	close_fd(&fd);
	return fail(fault, ENOTSUP, "%s is a core file %s; unpack it first: %s %s %s", path,
		    packing->what, packing->command, path, packing->ending);
}

/* A loaded library has several parts in a row. A profiler may map it in one. */
static const struct core_mapping *find_libjvm(const struct core_file *core)
{
	for (size_t i = 0; i + 1 < core->mappings.count; i++) {
		const struct core_mapping *mapping = &core->mappings.items[i];

		if (!mapping->offset && mapping_has_name(mapping->path, "/libjvm.so") &&
		    mapping[1].offset && !strcmp(mapping[1].path, mapping->path))
			return mapping;
	}
	return NULL;
}

static int explain_absence(const struct core_file *core, const char *path, struct fault *fault)
{
	char program[sizeof(core->program)];

	text_inert(program, sizeof(program), core->program, sizeof(program));
	if (!core->mappings.count)
		return fail(fault, ENOTSUP,
			    "%s has no list of mapped files, which the kernel leaves out if it "
			    "exceeds kernel.core_file_note_size_limit; raise that, or use gcore",
			    path);
	return fail(fault, ENOTSUP, "%s is a core of %s, not of a JVM: it has no libjvm.so", path,
		    *program ? program : "another program");
}

/* The counters have the JVM's own clock. The file's time changes when it is copied. */
static void find_time(struct jvm *jvm)
{
	const struct perfdata *counters = &jvm->perfdata;
	int64_t began_ms = perfdata_number(counters, "sun.rt.createVmBeginTime");
	int64_t began_ns = began_ms > 0 && began_ms < INT64_MAX / MILLISECOND
				   ? began_ms * MILLISECOND
				   : UNKNOWN;
	int64_t uptime_ns =
		perfdata_ticks_ns(counters, perfdata_number(counters, "sun.os.hrt.ticks"));

	jvm->dumped_ns = known_sum(began_ns, uptime_ns);
	jvm->dumped_uptime_ns = uptime_ns;
	if (known(jvm->dumped_ns))
		return;
	jvm->dumped_ns = jvm->core->modified_ns;
	jvm->dumped_uptime_ns =
		jvm->dumped_ns >= began_ns ? known_excess(jvm->dumped_ns, began_ns) : UNKNOWN;
}

static void describe(struct jvm *jvm)
{
	const struct core_file *core = jvm->core;
	struct jvm_identity *identity = &jvm->identity;

	identity->origin = ORIGIN_CORE;
	identity->pid = core->pid ?: UNKNOWN;
	identity->unseen_events = EVENT_BIT(EVENT_KINDS) - 1;
	TEXT_COPY(identity->blind_to, "anything before or after the dump, or CPU time");
	if (core->cut_bytes)
		TEXT_ADD(identity->remark, "The core file " CUT ", so the result may be partial",
			 BYTES(core->bytes), BYTES(core->bytes + core->cut_bytes));
	find_time(jvm);
}

/* ZGC's heap is shared memory, as is any under -XX:AllocateHeapAt. */
static int check_heap(const struct jvm *jvm, struct fault *fault)
{
	const struct core_file *core = jvm->core;

	for (size_t i = 0; i < core->mappings.count; i++) {
		const struct core_mapping *mapping = &core->mappings.items[i];

		if ((strstr(mapping->path, "java_heap") || strstr(mapping->path, "/jvmheap.")) &&
		    text_ends(mapping->path, DELETED) && core_file_leaves_out(core, mapping->start))
			return fail(
				fault, ENODATA,
				"%s leaves out the Java heap, which was shared memory; write 0x7f "
				"to /proc/PID/coredump_filter before the next dump",
				jvm->name);
	}
	return 0;
}

static int explain_cut(const struct core_file *core, const char *path, struct fault *fault)
{
	return fail(fault, ENODATA,
		    "%s " CUT ", and lacks the JVM's tables: check `ulimit -c`, the free space "
		    "and any copying",
		    path, BYTES(core->bytes), BYTES(core->bytes + core->cut_bytes));
}

/* All else is found from libjvm's variables, which are in the last part of it. */
static int check_variables(const struct core_file *core, const struct core_mapping *part,
			   const char *path, struct fault *fault)
{
	while (part + 1 < core->mappings.items + core->mappings.count &&
	       !strcmp(part[1].path, part->path) && part[1].offset)
		part++;
	if (core_file_leaves_out(core, part->end - 1))
		return fail(fault, ENODATA,
			    "%s leaves out the JVM's private memory; write 0x3f to "
			    "/proc/PID/coredump_filter before the next dump",
			    path);
	return core_file_holds(core, part->end - 1, 1) ? 0 : explain_cut(core, path, fault);
}

static int open_jvm(struct jvm **opened, struct core_file *core, const char *path, const char *jdk,
		    struct fault *fault)
{
	const struct core_mapping *library = find_libjvm(core);

	if (!library)
		return core->cut_bytes && !core->mappings.count
			       ? explain_cut(core, path, fault)
			       : explain_absence(core, path, fault);

	int fd = check_variables(core, library, path, fault)
			 ?: core_jdk_open_libjvm(core, library, jdk, path, fault);

	if (fd < 0)
		return fd;
	if (core_file_fill(core, library->path, fd))
		return fail(fault, ENOMEM, "out of memory");

	int error = jvm_open_memory(opened, &core->memory, fcntl(fd, F_DUPFD_CLOEXEC, 0),
				    library->start, basename(path), fault);

	if (error && core->cut_bytes)
		return explain_cut(core, path, fault);
	if (error == -EAGAIN)
		return fail(
			fault, ENODATA,
			"%s shows a JVM that was still starting or had exited, or it is damaged",
			path);
	if (error == -EINVAL || error == -EFAULT || error == -E2BIG)
		return fail(fault, EBADMSG, "%s is damaged: the JVM's tables are malformed", path);
	return error;
}

int core_jvm_open(struct jvm **opened, const char *path, const char *jdk, struct fault *fault)
{
	struct core_file *core = NULL;

	*opened = NULL;

	int error = open_core(&core, path, fault) ?: open_jvm(opened, core, path, jdk, fault);
	struct jvm *jvm = *opened;

	if (!jvm) {
		core_file_close(core);
		return error;
	}
	jvm->core = core;
	describe(jvm);
	if (!check_heap(jvm, &jvm->left_out))
		core_jdk_fill_archives(jvm, jdk, &jvm->left_out);
	return 0;
}
