// SPDX-License-Identifier: MIT
#include "user/output/html/profile_output.h"

#include "user/output/explain.h"
#include "user/output/gc_lines.h"
#include "user/output/html/flame_graph.h"
#include "user/output/html/html.h"

#define MOST_ROWS 15

struct profile_output profile_output_for(FILE *out, const char *path, bool json, bool folded,
					 bool all)
{
	enum profile_form form = html_is_wanted(path) ? FORM_PAGE
				 : json		      ? FORM_JSON
				 : folded	      ? FORM_FOLDED
						      : FORM_TEXT;

	return (struct profile_output){ page_for(out), form, all ? SIZE_MAX : MOST_ROWS,
					form == FORM_TEXT || form == FORM_JSON };
}

void profile_output_heading(const struct profile_output *output, const struct observation *jvm,
			    const struct analysis *analysis)
{
	struct gc_lines lines = { .page = output->page, .json = output->form == FORM_JSON };

	if (output->takes_other_lines)
		gc_lines_take(&lines, jvm, analysis);
}

void profile_output_print(const struct profile_output *output, const struct call_tree *tree,
			  enum profile profile, const struct jvm_identity *jvm,
			  const struct observation *end)
{
	FILE *out = output->page.out;

	if (output->form != FORM_PAGE) {
		profile_print(&output->page, tree, output->form, profile, end, output->most_rows);
		return;
	}

	struct profile_summary summary = profile_summarize(tree, profile);

	html_begin(out, explain_jvm(jvm).text);
	fputs("<article>", out);
	html_element(out, "h1", explain_jvm(jvm).text);
	flame_graph_section(out, tree, profile);
	if (!summary.all)
		html_element(out, "p", summary.text);
	fputs("</article>\n", out);
	html_end(out);
}
