/* SPDX-License-Identifier: MIT */
/* The summary of Native Memory Tracking, from the JVM's own tables. */
#pragma once

#include "model/events/native_owners.h"
#include "user/hotspot/jvm.h"

/* A few reads. The tables are found only at DEPTH_SYMBOLS. */
void nmt_read(const struct jvm *jvm, struct nmt_summary *summary);
