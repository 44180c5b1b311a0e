/* SPDX-License-Identifier: MIT */
/* What a JVM's thread is for, by its name. */
#pragma once

#include "model/events/observation.h"

/* The names of the JVM's Java threads and of its others do not overlap. */
enum thread_role thread_roles_of(const char *name, bool may_be_java, bool may_be_native);

/* The whole of a name that the kernel has cut short, where only one thread ever has it. */
const char *thread_roles_whole_name(const char *name);
