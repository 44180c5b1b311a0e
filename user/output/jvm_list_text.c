// SPDX-License-Identifier: MIT
#include "user/output/jvm_list_text.h"

#include <math.h>

#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/output/json.h"

GETTER(collector_word, enum collector, pointer, collector_name(*at))
GETTER(where, struct place, pointer,
       at->pod[0]	  ? at->pod
       : at->container[0] ? at->container
			  : at->unit)
GETTER(gc_percent, struct overview, real,
       known(at->gc_ns) && at->uptime_ns > 0 ? 100.0 * (double)at->gc_ns / (double)at->uptime_ns
					     : NAN)
GETTER(main_cell, struct overview, pointer, at->unreadable ? "(needs root)" : at->command)

const struct field overview_fields[] = {
	{ "pid", UNIT_ID, MEMBER(overview, jvm.pid), COLUMN("PID", 7, "as this host sees it") },
	{ NULL, UNIT_TEXT, MEMBER(overview, jvm.place.user), COLUMN("USER", -8, "its owner") },
	{ NULL, UNIT_TEXT, MEMBER(overview, jvm.place), where,
	  COLUMN("WHERE", -14, "its pod, container or systemd unit"), .stretch = 26 },
	{ "", UNIT_OBJECT, MEMBER(overview, jvm.place), .members = place_fields },
	{ "version", UNIT_TEXT, MEMBER(overview, jvm.version) },
	{ "jdk", UNIT_ID, MEMBER(overview, jvm.jdk), COLUMN("JDK", 3, "the release") },
	{ "collector", UNIT_WORD, MEMBER(overview, jvm.collector), collector_word,
	  COLUMN("COLLECTOR", -10, "its garbage collector") },
	{ "heap_used", UNIT_BYTES, MEMBER(overview, heap_used), COLUMN("HEAP", 5, "in use") },
	{ "max_heap", UNIT_BYTES, MEMBER(overview, jvm.max_heap), COLUMN("MAX", 5, "its limit") },
	{ "resident", UNIT_BYTES, MEMBER(overview, resident),
	  COLUMN("RES", 5, "the process's resident memory"), .spare = true },
	{ "gc_ns", UNIT_NS, MEMBER(overview, gc_ns) },
	{ "gc_percent", UNIT_PERCENT, .get = gc_percent,
	  COLUMN("GC%", 5, "the share of its life spent in pauses") },
	{ "cpu", UNIT_PERCENT, MEMBER(overview, cpu),
	  COLUMN("CPU%", 5, "of one core: over its life, and in top over the interval") },
	{ NULL, UNIT_NS, MEMBER(overview, uptime_ns), COLUMN("UP", 5, "its age"), .spare = true },
	{ "main", UNIT_TEXT, MEMBER(overview, jvm.main) },
	{ "command", UNIT_TEXT, MEMBER(overview, command) },
	{ NULL, UNIT_TEXT, .get = main_cell, COLUMN("MAIN", REST, "the main class or jar") },
	{ 0 },
};

void overviews_print(const struct page *page, bool json, const struct overview *rows, size_t count)
{
	if (!json)
		table_heading(page, overview_fields);
	for (const struct overview *row = rows; row < rows + count; row++) {
		if (json)
			json_record(page->out, "process", row->time_ns, row->uptime_ns,
				    overview_fields, (struct row){ { row } });
		else
			table_row(page, TONE_PLAIN, overview_fields, (struct row){ { row } });
	}
}
