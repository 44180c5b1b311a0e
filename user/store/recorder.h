/* SPDX-License-Identifier: MIT */
/* Records observations. With a size or age limit it is a flight recorder, and writes dumps. */
#pragma once

#include "user/store/dump_files.h"
#include "user/util/fault.h"

#define LEAST_RECORDING_BYTES (16 * KB)
/* This plus the probes' delay is under a second, which is the most that a kill loses. */
#define RECORDER_TICK_NS (800 * MILLISECOND)

struct recorder_options {
	int folder; /* stays the caller's, as does that of the dumps */
	const char *name;
	int64_t max_bytes;  /* or 0 */
	int64_t max_age_ns; /* the same */
	int64_t long_pause_ns;
	struct dump_policy dumps;
};

struct recorder;

/* `fd` is the empty file of that name, and stays the caller's. */
int recorder_open(struct recorder **opened, int fd, const struct recorder_options *options,
		  struct fault *fault);
void recorder_take(struct recorder *recorder, const struct observation *observation);

void recorder_resize(struct recorder *recorder, int64_t max_bytes);

/* Writes a dump now. */
void recorder_dump(struct recorder *recorder, enum trigger trigger);

/* These return the first error in writing. What came before it stays readable. */
int recorder_tick(struct recorder *recorder, struct fault *fault);
int recorder_close(struct recorder *recorder, struct fault *fault);
