// SPDX-License-Identifier: MIT
#include "user/util/watchdog.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRACE_SECONDS 3

static void *watch(void *unused)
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

void watchdog_start(void)
{
	struct stat output;
	pthread_t thread;

	if (!fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode) &&
	    !pthread_create(&thread, NULL, watch, NULL))
		pthread_detach(thread);
}
