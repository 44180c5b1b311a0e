/* SPDX-License-Identifier: MIT */
/* HotSpot's collectors. */
#pragma once

#include "model/number.h"

enum collector {
	COLLECTOR_UNKNOWN,
	COLLECTOR_SERIAL,
	COLLECTOR_CMS,
	COLLECTOR_PARALLEL,
	COLLECTOR_G1,
	COLLECTOR_ZGC,
	COLLECTOR_SHENANDOAH,
	COLLECTOR_EPSILON,
	COLLECTORS,
};

/* As in JSON. NULL stands for unknown or none. */
const char *collector_name(enum collector collector);

/* Whether it copies young objects in stop-the-world collections, which is what the model covers. */
bool collector_is_modelled(enum collector collector);
