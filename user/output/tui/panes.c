// SPDX-License-Identifier: MIT
#include "user/output/tui/panes.h"

#include "model/events/trace.h"
#include "user/output/class_tables.h"
#include "user/output/field_macros.h"
#include "user/output/sample_fields.h"
#include "user/util/text.h"

#define MOST_SPECIAL_ROWS 3
#define MOST_LINES (MOST_FRAMES + 16)

static const struct field line_fields[] = { { NULL, UNIT_TEXT, COLUMN("STACK", REST, "") }, { 0 } };

static void add_line(void *canvas, enum tone tone, const char *line)
{
	struct panes *panes = canvas;

	(void)tone;
	if (!panes->lines || panes->line_count == MOST_LINES)
		return;
	TEXT_COPY(panes->lines[panes->line_count].text, line);
	panes->line_count++;
}

struct page panes_stack_page(struct panes *panes, int columns)
{
	panes->lines = panes->lines ?: calloc(MOST_LINES, sizeof(*panes->lines));
	panes->line_count = panes->stack.chosen = 0;
	return (struct page){ .draw = add_line, .canvas = panes, .columns = columns };
}

void panes_draw_stack(struct panes *panes, struct screen *screen)
{
	list_arrange(&panes->stack, panes->lines, panes->line_count, sizeof(*panes->lines));
	list_draw(&panes->stack, &screen->page, (int)max64(screen_room(screen), 1));
}

void panes_init(struct panes *panes)
{
	*panes = (struct panes){ .stack.fields = line_fields };
	list_init(&panes->lists[PANE_THREADS], thread_fields, "CPU%");
	list_init(&panes->lists[PANE_ALLOC], class_share_fields, "BYTES");
	list_init(&panes->lists[PANE_PROMOTED], promoted_fields, "BYTES");
}

void panes_reset(struct panes *panes)
{
	free(panes->shares.rows);
	panes->shares = (struct class_totals_rows){ 0 };
	class_totals_free(&panes->classes);
}

void panes_free(struct panes *panes)
{
	panes_reset(panes);
	free(panes->pools.items);
	free(panes->lines);
	free(panes->stack.items);
	for (int pane = 0; pane < PANES; pane++)
		free(panes->lists[pane].items);
}

void panes_arrange_threads(struct panes *panes, const struct thread_rows *rows, bool folded)
{
	if (folded) {
		top_state_fold(rows, &panes->pools);
		rows = &panes->pools;
	}
	list_arrange(&panes->lists[PANE_THREADS], rows->items, rows->count, sizeof(*rows->items));
}

void panes_draw(struct panes *panes, const struct controls *controls, const struct top_state *top,
		struct screen *screen)
{
	struct list *list = &panes->lists[controls->pane];
	const struct page *page = &screen->page;
	bool is_alloc = controls->pane == PANE_ALLOC;
	struct class_totals_rows special =
		class_totals_rows(&panes->classes, is_alloc ? KINDS_SPECIAL_ALLOC : 0, SPAN_ALL);
	size_t special_rows =
		min64((int64_t)special.count, min64(MOST_SPECIAL_ROWS, screen_room(screen) / 5));

	if (controls->pane == PANE_THREADS) {
		panes_arrange_threads(panes, &top->threads, controls->folded);
	} else {
		if (!controls->paused) {
			free(panes->shares.rows);
			panes->shares = class_totals_rows(
				&panes->classes, 1U << (is_alloc ? SHARE_CLASS : SHARE_PROMOTED),
				SPAN_ALL_WITH_LATEST_RATE);
			panes->sentence =
				is_alloc ? class_tables_explain_allocation(&panes->classes)
					 : class_tables_explain_promotion(&panes->classes,
									  &top->analysis.jvm);
		}
		page_note(page, TONE_QUIET, NULL, "%s", panes->sentence.text);
		list_arrange(list, panes->shares.rows, panes->shares.count,
			     sizeof(struct class_totals_row));
	}
	list_draw(list, page,
		  (int)max64(screen_room(screen) - (int64_t)(special_rows + !!special_rows), 1));
	if (special_rows)
		table_heading(page, special_alloc_fields);
	for (size_t i = 0; i < special_rows; i++)
		table_row(page, TONE_PLAIN, special_alloc_fields,
			  (struct row){ { &special.rows[i] } });
	free(special.rows);
}
