// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <string.h>

#include "tests/unit/play.h"

TEST(each_mistake_gets_its_line_and_what_was_expected)
{
	static const char *const cases[][2] = {
		{ "# a title\rjdk 8\r", "line 1: expected lines that end in LF" },
		{ "jdk 6\n", "line 1: expected a JDK release" },
		{ "jkd 8\nflags -Xmx20M\n", "line 1: expected jdk, flags" },
		{ "jdk 8\n\nkepe a 2M\n", "line 3: expected jdk, flags" },
		{ "flags -XX:SurviorRatio=8\n", "line 1: expected a heap flag" },
		{ "flags -XX:G1ConfidencePercent=20\n", "found '-XX:G1ConfidencePercent=20'" },
		{ "flags -XX:OldPLABSize=128\n", "line 1: expected a heap flag" },
		{ "flags -XX:MaxTenuringThreshold=17\n", "expected an age from 0 to 16" },
		{ "flags -XX:UseG1GC=1\n", "expected a switch" },
		{ "flags -Xmx20M -Xmn20M\n", "young generation must be smaller" },
		{ "jdk 17\nflags -XX:+UseConcMarkSweepGC\n",
		  "line 2: expected flags that a JVM accepts" },
		{ "flags -XX:+UseG1GC -XX:+UseSerialGC\n", "more than one collector" },
		{ "keep a\n", "found the end of the line" },
		{ "keep a 2Q\n", "found '2Q'" },
		{ "keep a 64 100\n", "expected a count" },
		{ "garbage -1M\n", "expected a size" },
		{ "garbage 1M 2M\n", "expected the end of the line" },
		{ "drop a\n", "line 1: expected a name that a keep" },
		{ "repeat 2\ndrop a\nend\n", "line 2: expected a name that a keep" },
		{ "repeat 2\ngarbage 1M\n", "line 1: expected an end" },
		{ "end\n", "expected a repeat" },
		{ "garbage 1M\njdk 8\n", "line 2: expected jdk, flags, machine and rate before" },
		{ "rate fast\n", "expected the bytes allocated in a second" },
		{ "repeat 99999\nrepeat 99999\ngc\nend\nend\n", "passes the limit" },
		{ "# nothing\n", "is empty" },
		{ "flags -Xmx20M\nkeep a 30M\n", "line 2: OutOfMemoryError" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_true(play(cases[i][0]) < 0);
		if (!strstr(played.fault.text, cases[i][1]))
			assert_string_equal(played.fault.text, cases[i][1]);
	}
}

TEST(a_file_as_people_save_it_reads_like_a_clean_one)
{
	assert_int_equal(
		play("jdk 8\nflags -Xmx20M -XX:+UseSerialGC\nkeep a 1536K x2\ngarbage 8M\n"), 0);

	struct spaces clean = played.gcs[0].after;

	assert_int_equal(
		play("\xef\xbb\xbfMy first heap\r\n\r\nJDK 1.8\r\n\tflags  -Xmx20m -verbose:gc "
		     "-XX:+UseSerialGC \r\nKeep a 1.5mb X2 # two\r\ngarbage 8MiB"),
		0);
	assert_memory_equal(&played.gcs[0].after, &clean, sizeof(clean));
}
