// SPDX-License-Identifier: MIT
#include "user/util/event_loop.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/util/system.h"

#define GRACE_SECONDS 3
#define ENDING_SIGNALS 3

struct event_loop event_loop_until(int stop_fd, int64_t duration_ns)
{
	return (struct event_loop){ stop_fd, -1, -1,
				    known_sum(clock_ns(CLOCK_MONOTONIC), duration_ns) };
}

int event_loop_open(struct event_loop *loop, bool all_signals, struct fault *fault)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < (all_signals ? COUNT(signals) : ENDING_SIGNALS); i++)
		sigaddset(&set, signals[i]);
	/* Under nohup, SIGHUP stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
	*loop = event_loop_until(signalfd(-1, &set, SFD_CLOEXEC), UNKNOWN);
	return loop->stop_fd < 0 ? fail(fault, errno, "cannot catch signals: %s", strerror(errno))
				 : 0;
}

/* Lets a SIGTERM kill the process if it is still pending after a while, and the output is full. */
static void *watchdog(void *unused)
{
	sigset_t terminate;

	sigemptyset(&terminate);
	sigaddset(&terminate, SIGTERM);

	/* The descriptor is only polled, which leaves the signal to the command's own loop. */
	struct pollfd pending = { signalfd(-1, &terminate, SFD_CLOEXEC), POLLIN };
	struct pollfd output = { STDOUT_FILENO, POLLOUT };

	while (poll(&pending, 1, -1)) {
		sleep(GRACE_SECONDS);
		if (!poll(&output, 1, 0))
			pthread_sigmask(SIG_UNBLOCK, &terminate, NULL);
		pthread_sigmask(SIG_BLOCK, &terminate, NULL);
	}
	return unused;
}

void event_loop_start(struct event_loop *loop, int64_t tick_ns, int64_t duration_ns)
{
	struct stat output;
	pthread_t thread;

	/* A command that is blocked on a pipe that nobody reads would never see its signal. */
	if (!fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode) &&
	    !pthread_create(&thread, NULL, watchdog, NULL))
		pthread_detach(thread);
	loop->deadline_ns = known_sum(clock_ns(CLOCK_MONOTONIC), duration_ns);
	loop->ticker = tick_ns ? ticker_open(tick_ns) : -1;
}

static bool handle_signal(const struct event_loop *loop)
{
	struct signalfd_siginfo info;

	return loop->on_signal && read(loop->stop_fd, &info, sizeof(info)) == sizeof(info) &&
	       loop->on_signal(loop->context, (int)info.ssi_signo, info.ssi_code == SI_KERNEL);
}

int event_loop_wait(struct event_loop *loop, int fd, struct fault *fault)
{
	enum {
		STOP,
		READABLE,
		INPUT,
		TICK
	};
	struct pollfd fds[] = { { loop->stop_fd, POLLIN },
				{ fd, POLLIN },
				{ loop->input_fd, POLLIN },
				{ loop->ticker, POLLIN } };
	int64_t left_ns = known_excess(loop->deadline_ns, clock_ns(CLOCK_MONOTONIC));
	int64_t wait_ns = fd == ALWAYS_READABLE ? 0 : left_ns;
	struct timespec timeout = timespec_of(wait_ns);

	if (!left_ns)
		return 0;

	int ready = ppoll(fds, COUNT(fds), known(wait_ns) ? &timeout : NULL, NULL);

	if (ready < 0 && errno != EINTR)
		return fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	if ((!ready && wait_ns) || fds[INPUT].revents & ~POLLIN ||
	    (fds[STOP].revents && !handle_signal(loop)))
		return 0;
	loop->is_readable = fd == ALWAYS_READABLE || fds[READABLE].revents;
	/* A resize of the terminal interrupts the wait, and is then read as a key. */
	loop->has_input = ready < 0 || fds[INPUT].revents;
	loop->has_ticked = fds[TICK].revents && ticker_clear(loop->ticker);
	return 1;
}

void event_loop_close(struct event_loop *loop)
{
	close_fd(&loop->stop_fd);
	close_fd(&loop->ticker);
}
