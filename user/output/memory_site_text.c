// SPDX-License-Identifier: MIT
/* The stacks behind the growth of memory, as text. */
#include "model/text.h"
#include "user/output/explain.h"
#include "user/output/memory_text.h"
#include "user/output/stack_text.h"

#define MOST_SITES 5
#define NATIVE_FRAMES_SHOWN 5
#define JAVA_FRAMES_SHOWN 8

void memory_text_coverage(const struct page *page, const struct memory_report *report)
{
	const struct site_coverage *coverage = &report->evidence.sites->coverage;
	const struct malloc_sampling *sampling = &coverage->malloc;
	char line[LINE_BYTES] = "";

	if (coverage->has_malloc && sampling->malloc_probed < 0.995)
		LIST_ADD(line, " ",
			 "To bound the cost, malloc was probed for %s%% of the time, so its sites' "
			 "sizes are estimates.",
			 label_real(100 * sampling->malloc_probed).text);
	if (sampling->lost > 0)
		LIST_ADD(line, " ", "%s could not be read in time.",
			 QUANTITY(sampling->lost, "call"));
	if (sampling->undecided >= LEAST_SHOWN)
		LIST_ADD(line, " ", "%s was allocated too late to tell whether it stays.",
			 BYTES(sampling->undecided));
	if (*sampling->remark)
		LIST_ADD(line, " ", "%s", sampling->remark);
	page_note(page, TONE_QUIET, NULL, "%s", line);
	page_note(page, TONE_WARNING, NULL, "%s", coverage->lacks);
}

/* The innermost native frames and the innermost Java frames, down to the application's own. */
static void print_frames(const struct page *page, const struct call_node *site, struct trace trace)
{
	const struct call_node *method = site_method(site);
	size_t natives = 0;
	size_t shown = 0;

	while (natives < trace.count && trace.frames[natives].kind != FRAME_JAVA)
		natives++;
	if (natives > NATIVE_FRAMES_SHOWN + 1 && natives < trace.count) {
		/* The last is what Java called. */
		size_t left_out = natives - NATIVE_FRAMES_SHOWN;

		memmove(trace.frames + left_out, trace.frames,
			(NATIVE_FRAMES_SHOWN - 2) * sizeof(struct frame));
		trace.frames[natives - 2].name = "...";
		trace.frames += left_out;
		trace.count -= left_out;
		natives = NATIVE_FRAMES_SHOWN;
	}
	for (size_t i = 0; method && i < trace.count && !shown; i++)
		shown = trace.frames[i].name == method->name ? i + 2 : 0;
	natives = natives < trace.count ? natives : 0;
	stack_text_print_frames(page, &trace, max64(natives + JAVA_FRAMES_SHOWN, shown));
}

static void print_site(const struct page *page, const struct memory_growth *growth, bool is_whole)
{
	const char *noun = growth->part == PART_STACKS	      ? "thread"
			   : growth->part == PART_METASPACE   ? "class"
			   : growth->part == PART_MALLOC_USED ? "block"
							      : "mapping";
	const struct call_node *method = site_method(growth->site);
	struct frame frames[MOST_FRAMES];
	struct trace trace = { frames };
	char line[LINE_BYTES] = "";

	call_tree_trace(growth->site, &trace);
	TEXT_ADD(line, "%s %s", label_growth(growth->bytes).text,
		 growth->part == PART_MALLOC_USED ? "from malloc"
						  : memory_gauge_labels[growth->part]);
	if (growth->count > 0)
		TEXT_ADD(line, ", in %s", QUANTITY(growth->count, noun));
	if (method && method->kind == FRAME_JAVA)
		TEXT_ADD(line, ": %s", method->name);
	else if (*trace.name)
		TEXT_ADD(line, ": thread \"%s\"", trace.name);
	page_note(page, TONE_HEADING, NULL, "%s", line);
	if (is_whole)
		stack_text_print_frames(page, &trace, MOST_FRAMES);
	else
		print_frames(page, growth->site, trace);
}

void memory_text_sites(const struct page *page, const struct memory_report *report)
{
	const struct memory_sites *sites = report->evidence.sites;
	int64_t least = LEAST_SHOWN;
	struct amount rest = { 0 };
	const char *thread = "";
	int shown = 0;

	for (size_t i = 0; i < sites->growth.count; i++) {
		const struct memory_growth *growth = &sites->growth.items[i];

		if (!growth->site)
			continue;

		/* The JIT compiler alone has hundreds of stacks: one stands for its thread. */
		const struct call_node *method = site_method(growth->site);
		bool is_thread = method && method->kind == FRAME_THREAD;

		if (!report->all && (shown == MOST_SITES || growth->bytes < least ||
				     (is_thread && !strcmp(method->name, thread)))) {
			rest.objects++;
			add_known(&rest.bytes, growth->bytes);
			continue;
		}
		least = max64(least, growth->bytes / 50);
		thread = is_thread ? method->name : thread;
		shown++;
		page_line(page, TONE_PLAIN, "");
		print_site(page, growth, report->all);
	}
	if (rest.objects || sites->coverage.has_malloc || *sites->coverage.lacks)
		page_line(page, TONE_PLAIN, "");
	if (rest.objects)
		page_note(page, TONE_QUIET, NULL, "%s in %s, which --all shows.",
			  label_growth(rest.bytes).text, QUANTITY(rest.objects, "smaller site"));
	else if (sites->coverage.has_malloc)
		page_note(page, TONE_QUIET, NULL, "No %sstack was seen to allocate what stayed.",
			  shown ? "other " : "");
	memory_text_coverage(page, report);
}
