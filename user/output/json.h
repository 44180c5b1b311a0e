/* SPDX-License-Identifier: MIT */
/* Writes a record as a line of JSON. */
#pragma once

#include <stdio.h>

#include "user/output/field.h"

/* One line: the type, the time and the uptime that every record has, then the fields. */
void json_record(FILE *out, const char *type, int64_t time_ns, int64_t uptime_ns,
		 const struct field *fields, struct row row);

/* The same, with the time and the uptime of `at`, and a row of the remaining arguments. */
#define JSON_RECORD_AT(out, type, at, fields, ...)                                                 \
	json_record(out, type, (at)->time_ns, (at)->uptime_ns, fields,                             \
		    (struct row){ { __VA_ARGS__ } })
