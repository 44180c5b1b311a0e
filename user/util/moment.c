// SPDX-License-Identifier: MIT
#include "user/util/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "user/util/units.h"

#define DAY (86400 * SECOND)

static const char *parse_time_of_day(const char *text, struct tm *parts, int64_t *fraction_ns)
{
	const char *rest = strptime(text, "%H:%M:%S", parts);
	char *end;

	if (!rest)
		return strptime(text, "%H:%M", parts);
	if (*rest != '.')
		return rest;
	*fraction_ns = (int64_t)(strtod(rest, &end) * SECOND + 0.5);
	return *fraction_ns <= SECOND ? end : NULL;
}

static int64_t local_ns(struct tm parts, int days_later)
{
	parts.tm_mday += days_later;
	parts.tm_isdst = -1;
	return mktime(&parts) * SECOND;
}

int64_t moment_parse(const char *text, int64_t first_ns, int64_t last_ns)
{
	struct tm parts = { 0 };
	int64_t fraction_ns = 0;

	if (*text == '-')
		return known_excess(last_ns, parse_duration(text + 1, SECOND));

	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	bool has_date = rest;
	time_t last = last_ns / SECOND;

	if (!has_date)
		localtime_r(&last, &parts);
	parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
	if (!has_date || *rest)
		rest = parse_time_of_day(has_date ? rest + 1 : text, &parts, &fraction_ns);
	if (!rest || parts.tm_year < 70 || parts.tm_year > 200)
		return UNKNOWN;
	if (has_date && *rest) {
		struct tm zone = { 0 };

		rest = strptime(rest, "%z", &zone);
		return rest && !*rest ? (timegm(&parts) - zone.tm_gmtoff) * SECOND + fraction_ns
				      : UNKNOWN;
	}

	int64_t today_ns = local_ns(parts, 0);
	int64_t earlier_ns = today_ns <= last_ns ? today_ns : local_ns(parts, -1);

	if (*rest)
		return UNKNOWN;
	if (has_date)
		return today_ns + fraction_ns;
	return earlier_ns + (first_ns - earlier_ns > earlier_ns + DAY - last_ns ? DAY : 0) +
	       fraction_ns;
}

int64_t moment_uptime(const char *text)
{
	if (!text || !*text || !isalpha((unsigned char)text[strlen(text) - 1]))
		return UNKNOWN;
	return parse_duration(text, SECOND);
}
