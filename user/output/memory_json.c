// SPDX-License-Identifier: MIT
#include "user/output/memory_json.h"

#include "user/output/field_macros.h"
#include "user/output/json.h"

#define PARTS(member) MEMBER(memory_parts, member)
#define CONTAINER(member) MEMBER(container_memory, member)
#define COVERAGE(member) MEMBER(site_coverage, member)
#define SECOND_MEMBER(type, member) .part = 1, MEMBER(type, member)

static const char *const nmt_states[] = { NULL, "off", "hidden", "read" };
static const char *const owner_kinds[OWNER_KINDS + 1] = {
	[OWNER_DIRECT_BUFFER] = "direct_buffer", [OWNER_MAPPED_BUFFER] = "mapped_buffer",
	[OWNER_NETTY_MEMORY] = "netty",		 [OWNER_INFLATER] = "inflater",
	[OWNER_DEFLATER] = "deflater",
};

GETTER(allocator_word, enum allocator, pointer, allocator_name(*at))
GETTER(nmt_word, enum nmt_state, pointer, (size_t)*at < COUNT(nmt_states) ? nmt_states[*at] : NULL)
GETTER(part_word, enum memory_part, pointer, memory_part_names[*at])
GETTER(owner_word, enum owner_kind, pointer, owner_kinds[*at])
GETTER(text_or_none, char *const, pointer, *at ?: "")
GETTER(is_partial, enum heap_quality, number, *at == HEAP_PARTIAL)
GETTER(reserved, struct nmt_category, number, known_sum(at->malloc, at->mmap_reserved))
GETTER(committed, struct nmt_category, number, known_sum(at->malloc, at->mmap_committed))

/* Of an array that an enum memory_part indexes. */
#define PART(key, part)                                                                            \
	{                                                                                          \
		key, UNIT_GROWTH, .offset = (part) * sizeof(int64_t)                               \
	}

static const struct field part_fields[] = {
	PART("heap", PART_HEAP),
	PART("metaspace", PART_METASPACE),
	PART("code", PART_CODE),
	PART("gc", PART_GC),
	PART("stacks", PART_STACKS),
	PART("malloc_used", PART_MALLOC_USED),
	PART("malloc_free", PART_MALLOC_FREE),
	PART("files", PART_FILES),
	PART("other", PART_OTHER),
	{ 0 },
};

static const struct field container_fields[] = {
	{ "limit", UNIT_BYTES, CONTAINER(limit) },
	{ "charged", UNIT_BYTES, CONTAINER(charged) },
	{ "anonymous", UNIT_BYTES, CONTAINER(anonymous) },
	{ "page_cache", UNIT_BYTES, CONTAINER(page_cache) },
	{ "tmpfs", UNIT_BYTES, CONTAINER(tmpfs) },
	{ "own_tmpfs", UNIT_BYTES, CONTAINER(own_tmpfs) },
	{ "kernel", UNIT_BYTES, CONTAINER(kernel) },
	{ "others", UNIT_BYTES, CONTAINER(others) },
	{ "other_processes", UNIT_COUNT, CONTAINER(other_processes) },
	{ 0 },
};

const struct field memory_fields[] = {
	{ "resident", UNIT_BYTES, PARTS(resident) },
	{ "parts", UNIT_OBJECT, PARTS(parts), .members = part_fields },
	{ "swapped", UNIT_BYTES, PARTS(swapped) },
	{ "threads", UNIT_COUNT, PARTS(threads) },
	{ "classes", UNIT_COUNT, PARTS(classes) },
	{ "heap_used", UNIT_BYTES, PARTS(heap_used) },
	{ "heap_committed", UNIT_BYTES, PARTS(heap_committed) },
	{ "heap_max", UNIT_BYTES, PARTS(heap_max) },
	{ "stacks_reserved", UNIT_BYTES, PARTS(stacks_reserved) },
	{ "allocator", UNIT_WORD, PARTS(malloc.allocator), allocator_word },
	{ "malloc_allocated", UNIT_BYTES, PARTS(malloc.allocated) },
	{ "malloc_retained", UNIT_BYTES, PARTS(malloc.retained) },
	{ "malloc_mmapped", UNIT_BYTES, PARTS(malloc.mmapped) },
	{ "malloc_trimmable", UNIT_BYTES, PARTS(malloc.trimmable) },
	{ "malloc_in_extra_arenas", UNIT_BYTES, PARTS(malloc.in_extra_arenas) },
	{ "malloc_arenas", UNIT_COUNT, PARTS(malloc.arenas) },
	{ "malloc_arena_limit", UNIT_COUNT, PARTS(malloc.arena_limit) },
	{ "malloc_estimated", UNIT_BOOL, PARTS(malloc.is_estimate) },
	{ "direct_buffers", UNIT_BYTES, PARTS(owners.direct.bytes) },
	{ "direct_count", UNIT_COUNT, PARTS(owners.direct.count) },
	{ "direct_limit", UNIT_BYTES, PARTS(owners.direct.limit) },
	{ "netty_direct", UNIT_BYTES, PARTS(owners.netty.bytes) },
	{ "netty_limit", UNIT_BYTES, PARTS(owners.netty.limit) },
	{ "netty_copies", UNIT_COUNT, PARTS(owners.netty.copies) },
	{ "nmt", UNIT_WORD, PARTS(owners.nmt.state), nmt_word },
	{ "container", UNIT_OBJECT, PARTS(container), .members = container_fields },
	{ "remark", UNIT_TEXT, PARTS(remark) },
	{ 0 },
};

struct reading_row {
	int64_t pid;
	int64_t interval_ns;
	int64_t gauges[MEMORY_GAUGES];
};

static const struct field change_fields[] = {
	PART("resident", GAUGE_RESIDENT),
	{ "", UNIT_OBJECT, .members = part_fields },
	PART("malloc_allocated", GAUGE_ALLOCATED),
	PART("direct_buffers", GAUGE_DIRECT),
	PART("netty_direct", GAUGE_NETTY),
	PART("threads", GAUGE_THREADS),
	PART("classes", GAUGE_CLASSES),
	{ 0 },
};

static const struct field reading_fields[] = {
	{ "pid", UNIT_ID, SECOND_MEMBER(reading_row, pid) },
	{ "", UNIT_OBJECT, .members = memory_fields },
	{ "interval_ns", UNIT_NS, SECOND_MEMBER(reading_row, interval_ns) },
	{ "growth", UNIT_OBJECT, SECOND_MEMBER(reading_row, gauges), .members = change_fields },
	{ 0 },
};

static const struct field nmt_fields[] = {
	{ "name", UNIT_TEXT, MEMBER(nmt_category, name) },
	{ "reserved", UNIT_BYTES, .get = reserved },
	{ "committed", UNIT_BYTES, .get = committed },
	{ "malloc", UNIT_BYTES, MEMBER(nmt_category, malloc) },
	{ 0 },
};

struct owners_row {
	enum owner_kind kind;
	struct owner_totals totals;
};

static const struct field owners_fields[] = {
	{ "kind", UNIT_WORD, MEMBER(owners_row, kind), owner_word },
	{ "objects", UNIT_COUNT, MEMBER(owners_row, totals.held.objects) },
	{ "bytes", UNIT_BYTES, MEMBER(owners_row, totals.held.bytes) },
	{ "waiting_objects", UNIT_COUNT, MEMBER(owners_row, totals.waiting.objects) },
	{ "waiting_bytes", UNIT_BYTES, MEMBER(owners_row, totals.waiting.bytes) },
	{ "partial", UNIT_BOOL, SECOND_MEMBER(heap_reading, quality), is_partial },
	{ 0 },
};

static const struct field holder_fields[] = {
	{ "kind", UNIT_WORD, MEMBER(native_holder, kind), owner_word },
	{ "objects", UNIT_COUNT, MEMBER(native_holder, owned.objects) },
	{ "bytes", UNIT_BYTES, MEMBER(native_holder, owned.bytes) },
	{ "class", UNIT_TEXT, MEMBER(native_holder, class) },
	{ "path", UNIT_PATH, MEMBER(native_holder, path) },
	{ 0 },
};

struct site_row {
	struct trace trace;
	const char *method;
};

static const struct field growth_fields[] = {
	{ "part", UNIT_WORD, MEMBER(memory_growth, part), part_word },
	{ "bytes", UNIT_BYTES, MEMBER(memory_growth, bytes) },
	{ 0 },
};

static const struct field growth_site_fields[] = {
	{ "", UNIT_OBJECT, .members = growth_fields },
	{ "count", UNIT_COUNT, MEMBER(memory_growth, count) },
	{ "method", UNIT_TEXT, SECOND_MEMBER(site_row, method), text_or_none },
	{ "frames", UNIT_METHODS, .part = 1 },
	{ "lines", UNIT_LINES, .part = 1 },
	{ "native", UNIT_NATIVES, .part = 1 },
	{ "thread", UNIT_TEXT, SECOND_MEMBER(trace, name), text_or_none },
	{ "truncated", UNIT_BOOL, SECOND_MEMBER(trace, truncated) },
	{ 0 },
};

static const struct field coverage_fields[] = {
	{ "malloc_probed", UNIT_REAL, COVERAGE(malloc.malloc_probed) },
	{ "mmap_probed", UNIT_REAL, COVERAGE(malloc.mmap_probed) },
	{ "calls", UNIT_COUNT, COVERAGE(malloc.calls) },
	{ "hits", UNIT_COUNT, COVERAGE(malloc.hits) },
	{ "lost", UNIT_COUNT, COVERAGE(malloc.lost) },
	{ "undecided", UNIT_BYTES, COVERAGE(malloc.undecided) },
	{ "remark", UNIT_TEXT, COVERAGE(malloc.remark) },
	{ "lacks", UNIT_TEXT, COVERAGE(lacks) },
	{ 0 },
};

static const struct field answer_fields[] = {
	{ "id", UNIT_TEXT, MEMBER(memory_advice, id), text_or_none },
	{ "bytes", UNIT_BYTES, SECOND_MEMBER(memory_finding, bytes) },
	{ "rising", UNIT_BOOL, SECOND_MEMBER(memory_finding, is_rising) },
	{ "method", UNIT_TEXT, SECOND_MEMBER(memory_finding, culprit.method), text_or_none },
	{ "owner", UNIT_WORD, SECOND_MEMBER(memory_finding, owner), owner_word },
	{ "title", UNIT_TEXT, MEMBER(memory_advice, title) },
	{ "evidence", UNIT_TEXT, MEMBER(memory_advice, evidence) },
	{ "advice", UNIT_TEXT, MEMBER(memory_advice, advice) },
	{ 0 },
};

void memory_json_print_parts(FILE *out, const struct memory_report *report)
{
	const struct memory_trends *trends = report->evidence.trends;
	const struct nmt_summary *nmt = &trends->last.owners.nmt;
	struct reading_row changes = { report->jvm->pid, trends->readings > 1
								 ? period_length_ns(trends->period)
								 : UNKNOWN };

	for (int gauge = 0; gauge < MEMORY_GAUGES; gauge++)
		changes.gauges[gauge] = memory_trends_growth(trends, gauge);
	JSON_RECORD_AT(out, "memory", &trends->period.to, reading_fields, &trends->last, &changes);
	for (int i = 0; i < nmt->count; i++)
		JSON_RECORD_AT(out, "nmt_category", &trends->period.to, nmt_fields,
			       &nmt->categories[i]);
}

static void print_holders(FILE *out, const struct native_holders *holders, const struct instant *at)
{
	for (int kind = 0; kind < OWNER_KINDS; kind++)
		JSON_RECORD_AT(out, "native_owners", at, owners_fields,
			       &(struct owners_row){ kind, holders->totals[kind] },
			       &holders->reading);
	for (int i = 0; i < holders->count; i++)
		JSON_RECORD_AT(out, "native_holder", at, holder_fields, &holders->holders[i]);
}

static void print_growth(FILE *out, const struct memory_sites *sites, const struct instant *at)
{
	struct frame frames[MOST_FRAMES];
	struct site_row site = { { frames } };
	struct site_coverage coverage = sites->coverage;

	for (size_t i = 0; i < sites->growth.count; i++) {
		const struct memory_growth *growth = &sites->growth.items[i];
		const struct call_node *method = site_method(growth->site);

		call_tree_trace(growth->site, &site.trace);
		site.method = method && method->kind == FRAME_JAVA ? method->name : NULL;
		JSON_RECORD_AT(out, "memory_growth", at,
			       growth->site ? growth_site_fields : growth_fields, growth, &site);
	}
	if (!coverage.has_malloc)
		coverage.malloc =
			(struct malloc_sampling){ NAN, NAN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	if (coverage.has_malloc || *coverage.lacks)
		JSON_RECORD_AT(out, "memory_sampling", at, coverage_fields, &coverage);
}

void memory_json_print_causes(FILE *out, const struct memory_report *report)
{
	const struct memory_evidence *evidence = &report->evidence;
	const struct instant *at = &evidence->trends->period.to;
	struct memory_answer answer = memory_diagnose(evidence);

	if (evidence->holders)
		print_holders(out, evidence->holders, at);
	print_growth(out, evidence->sites, at);
	for (int i = 0; i < answer.count; i++) {
		struct memory_advice advice = memory_advise(&answer.findings[i], evidence,
							    report->jvm, report->is_running);

		JSON_RECORD_AT(out, "memory_answer", at, answer_fields, &advice,
			       &answer.findings[i]);
	}
}
