// SPDX-License-Identifier: MIT
#include "user/cmd/review.h"

#include "user/cmd/follow.h"
#include "user/cmd/record.h"
#include "user/hotspot/jvm_discovery.h"
#include "user/store/history.h"
#include "user/util/system.h"
#include "user/util/units.h"

static bool is_asked_for(const void *context, const struct observation *jvm)
{
	const struct options *options = context;
	struct process process;
	struct process_stat stat;
	struct fault ignored;

	if (options->pod)
		return jvm_discovery_is_pod(&jvm->jvm.place, options->pod);
	if (jvm->jvm.pid != parse_count(options->operands[0]))
		return false;

	/* A process that is younger than the history only has the same pid. */
	bool is_another = !process_open(&process, (pid_t)jvm->jvm.pid, &ignored) &&
			  !process_stat(&process, &stat) &&
			  clock_ns(CLOCK_REALTIME) - stat.age_ns > jvm->time_ns + SECOND;

	process_close(&process);
	return !is_another;
}

/* What the daemon has kept, unless an option asks for the time to come. */
static bool find_history(char *path, size_t size, const struct options *options)
{
	bool names_jvm = options->pod ? !options->operand_count
				      : options->operand_count == 1 &&
						known(parse_count(options->operands[0]));

	return names_jvm && !options->launch && !known(options->duration_ns) && !options->alloc &&
	       !options->stacks && !options->promoted &&
	       history_find(path, size, options->dir ?: USUAL_FOLDER, is_asked_for, options);
}

int review_until(const struct options *options, struct sink sink, const bool *done, FILE *out,
		 struct fault *fault)
{
	struct follower follower = { source_open,      sink, out, done, record_request(options),
				     .is_silent = true };
	char history[PATH_MAX];
	char *operands[] = { history, NULL };
	int status = 0;

	if (find_history(history, sizeof(history), options)) {
		follower.request.operands = operands;
		follower.request.operand_count = 1;
	} else {
		status = options_source(options, &follower.request.pid, fault);
	}
	if (!status && options->dir && follower.request.pid && !known(options->duration_ns))
		status = fail(fault, ENOENT, "%s holds no history of JVM %d", options->dir,
			      follower.request.pid);
	return status ?: follow(&follower, options, fault);
}

int review(const struct options *options, struct sink sink, FILE *out, struct fault *fault)
{
	return review_until(options, sink, &(bool){ false }, out, fault);
}
