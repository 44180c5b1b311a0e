/* SPDX-License-Identifier: MIT */
/* Detecting a crash by its hs_err file, where HotSpot's fatal error handler cannot be probed. */
#pragma once

#include <time.h>

#include "user/hotspot/jvm.h"

/* By -XX:ErrorFile, in the working directory, and in /tmp. */
#define ERROR_FILE_PLACES 3

struct hs_err {
	int root;      /* the JVM's, which can no longer be opened once it has ended */
	time_t opened; /* an older file is another JVM's */
	char paths[ERROR_FILE_PLACES][sizeof((struct ending){ 0 }.error_file)];
};

/* While the JVM runs. NULL if its files are out of reach. */
struct hs_err *hs_err_open(const struct jvm *jvm);
void hs_err_close(struct hs_err *file);

/* Marks an ending as a crash if the file has been written. */
void hs_err_check(const struct hs_err *file, struct ending *ending);
