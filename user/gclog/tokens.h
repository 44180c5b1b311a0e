/* SPDX-License-Identifier: MIT */
/* Words and numbers in a line of a log. Each take_*() moves the cursor only if it succeeds. */
#pragma once

#include "model/number.h"
#include "user/util/text.h"

/* Copies `length` bytes into an array, or as many as fit, and terminates them. */
#define COPY_PART(array, from, length)                                                             \
	text_copy(array, min64((int64_t)(length) + 1, sizeof(array)), from)

/* "12K(20K)->3K(20K)", in bytes. The capacities are optional. */
struct change {
	int64_t before;
	int64_t after;
	int64_t capacity_before;
	int64_t capacity;
	int64_t grain; /* the unit of the last digit printed */
};

extern const struct change unknown_change;

struct stamp {
	int64_t time_ns;
	int64_t uptime_ns;
};

#define UNKNOWN_STAMP ((struct stamp){ UNKNOWN, UNKNOWN })

static inline bool stamp_is_known(struct stamp stamp)
{
	return known(stamp.time_ns) || known(stamp.uptime_ns);
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool begins(const char *text, const char *word)
{
	return *text == *word && !strncmp(text, word, strlen(word));
}

static inline bool take(const char **at, const char *word)
{
	if (!begins(*at, word))
		return false;
	*at += strlen(word);
	return true;
}

static inline const char *skip_spaces(const char *at)
{
	while (*at == ' ')
		at++;
	return at;
}

/* What follows the first `c`, or the end of the text. */
static inline const char *skip_past(const char *at, char c)
{
	at = strchrnul(at, c);
	return *at ? at + 1 : at;
}

static inline const char *number_end(const char *at)
{
	while (is_digit(*at) || *at == '.' || *at == ',')
		at++;
	return at;
}

/* Whether the text begins like `shape`, in which 9 stands for any digit and ? for any byte. */
static inline bool has_shape(const char *text, const char *shape)
{
	/* Every line is tested against several shapes. Unrolled, each byte is one comparison. */
#pragma GCC unroll 64
	for (size_t i = 0; i < strlen(shape); i++)
		if (shape[i] == '9'   ? !is_digit(text[i])
		    : shape[i] == '?' ? !text[i]
				      : text[i] != shape[i])
			return false;
	return true;
}

/* What follows the first `word` and any spaces, or "". */
const char *text_after(const char *text, const char *word);

int64_t take_count(const char **at);
/* "1.5" or "1,5", times `unit`. */
int64_t take_decimal(const char **at, int64_t unit);
/* "1.5ms", "0,25 secs" */
int64_t take_duration(const char **at);
/* "2024-01-31T12:00:00.123+0100" or RFC 3339, in nanoseconds since 1970 */
int64_t take_date(const char **at);
/* One of JDK 8's two stamps: a date, or the "1.500" before a colon. */
bool take_stamp(const char **at, struct stamp *stamp);
bool take_change(const char **at, struct change *change);

int64_t count_after(const char *text, const char *word);
int64_t size_after(const char *text, const char *word); /* "12K", "1.5M" */
int64_t duration_after(const char *text, const char *word);

/* Copies what is between a pair of parentheses, which may hold another pair. */
bool take_parenthesized(const char **at, char *text, size_t size);

struct stamp stamp_minus(struct stamp stamp, int64_t ns);
struct stamp stamp_plus(struct stamp stamp, int64_t ns);
/* How long after `from` it is, or UNKNOWN. */
int64_t stamp_since(struct stamp stamp, struct stamp from);
