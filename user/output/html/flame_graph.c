// SPDX-License-Identifier: MIT
#include "user/output/html/flame_graph.h"

#include <inttypes.h>

#include "user/output/hot_methods.h"
#include "user/output/html/html.h"

#define HOT_METHODS 15

struct written_name {
	UT_hash_handle hh;
	int64_t line;
};

/* A line for each node, for web/flames.js. A name that repeats refers to its first line. */
static void write_nodes(FILE *out, const struct call_tree *tree, enum profile profile)
{
	struct written_name *names = NULL;
	int64_t depth = 0;
	int64_t line = 0;

	for (const struct call_node *node = NULL; (node = call_tree_next(tree, node, &depth));
	     line++) {
		struct written_name *name;

		HASH_FIND_STR(names, node->name, name);
		fprintf(out, "%" PRId64 " %" PRId64 " %d ", depth, call_tree_weight(node, profile),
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

static void put_method(void *out, struct row row)
{
	html_table_row(out, TONE_PLAIN, hot_method_fields, row);
}

void flame_graph_section(FILE *out, const struct call_tree *tree, enum profile profile)
{
	struct profile_summary summary = profile_summarize(tree, profile);

	if (!summary.all)
		return;
	fprintf(out, "<section class=\"flame\" data-unit=\"%s\"><h2>%s</h2>", summary.words->unit,
		summary.words->heading);
	html_element(out, "p class=\"quiet\"", summary.text);
	/* As text in the page and not in a script, so that it is escaped like all else. */
	fputs("<pre hidden>", out);
	write_nodes(out, tree, profile);
	fputs("</pre>\n", out);
	if (profile == PROFILE_CPU && !tree->is_snapshot) {
		html_table_begin(out, hot_method_fields);
		hot_methods_each(tree, HOT_METHODS, put_method, out);
		html_table_end(out);
	}
	fputs("</section>\n", out);
}
