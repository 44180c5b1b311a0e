// SPDX-License-Identifier: MIT
#include "user/cmd/profiling.h"

#include "user/output/explain.h"
#include "user/output/html/html.h"

#define MOST_ROWS 15

enum profile_form profiling_form(const struct options *options)
{
	if (html_is_wanted(options->output))
		return FORM_PAGE;
	return options->json ? FORM_JSON : options->folded ? FORM_FOLDED : FORM_TEXT;
}

void profiling_print(const struct options *options, FILE *out, const struct call_tree *tree,
		     enum profile profile, const struct jvm_identity *jvm,
		     const struct observation *end)
{
	struct page page = page_for(out);

	if (profiling_form(options) != FORM_PAGE) {
		profile_print(&page, tree, profiling_form(options), profile, end,
			      options->all ? SIZE_MAX : MOST_ROWS);
		return;
	}
	html_begin(out, explain_jvm(jvm).text);
	fputs("<article>", out);
	html_element(out, "h1", explain_jvm(jvm).text);
	profile_section(out, tree, profile);
	html_element(out, "p", profile_absence(tree, profile));
	fputs("</article>\n", out);
	html_end(out);
}
