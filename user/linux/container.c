// SPDX-License-Identifier: MIT
#include "user/linux/container.h"

#include <glob.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "user/util/system.h"
#include "user/util/text.h"

#define HEX "0123456789abcdef"
#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12
#define POD_UID_LENGTH 36

struct cgroup_ids {
	char container[CONTAINER_ID_LENGTH + 1];
	char pod[POD_UID_LENGTH + 1];
};

/* One name on a cgroup's path. Runtimes wrap ids as docker-ID.scope or kubepods-podUID.slice. */
static void take_name(struct place *place, struct cgroup_ids *ids, const char *name)
{
	const char *dash = strrchr(name, '-');
	const char *id = dash ? dash + 1 : name;
	const char *pod = text_starts(name, "pod") ? name : id;
	/* A static pod's id has no dashes. */
	size_t pod_length = text_starts(pod, "pod") ? strspn(pod + 3, HEX "-_") : 0;

	if (strspn(id, HEX) == CONTAINER_ID_LENGTH)
		TEXT_COPY(ids->container, id);
	if (pod_length >= POD_UID_LENGTH - 4 && pod_length <= POD_UID_LENGTH) {
		text_copy(ids->pod, pod_length + 1, pod + 3);
		for (char *at = ids->pod; (at = strchr(at, '_'));)
			*at = '-';
	}
	if (text_starts(name, "lxc.payload."))
		TEXT_COPY(place->container, name + strlen("lxc.payload."));
	if (text_ends(name, ".service") && !text_starts(name, "user@"))
		TEXT_COPY(place->unit, name);
}

/* Finds the first file with that ending, and splits the rest of its name at underscores. */
static bool find_names(const char *logs, const char *folder, const char *ending,
		       char names[3][NAME_MAX + 1])
{
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/%s/*%s", logs, folder, ending);
	if (glob(pattern, 0, NULL, &found))
		return false;

	char *name = strrchr(found.gl_pathv[0], '/') + 1;

	name[strlen(name) - strlen(ending)] = 0;
	for (int i = 0; i < 3; i++)
		TEXT_COPY(names[i], name ? strsep(&name, "_") : "");
	globfree(&found);
	return true;
}

/* The kubelet keeps pods/NAMESPACE_POD_UID, and containers/POD_NAMESPACE_CONTAINER-ID.log. */
static void read_kubelet_names(struct place *place, const struct cgroup_ids *ids, const char *logs)
{
	char ending[96];
	char names[3][NAME_MAX + 1];

	TEXT_COPY(place->pod, ids->pod);
	snprintf(ending, sizeof(ending), "_%s", ids->pod);
	if (find_names(logs, "pods", ending, names)) {
		TEXT_COPY(place->namespace, names[0]);
		TEXT_COPY(place->pod, names[1]);
	}
	snprintf(ending, sizeof(ending), "-%s.log", ids->container);
	if (find_names(logs, "containers", ending, names)) {
		TEXT_COPY(place->pod, names[0]);
		TEXT_COPY(place->namespace, names[1]);
		TEXT_COPY(place->container, names[2]);
	}
}

void container_from_groups(struct place *place, const char *groups, const char *logs)
{
	struct cgroup_ids ids = { "", "" };
	char name[NAME_MAX + 1];

	for (const char *at = groups; (at = strchr(at, '/'));) {
		at++;
		text_copy(name, min64(strcspn(at, "/\n") + 1, sizeof(name)), at);
		take_name(place, &ids, name);
	}
	if (ids.container[0])
		text_copy(place->container, SHORT_ID_LENGTH + 1, ids.container);
	if (ids.pod[0])
		read_kubelet_names(place, &ids, logs);
	/* Some controllers leave a container in its runtime's own unit. */
	if (place->container[0] || place->pod[0])
		place->unit[0] = 0;
}

void container_find(struct place *place, const struct process *process)
{
	char groups[4 * PATH_MAX];
	struct process_status status;
	struct passwd entry;
	struct passwd *found = NULL;

	*place = (struct place){ "" };
	process_status(process, &status);
	if (known(status.uid) &&
	    !getpwuid_r((uid_t)status.uid, &entry, groups, sizeof(groups), &found) && found)
		TEXT_COPY(place->user, found->pw_name);
	else if (known(status.uid))
		snprintf(place->user, sizeof(place->user), "%u", (uid_t)status.uid);
	read_text(process->directory, "cgroup", groups, sizeof(groups));
	container_from_groups(place, groups, "/var/log");
}
