// SPDX-License-Identifier: MIT
#include "user/daemon/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "model/number.h"
#include "user/daemon/clients.h"
#include "user/util/system.h"

#define LEAST_CLIENTS 4
/* For a sample or a dump, by each JVM's thread, by the scan, and by the thread that attaches. */
#define BRIEFLY_OPEN 2
/* ".", "..", and the descriptor of the listing itself. */
#define EXTRA_ENTRIES 3

int64_t descriptors_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur < INT32_MAX ? (int64_t)limit.rlim_cur : INT32_MAX;
}

int64_t descriptors_open(void)
{
	DIR *folder = open_folder(AT_FDCWD, "/proc/self/fd");
	int64_t entries = 0;

	if (!folder)
		return descriptors_limit();
	while (readdir(folder))
		entries++;
	closedir(folder);
	return entries - EXTRA_ENTRIES;
}

int descriptors_for_clients(int64_t limit)
{
	return (int)min64(max64(limit / 16, LEAST_CLIENTS), MOST_CLIENTS);
}

bool descriptors_suffice(const struct descriptors *now, int64_t more_jvms)
{
	int64_t reserve =
		descriptors_for_clients(now->limit) + BRIEFLY_OPEN * (now->jvms + more_jvms + 2);
	int64_t held = max64(now->open - now->clients - now->own, 0);
	int64_t each = now->jvms ? round_up(held, now->jvms) / now->jvms : 0;

	return now->own + held + more_jvms * each + reserve <= now->limit;
}
