// SPDX-License-Identifier: MIT
#include "user/collect/live_sets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/collect/live_set_worker.h"
#include "user/linux/subprocess.h"
#include "user/util/system.h"

#define FIRST_BACKOFF_NS SECOND
#define MOST_DOUBLINGS 12
/* After a child has ended, the next also waits for this many times its CPU time. */
#define REST_FOR_CPU 3
#define KEPT_PROMOTIONS 4096

struct promotion {
	int64_t uptime_ns; /* of the middle of its pause */
	int64_t bytes;
};

struct live_sets {
	const struct jvm *jvm;
	int *wait_set;
	struct sink sink;
	struct subprocess child;
	bool has_child;
	bool has_sent;
	bool was_partial; /* the last that it sent */
	int failures;
	int64_t retry_ns;
	int64_t promotion_count;
	struct promotion promotions[KEPT_PROMOTIONS]; /* a ring */
};

int live_sets_open(struct live_sets **opened, const struct jvm *jvm, int *wait_set,
		   struct sink sink, struct fault *fault)
{
	if (!traits_of(&jvm->identity)->copies_young)
		return fail(fault, ENOTSUP, "it runs %s, which tune does not model",
			    traits_of(&jvm->identity)->name);
	if (jvm->depth == DEPTH_PERFDATA)
		return fail(fault, EPERM, "no permission to read its memory");
	*opened = calloc(1, sizeof(**opened));
	if (!*opened)
		return fail(fault, ENOMEM, "out of memory");
	(*opened)->jvm = jvm;
	(*opened)->wait_set = wait_set;
	(*opened)->sink = sink;
	return 0;
}

void live_sets_take_collection(struct live_sets *sets, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;

	if (gc->kind == GC_YOUNG)
		sets->promotions[sets->promotion_count++ % KEPT_PROMOTIONS] =
			(struct promotion){ observation->uptime_ns + known_or(gc->pause_ns, 0) / 2,
					    gc->promoted };
}

static int64_t promoted_during(const struct live_sets *sets, const struct promoted_cohort *cohort)
{
	int64_t first = max64(sets->promotion_count - KEPT_PROMOTIONS, 0);
	int64_t bytes = 0;

	for (int64_t i = sets->promotion_count - 1; i >= first; i--) {
		const struct promotion *promotion = &sets->promotions[i % KEPT_PROMOTIONS];

		if (promotion->uptime_ns < cohort->from_ns)
			return bytes;
		if (promotion->uptime_ns <= cohort->to_ns)
			bytes = known_sum(bytes, promotion->bytes);
	}
	return first ? UNKNOWN : bytes;
}

static void complete_cohorts(const struct live_sets *sets, const struct live_set *set,
			     struct promoted_cohort *completed)
{
	for (int i = 0; i < PROMOTED_COHORTS && set->cohorts[i].to_ns > 0; i++) {
		struct promoted_cohort cohort = set->cohorts[i];

		cohort.from_ns = known_excess(cohort.from_ns, sets->jvm->started_ns);
		cohort.to_ns = known_excess(cohort.to_ns, sets->jvm->started_ns);
		if (!known(cohort.promoted))
			cohort.promoted = promoted_during(sets, &cohort);
		cohort.alive = min64(cohort.alive, cohort.promoted);
		if (cohort.promoted > 0)
			*completed++ = cohort;
	}
}

static void send_set(struct live_sets *sets, const struct live_set *set)
{
	struct observation observation = jvm_stamp(sets->jvm, OBSERVED_LIVE_SET);
	struct live_set *sent = &observation.live_set;

	*sent = *set;
	sent->traced_ns = known_excess(set->traced_ns, sets->jvm->started_ns);
	memset(sent->cohorts, 0, sizeof(sent->cohorts));
	complete_cohorts(sets, set, sent->cohorts);
	sets->has_sent = true;
	sets->was_partial = set->is_partial;
	sets->sink.take(sets->sink.context, &observation);
}

static void send_failure(struct live_sets *sets, const char *why)
{
	struct live_set set;

	live_set_fail(&set, why, clock_ns(CLOCK_MONOTONIC));
	send_set(sets, &set);
}

static void take_failure(struct live_sets *sets, const char *why)
{
	const struct process *process = &sets->jvm->process;
	int64_t cpu_ns = sets->has_child ? known_or(subprocess_end(&sets->child), 0) : 0;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	sets->has_child = false;
	sets->retry_ns = now_ns + (FIRST_BACKOFF_NS << min64(sets->failures++, MOST_DOUBLINGS)) +
			 min64(cpu_ns * REST_FOR_CPU, 60 * SECOND);
	if (!sets->was_partial && !process_ended(process) && !process_is_exiting(process))
		send_failure(sets, why);
}

static void start_child(struct live_sets *sets)
{
	char pid[16];
	char *arguments[] = { "jgctop", LIVE_SET_WORKER_COMMAND, pid, NULL };
	struct fault fault;

	snprintf(pid, sizeof(pid), "%d", sets->jvm->process.pid);
	sets->has_child = !subprocess_start(&sets->child, arguments, &fault);
	if (!sets->has_child)
		take_failure(sets, fault.text);
	else if (wait_also(sets->wait_set, sets->child.socket))
		take_failure(sets, "cannot wait for the process that traces");
}

/* Returns whether the child is still there. */
static bool take_sets(struct live_sets *sets)
{
	struct live_set set;
	int error;

	while (!(error = subprocess_receive(sets->child.socket, &set, sizeof(set))))
		send_set(sets, &set);
	return error == -EAGAIN;
}

void live_sets_pump(struct live_sets *sets)
{
	if (sets->has_child && !take_sets(sets))
		take_failure(sets, "the process that traces has ended");
	else if (!sets->has_child && clock_ns(CLOCK_MONOTONIC) >= sets->retry_ns &&
		 !process_ended(&sets->jvm->process))
		start_child(sets);
}

void live_sets_close(struct live_sets *sets)
{
	if (sets && sets->has_child) {
		take_sets(sets);
		subprocess_end(&sets->child);
	}
	if (sets && !sets->has_sent)
		send_failure(sets, "the run ended before the first trace did");
	free(sets);
}
