/* SPDX-License-Identifier: MIT */
/* An error message, passed up with a negative errno value to the caller that reports it. */
#pragma once

#include <errno.h>

struct fault {
	char text[512];
};

void fault_write(struct fault *fault, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Records what failed and what to do about it, and yields -error. */
#define fail(fault, error, ...)                                                                    \
	__extension__({                                                                            \
		int fail_error = -(error);                                                         \
		fault_write(fault, __VA_ARGS__);                                                   \
		fail_error < 0 ? fail_error : -1;                                                  \
	})

/* The errno value that stands for wrong usage, whose exit status is 2. */
#define EUSAGE EBADRQC
