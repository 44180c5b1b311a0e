/* SPDX-License-Identifier: MIT */
/* The address ranges that HotSpot reserves for its heap, for metaspace and for compiled code. */
#pragma once

#include "user/hotspot/jvm.h"
#include "user/native/span_map.h"

/* Each assigns its ranges, and returns whether it found them. */
bool jvm_ranges_heap(struct span_map *map, const struct jvm *jvm);
bool jvm_ranges_metaspace(struct span_map *map, const struct jvm *jvm);
bool jvm_ranges_code(struct span_map *map, const struct jvm *jvm);
