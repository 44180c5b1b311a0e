/* SPDX-License-Identifier: MIT */
/*
 * The files of a JDK that a core file refers to. Its paths are untrusted, so a file is only used
 * once it is shown to be the very libjvm or CDS archive that the core has parts of.
 */
#pragma once

#include "user/hotspot/jvm.h"

/*
 * Returns a descriptor of the libjvm that is loaded at `library`, or a negative errno value. `jdk`
 * is a JDK's folder or a container's root, or NULL for the path in the core.
 */
int core_jdk_open_libjvm(struct core_file *core, const struct core_mapping *library,
			 const char *jdk, const char *name, struct fault *fault);

/* Makes the pages of CDS archives that the core leaves out readable. */
int core_jdk_fill_archives(struct jvm *jvm, const char *jdk, struct fault *fault);
