// SPDX-License-Identifier: MIT
#include "user/output/diagnosis.h"

#include <ctype.h>

#include "user/output/field_macros.h"
#include "user/output/what_if_text.h"
#include "user/output/wording.h"

static const struct {
	const char *id;
	const char *topic; /* in the lists of what was checked */
	const char *title;
	void (*word)(struct wording *wording);
} kinds[FINDINGS] = {
	[FINDING_CRASHED] = { "crashed", "crashes", "The JVM crashed", word_crashed },
	[FINDING_KILLED] = { "killed", "kills", "The JVM was killed", word_killed },
	[FINDING_OUT_OF_MEMORY] = { "out_of_memory", "OutOfMemoryErrors", "OutOfMemoryError",
				    word_out_of_memory },
	[FINDING_LEAK] = { "leak", "heap leaks", "Leak: live data in old keeps rising", word_leak },
	[FINDING_THREAD_GROWTH] = { "thread_growth", "thread growth",
				    "The number of threads keeps growing", word_thread_growth },
	[FINDING_CLASS_GROWTH] = { "class_growth", "class growth", "Loaded classes keep growing",
				   word_class_growth },
	[FINDING_NATIVE_GROWTH] = { "native_growth", "native memory growth",
				    "Memory outside the heap is growing", word_native_growth },
	[FINDING_OVER_LIMIT] = { "over_limit", "the container's limit",
				 "The JVM can outgrow the container's limit", word_over_limit },
	[FINDING_LONG_PAUSE] = { "long_pause", "long pauses", "Long pauses", word_long_pause },
	[FINDING_GC_OVERHEAD] = { "gc_overhead", "time in GC", "A high share of time in GC",
				  word_gc_overhead },
	[FINDING_THRASHING] = { "thrashing", "thrashing", "GC thrashing", word_thrashing },
	[FINDING_METASPACE] = { "metaspace", "metaspace", "Metaspace is forcing collections",
				word_metaspace },
	[FINDING_OLD_TOO_SMALL] = { "old_too_small", "room in old", "Old is too small",
				    word_old_too_small },
	[FINDING_FRAGMENTATION] = { "cms_fragmentation", "fragmentation", "CMS fragmentation",
				    word_fragmentation },
	[FINDING_FAILURES] = { "promotion_failure", "promotion or evacuation failures",
			       "Promotion failure", word_failures },
	[FINDING_FULL_GC] = { "full_gc", "full collections", "Full GC on a concurrent collector",
			      word_full_gc },
	[FINDING_DEGENERATED] = { "degenerated_gc", "degenerated collections", "Degenerated GC",
				  word_degenerated },
	[FINDING_STALLS] = { "allocation_stall", "allocation stalls", "Allocation stalls",
			     word_stalls },
	[FINDING_HUMONGOUS] = { "humongous", "humongous allocation", "Humongous allocation",
				word_humongous },
	[FINDING_OVERFLOW] = { "survivor_overflow", "survivor overflow", "Survivor overflow",
			       word_overflow },
	[FINDING_PREMATURE] = { "premature_promotion", "premature promotion", "Premature promotion",
				word_premature },
	[FINDING_SYSTEM_GC] = { "system_gc", "System.gc()", "System.gc() is being called",
				word_system_gc },
	[FINDING_THROTTLING] = { "throttling", "CPU throttling", "CPU throttling lengthens pauses",
				 word_throttling },
	[FINDING_SWAP] = { "swap", "swap", "Swap lengthens pauses", word_swap },
	[FINDING_CPU_STARVED] = { "cpu_starved", "CPU starvation",
				  "GC threads were not running during pauses", word_cpu_starved },
	[FINDING_SLOW_SAFEPOINTS] = { "slow_safepoints", "slow safepoints", "Slow safepoints",
				      word_slow_safepoints },
	[FINDING_CUT_OFF] = { "cut_off", "the recording's end",
			      "The recording stops without an end", word_cut_off },
	[FINDING_SERIAL_BY_ACCIDENT] = { "serial_by_accident", "the choice of collector",
					 "Serial was chosen by accident", word_serial_by_accident },
};

GETTER(word, char *const, pointer, *at)

const struct field finding_fields[] = {
	{ "id", UNIT_WORD, MEMBER(diagnosis_finding, id), word },
	{ "title", UNIT_TEXT, MEMBER(diagnosis_finding, title), word },
	{ "evidence", UNIT_TEXT, MEMBER(diagnosis_finding, evidence) },
	{ "advice", UNIT_TEXT, MEMBER(diagnosis_finding, advice) },
	{ "cause", UNIT_WORD, MEMBER(diagnosis_finding, cause), word },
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
	/* A live source words its own limits. */
	bool is_worded = jvm->blind_to[0];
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
		{ totals->lost_events, "what happened in its gaps" },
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
		       const struct diagnosis_inputs *inputs)
{
	const struct analysis *analysis = inputs->analysis;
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
		DOUBT("Old rose from %s to %s in %s and was not collected in that time, so a leak "
		      "cannot be told from garbage that awaits collection.",
		      BYTES(rise->from.value), BYTES(rise->to.value),
		      DURATION(period_length_ns(growth_period(rise))));
		break;
	case DOUBT_LIVE_DATA_RISES:
		DOUBT("Collections of old have left more and more in it, lately %s, but they are "
		      "too "
		      "few to tell a leak from a cache that is filling.",
		      BYTES(rise->to.value));
		break;
	case DOUBT_OCCUPANCY_UNKNOWN:
		DOUBT("This source does not say what collections left in the heap, so a leak "
		      "cannot "
		      "be ruled out.");
		return;
	case DOUBT_TOO_SHORT:
		DOUBT("There are too few collections, or too short a time, to judge by.");
		break;
	}
	if (inputs->jvm_is_running)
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
		TEXT_ADD(checks->text, "%s%s", count ? ", " : "", kinds[id].topic);
		checks->ids[count++] = kinds[id].id;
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

static bool is_heap_short(const struct health *health)
{
	static const enum finding_id signs[] = { FINDING_THRASHING,   FINDING_OLD_TOO_SMALL,
						 FINDING_FAILURES,    FINDING_FULL_GC,
						 FINDING_DEGENERATED, FINDING_STALLS,
						 FINDING_GC_OVERHEAD };

	for (size_t i = 0; i < COUNT(signs); i++)
		if (health_has(health, signs[i]))
			return true;
	return false;
}

static bool asks_for_sizes(struct needs needs)
{
	return needs.larger_young || needs.larger_survivors || needs.larger_heap;
}

/* `wants_flags`: no finding has proposed flags yet. A search for them is too dear to repeat. */
static void word_finding(struct diagnosis_finding *finding, enum finding_id id,
			 const struct health *health, const struct diagnosis_inputs *inputs,
			 bool *wants_flags)
{
	struct wording wording = {
		.finding = finding,
		.assessment = &health->assessments[id],
		.inputs = inputs,
		.evidence = inputs->evidence,
		.analysis = inputs->analysis,
		.jvm = &inputs->analysis->jvm,
		.totals = &inputs->analysis->totals,
		.heap_is_short = is_heap_short(health),
	};

	*finding = (struct diagnosis_finding){ kinds[id].id, kinds[id].title,
					       .period = wording.assessment->period };
	kinds[id].word(&wording);
	word_period(finding);
	*finding->evidence = (char)toupper((unsigned char)*finding->evidence);
	TEXT_ADD(finding->evidence, ".");
	if (*wants_flags && asks_for_sizes(wording.needs) && health->causes[id] == NO_FINDING &&
	    (id == FINDING_OLD_TOO_SMALL || !health_has(health, FINDING_OLD_TOO_SMALL))) {
		TEXT_ADD(finding->advice, "%s",
			 what_ifs_flags_for(inputs->load, wording.needs).text);
		*wants_flags = false;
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
	finding->cause = kinds[cause].id;
	finding->is_restated = cause == FINDING_CRASHED;
	snprintf(finding->advice, sizeof(finding->advice), "Remove its cause: see \"%s\".",
		 diagnosis->findings[cause_at].title);
}

static void word_findings(struct diagnosis *diagnosis, const struct health *health,
			  const struct diagnosis_inputs *inputs)
{
	/* No flags cure a leak. */
	bool wants_flags = !health_has(health, FINDING_LEAK);

	diagnosis->count = health->count;
	for (int i = 0; i < health->count; i++)
		word_finding(&diagnosis->findings[i], health->ranked[i], health, inputs,
			     &wants_flags);
	for (int i = 0; i < health->count; i++)
		refer_to_cause(diagnosis, i, health);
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

void diagnosis_make(struct diagnosis *diagnosis, const struct diagnosis_inputs *inputs)
{
	struct health health;

	health_judge(&health, inputs->evidence, inputs->analysis);
	memset(diagnosis, 0, sizeof(*diagnosis));
	diagnosis->state = health_state_name(health.state);
	word_findings(diagnosis, &health, inputs);
	word_headline(diagnosis, health.state);
	if (health.state == HEALTH_INCONCLUSIVE)
		word_doubt(diagnosis, &health, inputs);
	list_checks(&diagnosis->checked, &health, true);
	list_checks(&diagnosis->not_checked, &health, false);
	word_blind_spots(diagnosis, inputs->evidence, inputs->analysis);
}

void diagnosis_print_checks(const struct diagnosis *diagnosis, const struct page *page)
{
	page_note(page, TONE_QUIET, "Checked", "%s", diagnosis->checked.text);
	page_note(page, TONE_QUIET, "Not checked", "%s", diagnosis->not_checked.text);
	page_note(page, TONE_QUIET, "", "%s", diagnosis->blind_spots);
}
