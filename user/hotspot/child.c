// SPDX-License-Identifier: MIT
#include "user/hotspot/child.h"

#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "user/util/privilege.h"
#include "user/util/system.h"
#include "user/util/units.h"

#define NOT_STARTED 127

static int become_caller(void)
{
	const char *user = getenv("SUDO_UID");
	const char *group = getenv("SUDO_GID");

	if (geteuid() || !user)
		return setgid(getgid()) || setuid(getuid());

	int64_t uid = parse_count(user);
	const struct passwd *account = known(uid) ? getpwuid(uid) : NULL;
	int64_t gid = group ? parse_count(group) : account ? (int64_t)account->pw_gid : uid;

	errno = EINVAL;
	if (!known(uid) || !known(gid) || uid >= UINT32_MAX || gid >= UINT32_MAX)
		return -1;
	if (account && (setenv("HOME", account->pw_dir, 1) || setenv("USER", account->pw_name, 1) ||
			setenv("LOGNAME", account->pw_name, 1)))
		return -1;
	return (account ? initgroups(account->pw_name, gid) : setgroups(0, NULL)) || setgid(gid) ||
	       setuid(uid);
}

static _Noreturn void run_child(int parent, char *const *command, bool output_to_stderr)
{
	sigset_t none;
	char go;

	sigemptyset(&none);
	if (read(parent, &go, 1) != 1)
		_exit(NOT_STARTED);
	if (!become_caller() && !privilege_clear_inheritable() &&
	    (!output_to_stderr || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) &&
	    !close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) &&
	    !sigprocmask(SIG_SETMASK, &none, NULL))
		execvp(command[0], command);

	int error = errno;

	send(parent, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(NOT_STARTED);
}

int child_start(struct child *child, char *const *command, bool output_to_stderr,
		struct fault *fault)
{
	int ends[2];

	*child = (struct child){ .pid = -1, .pidfd = -1, .socket = -1, .status = -1 };
	if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
		child->socket = ends[0];
		child->pid = fork();
		if (!child->pid) {
			close(ends[0]);
			run_child(ends[1], command, output_to_stderr);
		}
		close(ends[1]);
	}
	if (child->pid > 0)
		child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
	if (child->pidfd < 0)
		return fail(fault, errno, "cannot start %s: %s", command[0], strerror(errno));
	return 0;
}

static void note_end(struct child *child, int status)
{
	child->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int explain_early_end(const struct child *child, struct fault *fault)
{
	int error;

	if (recv(child->socket, &error, sizeof(error), MSG_DONTWAIT) == sizeof(error))
		return fail(fault, error, "cannot run the command: %s", strerror(error));
	return fail(fault, ECHILD, "the command ended with status %d before any JVM was running",
		    child->status);
}

static void resume(pid_t thread, int status)
{
	int event = status >> 16;

	if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP)
		ptrace(PTRACE_LISTEN, thread, 0, 0);
	else
		ptrace(PTRACE_CONT, thread, 0, event ? 0 : WSTOPSIG(status));
}

int child_trace_until_jvm(struct child *child,
			  int (*attach)(void *context, struct jvm *jvm, struct fault *fault),
			  void *context, struct fault *fault)
{
	if (ptrace(PTRACE_SEIZE, child->pid, 0,
		   PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK) ||
	    send(child->socket, "", 1, MSG_NOSIGNAL) != 1)
		return fail(fault, errno,
			    "cannot trace the JVM's start: %s; start it yourself, and give its pid",
			    strerror(errno));
	for (;;) {
		struct jvm *jvm;
		int status;

		pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
		pid_t thread = waitpid(-1, &status, __WALL | __WNOTHREAD);
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);

		if (thread < 0)
			return fail(fault, errno, "lost track of the command: %s", strerror(errno));
		if (!WIFSTOPPED(status)) {
			if (thread != child->pid)
				continue;
			note_end(child, status);
			return explain_early_end(child, fault);
		}
		/*
		 * The VM thread runs every safepoint, and is created after the heap. So one of the
		 * clone() stops finds the JVM ready for probes, but not yet able to collect.
		 */
		if (status >> 16 == PTRACE_EVENT_CLONE &&
		    !jvm_open(&jvm, thread, DEPTH_SYMBOLS, fault)) {
			int error = attach(context, jvm, fault);

			if (error)
				jvm_close(jvm);
			if (error != -EAGAIN)
				return error;
		}
		resume(thread, status);
	}
}

bool child_has_ended(struct child *child)
{
	int status;

	if (child->status < 0 && waitpid(child->pid, &status, WNOHANG) > 0 && !WIFSTOPPED(status))
		note_end(child, status);
	return child->status >= 0;
}

void child_close(struct child *child)
{
	close_fd(&child->pidfd);
	close_fd(&child->socket);
}
