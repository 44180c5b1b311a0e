// SPDX-License-Identifier: MIT
#include "user/probe/exit_probe.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <pthread.h>

#include "bpf/exit_code.h"
#include "exit_code.skel.h"
#include "user/util/system.h"

/* One program for the process: many JVMs may end together, and each load reads all the BTF. */
static struct {
	pthread_mutex_t lock;
	int holders;
	int program;
} shared = { PTHREAD_MUTEX_INITIALIZER, 0, -1 };

static int load_program(void)
{
	size_t size;
	const void *bytes = exit_code_bpf__elf_bytes(&size);
	struct bpf_object *object = bpf_object__open_mem(bytes, size, NULL);
	int program = object && !bpf_object__load(object)
			      ? fcntl(bpf_program__fd(bpf_object__next_program(object, NULL)),
				      F_DUPFD_CLOEXEC, 0)
			      : -1;

	bpf_object__close(object);
	return program;
}

void exit_code_hold(void)
{
	pthread_mutex_lock(&shared.lock);
	shared.holders++;
	pthread_mutex_unlock(&shared.lock);
}

void exit_code_release(void)
{
	pthread_mutex_lock(&shared.lock);
	if (!--shared.holders)
		close_fd(&shared.program);
	pthread_mutex_unlock(&shared.lock);
}

static int shared_program(void)
{
	pthread_mutex_lock(&shared.lock);
	if (shared.program < 0)
		shared.program = load_program();

	int program = shared.program;

	pthread_mutex_unlock(&shared.lock);
	return program;
}

struct exit_code exit_code_read(int link)
{
	__u64 argument = link;
	struct bpf_test_run_opts run = {
		.sz = sizeof(run),
		.ctx_in = &argument,
		.ctx_size_in = sizeof(argument),
	};

	if (bpf_prog_test_run_opts(shared_program(), &run) || !(run.retval & JGC_EXIT_KNOWN))
		return (struct exit_code){ .wait_status = UNKNOWN };
	return (struct exit_code){ run.retval & JGC_EXIT_WAIT_STATUS,
				   run.retval & JGC_EXIT_OOM_VICTIM };
}
