// SPDX-License-Identifier: MIT
#include "user/linux/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/number.h"
#include "user/util/system.h"

/* A child that is blocked in the kernel must not hold up its parent. */
#define EXIT_TIMEOUT_MS 200

/* Returns an errno value. /proc/self/exe is this very program, even after an upgrade. */
static int spawn(pid_t *pid, char *const *arguments, int socket)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	/* With sched_autogroup, a session does not queue behind the threads of the parent's. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

	int error = posix_spawn_file_actions_adddup2(&actions, socket, SUBPROCESS_SOCKET)
		?: posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO)
		?: posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1)
		?: posix_spawn(pid, "/proc/self/exe", &actions, &attributes, arguments, environ);

	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

int subprocess_start(struct subprocess *child, char *const *arguments, struct fault *fault)
{
	int ends[2];
	pid_t pid = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail(fault, errno, "cannot start a process: %s", strerror(errno));

	int error = fcntl(ends[0], F_SETFL, O_NONBLOCK) ? errno : spawn(&pid, arguments, ends[1]);

	close(ends[1]);
	if (error) {
		close(ends[0]);
		return fail(fault, error, "cannot start a process: %s", strerror(error));
	}
	child->socket = ends[0];
	error = process_open(&child->process, pid, fault);
	if (error)
		subprocess_end(child);
	return error;
}

static int64_t ns_of(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * MICROSECOND;
}

static void *reap(void *pid)
{
	TEMP_FAILURE_RETRY(waitpid((pid_t)(intptr_t)pid, NULL, 0));
	return NULL;
}

int64_t subprocess_end(struct subprocess *child)
{
	struct pollfd end = { child->process.pidfd, POLLIN };
	struct rusage usage;
	pthread_t reaper;

	/* Where there is no pidfd, this is what ends it. */
	close_fd(&child->socket);
	syscall(SYS_pidfd_send_signal, end.fd, SIGKILL, NULL, 0);
	poll(&end, 1, EXIT_TIMEOUT_MS);

	pid_t reaped = wait4(child->process.pid, NULL, WNOHANG, &usage);

	if (!reaped && !pthread_create(&reaper, NULL, reap, (void *)(intptr_t)child->process.pid))
		pthread_detach(reaper);
	process_close(&child->process);
	return reaped > 0 ? ns_of(usage.ru_utime) + ns_of(usage.ru_stime) : UNKNOWN;
}

int subprocess_enter(const char *name, struct fault *fault)
{
	struct ucred parent;
	socklen_t size = sizeof(parent);

	prctl(PR_SET_NAME, name);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* This also fails if the parent has ended already. */
	if (getsockopt(SUBPROCESS_SOCKET, SOL_SOCKET, SO_PEERCRED, &parent, &size) ||
	    parent.pid != getppid())
		return fail(fault, EUSAGE, "only jgctop itself starts this command");
	return 0;
}

bool subprocess_send(int socket, const void *message, size_t size)
{
	return send(socket, message, size, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)size;
}

int subprocess_receive(int socket, void *message, size_t size)
{
	ssize_t length = TEMP_FAILURE_RETRY(recv(socket, message, size, MSG_TRUNC));

	if (length == (ssize_t)size)
		return 0;
	return length < 0 && errno == EAGAIN ? -EAGAIN : -EPIPE;
}
