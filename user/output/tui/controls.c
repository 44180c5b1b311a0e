// SPDX-License-Identifier: MIT
#include "user/output/tui/controls.h"

#include <string.h>

#include "user/util/text.h"

#define PAGE_STEP 10

static void edit(char *text, size_t size, int key)
{
	size_t length = strlen(text);

	if (key == PRESSED_BACKSPACE) {
		while (length && (text[--length] & 0xc0) == 0x80)
			;
		text[length] = 0;
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < size) {
		text[length] = (char)key;
		text[length + 1] = 0;
	}
}

static enum action answer_prompt(struct controls *controls, struct list *list, int key)
{
	bool is_pid = controls->prompt == PROMPT_PID;
	char *text = is_pid ? controls->pid : list->filter;

	if (key == PRESSED_ESCAPE)
		*text = 0;
	if (key == PRESSED_ESCAPE || key == PRESSED_ENTER)
		controls->prompt = PROMPT_NONE;
	edit(text, is_pid ? sizeof(controls->pid) : sizeof(list->filter), key);
	return is_pid && key == PRESSED_ENTER ? ACTION_OPEN : ACTION_NONE;
}

static void navigate(struct list *list, int key)
{
	static const struct {
		int key;
		int rows;
		const char *sort;
	} keys[] = {
		{ PRESSED_UP, -1 },
		{ PRESSED_DOWN, 1 },
		{ 'k', -1 },
		{ 'j', 1 },
		{ PRESSED_PAGE_UP, -PAGE_STEP },
		{ PRESSED_PAGE_DOWN, PAGE_STEP },
		{ PRESSED_HOME, -INT32_MAX },
		{ PRESSED_END, INT32_MAX },
		{ 'P', 0, "CPU%" },
		{ 'T', 0, "TIME" },
		{ 'M', 0, "ALLOC/s" },
		{ 'M', 0, "HEAP" },
		{ 'N', 0, "NAME" },
		{ 'N', 0, "MAIN" },
		{ 'N', 0, "CLASS" },
	};

	for (size_t i = 0; i < COUNT(keys); i++) {
		if (key == keys[i].key && keys[i].sort)
			list_sort_by(list, keys[i].sort);
		else if (key == keys[i].key)
			list->chosen = max64(min64((int64_t)list->chosen + keys[i].rows,
						   (int64_t)list->count - 1),
					     0);
	}
	if (key == '<' || key == '>')
		list_sort_step(list, key == '<' ? -1 : 1);
	list->reversed ^= key == 'R';
}

enum action controls_press(struct controls *controls, struct list *list, int key, bool on_host)
{
	/* A resize comes as a key too. */
	if (key == PRESSED_OTHER)
		return ACTION_NONE;
	controls->message[0] = 0;
	if (controls->helping) {
		controls->helping = false;
		return ACTION_NONE;
	}
	if (!controls->prompt && on_host && key >= '0' && key <= '9')
		controls->prompt = PROMPT_PID;
	if (controls->prompt)
		return answer_prompt(controls, list, key);
	if (key == PRESSED_ESCAPE && list->filter[0]) {
		list->filter[0] = 0;
		return ACTION_NONE;
	}
	if (!on_host && (key == '\t' || (key >= '1' && key < '1' + PANES))) {
		controls->pane =
			key == '\t' ? (controls->pane + 1) % PANES : (enum pane)(key - '1');
		controls->paused = false;
		return ACTION_PANE;
	}
	navigate(list, key);
	controls->helping = key == '?' || key == 'h';
	controls->paused ^= key == ' ' || key == 'p';
	controls->folded ^= key == 'f';
	if (key == '/')
		controls->prompt = PROMPT_FILTER;
	if (key == PRESSED_ENTER || key == PRESSED_RIGHT)
		return ACTION_OPEN;
	if (key == PRESSED_ESCAPE || key == PRESSED_LEFT || key == PRESSED_BACKSPACE)
		return ACTION_BACK;
	return key == 'q' ? ACTION_QUIT : ACTION_NONE;
}

void controls_help(const struct page *page)
{
	static const char *const keys[][2] = {
		{ "Enter", "open the selected JVM, or a pid typed first; show a thread's stack" },
		{ "Esc", "go back, or clear the filter" },
		{ "Tab, 1, 2, 3", "show threads, allocation by class, or promoted classes" },
		{ "Up, Down", "select a row; also j, k, PgUp, PgDn, Home and End" },
		{ "P, T, M, N", "sort by CPU, CPU time, memory or allocation, name" },
		{ "<, >, R", "sort by the column to the left or right; reverse the order" },
		{ "/", "filter by name, role, state or id" },
		{ "f", "fold each thread pool into one row, or unfold it" },
		{ "Space, p", "pause the screen, or resume" },
		{ "q", "quit" },
	};

	page_line(page, TONE_HEADING, "Keys");
	for (size_t i = 0; i < COUNT(keys); i++)
		page_note(page, TONE_PLAIN, keys[i][0], "%s", keys[i][1]);
	page_line(page, TONE_PLAIN, "");
	page_note(
		page, TONE_PLAIN, NULL,
		"CPU is in percent of one core. Throttled is the share of CFS periods in which the "
		"cgroup hit its CPU quota. Resident is the RSS; its heap part counts pages in RAM, "
		"in use or not. Forecast is for the next young GC. PROMO is what a collection "
		"promoted, and PRED what was predicted. A dash is unknown.");
}

void controls_footer(const struct controls *controls, const struct list *list,
		     struct screen *screen, bool on_host)
{
	char line[LINE_BYTES] = "";

	if (controls->helping)
		TEXT_ADD(line, "Press any key.");
	else if (controls->prompt)
		TEXT_ADD(line, controls->prompt == PROMPT_PID ? "Open pid: %s_" : "Filter: %s_",
			 controls->prompt == PROMPT_PID ? controls->pid : list->filter);
	else if (controls->message[0])
		TEXT_ADD(line, "%s", controls->message);
	else if (!list->sort)
		TEXT_ADD(line, "Enter read again  Esc back  / filter  q quit");
	else
		TEXT_ADD(line, "%s%s row%s by %s%s%s | %s  / filter  ? help  q quit",
			 controls->paused ? "PAUSED | " : "", COUNTED(list->count),
			 list->count == 1 ? "" : "s", list->sort->title,
			 list->filter[0] ? " with " : "", list->filter,
			 on_host ? "Enter open" : "Enter stack  Tab pane");
	screen_end(screen,
		   controls->message[0] || controls->paused ? TONE_WARNING
		   : controls->prompt			    ? TONE_HEADING
							    : TONE_QUIET,
		   line);
}
