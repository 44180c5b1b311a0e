/* SPDX-License-Identifier: MIT */
/* What findings say about the parts of resident memory. */
#pragma once

#include "user/output/wording.h"

enum grown_parts {
	GROWN_NATIVE, /* neither heap nor metaspace */
	GROWN_ANY,    /* those too, and what else the container is charged for */
};

/* Continues the evidence with the parts that grew most in the run. False if none did. */
bool wording_say_parts_grown(struct wording *wording, enum grown_parts parts);

/* Advises on the one that grew most. False if none did, or if that was the heap. */
bool wording_advise_on_part_grown(struct wording *wording, enum grown_parts parts);

/* Advises `jgctop memory --duration`, on this JVM or on its next run. */
void wording_advise_memory(struct wording *wording, const char *shows);
