// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "user/output/explain.h"
#include "user/output/json.h"
#include "user/output/table.h"
#include "user/util/text.h"

TEST(sizes_and_durations_fit_five_columns)
{
	assert_string_equal(BYTES(0), "0");
	assert_string_equal(BYTES(UNKNOWN), "-");
	assert_string_equal(BYTES(1023), "1023B");
	assert_string_equal(BYTES(MB - 1), "1.00M");
	assert_string_equal(BYTES(27472691), "26.2M");
	assert_string_equal(BYTES(40 * GB), "40.0G");
	assert_string_equal(DURATION(420 * MICROSECOND), "420us");
	assert_string_equal(DURATION(999700), "1.0ms");
	assert_string_equal(DURATION(90 * SECOND), "90.0s");
	assert_string_equal(DURATION(178 * SECOND), "178s");
	assert_string_equal(DURATION(1500 * SECOND), "25min");
	assert_string_equal(DURATION(6000 * SECOND), "1.67h");
	assert_string_equal(DURATION(72 * (3600 * SECOND)), "3.00d");
	assert_string_equal(COUNTED(1234567), "1,234,567");
	for (int64_t value = 1; value < PLAUSIBLE_MAX; value += value / 50 + 1) {
		assert_in_range(strlen(BYTES(value)), 1, 5);
		assert_in_range(strlen(DURATION(value)), 1, 5);
	}
}

TEST(durations_are_read_as_typed)
{
	assert_int_equal(parse_duration("250ms", SECOND), 250 * MILLISECOND);
	assert_int_equal(parse_duration("1.5S", SECOND), 1500 * MILLISECOND);
	assert_int_equal(parse_duration("30", SECOND), 30 * SECOND);
	assert_int_equal(parse_duration("2h", SECOND), 7200 * SECOND);
	assert_int_equal(parse_duration("25min", SECOND), parse_duration("1500", SECOND));

	const char *bad[] = { "", "-1s", "1x", "nan", "1e3", "0x10", "s", "99999999999999d" };

	for (size_t i = 0; i < COUNT(bad); i++)
		assert_int_equal(parse_duration(bad[i], SECOND), UNKNOWN);
}

TEST(terminal_text_is_inert_and_cut_by_columns)
{
	char text[64];

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	text_inert(text, sizeof(text), "a\033[2J\n\xc2\x9b\xff", 99);
	assert_string_equal(text, "a?[2J???");
	assert_int_equal(text_inert(text, sizeof(text), "日本語", 5), 4);
	assert_string_equal(text, "日本");
}

TEST(a_noun_agrees_with_its_count)
{
	assert_string_equal(QUANTITY(0, "promotion"), "0 promotions");
	assert_string_equal(QUANTITY(1, "promotion"), "1 promotion");
	assert_string_equal(QUANTITY(2048, "class"), "2,048 classes");
	assert_string_equal(QUANTITY(UNKNOWN, "event"), "an unknown number of events");
}

TEST(a_crash_and_running_out_of_memory_are_named_in_place_of_the_status)
{
	struct ending crash = { ENDING_SIGNALLED, 6, .crashed = true,
				.error_file = "/srv/hs_err_pid7.log" };
	struct ending full = { ENDING_EXITED, 3, .out_of_memory = true };

	assert_string_equal(explain_ending(&crash).text,
			    "the JVM crashed; its error report is /srv/hs_err_pid7.log");
	assert_string_equal(explain_ending(&full).text, "the JVM ran out of memory and exited");
}

struct example {
	char name[32];
	int64_t bytes;
	double share;
};

static const struct field sample_fields[] = {
	{ "name", UNIT_TEXT, .offset = offsetof(struct example, name) },
	{ "bytes", UNIT_BYTES, .offset = offsetof(struct example, bytes) },
	{ "share", UNIT_REAL, .offset = offsetof(struct example, share) },
	{ 0 },
};

TEST(json_quotes_text_and_says_null_for_unknown)
{
	struct example sample = { "\"\033\xff", UNKNOWN, 0.05 };
	char line[256] = "";
	FILE *out = fmemopen(line, sizeof(line), "w");

	json_record(out, "t", 86400 * SECOND + 1500, UNKNOWN, sample_fields,
		    (struct row){ { &sample } });
	fclose(out);
	assert_string_equal(line, "{\"type\":\"t\",\"time\":\"1970-01-02T00:00:00.000001Z\","
				  "\"uptime_ns\":null,\"name\":\"\\\"\\u001B?\",\"bytes\":null,"
				  "\"share\":0.05}\n");
}

TEST(notes_wrap_at_words_inside_the_page)
{
	char text[512] = "";
	struct page page = { .out = fmemopen(text, sizeof(text), "w") };

	page_note(&page, TONE_ALARM, "Label", "%080d %020d", 1, 2);
	fclose(page.out);
	assert_string_equal(strchr(text, '\n'), "\n             00000000000000000002\n");
}
