// SPDX-License-Identifier: MIT
#include "user/collect/jstat_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "model/policy/release.h"
#include "user/heap/occupancy.h"
#include "user/hotspot/identity.h"
#include "user/util/system.h"

#define EDEN_USED "sun.gc.generation.0.space.0.used"

static struct counters *counters_of(struct gauges *gauges)
{
	return gauges->jvm ? &gauges->jvm->counters : &gauges->saved;
}

static bool eden_goes_stale(const struct jvm *jvm)
{
	return release_has(jvm->facts.jdk, COUNTERS_GO_STALE) &&
	       jvm->facts.collector < COLLECTOR_G1;
}

int gauges_open_jvm(struct gauges *gauges, pid_t pid, struct fault *fault)
{
	struct fault ignored;

	*gauges = (struct gauges){ .saved.file = -1 };

	int error = jvm_open_started(&gauges->jvm, pid, DEPTH_COUNTERS, fault);

	if (error)
		return error;
	if (gauges->jvm->depth == DEPTH_COUNTERS && eden_goes_stale(gauges->jvm))
		jvm_deepen(gauges->jvm, DEPTH_TABLES, &ignored);
	if (!gauges->jvm->counters.count)
		return fail(
			fault, ENOTSUP,
			"JVM %d keeps no counters (-XX:-UsePerfData): `jgctop top %d` needs none",
			pid, pid);
	gauges->jdk = gauges->jvm->facts.jdk;
	return 0;
}

int gauges_open_file(struct gauges *gauges, const char *path, struct fault *fault)
{
	int fd = open_regular(AT_FDCWD, path, 0);

	*gauges = (struct gauges){ .saved.file = fd };
	if (fd < 0 && fd != -EINVAL)
		return fail(fault, -fd, "cannot read %s: %s", path, strerror(-fd));
	if (fd < 0 || counters_refresh(&gauges->saved) || !gauges->saved.count)
		return fail(fault, EINVAL,
			    "%s is not a whole file of HotSpot's counters (hsperfdata)", path);
	gauges->jdk = facts_release(&gauges->saved);
	return 0;
}

void gauges_close(struct gauges *gauges)
{
	jvm_close(gauges->jvm);
	counters_free(&gauges->saved);
}

bool gauges_refresh(struct gauges *gauges)
{
	struct counters *counters = counters_of(gauges);
	struct occupancy occupancy;

	if (counters_refresh(counters) || (gauges->jvm && process_ended(&gauges->jvm->process)))
		return false;

	int64_t began_ns = counters_number(counters, "sun.rt.createVmBeginTime");

	gauges->time_ns = clock_ns(CLOCK_REALTIME);
	began_ns = known(began_ns) && began_ns <= gauges->time_ns / MILLISECOND
			   ? began_ns * MILLISECOND
			   : UNKNOWN;
	gauges->uptime_ns = known_or(
		occupancy_ticks_ns(counters, counters_number(counters, "sun.os.hrt.ticks")),
		known_excess(gauges->time_ns, began_ns));
	gauges->eden = UNKNOWN;
	if (gauges->jvm && eden_goes_stale(gauges->jvm)) {
		occupancy_read(&occupancy, gauges->jvm);
		gauges->eden = occupancy.used.eden;
	}
	return true;
}

int64_t gauges_number(void *gauges, const char *name)
{
	int64_t eden = ((struct gauges *)gauges)->eden;

	return known(eden) && !strcmp(name, EDEN_USED) ? eden
						       : counters_number(counters_of(gauges), name);
}

bool gauges_text(void *gauges, const char *name, char *to, size_t size)
{
	return counters_text(counters_of(gauges), name, to, size);
}
