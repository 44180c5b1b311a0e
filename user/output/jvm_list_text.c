// SPDX-License-Identifier: MIT
#include "user/output/jvm_list_text.h"

#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/output/json.h"

GETTER(collector_word, enum collector, pointer, collector_traits[*at].name)
GETTER(where, struct place, pointer, place_name(at))
GETTER(gc_percent, struct jvm_summary, real, percentage(at->gc_ns, at->uptime_ns))
GETTER(main_cell, struct jvm_summary, pointer, at->unreadable ? "(needs root)" : at->command)

const struct field jvm_summary_fields[] = {
	{ "pid", UNIT_ID, MEMBER(jvm_summary, jvm.pid), COLUMN("PID", 7, "as this host sees it") },
	{ NULL, UNIT_TEXT, MEMBER(jvm_summary, jvm.place.user), COLUMN("USER", -8, "its owner") },
	{ NULL, UNIT_TEXT, MEMBER(jvm_summary, jvm.place), where,
	  COLUMN("WHERE", -14, "its pod, container or systemd unit"), .stretch = 26 },
	{ "", UNIT_OBJECT, MEMBER(jvm_summary, jvm.place), .members = place_fields },
	{ "version", UNIT_TEXT, MEMBER(jvm_summary, jvm.version) },
	{ "jdk", UNIT_ID, MEMBER(jvm_summary, jvm.jdk), COLUMN("JDK", 3, "the release") },
	{ "collector", UNIT_WORD, MEMBER(jvm_summary, jvm.collector), collector_word,
	  COLUMN("COLLECTOR", -10, "its garbage collector") },
	{ "heap_used", UNIT_BYTES, MEMBER(jvm_summary, heap_used), COLUMN("HEAP", 5, "in use") },
	{ "max_heap", UNIT_BYTES, MEMBER(jvm_summary, jvm.max_heap),
	  COLUMN("MAX", 5, "the maximum heap size") },
	{ "resident", UNIT_BYTES, MEMBER(jvm_summary, resident),
	  COLUMN("RES", 5, "the process's resident memory"), .optional = true },
	{ "gc_ns", UNIT_NS, MEMBER(jvm_summary, gc_ns) },
	{ "gc_percent", UNIT_PERCENT, .get = gc_percent,
	  COLUMN("GC%", 5, "the share of its uptime spent in GC pauses") },
	{ "cpu", UNIT_PERCENT, MEMBER(jvm_summary, cpu),
	  COLUMN("CPU%", 5, "of one core: over its uptime, and in top over the interval") },
	{ NULL, UNIT_NS, MEMBER(jvm_summary, uptime_ns), COLUMN("UP", 5, "its uptime"),
	  .optional = true },
	{ "main", UNIT_TEXT, MEMBER(jvm_summary, jvm.main) },
	{ "command", UNIT_TEXT, MEMBER(jvm_summary, command) },
	{ NULL, UNIT_TEXT, .get = main_cell, COLUMN("MAIN", REST, "the main class or jar") },
	{ 0 },
};

void jvm_list_print(const struct page *page, bool json, const struct jvm_summary *rows,
		    size_t count)
{
	if (!json)
		table_heading(page, jvm_summary_fields);
	for (const struct jvm_summary *row = rows; row < rows + count; row++) {
		if (json)
			JSON_RECORD_AT(page->out, "process", row, jvm_summary_fields, row);
		else
			table_row(page, TONE_PLAIN, jvm_summary_fields, (struct row){ { row } });
	}
}
