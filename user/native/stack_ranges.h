/* SPDX-License-Identifier: MIT */
/* The stacks of all of a process's threads, Java or not. */
#pragma once

#include "user/hotspot/jvm.h"
#include "user/native/span_map.h"

/* Assigns those of the running threads, where the C library tells the kernel of them. */
void stack_ranges_assign(struct span_map *map, const struct process *process);

/*
 * Once malloc has its ranges: what else follows a guard. These are the stacks that glibc keeps of
 * ended threads, and all stacks under musl.
 */
void stack_ranges_assign_guarded(struct span_map *map, const struct jvm *jvm);
