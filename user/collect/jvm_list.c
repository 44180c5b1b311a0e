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

static struct overview *add(struct roster *roster, struct jvm *jvm)
{
	if (roster->count == roster->room) {
		size_t room = 2 * roster->room + 8;
		struct jvm **jvms = reallocarray(roster->jvms, room, sizeof(struct jvm *));
		struct overview *rows = reallocarray(roster->rows, room, sizeof(*rows));

		roster->jvms = jvms ? jvms : roster->jvms;
		roster->rows = rows ? rows : roster->rows;
		if (!jvms || !rows)
			return NULL;
		roster->room = room;
	}
	roster->jvms[roster->count] = jvm;
	roster->rows[roster->count] = (struct overview){
		.unreadable = !jvm,
		.heap_used = UNKNOWN,
		.gc_ns = UNKNOWN,
	};
	return &roster->rows[roster->count++];
}

/* Of another user's process, only the name tells. */
static enum finding add_unreadable(struct roster *roster, pid_t pid)
{
	struct process process;
	struct process_stat stat;
	struct fault ignored;
	struct overview *row = NULL;

	if (!process_open(&process, pid, &ignored) && !process_stat(&process, &stat) &&
	    !strcmp(stat.name, "java"))
		row = add(roster, NULL);
	if (row) {
		jvm_facts_init(&row->jvm);
		row->jvm.pid = pid;
		place_find(&row->jvm.place, &process);
	}
	process_close(&process);
	return FOUND_FOR_GOOD;
}

static enum finding offer(void *context, pid_t pid)
{
	struct roster *roster = context;
	struct fault ignored;
	struct jvm *jvm;

	for (size_t i = 0; i < roster->count; i++)
		if (roster->rows[i].jvm.pid == pid)
			return FOUND_FOR_GOOD;

	int error = jvm_open(&jvm, pid, DEPTH_COUNTERS, &ignored);

	if (error == -EACCES || error == -EPERM)
		return add_unreadable(roster, pid);
	if (error)
		return error == -EAGAIN ? FOUND_LATER : FOUND_NOTHING;
	if (jvm->depth == DEPTH_COUNTERS && (release_has(jvm->facts.jdk, COUNTERS_GO_STALE) ||
					     !collector_is_modelled(jvm->facts.collector)))
		jvm_deepen(jvm, DEPTH_TABLES, &ignored);

	struct overview *row = add(roster, jvm);

	if (!row) {
		jvm_close(jvm);
		return FOUND_LATER;
	}
	row->jvm = jvm->facts;
	place_find(&row->jvm.place, &jvm->process);
	if (roster->with_arguments)
		facts_command(jvm, row->command, sizeof(row->command));
	else
		TEXT_COPY(row->command, row->jvm.main);
	return FOUND_FOR_GOOD;
}

/* Returns whether it is still there. */
static bool update(struct overview *row, struct jvm *jvm)
{
	struct process other;
	struct process *process = jvm ? &jvm->process : &other;
	struct process_status status;
	struct process_stat stat = { 0 };
	struct occupancy occupancy;
	struct fault ignored;

	if (jvm) {
		counters_refresh(&jvm->counters);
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

int roster_refresh(struct roster *roster, struct fault *fault)
{
	int error = host_scan(&roster->host, offer, roster, fault);
	size_t kept = 0;

	for (size_t i = 0; i < roster->count; i++) {
		if (!update(&roster->rows[i], roster->jvms[i])) {
			jvm_close(roster->jvms[i]);
			continue;
		}
		roster->jvms[kept] = roster->jvms[i];
		roster->rows[kept++] = roster->rows[i];
	}
	roster->count = kept;
	return error;
}

void roster_free(struct roster *roster)
{
	for (size_t i = 0; i < roster->count; i++)
		jvm_close(roster->jvms[i]);
	free(roster->jvms);
	free(roster->rows);
	host_free(&roster->host);
	*roster = (struct roster){ 0 };
}
