/* SPDX-License-Identifier: MIT */
/* A JVM's flags. */
#pragma once

#include "model/number.h"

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

/* Far more than any JVM has away from their defaults. */
#define MOST_RECORDED_FLAGS 256

#define FLAG_NAME_BYTES 64

struct setting {
	char name[FLAG_NAME_BYTES];
	char value[256];
	bool is_text; /* and so may be a secret */
	bool masked;
	enum flag_origin origin;
};
