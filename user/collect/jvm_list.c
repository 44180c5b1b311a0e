// SPDX-License-Identifier: MIT
#include "user/collect/jvm_list.h"

#include <math.h>
#include <string.h>

#include "model/policy/release.h"
#include "user/heap/occupancy.h"
#include "user/heap/resident.h"
#include "user/hotspot/identity.h"
#include "user/linux/container.h"
#include "user/util/system.h"
#include "user/util/text.h"

static struct jvm_summary *add(struct jvm_list *list, struct jvm *jvm)
{
	size_t needed = list->count + 1;

	list->rows = array_grow(list->rows, &list->capacity, needed, sizeof(*list->rows));
	if (list->capacity < needed || !ARRAY_RESERVE(&list->jvms, needed))
		return NULL;
	list->jvms.items[list->count] = jvm;
	list->rows[list->count] = (struct jvm_summary){
		.unreadable = !jvm,
		.heap_used = UNKNOWN,
		.gc_ns = UNKNOWN,
	};
	return &list->rows[list->count++];
}

/* Another user's process can only be recognised by its name. */
static enum next_offer add_unreadable(struct jvm_list *list, pid_t pid)
{
	struct process process;
	struct process_stat stat;
	struct fault ignored;
	struct jvm_summary *row = NULL;

	if (!process_open(&process, pid, &ignored) && !process_stat(&process, &stat) &&
	    !strcmp(stat.name, "java"))
		row = add(list, NULL);
	if (row) {
		jvm_identity_init(&row->jvm);
		row->jvm.pid = pid;
		container_find(&row->jvm.place, &process);
	}
	process_close(&process);
	return OFFER_NO_MORE;
}

static enum next_offer offer(void *context, pid_t pid)
{
	struct jvm_list *list = context;
	struct fault ignored;
	struct jvm *jvm;

	for (size_t i = 0; i < list->count; i++)
		if (list->rows[i].jvm.pid == pid)
			return OFFER_NO_MORE;

	int error = jvm_open(&jvm, pid, DEPTH_PERFDATA, &ignored);

	if (error == -EACCES || error == -EPERM)
		return add_unreadable(list, pid);
	if (error)
		return error == -EAGAIN ? OFFER_AT_NEXT_SCAN : OFFER_WHEN_CHANGED;
	if (jvm->depth == DEPTH_PERFDATA && (release_has(jvm->identity.jdk, COUNTERS_GO_STALE) ||
					     !traits_of(&jvm->identity)->copies_young))
		jvm_deepen(jvm, DEPTH_VMSTRUCTS, &ignored);

	struct jvm_summary *row = add(list, jvm);

	if (!row) {
		jvm_close(jvm);
		return OFFER_AT_NEXT_SCAN;
	}
	row->jvm = jvm->identity;
	container_find(&row->jvm.place, &jvm->process);
	if (list->with_arguments)
		identity_command(jvm, row->command, sizeof(row->command));
	else
		TEXT_COPY(row->command, row->jvm.main);
	return OFFER_NO_MORE;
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
		perfdata_refresh(&jvm->perfdata);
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

int jvm_list_refresh(struct jvm_list *list, struct fault *fault)
{
	int error = jvm_discovery_scan(&list->host, offer, list, fault);
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (!update(&list->rows[i], list->jvms.items[i])) {
			jvm_close(list->jvms.items[i]);
			continue;
		}
		list->jvms.items[kept] = list->jvms.items[i];
		list->rows[kept++] = list->rows[i];
	}
	list->count = kept;
	return error;
}

void jvm_list_free(struct jvm_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		jvm_close(list->jvms.items[i]);
	free(list->jvms.items);
	free(list->rows);
	jvm_discovery_free(&list->host);
	*list = (struct jvm_list){ 0 };
}
