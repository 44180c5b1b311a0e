/* SPDX-License-Identifier: MIT */
/* Finding HotSpot's promotion average, which neither vmStructs nor a symbol names. */
#pragma once

#include "user/hotspot/jvm.h"

/* The address of a struct jgc_average, or 0. G1 and the concurrent collectors keep none. */
uint64_t promotion_average_find_average(const struct jvm *jvm);
