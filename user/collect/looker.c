// SPDX-License-Identifier: MIT
#include "user/collect/looker.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/text.h"
#include "user/collect/look_plan.h"
#include "user/collect/look_worker.h"
#include "user/heap/young_state.h"
#include "user/linux/subprocess.h"
#include "user/util/system.h"

/* Without a need, the state is read this often, for what is allocated straight into old. */
#define RECHECK_NS (250 * MILLISECOND)
#define SHARED_RECHECK_NS (5 * SECOND)
#define UNNEEDED_NS (30 * SECOND)
/* Where children are few, one makes way for another JVM's after this long. */
#define TURN_NS (300 * SECOND)
#define TURN_GAP_NS (2 * SECOND)
#define ANSWER_TIMEOUT_NS (30 * SECOND)
#define FIRST_BACKOFF_NS (250 * MILLISECOND)
#define MOST_DOUBLINGS 10
/* A child that just disappears is reported once this many have in a row. */
#define QUIET_FAILURES 3
/* Set aside for a child's start, until its cost is known. */
#define START_NS (40 * MILLISECOND)
/* What a wake-up costs outside this file: the event loop's wait, and the rest of the pump. */
#define WAKE_UP_NS (40 * MICROSECOND)
/* On a shared budget, the least time between polls, for each child that there is. */
#define SHARED_POLL_NS (15 * MILLISECOND)

enum child_state {
	CHILD_NONE,
	CHILD_STARTING,
	CHILD_IDLE,
	CHILD_LOOKING,
};

struct looker {
	const struct jvm *jvm;
	struct looker_request request;
	struct look_budget own_budget;
	struct young_state_reader *reader;
	struct look_plan plan;
	bool is_poll_due;		/* since the last poll */
	int64_t needed_ns;		/* when last */
	bool has_looked;		/* since the last collection */
	enum look_outcome without_look; /* what the next collection is marked with otherwise */

	enum child_state child_state;
	struct subprocess child;
	int timer; /* while there is a child */
	bool is_timer_set;
	int64_t started_ns;
	int64_t asked_ns;
	int64_t child_cpu_ns; /* that has been charged */
	int64_t set_aside_ns; /* for what the child is doing */
	bool has_interim;
	bool is_interim_sent;
	struct lookahead interim; /* waits for its holder while there is time */

	int failures; /* in a row */
	int64_t retry_ns;
	bool has_reported;
};

static int64_t spend(const struct looker *looker, int64_t cpu_ns)
{
	return look_budget_spend(looker->request.budget, cpu_ns, clock_ns(CLOCK_MONOTONIC));
}

static void set_child_to_work(struct looker *looker, enum child_state state, int64_t cpu_ns)
{
	looker->child_state = state;
	looker->asked_ns = clock_ns(CLOCK_MONOTONIC);
	looker->set_aside_ns = cpu_ns;
	looker->has_interim = looker->is_interim_sent = false;
	spend(looker, cpu_ns);
}

static void charge_child(struct looker *looker, int64_t total_ns)
{
	int64_t used_ns =
		known_or(known_excess(total_ns, looker->child_cpu_ns), looker->set_aside_ns);

	spend(looker, used_ns - looker->set_aside_ns);
	looker->request.budget->children_cpu_ns += used_ns;
	looker->child_cpu_ns += used_ns;
	looker->set_aside_ns = 0;
}

static void end_child(struct looker *looker)
{
	if (looker->child_state == CHILD_NONE)
		return;
	charge_child(looker, subprocess_end(&looker->child));
	look_budget_remove_child(looker->request.budget);
	close_fd(&looker->timer);
	looker->is_timer_set = false;
	looker->child_state = CHILD_NONE;
}

/* `why` is NULL where the child has not said. */
static void take_failure(struct looker *looker, const char *why)
{
	const struct process *process = &looker->jvm->process;

	end_child(looker);
	looker->retry_ns = clock_ns(CLOCK_MONOTONIC) +
			   (FIRST_BACKOFF_NS << min64(looker->failures++, MOST_DOUBLINGS));
	if (looker->has_reported || looker->failures < QUIET_FAILURES || process_ended(process) ||
	    process_is_exiting(process))
		return;

	struct observation loss = jvm_stamp(looker->jvm, OBSERVED_LOSS);

	loss.loss = (struct loss){ .events = 1 };
	TEXT_ADD(loss.loss.why, "no look-ahead: %s", why ?: "its process keeps ending");
	looker->request.sink.take(looker->request.sink.context, &loss);
	looker->has_reported = true;
}

static void start_child(struct looker *looker)
{
	struct look_budget *budget = looker->request.budget;
	char pid[16];
	char bytes[24];
	char *arguments[] = { "jgctop", LOOK_WORKER_COMMAND, pid, bytes, NULL };
	struct fault fault;

	if (spend(looker, 0) < 2 * START_NS) {
		looker->without_look = LOOK_SKIPPED_FOR_BUDGET;
		return;
	}
	if (!look_budget_add_child(budget, look_plan_has_failed_lately(&looker->plan)))
		return;
	snprintf(pid, sizeof(pid), "%d", looker->jvm->process.pid);
	snprintf(bytes, sizeof(bytes), "%lld", (long long)budget->limits.memory_bytes);
	if (subprocess_start(&looker->child, arguments, &fault)) {
		look_budget_remove_child(budget);
		take_failure(looker, fault.text);
		return;
	}
	looker->child_cpu_ns = 0;
	set_child_to_work(looker, CHILD_STARTING, START_NS);
	looker->started_ns = looker->asked_ns;
	looker->timer = ticker_open(0);
	if (wait_also(looker->request.wait_set, looker->child.socket) ||
	    wait_also(looker->request.wait_set, looker->timer))
		take_failure(looker, "cannot wait for its process");
}

static void poll_state(struct looker *looker)
{
	struct young_state state;
	bool is_read = young_state_read(looker->reader, &state);

	look_plan_take_state(&looker->plan, is_read ? &state : NULL, clock_ns(CLOCK_MONOTONIC));
	looker->is_poll_due &= !is_read;
}

static bool poll_need(struct looker *looker, int64_t now_ns)
{
	poll_state(looker);

	bool is_needed = look_plan_is_needed(&looker->plan);

	looker->without_look = is_needed ? LOOK_SKIPPED_FOR_PROCESS : LOOK_NOT_NEEDED;
	if (is_needed)
		looker->needed_ns = now_ns;
	return is_needed;
}

/* The state is read after the stamp, so the collection had not begun at the stamp's time. */
static void send_look(struct looker *looker, const struct lookahead *look)
{
	if (!looker->request.catch_up(looker->request.context))
		return;

	struct observation observation = jvm_stamp(looker->jvm, OBSERVED_LOOKAHEAD);

	poll_state(looker);
	if (looker->plan.pace.is_collecting ||
	    looker->plan.pace.state.number != look->traced.number)
		return;
	observation.lookahead = *look;
	looker->has_looked = true;
	looker->request.sink.take(looker->request.sink.context, &observation);
}

static void take_look(struct looker *looker, const struct look_reply *reply)
{
	if (!looker->has_interim)
		look_plan_take_look(&looker->plan, reply->error ? NULL : &reply->look,
				    clock_ns(CLOCK_MONOTONIC) - looker->asked_ns);
	if (reply->error)
		return;
	looker->failures = 0;
	if (reply->is_interim)
		looker->interim = reply->look;
	else if (!looker->is_interim_sent || known(reply->look.held.bytes))
		send_look(looker, &reply->look);
	looker->has_interim = reply->is_interim;
}

/* Returns whether there was one. */
static bool take_reply(struct looker *looker)
{
	struct look_reply reply;
	bool is_looking = looker->child_state == CHILD_LOOKING;
	int error = subprocess_receive(looker->child.socket, &reply, sizeof(reply));

	if (error == -EAGAIN)
		return false;
	if (error || (reply.error && !(is_looking && reply.error == -EAGAIN))) {
		take_failure(looker, error ? NULL : reply.fault.text);
		return false;
	}
	/* The child opened the JVM by its pid, which is not reused while the JVM runs. */
	if (!is_looking && process_ended(&looker->jvm->process)) {
		end_child(looker);
		return false;
	}
	if (is_looking)
		take_look(looker, &reply);
	if (!reply.is_interim) {
		charge_child(looker, reply.cpu_ns);
		looker->child_state = CHILD_IDLE;
	}
	return true;
}

static void order_look(struct looker *looker, const struct look_step *step)
{
	struct look_order order = { step->budget_ns, step->notable };

	set_child_to_work(looker, CHILD_LOOKING, step->budget_ns + step->budget_ns / 2);
	if (!subprocess_send(looker->child.socket, &order, sizeof(order)))
		take_failure(looker, NULL);
}

/* A warning without its holder is better than none. Returns as follow_plan() does. */
static int64_t await_holder(struct looker *looker)
{
	if (!looker->has_interim || looker->is_interim_sent)
		return 0;

	int64_t wait_ns = look_plan_patience_ns(&looker->plan);

	if (!wait_ns)
		send_look(looker, &looker->interim);
	looker->is_interim_sent = !wait_ns;
	return wait_ns;
}

/* Returns the time until the next poll; 0 if no timer is needed for it. */
static int64_t follow_plan(struct looker *looker)
{
	struct look_budget *budget = looker->request.budget;
	struct look_step step = look_plan_step(&looker->plan, spend(looker, 0));

	looker->without_look = looker->child_state == CHILD_STARTING ? LOOK_SKIPPED_FOR_PROCESS
			       : step.is_over_budget && looker->child_state == CHILD_IDLE
				       ? LOOK_SKIPPED_FOR_BUDGET
				       : LOOK_SKIPPED_FOR_TIME;
	if (step.budget_ns && looker->child_state == CHILD_IDLE)
		order_look(looker, &step);
	if (looker->child_state != CHILD_IDLE)
		return looker->child_state == CHILD_LOOKING ? await_holder(looker) : 0;
	return max64(step.wait_ns, budget->limits.only_near_trouble
					   ? SHARED_POLL_NS * look_budget_children(budget)
					   : 0);
}

static bool is_turn_over(const struct looker *looker, int64_t now_ns)
{
	struct look_budget *budget = looker->request.budget;

	return budget->limits.only_near_trouble && now_ns - looker->started_ns > TURN_NS &&
	       look_budget_children(budget) >= budget->limits.most_children - 1;
}

static void tend_child(struct looker *looker, int64_t now_ns)
{
	int64_t wait_ns = 0;

	while (take_reply(looker))
		;
	if (looker->child_state == CHILD_NONE)
		return;
	if (poll_need(looker, now_ns))
		wait_ns = follow_plan(looker);
	if (looker->child_state == CHILD_NONE)
		return;
	if (wait_ns || looker->is_timer_set)
		ticker_set(looker->timer, wait_ns);
	looker->is_timer_set = wait_ns;
	if (looker->child_state != CHILD_IDLE) {
		if (now_ns - looker->asked_ns > ANSWER_TIMEOUT_NS)
			take_failure(looker, "its process does not answer");
	} else if (now_ns - looker->needed_ns > UNNEEDED_NS || is_turn_over(looker, now_ns)) {
		end_child(looker);
		looker->retry_ns = now_ns + (now_ns == looker->needed_ns ? TURN_GAP_NS : 0);
	}
}

void looker_pump(struct looker *looker)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (looker->child_state != CHILD_NONE) {
		int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		tend_child(looker, now_ns);
		spend(looker, clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns + WAKE_UP_NS);
		return;
	}

	bool is_rare =
		looker->plan.limits.only_near_trouble && looker->without_look == LOOK_NOT_NEEDED;

	if (!looker->is_poll_due &&
	    now_ns - looker->plan.pace.polled_ns < (is_rare ? SHARED_RECHECK_NS : RECHECK_NS))
		return;
	if (poll_need(looker, now_ns) && now_ns >= looker->retry_ns)
		start_child(looker);
}

void looker_take_collection(struct looker *looker, struct collection *gc)
{
	if (!gc_kind_is_concurrent(gc->kind) && !gc->follows) {
		/* No look can be timed for a collection that the program asks for. */
		gc->look = looker->has_looked	 ? LOOK_MADE
			   : gc_is_system_gc(gc) ? LOOK_NOT_NEEDED
						 : looker->without_look;
		looker->has_looked = false;
	}
	look_plan_take_collection(&looker->plan, gc, clock_ns(CLOCK_MONOTONIC));
	looker->is_poll_due |= look_plan_may_need_after(&looker->plan, gc);
}

int looker_open(struct looker **opened, const struct jvm *jvm, const struct looker_request *request,
		struct fault *fault)
{
	*opened = NULL;
	if (request->mode == LOOKAHEAD_UNSET || request->mode == LOOKAHEAD_NEVER ||
	    !traits_of(&jvm->identity)->copies_young)
		return 0;
	if (jvm->depth == DEPTH_PERFDATA)
		return fail(fault, EPERM, "no permission to read its memory");

	struct young_state_reader *reader = young_state_open(jvm);
	struct looker *looker = reader ? calloc(1, sizeof(*looker)) : NULL;

	if (!reader)
		return fail(fault, ENOTSUP, "its young gen cannot be read");
	if (!looker) {
		young_state_close(reader);
		return fail(fault, ENOMEM, "out of memory");
	}
	*looker = (struct looker){ jvm, *request, .reader = reader, .timer = -1 };
	look_budget_init(&looker->own_budget, request->mode, false, clock_ns(CLOCK_MONOTONIC));
	looker->request.budget = request->budget ?: &looker->own_budget;
	look_plan_init(&looker->plan, &jvm->identity, request->mode,
		       &looker->request.budget->limits);
	*opened = looker;
	return 0;
}

void looker_close(struct looker *looker)
{
	if (!looker)
		return;
	end_child(looker);
	young_state_close(looker->reader);
	free(looker);
}
