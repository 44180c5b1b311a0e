// SPDX-License-Identifier: MIT
#include "user/collect/jstat_reader.h"

#include <fcntl.h>
#include <string.h>

#include "model/policy/release.h"
#include "user/heap/occupancy.h"
#include "user/hotspot/identity.h"
#include "user/util/system.h"

#define EDEN_USED "sun.gc.generation.0.space.0.used"

static struct perfdata *perfdata_of(struct jstat_reader *reader)
{
	return reader->jvm ? &reader->jvm->perfdata : &reader->saved;
}

static bool eden_goes_stale(const struct jvm *jvm)
{
	const struct collector_traits *traits = traits_of(&jvm->identity);

	return release_has(jvm->identity.jdk, COUNTERS_GO_STALE) &&
	       (traits->has_fixed_generations || !traits->name);
}

int jstat_reader_open_jvm(struct jstat_reader *reader, pid_t pid, struct fault *fault)
{
	struct fault ignored;

	*reader = (struct jstat_reader){ .saved.file = -1 };

	int error = jvm_open_started(&reader->jvm, pid, DEPTH_PERFDATA, fault);

	if (error)
		return error;
	if (reader->jvm->depth == DEPTH_PERFDATA && eden_goes_stale(reader->jvm))
		jvm_deepen(reader->jvm, DEPTH_VMSTRUCTS, &ignored);
	if (!reader->jvm->perfdata.count)
		return fail(
			fault, ENOTSUP,
			"JVM %d keeps no counters (-XX:-UsePerfData): `jgctop top %d` needs none",
			pid, pid);
	reader->jdk = reader->jvm->identity.jdk;
	return 0;
}

int jstat_reader_open_file(struct jstat_reader *reader, const char *path, struct fault *fault)
{
	int fd = open_regular(AT_FDCWD, path, 0);

	*reader = (struct jstat_reader){ .saved.file = fd };
	if (fd < 0 && fd != -EINVAL)
		return fail(fault, -fd, "cannot read %s: %s", path, strerror(-fd));
	if (fd < 0 || perfdata_refresh(&reader->saved) || !reader->saved.count)
		return fail(fault, EINVAL,
			    "%s is not a whole file of HotSpot's counters (hsperfdata)", path);
	reader->jdk = identity_release(&reader->saved);
	return 0;
}

void jstat_reader_close(struct jstat_reader *reader)
{
	jvm_close(reader->jvm);
	perfdata_free(&reader->saved);
}

bool jstat_reader_refresh(struct jstat_reader *reader)
{
	struct perfdata *counters = perfdata_of(reader);
	struct occupancy occupancy;

	if (perfdata_refresh(counters) || (reader->jvm && process_ended(&reader->jvm->process)))
		return false;

	int64_t began_ns = perfdata_number(counters, "sun.rt.createVmBeginTime");

	reader->time_ns = clock_ns(CLOCK_REALTIME);
	began_ns = known(began_ns) && began_ns <= reader->time_ns / MILLISECOND
			   ? began_ns * MILLISECOND
			   : UNKNOWN;
	reader->uptime_ns = known_or(
		occupancy_ticks_ns(counters, perfdata_number(counters, "sun.os.hrt.ticks")),
		known_excess(reader->time_ns, began_ns));
	reader->eden = UNKNOWN;
	if (reader->jvm && eden_goes_stale(reader->jvm)) {
		occupancy_read(&occupancy, reader->jvm);
		reader->eden = occupancy.used.eden;
	}
	return true;
}

int64_t jstat_reader_number(void *reader, const char *name)
{
	int64_t eden = ((struct jstat_reader *)reader)->eden;

	return known(eden) && !strcmp(name, EDEN_USED) ? eden
						       : perfdata_number(perfdata_of(reader), name);
}

bool jstat_reader_text(void *reader, const char *name, char *to, size_t size)
{
	return perfdata_text(perfdata_of(reader), name, to, size);
}
