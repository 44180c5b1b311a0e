// SPDX-License-Identifier: MIT
#include "user/cmd/follow.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "user/util/system.h"
#include "user/util/watchdog.h"

/* The first three end a command; the rest are only passed on. Under nohup, SIGHUP stays ignored. */
int follow_signals(bool with_others)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < (with_others ? COUNT(signals) : 3); i++) {
		struct sigaction action;

		sigaction(signals[i], NULL, &action);
		if (action.sa_handler != SIG_IGN || signals[i] != SIGHUP)
			sigaddset(&set, signals[i]);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static bool signal_ends_it(struct source *source, const struct follower *follower, int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return true;
	if (info.ssi_signo == SIGUSR1 && follower->on_sigusr1) {

		follower->on_sigusr1(follower->sink.context);
		return false;
	}
	return !source->signal ||
	       !source->signal(source, (int)info.ssi_signo, info.ssi_code == SI_KERNEL);
}

int follow_wait(struct pollfd *fds, size_t count, int64_t deadline_ns)
{
	int64_t wait_ns = known_excess(deadline_ns, clock_ns(CLOCK_MONOTONIC));
	struct timespec timeout = { wait_ns / SECOND, wait_ns % SECOND };

	return wait_ns ? ppoll(fds, count, known(wait_ns) ? &timeout : NULL, NULL) : 0;
}

static int loop(struct source *source, int signals, const struct follower *follower,
		int64_t duration_ns, struct fault *fault)
{
	int64_t deadline_ns = known_sum(clock_ns(CLOCK_MONOTONIC), duration_ns);
	int ticker = follower->tick ? ticker_open(follower->tick_ns) : -1;
	int more = 1;

	while (more > 0 && !*follower->done && !ferror(follower->out) &&
	       known_excess(deadline_ns, clock_ns(CLOCK_MONOTONIC))) {
		struct pollfd fds[] = { { signals, POLLIN, 0 },
					{ source->fd, POLLIN, 0 },
					{ ticker, POLLIN, 0 } };

		if (source->fd >= 0)
			fflush(follower->out);
		if ((source->fd < 0 ? poll(fds, 3, 0) : follow_wait(fds, 3, deadline_ns)) < 0 &&
		    errno != EINTR) {
			more = fail(fault, errno, "cannot wait for events: %s", strerror(errno));
			break;
		}
		if (fds[0].revents && signal_ends_it(source, follower, signals))
			break;
		if (source->fd < 0 || fds[1].revents)
			more = source->pump(source, fault);
		if (more > 0 && follower->tick && ticker_clear(ticker))
			more = follower->tick(follower->sink.context, fault) ?: 1;
	}
	close_fd(&ticker);
	return more < 0 ? more : 0;
}

struct source_request follow_request(const struct options *options)
{
	return (struct source_request){
		.operands = options->operands,
		.operand_count = options->operand_count,
		.launch = options->launch,
		.child_output_to_stderr = options->json,
		.explain = options->explain,
		.source_kind = (enum source_kind)options->source_kind,
		.attach_method = (enum attach_method)options->attach_method,
		.from = options->from,
		.to = options->to,
		.poll_ns = options->interval_ns,
	};
}

int follow(const struct follower *follower, const struct options *options, struct fault *fault)
{
	struct source *source;
	int signals = follow_signals(options->launch || follower->on_sigusr1);
	int error = signals < 0
			    ? fail(fault, errno, "cannot catch signals: %s", strerror(errno))
			    : follower->open(&source, &follower->request, follower->sink, fault);
	int status = 0;

	if (!error && follower->is_silent && follower->request.pid && !known(options->duration_ns))
		fprintf(stderr, "Watching JVM %d: the answer comes when it ends, or at Ctrl-C.\n",
			follower->request.pid);
	if (!error) {
		watchdog_start();
		error = loop(source, signals, follower, options->duration_ns, fault);
		status = source->close(source);
	}
	close_fd(&signals);
	return error ? error : status;
}
