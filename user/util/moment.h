/* SPDX-License-Identifier: MIT */
/* Points in time as people type them. */
#pragma once

#include "model/number.h"

/*
 * -10m (before `last_ns`), 03:12, 03:12:45.5, 2024-01-31, 2024-01-31 03:12, or RFC 3339. Without a
 * zone it is local time. Without a date it is the latest such time up to `last_ns`, unless that
 * lies before `first_ns` and the next one is nearer. UNKNOWN for anything else.
 */
int64_t moment_parse(const char *text, int64_t first_ns, int64_t last_ns);
/* 20s, 5m: a duration with its unit. UNKNOWN for anything else, and for NULL. */
int64_t moment_uptime(const char *text);
