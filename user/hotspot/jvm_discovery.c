// SPDX-License-Identifier: MIT
#include "user/hotspot/jvm_discovery.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/hash.h"
#include "user/linux/container.h"
#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/units.h"

/* The smallest JVM has the main thread, the VM thread, two for references and a timer. */
#define LEAST_THREADS 4
/* A program may exec a JVM that has as many threads as it had itself. */
#define SCANS_BETWEEN_OFFERS 600
/* A process can also come into view with no new pid, as when /proc is remounted. */
#define MOST_SCANS_UNLISTED 20

struct process_entry {
	UT_hash_handle hh;
	pid_t pid;
	ino_t inode; /* of its folder in /proc, which a later process of that pid does not share */
	nlink_t threads;
	enum next_offer finding;
	int64_t seen; /* in which scan */
};

static void scan_process(struct jvm_discovery *discovery, int proc, pid_t pid, ino_t inode,
			 enum next_offer (*offer)(void *context, pid_t pid), void *context)
{
	struct process_entry *entry;
	struct stat status;
	char path[32];

	/* The folder of tasks has a link for each, and two more. */
	snprintf(path, sizeof(path), "%d/task", pid);
	if (pid <= 0 || fstatat(proc, path, &status, 0) || status.st_nlink < LEAST_THREADS + 2)
		return;
	HASH_FIND_INT(discovery->entries, &pid, entry);
	if (!entry) {
		entry = calloc(1, sizeof(*entry));
		if (!entry)
			return;
		entry->pid = pid;
		HASH_ADD_INT(discovery->entries, pid, entry);
	}
	/* A program that embeds a JVM gains threads when it starts it. */
	bool is_new = entry->inode != inode;
	bool may_have_changed = entry->finding == OFFER_WHEN_CHANGED &&
				(status.st_nlink != entry->threads ||
				 (discovery->scans + pid) % SCANS_BETWEEN_OFFERS == 0);

	if (is_new || entry->finding != OFFER_AT_NEXT_SCAN)
		entry->threads = status.st_nlink;
	if (is_new || may_have_changed || entry->finding == OFFER_AT_NEXT_SCAN)
		entry->finding = offer(context, pid);
	entry->inode = inode;
	entry->seen = discovery->scans;
}

/*
 * Listing /proc is most of a scan's cost. No process or thread is new unless the kernel has given
 * out a pid, and one that was given out just before a listing may only show in the next.
 */
static bool needs_listing(struct jvm_discovery *discovery, int proc)
{
	char text[32];
	int64_t last_pid = read_text(proc, "sys/kernel/ns_last_pid", text, sizeof(text)) > 0
				   ? text_number(text, "")
				   : UNKNOWN;

	if (!known(last_pid) || last_pid != discovery->last_pid || discovery->scans == 1)
		discovery->new_pid_scan = discovery->scans;
	discovery->last_pid = last_pid;
	return discovery->scans <= discovery->new_pid_scan + 1 ||
	       discovery->scans % MOST_SCANS_UNLISTED == 0;
}

int jvm_discovery_scan(struct jvm_discovery *discovery,
		       enum next_offer (*offer)(void *context, pid_t pid), void *context,
		       struct fault *fault)
{
	DIR *proc = open_folder(AT_FDCWD, "/proc");
	struct process_entry *entry;
	struct process_entry *next;

	if (!proc)
		return fail(fault, errno, "cannot list /proc: %s", strerror(errno));
	discovery->scans++;
	if (needs_listing(discovery, dirfd(proc))) {
		for (struct dirent *folder; (folder = readdir(proc));)
			scan_process(discovery, dirfd(proc), (pid_t)parse_count(folder->d_name),
				     folder->d_ino, offer, context);
	} else {
		for (entry = discovery->entries; entry; entry = entry->hh.next)
			scan_process(discovery, dirfd(proc), entry->pid, entry->inode, offer,
				     context);
	}
	closedir(proc);
	HASH_ITER(hh, discovery->entries, entry, next) {
		if (entry->seen != discovery->scans) {
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
			HASH_DEL(discovery->entries, entry);
			free(entry);
		}
	}
	return 0;
}

void jvm_discovery_free(struct jvm_discovery *discovery)
{
	HASH_FREE_ALL(discovery->entries); /* NOLINT(clang-analyzer-unix.Malloc) */
}

bool jvm_discovery_is_pod(const struct place *place, const char *wanted)
{
	char name[sizeof(*place)];
	int length = snprintf(name, sizeof(name), "%s/%s", place->namespace, place->pod);

	if (!place->pod[0] || strncmp(wanted, name, length) != 0)
		return false;
	return !wanted[length] ||
	       (wanted[length] == '/' && !strcmp(wanted + length + 1, place->container));
}

struct pod_search {
	const char *wanted;
	pid_t pids[2];
	int count;
};

static enum next_offer check_pod(void *context, pid_t pid)
{
	struct pod_search *search = context;
	struct process process;
	struct mappings mappings;
	struct place place;
	struct fault ignored;

	if (!process_open(&process, pid, &ignored)) {
		container_find(&place, &process);
		if (jvm_discovery_is_pod(&place, search->wanted) &&
		    !libjvm_find(&mappings, &process, &ignored))
			search->pids[search->count++ > 0] = pid;
	}
	process_close(&process);
	return OFFER_NO_MORE;
}

int jvm_discovery_find_pod(const char *wanted, pid_t *pid, struct fault *fault)
{
	struct pod_search search = { wanted };
	struct jvm_discovery discovery = { 0 };
	int error = jvm_discovery_scan(&discovery, check_pod, &search, fault);

	jvm_discovery_free(&discovery);
	*pid = search.pids[0];
	if (!error && !search.count)
		return fail(
			fault, ESRCH,
			"no JVM of pod %s is visible here: `sudo jgctop ps` on its node lists them",
			wanted);
	if (!error && search.count > 1)
		return fail(fault, EINVAL,
			    "pod %s has %d JVMs, such as %d and %d: add /CONTAINER, or give a pid",
			    wanted, search.count, search.pids[0], search.pids[1]);
	return error;
}
