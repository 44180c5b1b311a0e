/* SPDX-License-Identifier: MIT */
/*
 * Parses Shenandoah on JDK 8: "1.500: [Pause Init Mark, 0.400 ms]". The phases are those of later
 * releases, so each is numbered here and read as a unified line.
 */
#pragma once

#include "user/gclog/parse_unified.h"

struct shenandoah {
	char title[96]; /* of the phase in progress, or empty */
	struct stamp stamp;
	bool stamps_ends; /* -XX:+PrintGCDetails gives a phase a second line, when it is over */
	bool after_reset;
	int64_t id;
};

void shenandoah_init(struct shenandoah *shenandoah);
/* The bracket that opens a phase, or NULL. */
const char *shenandoah_find(const char *line);
/* Returns what is left of the line: another thread may write in the middle of a phase's. */
const char *shenandoah_take(struct shenandoah *shenandoah, struct unified *unified, struct run *run,
			    const char *line);
/* Counts a pause that is cut off as lost. */
void shenandoah_flush(struct shenandoah *shenandoah, struct run *run);
