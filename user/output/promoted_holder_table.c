// SPDX-License-Identifier: MIT
#include "user/output/promoted_holder_table.h"

#include "model/text.h"
#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/output/heap_text.h"
#include "user/output/json.h"

/* Unless all rows are asked for, one is shown if it has one in this many of the bytes. */
#define SHOWN_ONE_IN 1000

/* The second part of a row. */
struct derived {
	double percent;
	double held_percent;
	int64_t growth;
	struct holder_text path;
};

#define ROW(member) MEMBER(promoted_holder, member)
#define DERIVED(member) .part = 1, MEMBER(derived, member)
#define REPORT(member) MEMBER(promoted_holder_report, member)

static const struct field holder_fields[] = {
	{ "bytes", UNIT_BYTES, ROW(promoted), COLUMN("PROMOTED", 8, "") },
	{ "percent", UNIT_PERCENT, DERIVED(percent), COLUMN("%", 5, "") },
	{ "estimated", UNIT_BYTES, ROW(estimated) },
	{ "held", UNIT_BYTES, ROW(held), COLUMN("HELD", 6, "") },
	{ "held_percent", UNIT_PERCENT, DERIVED(held_percent), COLUMN("HELD%", 5, "") },
	{ "growth", UNIT_GROWTH, DERIVED(growth), COLUMN("GROWTH", 7, "") },
	{ "retained", UNIT_BYTES, ROW(retained), COLUMN("RETAINED", 8, "") },
	{ "holder", UNIT_PATH, ROW(holder.path) },
	{ "holder_class", UNIT_TEXT, ROW(holder.class) },
	{ NULL, UNIT_TEXT, DERIVED(path), COLUMN("HOLDER", REST, "") },
	{ 0 },
};

static const struct field snapshot_fields[] = {
	{ "promoted", UNIT_BYTES, .part = 1, MEMBER(promotion_window, bytes) },
	{ "live", UNIT_BYTES, MEMBER(heap_totals, reachable.bytes) },
	{ "duration_ns", UNIT_NS, MEMBER(heap_totals, reading.duration_ns) },
	{ "why", UNIT_TEXT, MEMBER(heap_totals, reading.why) },
	{ 0 },
};

GETTER(if_measured, int64_t, number,
       ((const struct promoted_holder_report *)row.parts[0])->totals.snapshots ? *at : UNKNOWN)

static const struct field total_fields[] = {
	{ "promoted", UNIT_BYTES, REPORT(totals.promoted), if_measured },
	{ "unattributed", UNIT_BYTES, REPORT(totals.unattributed), if_measured },
	{ "unread", UNIT_BYTES, REPORT(unread) },
	{ "elapsed_ns", UNIT_NS, REPORT(elapsed_ns), if_measured },
	{ "snapshots", UNIT_COUNT, REPORT(totals.snapshots) },
	{ "partial", UNIT_COUNT, REPORT(partial) },
	{ "dropped", UNIT_COUNT, REPORT(dropped) },
	{ "moving_collections", UNIT_COUNT, REPORT(totals.moving_collections) },
	{ 0 },
};

void promoted_holder_table_print_snapshot(const struct class_tables_view *view,
					  const struct heap_summary *summary,
					  const struct promotion_window *window)
{
	const struct heap_reading *reading = &summary->totals.reading;
	struct observation stamp = { OBSERVED_HEAP, summary->time_ns, summary->uptime_ns };

	if (view->json)
		JSON_RECORD_AT(view->page.out, "promotion_snapshot", summary, snapshot_fields,
			       &summary->totals, window);
	else
		page_note(&view->page, TONE_PLAIN, observation_when(&stamp).text,
			  "%5s promoted; %s live, traced in %s%s%s", BYTES(window->bytes),
			  BYTES(summary->totals.reachable.bytes), DURATION(reading->duration_ns),
			  reading->why[0] ? "; PARTIAL: " : "", reading->why);
}

static struct sentence explain(const struct promoted_holder_report *report)
{
	const struct promoted_holders *totals = &report->totals;
	struct sentence line = { "" };
	int64_t estimated = 0;

	if (!totals->snapshots)
		return (struct sentence){
			"Nothing measured: no snapshot of the heap was completed."
		};
	for (size_t i = 0; i < totals->rows.count; i++)
		estimated += totals->rows.items[i].estimated;
	TEXT_ADD(line.text, "%s promoted in %s, by %s", BYTES(totals->promoted),
		 DURATION(report->elapsed_ns), QUANTITY(totals->snapshots, "snapshot"));
	if (report->partial)
		TEXT_ADD(line.text, " (%s partial)", COUNTED(report->partial));
	if (report->dropped)
		TEXT_ADD(line.text, "; %s more could not be used", COUNTED(report->dropped));
	if (estimated)
		TEXT_ADD(line.text, "; the holders of %s that no snapshot saw are estimated",
			 BYTES(estimated));
	if (totals->unattributed)
		TEXT_ADD(line.text,
			 "; %s has no holder (it died soon, is spread widely, or is PLAB waste)",
			 BYTES(totals->unattributed));
	if (report->unread)
		TEXT_ADD(line.text, "; %s more was promoted after the last snapshot",
			 BYTES(report->unread));
	if (totals->moving_collections)
		TEXT_ADD(line.text, "; %s moved objects, so PROMOTED and HELD are estimates",
			 QUANTITY(totals->moving_collections, "mixed or full collection"));
	TEXT_ADD(line.text, ".");
	return line;
}

void promoted_holder_table_print(const struct class_tables_view *view,
				 const struct promoted_holder_report *report,
				 const struct observation *end)
{
	const struct promoted_holders *totals = &report->totals;
	int64_t least = view->most_rows == SIZE_MAX ? 0 : totals->promoted / SHOWN_ONE_IN;
	int64_t others = 0;
	int64_t rest = 0;

	for (size_t i = 0; i < totals->rows.count && totals->rows.items[i].promoted; i++) {
		const struct promoted_holder *holder = &totals->rows.items[i];
		struct derived derived = {
			percentage(holder->promoted, totals->promoted),
			percentage(holder->held, holder->promoted),
			totals->snapshots > 1 ? holder->retained - holder->first_retained : UNKNOWN,
			heap_text_path(holder->holder.path),
		};

		if (!view->json && !i) {
			page_line(&view->page, TONE_PLAIN, "");
			table_heading(&view->page, holder_fields);
		}
		if (view->json) {
			JSON_RECORD_AT(view->page.out, "promoted", end, holder_fields, holder,
				       &derived);
		} else if (!i || (i < view->most_rows && holder->promoted >= least)) {
			table_row(&view->page, TONE_PLAIN, holder_fields,
				  (struct row){ { holder, &derived } });
		} else {
			others++;
			rest += holder->promoted;
		}
	}
	class_tables_print_rest(view, others, rest);
	class_tables_print_summary(view, end, total_fields, (struct row){ { report } },
				   explain(report));
}
