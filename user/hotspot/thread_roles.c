// SPDX-License-Identifier: MIT
#include "user/hotspot/thread_roles.h"

#include <fnmatch.h>
#include <string.h>

#define WATCHER "VM Periodic Task Thread"

/* Each pattern also fits the kernel's first 15 bytes. The first that fits is used. */
static const struct {
	const char *pattern;
	enum thread_role role;
	bool is_java;
} patterns[] = {
	{ "C[12] CompilerThre*", ROLE_JIT, true },
	{ "JVMCI[- ]*", ROLE_JIT, true },
	{ "Sweeper thread", ROLE_JIT, true },
	{ "Reference Handl*", ROLE_VM, true },
	{ "Finalizer", ROLE_VM, true },
	{ "Signal Dispatch*", ROLE_VM, true },
	{ "Service Thread", ROLE_VM, true },
	{ "Monitor Deflati*", ROLE_VM, true },
	{ "Notification Th*", ROLE_VM, true },
	{ "Common-Cleaner", ROLE_VM, true },
	{ "Attach Listener", ROLE_VM, true },
	{ "DestroyJavaVM", ROLE_VM, true },
	{ "JFR [PRS]*", ROLE_VM, true },
	{ "Surrogate Locke*", ROLE_GC, true },
	{ "StringDedupThre*", ROLE_GC, true },
	{ "VM *", ROLE_VM },
	{ "JFR *", ROLE_VM },
	{ "AsyncLog Thread", ROLE_VM },
	{ "ArchiveWorker*", ROLE_VM },
	{ "Native Heap Tri*", ROLE_VM },
	{ "Safepoint Clean*", ROLE_VM },
	{ "RuntimeWorker*", ROLE_VM },
	{ "GC *", ROLE_GC },
	{ "ParGC *", ROLE_GC },
	{ "Gang worker*", ROLE_GC },
	{ "G1 *", ROLE_GC },
	{ "CMS *", ROLE_GC },
	{ "Concurrent Mark*", ROLE_GC },
	{ "Shenandoah*", ROLE_GC },
	{ "Str*Dedup*", ROLE_GC },
	{ "[XZ]Worker*", ROLE_GC },
	{ "[XZ]Director", ROLE_GC },
	{ "[XZ]Driver*", ROLE_GC },
	{ "[XZ]Stat", ROLE_GC },
	{ "[XZ]Un[cm]*", ROLE_GC },
};

enum thread_role thread_roles_of(const char *name, bool may_be_java, bool may_be_native)
{
	for (size_t i = 0; i < COUNT(patterns); i++)
		if ((patterns[i].is_java ? may_be_java : may_be_native) &&
		    !fnmatch(patterns[i].pattern, name, 0))
			return patterns[i].role;
	return ROLE_APP;
}

const char *thread_roles_whole_name(const char *name)
{
	return strcmp(name, "VM Periodic Tas") ? name : WATCHER;
}
