// SPDX-License-Identifier: MIT
/* young_holder PID: after one look, the holder's bytes, and then the steps of its path. */
#include <inttypes.h>
#include <stdio.h>

#include "user/linux/host_workspace.h"
#include "user/tracer/young_tracer.h"

#define LOOK_NS (250 * MILLISECOND)

static int print_holder(struct jvm *jvm, struct workspace *workspace, struct fault *fault)
{
	struct young_tracer *tracer;
	struct lookahead look;
	int error = young_tracer_open(&tracer, jvm, workspace, fault)
			    ?: young_tracer_look(tracer, LOOK_NS, &look, fault);

	if (!error) {
		young_tracer_name_holder(tracer, LOOK_NS / 2, &look.held);
		printf("%" PRId64 "\n%s\n", look.held.bytes, look.held.path);
	}
	young_tracer_close(tracer);
	return error;
}

int main(int argc, char **argv)
{
	struct fault fault = { "usage: young_holder PID" };
	struct workspace *workspace;
	struct jvm *jvm;

	if (argc == 2 && !jvm_open(&jvm, (pid_t)strtol(argv[1], NULL, 10), DEPTH_SYMBOLS, &fault) &&
	    !host_workspace_open(&workspace, &(struct workspace_request){ .workers = 1 }, &fault) &&
	    !print_holder(jvm, workspace, &fault))
		return 0;
	fprintf(stderr, "%s\n", fault.text);
	return 1;
}
