// SPDX-License-Identifier: MIT
#include "user/output/stall_lines.h"

#include "user/output/gc_fields.h"
#include "user/output/stall_text.h"
#include "user/util/text.h"

#define TIME_COLUMNS 13

static struct sentence word(const struct stall_totals *stalls, int columns)
{
	struct sentence line = { "" };

	TEXT_ADD(line.text, "%s ALLOCATION STALLS", COUNTED(stalls->count));
	if (known(stalls->stalled_ns))
		TEXT_ADD(line.text, ", %s%s", stalls->untimed ? "at least " : "",
			 DURATION(stalls->stalled_ns));
	if (stalls->named)
		TEXT_ADD(line.text, ": %s",
			 stall_text_threads(stalls, columns - (int)strlen(line.text) - 2).text);
	return line;
}

static void print(struct stall_lines *lines, const struct page *page)
{
	const struct stall_totals *stalls = &lines->unsaid;

	if (!stalls->count)
		return;
	page_note(page, TONE_WARNING, observation_when(&lines->first).text, "%s",
		  stalls->count == 1 ? stall_text_one(&lines->first.stall).text
				     : word(stalls, page_columns(page) - TIME_COLUMNS).text);
	stall_totals_init(&lines->unsaid);
}

/* The end of a cycle, or something that the stalls led to. */
static bool ends_line(const struct observation *observation)
{
	if (observation->type == OBSERVED_GC)
		return observation->gc.kind != GC_PAUSE || gc_is_degenerated(&observation->gc);
	return observation->type == OBSERVED_JVM || observation->type == OBSERVED_LOSS ||
	       observation->type == OBSERVED_OUT_OF_MEMORY || observation->type == OBSERVED_END;
}

void stall_lines_take(struct stall_lines *lines, const struct page *page,
		      const struct observation *observation)
{
	if (ends_line(observation) ||
	    known_excess(observation->uptime_ns, lines->first.uptime_ns) > STALL_LINES_DELAY_NS)
		print(lines, page);
	if (observation->type != OBSERVED_STALL)
		return;
	if (!lines->unsaid.count) {
		lines->first = *observation;
		lines->ticks = 0;
	}
	stall_totals_take(&lines->unsaid, &observation->stall);
}

void stall_lines_tick(struct stall_lines *lines, const struct page *page)
{
	if (lines->unsaid.count && lines->ticks++)
		print(lines, page);
}
