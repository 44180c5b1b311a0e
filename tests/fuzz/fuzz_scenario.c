// SPDX-License-Identifier: MIT
/* Any text is refused as a scenario, or plays on the reference heap. */
#include <string.h>

#include "model/analysis/analysis.h"
#include "tests/fuzz/fuzz.h"
#include "user/source/scenario.h"

#define MOST_PUMPS 2

/* A byte from 0x80 up stands for one of these. */
static const char *const phrases[] = {
	"jdk 8\n",
	"jdk 25\n",
	"flags -Xmx20M ",
	"-Xmn10M ",
	"-Xms4M ",
	"-XX:SurvivorRatio=",
	"-XX:MaxTenuringThreshold=",
	"-XX:PretenureSizeThreshold=",
	"-XX:+UseSerialGC ",
	"-XX:+UseConcMarkSweepGC ",
	"-XX:+UseParallelGC ",
	"-XX:+UseG1GC ",
	"machine 2 1G\n",
	"keep a 2M\n",
	"keep b 4K x500\n",
	"keep c ",
	"garbage 8M\n",
	"garbage ",
	"drop a\n",
	"gc\n",
	"repeat 9\n",
	"end\n",
	"safety-check off\n",
	"99999999",
};

static void take(void *analysis, const struct observation *observation)
{
	analysis_take(analysis, observation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct analysis analysis;
	FILE *file = fdopen(fuzz_file("", 0), "w+");
	struct source *source;
	struct fault fault;

	for (size_t i = 0; i < size; i++) {
		if (data[i] < 0x80)
			fputc(data[i], file);
		else
			fputs(phrases[data[i] % 0x80 % COUNT(phrases)], file);
	}
	if (!fseek(file, 0, SEEK_SET) &&
	    !scenario_open_file(&source, file, "", true, (struct sink){ take, &analysis },
				&fault)) {
		for (int i = 0; i < MOST_PUMPS && source->pump(source, &fault) > 0; i++)
			;
		source->close(source);
	}
	fclose(file);
	return 0;
}
