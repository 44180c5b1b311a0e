// SPDX-License-Identifier: MIT
#include "user/gclog/decorators.h"

/* In September 2001; no JVM has been up for as long. */
#define EARLIEST_MILLISECOND 1000000000000LL

struct decorated decorators_split(const char *line)
{
	struct decorated whole = { "", line };

	/* Inside JSON, a message would have no known end. */
	if (begins(line, "GC(") || (begins(line, "{\"") && !strstr(line, "}[")))
		return whole;
	for (const char *at = line, *first; (first = *at == '[' ? at : strchr(at, '['));) {
		int count = 0;

		for (at = first; *at == '['; count++) {
			at = strchr(at, ']');
			if (!at)
				return whole;
			at++;
		}
		if (*at != ' ')
			continue;
		/* Text before the decorators is an application's unfinished line, or a prefix. */
		if (count > 1 || begins(at, " GC(") || (first == line && !decorators_find_id(at)))
			return (struct decorated){ first, at + 1 };
	}
	return whole;
}

struct stamp decorators_stamp(struct decorated line)
{
	struct stamp stamp = UNKNOWN_STAMP;
	int64_t nanos = UNKNOWN;

	for (const char *at = line.decorators; take(&at, "["); at = strchr(at, ']') + 1) {
		const char *digits = at;
		int64_t count = take_count(&digits);

		if (!known(count))
			continue;
		if (*digits == '-')
			stamp.time_ns = known_or(take_date(&at), stamp.time_ns);
		else if (begins(digits, "ms") && count >= EARLIEST_MILLISECOND)
			stamp.time_ns =
				count < INT64_MAX / MILLISECOND ? count * MILLISECOND : UNKNOWN;
		else if (begins(digits, "ns")) /* of two, the second is the uptime */
			nanos = plausible(count);
		else if (*digits != ']' && *digits != ' ')
			stamp.uptime_ns = known_or(take_duration(&at), stamp.uptime_ns);
	}
	stamp.uptime_ns = known_or(stamp.uptime_ns, nanos);
	return stamp;
}

int64_t decorators_id(struct decorated line)
{
	int64_t id = UNKNOWN;

	for (const char *at = line.decorators; take(&at, "["); at = strchr(at, ']') + 1) {
		const char *digits = at;
		int64_t count = plausible(take_count(&digits));

		if (*skip_spaces(digits) == ']')
			id = known_or(count, id);
	}
	return id;
}

const char *decorators_find_id(const char *line)
{
	for (const char *at = line; (at = strstr(at, "GC(")); at++) {
		const char *p = at + strlen("GC(");

		if (known(take_count(&p)) && begins(p, ") "))
			return at;
	}
	return NULL;
}
