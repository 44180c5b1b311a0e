/* SPDX-License-Identifier: MIT */
/* The references that a JavaThread holds outside its frames. */
#pragma once

#include "user/tracer/root_scan.h"

/* Its JNI local references, handle area, exceptions and lock stack. */
void thread_handles_scan(struct root_scan *scan, uint64_t address);

/* The JNI local references of the native code that an entry frame was called from. */
void thread_handles_scan_entry(struct root_scan *scan, const struct physical_frame *entry);
