// SPDX-License-Identifier: MIT
#include "user/output/class_tables.h"

#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/output/json.h"
#include "user/util/text.h"

#define CLASSES_PER_COLLECTION 3

static const char *const kind_names[SHARE_KINDS] = {
	[SHARE_STRAIGHT_TO_OLD] = "old",
	[SHARE_HUMONGOUS] = "humongous",
	[SHARE_FORCED_GC] = "forced_gc",
};

static const char *const kind_texts[SHARE_KINDS] = {
	[SHARE_STRAIGHT_TO_OLD] = "direct to old",
	[SHARE_HUMONGOUS] = "humongous",
	[SHARE_FORCED_GC] = "triggered GC",
};

static const char *const method_names[METHODS] = {
	[METHOD_READ] = "read",		  [METHOD_READ_IN_PART] = "sampled",
	[METHOD_OVERTAKEN] = "overtaken", [METHOD_SKIPPED] = "skipped",
	[METHOD_THREADS] = "threads",	  [METHOD_SAMPLED] = "sampled",
	[METHOD_THROTTLED] = "throttled", [METHOD_COUNTED] = "counted",
};

GETTER(name_text, struct class_totals_row, pointer, at->name)
GETTER(kind_word, enum share_kind, pointer, kind_names[*at])
GETTER(kind_text, enum share_kind, pointer, kind_texts[*at])
GETTER(method_word, enum method, pointer, method_names[*at])

#define ROW(member) MEMBER(class_totals_row, member)
#define BYTES_FIELD "bytes", UNIT_BYTES, ROW(bytes), COLUMN("BYTES", 6, "in all")
#define SHARE_FIELD "percent", UNIT_PERCENT, ROW(percent), COLUMN("%", 5, "its share of the bytes")
#define RATE_FIELD "rate", UNIT_BYTES, ROW(rate), COLUMN("ALLOC/s", 7, "bytes a second")
#define OBJECTS_FIELD                                                                              \
	"objects", UNIT_COUNT, ROW(objects), COLUMN("OBJECTS", 13, "a dash: not counted")
#define CLASS_FIELD "class", UNIT_TEXT, .get = name_text, COLUMN("CLASS", REST, "a dash: not known")

const struct field class_share_fields[] = {
	{ BYTES_FIELD }, { SHARE_FIELD }, { RATE_FIELD }, { OBJECTS_FIELD }, { CLASS_FIELD }, { 0 },
};

const struct field thread_share_fields[] = {
	{ BYTES_FIELD },
	{ SHARE_FIELD },
	{ RATE_FIELD },
	{ "tid", UNIT_ID, ROW(tid), COLUMN("TID", 13, "") },
	{ "thread", UNIT_TEXT, .get = name_text, COLUMN("THREAD", REST, "") },
	{ 0 },
};

const struct field thread_cpu_fields[] = {
	{ NULL, UNIT_NS, ROW(cpu_ns), COLUMN("CPU", 6, "its time") },
	{ NULL, UNIT_PERCENT, ROW(percent), COLUMN("%", 5, "of the time of these threads") },
	{ NULL, UNIT_ID, ROW(tid), COLUMN("TID", 7, "") },
	{ NULL, UNIT_TEXT, .get = name_text, COLUMN("THREAD", REST, "") },
	{ 0 },
};

const struct field special_alloc_fields[] = {
	{ BYTES_FIELD },
	{ "largest", UNIT_BYTES, ROW(largest), COLUMN("LARGEST", 7, "") },
	{ "objects", UNIT_COUNT, ROW(objects), COLUMN("OBJECTS", 9, "") },
	{ "kind", UNIT_WORD, ROW(kind), kind_word },
	{ NULL, UNIT_WORD, ROW(kind), kind_text, COLUMN("ALLOCATION", -13, "") },
	{ CLASS_FIELD },
	{ 0 },
};

const struct field promoted_fields[] = {
	{ BYTES_FIELD },
	{ SHARE_FIELD },
	{ "alloc_percent", UNIT_PERCENT, ROW(alloc_percent),
	  COLUMN("ALLOC%", 7, "its share of allocation; a dash if it was never sampled") },
	{ OBJECTS_FIELD },
	{ CLASS_FIELD },
	{ 0 },
};

static const struct field collection_class_fields[] = {
	{ "seq", UNIT_COUNT, .part = 1 },
	{ CLASS_FIELD },
	{ BYTES_FIELD },
	{ OBJECTS_FIELD },
	{ 0 },
};

static const struct field reading_fields[] = {
	{ "seq", UNIT_COUNT, .part = 1 },
	{ "method", UNIT_WORD, OBSERVED(reading.method), method_word },
	{ "promoted", UNIT_BYTES, OBSERVED(reading.bytes) },
	{ "filler", UNIT_BYTES, OBSERVED(reading.filler) },
	{ 0 },
};

static const char *allocation_method(const struct class_totals *classes)
{
	if (class_totals_is_exact(classes))
		return "exact";
	if (classes->readings[METHOD_COUNTED] == classes->alloc_readings)
		return method_names[METHOD_COUNTED];
	return method_names[classes->readings[METHOD_THREADS] ? METHOD_THREADS : METHOD_SAMPLED];
}

GETTER(alloc_method, struct class_totals, pointer, allocation_method(at))
GETTER(is_exact, struct class_totals, number, class_totals_is_exact(at))
GETTER(alloc_rate, struct class_totals, number, per_second(at->totals[SHARE_THREAD], at->alloc_ns))
GETTER(was_throttled, struct class_totals, number, at->readings[METHOD_THROTTLED] > 0)
/* What is promoted into free lists cannot be found there, so the survivors are read instead. */
GETTER(is_due_only, struct jvm_identity, number, traits_of(at)->has_free_lists)

static const struct field allocation_fields[] = {
	{ "method", UNIT_WORD, .get = alloc_method },
	{ "exact", UNIT_BOOL, .get = is_exact },
	{ "throttled", UNIT_BOOL, .get = was_throttled },
	{ "elapsed_ns", UNIT_NS, MEMBER(class_totals, alloc_ns) },
	{ "allocated", UNIT_BYTES, MEMBER(class_totals, totals[SHARE_THREAD]) },
	{ "alloc_rate", UNIT_BYTES, .get = alloc_rate },
	{ "samples", UNIT_COUNT, MEMBER(class_totals, samples) },
	{ "lost", UNIT_COUNT, MEMBER(class_totals, lost) },
	{ 0 },
};

static const struct field promotion_fields[] = {
	{ "read", UNIT_COUNT, MEMBER(class_totals, readings[METHOD_READ]) },
	{ "sampled", UNIT_COUNT, MEMBER(class_totals, readings[METHOD_READ_IN_PART]) },
	{ "overtaken", UNIT_COUNT, MEMBER(class_totals, readings[METHOD_OVERTAKEN]) },
	{ "skipped", UNIT_COUNT, MEMBER(class_totals, readings[METHOD_SKIPPED]) },
	{ "promoted", UNIT_BYTES, MEMBER(class_totals, promoted) },
	{ "filler", UNIT_BYTES, MEMBER(class_totals, filler) },
	{ "unread", UNIT_BYTES, MEMBER(class_totals, unread) },
	{ "due_only", UNIT_BOOL, .part = 1, .get = is_due_only },
	{ 0 },
};

struct sentence class_tables_explain_allocation(const struct class_totals *classes)
{
	const int64_t *readings = classes->readings;
	int64_t bytes = classes->totals[SHARE_THREAD];
	struct sentence line = { "" };

	if (!classes->alloc_readings || classes->alloc_ns <= 0)
		return (struct sentence){ "Nothing measured yet." };
	TEXT_ADD(line.text, "%s in %s (%s/s), ", BYTES(bytes), DURATION(classes->alloc_ns),
		 BYTES(per_second(bytes, classes->alloc_ns)));
	if (class_totals_is_exact(classes))
		TEXT_ADD(line.text, "exact: the object__alloc probe counted every object");
	else if (readings[METHOD_COUNTED] == classes->alloc_readings)
		TEXT_ADD(line.text,
			 "counted by the object__alloc probe, which can miss objects on this JVM, "
			 "and saw %s",
			 BYTES(classes->totals[SHARE_CLASS]));
	else if (readings[METHOD_THREADS])
		TEXT_ADD(line.text, "from the JVM's allocated bytes per thread");
	else
		TEXT_ADD(line.text, "%ssampled %s at TLAB refills",
			 readings[METHOD_COUNTED] ? "counted by the object__alloc probe until its "
						    "overhead was too high, then "
						  : "",
			 QUANTITY(classes->samples, "time"));
	if (readings[METHOD_THROTTLED])
		TEXT_ADD(line.text, "; throttled to limit overhead, so some humongous, "
				    "direct-to-old and GC-triggering "
				    "allocations may not be listed");
	if (classes->lost)
		TEXT_ADD(line.text, "; %s lost", QUANTITY(classes->lost, "event"));
	TEXT_ADD(line.text, ".");
	return line;
}

struct sentence class_tables_explain_promotion(const struct class_totals *classes,
					       const struct jvm_identity *jvm)
{
	const int64_t *readings = classes->readings;
	struct sentence line = { "" };

	TEXT_ADD(line.text, "%s promoted in %s scanned", BYTES(classes->promoted),
		 QUANTITY(readings[METHOD_READ] + readings[METHOD_READ_IN_PART], "collection"));
	if (classes->filler)
		TEXT_ADD(line.text, ", %s of it PLAB waste", BYTES(classes->filler));
	if (readings[METHOD_READ_IN_PART])
		TEXT_ADD(line.text, "; %s sampled (scanned in part, or together with others)",
			 COUNTED(readings[METHOD_READ_IN_PART]));
	if (readings[METHOD_OVERTAKEN])
		TEXT_ADD(line.text, "; %s missed (the GC failed, or a later one moved the objects)",
			 COUNTED(readings[METHOD_OVERTAKEN]));
	if (readings[METHOD_SKIPPED])
		TEXT_ADD(line.text, "; %s skipped (mixed GC, or at the CPU limit)",
			 COUNTED(readings[METHOD_SKIPPED]));
	if (classes->unread)
		TEXT_ADD(line.text, "; %s more was promoted, of unknown classes",
			 BYTES(classes->unread));
	TEXT_ADD(line.text, ".");
	if (traits_of(jvm)->has_free_lists)
		TEXT_ADD(line.text, " On CMS the classes are of survivors at the tenuring "
				    "threshold: survivor overflow is not covered.");
	return line;
}

void class_tables_print_rest(const struct class_tables_view *view, int64_t rows, int64_t bytes)
{
	if (!view->json && rows)
		page_note(&view->page, TONE_QUIET, NULL, "and %s more, with %s", COUNTED(rows),
			  BYTES(bytes));
}

static void print_rows(const struct class_tables_view *view, struct class_totals_rows list,
		       const char *type, const struct field *fields, const struct observation *at,
		       const int64_t *seq)
{
	const struct page *page = &view->page;
	int64_t rest = 0;

	if (!view->json && list.count) {
		page_line(page, TONE_PLAIN, "");
		table_heading(page, fields);
	}
	for (size_t i = 0; i < list.count; i++) {
		struct row row = { { &list.rows[i], seq } };

		if (view->json)
			json_record(page->out, type, at->time_ns, at->uptime_ns, fields, row);
		else if (i < view->most_rows)
			table_row(page, TONE_PLAIN, fields, row);
		else
			add_known(&rest, list.rows[i].bytes);
	}
	if (list.count > view->most_rows)
		class_tables_print_rest(view, (int64_t)(list.count - view->most_rows), rest);
	free(list.rows);
}

void class_tables_print_summary(const struct class_tables_view *view, const struct observation *end,
				const struct field *fields, struct row row,
				struct sentence sentence)
{
	if (view->json) {
		json_record(view->page.out, "summary", end->time_ns, end->uptime_ns, fields, row);
		return;
	}
	page_line(&view->page, TONE_PLAIN, "");
	page_note(&view->page, TONE_PLAIN, NULL, "%s", sentence.text);
}

void class_tables_print_allocation(const struct class_tables_view *view,
				   const struct class_totals *classes,
				   const struct observation *end, unsigned int kinds)
{
	print_rows(view, class_totals_rows(classes, kinds & 1U << SHARE_CLASS, SPAN_ALL), "alloc",
		   class_share_fields, end, NULL);
	print_rows(view, class_totals_rows(classes, kinds & 1U << SHARE_THREAD, SPAN_ALL), "alloc",
		   thread_share_fields, end, NULL);
	print_rows(view, class_totals_rows(classes, KINDS_SPECIAL_ALLOC, SPAN_ALL), "alloc_apart",
		   special_alloc_fields, end, NULL);
	class_tables_print_summary(view, end, allocation_fields, (struct row){ { classes } },
				   class_tables_explain_allocation(classes));
}

void class_tables_print_promotion(const struct class_tables_view *view,
				  const struct class_totals *classes, const struct observation *end,
				  const struct jvm_identity *jvm)
{
	print_rows(view, class_totals_rows(classes, 1U << SHARE_PROMOTED, SPAN_ALL), "promoted",
		   promoted_fields, end, NULL);
	class_tables_print_summary(view, end, promotion_fields, (struct row){ { classes, jvm } },
				   class_tables_explain_promotion(classes, jvm));
}

void class_tables_print_reading(const struct class_tables_view *view,
				const struct class_totals *classes,
				const struct observation *reading, int64_t seq)
{
	struct class_totals_rows list =
		class_totals_rows(classes, 1U << SHARE_PROMOTED, SPAN_LATEST);
	enum method method = reading->reading.method;
	char line[LINE_BYTES] = "";

	if (view->json) {
		JSON_RECORD_AT(view->page.out, "promotion", reading, reading_fields, reading, &seq);
		print_rows(view, list, "promotion_class", collection_class_fields, reading, &seq);
		return;
	}
	if (known(reading->reading.bytes))
		TEXT_ADD(line, "%5s promoted", BYTES(reading->reading.bytes));
	else
		TEXT_ADD(line, "promotion not known");
	if (method != METHOD_READ)
		TEXT_ADD(line, " (%s)",
			 method == METHOD_OVERTAKEN ? "missed" : method_names[method]);
	for (size_t i = 0; i < list.count && i < CLASSES_PER_COLLECTION; i++)
		TEXT_ADD(line, "%s %s %s", i ? "," : ":", BYTES(list.rows[i].bytes),
			 list.rows[i].name[0] ? list.rows[i].name : "of unknown classes");
	if (reading->reading.bytes || list.count)
		page_note(&view->page, TONE_PLAIN, observation_when(reading).text, "%s", line);
	free(list.rows);
}
