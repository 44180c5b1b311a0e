// SPDX-License-Identifier: MIT
#include "user/output/heap_json.h"

#include "user/output/field_macros.h"
#include "user/output/json.h"

#define TOTAL(member) MEMBER(heap_totals, member)
#define HOLDER(member) MEMBER(holder, member)

GETTER(is_exact, enum heap_quality, number, *at == HEAP_EXACT)
GETTER(is_partial, enum heap_quality, number, *at == HEAP_PARTIAL)
GETTER(interval, struct heap_report, number, heap_report_interval_ns(at))
GETTER(growth, struct heap_report, number, heap_report_growth(at))

static const struct field total_fields[] = {
	{ "objects", UNIT_COUNT, TOTAL(reachable.objects) },
	{ "bytes", UNIT_BYTES, TOTAL(reachable.bytes) },
	{ "weak_objects", UNIT_COUNT, TOTAL(weak.objects) },
	{ "weak_bytes", UNIT_BYTES, TOTAL(weak.bytes) },
	{ "soft_bytes", UNIT_BYTES, TOTAL(soft_bytes) },
	{ "finalizable_objects", UNIT_COUNT, TOTAL(finalizable.objects) },
	{ "finalizable_bytes", UNIT_BYTES, TOTAL(finalizable.bytes) },
	{ "unreachable_bytes", UNIT_BYTES, TOTAL(unreachable_bytes) },
	{ "used", UNIT_BYTES, TOTAL(reading.used) },
	{ "growth", UNIT_GROWTH, .part = 1, .get = growth },
	{ "interval_ns", UNIT_NS, .part = 1, .get = interval },
	{ "exact", UNIT_BOOL, TOTAL(reading.quality), is_exact },
	{ "partial", UNIT_BOOL, TOTAL(reading.quality), is_partial },
	{ "why", UNIT_TEXT, TOTAL(reading.why) },
	{ "duration_ns", UNIT_NS, TOTAL(reading.duration_ns) },
	{ "tries", UNIT_COUNT, TOTAL(reading.tries) },
	{ "collections", UNIT_COUNT, TOTAL(reading.collections) },
	{ "unresolved", UNIT_COUNT, TOTAL(reading.unresolved) },
	{ "conservative_threads", UNIT_COUNT, TOTAL(reading.conservative_threads) },
	{ 0 },
};

static const struct field holder_fields[] = {
	{ "class", UNIT_TEXT, HOLDER(class) },
	{ "retained", UNIT_BYTES, HOLDER(retained.bytes) },
	{ "objects", UNIT_COUNT, HOLDER(retained.objects) },
	{ "instances", UNIT_COUNT, HOLDER(instances) },
	{ "path", UNIT_PATH, HOLDER(path) },
	{ "growth", UNIT_GROWTH, HOLDER(growth) },
	{ "class_objects", UNIT_COUNT, HOLDER(matching.objects) },
	{ "class_bytes", UNIT_BYTES, HOLDER(matching.bytes) },
	{ 0 },
};

void heap_json_print(FILE *out, const struct heap_report *report)
{
	const struct heap_summary *summary = report->summary;

	JSON_RECORD_AT(out, "heap", summary, total_fields, &summary->totals, report);
	for (size_t i = 0; i < summary->holders.count; i++)
		if (heap_report_shows(report, &summary->holders.items[i]))
			JSON_RECORD_AT(out, "holder", summary, holder_fields,
				       &summary->holders.items[i]);
	for (size_t i = 0; i < summary->classes.count; i++)
		JSON_RECORD_AT(out, "heap_class", summary, heap_class_fields,
			       &summary->classes.items[i]);
}
