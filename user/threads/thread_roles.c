// SPDX-License-Identifier: MIT
#include "user/threads/thread_roles.h"

#include <fnmatch.h>
#include <string.h>

/* Each pattern also fits the kernel's first 15 bytes. The first that fits is used. */
static const struct {
	enum thread_role role;
	bool is_java;
	const char *patterns[14]; /* up to a NULL */
} groups[] = {
	{ ROLE_JIT, true, { "C[12] CompilerThre*", "JVMCI[- ]*", "Sweeper thread" } },
	{ ROLE_VM,
	  true,
	  { "Reference Handl*", "Finalizer", "Signal Dispatch*", "Service Thread",
	    "Monitor Deflati*", "Notification Th*", "Common-Cleaner", "Attach Listener",
	    "DestroyJavaVM", "JFR [PRS]*" } },
	{ ROLE_GC, true, { "Surrogate Locke*", "StringDedupThre*" } },
	{ ROLE_VM,
	  false,
	  { "VM *", "JFR *", "AsyncLog Thread", "ArchiveWorker*", "Native Heap Tri*",
	    "Safepoint Clean*", "RuntimeWorker*" } },
	{ ROLE_GC,
	  false,
	  { "GC *", "ParGC *", "Gang worker*", "G1 *", "CMS *", "Concurrent Mark*", "Shenandoah*",
	    "Str*Dedup*", "[XZ]Worker*", "[XZ]Director", "[XZ]Driver*", "[XZ]Stat",
	    "[XZ]Un[cm]*" } },
};

enum thread_role thread_roles_of(const char *name, bool may_be_java, bool may_be_native)
{
	for (size_t i = 0; i < COUNT(groups); i++)
		for (const char *const *pattern = groups[i].patterns; *pattern; pattern++)
			if ((groups[i].is_java ? may_be_java : may_be_native) &&
			    !fnmatch(*pattern, name, 0))
				return groups[i].role;
	return ROLE_APP;
}

const char *thread_roles_whole_name(const char *name)
{
	return strcmp(name, "VM Periodic Tas") ? name : "VM Periodic Task Thread";
}
