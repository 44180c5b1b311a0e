// SPDX-License-Identifier: MIT
#include "user/source/scenario.h"

#include <stdlib.h>
#include <string.h>

#include "model/sim/heap.h"

#define STEPS_PER_PUMP 1024

struct scenario {
	struct source source;
	struct script script;
	struct heap *heap;
	struct sink sink;
	const char *title;
	int next;
	int64_t left; /* objects of the current step; UNKNOWN before it starts */
	int64_t rounds[SCRIPT_MAX_DEPTH];
	int depth;
};

static void send(const struct scenario *scenario, struct observation *observation)
{
	observation->time_ns = observation->uptime_ns = UNKNOWN;
	scenario->sink.take(scenario->sink.context, observation);
}

static int allocate(struct scenario *scenario, const struct scenario_step *step,
		    struct fault *fault)
{
	if (!known(scenario->left)) {
		scenario->left = step->count;
		if (step->owner != NO_OWNER)
			heap_renew(scenario->heap, step->owner);
	}
	if (scenario->left) {
		int64_t count =
			heap_allocate(scenario->heap, step->owner, step->size, scenario->left);

		if (count <= 0) {
			send(scenario,
			     &(struct observation){ OBSERVED_OUT_OF_MEMORY, .line = step->line,
						    .out_of_memory = { "Java heap space" } });
			return fail(fault, ENOSPC,
				    "%s: line %d: OutOfMemoryError: the simulated heap is out of "
				    "memory",
				    scenario->title, step->line);
		}
		scenario->left -= count;
	}
	if (!scenario->left) {
		if (step->owner != NO_OWNER)
			heap_settle(scenario->heap, step->owner);
		scenario->left = UNKNOWN;
		scenario->next++;
	}
	return 0;
}

static int play(struct scenario *scenario, const struct scenario_step *step, struct fault *fault)
{
	heap_set_line(scenario->heap, step->line);
	switch (step->verb) {
	case VERB_ALLOCATE:
		return allocate(scenario, step, fault);
	case VERB_DROP:
		heap_drop(scenario->heap, step->owner);
		break;
	case VERB_COLLECT:
		heap_collect(scenario->heap);
		break;
	case VERB_SAFETY_CHECK:
		heap_set_safety_check(scenario->heap, step->count);
		break;
	case VERB_REPEAT:
		if (step->count)
			scenario->rounds[scenario->depth++] = step->count;
		else
			scenario->next = step->partner;
		break;
	case VERB_END:
		if (--scenario->rounds[scenario->depth - 1])
			scenario->next = step->partner;
		else
			scenario->depth--;
		break;
	}
	scenario->next++;
	return 0;
}

static int pump(struct source *source, struct fault *fault)
{
	struct scenario *scenario = (struct scenario *)source;

	for (int i = 0; i < STEPS_PER_PUMP; i++) {
		if (scenario->next == (int)scenario->script.steps.count) {
			heap_rest(scenario->heap);
			return 0;
		}

		int error = play(scenario, &scenario->script.steps.items[scenario->next], fault);

		if (error)
			return error;
	}
	return 1;
}

static int close_scenario(struct source *source)
{
	struct scenario *scenario = (struct scenario *)source;

	if (scenario->heap)
		send(scenario, &(struct observation){ OBSERVED_END });
	heap_free(scenario->heap);
	script_free(&scenario->script);
	free(scenario);
	return 0;
}

int scenario_open_file(struct source **source, FILE *file, const char *title, bool explain,
		       struct sink sink, struct fault *fault)
{
	struct scenario *scenario = malloc(sizeof(*scenario));

	if (!scenario)
		return fail(fault, ENOMEM, "out of memory");
	*scenario = (struct scenario){
		.source = { .fd = -1, .pump = pump, .close = close_scenario },
		.sink = sink,
		.title = title,
		.left = UNKNOWN,
	};

	struct script *script = &scenario->script;
	int error = script_read(script, file, title, fault);

	if (!error)
		scenario->heap = heap_create(&script->sizing, script->names.items,
					     (int)script->names.count, sink);
	if (!scenario->heap)
		return source_opened(source, &scenario->source,
				     error ?: fail(fault, ENOMEM, "out of memory"));
	if (explain)
		heap_explain(scenario->heap);

	struct observation first = { OBSERVED_JVM, .jvm = script->sizing.jvm };

	first.jvm.origin = ORIGIN_SCENARIO;
	first.jvm.from_start = true;
	snprintf(first.jvm.version, sizeof(first.jvm.version), "%d", (int)first.jvm.jdk);
	send(scenario, &first);
	*source = &scenario->source;
	return 0;
}

int scenario_open(struct source **source, const struct source_request *request, struct sink sink,
		  struct fault *fault)
{
	const char *path = request->operands[0];
	bool is_stdin = !strcmp(path, "-");
	FILE *file = is_stdin ? stdin : fopen(path, "re");

	if (!file)
		return fail(fault, errno, "cannot open %s: %s", path, strerror(errno));

	int error = scenario_open_file(source, file, is_stdin ? "standard input" : path,
				       request->explain, sink, fault);

	if (!is_stdin)
		fclose(file);
	return error;
}
