// SPDX-License-Identifier: MIT
#include "tests/unit/tune_run.h"

#include <stdio.h>
#include <string.h>

#include "model/tune/flag_changes.h"
#include "tests/unit/unit.h"
#include "user/source/scenario.h"

struct analysis analysis;
struct workload workload;
struct tuner tuner;
static int64_t uptime_ns;
bool starts_small;
bool hides_ages;
void (*after_collection)(const struct observation *gc);

static void take(void *context, const struct observation *observation)
{
	struct observation timed = *observation;
	struct collection *gc = &timed.gc;

	(void)context;
	if (timed.type == OBSERVED_GC && !gc_kind_is_concurrent(gc->kind)) {
		gc->pause_ns =
			MILLISECOND + (gc->kind == GC_FULL ? 2 * gc->after.heap
							   : gc->after.survivor + gc->promoted);
		uptime_ns += gc->pause_ns + gc->before.eden;
		if (starts_small && workload.seen < 10) {
			gc->capacity.heap /= 2;
			gc->before.eden /= 2;
		}
	}
	if (timed.type == OBSERVED_GC && gc_kind_is_concurrent(gc->kind))
		gc->pause_ns = MILLISECOND;
	if (timed.type == OBSERVED_GC && hides_ages) {
		gc->ages.known = false;
		gc->threshold = UNKNOWN;
	}
	timed.uptime_ns = uptime_ns;
	analysis_take(&analysis, &timed);
	workload_take(&workload, &timed, &analysis);
	if (timed.type == OBSERVED_GC && after_collection)
		after_collection(&timed);
}

void finish(void)
{
	tuner_close(&tuner);
	workload_free(&workload);
}

void take_run(const char *flags, const char *steps)
{
	char text[512];
	struct source *source;
	struct fault fault;

	snprintf(text, sizeof(text), "jdk 11\nflags -Xmx96M %s\n%s", flags, steps);

	FILE *file = fmemopen(text, strlen(text), "r");

	uptime_ns = 0;
	assert_int_equal(
		scenario_open_file(&source, file, "", false, (struct sink){ take }, &fault), 0);
	while (source->pump(source, &fault) > 0)
		;
	source->close(source);
	fclose(file);
	starts_small = hides_ages = false;
	after_collection = NULL;
}

void record(const char *flags, const char *steps)
{
	take_run(flags, steps);
	assert_string_equal(tuner_open(&tuner, &workload) ?: "", "");
}

struct what_if what_if_with(const struct settings *changes)
{
	struct candidate_heap heap;
	struct what_if what_if;

	assert_null(flag_changes_past_model(changes, &tuner));
	assert_null(tuner_heap(&tuner, changes, &heap));
	what_if_make(&what_if, &tuner, &heap, INFINITY);
	return what_if;
}
