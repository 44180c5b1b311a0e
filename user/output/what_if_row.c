// SPDX-License-Identifier: MIT
#include "user/output/what_if_row.h"

#include <math.h>

#include "model/analysis/pauses.h"
#include "model/tune/collector_choice.h"
#include "model/tune/heap_flags.h"
#include "user/output/field_macros.h"
#include "user/output/what_if_container.h"
#include "user/util/text.h"

static const char *const role_names[] = {
	[WHAT_IF_OBSERVED] = "observed",
	[WHAT_IF_SMALLEST] = "smallest",
	[WHAT_IF_RECOMMENDED] = "recommended",
	[WHAT_IF_REQUESTED] = "what_if",
};

static const char *const live_names[] = {
	[LIVE_STEADY] = "steady", [LIVE_UNMEASURED] = "unmeasured",	[LIVE_RISING] = "rising",
	[LIVE_LEAKS] = "leaking", [LIVE_EXCEEDS_HEAP] = "exceeds_heap",
};

GETTER(role_name, enum what_if_role, pointer, role_names[*at])
GETTER(live_name, enum live_state, pointer, live_names[*at])
GETTER(collector_name, enum collector, pointer, *at ? collector_traits[*at].name : NULL)
GETTER(shared_limit, struct container_plan, number, at->has_shares ? at->limit : UNKNOWN)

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
	{ "gain_percent", UNIT_PERCENT, MEMBER(what_if_row, gain_percent) },
	{ "live", UNIT_BYTES, MEMBER(what_if_row, live) },
	{ "live_state", UNIT_WORD, MEMBER(what_if_row, live_state), live_name },
	{ "container_limit", UNIT_BYTES, MEMBER(what_if_row, needed_limit) },
	{ "container_flags", UNIT_TEXT, MEMBER(what_if_row, container_flags.text) },
	{ "max_ram_percentage", UNIT_REAL, MEMBER(what_if_row, plan.shares.percents[RAM_MAX]) },
	{ "percentage_of", UNIT_BYTES, MEMBER(what_if_row, plan), shared_limit },
	{ "container", UNIT_TEXT, MEMBER(what_if_row, container.text) },
	{ "out_of_memory", UNIT_BOOL, MEMBER(what_if_row, what_if.runs_out) },
	{ "reason", UNIT_TEXT, MEMBER(what_if_row, reason.text) },
	{ "doubts", UNIT_TEXT, MEMBER(what_if_row, doubts.text) },
	{ "no_smallest_heap", UNIT_TEXT, MEMBER(what_if_row, no_smallest.text) },
	{ "other_collector", UNIT_WORD, MEMBER(what_if_row, other_collector), collector_name },
	{ "other_collector_flags", UNIT_TEXT, MEMBER(what_if_row, other_collector_flags.text) },
	{ "collector_advice", UNIT_TEXT, MEMBER(what_if_row, collector_advice.text) },
	{ 0 },
};

struct sentence what_if_flags(struct settings settings)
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
		{ DOUBT_LIVE_UNSEEN, "the live size was never measured" },
		{ DOUBT_UNTRACED,
		  "how long promoted objects live is unknown: 'record --tune' measures it" },
		{ DOUBT_MAY_RUN_OUT, "if most of old gen is live, this heap runs out of memory" },
		{ DOUBT_TRACING, "tracing may have lengthened the observed pauses" },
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

static struct what_if_row row_of(const struct what_if_basis *basis, const struct proposal *proposal,
				 enum what_if_role role)
{
	const struct tuner *tuner = basis->tuner;
	struct settings flags =
		heap_flags_after(tuner, &proposal->what_if.heap, &proposal->changes);
	struct what_if_row row = {
		role,
		proposal->what_if,
		tuner->workload->totals.allocated,
		basis->live.most,
		basis->live.state,
		.gain_percent = NAN,
		.flags = what_if_flags(flags),
		.removed = what_if_flags(heap_flags_removed(tuner, &proposal->changes)),
		.doubts = caveats_of(proposal->what_if.doubts),
	};

	what_if_container(&row, basis, flags);
	if (role != WHAT_IF_OBSERVED && live_trend_rises(basis->live.state))
		LIST_ADD(row.doubts.text, "; ", "%s",
			 "live data still rises, so a longer run would do worse");
	return row;
}

static struct sentence why_no_smallest(const struct live_verdict *live)
{
	const struct growth *growth = &live->growth;
	struct sentence line = { "None is given: " };

	switch (live->state) {
	case LIVE_UNMEASURED:
		TEXT_ADD(line.text, "the live size was %s",
			 known(live->most) ? "measured too seldom" : "never measured");
		if (live->old_rises)
			TEXT_ADD(line.text, ", and old gen rose from %s to %s, which may be a leak",
				 BYTES(growth->from.value), BYTES(growth->to.value));
		if (*live->why_partial)
			TEXT_ADD(line.text, ". It could not be traced: %s.", live->why_partial);
		else
			TEXT_ADD(line.text, ". 'jgctop record --tune' and 'jgctop tune --duration "
					    "5m PID' trace it "
					    "without a pause. A full collection also shows it.");
		break;
	case LIVE_RISING:
	case LIVE_LEAKS:
		TEXT_ADD(
			line.text, "live data rose from %s to %s in %s. %s",
			BYTES(growth->from.value), BYTES(growth->to.value),
			DURATION(growth->to.when.uptime_ns - growth->from.when.uptime_ns),
			live->state == LIVE_LEAKS
				? "No heap is enough for a leak: 'jgctop heap' names what holds it."
				: "Record again once it has levelled off.");
		break;
	case LIVE_EXCEEDS_HEAP:
		TEXT_ADD(line.text, "the JVM ran out of heap, so the run does not show how much "
				    "it needs. Record it with a larger heap.");
		break;
	case LIVE_STEADY:
		TEXT_ADD(line.text, "no heap of up to %d times this one runs well in the replay.",
			 MOST_HEAP_GROWTH);
		break;
	}
	return line;
}

static struct sentence collector_advice(const struct collector_choice *choice,
					const struct totals *totals)
{
	struct sentence line = { "" };

	if (choice->is_by_accident)
		TEXT_ADD(line.text,
			 "The JVM picked Serial, as it saw under %d CPUs or under %lldM. ",
			 SERVER_CPUS, SERVER_MEMORY / MB);
	if (choice->better == COLLECTOR_G1)
		TEXT_ADD(line.text,
			 "Full collections stopped it for up to %s. G1 should at least halve that, "
			 "and may use more CPU",
			 DURATION(histogram_percentile(&totals->pauses, 100)));
	else if (choice->better)
		TEXT_ADD(line.text, "%sParallel should spend less time in pauses",
			 choice->may_have_one_cpu ? "If it has two CPUs or more, " : "");
	if (choice->better)
		TEXT_ADD(line.text,
			 ": try %s in the same heap, without the flags that size young gen. This "
			 "is a rule from reruns of other programs, not a replay.",
			 what_if_flags(choice->flags).text);
	else if (choice->is_by_accident)
		TEXT_ADD(line.text, "Nothing in this run shows that another would do better. Add "
				    "-XX:+UseSerialGC to keep it in a larger container.");
	return line;
}

struct what_if_row what_if_row_observed(const struct what_if_basis *basis)
{
	struct proposal none;

	search_propose_no_change(&none, basis->tuner);
	what_if_observed(&none.what_if, basis->tuner);
	return row_of(basis, &none, WHAT_IF_OBSERVED);
}

struct what_if_row what_if_row_searched(const struct what_if_basis *basis, bool has_smallest)
{
	const struct workload *workload = basis->tuner->workload;
	struct collector_choice choice = collector_choice_make(workload, &basis->live);
	struct what_if_row row = what_if_row_observed(basis);

	if (!has_smallest)
		row.no_smallest = why_no_smallest(&basis->live);
	row.other_collector = choice.better;
	row.other_collector_flags = what_if_flags(choice.flags);
	row.collector_advice = collector_advice(&choice, &workload->totals);
	return row;
}

struct what_if_row what_if_row_requested(const struct what_if_basis *basis,
					 const struct proposal *asked, const char *flags)
{
	struct what_if_row row = row_of(basis, asked, WHAT_IF_REQUESTED);
	const struct lifetimes *longest = &basis->tuner->lifetimes[GUESS_LONG];

	TEXT_COPY(row.flags.text, flags);
	if (asked->what_if.runs_out)
		TEXT_ADD(row.reason.text, "It may run out of memory: up to %s may be live.",
			 BYTES((int64_t)longest->most_live));
	return row;
}

static struct sentence causes_of(const struct tuner *tuner, const struct proposal *proposal)
{
	static const char *const causes[FIGURES] = {
		[FIGURE_YOUNG] = "young GCs are rarer",
		[FIGURE_FULL] = "old gen fills up less often",
		[FIGURE_FAILURES] = "fewer collections fail",
		[FIGURE_PROMOTED] = "less is promoted",
	};
	struct sentence why = { "" };

	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (search_lessens(tuner, &proposal->what_if, figure))
			LIST_ADD(why.text, "; ", "%s", causes[figure]);
	if (!*why.text)
		TEXT_COPY(why.text, "each collection has less to copy");
	return why;
}

static struct sentence gain_in(const struct tuner *tuner, const struct proposal *proposal,
			       enum figure figure)
{
	double gain = search_gain(tuner, &proposal->what_if, figure);
	struct sentence line = { "" };

	if (figure == FIGURE_PAUSE_NS)
		TEXT_ADD(line.text, "%.0f%% %s time in pauses", fabs(floor(100 * gain)),
			 gain >= 0 ? "less" : "more");
	else
		TEXT_ADD(line.text, "%.0f%% %s worst pause", fabs(floor(100 * gain)),
			 gain >= 0 ? "shorter" : "longer");
	return line;
}

/* The goal's figure first, and the other where it changes by a tenth. */
static struct sentence gain_of(const struct what_if_basis *basis, const struct proposal *proposal)
{
	const struct tuner *tuner = basis->tuner;
	enum figure first = goal_figure(basis->goal);
	enum figure second = first == FIGURE_PAUSE_NS ? FIGURE_WORST_NS : FIGURE_PAUSE_NS;
	struct sentence line = gain_in(tuner, proposal, first);

	if (fabs(search_gain(tuner, &proposal->what_if, second)) > 0.1)
		TEXT_ADD(line.text, ", %s", gain_in(tuner, proposal, second).text);
	if (search_gain(tuner, &proposal->what_if, first) > 0)
		TEXT_ADD(line.text, ": %s", causes_of(tuner, proposal).text);
	TEXT_ADD(line.text, ".");
	return line;
}

static struct sentence why_unchanged(const struct what_if_basis *basis)
{
	const struct totals *totals = &basis->tuner->workload->totals;
	struct sentence line = { "Leave the flags as they are: " };

	if (!search_has_nothing_to_gain(basis->tuner, basis->goal))
		TEXT_ADD(line.text, "no others are clearly better at this heap size.");
	else if (basis->goal == GOAL_PAUSE)
		TEXT_ADD(line.text, "a pause this short varies more between runs than with flags.");
	else
		TEXT_ADD(line.text,
			 "pauses take under %d%% of the time. For shorter ones, try --goal pause.",
			 GOOD_PERCENT);
	if (totals->failures)
		TEXT_ADD(line.text, " To avoid its failures, try a larger heap with --max-heap.");
	return line;
}

struct what_if_row what_if_row_recommended(const struct what_if_basis *basis,
					   const struct proposal *proposal)
{
	struct what_if_row row = row_of(basis, proposal, WHAT_IF_RECOMMENDED);

	row.reason = proposal->is_found ? gain_of(basis, proposal) : why_unchanged(basis);
	if (proposal->is_found)
		row.gain_percent = 100 * search_gain(basis->tuner, &proposal->what_if,
						     goal_figure(basis->goal));
	return row;
}

struct what_if_row what_if_row_smallest(const struct what_if_basis *basis,
					const struct smallest_heap *smallest)
{
	const struct proposal *proposal = &smallest->proposal;
	struct what_if_row row = row_of(basis, proposal, WHAT_IF_SMALLEST);

	TEXT_ADD(row.reason.text, "%s, with %s measured as live.",
		 known(proposal->changes.max_heap)
			 ? "The smallest heap whose replay has no failure"
			 : "No smaller heap is sure to run without failures",
		 BYTES(basis->live.most));
	if (smallest->is_furthest)
		TEXT_ADD(row.reason.text, " A smaller one is too far from the run's to be "
					  "replayed: record this one, and tune again.");
	TEXT_ADD(row.reason.text, " Pauses take about %.1f%% of the time in it",
		 smallest_heap_gc_percent(basis->tuner, &proposal->what_if));
	if (known(smallest->low_overhead))
		TEXT_ADD(row.reason.text, ", and under %d%% from -Xmx%lldm", HIGH_GC_PERCENT,
			 smallest->low_overhead / MB);
	TEXT_ADD(row.reason.text, ". It has no room for more load than was recorded.");
	return row;
}
