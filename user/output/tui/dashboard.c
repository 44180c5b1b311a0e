// SPDX-License-Identifier: MIT
#include "user/output/tui/dashboard.h"

#include <math.h>
#include <string.h>

#include "user/output/explain.h"
#include "user/output/explain_stalls.h"
#include "user/output/gc_fields.h"
#include "user/output/sample_fields.h"
#include "user/output/tui/resident_lines.h"
#include "user/util/text.h"

#define LABEL_COLUMNS 10
#define SIZES_COLUMNS 28
#define NEARLY_FULL 0.9

static void draw_cpu(const struct page *page, const struct top_state *top)
{
	const struct sample *sample = &top->sample.sample;
	const struct limits *limits = &sample->limits;
	int64_t periods = known_excess(limits->periods, top->limits_before.periods);
	int64_t throttled =
		known_excess(limits->throttled_periods, top->limits_before.throttled_periods);
	double percent[ROLES];
	double total = 0;
	char line[LINE_BYTES] = "";

	for (int role = 0; role < ROLES; role++)
		total += percent[role] = percentage(sample->cpu_ns[role], sample->interval_ns);
	TEXT_ADD(line, isnan(total) ? "unknown" : "%s%% =", label_whole(total).text);
	for (int role = 0; !isnan(total) && role < ROLES; role++)
		TEXT_ADD(line, "%s %s %s", role ? " +" : "", thread_role_names[role],
			 label_whole(percent[role]).text);
	if (isnan(limits->cpu_quota))
		TEXT_ADD(line, "; no quota");
	else
		TEXT_ADD(line, "; quota %s%%", label_whole(100 * limits->cpu_quota).text);
	if (!isnan(limits->cpu_quota) && known(periods) && known(throttled))
		TEXT_ADD(line, ", throttled %s%%",
			 label_whole(periods ? percentage(throttled, periods) : 0).text);
	page_note(page,
		  throttled > 0 || percent[ROLE_GC] > fmax(percent[ROLE_APP], 20) ? TONE_WARNING
										  : TONE_PLAIN,
		  "CPU", "%s", line);
}

static int bar_columns(const struct page *page)
{
	return (int)min64(max64(page_columns(page) - LABEL_COLUMNS - SIZES_COLUMNS, 8),
			  TOP_STATE_HISTORY);
}

static void draw_gauge(const struct page *page, const struct gauge *gauge)
{
	int columns = bar_columns(page);
	int64_t filled = known(gauge->used) && gauge->capacity > 0
				 ? llround((double)gauge->used * columns / (double)gauge->capacity)
				 : 0;
	bool is_old = !strcmp(gauge->name, "old") || !strcmp(gauge->name, "heap");
	char line[LINE_BYTES] = "";

	TEXT_ADD(line, "%-*s", LABEL_COLUMNS, gauge->name);
	line[0] = (char)(line[0] - 'a' + 'A');
	for (int i = 0; i < columns; i++)
		TEXT_ADD(line, "%s", i < filled ? "■" : "·");
	TEXT_ADD(line, " %5s", known(gauge->used) ? BYTES(gauge->used) : "unknown");
	if (known(gauge->capacity))
		TEXT_ADD(line, " of %5s", BYTES(gauge->capacity));
	if (known(gauge->capacity) && gauge->max > gauge->capacity)
		TEXT_ADD(line, ", max %s", BYTES(gauge->max));
	page_line(page,
		  is_old && gauge->max > 0 && (double)gauge->used > NEARLY_FULL * (double)gauge->max
			  ? TONE_WARNING
			  : TONE_PLAIN,
		  line);
}

static void draw_history(const struct page *page, const struct top_state *top)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	int columns = bar_columns(page);
	int64_t first = max64(top->samples - columns, 0);
	int64_t low = INT64_MAX;
	int64_t high = UNKNOWN;
	char line[LINE_BYTES] = "";

	for (int64_t i = first; i < top->samples; i++) {
		low = min64(low, known_or(top->history[i % TOP_STATE_HISTORY], low));
		high = max64(high, top->history[i % TOP_STATE_HISTORY]);
	}
	TEXT_ADD(line, "%-*s", LABEL_COLUMNS + columns - (int)(top->samples - first), " history");
	for (int64_t i = first; i < top->samples; i++) {
		int64_t value = top->history[i % TOP_STATE_HISTORY];

		TEXT_ADD(line, "%s",
			 known(value) ? blocks[(value - low) * 7 / max64(high - low, 1)] : " ");
	}
	if (known(high))
		TEXT_ADD(line, " %5s to %5s", BYTES(low), BYTES(high));
	page_line(page, TONE_PLAIN, line);
}

/* As many ages as fit, and the older ones together. */
static void draw_ages(const struct page *page, const struct top_state *top)
{
	const struct age_table *ages = &top->ages;
	char line[LINE_BYTES] = "";

	if (ages->known && known(top->threshold))
		TEXT_ADD(line, "tenuring threshold %d;", (int)top->threshold);
	for (int age = 1; ages_from(ages, age) > 0; age++) {
		if ((int)strlen(line) + 2 * 10 > page_columns(page) - LABEL_COLUMNS &&
		    age < MAX_AGE) {
			TEXT_ADD(line, " %d+:%s", age, BYTES(ages_from(ages, age)));
			break;
		}
		if (ages->bytes[age])
			TEXT_ADD(line, " %d:%s", age, BYTES(ages->bytes[age]));
	}
	if (!ages_from(ages, 1))
		TEXT_ADD(line, " no survivors");
	page_note(page, TONE_PLAIN, "Ages", "%s", *line ? line + (*line == ' ') : "unknown");
}

static void draw_forecast(const struct page *page, const struct analysis *analysis)
{
	const struct forecast *next = &analysis->forecast;
	char line[LINE_BYTES] = "";

	if (known(next->promoted) && next->high < KB)
		TEXT_ADD(line, "promotion under 1K");
	else if (known(next->promoted))
		TEXT_ADD(line, "promotion %s (%s to %s)", BYTES(next->promoted), BYTES(next->low),
			 BYTES(next->high));
	if (*line && known(next->failure_risk.room))
		TEXT_ADD(line, ", old headroom %s", BYTES(next->failure_risk.room));
	if (*line && next->full_in_s < 1e6)
		TEXT_ADD(line, "; full GC in %s", DURATION(llround(next->full_in_s * SECOND)));
	TEXT_ADD(line, "%s", explain_stall_outlook(&next->stall_risk).text);
	page_note(page, TONE_PLAIN, "Forecast", "%s", *line ? line : "none yet");
	page_note(page, TONE_ALARM, "WARNING", "%s", explain_warning(analysis).text);
	if (next->failure_risk.alarm && next->is_lookahead)
		page_note(page, TONE_ALARM, "Live", "%s",
			  explain_holder(&analysis->holder.held).text);
	page_note(page, TONE_WARNING, "Leak?", "%s", explain_leak(next).text);
}

static void draw_collections(const struct page *page, const struct top_state *top, int rows)
{
	const struct totals *totals = &top->analysis.totals;
	const struct field *columns = gc_columns(&top->analysis.jvm);
	struct sentence held = top->anomaly.type == OBSERVED_GC ? explain_holder(&top->failure_held)
								: (struct sentence){ "" };

	if (top->anomaly.type != OBSERVED_JVM)
		page_note(page, TONE_ALARM, "Anomaly", "%.8s %s%s%s",
			  observation_when(&top->anomaly).text,
			  explain_anomaly(&top->anomaly, &top->analysis.jvm).text,
			  *held.text ? "; live: " : "", held.text);
	if (totals->lost_events)
		page_note(page, TONE_WARNING, "Lost", "%s",
			  explain_loss(totals->lost_events, totals->lost_collections).text);
	table_heading(page, columns);
	for (int64_t i = top->collections - 1; i >= top->collections - rows; i--) {
		const struct top_state_collection *recent =
			&top->recent[max64(i, 0) % TOP_STATE_COLLECTIONS];

		if (i >= 0)
			table_row(page, gc_tone(&recent->observation.gc), columns,
				  (struct row){ { &recent->observation, &recent->gc_result } });
		else
			page_line(page, TONE_QUIET,
				  i == -1 && !top->collections ? "No collection yet." : "");
	}
}

void dashboard_draw(const struct page *page, const struct top_state *top, int collections)
{
	const struct jvm_identity *jvm = &top->analysis.jvm;
	struct page labelled = *page;
	struct gauge gauges[MOST_GAUGES];
	int count = space_gauges(gauges, jvm, &top->sample.sample.occupancy, false);

	labelled.label_columns = LABEL_COLUMNS;
	page_note(&labelled, TONE_HEADING, NULL, "%s", explain_jvm(jvm).text);
	if (top->samples) {
		draw_cpu(&labelled, top);
		resident_lines_draw(&labelled, &top->sample.sample, top_state_memory(top));
	}
	for (int i = 0; top->samples && i < count; i++) {
		draw_gauge(&labelled, &gauges[i]);
		if (i == count - 2)
			draw_history(&labelled, top);
	}
	if (traits_of(jvm)->copies_young)
		draw_ages(&labelled, top);
	if (traits_of(jvm)->copies_young || traits_of(jvm)->compacts_concurrently)
		draw_forecast(&labelled, &top->analysis);
	draw_collections(&labelled, top, (int)min64(collections, TOP_STATE_COLLECTIONS));
}
