/* SPDX-License-Identifier: MIT */
/* What the functions that put findings into words share. */
#pragma once

#include "user/output/diagnosis.h"
#include "user/util/text.h"

/* One finding being worded. Its title is set already; a function may replace it. */
struct wording {
	const struct evidence *evidence;
	const struct analysis *analysis;
	const struct jvm_identity *jvm;
	const struct totals *totals;
	const struct class_totals *classes;
	bool jvm_is_running;
	bool heap_is_too_small; /* by any finding; none may then advise a smaller heap */
	const struct assessment *assessment;
	struct diagnosis_finding *finding;
	char next_step[256]; /* a command to run; it follows the advice */
	struct needs needs;  /* set where the advice asks for other sizes */
};

/* The evidence is one sentence, without its capital and its full stop. */
#define SAY(...) TEXT_ADD(wording->finding->evidence, __VA_ARGS__)
#define ADVISE(...) TEXT_ADD(wording->finding->advice, __VA_ARGS__)
#define PERCENT(part, whole) label_whole(percentage(part, whole)).text

/* A date and time; where those are not known, the uptime. */
struct label wording_instant(struct instant instant);

/* Advises `sudo jgctop COMMAND PID`, or `jgctop record RECORDING` if the JVM is gone. */
void wording_advise_command(struct wording *wording, const char *command, const char *recording,
			    const char *shows);

/* "Raise -Xmx", and the container's limit if need be. `rest` goes before the full stop. */
void wording_advise_larger_heap(struct wording *wording, const char *rest);

/* Advises how to enlarge young gen, on this collector and with these flags. */
void wording_advise_larger_young(struct wording *wording);

struct finding_text {
	const char *id;
	const char *topic; /* in the lists of what was checked */
	const char *title;
	void (*word)(struct wording *wording);
};

/* Each finding has a row in one of these, which are in wording_*.c. */
extern const struct finding_text memory_findings[FINDINGS];
extern const struct finding_text size_findings[FINDINGS];
extern const struct finding_text pause_findings[FINDINGS];
