// SPDX-License-Identifier: MIT
#include "user/linux/cgroup.h"

#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "user/util/system.h"
#include "user/util/text.h"

#define MOST_GROUPS 4096

static bool list_contains(const char *list, size_t length, const char *word)
{
	char padded[256];
	char wanted[32];

	snprintf(padded, sizeof(padded), ",%.*s,", (int)length, list);
	snprintf(wanted, sizeof(wanted), ",%s,", word);
	return strstr(padded, wanted);
}

/* Lines of ID:CONTROLLERS:PATH. A v1 hierarchy with the controller takes precedence over v2. */
static void find_group(struct cgroup_folder *folder, const char *groups, const char *controller)
{
	for (const char *line = groups; (line = strchr(line, ':'));) {
		size_t length = strcspn(++line, ":\n");
		const char *path = line + length + (line[length] == ':');
		const char *end = strchrnul(path, '\n');

		if (length ? list_contains(line, length, controller) : !folder->path[0]) {
			text_copy(folder->path, min64(end - path + 1, sizeof(folder->path)), path);
			folder->is_v2 = !length;
		}
		line = end;
	}
}

/*
 * In a cgroup namespace, a path outside our own cgroup starts with "/..", which hides the names of
 * our ancestors. Find the folder by a glob with one wildcard for each hidden level.
 */
static void find_from_above(struct cgroup_folder *folder, const char *root, const char *mount)
{
	char pattern[2 * PATH_MAX] = "";
	const char *rest = folder->path;
	glob_t found;

	for (; text_starts(rest, "/..") && text_starts(root, "/.."); rest += 3)
		root += 3;
	TEXT_ADD(pattern, "%s", mount);
	for (; text_starts(root, "/.."); root += 3)
		TEXT_ADD(pattern, "/*");
	TEXT_ADD(pattern, "%s", rest);
	if (*root || text_starts(rest, "/..") ||
	    glob(pattern, GLOB_NOESCAPE | GLOB_ONLYDIR, NULL, &found))
		return;
	if (found.gl_pathc == 1) {
		TEXT_COPY(folder->path, found.gl_pathv[0]);
		folder->mount_length = strlen(mount);
	}
	globfree(&found);
}

/* ID PARENT DEVICE ROOT MOUNT OPTIONS... - TYPE SOURCE CONTROLLERS */
static void take_mount(struct cgroup_folder *folder, const char *line, const char *controller)
{
	char root[1024];
	char mount[1024];
	char path[sizeof(folder->path) + sizeof(mount)];
	const char *type = strstr(line, folder->is_v2 ? " - cgroup2 " : " - cgroup ");
	const char *options = strrchr(line, ' ');

	if (folder->mount_length || !type ||
	    sscanf(line, "%*s %*s %*s %1023s %1023s", root, mount) != 2 ||
	    !(folder->is_v2 || list_contains(options + 1, strcspn(options + 1, "\n"), controller)))
		return;

	size_t shared = strcmp(root, "/") ? strlen(root) : 0;

	if (text_starts(root, "/..") && text_starts(folder->path, "/..")) {
		find_from_above(folder, root, mount);
		return;
	}
	if (strncmp(folder->path, root, shared) != 0 || !strchr("/", folder->path[shared]) ||
	    text_starts(folder->path + shared, "/.."))
		return;
	snprintf(path, sizeof(path), "%s%s", mount, folder->path + shared);
	TEXT_COPY(folder->path, path);
	folder->mount_length = strlen(mount);
}

void cgroup_locate(struct cgroup *cgroup, const char *groups, FILE *mounts)
{
	char *line = NULL;
	size_t size = 0;

	memset(cgroup, 0, sizeof(*cgroup));
	find_group(&cgroup->memory, groups, "memory");
	find_group(&cgroup->cpu, groups, "cpu");
	while (mounts && getline(&line, &size, mounts) > 0) {
		take_mount(&cgroup->memory, line, "memory");
		take_mount(&cgroup->cpu, line, "cpu");
	}
	free(line);
}

void cgroup_open(struct cgroup *cgroup, const struct process *process)
{
	char groups[4 * PATH_MAX];
	FILE *mounts = fopen("/proc/self/mountinfo", "re");

	read_text(process->directory, "cgroup", groups, sizeof(groups));
	cgroup_locate(cgroup, groups, mounts);
	if (mounts)
		fclose(mounts);
}

/* One group on the way from the process's own to the root. */
struct level {
	const struct cgroup_folder *folder;
	size_t length; /* of its path */
	char text[4096];
};

static struct level own_level(const struct cgroup_folder *folder)
{
	return (struct level){ folder, folder->mount_length ? strlen(folder->path) : 0 };
}

static void go_up(struct level *level)
{
	const char *path = level->folder->path;
	const char *slash = memrchr(path, '/', level->length);

	level->length =
		slash && (size_t)(slash - path) >= level->folder->mount_length ? slash - path : 0;
}

static const char *read_file(struct level *level, const char *in_v1, const char *in_v2)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "%.*s/%s", (int)level->length, level->folder->path,
		 level->folder->is_v2 ? in_v2 : in_v1);
	read_text(AT_FDCWD, path, level->text, sizeof(level->text));
	return level->text;
}

static int64_t memory_limit(struct level *level)
{
	return text_number(read_file(level, "memory.limit_in_bytes", "memory.max"), "");
}

static int64_t memory_charged(struct level *level)
{
	return text_number(read_file(level, "memory.usage_in_bytes", "memory.current"), "");
}

/* Moves up to the level with the lowest limit, and returns that; without any, it stays. */
static int64_t find_memory_limit(struct level *level)
{
	size_t length = level->length;
	int64_t lowest = UNKNOWN;

	for (; level->length; go_up(level)) {
		int64_t limit = memory_limit(level);

		if (!known(limit) || limit >= known_or(lowest, INT64_MAX))
			continue;
		lowest = limit;
		length = level->length;
	}
	level->length = length;
	return lowest;
}

static void read_memory(const struct cgroup_folder *folder, struct limits *limits)
{
	struct level level = own_level(folder);

	limits->memory_limit = find_memory_limit(&level);
	if (known(limits->memory_limit))
		limits->memory_charged = memory_charged(&level);
}

/* A line of the memory.stat that was read last. */
static int64_t stat_number(const struct level *level, const char *name)
{
	char key[32];

	snprintf(key, sizeof(key), "\n%s ", name);
	return text_number(level->text, text_starts(level->text, key + 1) ? key + 1 : key);
}

static int64_t read_kernel_memory(struct level *level)
{
	/* Before Linux 5.18, there is no total. */
	static const char *const pieces[] = { "kernel_stack", "pagetables", "percpu", "slab" };
	int64_t total = UNKNOWN;

	if (!level->folder->is_v2)
		return text_number(read_file(level, "memory.kmem.usage_in_bytes", NULL), "");
	for (size_t i = 0; i < COUNT(pieces); i++)
		add_known(&total, stat_number(level, pieces[i]));
	total = known_or(stat_number(level, "kernel"), total);
	add_known(&total, stat_number(level, "sock"));
	return total;
}

static int64_t count_lines(const char *folder, const char *name)
{
	char path[PATH_MAX + 32];
	int64_t lines = 0;

	snprintf(path, sizeof(path), "%s/%s", folder, name);

	FILE *file = fopen(path, "re");

	if (!file)
		return UNKNOWN;
	for (int letter; (letter = getc_unlocked(file)) != EOF;)
		lines += letter == '\n';
	fclose(file);
	return lines;
}

/* In a group and all below it. */
static int64_t count_processes(const struct level *level)
{
	char path[PATH_MAX];
	int64_t total = UNKNOWN;
	int groups = 0;

	text_copy(path, level->length + 1, level->folder->path);

	FTS *tree = fts_open((char *[]){ path, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	if (!tree)
		return UNKNOWN;
	for (const FTSENT *entry; groups < MOST_GROUPS && (entry = fts_read(tree));) {
		if (entry->fts_info != FTS_D)
			continue;
		add_known(&total, count_lines(entry->fts_path, "cgroup.procs"));
		groups++;
	}
	fts_close(tree);
	return groups < MOST_GROUPS ? total : UNKNOWN;
}

void cgroup_read_memory(const struct cgroup *cgroup, bool is_whole,
			struct container_memory *container)
{
	struct level level = own_level(&cgroup->memory);
	bool is_v2 = cgroup->memory.is_v2;

	container->limit = find_memory_limit(&level);
	if (!level.length || !(is_whole || known(container->limit)))
		return;
	container->charged = memory_charged(&level);
	read_file(&level, "memory.stat", "memory.stat");
	container->anonymous = stat_number(&level, is_v2 ? "anon" : "total_rss");
	container->tmpfs = stat_number(&level, is_v2 ? "shmem" : "total_shmem");
	container->page_cache =
		known_excess(stat_number(&level, is_v2 ? "file" : "total_cache"), container->tmpfs);
	container->kernel = read_kernel_memory(&level);
	if (is_whole)
		container->other_processes = known_excess(count_processes(&level), 1);
}

static void read_cpu(const struct cgroup_folder *folder, struct limits *limits)
{
	for (struct level level = own_level(folder); level.length; go_up(&level)) {
		int64_t quota = text_number(read_file(&level, "cpu.cfs_quota_us", "cpu.max"), "");

		if (!known(quota))
			continue;

		int64_t period = text_number(read_file(&level, "cpu.cfs_period_us", "cpu.max"),
					     folder->is_v2 ? " " : "");
		double cpus = (double)quota / (double)period;

		if (period <= 0 || cpus >= limits->cpu_quota)
			continue;

		const char *stat = read_file(&level, "cpu.stat", "cpu.stat");

		limits->cpu_quota = cpus;
		limits->periods = text_number(stat, "nr_periods ");
		limits->throttled_periods = text_number(stat, "nr_throttled ");
		limits->throttled_ns =
			known_or(text_number(stat, "throttled_time "),
				 known_product(text_number(stat, "throttled_usec "), MICROSECOND));
	}
}

int64_t cgroup_spare_memory(const struct cgroup *cgroup)
{
	const char *key = cgroup->memory.is_v2 ? "\ninactive_file " : "\ntotal_inactive_file ";
	int64_t least = UNKNOWN;

	for (struct level level = own_level(&cgroup->memory); level.length; go_up(&level)) {
		int64_t limit = memory_limit(&level);

		if (!known(limit))
			continue;

		int64_t cache = text_number(read_file(&level, "memory.stat", "memory.stat"), key);
		int64_t spare = known_excess(limit + known_or(cache, 0), memory_charged(&level));

		least = known(least) ? min64(least, known_or(spare, least)) : spare;
	}
	return least;
}

int64_t cgroup_oom_kills(const struct cgroup *cgroup)
{
	struct level level = own_level(&cgroup->memory);

	return level.length ? text_number(read_file(&level, "memory.oom_control", "memory.events"),
					  "\noom_kill ")
			    : UNKNOWN;
}

void cgroup_read(const struct cgroup *cgroup, struct limits *limits)
{
	*limits = no_limits;
	limits->oom_kills = cgroup_oom_kills(cgroup);
	read_memory(&cgroup->memory, limits);
	read_cpu(&cgroup->cpu, limits);
}
