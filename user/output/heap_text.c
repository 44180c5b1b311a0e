// SPDX-License-Identifier: MIT
#include "user/output/heap_text.h"

#include <ctype.h>

#include "model/text.h"
#include "user/output/explain.h"
#include "user/output/field_macros.h"

#define MOST_CLASSES 15
#define MOST_HOLDERS 10
#define HOLDER_LABEL_COLUMNS 8

#define CLASS(member) MEMBER(heap_class, member)

const struct field heap_class_fields[] = {
	{ "growth", UNIT_GROWTH, CLASS(growth),
	  COLUMN("GROWTH", 7, "of BYTES, between two snapshots") },
	{ "objects", UNIT_COUNT, CLASS(reachable.objects),
	  COLUMN("OBJECTS", 13, "that are strongly reachable") },
	{ "bytes", UNIT_BYTES, CLASS(reachable.bytes),
	  COLUMN("BYTES", 6, "of those objects themselves") },
	{ "retained", UNIT_BYTES, CLASS(retained),
	  COLUMN("RETAINED", 8, "with all that only they keep alive") },
	{ "weak_objects", UNIT_COUNT, CLASS(weak.objects),
	  COLUMN("WEAK", 11, "objects that only soft, weak or phantom references reach") },
	{ "weak_bytes", UNIT_BYTES, CLASS(weak.bytes) },
	{ "finalizable_objects", UNIT_COUNT, CLASS(finalizable.objects) },
	{ "finalizable_bytes", UNIT_BYTES, CLASS(finalizable.bytes) },
	{ "class", UNIT_TEXT, CLASS(name), COLUMN("CLASS", REST, "of any loader") },
	{ 0 },
};

const struct field *heap_text_class_columns(const struct heap_report *report)
{
	return report->earlier ? heap_class_fields : heap_class_fields + 1;
}

int64_t heap_report_interval_ns(const struct heap_report *report)
{
	return report->earlier && report->summary->time_ns > report->earlier->time_ns
		       ? known_excess(report->summary->time_ns, report->earlier->time_ns)
		       : UNKNOWN;
}

static bool is_partial(const struct heap_summary *summary)
{
	return summary->totals.reading.quality == HEAP_PARTIAL;
}

int64_t heap_report_growth(const struct heap_report *report)
{
	return report->earlier && !is_partial(report->earlier) && !is_partial(report->summary)
		       ? report->summary->totals.reachable.bytes -
				 report->earlier->totals.reachable.bytes
		       : UNKNOWN;
}

bool heap_report_shows(const struct heap_report *report, const struct holder *holder)
{
	return report->all || !holder->is_minor;
}

/* By convention, a package's name starts in lower case and a class's does not. */
static const char *without_package(const char *step)
{
	const char *rest = step;

	while (islower((unsigned char)*rest) && rest[strcspn(rest, ". ")] == '.')
		rest = strchr(rest, '.') + 1;
	return isupper((unsigned char)*rest) ? rest : step;
}

struct holder_text heap_text_path(const char *path)
{
	struct holder_text joined = { "" };
	char step[PATH_BYTES];

	for (const char *rest = path; *rest;) {
		bool is_first = rest == path;

		rest = path_step(step, rest);
		TEXT_ADD(joined.text, "%s%s", is_first ? "" : " -> ",
			 is_first ? step : without_package(step));
	}
	return joined;
}

static struct sentence say_amount(struct amount amount)
{
	struct sentence line = { "" };

	TEXT_ADD(line.text, "%s in %s", BYTES(amount.bytes),
		 label_millions(amount.objects, "object").text);
	return line;
}

static void print_reading(const struct page *page, const char *label,
			  const struct heap_reading *reading)
{
	bool partial = reading->quality == HEAP_PARTIAL;
	char line[LINE_BYTES] = "";

	if (partial)
		TEXT_ADD(line, "PARTIAL: %s. Sizes are lower bounds", reading->why);
	else if (reading->quality == HEAP_EXACT)
		TEXT_ADD(line, "exact, in %s", DURATION(reading->duration_ns));
	else
		TEXT_ADD(line, "in %s, while the program ran", DURATION(reading->duration_ns));
	if (reading->quality == HEAP_CONCURRENT && reading->collections > 0)
		TEXT_ADD(line, " through %s", QUANTITY(reading->collections, "collection"));
	if (reading->quality == HEAP_CONCURRENT)
		TEXT_ADD(line, ": exact for what it left alone, and close for what it changed");
	if (reading->unresolved > 0)
		TEXT_ADD(line, "; %s could not be followed",
			 QUANTITY(reading->unresolved, "reference"));
	if (reading->conservative_threads > 0)
		TEXT_ADD(line, "; stale stack slots of %s may count as roots",
			 QUANTITY(reading->conservative_threads, "running thread"));
	page_note(page, partial ? TONE_WARNING : TONE_PLAIN, label, "%s", line);
}

static void print_growth(const struct page *page, const struct heap_report *report)
{
	int64_t growth = heap_report_growth(report);
	int64_t interval_ns = heap_report_interval_ns(report);

	if (growth != UNKNOWN)
		page_note(page, TONE_PLAIN, "Growth", "%s %s%s", label_growth(growth).text,
			  known(interval_ns) ? "in " : "since the first snapshot",
			  known(interval_ns) ? DURATION(interval_ns) : "");
	if (report->earlier && is_partial(report->earlier))
		print_reading(page, "First read", &report->earlier->totals.reading);
}

void heap_text_totals(const struct page *page, const struct heap_report *report)
{
	const struct heap_totals *totals = &report->summary->totals;

	page_note(page, TONE_PLAIN, "Live", "%s", say_amount(totals->reachable).text);
	print_growth(page, report);
	if (totals->weak.objects > 0)
		page_note(page, TONE_PLAIN, "Weakly held", "%s, of which soft references hold %s",
			  say_amount(totals->weak).text,
			  totals->soft_bytes ? BYTES(totals->soft_bytes) : "none");
	if (totals->finalizable.objects > 0)
		page_note(page, TONE_PLAIN, "Finalizable", "%s, kept until finalization",
			  say_amount(totals->finalizable).text);
	if (known(totals->unreachable_bytes))
		page_note(page, TONE_PLAIN, is_partial(report->summary) ? "Not reached" : "Garbage",
			  "%s of the %s in use", BYTES(totals->unreachable_bytes),
			  BYTES(totals->reading.used));
	print_reading(page, "Read", &totals->reading);
}

struct sentence heap_text_holders_heading(const struct heap_report *report)
{
	struct sentence line = { "Holders" };

	if (report->class)
		TEXT_ADD(line.text, " of %.250s", report->class);
	if (report->earlier)
		TEXT_ADD(line.text, ", by growth");
	return line;
}

static void print_holder(const struct page *page, const struct heap_report *report,
			 const struct holder *holder)
{
	struct label label = label_growth(holder->growth);
	char line[LINE_BYTES] = "";

	if (!report->earlier) {
		label = report->class ? label_bytes(holder->matching.bytes)
				      : label_percent(percentage(
						holder->retained.bytes,
						report->summary->totals.reachable.bytes));
		TEXT_ADD(label.text, "%s", report->class ? "" : "%");
	}
	TEXT_ADD(line, "%s: ", heap_text_path(holder->path).text);
	if (report->class)
		TEXT_ADD(line, "%s of them, among ", COUNTED(holder->matching.objects));
	TEXT_ADD(line, "%s", say_amount(holder->retained).text);
	/* A longer path names the collection itself. */
	if (holder->instances > 1 || !strchr(holder->path, PATH_SEPARATOR))
		TEXT_ADD(line, ", under %s of %s", QUANTITY(holder->instances, "instance"),
			 without_package(holder->class));

	char padded[sizeof(label.text) + HOLDER_LABEL_COLUMNS];

	snprintf(padded, sizeof(padded), "%*s", HOLDER_LABEL_COLUMNS - 2, label.text);
	page_note(page, TONE_PLAIN, padded, "%s", line);
}

void heap_text_holders(const struct page *page, const struct heap_report *report)
{
	const struct heap_summary *summary = report->summary;
	struct page indented = *page;
	int64_t rest = summary->totals.reachable.bytes;
	size_t shown = 0;

	indented.label_columns = HOLDER_LABEL_COLUMNS;
	for (size_t i = 0; i < summary->holders.count && (report->all || shown < MOST_HOLDERS);
	     i++) {
		const struct holder *holder = &summary->holders.items[i];

		if (!heap_report_shows(report, holder))
			continue;
		print_holder(&indented, report, holder);
		rest = known_excess(rest, holder->retained.bytes);
		shown++;
	}
	if (!shown)
		page_note(&indented, TONE_QUIET, "", "%s",
			  report->class ? "No object of that class is strongly reachable."
					: "Nothing holds a notable part of the heap.");
	else if (!report->class && rest > 0)
		page_note(&indented, TONE_QUIET, "", "The other %s is spread over smaller holders.",
			  BYTES(rest));
}

struct sentence heap_text_other_classes(const struct heap_report *report, size_t shown)
{
	const struct heap_summary *summary = report->summary;
	struct sentence line = { "" };
	int64_t rest = 0;

	for (size_t i = shown; i < summary->classes.count; i++)
		add_known(&rest, summary->classes.items[i].reachable.bytes);
	if (shown < summary->classes.count)
		TEXT_ADD(line.text, "and %s, with %s, which --all shows",
			 QUANTITY(summary->classes.count - shown, "other class"), BYTES(rest));
	return line;
}

void heap_text_print(const struct page *page, const struct heap_report *report)
{
	const struct heap_summary *summary = report->summary;
	const struct field *columns = heap_text_class_columns(report);
	size_t most = report->all ? SIZE_MAX : MOST_CLASSES;

	page_note(page, TONE_HEADING, NULL, "%s", explain_jvm(report->jvm).text);
	heap_text_totals(page, report);
	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_HEADING, NULL, "%s", heap_text_holders_heading(report).text);
	heap_text_holders(page, report);
	page_line(page, TONE_PLAIN, "");
	table_heading(page, columns);
	for (size_t i = 0; i < summary->classes.count; i++)
		if (report->class ? !strcmp(summary->classes.items[i].name, report->class)
				  : i < most)
			table_row(page, TONE_PLAIN, columns,
				  (struct row){ { &summary->classes.items[i] } });
	if (!report->class)
		page_note(page, TONE_QUIET, NULL, "%s", heap_text_other_classes(report, most).text);
}
