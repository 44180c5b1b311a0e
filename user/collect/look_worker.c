// SPDX-License-Identifier: MIT
#include "user/collect/look_worker.h"

#include "user/collect/look_plan.h"
#include "user/linux/host_workspace.h"
#include "user/linux/subprocess.h"
#include "user/tracer/young_tracer.h"
#include "user/util/privilege.h"
#include "user/util/system.h"
#include "user/util/units.h"

#define WARM_UP_NS (10 * MILLISECOND)
/* So many times the notable live data is half of old's room. */
#define WARNING_TIMES 4

struct look_worker {
	struct jvm *jvm;
	struct workspace *workspace;
	struct young_tracer *tracer;
	struct look_reply reply;
};

static bool send_reply(struct look_worker *worker, int error, bool is_interim)
{
	struct look_reply *reply = &worker->reply;

	reply->error = error == -ENOMEM || error == -ECANCELED
			       ? fail(&reply->fault, ENOMEM, "too little memory to spare")
			       : error;
	reply->is_interim = is_interim;
	reply->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	return subprocess_send(SUBPROCESS_SOCKET, reply, sizeof(*reply));
}

static int open_tracer(struct look_worker *worker, pid_t pid, int64_t memory_bytes,
		       struct fault *fault)
{
	/* The budget is what protects the host. A niced look on a busy one ends too late. */
	struct workspace_request request = { memory_bytes, .workers = 1, .keeps_priority = true };
	int error = host_workspace_open(&worker->workspace, &request, fault)
			    ?: jvm_open_started(&worker->jvm, pid, DEPTH_SYMBOLS, fault);

	if (!error && worker->jvm->depth == DEPTH_PERFDATA)
		return fail(fault, EPERM, "no permission to read the JVM's memory");
	return error ?: young_tracer_open(&worker->tracer, worker->jvm, worker->workspace, fault);
}

static int look(struct look_worker *worker, const struct look_order *order)
{
	struct look_reply *reply = &worker->reply;
	struct lookahead *found = &reply->look;
	int error = young_tracer_look(worker->tracer, order->budget_ns, found, &reply->fault);

	found->held = (struct held){ UNKNOWN };
	if (error || look_live_bytes(found) < order->notable)
		return error;
	send_reply(worker, 0, true);

	bool may_warn = look_live_bytes(found) / WARNING_TIMES >= order->notable;
	int64_t unused_ns = may_warn ? max64(order->budget_ns - found->cpu_ns, 0) : 0;

	young_tracer_name_holder(worker->tracer, order->budget_ns / 2 + unused_ns, &found->held);
	return 0;
}

/* The first look reads the classes and the code, which must not delay one that is waited for. */
static void warm_up(struct look_worker *worker)
{
	struct lookahead look;
	struct fault fault;

	if (!young_tracer_look(worker->tracer, WARM_UP_NS, &look, &fault))
		young_tracer_name_holder(worker->tracer, WARM_UP_NS, &look.held);
}

int look_worker_run(char *const *operands, struct fault *fault)
{
	struct look_worker worker = { 0 };
	struct look_order order;
	int error = subprocess_enter("jgctop-look", fault);

	if (error)
		return error;
	if (!operands[0] || !operands[1])
		return fail(fault, EUSAGE, "give a pid and a number of bytes");
	privilege_keep_only(CAPABILITIES_TO_READ);
	error = open_tracer(&worker, (pid_t)parse_count(operands[0]), parse_count(operands[1]),
			    &worker.reply.fault);
	if (!error)
		warm_up(&worker);
	if (send_reply(&worker, error, false) && !error)
		while (!subprocess_receive(SUBPROCESS_SOCKET, &order, sizeof(order))) {
			error = look(&worker, &order);
			if (!send_reply(&worker, error, false) || (error && error != -EAGAIN))
				break;
		}
	if (worker.tracer)
		young_tracer_close(worker.tracer);
	jvm_close(worker.jvm);
	host_workspace_close(worker.workspace);
	return 0;
}
