// SPDX-License-Identifier: MIT
/* young_look PID: for each budget in microseconds on standard input, one look as a line of JSON. */
#include <inttypes.h>
#include <stdio.h>

#include "user/linux/host_workspace.h"
#include "user/tracer/young_tracer.h"
#include "user/util/system.h"

static void print_list(const char *name, const int64_t *numbers, int count)
{
	printf("\"%s\": [", name);
	for (int i = 0; i < count; i++)
		printf("%s%" PRId64, i ? ", " : "", numbers[i]);
	printf("], ");
}

static void print(const struct lookahead *look)
{
	printf("{");
	print_list("live_eden", look->live_eden, EDEN_PARTS);
	print_list("live_survivors", look->live_survivors.bytes, AGES);
	printf("\"number\": %" PRId64 ", \"eden\": %" PRId64 ", \"error\": %" PRId64
	       ", \"is_lower_bound\": %d, \"cpu_ns\": %" PRId64 ", \"duration_ns\": %" PRId64 "}\n",
	       look->traced.number, look->traced.used.eden, look->error, look->is_lower_bound,
	       look->cpu_ns, look->duration_ns);
}

/* A look that a collection spoils is `null`. */
static int look_on_request(struct young_tracer *tracer, struct fault *fault)
{
	struct lookahead look;
	char line[32];

	while (fgets(line, sizeof(line), stdin)) {
		int error = young_tracer_look(tracer, strtol(line, NULL, 10) * MICROSECOND, &look,
					      fault);

		if (error == -EAGAIN)
			puts("null");
		else if (error)
			return error;
		else
			print(&look);
		fflush(stdout);
	}
	return 0;
}

int main(int argc, char **argv)
{
	struct workspace_request request = { .workers = 1, .keeps_priority = true };
	struct fault fault = { "usage: young_look PID" };
	struct young_tracer *tracer = NULL;
	struct workspace *workspace;
	struct jvm *jvm;
	int error = argc != 2 ? -EUSAGE
		: jvm_open(&jvm, (pid_t)strtol(argv[1], NULL, 10), DEPTH_SYMBOLS, &fault)
		?: host_workspace_open(&workspace, &request, &fault)
		?: young_tracer_open(&tracer, jvm, workspace, &fault) ?: look_on_request(tracer, &fault);

	young_tracer_close(tracer);
	if (error)
		fprintf(stderr, "%s\n", fault.text);
	return error != 0;
}
