/* SPDX-License-Identifier: MIT */
/* Reading a scenario's text into steps. */
#pragma once

#include <stdio.h>

#include "model/array.h"
#include "model/policy/sizing.h"
#include "user/util/fault.h"

#define SCRIPT_MAX_DEPTH 32

enum verb {
	VERB_ALLOCATE,
	VERB_DROP,
	VERB_COLLECT,
	VERB_SAFETY_CHECK,
	VERB_REPEAT,
	VERB_END,
};

struct scenario_step {
	enum verb verb;
	int owner;
	int line;
	int partner; /* the step at the other end of a repeat */
	int64_t size;
	int64_t count;
};

struct script {
	struct sizing sizing;
	ARRAY(struct scenario_step) steps;
	ARRAY(const char *) names; /* by owner */
};

/* `title` names the file in messages. Free the script even when this fails. */
int script_read(struct script *script, FILE *file, const char *title, struct fault *fault);
void script_free(struct script *script);
