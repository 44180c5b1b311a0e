// SPDX-License-Identifier: MIT
#include "user/output/what_if_text.h"

#include <math.h>

#include "model/tune/heap_flags.h"
#include "user/output/field_macros.h"
#include "user/util/text.h"

static const char *const role_names[] = {
	[WHAT_IF_OBSERVED] = "observed",
	[WHAT_IF_SMALLEST] = "smallest",
	[WHAT_IF_RECOMMENDED] = "recommended",
	[WHAT_IF_REQUESTED] = "what_if",
};

GETTER(role_name, enum what_if_role, pointer, role_names[*at])

#define PART(key, unit, figure, part)                                                              \
	{                                                                                          \
		key, unit, MEMBER(what_if_row, what_if.figures[FIGURE_##figure].part)              \
	}
#define RANGE(key, unit, figure)                                                                   \
	PART(key, unit, figure, likely), PART(key "_low", unit, figure, low),                      \
		PART(key "_high", unit, figure, high)

const struct field what_if_fields[] = {
	{ "role", UNIT_WORD, MEMBER(what_if_row, role), role_name },
	{ "flags", UNIT_TEXT, MEMBER(what_if_row, flags.text) },
	{ "remove_flags", UNIT_TEXT, MEMBER(what_if_row, removed.text) },
	{ "allocated", UNIT_BYTES, MEMBER(what_if_row, allocated) },
	RANGE("young", UNIT_COUNT, YOUNG),
	RANGE("full", UNIT_COUNT, FULL),
	RANGE("failures", UNIT_COUNT, FAILURES),
	RANGE("promoted", UNIT_BYTES, PROMOTED),
	RANGE("pause_total_ns", UNIT_NS, PAUSE_NS),
	RANGE("pause_max_ns", UNIT_NS, WORST_NS),
	{ "max_heap", UNIT_BYTES, MEMBER(what_if_row, what_if.heap.sizing.jvm.max_heap) },
	{ "container_limit", UNIT_BYTES, MEMBER(what_if_row, container) },
	{ "out_of_memory", UNIT_BOOL, MEMBER(what_if_row, what_if.runs_out) },
	{ "reason", UNIT_TEXT, MEMBER(what_if_row, reason.text) },
	{ "doubts", UNIT_TEXT, MEMBER(what_if_row, doubts.text) },
	{ 0 },
};

static struct sentence flags_of(struct settings settings)
{
	struct sentence flags;

	settings_print(flags.text, sizeof(flags.text), settings);
	return flags;
}

static struct sentence caveats_of(unsigned doubts)
{
	static const struct {
		enum doubt doubt;
		const char *text;
	} texts[] = {
		{ DOUBT_FEW_COLLECTIONS, "the run has few collections" },
		{ DOUBT_NO_AGES, "the run has no tenuring distribution" },
		{ DOUBT_FAR, "young gen is over 4x larger or smaller than observed" },
		{ DOUBT_ADAPTIVE, "adaptive sizing resizes young gen" },
		{ DOUBT_LIVE_UNSEEN, "old gen was never collected, so its live data is a guess" },
		{ DOUBT_GAPS, "the figures leave out collections that were lost" },
		{ DOUBT_UNEXPLAINED,
		  "the replay misses some failures, such as those from fragmentation" },
		{ DOUBT_MARKING, "G1 adapts its IHOP, unless given -XX:-G1UseAdaptiveIHOP" },
		{ DOUBT_FAILURES_UNSEEN,
		  "the source cannot see failures, so the run may have had some" },
	};
	struct sentence line = { "" };

	for (size_t i = 0; i < COUNT(texts); i++)
		if (doubts & texts[i].doubt)
			LIST_ADD(line.text, "; ", "%s", texts[i].text);
	return line;
}

static struct what_if_row show(const struct tuner *tuner, const struct what_if *what_if,
			       enum what_if_role role)
{
	int64_t container = search_container(tuner, what_if->heap.sizing.jvm.max_heap);
	int64_t allocated = tuner->workload->totals.allocated;

	return (struct what_if_row){ role, *what_if, container, allocated,
				     .doubts = caveats_of(what_if->doubts) };
}

struct what_if_row what_if_row_observed(const struct tuner *tuner)
{
	struct what_if what_if;
	struct settings none;

	settings_init(&none);
	what_if_observed(&what_if, tuner);

	struct what_if_row shown = show(tuner, &what_if, WHAT_IF_OBSERVED);

	shown.flags = flags_of(heap_flags_after(tuner, &what_if.heap, &none));
	return shown;
}

struct what_if_row what_if_row_requested(const struct tuner *tuner, const struct what_if *what_if,
					 const char *flags)
{
	struct what_if_row shown = show(tuner, what_if, WHAT_IF_REQUESTED);

	TEXT_COPY(shown.flags.text, flags);
	if (what_if->runs_out)
		TEXT_ADD(shown.reason.text, "It may run out of memory: up to %s is live.",
			 BYTES((int64_t)tuner->lifetimes[GUESS_LONG].most_live));
	return shown;
}

static double change_of(const struct tuner *tuner, const struct proposal *proposal,
			enum figure figure)
{
	return (proposal->what_if.guesses[GUESS_LIKELY].figures[figure] + 1) /
	       (tuner->unchanged.guesses[GUESS_LIKELY].figures[figure] + 1);
}

static struct sentence gain_of(const struct tuner *tuner, const struct proposal *proposal)
{
	static const char *const causes[FIGURES] = {
		[FIGURE_YOUNG] = "young GCs are rarer, so more objects die young",
		[FIGURE_FULL] = "old gen fills up less often",
		[FIGURE_FAILURES] = "fewer promotions fail",
		[FIGURE_PROMOTED] = "less is promoted",
	};
	double total = change_of(tuner, proposal, FIGURE_PAUSE_NS);
	double worst = change_of(tuner, proposal, FIGURE_WORST_NS);
	struct sentence line = { "" };
	char why[sizeof(line.text)] = "";

	TEXT_ADD(line.text, "%.0f%% %s time in pauses", fabs(1 - total) * 100,
		 total <= 1 ? "less" : "more");
	if (fabs(1 - worst) > 0.05)
		TEXT_ADD(line.text, ", and a worst pause %.0f%% %s", fabs(1 - worst) * 100,
			 worst <= 1 ? "shorter" : "longer");
	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (causes[figure] && change_of(tuner, proposal, figure) < 0.8)
			LIST_ADD(why, "; ", "%s", causes[figure]);
	if (!*why && total <= 1)
		TEXT_COPY(why, "each collection has less to copy");
	TEXT_ADD(line.text, "%s%s.", *why ? ": " : "", why);

	int64_t replayed_ns = tuner->unchanged.figures[FIGURE_PAUSE_NS].likely;

	if (fabs((double)replayed_ns / (double)tuner->workload->totals.pause_ns - 1) > 0.02)
		TEXT_ADD(line.text, " The baseline is %s, from a replay with the run's own flags.",
			 DURATION(replayed_ns));
	return line;
}

struct what_if_row what_if_row_proposed(const struct tuner *tuner, const struct proposal *proposal,
					enum what_if_role role)
{
	struct what_if_row shown = show(tuner, &proposal->what_if, role);

	shown.flags =
		flags_of(heap_flags_after(tuner, &proposal->what_if.heap, &proposal->changes));
	shown.removed = flags_of(heap_flags_removed(tuner, &proposal->changes));
	if (role == WHAT_IF_SMALLEST)
		TEXT_ADD(shown.reason.text, "%s, with up to %s live.",
			 known(proposal->changes.max_heap)
				 ? "The smallest heap whose replay has no failure and little time "
				   "in pauses"
				 : "No smaller heap is sure to do as well",
			 BYTES((int64_t)tuner->lifetimes[GUESS_LONG].most_live));
	else if (proposal->is_found)
		shown.reason = gain_of(tuner, proposal);
	else
		TEXT_ADD(shown.reason.text,
			 "Leave the flags as they are: no others are clearly better at this heap "
			 "size.%s",
			 tuner->workload->totals.failures
				 ? " To avoid its failures, try a larger heap with --max-heap."
				 : "");
	return shown;
}

static void print_figures(const struct page *page, const struct what_if_row *observed,
			  const struct what_if_row *other)
{
	static const struct {
		const char *title;
		struct label (*label)(int64_t value);
	} rows[FIGURES] = {
		[FIGURE_YOUNG] = { "Young collections", label_count },
		[FIGURE_FULL] = { "Full collections", label_count },
		[FIGURE_FAILURES] = { "Failures", label_count },
		[FIGURE_PROMOTED] = { "Promoted", label_bytes },
		[FIGURE_PAUSE_NS] = { "Total pause", label_duration },
		[FIGURE_WORST_NS] = { "Worst pause", label_duration },
	};
	bool has_mixed = traits_of(&observed->what_if.heap.sizing.jvm)->shares_regions;
	char line[LINE_BYTES];

	snprintf(line, sizeof(line), "%-18s %12s %12s   %s", "", "OBSERVED", "EXPECTED", "RANGE");
	page_line(page, TONE_COLUMNS, line);
	for (int i = 0; i < FIGURES; i++) {
		const struct range *range = &other->what_if.figures[i];

		snprintf(line, sizeof(line), "%-18s %12s %12s   %s to %s",
			 i == FIGURE_YOUNG && has_mixed ? "Young and mixed" : rows[i].title,
			 rows[i].label(observed->what_if.figures[i].likely).text,
			 rows[i].label(range->likely).text, rows[i].label(range->low).text,
			 rows[i].label(range->high).text);
		page_line(page, TONE_PLAIN, line);
	}
}

static void print_flags(const struct page *page, const char *label, const struct what_if_row *shown)
{
	page_note(page, TONE_HEADING, label, "%s", shown->flags.text);
	if (*shown->removed.text)
		page_note(page, TONE_HEADING, "", "Remove %s.", shown->removed.text);
}

void what_if_rows_print(const struct page *page, const struct what_if_row *shown, int count)
{
	const struct what_if_row *last = &shown[count - 1];

	page_note(page, TONE_PLAIN, "Observed", "%s", shown->flags.text);
	print_flags(page, last->role == WHAT_IF_REQUESTED ? "With" : "Use", last);
	page_note(page, last->what_if.runs_out ? TONE_ALARM : TONE_PLAIN, "", "%s",
		  last->reason.text);
	if (!last->what_if.runs_out) {
		page_line(page, TONE_PLAIN, "");
		print_figures(page, shown, last);
	}
	if (*last->doubts.text || last->role != WHAT_IF_REQUESTED)
		page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_QUIET, "Caveats", "%s", last->doubts.text);
	if (count <= 2 && last->role != WHAT_IF_REQUESTED)
		page_note(page, TONE_HEADING, "Min heap",
			  "No heap up to eight times this one is sure to run well.");
	if (count <= 2)
		return;
	print_flags(page, "Min heap", &shown[1]);
	page_note(page, TONE_PLAIN, "", "%s", shown[1].reason.text);
	if (known(shown[1].container))
		page_note(page, TONE_PLAIN, "", "Give its container at least %s.",
			  BYTES(shown[1].container));
	else
		page_note(page, TONE_QUIET, "",
			  "Sizing the container needs a recording, which shows off-heap memory.");
}

static struct sentence advice_of(const struct tuner *tuner, const struct proposal *proposal)
{
	const struct candidate_heap *heap = &proposal->what_if.heap;
	struct settings flags = heap_flags_after(tuner, heap, &proposal->changes);
	struct sentence removed = flags_of(heap_flags_removed(tuner, &proposal->changes));
	int64_t container = search_container(tuner, heap->sizing.jvm.max_heap);
	/* The smaller of the two, so that the replay's own error does not count as a gain. */
	int64_t before_ns = min64(tuner->workload->totals.pause_ns,
				  tuner->unchanged.figures[FIGURE_PAUSE_NS].likely);
	struct sentence advice = { "" };

	/* G1 should size young itself, so advice leaves out the run's flags that fix its size. */
	if (traits_of(&heap->sizing.jvm)->shares_regions)
		flags.young = flags.initial_young = flags.max_young = flags.new_ratio =
			flags.survivor_ratio = UNKNOWN;
	TEXT_ADD(advice.text, " Replayed with %s,", flags_of(flags).text);
	if (*removed.text)
		TEXT_ADD(advice.text, " without %s,", removed.text);
	TEXT_ADD(advice.text,
		 " and its other flags unchanged, this run spends %.0f%% less time in pauses.",
		 floor(100 * (1 - (double)proposal->what_if.figures[FIGURE_PAUSE_NS].likely /
					  (double)before_ns)));
	if (known(tuner->workload->memory_limit) && container > tuner->workload->memory_limit)
		TEXT_ADD(advice.text, " That needs a memory limit of %s.", BYTES(container));
	return advice;
}

struct sentence what_if_advice(const struct workload *workload, struct needs needs)
{
	struct proposal proposal = { 0 };
	struct sentence advice = { "" };
	struct tuner tuner;

	if (!tuner_open(&tuner, workload) && workload->totals.pause_ns > 0)
		search_meeting(&proposal, &tuner, needs);
	if (proposal.is_found)
		advice = advice_of(&tuner, &proposal);
	tuner_close(&tuner);
	return advice;
}
