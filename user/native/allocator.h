/* SPDX-License-Identifier: MIT */
/* Which library serves a process's malloc(). */
#pragma once

#include "model/events/malloc_state.h"
#include "user/native/glibc.h"

/* If that is glibc, its layout has been found too. */
enum allocator allocator_identify(const struct process *process, struct glibc *glibc);
