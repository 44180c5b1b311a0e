/* SPDX-License-Identifier: MIT */
/* top's keys: what they do to a list, and the help and footer that list them. */
#pragma once

#include "user/output/tui/list.h"
#include "user/output/tui/screen.h"

enum prompt {
	PROMPT_NONE,
	PROMPT_FILTER,
	PROMPT_PID,
};

enum pane {
	PANE_THREADS,
	PANE_ALLOC,
	PANE_PROMOTED,
	PANES,
};

/* What the program has to do about a key. */
enum action {
	ACTION_NONE,
	ACTION_QUIT,
	ACTION_OPEN,
	ACTION_BACK,
	ACTION_PANE,
};

struct controls {
	enum pane pane;
	bool paused;
	bool folded;
	bool helping;
	enum prompt prompt;
	char pid[12];	   /* as far as it is typed */
	char message[512]; /* shown until the next key */
};

enum action controls_press(struct controls *controls, struct list *list, int key, bool on_host);
void controls_help(const struct page *page);

/* Ends the screen. */
void controls_footer(const struct controls *controls, const struct list *list,
		     struct screen *screen, bool on_host);
