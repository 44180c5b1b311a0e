// SPDX-License-Identifier: MIT
#include "user/output/profile_text.h"

#include <inttypes.h>
#include <limits.h>

#include "user/output/field_macros.h"
#include "user/output/hot_methods.h"
#include "user/output/html/html.h"
#include "user/output/json.h"
#include "user/output/sample_fields.h"
#include "user/output/stack_text.h"
#include "user/util/text.h"

#define STACKS_SHOWN 5
#define FRAMES_SHOWN 8
#define METHODS_IN_A_PAGE 15

struct sums {
	int64_t all;
	int64_t cut;
	int64_t estimated;
	int64_t lost;
	int64_t merged_below;
};

static const struct field sum_fields[] = {
	{ "samples", UNIT_COUNT, MEMBER(sums, all) },
	{ "truncated", UNIT_COUNT, MEMBER(sums, cut) },
	{ "estimated", UNIT_COUNT, MEMBER(sums, estimated) },
	{ "lost", UNIT_COUNT, MEMBER(sums, lost) },
	{ "merged_below", UNIT_COUNT, MEMBER(sums, merged_below) },
	{ 0 },
};

struct profile_words {
	const char *heading;
	const char *unit;
	const char *none;
};

static const struct profile_words wordings[PROFILES] = {
	[PROFILE_CPU] = { "Where the CPU time went", "sample",
			  "No sample was taken. A thread is sampled only while it runs: try a longer --duration or a higher --hertz." },
	[PROFILE_ALLOCATION] = { "Where objects were allocated", "byte", "No allocation was sampled." },
}, snapshot_wording = { "Where the threads are, running or not", "thread", "No Java thread was found." };

static const struct profile_words *wording_of(const struct call_tree *tree, enum profile profile)
{
	return tree->is_snapshot ? &snapshot_wording : &wordings[profile];
}

void profile_prepare(struct call_tree *tree, enum profile_form form, enum profile profile)
{
	call_tree_free(tree);
	tree->merges_threads = form != FORM_JSON || profile == PROFILE_ALLOCATION;
	tree->merges_lines = form >= FORM_FOLDED;
}

static int64_t weight_of(const struct node *node, enum profile profile)
{
	return profile == PROFILE_CPU ? node->samples : node->bytes;
}

static struct sums sums_of(const struct call_tree *tree, enum profile profile)
{
	struct sums sums = { .merged_below = tree->merged_below };
	bool is_cut = false;
	int64_t depth = 0;

	for (const struct node *node = NULL; (node = call_tree_next(tree, node, &depth));) {
		is_cut = depth <= 1 ? node->kind == FRAME_CUT : is_cut;
		add_known(&sums.all, weight_of(node, profile));
		add_known(&sums.cut, is_cut * weight_of(node, profile));
		if (is_cut && depth == 2 && !strcmp(node->name, LOST_SAMPLES))
			add_known(&sums.lost, weight_of(node, profile));
	}
	sums.estimated = min64(tree->estimated, sums.all);
	return sums;
}

static struct quantity amount(const struct call_tree *tree, enum profile profile, int64_t weight)
{
	struct quantity bytes;

	TEXT_COPY(bytes.text, BYTES(weight));
	return profile == PROFILE_CPU ? label_quantity(weight, wording_of(tree, profile)->unit)
				      : bytes;
}

static struct label share(int64_t part, int64_t all)
{
	return label_percent(samples_percent(part, all));
}

struct explanation {
	char text[512];
};

static struct explanation explain(const struct call_tree *tree, enum profile profile)
{
	struct sums sums = sums_of(tree, profile);
	struct explanation said = { "" };

	if (!sums.all) {
		TEXT_COPY(said.text, wording_of(tree, profile)->none);
		return said;
	}
	TEXT_ADD(said.text, "%s%s, %s%% of %s in stacks that were cut short.",
		 amount(tree, profile, sums.all).text, profile == PROFILE_CPU ? "" : " of objects",
		 share(sums.cut, sums.all).text, sums.all == 1 ? "it" : "them");
	if (sums.lost)
		TEXT_ADD(said.text, " That includes %s that could not be read in time.",
			 QUANTITY(sums.lost, "lost sample"));
	if (sums.estimated)
		TEXT_ADD(said.text,
			 " To keep up, jgctop did not unwind %s (%s%%): a random choice of the "
			 "others stands for all.",
			 QUANTITY(sums.estimated, "sample"), share(sums.estimated, sums.all).text);
	if (sums.merged_below)
		TEXT_ADD(said.text,
			 " There were too many stacks to keep: of those under %s, a random choice "
			 "stands for all.",
			 amount(tree, profile, sums.merged_below).text);
	return said;
}

/* Outermost first. Other tools split at semicolons, and at the last space. */
static void print_folded(FILE *out, const struct trace *trace, int64_t weight)
{
	const char *separator = trace->truncated ? ";" : "";
	char name[THREAD_NAME_BYTES];

	fputs(trace->truncated		     ? "[cut short]"
	      : trace->count || trace->class ? ""
					     : NO_FRAMES,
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
	page_line(page, TONE_PLAIN, "");
	if (profile == PROFILE_CPU)
		page_note(page, TONE_HEADING, NULL, "%s%%: %s", share(trace->samples, all).text,
			  QUANTITY(trace->samples, "sample"));
	else
		page_note(page, TONE_HEADING, NULL, "%s%%: %s of %s", share(trace->bytes, all).text,
			  BYTES(trace->bytes), trace->class ? trace->class : "unknown classes");
	stack_text_print_frames(page, trace, is_whole ? MOST_FRAMES : FRAMES_SHOWN);
}

static void print_text(const struct page *page, const struct call_tree *tree,
		       const struct node **leaves, enum profile profile, size_t most_rows)
{
	struct frame frames[MOST_FRAMES];
	struct trace trace = { frames };
	int64_t all = sums_of(tree, profile).all;
	size_t most_stacks =
		profile == PROFILE_CPU && most_rows != SIZE_MAX ? STACKS_SHOWN : most_rows;
	int64_t others = 0;
	int64_t rest = 0;

	if (all && profile == PROFILE_CPU) {
		page_line(page, TONE_PLAIN, "");
		hot_methods_print(page, tree, most_rows);
	}
	for (size_t i = 0; all && leaves && leaves[i]; i++) {
		if (i < most_stacks) {
			call_tree_trace(leaves[i], &trace);
			print_stack(page, &trace, profile, all, most_rows == SIZE_MAX);
		} else {
			add_known(&rest, weight_of(leaves[i], profile));
			others++;
		}
	}
	if (others) {
		page_line(page, TONE_PLAIN, "");
		page_note(page, TONE_QUIET, NULL, "%s%% in %s, which --all shows.",
			  share(rest, all).text, QUANTITY(others, "other stack"));
	}
	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_PLAIN, NULL, "%s", explain(tree, profile).text);
}

void profile_print(const struct page *page, const struct call_tree *tree, enum profile_form form,
		   enum profile profile, const struct observation *end, size_t most_rows)
{
	const struct node **leaves = call_tree_leaves(tree);
	struct frame frames[MOST_FRAMES];
	struct trace trace = { frames };
	struct sums sums = sums_of(tree, profile);
	bool is_cpu = profile == PROFILE_CPU;

	if (form == FORM_TEXT)
		print_text(page, tree, leaves, profile, most_rows);
	for (size_t i = 0; form != FORM_TEXT && leaves && leaves[i]; i++) {
		call_tree_trace(leaves[i], &trace);
		if (form == FORM_JSON)
			json_record(page->out, is_cpu ? "stack" : "alloc", end->time_ns,
				    end->uptime_ns, is_cpu ? stack_fields : site_fields,
				    (struct row){ { &trace } });
		else
			print_folded(page->out, &trace, weight_of(leaves[i], profile));
	}
	free(leaves);
	if (form == FORM_JSON && is_cpu)
		json_record(page->out, "summary", end->time_ns, end->uptime_ns, sum_fields,
			    (struct row){ { &sums } });
}

struct written_name {
	UT_hash_handle hh;
	int64_t line;
};

/* A line for each node. A name is written once, and later lines refer to the line that has it. */
static void write_nodes(FILE *out, const struct call_tree *tree, enum profile profile)
{
	struct written_name *names = NULL;
	int64_t depth = 0;
	int64_t line = 0;

	for (const struct node *node = NULL; (node = call_tree_next(tree, node, &depth)); line++) {
		struct written_name *name;

		HASH_FIND_STR(names, node->name, name);
		fprintf(out, "%" PRId64 " %" PRId64 " %d ", depth, weight_of(node, profile),
			(int)node->kind);
		if (name) {
			fprintf(out, "@%" PRId64 "\n", name->line);
			continue;
		}
		fputs("=", out);
		html_text(out, node->name);
		fputs("\n", out);
		name = malloc(sizeof(*name));
		if (!name)
			continue;
		name->line = line;
		HASH_ADD_KEYPTR(hh, names, node->name, strlen(node->name), name);
		if (!name->hh.tbl)
			free(name);
	}
	HASH_FREE_ALL(names);
}

void profile_section(FILE *out, const struct call_tree *tree, enum profile profile)
{
	const struct profile_words *wording = wording_of(tree, profile);

	if (!sums_of(tree, profile).all)
		return;
	fprintf(out, "<section class=\"flame\" data-unit=\"%s\"><h2>%s</h2>", wording->unit,
		wording->heading);
	html_element(out, "p class=\"quiet\"", explain(tree, profile).text);
	/* As text in the page and not in a script, so that it is escaped like all else. */
	fputs("<pre hidden>", out);
	write_nodes(out, tree, profile);
	fputs("</pre>\n", out);
	if (profile == PROFILE_CPU && !tree->is_snapshot)
		hot_methods_html(out, tree, METHODS_IN_A_PAGE);
	fputs("</section>\n", out);
}

const char *profile_absence(const struct call_tree *tree, enum profile profile)
{
	return sums_of(tree, profile).all ? "" : wording_of(tree, profile)->none;
}
