// SPDX-License-Identifier: MIT
#include "user/output/diagnosis.h"

#include <ctype.h>

#include "user/output/field_macros.h"
#include "user/output/what_if_advice.h"
#include "user/output/wording.h"

static const struct finding_text *text_of(enum finding_id id)
{
	if (memory_findings[id].id)
		return &memory_findings[id];
	return size_findings[id].id ? &size_findings[id] : &pause_findings[id];
}

GETTER(word, char *const, pointer, *at)

const struct field finding_fields[] = {
	{ "id", UNIT_WORD, MEMBER(diagnosis_finding, id), word },
	{ "title", UNIT_TEXT, MEMBER(diagnosis_finding, title), word },
	{ "evidence", UNIT_TEXT, MEMBER(diagnosis_finding, evidence) },
	{ "advice", UNIT_TEXT, MEMBER(diagnosis_finding, advice) },
	{ "cause", UNIT_WORD, MEMBER(diagnosis_finding, cause), word },
	{ "holder", UNIT_PATH, MEMBER(diagnosis_finding, holder) },
	{ "part", UNIT_WORD, MEMBER(diagnosis_finding, part), word },
	{ "part_growth", UNIT_BYTES, MEMBER(diagnosis_finding, part_growth) },
	{ "from", UNIT_TIME, MEMBER(diagnosis_finding, period.from.time_ns) },
	{ "to", UNIT_TIME, MEMBER(diagnosis_finding, period.to.time_ns) },
	{ "from_uptime_ns", UNIT_NS, MEMBER(diagnosis_finding, period.from.uptime_ns) },
	{ "to_uptime_ns", UNIT_NS, MEMBER(diagnosis_finding, period.to.uptime_ns) },
	{ 0 },
};

const struct field verdict_fields[] = {
	{ "state", UNIT_WORD, MEMBER(diagnosis, state), word },
	{ "reason", UNIT_TEXT, MEMBER(diagnosis, doubt) },
	{ "checked", UNIT_WORDS, MEMBER(diagnosis, checked.ids) },
	{ "not_checked", UNIT_WORDS, MEMBER(diagnosis, not_checked.ids) },
	{ 0 },
};

static void word_blind_spots(struct diagnosis *diagnosis, const struct evidence *evidence,
			     const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const struct jvm_identity *jvm = &analysis->jvm;
	bool is_worded = jvm->blind_to[0]; /* a live source lists what it cannot see */
	const struct {
		bool applies;
		const char *what;
	} spots[] = {
		{ evidence->ending.kind == ENDING_UNKNOWN, "how the JVM ended" },
		{ !evidence->samples, "threads, memory outside the heap, throttling or swap" },
		{ evidence->samples && !evidence->outside.count, "memory outside the heap" },
		{ !evidence->has_flags, "the flags" },
		{ !is_worded && !source_sees(jvm, EVENT_OUT_OF_MEMORY), "OutOfMemoryErrors" },
		{ !is_worded && !source_sees(jvm, EVENT_SAFEPOINT),
		  "safepoints other than collections" },
		{ is_worded, jvm->blind_to },
		{ totals->collections[GC_YOUNG] && !evidence->measured, "promotion" },
		{ totals->lost_events, "the events that were lost" },
	};

	for (size_t i = 0; i < COUNT(spots); i++)
		if (spots[i].applies)
			TEXT_ADD(diagnosis->blind_spots, "%s%s",
				 *diagnosis->blind_spots ? "; " : "This source cannot show: ",
				 spots[i].what);
	if (*diagnosis->blind_spots)
		TEXT_ADD(diagnosis->blind_spots, ".");
}

#define DOUBT(...) TEXT_ADD(diagnosis->doubt, __VA_ARGS__)

static void word_doubt(struct diagnosis *diagnosis, const struct health *health,
		       const struct analysis *analysis, bool jvm_is_running)
{
	const struct growth *rise = &health->rise;

	switch (health->doubt) {
	case DOUBT_NONE:
		return;
	case DOUBT_NO_COLLECTIONS:
		DOUBT("%s, so nothing is known of pauses or of live data.",
		      source_sees(&analysis->jvm, EVENT_COLLECTION)
			      ? "No collection was seen"
			      : "This source cannot see collections");
		break;
	case DOUBT_PAUSES_UNKNOWN:
		DOUBT("The length of some pauses is not known, so a long one cannot be ruled out.");
		return;
	case DOUBT_OLD_ONLY_RISES:
		DOUBT("Old gen rose from %s to %s in %s and was not collected in that time, so a "
		      "leak cannot be told from garbage that awaits collection.",
		      BYTES(rise->from.value), BYTES(rise->to.value),
		      DURATION(period_length_ns(growth_period(rise))));
		break;
	case DOUBT_LIVE_DATA_RISES:
		DOUBT("Live data after old gen collections keeps rising, lately to %s, but there "
		      "are too few of them to tell a leak from a cache that is filling.",
		      BYTES(rise->to.value));
		break;
	case DOUBT_OCCUPANCY_UNKNOWN:
		DOUBT("This source does not say how much of the heap was in use after GC, so a "
		      "leak cannot be ruled out.");
		return;
	case DOUBT_TOO_SHORT:
		DOUBT("There are too few collections, or too short a time, to judge by.");
		break;
	}
	if (jvm_is_running)
		DOUBT(" Watch it for longer: sudo jgctop report --duration %s %s",
		      totals_elapsed_ns(&analysis->totals) < 300 * SECOND ? "10m" : "24h",
		      label_id(analysis->jvm.pid).text);
}

static void list_checks(struct checks *checks, const struct health *health, bool were_made)
{
	int count = 0;

	for (enum finding_id id = 0; id < FINDINGS; id++) {
		enum check check = health->assessments[id].check;

		if (check == CHECK_NOT_APPLICABLE || (check != CHECK_NOT_POSSIBLE) != were_made)
			continue;
		LIST_ADD(checks->text, ", ", "%s", text_of(id)->topic);
		checks->ids[count++] = text_of(id)->id;
	}
}

static void word_period(struct diagnosis_finding *finding)
{
	struct period period = finding->period;
	struct label from = wording_instant(period.from);
	struct label to = wording_instant(period.to);
	bool is_dated = known(period.from.time_ns);

	if (!is_dated && !known(period.from.uptime_ns))
		return;
	TEXT_ADD(finding->when, "%s%s", is_dated ? "" : "uptime ", from.text);
	if (strcmp(from.text, to.text) != 0)
		TEXT_ADD(finding->when, " to %s", to.text);
}

static bool is_heap_too_small(const struct health *health)
{
	return health_has(health, FINDING_THRASHING) || health_has(health, FINDING_OLD_TOO_SMALL) ||
	       health_has(health, FINDING_FAILURES) || health_has(health, FINDING_FULL_GC) ||
	       health_has(health, FINDING_DEGENERATED) || health_has(health, FINDING_STALLS) ||
	       health_has(health, FINDING_GC_OVERHEAD);
}

/* The search for flags is slow, so the first finding that runs it sets `*workload` to NULL. */
static void word_finding(struct diagnosis_finding *finding, enum finding_id id,
			 const struct health *health, struct wording wording,
			 const struct workload **workload)
{
	const struct needs *needs = &wording.needs;

	wording.finding = finding;
	wording.assessment = &health->assessments[id];
	*finding = (struct diagnosis_finding){ text_of(id)->id, text_of(id)->title,
					       .period = wording.assessment->period,
					       .part_growth = UNKNOWN };
	text_of(id)->word(&wording);
	word_period(finding);
	*finding->evidence = (char)toupper((unsigned char)*finding->evidence);
	TEXT_ADD(finding->evidence, ".");
	if (*workload && (needs->larger_young || needs->larger_survivors || needs->larger_heap) &&
	    health->causes[id] == NO_FINDING &&
	    (id == FINDING_OLD_TOO_SMALL || !health_has(health, FINDING_OLD_TOO_SMALL))) {
		TEXT_ADD(finding->advice, "%s", what_if_advice(*workload, *needs).text);
		*workload = NULL;
	}
	TEXT_ADD(finding->advice, "%s", wording.next_step);
	if (*finding->advice == ' ')
		memmove(finding->advice, finding->advice + 1, strlen(finding->advice));
}

/* A finding with a known cause gives no advice of its own, which could contradict the cause's. */
static void refer_to_cause(struct diagnosis *diagnosis, int at, const struct health *health)
{
	struct diagnosis_finding *finding = &diagnosis->findings[at];
	enum finding_id cause = health->causes[health->ranked[at]];
	int cause_at = 0;

	if (cause == NO_FINDING)
		return;
	while (health->ranked[cause_at] != cause)
		cause_at++;
	finding->cause = text_of(cause)->id;
	finding->is_restated = cause == FINDING_CRASHED;
	snprintf(finding->advice, sizeof(finding->advice), "Remove its cause: see \"%s\".",
		 diagnosis->findings[cause_at].title);
}

static void word_headline(struct diagnosis *diagnosis, enum health_state state)
{
	int shown = 0;

	for (int i = 0; i < diagnosis->count; i++)
		shown += !diagnosis->findings[i].is_restated;
	if (state == HEALTH_PROBLEMS)
		TEXT_ADD(diagnosis->headline, "Verdict: %s%s", QUANTITY(shown, "problem"),
			 shown > 1 ? ", the most harmful first." : ".");
	else
		TEXT_ADD(diagnosis->headline, "Verdict: %s.%s", diagnosis->state,
			 state == HEALTH_HEALTHY ? " There is nothing to fix." : "");
}

void diagnosis_make(struct diagnosis *diagnosis, const struct report_state *state,
		    const struct workload *workload, bool jvm_is_running)
{
	const struct analysis *analysis = &state->analysis;
	struct wording wording = { &state->evidence,  analysis,	       &analysis->jvm,
				   &analysis->totals, &state->classes, jvm_is_running };
	struct health health;

	health_judge(&health, &state->evidence, analysis);
	wording.heap_is_too_small = is_heap_too_small(&health);
	memset(diagnosis, 0, sizeof(*diagnosis));
	diagnosis->state = health_state_names[health.state];
	diagnosis->count = health.count;
	/* No flags cure a leak. */
	if (health_has(&health, FINDING_LEAK))
		workload = NULL;
	for (int i = 0; i < health.count; i++)
		word_finding(&diagnosis->findings[i], health.ranked[i], &health, wording,
			     &workload);
	for (int i = 0; i < health.count; i++)
		refer_to_cause(diagnosis, i, &health);
	word_headline(diagnosis, health.state);
	if (health.state == HEALTH_INCONCLUSIVE)
		word_doubt(diagnosis, &health, analysis, jvm_is_running);
	list_checks(&diagnosis->checked, &health, true);
	list_checks(&diagnosis->not_checked, &health, false);
	word_blind_spots(diagnosis, &state->evidence, analysis);
}

void diagnosis_print_checks(const struct diagnosis *diagnosis, const struct page *page)
{
	page_note(page, TONE_QUIET, "Checked", "%s", diagnosis->checked.text);
	page_note(page, TONE_QUIET, "Not checked", "%s", diagnosis->not_checked.text);
	page_note(page, TONE_QUIET, "", "%s", diagnosis->blind_spots);
}
