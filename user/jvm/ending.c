// SPDX-License-Identifier: MIT
#include "user/jvm/ending.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "user/base/system.h"
#include "user/base/text.h"

/* Linux 6.15's struct pidfd_info, which keeps the status of a process that has been reaped. */
struct pidfd_info_v0 {
	uint64_t mask;
	uint64_t cgroup;
	uint32_t ids[11];
	int32_t status;
};

#define GET_INFO _IOWR(0xff, 11, struct pidfd_info_v0)
#define INFO_EXIT 8

struct oom_kills ending_oom_kills(const struct cgroup *cgroup)
{
	struct oom_kills kills = { cgroup ? cgroup_oom_kills(cgroup) : UNKNOWN, UNKNOWN };
	char text[8192];

	read_text(AT_FDCWD, "/proc/vmstat", text, sizeof(text));
	kills.on_host = text_number(text, "\noom_kill ");
	return kills;
}

static int64_t wait_status(const struct process *process)
{
	struct pidfd_info_v0 info = { .mask = INFO_EXIT };
	struct process_stat stat;

	if (!process_stat(process, &stat) && stat.state == 'Z' && known(stat.wait_status))
		return stat.wait_status;
	return !ioctl(process->pidfd, GET_INFO, &info) && info.mask & INFO_EXIT ? info.status
										: UNKNOWN;
}

struct ending ending_find(const struct process *process, const struct cgroup *cgroup,
			  struct oom_kills before)
{
	if (!process_ended(process))
		return (struct ending){ ENDING_RUNNING, UNKNOWN };

	int status = (int)wait_status(process);
	struct oom_kills now = ending_oom_kills(cgroup);
	bool was_killed = known(status) && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
	/* A container's group is removed soon after its end. The host's count is weaker evidence.
	 */
	bool has_struck = known(now.in_group) && known(before.in_group)
				  ? now.in_group > before.in_group
				  : was_killed && known_excess(now.on_host, before.on_host) > 0;

	if (has_struck && (was_killed || !known(status)))
		return (struct ending){ ENDING_OOM_KILLED, SIGKILL };
	if (!known(status))
		return (struct ending){ ENDING_GONE, UNKNOWN };
	return WIFSIGNALED(status) ? (struct ending){ ENDING_SIGNALLED, WTERMSIG(status) }
				   : (struct ending){ ENDING_EXITED, WEXITSTATUS(status) };
}
