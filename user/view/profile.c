// SPDX-License-Identifier: MIT
#include "user/view/profile.h"

#include <inttypes.h>
#include <limits.h>

#include "user/base/text.h"
#include "user/view/define.h"
#include "user/view/html.h"
#include "user/view/json.h"
#include "user/view/samples.h"
#include "user/view/traces.h"

#define STACKS_SHOWN 5
#define FRAMES_SHOWN 8
/* A flame graph leaves out what is narrower than this part of the whole, until it has few enough
 * boxes. */
#define MOST_BOXES 20000

struct sums {
	int64_t all;
	int64_t cut;
};

struct hot_method {
	UT_hash_handle hh;
	const char *name;
	int64_t self;
	int64_t total;
	const struct node *counted_for; /* a recursive method counts once in a stack */
};

GETTER(name_text, char *const, pointer, *at)
GETTER(self_share, struct row, real,
       samples_percent(((const struct hot_method *)at->parts[0])->self,
		       *(const int64_t *)at->parts[1]))
GETTER(total_share, struct row, real,
       samples_percent(((const struct hot_method *)at->parts[0])->total,
		       *(const int64_t *)at->parts[1]))

static const struct field method_fields[] = {
	{ NULL, UNIT_PERCENT, WHOLE_ROW, .get = self_share, COLUMN("SELF%", 6, "") },
	{ NULL, UNIT_PERCENT, WHOLE_ROW, .get = total_share, COLUMN("TOTAL%", 6, "") },
	{ NULL, UNIT_TEXT, MEMBER(hot_method, name), name_text, COLUMN("METHOD", REST, "") },
	{ 0 },
};

static const struct field sum_fields[] = {
	{ "samples", UNIT_COUNT, MEMBER(sums, all) },
	{ "truncated", UNIT_COUNT, MEMBER(sums, cut) },
	{ 0 },
};

void profile_prepare(struct tree *tree, enum profile_form form, enum profile profile)
{
	tree_free(tree);
	tree->merges_threads = form != FORM_JSON || profile == PROFILE_ALLOCATION;
	tree->merges_lines = form >= FORM_FOLDED;
}

static int64_t weight_of(const struct node *node, enum profile profile)
{
	return profile == PROFILE_CPU ? node->samples : node->bytes;
}

static struct sums sums_of(const struct tree *tree, enum profile profile)
{
	struct sums sums = { 0 };
	bool is_cut = false;
	int64_t depth = 0;

	for (const struct node *node = NULL; (node = tree_next(tree, node, &depth));) {
		is_cut = depth <= 1 ? node->kind == FRAME_CUT : is_cut;
		tally(&sums.all, weight_of(node, profile));
		tally(&sums.cut, is_cut * weight_of(node, profile));
	}
	return sums;
}

static struct label weight_label(int64_t weight, enum profile profile)
{
	return profile == PROFILE_CPU ? label_count(weight) : label_bytes(weight);
}

static void explain(char *text, size_t size, struct sums sums, enum profile profile)
{
	snprintf(text, size, "%s%s, %s%% of them in stacks that were cut short.",
		 weight_label(sums.all, profile).text,
		 profile == PROFILE_CPU ? " samples" : " of objects",
		 label_percent(sums.all ? samples_percent(sums.cut, sums.all) : 0).text);
}

static int compare_methods(const struct hot_method *a, const struct hot_method *b)
{
	return (a->self < b->self) - (a->self > b->self)
		       ?: (a->total < b->total) - (a->total > b->total);
}

/* Time in native code is its Java caller's own, and only without one the native function's. */
static void count_methods(struct hot_method **methods, const struct node *leaf)
{
	const struct node *java = leaf;

	while (java && java->kind != FRAME_JAVA)
		java = java->parent;
	for (const struct node *node = java ? java : leaf; node && node->kind != FRAME_THREAD;
	     node = java ? node->parent : NULL) {
		struct hot_method *method;

		HASH_FIND_STR(*methods, node->name, method);
		if (!method && (method = calloc(1, sizeof(*method)))) {
			method->name = node->name;
			HASH_ADD_KEYPTR(hh, *methods, method->name, strlen(method->name), method);
			if (!method->hh.tbl) {
				free(method);
				continue;
			}
		}
		if (!method || method->counted_for == leaf)
			continue;
		method->counted_for = leaf;
		tally(&method->total, leaf->samples);
		tally(&method->self, node == (java ? java : leaf) ? leaf->samples : 0);
	}
}

static void print_methods(const struct page *page, const struct node **leaves, int64_t all,
			  size_t most_rows)
{
	struct hot_method *methods = NULL;

	for (; *leaves; leaves++)
		count_methods(&methods, *leaves);
	HASH_SORT(methods, compare_methods); /* NOLINT(clang-analyzer-core.NullDereference) */
	page_line(page, TONE_PLAIN, "");
	table_heading(page, method_fields);
	for (const struct hot_method *method = methods; method && most_rows--;
	     method = method->hh.next)
		table_row(page, TONE_PLAIN, method_fields, (struct row){ { method, &all } });
	HASH_FREE_ALL(methods);
}

/* Outermost first. Other tools split at semicolons, and at the last space. */
static void print_folded(FILE *out, const struct trace *trace, int64_t weight)
{
	const char *separator = trace->truncated ? ";" : "";
	char name[THREAD_NAME_BYTES];

	fputs(trace->truncated		     ? "[cut short]"
	      : trace->count || trace->class ? ""
					     : "[no frames]",
	      out);
	for (size_t i = trace->count + 1; i-- > !trace->class; separator = ";") {
		text_inert(name, sizeof(name), i ? trace->frames[i - 1].name : trace->class,
			   INT_MAX);
		for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));)
			*semicolon = ':';
		fprintf(out, "%s%s", separator, name);
	}
	fprintf(out, " %" PRId64 "\n", weight);
}

static void print_stack(const struct page *page, const struct trace *trace, enum profile profile,
			int64_t all, bool is_whole)
{
	int64_t weight = profile == PROFILE_CPU ? trace->samples : trace->bytes;

	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_HEADING, NULL, "%s%%: %s %s%s",
		  label_percent(samples_percent(weight, all)).text,
		  weight_label(weight, profile).text, profile == PROFILE_CPU ? "samples" : "of ",
		  profile == PROFILE_CPU ? ""
		  : trace->class	 ? trace->class
					 : "unknown classes");
	traces_print_frames(page, trace, is_whole ? MOST_FRAMES : FRAMES_SHOWN);
}

void profile_print(const struct page *page, const struct tree *tree, enum profile_form form,
		   enum profile profile, const struct observation *end, size_t most_rows)
{
	const struct node **leaves = tree_leaves(tree);
	struct frame frames[MOST_FRAMES];
	struct trace trace = { frames };
	struct sums sums = sums_of(tree, profile);
	bool is_cpu = profile == PROFILE_CPU;
	size_t most_stacks = is_cpu && most_rows != SIZE_MAX ? STACKS_SHOWN : most_rows;
	char text[128];

	if (leaves && *leaves && form == FORM_TEXT && is_cpu)
		print_methods(page, leaves, sums.all, most_rows);
	for (size_t i = 0; leaves && leaves[i] && (form != FORM_TEXT || i < most_stacks); i++) {
		tree_trace(leaves[i], &trace);
		if (form == FORM_JSON)
			json_record(page->out, is_cpu ? "stack" : "alloc", end->time_ns,
				    end->uptime_ns, is_cpu ? stack_fields : site_fields,
				    (struct row){ { &trace } });
		else if (form == FORM_FOLDED)
			print_folded(page->out, &trace, weight_of(leaves[i], profile));
		else
			print_stack(page, &trace, profile, sums.all, most_rows == SIZE_MAX);
	}
	free(leaves);
	explain(text, sizeof(text), sums, profile);
	if (form == FORM_JSON && is_cpu)
		json_record(page->out, "summary", end->time_ns, end->uptime_ns, sum_fields,
			    (struct row){ { &sums } });
	if (form == FORM_TEXT) {
		page_line(page, TONE_PLAIN, "");
		page_line(page, TONE_PLAIN, text);
	}
}

struct box {
	const struct node *node;
	int64_t depth;
	int64_t total;
};

static int compare_totals(const void *a, const void *b)
{
	return (*(const int64_t *)a < *(const int64_t *)b) -
	       (*(const int64_t *)a > *(const int64_t *)b);
}

/* Gives each box its total, and returns the least that is drawn. `sums` has room for as many. */
static int64_t add_up(struct box *boxes, size_t count, int64_t *sums, enum profile profile)
{
	for (size_t i = count; i--;) {
		int64_t *below = &sums[boxes[i].depth + 1];

		boxes[i].total = known_or(known_sum(weight_of(boxes[i].node, profile), *below),
					  PLAUSIBLE_MAX);
		tally(below - 1, boxes[i].total);
		*below = 0;
	}
	for (size_t i = 0; i < count; i++)
		sums[i] = boxes[i].total;
	qsort(sums, count, sizeof(*sums), compare_totals);
	return count > MOST_BOXES ? sums[MOST_BOXES] + 1 : 1;
}

void profile_section(FILE *out, const struct tree *tree, enum profile profile)
{
	size_t count = HASH_COUNT(tree->nodes);
	struct box *boxes = calloc(count + 1, sizeof(*boxes));
	int64_t *sums = calloc(count + 2, sizeof(*sums));
	int64_t depth = 0;
	size_t filled = 0;
	char text[128];

	for (const struct node *node = NULL;
	     boxes && filled < count && (node = tree_next(tree, node, &depth));)
		boxes[filled++] = (struct box){ node, depth };
	if (filled && sums) {
		int64_t least = add_up(boxes, filled, sums, profile);

		explain(text, sizeof(text), sums_of(tree, profile), profile);
		fprintf(out, "<section class=\"flame\" data-unit=\"%s\"><h2>%s</h2>",
			profile == PROFILE_CPU ? "samples" : "bytes",
			profile == PROFILE_CPU ? "Where the CPU time went"
					       : "Where objects were allocated");
		html_element(out, "p class=\"quiet\"", text);
		/* As text in the page and not in a script, so that it is escaped like all else. */
		fputs("<pre hidden>", out);
		for (const struct box *box = boxes; box < boxes + filled; box++) {
			if (box->total < least)
				continue;
			fprintf(out, "%" PRId64 " %" PRId64 " %d ", box->depth, box->total,
				(int)box->node->kind);
			html_text(out, box->node->name);
			fputs("\n", out);
		}
		fputs("</pre></section>\n", out);
	}
	free(boxes);
	free(sums);
}
