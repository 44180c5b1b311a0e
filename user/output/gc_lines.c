// SPDX-License-Identifier: MIT
#include "user/output/gc_lines.h"

#include <math.h>
#include <string.h>

#include "user/output/explain.h"
#include "user/output/gc_fields.h"
#include "user/output/json.h"
#include "user/output/live_set_json.h"
#include "user/output/sample_fields.h"
#include "user/output/summary.h"
#include "user/util/text.h"

#define ROWS_PER_HEADING 40

static void print_jvm(struct gc_lines *lines, const struct jvm_identity *jvm)
{
	page_note(&lines->page, TONE_HEADING, NULL, "%s", explain_jvm(jvm).text);
	if (*jvm->blind_to)
		page_note(&lines->page, TONE_QUIET, NULL, "Cannot see %s.", jvm->blind_to);
	if (*jvm->remark)
		page_note(&lines->page, TONE_QUIET, NULL, "%s.", jvm->remark);
	lines->rows = 0;
	lines->pinned_noted = lines->look_warned = false;
	lines->leak_noted_s = 0;
}

/* Overflow often goes on for ever, so it is only noted when it starts. */
static void print_reasons(struct gc_lines *lines, const struct collection *gc,
			  const struct analysis *analysis)
{
	const struct page *page = &lines->page;
	const struct split *split = &analysis->gc_result.policy_result.split;

	if (gc->kind == GC_FULL)
		page_note(page, TONE_WARNING, "", "why: %s", explain_full(gc, analysis).text);
	else if (gc_copies_young(gc) && lines->explain)
		page_note(page, TONE_QUIET, "", "%s", explain_young(gc, analysis).text);
	else if (split->by_overflow > 0 && !lines->overflowing)
		page_note(
			page, TONE_QUIET, "",
			"survivor overflow: %s%s of this was promoted below the tenuring threshold",
			split->exact ? "" : "at least ", BYTES(split->by_overflow));
	if (known(split->by_overflow))
		lines->overflowing = split->by_overflow;
}

static void print_collection(struct gc_lines *lines, const struct observation *observation,
			     const struct analysis *analysis)
{
	const struct page *page = &lines->page;
	const struct collection *gc = &observation->gc;
	const struct field *columns = gc_columns(&analysis->jvm);
	enum tone tone = gc_tone(gc);

	if (!lines->rows++ || (page->is_terminal && lines->rows % ROWS_PER_HEADING == 1))
		table_heading(page, columns);
	table_row(page, tone, columns, (struct row){ { observation, analysis } });
	if (gc->outcome == OUTCOME_FAILED) {
		page_note(page, tone, "", "%s", explain_anomaly(observation, &analysis->jvm).text);
		page_note(page, tone, "", "%s", explain_held(analysis).text);
	}
	if (gc->outcome == OUTCOME_REFUSED)
		page_note(page, tone, "",
			  "REFUSED: the JVM skipped this young GC, as its promotion might have "
			  "failed");
	if (gc->pinned && (lines->explain || !lines->pinned_noted))
		page_note(page, TONE_QUIET, "",
			  "pinned: JNI critical sections held objects, so G1 left their regions in "
			  "place%s",
			  lines->explain ? "" : " (shown once)");
	lines->pinned_noted |= gc->pinned;
	print_reasons(lines, gc, analysis);
	if (gc->kind == GC_CYCLE && known(gc->duration_ns) && columns == gc_fields)
		page_note(page, TONE_QUIET, "", "ran concurrently for %s",
			  DURATION(gc->duration_ns));
}

/* A leak is noted when it is found, and again each time that the time left has halved. */
static void print_leak(struct gc_lines *lines, const struct forecast *forecast)
{
	if (isnan(forecast->exhausted_in_s) ||
	    (lines->leak_noted_s && forecast->exhausted_in_s + 1 > lines->leak_noted_s / 2))
		return;
	lines->leak_noted_s = forecast->exhausted_in_s + 1;
	page_note(&lines->page, TONE_WARNING, "", "LEAK? %s", explain_leak(forecast).text);
}

/* Later looks before the same collection add only a holder that is new. */
static void print_look(struct gc_lines *lines, const struct observation *observation,
		       const struct analysis *analysis)
{
	const char *holder = analysis->holder.held.path;

	if (!analysis->forecast.failure_risk.alarm ||
	    (lines->look_warned && (!*holder || !strcmp(holder, lines->warned_holder))))
		return;
	if (!lines->look_warned)
		page_note(&lines->page, TONE_WARNING, observation_when(observation).text,
			  "WARNING: %s", explain_warning(analysis).text);
	lines->look_warned = true;
	TEXT_COPY(lines->warned_holder, holder);
	page_note(&lines->page, TONE_WARNING, "", "%s", explain_held(analysis).text);
}

static void print_observation(struct gc_lines *lines, const struct observation *observation,
			      const struct analysis *analysis)
{
	const struct page *page = &lines->page;
	const struct loss *loss = &observation->loss;
	const struct move *move = &observation->move;
	const struct ending *end = &observation->end;

	switch (observation->type) {
	case OBSERVED_JVM:
		print_jvm(lines, &analysis->jvm);
		break;
	case OBSERVED_GC:
		print_collection(lines, observation, analysis);
		break;
	case OBSERVED_LOSS:
		page_note(page, TONE_WARNING, observation_when(observation).text, "LOST %s%s%s",
			  explain_loss(loss->events, loss->collections).text,
			  *loss->why ? "; " : "", loss->why);
		break;
	case OBSERVED_MOVE:
		page_note(page, TONE_QUIET,
			  move_texts[move->rule].is_allocation ? observation_when(observation).text
							       : "",
			  "%s: %s", move_texts[move->rule].name, explain_move(move).text);
		break;
	case OBSERVED_LOOKAHEAD:
		print_look(lines, observation, analysis);
		break;
	case OBSERVED_END:
		summary_print(page, analysis);
		summary_print_scores(page, analysis);
		if (ending_is_death(end) || end->kind == ENDING_CUT_OFF)
			page_note(page, TONE_ALARM, "Ending", "%s", explain_ending(end).text);
		break;
	case OBSERVED_STALL:
		break;
	default:
		page_note(page, TONE_ALARM, observation_when(observation).text, "%s",
			  explain_anomaly(observation, &analysis->jvm).text);
	}
}

static void print_loose_pauses(struct gc_lines *lines)
{
	struct loose_pauses *loose = &lines->cycles.loose;

	if (loose->count)
		page_note(&lines->page, TONE_QUIET, "",
			  "%s (%s) of a cycle that was not seen whole",
			  QUANTITY(loose->count, "short pause"), DURATION(loose->pause_ns));
	*loose = (struct loose_pauses){ 0 };
}

/* --min-pause hides cycles, so it leaves each pause its row. */
static void print_folded(struct gc_lines *lines, const struct observation *observation,
			 const struct analysis *analysis, bool shown)
{
	struct observation row = *observation;

	stall_lines_take(&lines->stalls, &lines->page, observation);
	lines->is_folded =
		!lines->min_pause_ns && !cycle_fold_take(&lines->cycles, &analysis->jvm, &row);
	print_loose_pauses(lines);
	if (shown && !lines->is_folded)
		print_observation(lines, &row, analysis);
}

static const struct {
	const char *type;
	const struct field *fields;
} records[] = {
	[OBSERVED_JVM] = { "jvm", jvm_fields },
	[OBSERVED_GC] = { "gc", gc_fields },
	[OBSERVED_SAFEPOINT] = { "safepoint", safepoint_fields },
	[OBSERVED_STALL] = { "stall", stall_fields },
	[OBSERVED_OUT_OF_MEMORY] = { "out_of_memory", out_of_memory_fields },
	[OBSERVED_LOSS] = { "lost", loss_fields },
	[OBSERVED_MOVE] = { "move", move_fields },
	[OBSERVED_SAMPLE] = { "sample", sample_fields },
	[OBSERVED_LOOKAHEAD] = { "forecast", forecast_fields },
	[OBSERVED_END] = { "summary", summary_fields },
};

/* --min-pause hides no failure, however short. */
static bool is_shown(const struct gc_lines *lines, const struct observation *observation,
		     const struct analysis *analysis)
{
	if (observation->type == OBSERVED_SAMPLE)
		return lines->samples && lines->json;
	if (!records[observation->type].type)
		return false;
	if (lines->summary_only)
		return observation->type == OBSERVED_JVM || observation->type == OBSERVED_END;
	if (observation->type == OBSERVED_LOOKAHEAD)
		return analysis->has_look_forecast &&
		       (!lines->min_pause_ns || analysis->forecast.failure_risk.alarm);
	if (observation->type == OBSERVED_SAFEPOINT)
		return observation->safepoint.stopped_ns >= lines->min_pause_ns;
	if (observation->type == OBSERVED_GC)
		return known_or(observation->gc.pause_ns, 0) >= lines->min_pause_ns ||
		       observation->gc.outcome == OUTCOME_FAILED;
	return true;
}

void gc_lines_take(struct gc_lines *lines, const struct observation *observation,
		   const struct analysis *analysis)
{
	if (observation->is_prelude)
		return;

	struct row row = { { observation, analysis } };
	FILE *out = lines->page.out;
	bool shown = is_shown(lines, observation, analysis);

	if (shown && lines->json)
		json_record(out, records[observation->type].type, observation->time_ns,
			    observation->uptime_ns, records[observation->type].fields, row);
	else if (!lines->json && !lines->summary_only)
		print_folded(lines, observation, analysis, shown);
	else if (shown)
		print_observation(lines, observation, analysis);
	if (observation->type == OBSERVED_LIVE_SET && lines->json && !lines->summary_only)
		live_set_json(out, observation);
	if (observation->type != OBSERVED_GC || lines->summary_only)
		return;
	if (!gc_kind_is_concurrent(observation->gc.kind))
		lines->look_warned = false;

	const struct gc_result *result = &analysis->gc_result;
	bool is_new = result->has_forecast || result->has_stall_forecast;
	bool warns = is_new && forecast_warns(&analysis->forecast);

	if (lines->json && is_new && (shown || warns))
		json_record(out, "forecast", observation->time_ns, observation->uptime_ns,
			    forecast_fields, row);
	if (lines->json)
		return;
	if (warns && (result->has_forecast || analysis->forecast.stall_risk.is_new_warning))
		page_note(&lines->page, TONE_WARNING,
			  shown ? "" : observation_when(observation).text, "WARNING: %s",
			  explain_warning(analysis).text);
	print_leak(lines, &analysis->forecast);
}
