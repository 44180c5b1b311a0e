/* SPDX-License-Identifier: MIT */
/* The lower part of top's screen for one JVM: its threads, its allocation or its promotion. */
#pragma once

#include "model/analysis/class_totals.h"
#include "model/analysis/top_state.h"
#include "user/output/explain.h"
#include "user/output/tui/controls.h"

struct stack_line {
	char text[256];
};

struct panes {
	/* A thread's stack, which takes the whole screen while it has lines. */
	struct list stack;
	struct stack_line *lines;
	size_t line_count;
	struct list lists[PANES];
	struct thread_rows pools;
	struct class_totals_rows shares;
	struct sentence sentence;
	struct class_totals classes;
};

void panes_init(struct panes *panes);
void panes_free(struct panes *panes);

/* Empties the stack, and returns a page that adds lines to it. */
struct page panes_stack_page(struct panes *panes, int columns);
void panes_draw_stack(struct panes *panes, struct screen *screen);

/* Forgets what was allocated and promoted. */
void panes_reset(struct panes *panes);

/* Fills the list of PANE_THREADS: if `folded`, with one row for each thread pool. */
void panes_arrange_threads(struct panes *panes, const struct thread_rows *rows, bool folded);

void panes_draw(struct panes *panes, const struct controls *controls, const struct top_state *top,
		struct screen *screen);
