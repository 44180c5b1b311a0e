// SPDX-License-Identifier: MIT
#include "user/gclog/tokens.h"

#include <time.h>

const struct change unknown_change = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };

const char *text_after(const char *text, const char *word)
{
	const char *found = strstr(text, word);

	return found ? skip_spaces(found + strlen(word)) : "";
}

int64_t take_count(const char **at)
{
	const char *p = *at;
	int64_t count = 0;

	for (; is_digit(*p); p++)
		if (__builtin_mul_overflow(count, 10, &count) ||
		    __builtin_add_overflow(count, *p - '0', &count))
			return UNKNOWN;
	if (p == *at)
		return UNKNOWN;
	*at = p;
	return count;
}

struct decimal {
	int64_t whole;
	int64_t fraction;
	int64_t scale;
};

static inline struct decimal take_digits(const char **at)
{
	struct decimal number = { take_count(at), 0, 1 };
	const char *p = *at;

	if (!known(number.whole) || (*p != '.' && *p != ',') || !is_digit(p[1]))
		return number;
	for (p++; is_digit(*p); p++)
		if (number.scale < SECOND) {
			number.fraction = number.fraction * 10 + (*p - '0');
			number.scale *= 10;
		}
	*at = p;
	return number;
}

/* The number times `unit`. Moves the cursor to `end` unless that is unknown or implausible. */
static int64_t scaled(const char **at, const char *end, struct decimal number, int64_t unit)
{
	int64_t whole = known_product(number.whole, unit);

	if (!known(whole))
		return UNKNOWN;
	*at = end;
	return whole + number.fraction * unit / number.scale;
}

int64_t take_decimal(const char **at, int64_t unit)
{
	const char *p = *at;
	struct decimal number = take_digits(&p);

	return scaled(at, p, number, unit);
}

static inline int64_t take_size(const char **at, int64_t *grain)
{
	const char *p = *at;
	struct decimal number = take_digits(&p);
	int64_t unit = *p == 'K' ? KB : *p == 'M' ? MB : *p == 'G' ? GB : *p == 'B' ? 1 : UNKNOWN;

	*grain = max64(*grain, unit / number.scale);
	return scaled(at, p + 1, number, unit);
}

int64_t take_duration(const char **at)
{
	const char *p = *at;
	struct decimal number = take_digits(&p);

	p = skip_spaces(p);

	int64_t unit = take(&p, "ms")			   ? MILLISECOND
		       : take(&p, "ns")			   ? 1
		       : take(&p, "secs") || take(&p, "s") ? SECOND
							   : UNKNOWN;

	return scaled(at, p, number, unit);
}

static int two_digits(const char *p)
{
	return (p[0] - '0') * 10 + p[1] - '0';
}

int64_t take_date(const char **at)
{
	const char *p = *at;

	if (!has_shape(p, "9999-99-99T99:99:99"))
		return UNKNOWN;

	struct tm date = {
		.tm_year = two_digits(p) * 100 + two_digits(p + 2) - 1900,
		.tm_mon = two_digits(p + 5) - 1,
		.tm_mday = two_digits(p + 8),
		.tm_hour = two_digits(p + 11),
		.tm_min = two_digits(p + 14),
	};

	p += 17;

	int64_t ns = take_decimal(&p, SECOND);

	if (!known(ns) || date.tm_year < 71 || date.tm_year > 300)
		return UNKNOWN;
	if (!take(&p, "Z")) {
		if ((*p != '+' && *p != '-') ||
		    (!has_shape(p + 1, "9999") && !has_shape(p + 1, "99:99")))
			return UNKNOWN;

		const char *minutes = p + 3 + (p[3] == ':');

		date.tm_min -=
			(*p == '+' ? 1 : -1) * (two_digits(p + 1) * 60 + two_digits(minutes));
		p = minutes + 2;
	}
	*at = p;
	return timegm(&date) * SECOND + ns;
}

bool take_stamp(const char **at, struct stamp *stamp)
{
	const char *start = *at, *end = number_end(start);

	if (*end == '-')
		stamp->time_ns = known_or(take_date(at), stamp->time_ns);
	else if (*end == ':' && end - start > 4 && (end[-4] == '.' || end[-4] == ','))
		stamp->uptime_ns = take_decimal(at, SECOND);
	return *at > start;
}

/* ZGC gives a percentage where the others give a capacity. */
static int64_t take_capacity(const char **at)
{
	const char *p = *at;

	if (!take(&p, "("))
		return UNKNOWN;

	int64_t grain = 0, capacity = take_size(&p, &grain);

	if (known(capacity) ? take(&p, ")") : known(take_count(&p)) && take(&p, "%)"))
		*at = p;
	return capacity;
}

bool take_change(const char **at, struct change *change)
{
	const char *p = *at;
	struct change read = { .grain = 0 };

	read.before = take_size(&p, &read.grain);
	if (!known(read.before))
		return false;
	read.capacity_before = take_capacity(&p);
	if (!take(&p, "->"))
		return false;
	read.after = take_size(&p, &read.grain);
	if (!known(read.after))
		return false;
	read.capacity = take_capacity(&p);
	*change = read;
	*at = p;
	return true;
}

int64_t count_after(const char *text, const char *word)
{
	const char *at = text_after(text, word);

	return plausible(take_count(&at));
}

int64_t size_after(const char *text, const char *word)
{
	const char *at = text_after(text, word);
	int64_t grain = 0;

	return take_size(&at, &grain);
}

int64_t duration_after(const char *text, const char *word)
{
	const char *at = text_after(text, word);

	return take_duration(&at);
}

bool take_parenthesized(const char **at, char *text, size_t size)
{
	int depth = 0;

	if (**at != '(')
		return false;
	for (const char *p = *at; *p && p - *at < 128; p++) {
		depth += (*p == '(') - (*p == ')');
		if (!depth) {
			text_copy(text, min64(p - *at, (int64_t)size), *at + 1);
			*at = p + 1;
			return true;
		}
	}
	return false;
}

struct stamp stamp_minus(struct stamp stamp, int64_t ns)
{
	return (struct stamp){ known_excess(stamp.time_ns, ns), known_excess(stamp.uptime_ns, ns) };
}

struct stamp stamp_plus(struct stamp stamp, int64_t ns)
{
	return (struct stamp){ known_sum(stamp.time_ns, ns), known_sum(stamp.uptime_ns, ns) };
}

int64_t stamp_since(struct stamp stamp, struct stamp from)
{
	return known_or(known_excess(stamp.uptime_ns, from.uptime_ns),
			known_excess(stamp.time_ns, from.time_ns));
}
