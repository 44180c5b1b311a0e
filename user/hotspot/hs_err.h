/* SPDX-License-Identifier: MIT */
/* Where HotSpot's fatal error handler cannot be probed, its hs_err file tells of a crash. */
#pragma once

#include <time.h>

#include "user/hotspot/jvm.h"

/* By -XX:ErrorFile, in the working directory, and in /tmp. */
#define ERROR_FILE_PLACES 3

struct error_file {
	int root;      /* the JVM's, which can no longer be opened once it has ended */
	time_t opened; /* an older file is another JVM's */
	char paths[ERROR_FILE_PLACES][sizeof((struct ending){ 0 }.error_file)];
};

/* While the JVM runs. NULL if its files are out of reach. */
struct error_file *error_file_open(const struct jvm *jvm);
void error_file_close(struct error_file *file);

/* Marks an ending as a crash if the file has been written. */
void error_file_check(const struct error_file *file, struct ending *ending);
