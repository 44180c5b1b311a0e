// SPDX-License-Identifier: MIT
#include "user/collect/jvm_list.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/policy/release.h"
#include "user/heap/occupancy.h"
#include "user/heap/resident.h"
#include "user/hotspot/identity.h"
#include "user/linux/container.h"
#include "user/util/system.h"
#include "user/util/text.h"

static struct jvm_summary *add(struct jvm_list *jvm_list, struct jvm *jvm)
{
	if (jvm_list->count == jvm_list->room) {
		size_t room = 2 * jvm_list->room + 8;
		struct jvm **jvms = reallocarray(jvm_list->jvms, room, sizeof(struct jvm *));
		struct jvm_summary *rows = reallocarray(jvm_list->rows, room, sizeof(*rows));

		jvm_list->jvms = jvms ? jvms : jvm_list->jvms;
		jvm_list->rows = rows ? rows : jvm_list->rows;
		if (!jvms || !rows)
			return NULL;
		jvm_list->room = room;
	}
	jvm_list->jvms[jvm_list->count] = jvm;
	jvm_list->rows[jvm_list->count] = (struct jvm_summary){
		.unreadable = !jvm,
		.heap_used = UNKNOWN,
		.gc_ns = UNKNOWN,
	};
	return &jvm_list->rows[jvm_list->count++];
}

/* Of another user's process, only the name tells. */
static enum finding add_unreadable(struct jvm_list *jvm_list, pid_t pid)
{
	struct process process;
	struct process_stat stat;
	struct fault ignored;
	struct jvm_summary *row = NULL;

	if (!process_open(&process, pid, &ignored) && !process_stat(&process, &stat) &&
	    !strcmp(stat.name, "java"))
		row = add(jvm_list, NULL);
	if (row) {
		jvm_identity_init(&row->jvm);
		row->jvm.pid = pid;
		container_find(&row->jvm.place, &process);
	}
	process_close(&process);
	return FOUND_FOR_GOOD;
}

static enum finding offer(void *context, pid_t pid)
{
	struct jvm_list *jvm_list = context;
	struct fault ignored;
	struct jvm *jvm;

	for (size_t i = 0; i < jvm_list->count; i++)
		if (jvm_list->rows[i].jvm.pid == pid)
			return FOUND_FOR_GOOD;

	int error = jvm_open(&jvm, pid, DEPTH_COUNTERS, &ignored);

	if (error == -EACCES || error == -EPERM)
		return add_unreadable(jvm_list, pid);
	if (error)
		return error == -EAGAIN ? FOUND_LATER : FOUND_NOTHING;
	if (jvm->depth == DEPTH_COUNTERS && (release_has(jvm->facts.jdk, COUNTERS_GO_STALE) ||
					     !traits_of(&jvm->facts)->copies_young))
		jvm_deepen(jvm, DEPTH_TABLES, &ignored);

	struct jvm_summary *row = add(jvm_list, jvm);

	if (!row) {
		jvm_close(jvm);
		return FOUND_LATER;
	}
	row->jvm = jvm->facts;
	container_find(&row->jvm.place, &jvm->process);
	if (jvm_list->with_arguments)
		identity_command(jvm, row->command, sizeof(row->command));
	else
		TEXT_COPY(row->command, row->jvm.main);
	return FOUND_FOR_GOOD;
}

/* Returns whether it is still there. */
static bool update(struct jvm_summary *row, struct jvm *jvm)
{
	struct process other;
	struct process *process = jvm ? &jvm->process : &other;
	struct process_status status;
	struct process_stat stat = { 0 };
	struct occupancy occupancy;
	struct fault ignored;

	if (jvm) {
		perfdata_refresh(&jvm->counters);
		occupancy_read(&occupancy, jvm);
		row->heap_used = occupancy.used.heap;
		row->gc_ns = occupancy_gc_ns(jvm);
	} else if (!process_open(&other, (pid_t)row->jvm.pid, &ignored)) {
		process_stat(&other, &stat);
	}

	int64_t uptime_ns = jvm ? jvm_stamp(jvm, OBSERVED_JVM).uptime_ns : stat.age_ns;
	int64_t cpu_ns = process_cpu_ns(process);

	process_status(process, &status);
	row->resident =
		jvm ? resident_total(jvm, &status, occupancy.capacity.heap) : status.resident;
	row->cpu = known(cpu_ns) ? 100.0 * (double)(cpu_ns - row->cpu_ns) /
					   (double)max64(uptime_ns - row->uptime_ns, 1)
				 : NAN;
	row->cpu_ns = cpu_ns;
	row->uptime_ns = uptime_ns;
	row->time_ns = clock_ns(CLOCK_REALTIME);
	if (!jvm)
		process_close(&other);
	return known(status.resident);
}

int jvm_list_refresh(struct jvm_list *jvm_list, struct fault *fault)
{
	int error = jvm_discovery_scan(&jvm_list->host, offer, jvm_list, fault);
	size_t kept = 0;

	for (size_t i = 0; i < jvm_list->count; i++) {
		if (!update(&jvm_list->rows[i], jvm_list->jvms[i])) {
			jvm_close(jvm_list->jvms[i]);
			continue;
		}
		jvm_list->jvms[kept] = jvm_list->jvms[i];
		jvm_list->rows[kept++] = jvm_list->rows[i];
	}
	jvm_list->count = kept;
	return error;
}

void jvm_list_free(struct jvm_list *jvm_list)
{
	for (size_t i = 0; i < jvm_list->count; i++)
		jvm_close(jvm_list->jvms[i]);
	free(jvm_list->jvms);
	free(jvm_list->rows);
	jvm_discovery_free(&jvm_list->host);
	*jvm_list = (struct jvm_list){ 0 };
}
