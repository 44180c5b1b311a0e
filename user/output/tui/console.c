// SPDX-License-Identifier: MIT
#include "user/output/tui/console.h"

#include <unistd.h>

#include "user/collect/jvm_list.h"
#include "user/collect/process_sampler.h"
#include "user/output/jvm_list_text.h"
#include "user/output/stack_text.h"
#include "user/output/tui/dashboard.h"
#include "user/output/tui/panes.h"
#include "user/util/event_loop.h"
#include "user/util/text.h"

/* Beyond 24 rows, one in this many goes to the collections, and the rest to the threads. */
#define ROWS_PER_COLLECTION 4

struct console {
	struct console_options options;
	struct source_request request;
	struct screen screen;
	struct controls controls;
	struct jvm_list jvm_list;
	struct list jvms;
	bool on_jvm;
	struct source *source; /* NULL once that JVM has ended */
	struct top_state top;
	struct top_state frozen; /* what is shown during a pause */
	struct panes panes;
	int64_t stack_tid; /* of the stack that is shown */
	bool stale;	   /* the screen */
	int64_t refreshes;
};

struct source_request console_request(struct source_request request, int64_t interval_ns)
{
	request.sample_ns = request.alloc_ns = interval_ns ?: SECOND;
	request.most_threads = ALL_THREADS;
	return request;
}

static void take(void *context, const struct observation *observation)
{
	struct console *console = context;

	top_state_take(&console->top, observation);
	if (console->controls.pane != PANE_THREADS)
		class_totals_take(&console->panes.classes, observation);
	if (observation->type == OBSERVED_SAMPLE) {
		console->stale |= !console->controls.paused;
		console->refreshes += known(observation->sample.interval_ns);
	}
}

static void close_source(struct console *console)
{
	if (console->source)
		console->source->close(console->source);
	console->source = NULL;
	console->stale = true;
}

static int show_pane(struct console *console, struct fault *fault)
{
	enum pane pane = console->controls.pane;
	enum alloc_mode alloc = pane == PANE_ALLOC	? console->options.alloc
				: pane == PANE_PROMOTED ? ALLOC_THREADS
							: ALLOC_NOTHING;
	struct source *source = console->source;
	int error =
		source ? source->profile_classes(source, alloc, pane == PANE_PROMOTED, fault) : 0;

	panes_reset(&console->panes);
	return error;
}

static int open_jvm(struct console *console, pid_t pid, struct fault *fault)
{
	console->request.pid = pid;

	int error = live_open(&console->source, &console->request, (struct sink){ take, console },
			      fault);

	console->on_jvm = !error;
	console->controls.paused = false;
	if (!error)
		TEXT_COPY(console->controls.message, console->top.analysis.jvm.remark);
	return error;
}

static void open_chosen(struct console *console)
{
	const struct jvm_summary *chosen = list_chosen(&console->jvms);
	char *typed = console->controls.pid;
	int64_t pid = *typed ? parse_count(typed) : chosen ? chosen->jvm.pid : UNKNOWN;
	struct fault fault;

	*typed = 0;
	if (pid > 0 && pid <= INT32_MAX && open_jvm(console, (pid_t)pid, &fault))
		TEXT_COPY(console->controls.message, fault.text);
}

static void show_stack(struct console *console)
{
	struct panes *panes = &console->panes;
	const struct thread_row *chosen = list_chosen(&panes->lists[PANE_THREADS]);
	struct thread_dump dump = { 0 };
	struct fault fault = { "Unfold the pool with f, and choose one of its threads." };

	if (!panes->line_count)
		console->stack_tid = chosen ? chosen->thread.tid : UNKNOWN;
	if (known(console->stack_tid) &&
	    !console->source->dump_threads(console->source, &dump, console->stack_tid, &fault)) {
		struct page page = panes_stack_page(panes, console->screen.page.columns);

		stack_text_print_grouped(&page, dump.traces, dump.count);
		fault = dump.unsampled;
	}
	TEXT_COPY(console->controls.message, fault.text);
	thread_dump_free(&dump);
}

static int leave_jvm(struct console *console, struct fault *fault)
{
	close_source(console);
	top_state_free(&console->top);
	console->on_jvm = console->controls.paused = false;
	console->controls.pane = PANE_THREADS;
	return jvm_list_refresh(&console->jvm_list, fault);
}

static void draw_jvm(struct console *console)
{
	struct screen *screen = &console->screen;
	const struct top_state *top = console->controls.paused ? &console->frozen : &console->top;

	if (top->ended && !console->controls.prompt)
		TEXT_COPY(console->controls.message,
			  "The JVM has ended. Esc goes back, and q quits.");
	dashboard_draw(&screen->page, top,
		       (int)max64((console->controls.pane == PANE_THREADS ? 3 : 1) +
					  (screen->rows - 24) / ROWS_PER_COLLECTION,
				  1));
	panes_draw(&console->panes, &console->controls, top, screen);
}

static void draw_host(struct console *console)
{
	struct screen *screen = &console->screen;
	const struct jvm_list *jvm_list = &console->jvm_list;

	page_note(&screen->page, TONE_HEADING, NULL, "jgctop: %s JVM%s on this host",
		  jvm_list->count ? COUNTED(jvm_list->count) : "no",
		  jvm_list->count > 1 ? "s" : "");
	list_arrange(&console->jvms, jvm_list->rows, jvm_list->count, sizeof(*jvm_list->rows));
	list_draw(&console->jvms, &screen->page, (int)max64(screen_room(screen), 1));
}

static struct list *list_of(struct console *console)
{
	if (console->panes.line_count)
		return &console->panes.stack;
	return console->on_jvm ? &console->panes.lists[console->controls.pane] : &console->jvms;
}

static void draw(struct console *console)
{
	screen_begin(&console->screen);
	if (console->controls.helping)
		controls_help(&console->screen.page);
	else if (console->panes.line_count)
		panes_draw_stack(&console->panes, &console->screen);
	else
		(console->on_jvm ? draw_jvm : draw_host)(console);
	controls_footer(&console->controls, list_of(console), &console->screen, !console->on_jvm);
	console->stale = false;
}

/* Returns 1 to go on. */
static int take_keys(struct console *console, struct fault *fault)
{
	for (int key; (key = screen_key());) {
		bool was_paused = console->controls.paused;
		enum action action =
			controls_press(&console->controls, list_of(console), key, !console->on_jvm);
		int error = 0;

		if (action == ACTION_QUIT)
			return 0;
		if (console->controls.paused && !was_paused)
			top_state_copy(&console->frozen, &console->top);
		if ((action == ACTION_BACK || action == ACTION_PANE) && console->panes.line_count) {
			console->panes.line_count = 0;
			action = action == ACTION_BACK ? ACTION_NONE : action;
		}
		if (action == ACTION_OPEN && console->source &&
		    console->controls.pane == PANE_THREADS)
			show_stack(console);
		if (action == ACTION_OPEN && !console->on_jvm)
			open_chosen(console);
		if (action == ACTION_PANE && show_pane(console, fault))
			TEXT_COPY(console->controls.message, fault->text);
		if (action == ACTION_BACK && console->on_jvm)
			error = leave_jvm(console, fault);
		if (error)
			return error;
		draw(console);
	}
	return 1;
}

static int run_loop(struct console *console, struct event_loop *loop, struct fault *fault)
{
	int more = 1;

	loop->input_fd = isatty(STDIN_FILENO) ? STDIN_FILENO : -1;
	event_loop_start(loop, console->request.sample_ns, console->options.duration_ns);
	for (draw(console); more > 0 && console->refreshes != console->options.count;) {
		struct source *source = console->source;

		more = event_loop_wait(loop, source ? source->fd : -1, fault);
		if (more <= 0)
			break;
		if (source && loop->is_readable && source->pump(source, fault) <= 0)
			close_source(console);
		if (loop->has_ticked && !console->on_jvm && !console->controls.paused) {
			more = jvm_list_refresh(&console->jvm_list, fault) ?: 1;
			console->stale = true;
			console->refreshes++;
		}
		if (more > 0 && loop->has_input)
			more = take_keys(console, fault);
		if (console->stale)
			draw(console);
	}
	return more < 0 ? more : 0;
}

int console_run(const struct console_options *options, struct source_request request,
		struct fault *fault)
{
	struct console *console = &(struct console){ *options, request };
	struct event_loop loop;

	console->controls.folded = options->fold;
	list_init(&console->jvms, jvm_summary_fields, "CPU%");
	panes_init(&console->panes);
	console->controls.pane = options->pane;
	if (options->sort_by_allocation)
		list_sort_by(&console->panes.lists[PANE_THREADS], "ALLOC/s");

	int error = event_loop_open(&loop, false, fault)
			    ?: request.pid ? open_jvm(console, request.pid, fault)
					   : jvm_list_refresh(&console->jvm_list, fault);

	if (!error && options->pane != PANE_THREADS)
		error = show_pane(console, fault);
	if (!error)
		error = screen_open(&console->screen, fault);
	if (!error) {
		error = run_loop(console, &loop, fault);
		screen_close(&console->screen);
	}
	close_source(console);
	event_loop_close(&loop);
	top_state_free(&console->top);
	top_state_free(&console->frozen);
	panes_free(&console->panes);
	free(console->jvms.items);
	jvm_list_free(&console->jvm_list);
	return error;
}
