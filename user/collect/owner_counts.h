/* SPDX-License-Identifier: MIT */
/* The JDK's count of direct buffers, and Netty's, from their classes' static fields. */
#pragma once

#include "model/events/native_owners.h"
#include "user/hotspot/jvm.h"

struct owner_counts;

/* Reads nothing yet. The JVM, at DEPTH_VMSTRUCTS or deeper, must outlast it. NULL without memory.
 */
struct owner_counts *owner_counts_open(const struct jvm *jvm);
void owner_counts_close(struct owner_counts *counts);

/*
 * Sets `direct` and `netty`, with UNKNOWN for what cannot be read, as during some pauses. The first
 * call searches the loaded classes, in milliseconds. Later ones take microseconds, and may notice a
 * new copy of Netty only after two minutes.
 */
void owner_counts_read(struct owner_counts *counts, struct native_owners *owners);

/* The same, but it searches all classes that are new, and waits up to a second for a pause. */
void owner_counts_read_whole(struct owner_counts *counts, struct native_owners *owners);
