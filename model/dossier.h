/* SPDX-License-Identifier: MIT */
/* How one JVM is set up. */
#pragma once

#include <stddef.h>

#include "model/observation.h"

/* In HotSpot's order. */
enum flag_origin {
	FROM_DEFAULT,
	FROM_COMMAND_LINE,
	FROM_ENVIRONMENT,
	FROM_FILE,
	FROM_MANAGEMENT,
	FROM_ERGONOMICS,
	FROM_ATTACH,
	FROM_INTERNAL,
	FROM_IMAGE,
	FLAG_ORIGINS,
};

struct setting {
	char name[64];
	char value[256];
	bool is_text; /* and so may be a secret */
	bool masked;
	enum flag_origin origin;
};

struct dossier {
	struct observation jvm;
	struct occupancy occupancy;
	struct limits limits;
	char command[4096];
	char why_collector[256];
	char to_unlock[512];	  /* empty when nothing is locked */
	struct setting *settings; /* the changed ones first */
	size_t setting_count;
};
