// SPDX-License-Identifier: MIT
#include "user/output/tui/screen.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "user/util/text.h"

#define ESCAPE_WAIT_MS 25

static attr_t attributes_of(const struct screen *screen, enum tone tone)
{
	static const attr_t plain[TONES] = {
		[TONE_QUIET] = A_DIM,	    [TONE_HEADING] = A_BOLD,
		[TONE_WARNING] = A_BOLD,    [TONE_ALARM] = A_BOLD,
		[TONE_COLUMNS] = A_REVERSE, [TONE_CHOSEN] = A_BOLD | A_UNDERLINE,
	};

	if (!screen->page.colour)
		return plain[tone];
	return (tone == TONE_CHOSEN ? A_REVERSE : plain[tone]) | COLOR_PAIR(tone);
}

static void draw_at(const struct screen *screen, int row, enum tone tone, const char *line)
{
	char fitted[LINE_BYTES];
	/* Writing the last cell of all would scroll. */
	int columns = screen->page.columns - (row == screen->rows - 1);
	int used = text_inert(fitted, sizeof(fitted), line, columns);

	attrset(attributes_of(screen, tone));
	mvaddstr(row, 0, fitted);
	if (tone == TONE_COLUMNS || tone == TONE_CHOSEN)
		printw("%*s", columns - used, "");
}

static void draw(void *canvas, enum tone tone, const char *line)
{
	struct screen *screen = canvas;

	if (screen_room(screen) > 0)
		draw_at(screen, screen->row++, tone, line);
}

static void restore_and_die(int number)
{
	endwin(); /* NOLINT(bugprone-signal-handler): the program is about to die. */
	raise(number);
}

int screen_open(struct screen *screen, struct fault *fault)
{
	static const int fatal[] = { SIGSEGV, SIGBUS,  SIGILL,	SIGFPE,	 SIGABRT, SIGQUIT,
				     SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGXCPU };
	struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND };

	*screen = (struct screen){
		.page = { .draw = draw, .canvas = screen, .is_terminal = true },
		.terminal = newterm(NULL, stdout, stdin),
	};
	if (!screen->terminal)
		return fail(fault, ENOTSUP, "unknown terminal '%s': set TERM=xterm, or add --batch",
			    getenv("TERM") ?: "");
	for (size_t i = 0; i < COUNT(fatal); i++)
		sigaction(fatal[i], &action, NULL);
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_WAIT_MS);
	curs_set(0);
	screen->page.colour = colour_is_wanted() && has_colors() && start_color() == OK &&
			      use_default_colors() == OK;
	if (screen->page.colour) {
		init_pair(TONE_WARNING, COLOR_YELLOW, -1);
		init_pair(TONE_ALARM, COLOR_RED, -1);
		init_pair(TONE_CHOSEN, COLOR_CYAN, -1);
		init_pair(TONE_QUIET, -1, -1);
		init_pair(TONE_HEADING, -1, -1);
		init_pair(TONE_COLUMNS, -1, -1);
	}
	return 0;
}

void screen_close(struct screen *screen)
{
	endwin();
	delscreen(screen->terminal);
}

void screen_begin(struct screen *screen)
{
	erase();
	screen->rows = LINES;
	screen->page.columns = COLS;
	screen->row = 0;
}

int screen_room(const struct screen *screen)
{
	return screen->rows - 1 - screen->row;
}

void screen_end(struct screen *screen, enum tone tone, const char *footer)
{
	draw_at(screen, screen->rows - 1, tone, footer);
	refresh();
}

int screen_key(void)
{
	static const int keys[][2] = {
		{ ERR, PRESSED_NOTHING },	{ '\r', PRESSED_ENTER },
		{ KEY_ENTER, PRESSED_ENTER },	{ KEY_BACKSPACE, PRESSED_BACKSPACE },
		{ '\b', PRESSED_BACKSPACE },	{ 0177, PRESSED_BACKSPACE },
		{ KEY_UP, PRESSED_UP },		{ KEY_DOWN, PRESSED_DOWN },
		{ KEY_LEFT, PRESSED_LEFT },	{ KEY_RIGHT, PRESSED_RIGHT },
		{ KEY_PPAGE, PRESSED_PAGE_UP }, { KEY_NPAGE, PRESSED_PAGE_DOWN },
		{ KEY_HOME, PRESSED_HOME },	{ KEY_END, PRESSED_END },
	};
	int key = getch();

	for (size_t i = 0; i < COUNT(keys); i++)
		if (key == keys[i][0])
			return keys[i][1];
	return key > 0 && key < 256 ? key : PRESSED_OTHER;
}
