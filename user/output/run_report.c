// SPDX-License-Identifier: MIT
#include "user/output/run_report.h"

#include <stdlib.h>

#include "user/output/gc_fields.h"
#include "user/output/json.h"
#include "user/output/summary.h"
#include "user/util/text.h"

/* Fewer than `tune` replays of a long run, so that advice does not delay the report. */
#define ADVICE_INTERVALS 512

struct run_report *run_report_create(void)
{
	return calloc(1, sizeof(struct run_report));
}

void run_report_free(struct run_report *report)
{
	workload_free(&report->workload);
	class_totals_free(&report->state.classes);
	free(report);
}

void run_report_take(struct run_report *report, const struct observation *observation)
{
	struct workload *workload = &report->workload;

	report_state_take(&report->state, observation);
	workload_take(workload, observation, &report->state.analysis);
	if (observation->type != OBSERVED_END || observation->is_prelude)
		return;
	while (workload->weight > 1 && workload->count > ADVICE_INTERVALS)
		workload_halve(workload);
	diagnosis_make(&report->diagnosis, &report->state, workload, report->jvm_is_running);
}

struct sentence run_report_subtitle(const struct report_state *state)
{
	const char *where = place_name(&state->analysis.jvm.place);
	struct sentence line = { "" };
	int64_t elapsed_ns = totals_elapsed_ns(&state->analysis.totals);

	TEXT_ADD(line.text, "Covers %s",
		 known(elapsed_ns) ? DURATION(elapsed_ns) : "an unknown time");
	if (known(state->first.time_ns))
		TEXT_ADD(line.text, " from %s %s", label_date(state->first.time_ns).text,
			 label_zone(state->first.time_ns).text);
	if (*where)
		TEXT_ADD(line.text, ", in %s", where);
	if (state->end.end.kind)
		TEXT_ADD(line.text, "; %s", explain_ending(&state->end.end).text);
	if (state->trigger.type == OBSERVED_TRIGGER)
		TEXT_ADD(line.text, "; dumped for %s at %.8s",
			 trigger_names[state->trigger.trigger],
			 label_clock(state->trigger.time_ns).text);
	if (state->first_loss.why[0])
		TEXT_ADD(line.text, "; %s", state->first_loss.why);
	TEXT_ADD(line.text, ".");
	return line;
}

static void print_finding(const struct diagnosis_finding *finding, int number,
			  const struct page *page)
{
	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_ALARM, NULL, "%d. %s", number, finding->title);
	page_note(page, TONE_PLAIN, "   When", "%s", finding->when);
	page_note(page, TONE_PLAIN, "   Evidence", "%s", finding->evidence);
	page_note(page, TONE_PLAIN, "   Try", "%s", finding->advice);
}

void run_report_print(const struct run_report *report, const struct page *page)
{
	const struct diagnosis *diagnosis = &report->diagnosis;

	page_note(page, TONE_HEADING, NULL, "%s", explain_jvm(&report->state.analysis.jvm).text);
	page_note(page, TONE_PLAIN, NULL, "%s", run_report_subtitle(&report->state).text);
	page_line(page, TONE_PLAIN, "");
	page_line(page, *diagnosis->doubt ? TONE_WARNING : TONE_HEADING, diagnosis->headline);
	page_note(page, TONE_PLAIN, NULL, "%s", diagnosis->doubt);
	for (int i = 0, number = 1; i < diagnosis->count; i++)
		if (!diagnosis->findings[i].is_restated)
			print_finding(&diagnosis->findings[i], number++, page);
	page_line(page, TONE_PLAIN, "");
	diagnosis_print_checks(diagnosis, page);
	summary_print(page, &report->state.analysis);
}

void run_report_json(const struct run_report *report, FILE *out)
{
	static const struct field blind_fields[] = { { "cannot_show", UNIT_TEXT }, { 0 } };
	const struct observation *end = &report->state.end;

	JSON_RECORD_AT(out, "jvm", &report->state.first, jvm_fields, &report->state.first);
	for (int i = 0; i < report->diagnosis.count; i++)
		JSON_RECORD_AT(out, "finding", end, finding_fields, &report->diagnosis.findings[i]);
	JSON_RECORD_AT(out, "verdict", end, verdict_fields, &report->diagnosis);
	JSON_RECORD_AT(out, "blind_spots", end, blind_fields, report->diagnosis.blind_spots);
	JSON_RECORD_AT(out, "summary", end, summary_fields, end, &report->state.analysis);
}
