// SPDX-License-Identifier: MIT
#include "user/linux/exit_status.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "user/util/system.h"
#include "user/util/text.h"

/* Linux 6.15's struct pidfd_info, which keeps the status of a process that has been reaped. */
struct pidfd_info_v0 {
	uint64_t mask;
	uint64_t cgroup;
	uint32_t ids[11];
	int32_t status;
};

#define GET_INFO _IOWR(0xff, 11, struct pidfd_info_v0)
#define INFO_EXIT 8

struct oom_kills exit_status_oom_kills(const struct cgroup *cgroup)
{
	char text[8192];

	read_text(AT_FDCWD, "/proc/vmstat", text, sizeof(text));
	return (struct oom_kills){ cgroup ? cgroup_oom_kills(cgroup) : UNKNOWN,
				   text_number(text, "\noom_kill ") };
}

int64_t exit_status_read(const struct process *process)
{
	struct pidfd_info_v0 info = { .mask = INFO_EXIT };
	struct process_stat stat;

	if (!process_stat(process, &stat) && stat.state == 'Z' && known(stat.wait_status))
		return stat.wait_status;
	return !ioctl(process->pidfd, GET_INFO, &info) && info.mask & INFO_EXIT ? info.status
										: UNKNOWN;
}

bool exit_status_may_be_kill(int64_t wait_status)
{
	return !known(wait_status) || wait_status == SIGKILL;
}

bool exit_status_oom_kills_rose(const struct cgroup *cgroup, struct oom_kills before,
				int64_t wait_status)
{
	struct oom_kills now = exit_status_oom_kills(cgroup);

	/* A container's cgroup is removed soon after it ends. Then use the host's count. */
	return known(now.in_group) && known(before.in_group)
		       ? now.in_group > before.in_group
		       : known(wait_status) && known_excess(now.on_host, before.on_host) > 0;
}

struct ending exit_status_of(struct exit_code code)
{
	int status = (int)code.wait_status;

	if (code.is_oom_victim && exit_status_may_be_kill(status))
		return (struct ending){ ENDING_OOM_KILLED, SIGKILL };
	if (!known(status))
		return (struct ending){ ENDING_GONE, UNKNOWN };
	return WIFSIGNALED(status) ? (struct ending){ ENDING_SIGNALLED, WTERMSIG(status) }
				   : (struct ending){ ENDING_EXITED, WEXITSTATUS(status) };
}
