// SPDX-License-Identifier: MIT
#include "user/output/run_report.h"

#include "user/output/gc_fields.h"
#include "user/output/json.h"
#include "user/output/summary.h"
#include "user/util/text.h"

/* Of a long run, fewer than `tune` replays, so that advice does not hold up the report. */
#define ADVICE_INTERVALS 512

struct report *report_create(bool for_page)
{
	struct report *report = calloc(1, sizeof(*report));

	if (report && for_page && !charts_init(&report->charts)) {
		report_free(report);
		return NULL;
	}
	if (report)
		report->for_page = for_page;
	return report;
}

void report_free(struct report *report)
{
	charts_free(&report->charts);
	workload_free(&report->load);
	class_totals_free(&report->classes);
	for (int profile = 0; profile < PROFILES; profile++)
		call_tree_free(&report->profiles[profile]);
	free(report);
}

static void start(struct report *report, const struct observation *jvm)
{
	report->first = report->trigger = *jvm;
	report->first_gap.why[0] = 0;
	report->flag_count = 0;
	memset(&report->failures, 0, sizeof(report->failures));
	class_totals_free(&report->classes);
	for (enum profile profile = 0; profile < PROFILES; profile++)
		profile_prepare(&report->profiles[profile], FORM_PAGE, profile);
}

void report_take(struct report *report, const struct observation *observation)
{
	enum observation_type type = observation->type;

	if (type == OBSERVED_JVM)
		start(report, observation);
	analysis_take(&report->analysis, observation);
	workload_take(&report->load, observation, &report->analysis);
	if (report->for_page) {
		charts_take(&report->charts, observation, &report->analysis);
		failure_history_take(&report->failures, observation, &report->analysis);
	}
	if (observation->is_prelude)
		return;
	evidence_take(&report->evidence, observation, &report->analysis);
	class_totals_take(&report->classes, observation);
	if (!known(report->first.time_ns) && known(observation->time_ns))
		report->first.time_ns = observation->time_ns;
	if (type == OBSERVED_FLAG && report->flag_count < MOST_RECORDED_FLAGS)
		report->flags[report->flag_count++] = observation->flag;
	if (type == OBSERVED_CALL && report->for_page)
		call_tree_take(&report->profiles[observation->call.profile], &observation->call);
	for (int profile = 0; type == OBSERVED_LOSS && profile < PROFILES; profile++)
		report->profiles[profile].depth = 0;
	if (type == OBSERVED_TRIGGER)
		report->trigger = *observation;
	if (type == OBSERVED_LOSS && !report->first_gap.why[0])
		report->first_gap = observation->loss;
	if (type == OBSERVED_END) {
		report->end = *observation;
		while (report->load.weight > 1 && report->load.count > ADVICE_INTERVALS)
			workload_halve(&report->load);
		diagnosis_make(&report->diagnosis,
			       &(struct diagnosis_inputs){ &report->evidence, &report->analysis,
							   &report->load, &report->classes,
							   report->jvm_is_running });
	}
}

struct sentence report_span(const struct report *report)
{
	const struct place *place = &report->analysis.jvm.place;
	const char *where = place->pod[0]	  ? place->pod
			    : place->container[0] ? place->container
						  : place->unit;
	struct sentence line = { "" };
	int64_t elapsed_ns = totals_elapsed_ns(&report->analysis.totals);

	TEXT_ADD(line.text, "%s", known(elapsed_ns) ? DURATION(elapsed_ns) : "Of unknown length");
	if (known(report->first.time_ns))
		TEXT_ADD(line.text, " from %s %s", label_date(report->first.time_ns).text,
			 label_zone(report->first.time_ns).text);
	if (*where)
		TEXT_ADD(line.text, ", in %s", where);
	if (report->end.end.kind)
		TEXT_ADD(line.text, "; %s", explain_ending(&report->end.end).text);
	if (report->trigger.type == OBSERVED_TRIGGER)
		TEXT_ADD(line.text, "; dumped for %s at %.8s",
			 trigger_name(report->trigger.trigger),
			 label_clock(report->trigger.time_ns).text);
	if (report->first_gap.why[0])
		TEXT_ADD(line.text, "; %s", report->first_gap.why);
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

void report_print(const struct report *report, const struct page *page)
{
	const struct diagnosis *diagnosis = &report->diagnosis;

	page_note(page, TONE_HEADING, NULL, "%s", explain_jvm(&report->analysis.jvm).text);
	page_note(page, TONE_PLAIN, NULL, "%s", report_span(report).text);
	page_line(page, TONE_PLAIN, "");
	page_line(page, *diagnosis->doubt ? TONE_WARNING : TONE_HEADING, diagnosis->headline);
	page_note(page, TONE_PLAIN, NULL, "%s", diagnosis->doubt);
	for (int i = 0, number = 1; i < diagnosis->count; i++)
		if (!diagnosis->findings[i].is_restated)
			print_finding(&diagnosis->findings[i], number++, page);
	page_line(page, TONE_PLAIN, "");
	diagnosis_print_checks(diagnosis, page);
	summary_print(page, &report->analysis);
}

void report_json(const struct report *report, FILE *out)
{
	static const struct field blind_fields[] = { { "cannot_show", UNIT_TEXT }, { 0 } };
	const struct observation *end = &report->end;

	json_record(out, "jvm", report->first.time_ns, report->first.uptime_ns, jvm_fields,
		    (struct row){ { &report->first } });
	for (int i = 0; i < report->diagnosis.count; i++)
		json_record(out, "finding", end->time_ns, end->uptime_ns, finding_fields,
			    (struct row){ { &report->diagnosis.findings[i] } });
	json_record(out, "verdict", end->time_ns, end->uptime_ns, verdict_fields,
		    (struct row){ { &report->diagnosis } });
	json_record(out, "blind_spots", end->time_ns, end->uptime_ns, blind_fields,
		    (struct row){ { report->diagnosis.blind_spots } });
	json_record(out, "summary", end->time_ns, end->uptime_ns, summary_fields,
		    records_row(end, &report->analysis));
}
