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

int jstat_reader_open_jvm(struct jstat_reader *reader, struct jvm *jvm, struct fault *fault)
{
	struct fault ignored;

	*reader = (struct jstat_reader){ jvm, .saved.file = -1 };
	if (jvm->depth == DEPTH_PERFDATA && eden_goes_stale(jvm))
		jvm_deepen(jvm, DEPTH_VMSTRUCTS, &ignored);
	if (!jvm->perfdata.count && !jvm->core)
		return fail(
			fault, ENOTSUP,
			"JVM %s keeps no counters (-XX:-UsePerfData): `jgctop top %s` needs none",
			jvm->name, jvm->name);
	reader->jdk = jvm->identity.jdk;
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

static void read_clock(struct jstat_reader *reader, const struct perfdata *counters)
{
	int64_t began_ns = perfdata_number(counters, "sun.rt.createVmBeginTime");

	reader->time_ns = clock_ns(CLOCK_REALTIME);
	began_ns = known(began_ns) && began_ns <= reader->time_ns / MILLISECOND
			   ? began_ns * MILLISECOND
			   : UNKNOWN;
	reader->uptime_ns =
		known_or(perfdata_ticks_ns(counters, perfdata_number(counters, "sun.os.hrt.ticks")),
			 known_excess(reader->time_ns, began_ns));
}

bool jstat_reader_refresh(struct jstat_reader *reader)
{
	struct perfdata *counters = perfdata_of(reader);
	const struct jvm *jvm = reader->jvm;

	if (jvm && jvm->core) {
		reader->time_ns = jvm->dumped_ns;
		reader->uptime_ns = jvm->dumped_uptime_ns;
	} else if (perfdata_refresh(counters) || (jvm && process_ended(&jvm->process))) {
		return false;
	} else {
		read_clock(reader, counters);
	}
	reader->occupancy = (struct occupancy){ unknown_spaces, unknown_spaces, unknown_spaces };
	if (jvm && (eden_goes_stale(jvm) || !counters->count))
		occupancy_read(&reader->occupancy, jvm);
	return true;
}

/* The counters that the spaces can stand in for. */
static int64_t from_spaces(const struct occupancy *occupancy, const char *name)
{
	const struct {
		const char *name;
		int64_t value;
	} sizes[] = {
		{ EDEN_USED, occupancy->used.eden },
		{ "sun.gc.generation.0.space.0.capacity", occupancy->capacity.eden },
		{ "sun.gc.generation.1.space.0.used", occupancy->used.old },
		{ "sun.gc.generation.1.space.0.capacity", occupancy->capacity.old },
		{ "sun.gc.metaspace.used", occupancy->used.metaspace },
		{ "sun.gc.metaspace.capacity", occupancy->capacity.metaspace },
	};

	for (size_t i = 0; i < COUNT(sizes); i++)
		if (!strcmp(name, sizes[i].name))
			return sizes[i].value;
	return UNKNOWN;
}

int64_t jstat_reader_number(void *reader, const char *name)
{
	const struct occupancy *occupancy = &((struct jstat_reader *)reader)->occupancy;

	if (!perfdata_of(reader)->count)
		return from_spaces(occupancy, name);
	return known(occupancy->used.eden) && !strcmp(name, EDEN_USED)
		       ? occupancy->used.eden
		       : perfdata_number(perfdata_of(reader), name);
}

bool jstat_reader_text(void *reader, const char *name, char *to, size_t size)
{
	return perfdata_text(perfdata_of(reader), name, to, size);
}
