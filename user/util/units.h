/* SPDX-License-Identifier: MIT */
/* Numbers as people write and read them. No locale affects any of this. */
#pragma once

#include <stdint.h>

/* These return UNKNOWN for anything else than what they name. */
int64_t parse_count(const char *text);
/* 4250, 0x109a, or 109a */
int64_t parse_id(const char *text);
/* 250ms, 1.5s, 10m or 10min, 2h, 1d; a bare number counts in `bare_unit_ns`. */
int64_t parse_duration(const char *text, int64_t bare_unit_ns);

/* Returned by value, so that a call can stand in printf's arguments. Unknown is "-". */
struct label {
	char text[32];
};

struct label label_count(int64_t count);    /* 12,345 */
struct label label_bytes(int64_t bytes);    /* at most five columns: 812K, 26.2M */
struct label label_growth(int64_t bytes);   /* +26.2M, -812K or 0 */
struct label label_duration(int64_t ns);    /* the same: 420us, 1.2ms, 1.23s, 178s, 25min */
struct label label_seconds(double seconds); /* the same */
struct label label_uptime(int64_t ns);	    /* as in a GC log: 364.157s */
struct label label_real(double value);	    /* three digits */
struct label label_whole(double value);	    /* rounded */
struct label label_percent(double value);   /* one decimal, and no sign */
struct label label_id(int64_t id);	    /* 12345 */
struct label label_date(int64_t time_ns);   /* local: 2024-01-31 12:34:56 */
struct label label_clock(int64_t time_ns);  /* local: 12:34:56.789 */
struct label label_zone(int64_t time_ns);   /* of those two: UTC, or EST (UTC-05:00) */

/* Seconds that local time is ahead of UTC. */
int64_t zone_offset(int64_t time_ns);

struct quantity {
	char text[96];
};

/* A count and its noun, given in the singular: "1 promotion", "2,048 promotions", "3 classes". */
struct quantity label_quantity(int64_t count, const char *noun);

/* The same, but rounded from a million: "3.1 million objects". */
struct quantity label_millions(int64_t count, const char *noun);

#define QUANTITY(count, noun) label_quantity(count, noun).text
#define COUNTED(count) label_count(count).text
#define BYTES(bytes) label_bytes(bytes).text
#define DURATION(ns) label_duration(ns).text
