// SPDX-License-Identifier: MIT
#include "user/probe/exit_probe.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <pthread.h>

#include "bpf/exit_probe.h"
#include "exit_probe.skel.h"
#include "user/probe/program.h"
#include "user/util/system.h"

/* One program for the process: many JVMs may end together, and each load reads all the BTF. */
static struct {
	pthread_mutex_t lock;
	int holders;
	int program;
} shared = { PTHREAD_MUTEX_INITIALIZER, 0, -1 };

/* Only the descriptor is kept: libbpf's object is large. */
static int load_program(void)
{
	struct program program = { 0 };
	struct program_options options = { exit_probe_bpf__elf_bytes, ATTACH_PERF };
	struct fault ignored;
	int fd = program_load(&program, options, &ignored) ? -1
							   : fcntl(program.fd, F_DUPFD_CLOEXEC, 0);

	program_close(&program);
	return fd;
}

void exit_probe_hold(void)
{
	pthread_mutex_lock(&shared.lock);
	shared.holders++;
	pthread_mutex_unlock(&shared.lock);
}

void exit_probe_release(void)
{
	pthread_mutex_lock(&shared.lock);
	if (!--shared.holders)
		close_fd(&shared.program);
	pthread_mutex_unlock(&shared.lock);
}

struct exit_code exit_probe_read(int link)
{
	__u64 argument = link;
	struct bpf_test_run_opts run = {
		.sz = sizeof(run),
		.ctx_in = &argument,
		.ctx_size_in = sizeof(argument),
	};

	pthread_mutex_lock(&shared.lock);
	if (shared.program < 0)
		shared.program = load_program();

	int program = shared.program;

	pthread_mutex_unlock(&shared.lock);
	if (bpf_prog_test_run_opts(program, &run) || !(run.retval & JGC_EXIT_KNOWN))
		return (struct exit_code){ .wait_status = UNKNOWN };
	return (struct exit_code){ run.retval & JGC_EXIT_WAIT_STATUS,
				   run.retval & JGC_EXIT_OOM_VICTIM };
}
