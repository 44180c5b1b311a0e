// SPDX-License-Identifier: MIT
#include "user/output/profile_text.h"

#include <inttypes.h>
#include <limits.h>

#include "user/output/field_macros.h"
#include "user/output/hot_methods.h"
#include "user/output/json.h"
#include "user/output/stack_text.h"
#include "user/util/text.h"

#define STACKS_SHOWN 5
#define FRAMES_SHOWN 8

static const struct field summary_fields[] = {
	{ "samples", UNIT_COUNT, MEMBER(profile_summary, all) },
	{ "truncated", UNIT_COUNT, MEMBER(profile_summary, truncated) },
	{ "estimated", UNIT_COUNT, MEMBER(profile_summary, estimated) },
	{ "lost", UNIT_COUNT, MEMBER(profile_summary, lost) },
	{ "merged_below", UNIT_COUNT, MEMBER(profile_summary, merged_below) },
	{ 0 },
};

static const struct profile_words words[PROFILES] = {
	[PROFILE_CPU] = { "CPU profile", "sample",
			  "No sample was taken. A thread is sampled only while it runs: try a "
			  "longer --duration or a higher --hertz." },
	[PROFILE_ALLOCATION] = { "Allocation profile", "byte", "No allocation was sampled." },
	[PROFILE_HEAP] = { "Dominator tree", "byte", "No object is reachable." },
	[PROFILE_NATIVE] = { "Native memory that stayed", "byte",
			     "No allocation that was sampled has stayed." },
};

static const struct profile_words snapshot_words = { "Thread dump: all threads, running or not",
						     "thread", "No Java thread was found." };

void profile_prepare(struct call_tree *tree, enum profile_form form, enum profile profile)
{
	call_tree_free(tree);
	tree->merges_threads = form != FORM_JSON || profile == PROFILE_ALLOCATION;
	tree->merges_lines = form == FORM_FOLDED || form == FORM_PAGE;
}

static struct quantity amount(const struct profile_summary *summary, int64_t weight)
{
	struct quantity bytes;

	TEXT_COPY(bytes.text, BYTES(weight));
	return summary->profile == PROFILE_CPU ? label_quantity(weight, summary->words->unit)
					       : bytes;
}

static struct label share(int64_t part, int64_t all)
{
	return label_percent(percentage(part, all));
}

static void explain(struct profile_summary *summary)
{
	TEXT_ADD(summary->text, "%s%s, %s%% of %s in truncated stacks.",
		 amount(summary, summary->all).text,
		 summary->profile == PROFILE_CPU      ? ""
		 : summary->profile == PROFILE_NATIVE ? " of growth"
						      : " of objects",
		 share(summary->truncated, summary->all).text,
		 summary->all == 1 || summary->profile == PROFILE_NATIVE ? "it" : "them");
	if (summary->lost)
		TEXT_ADD(summary->text, " That includes %s that could not be read in time.",
			 QUANTITY(summary->lost, "lost sample"));
	if (summary->estimated)
		TEXT_ADD(summary->text,
			 " To keep up, jgctop did not unwind %s (%s%%), and extrapolated from a "
			 "random sample of the others.",
			 QUANTITY(summary->estimated, "sample"),
			 share(summary->estimated, summary->all).text);
	if (summary->merged_below)
		TEXT_ADD(summary->text,
			 " There were too many distinct stacks to keep: those under %s were merged "
			 "by random sampling.",
			 amount(summary, summary->merged_below).text);
}

struct profile_summary profile_summarize(const struct call_tree *tree, enum profile profile)
{
	struct profile_summary summary = { tree->is_snapshot ? &snapshot_words : &words[profile],
					   profile, .merged_below = tree->merged_below };
	bool is_truncated = false;
	int64_t depth = 0;

	for (const struct call_node *node = NULL; (node = call_tree_next(tree, node, &depth));) {
		int64_t weight = call_tree_weight(node, profile);

		is_truncated = depth <= 1 ? node->kind == FRAME_TRUNCATED : is_truncated;
		add_known(&summary.all, weight);
		add_known(&summary.truncated, is_truncated * weight);
		if (is_truncated && depth == 2 && !strcmp(node->name, LOST_SAMPLES))
			add_known(&summary.lost, weight);
	}
	summary.estimated = min64(tree->estimated, summary.all);
	if (summary.all && profile == PROFILE_HEAP)
		TEXT_COPY(summary.text,
			  "Each box is as wide as what it retains: all below it would "
			  "be freed with it. Objects of one class and field share a box.");
	else if (summary.all)
		explain(&summary);
	else
		TEXT_COPY(summary.text, summary.words->none);
	return summary;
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

static void put_method(void *page, struct row row)
{
	table_row(page, TONE_PLAIN, hot_method_fields, row);
}

static void print_text(const struct page *page, const struct call_tree *tree,
		       const struct call_node **leaves, const struct profile_summary *summary,
		       size_t most_rows)
{
	struct frame frames[MOST_FRAMES];
	struct trace trace = { frames };
	enum profile profile = summary->profile;
	int64_t all = summary->all;
	size_t most_stacks =
		profile == PROFILE_CPU && most_rows != SIZE_MAX ? STACKS_SHOWN : most_rows;
	int64_t others = 0;
	int64_t rest = 0;

	if (all && profile == PROFILE_CPU) {
		page_line(page, TONE_PLAIN, "");
		table_heading(page, hot_method_fields);
		hot_methods_each(tree, most_rows, put_method, (void *)page);
	}
	for (size_t i = 0; all && leaves && leaves[i]; i++) {
		if (i < most_stacks) {
			call_tree_trace(leaves[i], &trace);
			print_stack(page, &trace, profile, all, most_rows == SIZE_MAX);
		} else {
			add_known(&rest, call_tree_weight(leaves[i], profile));
			others++;
		}
	}
	if (others) {
		page_line(page, TONE_PLAIN, "");
		page_note(page, TONE_QUIET, NULL, "%s%% in %s, which --all shows.",
			  share(rest, all).text, QUANTITY(others, "other stack"));
	}
	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_PLAIN, NULL, "%s", summary->text);
}

void profile_print(const struct page *page, const struct call_tree *tree, enum profile_form form,
		   enum profile profile, const struct observation *end, size_t most_rows)
{
	const struct call_node **leaves = call_tree_leaves(tree);
	struct frame frames[MOST_FRAMES];
	struct trace trace = { frames };
	struct profile_summary summary = profile_summarize(tree, profile);
	bool is_cpu = profile == PROFILE_CPU;

	if (form == FORM_TEXT)
		print_text(page, tree, leaves, &summary, most_rows);
	for (size_t i = 0; form != FORM_TEXT && leaves && leaves[i]; i++) {
		call_tree_trace(leaves[i], &trace);
		if (form == FORM_JSON)
			JSON_RECORD_AT(page->out, is_cpu ? "stack" : "alloc", end,
				       is_cpu ? stack_fields : site_fields, &trace);
		else
			print_folded(page->out, &trace, call_tree_weight(leaves[i], profile));
	}
	free(leaves);
	if (form == FORM_JSON && is_cpu)
		JSON_RECORD_AT(page->out, "summary", end, summary_fields, &summary);
}
