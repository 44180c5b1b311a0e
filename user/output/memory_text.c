// SPDX-License-Identifier: MIT
#include "user/output/memory_text.h"

#include "model/text.h"
#include "user/output/explain.h"
#include "user/output/field_macros.h"
#include "user/output/heap_text.h"

#define MOST_HOLDERS 5

GETTER(pointed_word, char *const, pointer, *at)

/* clang-format off */
#define SIZE_COLUMNS \
	{ NULL, UNIT_WORD, MEMBER(part_row, name), pointed_word, \
	  COLUMN("PART", -14, "of resident memory; the parts add up") }, \
	{ NULL, UNIT_BYTES, MEMBER(part_row, resident), \
	  COLUMN("RESIDENT", 8, "bytes in RAM, each page once") }, \
	{ NULL, UNIT_PERCENT, MEMBER(part_row, share), COLUMN("%", 6, "of all that is resident") }
#define DETAIL_COLUMN \
	{ NULL, UNIT_TEXT, MEMBER(part_row, detail), \
	  COLUMN("DETAIL", REST, "counts, and sizes that are resident or not") }
/* clang-format on */

const struct field part_columns[] = {
	SIZE_COLUMNS,
	{ NULL, UNIT_GROWTH, MEMBER(part_row, growth),
	  COLUMN("GROWTH", 7, "from the first reading to the last") },
	DETAIL_COLUMN,
	{ 0 },
};

static const struct field one_reading_columns[] = { SIZE_COLUMNS, DETAIL_COLUMN, { 0 } };

const struct field *memory_text_columns(const struct memory_report *report)
{
	return report->evidence.trends->readings > 1 ? part_columns : one_reading_columns;
}

/* " (+3.2M)", or nothing where it did not change. */
static struct label change(const struct memory_trends *trends, int gauge)
{
	int64_t growth = memory_trends_growth(trends, gauge);
	struct label label = { "" };

	if (!growth || growth == UNKNOWN)
		return label;
	if (gauge == GAUGE_THREADS || gauge == GAUGE_CLASSES)
		TEXT_ADD(label.text, " (%c%s)", growth > 0 ? '+' : '-', COUNTED(llabs(growth)));
	else
		TEXT_ADD(label.text, " (%s)", label_growth(growth).text);
	return label;
}

#define ADD_KNOWN(list, bytes, words)                                                              \
	(known(bytes) ? LIST_ADD(list, ", ", "%s " words, BYTES(bytes)) : (void)0)

static void describe_part(struct part_row *row, const struct memory_trends *trends, int part)
{
	const struct memory_parts *last = &trends->last;
	const struct malloc_state *state = &last->malloc;

	if (part == PART_HEAP) {
		/* G1 does not count the region that is being filled. */
		ADD_KNOWN(row->detail, last->heap_used ?: UNKNOWN, "used");
		ADD_KNOWN(row->detail, last->heap_committed, "committed");
		ADD_KNOWN(row->detail, last->heap_max, "at most");
	} else if (part == PART_METASPACE && known(last->classes)) {
		TEXT_ADD(row->detail, "%s%s", QUANTITY(last->classes, "class"),
			 change(trends, GAUGE_CLASSES).text);
	} else if (part == PART_STACKS && known(last->threads)) {
		TEXT_ADD(row->detail, "%s%s", QUANTITY(last->threads, "thread"),
			 change(trends, GAUGE_THREADS).text);
		ADD_KNOWN(row->detail, last->stacks_reserved, "reserved");
	} else if (part == PART_MALLOC_USED && known(state->allocated)) {
		TEXT_ADD(row->detail, "%s allocated%s", BYTES(state->allocated),
			 change(trends, GAUGE_ALLOCATED).text);
	} else if (part == PART_MALLOC_USED && known(row->resident) &&
		   !known(last->parts[PART_MALLOC_FREE])) {
		TEXT_ADD(row->detail, "with what it keeps free");
	} else if (part == PART_MALLOC_FREE && known(row->resident)) {
		TEXT_ADD(row->detail, "freed, but still resident");
		ADD_KNOWN(row->detail, state->trimmable, "of it trimmable");
	}
}

struct part_row memory_text_row(const struct memory_report *report, int index)
{
	const struct memory_trends *trends = report->evidence.trends;
	int64_t bytes = memory_gauge(&trends->last, index);
	struct part_row row = { index == GAUGE_RESIDENT ? "total" : memory_gauge_labels[index],
				bytes, percentage(bytes, trends->last.resident),
				memory_trends_growth(trends, index) };

	describe_part(&row, trends, index);
	if (index == GAUGE_RESIDENT && trends->readings > 1)
		TEXT_ADD(row.detail, "%s in %s", QUANTITY(trends->readings, "reading"),
			 DURATION(period_length_ns(trends->period)));
	if (index == GAUGE_RESIDENT && trends->last.swapped > 0)
		ADD_KNOWN(row.detail, trends->last.swapped, "more in swap");
	/* An empty text would be shown as unknown. */
	TEXT_ADD(row.detail, "%s", *row.detail ? "" : " ");
	return row;
}

static void note_allocator(const struct page *page, const struct malloc_state *state)
{
	char line[LINE_BYTES] = "";

	TEXT_ADD(line, "%s", allocator_name(state->allocator) ?: "");
	if (known(state->arenas))
		LIST_ADD(line, ", ", "%s", QUANTITY(state->arenas, "arena"));
	if (known(state->arena_limit))
		TEXT_ADD(line, " (MALLOC_ARENA_MAX=%s)", label_id(state->arena_limit).text);
	ADD_KNOWN(line, state->retained, "free, resident or not");
	if (state->is_estimate)
		TEXT_ADD(line, "; the split into used and free is an estimate");
	page_note(page, TONE_PLAIN, "Allocator", "%s", line);
}

static void note_buffers(const struct page *page, const struct memory_trends *trends)
{
	const struct direct_memory *direct = &trends->last.owners.direct;
	const struct netty_memory *netty = &trends->last.owners.netty;

	if (!direct->count)
		page_note(page, TONE_PLAIN, "Direct", "no buffers; their limit is %s",
			  BYTES(direct->limit));
	else if (known(direct->bytes))
		page_note(page, TONE_PLAIN, "Direct", "%s%s in %s, of a limit of %s",
			  BYTES(direct->bytes), change(trends, GAUGE_DIRECT).text,
			  QUANTITY(direct->count, "buffer"), BYTES(direct->limit));
	if (known(netty->bytes))
		page_note(page, TONE_PLAIN, "Netty", "%s%s beside those, of a limit of %s%s",
			  BYTES(netty->bytes), change(trends, GAUGE_NETTY).text,
			  BYTES(netty->limit), netty->copies > 1 ? " for each copy of Netty" : "");
	else if (netty->copies > 0)
		page_note(page, TONE_PLAIN, "Netty",
			  "keeps no count of its own here: its buffers are among the direct ones");
}

static void note_container(const struct page *page, const struct memory_trends *trends)
{
	const struct container_memory *container = &trends->last.container;
	int64_t others = known_or(container->others, 0);
	char line[LINE_BYTES] = "";

	if (!known(container->limit)) {
		page_note(page, TONE_PLAIN, "Container", "no memory limit was found");
		return;
	}
	ADD_KNOWN(line,
		  known_sum(known_excess(container->anonymous, others),
			    known_or(container->own_tmpfs, 0)),
		  "for this JVM without its files");
	if (container->other_processes > 0)
		LIST_ADD(line, ", ", "%s%s for %s", BYTES(container->others),
			 change(trends, GAUGE_OTHER_PROCESSES).text,
			 QUANTITY(container->other_processes, "other process"));
	if (known(container->tmpfs))
		LIST_ADD(line, ", ", "%s%s tmpfs", BYTES(memory_gauge(&trends->last, GAUGE_TMPFS)),
			 change(trends, GAUGE_TMPFS).text);
	ADD_KNOWN(line, container->kernel, "kernel memory");
	ADD_KNOWN(line, container->page_cache, "page cache, which the kernel can reclaim");
	page_note(page, TONE_PLAIN, "Container", "%s charged, of a limit of %s (%s%%)%s%s",
		  BYTES(container->charged), BYTES(container->limit),
		  label_whole(percentage(container->charged, container->limit)).text,
		  *line ? ": " : "", line);
}

static int64_t committed(const struct nmt_category *category)
{
	return known_sum(category->malloc, category->mmap_committed);
}

static int compare_committed(const void *a, const void *b)
{
	return (committed(a) < committed(b)) - (committed(a) > committed(b));
}

static void note_nmt(const struct page *page, const struct memory_report *report)
{
	const struct nmt_summary *first = &report->evidence.trends->first.owners.nmt;
	struct nmt_summary nmt = report->evidence.trends->last.owners.nmt;
	char line[LINE_BYTES] = "";

	if (nmt.state == NMT_HIDDEN)
		page_note(page, TONE_PLAIN, "NMT",
			  "is on, but cannot be read in this libjvm: use jcmd VM.native_memory");
	if (nmt.state != NMT_READ)
		return;
	qsort(nmt.categories, nmt.count, sizeof(nmt.categories[0]), compare_committed);
	for (const struct nmt_category *category = nmt.categories;
	     category < nmt.categories + nmt.count; category++) {
		if (!report->all && committed(category) < LEAST_SHOWN)
			break;
		LIST_ADD(line, ", ", "%s %s", category->name, BYTES(committed(category)));
		for (int i = 0; i < first->count; i++) {
			int64_t growth = committed(category) - committed(&first->categories[i]);

			if (!strcmp(category->name, first->categories[i].name) &&
			    llabs(growth) >= LEAST_SHOWN)
				TEXT_ADD(line, " (%s)", label_growth(growth).text);
		}
	}
	page_note(page, TONE_PLAIN, "NMT", "committed, resident or not: %s", line);
}

void memory_text_details(const struct page *page, const struct memory_report *report)
{
	const struct memory_trends *trends = report->evidence.trends;

	note_allocator(page, &trends->last.malloc);
	note_buffers(page, trends);
	note_container(page, trends);
	note_nmt(page, report);
	page_note(page, TONE_WARNING, "Not read", "%s", trends->last.remark);
	if (report->ending)
		page_note(page, TONE_WARNING, "Ended", "%s. This is its last reading, from %s.",
			  explain_ending(report->ending).text,
			  label_date(trends->period.to.time_ns).text);
}

static bool shows_owners(const struct memory_report *report, const struct owner_totals *totals)
{
	return known_sum(totals->held.bytes, totals->waiting.bytes) >=
	       (report->all ? 1 : LEAST_SHOWN);
}

bool memory_text_has_holders(const struct memory_report *report)
{
	const struct native_holders *holders = report->evidence.holders;

	for (int kind = 0; holders && kind < OWNER_KINDS; kind++)
		if (shows_owners(report, &holders->totals[kind]))
			return true;
	return *report->no_holders || (holders && holders->reading.quality == HEAP_PARTIAL);
}

static void note_owners(const struct page *page, const struct memory_report *report, int kind)
{
	const struct native_holders *holders = report->evidence.holders;
	const struct owner_totals *totals = &holders->totals[kind];
	const char *noun = owner_kind_nouns[kind];
	const char *about = kind == OWNER_INFLATER || kind == OWNER_DEFLATER ? "about " : "";
	int shown = 0;

	if (totals->held.objects > 0)
		page_note(page, TONE_PLAIN, "Held", "%s%s in %s", about, BYTES(totals->held.bytes),
			  QUANTITY(totals->held.objects, noun));
	for (int i = 0; i < holders->count; i++) {
		const struct native_holder *holder = &holders->holders[i];

		if ((int)holder->kind == kind &&
		    (report->all || (holder->owned.bytes >= LEAST_SHOWN && shown++ < MOST_HOLDERS)))
			page_note(page, TONE_PLAIN, "", "%s in %s: %s", BYTES(holder->owned.bytes),
				  COUNTED(holder->owned.objects),
				  heap_text_path(holder->path).text);
	}
	if (totals->waiting.objects > 0)
		page_note(page, TONE_PLAIN, "Dropped", "%s%s in %s, until a collection", about,
			  BYTES(totals->waiting.bytes), QUANTITY(totals->waiting.objects, noun));
}

void memory_text_holders(const struct page *page, const struct memory_report *report)
{
	const struct native_holders *holders = report->evidence.holders;

	page_note(page, TONE_QUIET, "Not traced", "%s", report->no_holders);
	for (int kind = 0; holders && kind < OWNER_KINDS; kind++)
		if (shows_owners(report, &holders->totals[kind]))
			note_owners(page, report, kind);
	if (holders && holders->reading.quality == HEAP_PARTIAL)
		page_note(page, TONE_WARNING, "Partial", "%s. Sizes are lower bounds",
			  holders->reading.why);
}

void memory_text_print_parts(const struct page *page, const struct memory_report *report)
{
	const struct field *columns = memory_text_columns(report);

	page_note(page, TONE_HEADING, NULL, "%s", explain_jvm(report->jvm).text);
	page_line(page, TONE_PLAIN, "");
	table_heading(page, columns);
	for (int i = 0; i < PART_ROWS; i++) {
		struct part_row row = memory_text_row(report, i);

		table_row(page, i < MEMORY_PARTS ? TONE_PLAIN : TONE_HEADING, columns,
			  (struct row){ { &row } });
	}
	page_line(page, TONE_PLAIN, "");
	memory_text_details(page, report);
}

void memory_text_print_causes(const struct page *page, const struct memory_report *report)
{
	struct memory_answer answer = memory_diagnose(&report->evidence);

	if (memory_text_has_holders(report)) {
		page_line(page, TONE_PLAIN, "");
		page_note(page, TONE_HEADING, NULL, "Objects that own native memory");
		memory_text_holders(page, report);
	}
	memory_text_sites(page, report);
	for (int i = 0; i < answer.count; i++) {
		const struct memory_finding *finding = &answer.findings[i];
		struct memory_advice advice =
			memory_advise(finding, &report->evidence, report->jvm, report->is_running);

		page_line(page, TONE_PLAIN, "");
		page_note(page, finding->cause < MEMORY_GROWING ? TONE_ALARM : TONE_HEADING,
			  i ? "Also" : "Answer", "%s", advice.title);
		page_note(page, TONE_PLAIN, "", "%s", advice.evidence);
		page_note(page, TONE_PLAIN, "What to do", "%s", advice.advice);
	}
}
