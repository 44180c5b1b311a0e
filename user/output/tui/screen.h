/* SPDX-License-Identifier: MIT */
/* The whole terminal as a page, through ncurses. */
#pragma once

#include "user/output/table.h"
#include "user/util/fault.h"

/* Any other key is its byte. */
enum key {
	PRESSED_NOTHING = 0,
	PRESSED_ENTER = '\n',
	PRESSED_ESCAPE = 033,
	PRESSED_BACKSPACE = 256,
	PRESSED_UP,
	PRESSED_DOWN,
	PRESSED_LEFT,
	PRESSED_RIGHT,
	PRESSED_PAGE_UP,
	PRESSED_PAGE_DOWN,
	PRESSED_HOME,
	PRESSED_END,
	PRESSED_OTHER,
};

struct screen {
	struct page page;
	int rows;
	int row; /* the next to be drawn */
	void *terminal;
};

/* The terminal is restored by screen_close(), and by any signal that ends the program. */
int screen_open(struct screen *screen, struct fault *fault);
void screen_close(struct screen *screen);

/* Between these two, draw on the page. The last row is kept for `footer`. */
void screen_begin(struct screen *screen);
void screen_end(struct screen *screen, enum tone tone, const char *footer);

/* The rows that are left above the footer. */
int screen_room(const struct screen *screen);

/* Does not wait. */
int screen_key(void);
