// SPDX-License-Identifier: MIT
#include "user/gclog/line_prefix.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <time.h>

#include "user/gclog/tokens.h"

#define SECONDS_A_DAY 86400
#define DOCKER_JSON "{\"log\":"

static const char *skip_name(const char *at)
{
	while (isalnum((unsigned char)*at) || *at == '.' || *at == '-' || *at == '_')
		at++;
	return at;
}

/* The space after a prefix. It is trimmed from an empty line. */
static bool take_gap(const char **at)
{
	return !**at || take(at, " ");
}

/* docker compose: "shop-1  | " */
static void take_service(const char **at, struct prefix *prefix)
{
	const char *name = *at, *end = skip_name(name), *p = skip_spaces(end);

	if (end == name || p == end || !take(&p, "|"))
		return;
	COPY_PART(prefix->sender, name, end - name);
	take_gap(&p);
	*at = p;
}

/* kubectl logs --prefix: "[pod/shop-0/app] " */
static void take_pod(const char **at, struct prefix *prefix)
{
	const char *end = begins(*at, "[pod/") ? strchr(*at, ']') : NULL;

	if (!end)
		return;
	COPY_PART(prefix->sender, *at + 1, end - *at - 1);
	*at = end + 1;
	take_gap(at);
}

/* A container runtime's file: "stdout F " */
static bool take_stream(const char **at, struct prefix *prefix)
{
	const char *p = *at;
	bool is_stderr = take(&p, "stderr ");

	if ((!is_stderr && !take(&p, "stdout ")) || (*p != 'F' && *p != 'P'))
		return false;
	prefix->is_stderr = is_stderr;
	prefix->is_partial = *p == 'P';
	*at = skip_past(p, ' ');
	return true;
}

/* syslog and journalctl: "host java[123]: " */
static void take_tag(const char **at, struct prefix *prefix)
{
	const char *p = skip_name(*at);

	if (p == *at || !take(&p, " ") || !isalnum((unsigned char)*p))
		return;
	p += strcspn(p, " :");
	/* "Heap address: " is the JVM's. */
	if (*p != ':' || (p[-1] != ']' && isupper((unsigned char)**at)) || (p[1] && p[1] != ' '))
		return;
	COPY_PART(prefix->sender, *at, p - *at);
	*at = p + 1;
	take_gap(at);
}

/* RFC 5424: "host java 123 - [data] " */
static void take_syslog_fields(const char **at, struct prefix *prefix)
{
	const char *message_id = skip_past(skip_past(skip_past(*at, ' '), ' '), ' ');
	const char *p = skip_past(message_id, ' ');

	COPY_PART(prefix->sender, *at, max64(message_id - *at - 1, 0));
	*at = *p == '[' && strstr(p, "] ") ? strstr(p, "] ") + 2 : skip_past(p, ' ');
}

/* "Jan 31 12:00:00" is local time, in the latest year that does not put it in the future. */
static int64_t take_yearless_date(const char **at)
{
	time_t now = time(NULL);
	struct tm date;

	localtime_r(&now, &date);

	const char *p = strptime(*at, "%b %d %H:%M:%S", &date);

	if (!p)
		return UNKNOWN;

	struct tm year_before = date;

	year_before.tm_year--;
	date.tm_isdst = year_before.tm_isdst = -1;

	time_t seconds = mktime(&date);

	if (seconds > now + SECONDS_A_DAY)
		seconds = mktime(&year_before);
	p -= 2;

	int64_t fraction_ns = known_or(take_decimal(&p, SECOND), 0) % SECOND;

	*at = p;
	return seconds * SECOND + fraction_ns;
}

/* journalctl -o short-full: "Wed 2024-01-31 12:00:00 CET". Any zone but UTC is read as local. */
static int64_t take_full_date(const char **at)
{
	struct tm date = { .tm_isdst = -1 };
	const char *p = strptime(*at, "%a %Y-%m-%d %H:%M:%S ", &date);

	if (!p || date.tm_year < 71 || date.tm_year > 300)
		return UNKNOWN;
	*at = p + strcspn(p, " ");
	return (begins(p, "UTC") ? timegm(&date) : mktime(&date)) * SECOND;
}

/* journalctl -o short-unix: "1706702400.123456" */
static int64_t take_unix_date(const char **at)
{
	int64_t seconds = take_count(at);

	take(at, ".");
	return seconds < INT64_MAX / SECOND - 1 ? seconds * SECOND + take_count(at) * MICROSECOND
						: UNKNOWN;
}

static void take_dated(const char **at, struct prefix *prefix)
{
	const char *p = *at;
	int64_t time_ns = UNKNOWN;
	bool has_fields = false;

	if (*p == '<' && is_digit(p[1])) {
		p += 1 + strspn(p + 1, "0123456789");
		has_fields = take(&p, ">") && take(&p, "1 ");
	}
	/* A colon follows the dates that JDK 8 prints itself. */
	if (has_shape(p, "9999-99-99T") && p[strcspn(p, " ") - 1] != ':')
		time_ns = take_date(&p);
	else if (has_shape(p, "9999999999.999999 "))
		time_ns = take_unix_date(&p);
	else if (has_shape(p, "??? 9") || has_shape(p, "???  9"))
		time_ns = has_shape(p + 4, "9999-") ? take_full_date(&p) : take_yearless_date(&p);
	if (!known(time_ns) || !take_gap(&p))
		return;
	prefix->time_ns = time_ns;
	if (has_fields)
		take_syslog_fields(&p, prefix);
	else if (!take_stream(&p, prefix))
		take_tag(&p, prefix);
	*at = p;
}

static const char *member(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key)) ?: "";
}

/* Docker's json-file, or journalctl -o json. The text is shorter than its JSON. */
static const char *unwrap_json(char *line, struct prefix *prefix)
{
	json_t *object = json_loads(line, JSON_ALLOW_NUL, NULL);
	const char *log = json_string_value(json_object_get(object, "log"));
	const char *message = json_string_value(json_object_get(object, "MESSAGE"));
	const char *date = member(object, log ? "time" : "__REALTIME_TIMESTAMP");

	if (log) {
		prefix->time_ns = take_date(&date);
		prefix->is_stderr = !strcmp(member(object, "stream"), "stderr");
		/* Shippers that use the same key drop the newline from whole lines too. */
		prefix->is_partial = begins(line, DOCKER_JSON) && !text_ends(log, "\n");
	} else if (message) {
		int64_t microseconds = take_count(&date);

		if (known(microseconds) && microseconds < INT64_MAX / MICROSECOND)
			prefix->time_ns = microseconds * MICROSECOND;
		snprintf(prefix->sender, sizeof(prefix->sender), "%s[%s]",
			 member(object, "SYSLOG_IDENTIFIER"), member(object, "_PID"));
	}
	if (log || message)
		text_copy(++line, strlen(log ?: message) + 1, log ?: message);
	json_decref(object);
	return line;
}

char *prefix_strip(char *line, struct prefix *prefix)
{
	const char *at = line;

	prefix->time_ns = UNKNOWN;
	prefix->is_partial = prefix->is_stderr = false;
	prefix->sender[0] = '\0';
	if (*line == ' ' || *line == '-')
		return line;
	if (*line == '[') {
		take_pod(&at, prefix);
	} else if (*line != '{') {
		if (strchr(line, '|'))
			take_service(&at, prefix);
	} else if (strstr(line, "\"log\"") || strstr(line, "\"MESSAGE\"")) {
		at = unwrap_json(line, prefix);
	}
	if (*at != '[')
		take_dated(&at, prefix);
	return line + (at - line);
}
