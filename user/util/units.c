// SPDX-License-Identifier: MIT
#include "user/util/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "model/number.h"
#include "user/util/text.h"

static const struct label unknown = { "-" };

/* "m" is read but never printed, since among sizes it looks like megabytes. */
static const struct {
	const char *name;
	int64_t ns;
	double printed_below; /* a larger amount is printed in the next unit */
	int digits;
} time_units[] = {
	{ "ns", 1 },
	{ "us", MICROSECOND, 999.5, 2 },
	{ "ms", MILLISECOND, 999.5, 2 },
	{ "s", SECOND, 999.5, 3 },
	{ "m", 60 * SECOND },
	{ "min", 60 * SECOND, 99.5, 1 },
	{ "h", 3600 * SECOND, 48, 3 },
	{ "d", 86400 * SECOND, INFINITY, 3 },
};

int64_t parse_count(const char *text)
{
	char *end;
	uint64_t count = strtoull(text, &end, 10);

	return isdigit((unsigned char)*text) && !*end ? plausible(count) : UNKNOWN;
}

int64_t parse_id(const char *text)
{
	char *end;
	uint64_t id = strtoull(text, &end, known(parse_count(text)) ? 10 : 16);

	return isxdigit((unsigned char)*text) && !*end && id <= INT32_MAX ? (int64_t)id : UNKNOWN;
}

int64_t parse_duration(const char *text, int64_t bare_unit_ns)
{
	char *unit;
	double amount = strtod(text, &unit);
	int64_t scale = *unit ? UNKNOWN : bare_unit_ns;

	if (unit == text || unit != text + strspn(text, "0123456789."))
		return UNKNOWN;
	for (size_t i = 0; i < COUNT(time_units); i++)
		if (!strcasecmp(unit, time_units[i].name))
			scale = time_units[i].ns;
	amount *= (double)scale;
	return known(scale) && amount < (double)INT64_MAX / 2 ? llround(amount) : UNKNOWN;
}

struct label label_count(int64_t count)
{
	struct label label = { "" };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRId64, count);
	char *to = label.text;

	if (!known(count))
		return unknown;
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return label;
}

struct label label_growth(int64_t bytes)
{
	struct label label = { "" };

	if (bytes == UNKNOWN)
		return unknown;
	TEXT_ADD(label.text, "%s%s", bytes > 0 ? "+" : bytes ? "-" : "", BYTES(llabs(bytes)));
	return label;
}

struct quantity label_quantity(int64_t count, const char *noun)
{
	struct quantity quantity;
	const char *suffix = count == 1 ? "" : text_ends(noun, "s") ? "es" : "s";

	snprintf(quantity.text, sizeof(quantity.text), "%s %s%s",
		 known(count) ? COUNTED(count) : "an unknown number of", noun, suffix);
	return quantity;
}

/* Puts the point before the last `decimals` digits. Tables call this a dozen times a line. */
static struct label scaled_exactly(double value, int decimals, const char *unit)
{
	struct label label;
	char reversed[24];
	int length = 0;

	for (int64_t rest = llround(value); rest || length <= decimals + !!decimals; rest /= 10) {
		if (decimals && length == decimals)
			reversed[length++] = '.';
		reversed[length++] = (char)('0' + rest % 10);
	}
	for (int i = 0; i < length; i++)
		label.text[i] = reversed[length - 1 - i];
	memcpy(label.text + length, unit, strlen(unit) + 1);
	return label;
}

/* With as many decimals as fit in `digits` digits. */
static struct label scaled(double value, int digits, const char *unit)
{
	int decimals = 0;
	int64_t limit = digits == 2 ? 100 : 1000;

	while (decimals < digits - 1 && llround(value * 10) < limit) {
		value *= 10;
		decimals++;
	}
	return scaled_exactly(value, decimals, unit);
}

struct label label_bytes(int64_t bytes)
{
	static const char *const units[] = { "B", "K", "M", "G", "T", "P", "E" };
	double value = (double)bytes;
	int unit = 0;

	if (!known(bytes))
		return unknown;
	while (value >= 1023.5) {
		value /= 1024;
		unit++;
	}
	return scaled(value, unit ? 3 : 1, bytes ? units[unit] : "");
}

struct label label_duration(int64_t ns)
{
	for (size_t i = 0; known(ns) && i < COUNT(time_units); i++) {
		double amount = (double)ns / (double)time_units[i].ns;

		if (amount < time_units[i].printed_below)
			return scaled(amount, time_units[i].digits, time_units[i].name);
	}
	return unknown;
}

struct label label_seconds(double seconds)
{
	return label_duration((int64_t)(fmin(seconds, 1e9) * SECOND));
}

struct label label_uptime(int64_t ns)
{
	int64_t ms = ns / MILLISECOND;

	return known(ns) ? scaled_exactly((double)ms, 3, "s") : unknown;
}

struct label label_real(double value)
{
	return value >= 0 && value < (double)PLAUSIBLE_MAX ? scaled(value, 3, "") : unknown;
}

struct label label_id(int64_t id)
{
	return known(id) ? scaled((double)id, 1, "") : unknown;
}

struct label label_whole(double value)
{
	return value >= 0 && value < (double)PLAUSIBLE_MAX ? label_id(llround(value)) : unknown;
}

struct label label_percent(double value)
{
	return value >= 0 && value < 999.95 ? scaled_exactly(value * 10, 1, "")
					    : label_whole(value);
}

struct label label_clock(int64_t time_ns)
{
	struct label label;
	struct tm local;

	if (!known(time_ns) || !localtime_r(&(time_t){ time_ns / SECOND }, &local))
		return unknown;
	snprintf(label.text, sizeof(label.text), "%02d:%02d:%02d.%03d", local.tm_hour % 100,
		 local.tm_min % 100, local.tm_sec % 100, (int)(time_ns % SECOND / MILLISECOND));
	return label;
}

struct label label_date(int64_t time_ns)
{
	struct label label = unknown;
	struct tm local;

	if (known(time_ns) && localtime_r(&(time_t){ time_ns / SECOND }, &local))
		strftime(label.text, sizeof(label.text), "%F %T", &local);
	return label;
}

int64_t zone_offset(int64_t time_ns)
{
	struct tm local;

	return localtime_r(&(time_t){ time_ns / SECOND }, &local) ? local.tm_gmtoff : 0;
}

struct label label_zone(int64_t time_ns)
{
	struct label label = { "UTC" };
	struct tm local;

	if (!localtime_r(&(time_t){ time_ns / SECOND }, &local) || !local.tm_gmtoff)
		return label;

	int minutes = (int)labs(local.tm_gmtoff) / 60;
	/* Many zones have no name but their offset. */
	bool has_name = isalpha((unsigned char)*local.tm_zone);

	snprintf(label.text, sizeof(label.text), "%.8s%sUTC%c%02d:%02d%s",
		 has_name ? local.tm_zone : "", has_name ? " (" : "",
		 local.tm_gmtoff < 0 ? '-' : '+', minutes / 60 % 100, minutes % 60,
		 has_name ? ")" : "");
	return label;
}

struct quantity label_millions(int64_t count, const char *noun)
{
	struct quantity exact = label_quantity(count, noun);
	struct quantity rounded = { "" };

	if (count < 1000000)
		return exact;
	TEXT_ADD(rounded.text, "%.1f million%s", (double)count / 1e6, strchr(exact.text, ' '));
	return rounded;
}
