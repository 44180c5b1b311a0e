/* SPDX-License-Identifier: MIT */
/* The verdict and its findings in words: what is wrong, how we know, and what to try. */
#pragma once

#include "model/analysis/health.h"
#include "model/analysis/report_state.h"
#include "model/tune/search.h"
#include "user/output/explain.h"
#include "user/output/table.h"

struct diagnosis_finding {
	const char *id;
	const char *title;
	const char *cause; /* the id of the finding that explains it, or NULL */
	bool is_restated;  /* it adds nothing to its cause, so only JSON has it */
	struct period period;
	char when[96];
	char evidence[1024];
	char holder[PATH_BYTES]; /* or empty */
	const char *part;	 /* of resident memory, that grew most; or NULL */
	int64_t part_growth;
	char advice[1024];
};

/* The findings that were checked for, or those that were not: as ids and as text. */
struct checks {
	const char *ids[FINDINGS + 1];
	char text[768];
};

struct diagnosis {
	const char *state;
	char headline[64];
	char doubt[512]; /* why the verdict is inconclusive, or empty */
	struct diagnosis_finding findings[FINDINGS];
	int count;
	struct checks checked;
	struct checks not_checked;
	char blind_spots[640]; /* what the source cannot show */
};

extern const struct field finding_fields[];
extern const struct field verdict_fields[];

/* `jvm_is_running`: now, and on this host. */
void diagnosis_make(struct diagnosis *diagnosis, const struct report_state *state,
		    const struct workload *workload, bool jvm_is_running);

/* What was checked and what could not be, as notes. */
void diagnosis_print_checks(const struct diagnosis *diagnosis, const struct page *page);
