// SPDX-License-Identifier: MIT
#include "user/output/json.h"

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "model/events/trace.h"
#include "user/util/text.h"

/*
 * jansson quotes the strings. The rest is streamed: building its tree for each record costs ten
 * times what all of jgctop does for a collection.
 */
#define MAX_STRING 4096

static void put(FILE *out, const char *text)
{
	while (*text)
		putc_unlocked(*text++, out);
}

static void put_digits(FILE *out, int64_t number, int least)
{
	char digits[24];
	char *at = digits + sizeof(digits);

	*--at = 0;
	for (; number || least > 0; number /= 10, least--)
		*--at = (char)('0' + number % 10);
	put(out, at);
}

static inline void put_number(FILE *out, int64_t number)
{
	if (known(number))
		put_digits(out, number, 1);
	else
		put(out, "null");
}

static void put_real(FILE *out, double real)
{
	if (!(real >= 0 && real < 1e12)) {
		put(out, "null");
		return;
	}

	int64_t millionths = llround(real * 1e6);
	int decimals = 6;

	put_digits(out, millionths / 1000000, 1);
	for (millionths %= 1000000; decimals > 1 && millionths % 10 == 0; millionths /= 10)
		decimals--;
	put(out, ".");
	put_digits(out, millionths, decimals);
}

static void put_time(FILE *out, int64_t time_ns)
{
	struct tm utc;
	char text[32];

	if (!known(time_ns) || !gmtime_r(&(time_t){ time_ns / SECOND }, &utc)) {
		put(out, "null");
		return;
	}
	strftime(text, sizeof(text), "\"%FT%T.", &utc);
	put(out, text);
	put_digits(out, time_ns % SECOND / MICROSECOND, 6);
	put(out, "Z\"");
}

static void put_text(FILE *out, const char *text)
{
	char valid[MAX_STRING];

	text_valid(valid, sizeof(valid), text);

	json_t *string = *valid ? json_string(valid) : NULL;

	/* In ASCII, so that no terminal acts on a JVM's text when the output is shown. */
	if (string)
		json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	else
		put(out, "null");
	json_decref(string);
}

static void put_word(FILE *out, const char *word)
{
	put(out, word ? "\"" : "null");
	if (word) {
		put(out, word);
		put(out, "\"");
	}
}

static void put_words(FILE *out, const char *const *words)
{
	put(out, "[");
	for (size_t i = 0; words[i]; i++) {
		put(out, i ? "," : "");
		put_word(out, words[i]);
	}
	put(out, "]");
}

static void put_path(FILE *out, const char *path)
{
	char step[PATH_BYTES];

	for (const char *rest = path; *rest;) {
		put(out, rest > path ? "," : "[");
		rest = path_step(step, rest);
		put_text(out, step);
	}
	put(out, *path ? "]" : "null");
}

static void put_ages(FILE *out, const struct age_table *ages)
{
	for (int age = 0; ages->known && age < AGES; age++) {
		put(out, age ? "," : "[");
		put_number(out, ages->bytes[age]);
	}
	put(out, ages->known ? "]" : "null");
}

static void put_frames(FILE *out, const struct trace *trace, enum unit unit)
{
	const char *before = "";

	put(out, "[");
	for (size_t i = 0; i < trace->count; i++) {
		if ((trace->frames[i].kind == FRAME_JAVA) == (unit == UNIT_NATIVES))
			continue;
		put(out, before);
		before = ",";
		if (unit == UNIT_LINES)
			put_number(out, trace->frames[i].line);
		else
			put_text(out, trace->frames[i].name);
	}
	put(out, "]");
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tables of fields are nested. */
static void put_fields(FILE *out, const struct field *fields, struct row row, const char *before)
{
	for (const struct field *field = fields; field_exists(field); field++) {
		if (!field->key)
			continue;

		struct value value = field_value(field, row);

		if (!*field->key) {
			put_fields(out, field->members, (struct row){ { value.pointer } }, before);
			continue;
		}
		put(out, before);
		put(out, field->key);
		put(out, "\":");
		before = ",\"";
		switch (field->unit) {
		case UNIT_TIME:
			put_time(out, value.number);
			break;
		case UNIT_MAYBE:
		case UNIT_BOOL:
			put(out, !known(value.number) ? "null" : value.number ? "true" : "false");
			break;
		case UNIT_REAL:
		case UNIT_PERCENT:
			put_real(out, value.real);
			break;
		case UNIT_TEXT:
			put_text(out, value.pointer);
			break;
		case UNIT_WORD:
			put_word(out, value.pointer);
			break;
		case UNIT_LABEL:
			put_word(out, *value.label.text ? value.label.text : NULL);
			break;
		case UNIT_SENTENCE:
			put_text(out, field->explain(row).text);
			break;
		case UNIT_WORDS:
			put_words(out, value.pointer);
			break;
		case UNIT_METHODS:
		case UNIT_LINES:
		case UNIT_NATIVES:
			put_frames(out, value.pointer, field->unit);
			break;
		case UNIT_PATH:
			put_path(out, value.pointer);
			break;
		case UNIT_GROWTH:
			put(out, value.number < UNKNOWN ? "-" : "");
			put_number(out, value.number < UNKNOWN ? -value.number : value.number);
			break;
		case UNIT_AGES:
			put_ages(out, value.pointer);
			break;
		case UNIT_OBJECT:
			put_fields(out, field->members, (struct row){ { value.pointer } }, "{\"");
			put(out, "}");
			break;
		default:
			put_number(out, value.number);
		}
	}
}

void json_record(FILE *out, const char *type, int64_t time_ns, int64_t uptime_ns,
		 const struct field *fields, struct row row)
{
	put(out, "{\"type\":");
	put_word(out, type);
	put(out, ",\"time\":");
	put_time(out, time_ns);
	put(out, ",\"uptime_ns\":");
	put_number(out, uptime_ns);
	put_fields(out, fields, row, ",\"");
	put(out, "}\n");
}
