/* SPDX-License-Identifier: MIT */
/* Findings in words: what is wrong, how we know, and what to try. */
#pragma once

#include "model/diagnosis/findings.h"
#include "model/tune/load.h"
#include "user/view/explain.h"
#include "user/view/field.h"

struct diagnosis_finding {
	const char *id;
	const char *title;
	struct sentence evidence;
	char advice[640];
};

struct diagnosis {
	struct diagnosis_finding findings[FINDINGS];
	int count;
	struct sentence blind_spots; /* what the source cannot show */
};

extern const struct field finding_fields[];

void diagnosis_make(struct diagnosis *diagnosis, const struct evidence *evidence,
		    const struct analysis *analysis, const struct load *load);
