// SPDX-License-Identifier: MIT
#include "user/collect/owner_search.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "model/graph/owner_holders.h"
#include "model/text.h"
#include "user/linux/subprocess.h"
#include "user/tracer/tracer.h"
#include "user/util/system.h"

struct question {
	pid_t pid;
	struct workspace_request workspace; /* but for its folder */
	char folder[PATH_MAX];
};

struct answer {
	int error;
	struct fault fault;
	struct native_holders holders;
};

static int trace(struct native_holders *holders, struct jvm *jvm, struct workspace *workspace,
		 struct fault *fault)
{
	struct graph graph = { 0 };
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	int error = graph_init(&graph, workspace);

	graph.classes.choose_number = owner_objects_choose_number;
	error = error ?: tracer_read(&graph, jvm, NULL, fault) ?: owner_holders_find(holders, &graph);
	holders->reading.duration_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
	graph_free(&graph);
	return host_workspace_finish(workspace, error, fault);
}

static int search(struct native_holders *holders, const struct question *question,
		  struct fault *fault)
{
	struct workspace *workspace = NULL;
	struct jvm *jvm = NULL;
	int error = host_workspace_open(&workspace, &question->workspace, fault)
			    ?: jvm_open_started(&jvm, question->pid, DEPTH_SYMBOLS, fault);

	if (!error && jvm->depth == DEPTH_PERFDATA)
		error = fail(fault, EPERM, NO_MEMORY_ACCESS, question->pid);
	if (!error && jvm->left_out.text[0])
		error = fail(fault, ENODATA, "%s", jvm->left_out.text);
	error = error ?: trace(holders, jvm, workspace, fault);
	jvm_close(jvm);
	host_workspace_close(workspace);
	return error;
}

int owner_search_work(struct fault *fault)
{
	struct question question;
	struct answer answer = { 0 };
	int error = subprocess_enter("jgctop-trace", fault);

	if (error || subprocess_receive(SUBPROCESS_SOCKET, &question, sizeof(question)))
		return error;
	question.workspace.folder = question.folder;
	answer.error = search(&answer.holders, &question, &answer.fault);
	subprocess_send(SUBPROCESS_SOCKET, &answer, sizeof(answer));
	return 0;
}

/* A signal stays pending, for the caller. */
static int await_answer(int socket, struct answer *answer, struct fault *fault)
{
	sigset_t endings;

	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);

	struct pollfd waits[] = { { socket, POLLIN },
				  { signalfd(-1, &endings, SFD_CLOEXEC), POLLIN } };

	TEMP_FAILURE_RETRY(poll(waits, COUNT(waits), -1));
	close_fd(&waits[1].fd);
	if (!waits[0].revents)
		return fail(fault, ECANCELED, "interrupted");
	if (subprocess_receive(socket, answer, sizeof(*answer)))
		return fail(
			fault, EPIPE,
			"the process that read the heap was killed, perhaps for lack of memory");
	return 0;
}

int owner_search_run(struct native_holders *holders, const struct jvm *jvm,
		     const struct workspace_request *request, struct fault *fault)
{
	struct question question = { jvm->process.pid, *request };
	struct subprocess child;
	struct answer answer;
	int error =
		subprocess_start(&child, (char *[]){ "jgctop", OWNER_SEARCH_COMMAND, NULL }, fault);

	if (error)
		return error;
	TEXT_COPY(question.folder, host_workspace_folder(request));
	error = subprocess_send(child.socket, &question, sizeof(question))
			? await_answer(child.socket, &answer, fault)
			: fail(fault, EPIPE, "cannot start a process to read the heap");
	subprocess_end(&child);
	/* The child had no time to erase its line of progress. */
	if (error && request->shows_progress)
		fputs("\r\033[K", stderr);
	if (error)
		return error;
	/* Its pid may have been given to another. */
	if (process_ended(&jvm->process))
		return fail(fault, ESRCH, "JVM %s ended before its heap could be read", jvm->name);
	*holders = answer.holders;
	*fault = answer.fault;
	return answer.error;
}
