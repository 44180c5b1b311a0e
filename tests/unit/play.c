// SPDX-License-Identifier: MIT
#include "tests/unit/play.h"

#include <errno.h>
#include <string.h>

#include "user/source/scenario.h"

struct played played;

static void take(void *context, const struct observation *observation)
{
	(void)context;
	analysis_take(&played.analysis, observation);
	if (observation->type == OBSERVED_MOVE)
		played.moves[observation->move.rule]++;
	if (observation->type != OBSERVED_GC || played.count == PLAYED_MAX)
		return;
	played.gcs[played.count] = observation->gc;
	played.verdicts[played.count] = played.analysis.gc_result;
	played.forecasts[played.count++] = played.analysis.forecast;
}

static int play_file(FILE *file)
{
	struct source *source;

	if (!file)
		return -ENOENT;
	memset(&played, 0, sizeof(played));

	int status = scenario_open_file(&source, file, "test", true, (struct sink){ take, NULL },
					&played.fault);

	fclose(file);
	if (status)
		return status;
	while ((status = source->pump(source, &played.fault)) > 0)
		continue;
	source->close(source);
	return status;
}

int play(const char *text)
{
	return play_file(fmemopen((char *)text, strlen(text), "r"));
}

int play_example(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "examples/%s.scenario", name);
	return play_file(fopen(path, "r"));
}
