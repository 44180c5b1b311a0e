// SPDX-License-Identifier: MIT
#include "user/output/hot_methods.h"

#include "user/output/field_macros.h"
#include "user/output/html/html.h"
#include "user/output/sample_fields.h"

struct hot_method {
	UT_hash_handle hh;
	const char *name;
	int64_t self;
	int64_t total;
	/* A recursive method counts once in a stack. */
	int64_t open_frames;
	int64_t sum_at_entry;
};

struct counting {
	struct hot_method *methods;
	int64_t sum;
	int64_t depth;
	struct {
		struct hot_method *method;
		struct hot_method *innermost_java;
	} path[MOST_DEPTH];
};

GETTER(name_text, char *const, pointer, *at)
GETTER(self_share, struct row, real,
       samples_percent(((const struct hot_method *)at->parts[0])->self,
		       *(const int64_t *)at->parts[1]))
GETTER(total_share, struct row, real,
       samples_percent(((const struct hot_method *)at->parts[0])->total,
		       *(const int64_t *)at->parts[1]))

static const struct field method_fields[] = {
	{ NULL, UNIT_PERCENT, WHOLE_ROW, .get = self_share,
	  COLUMN("SELF%", 6, "samples in the method, or in native code that it called") },
	{ NULL, UNIT_PERCENT, WHOLE_ROW, .get = total_share,
	  COLUMN("TOTAL%", 6, "samples with the method anywhere in their stack") },
	{ NULL, UNIT_TEXT, MEMBER(hot_method, name), name_text, COLUMN("METHOD", REST, "") },
	{ 0 },
};

static struct hot_method *method_named(struct hot_method **methods, const char *name)
{
	struct hot_method *method;

	HASH_FIND_STR(*methods, name, method);
	if (method || !(method = calloc(1, sizeof(*method))))
		return method;
	method->name = name;
	HASH_ADD_KEYPTR(hh, *methods, name, strlen(name), method);
	if (method->hh.tbl)
		return method;
	free(method);
	return NULL;
}

static void leave_to(struct counting *counting, int64_t depth)
{
	while (counting->depth > depth) {
		struct hot_method *method = counting->path[--counting->depth].method;

		if (method && !--method->open_frames)
			method->total += counting->sum - method->sum_at_entry;
	}
}

/* Time in native code is its Java caller's own, and only without one the native function's. */
static void enter(struct counting *counting, const struct node *node)
{
	int64_t depth = counting->depth++;
	struct hot_method *method =
		depth || node->samples
			? method_named(&counting->methods, depth ? node->name : NO_FRAMES)
			: NULL;
	struct hot_method *java = !depth ? NULL
				  : node->kind == FRAME_JAVA
					  ? method
					  : counting->path[depth - 1].innermost_java;

	counting->path[depth].method = depth ? method : NULL;
	counting->path[depth].innermost_java = java;
	if (method && !depth)
		add_known(&method->total, node->samples);
	else if (method && !method->open_frames++)
		method->sum_at_entry = counting->sum;
	if (method)
		add_known(java ? &java->self : &method->self, node->samples);
	add_known(&counting->sum, node->samples);
}

static int compare_methods(const struct hot_method *a, const struct hot_method *b)
{
	return (a->self < b->self) - (a->self > b->self)
		       ?: (a->total < b->total) - (a->total > b->total) ?: strcmp(a->name, b->name);
}

static void each_row(const struct call_tree *tree, size_t most_rows,
		     void (*put)(void *to, struct row row), void *to)
{
	struct counting counting = { NULL };
	struct hot_method rest = { .total = UNKNOWN };
	int64_t others = 0;
	int64_t depth = 0;

	for (const struct node *node = NULL; (node = call_tree_next(tree, node, &depth));) {
		leave_to(&counting, depth);
		enter(&counting, node);
	}
	leave_to(&counting, 0);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
	HASH_SORT(counting.methods, compare_methods);
	for (const struct hot_method *method = counting.methods; method; method = method->hh.next) {
		if (most_rows) {
			put(to, (struct row){ { method, &counting.sum } });
			most_rows--;
		} else {
			add_known(&rest.self, method->self);
			others += method->self > 0;
		}
	}

	struct quantity name = label_quantity(others, "other method");

	rest.name = name.text;
	if (others)
		put(to, (struct row){ { &rest, &counting.sum } });
	HASH_FREE_ALL(counting.methods);
}

static void put_text(void *page, struct row row)
{
	table_row(page, TONE_PLAIN, method_fields, row);
}

static void put_html(void *out, struct row row)
{
	html_table_row(out, TONE_PLAIN, method_fields, row);
}

void hot_methods_print(const struct page *page, const struct call_tree *tree, size_t most_rows)
{
	table_heading(page, method_fields);
	each_row(tree, most_rows, put_text, (void *)page);
}

void hot_methods_html(FILE *out, const struct call_tree *tree, size_t most_rows)
{
	html_table_begin(out, method_fields);
	each_row(tree, most_rows, put_html, out);
	html_table_end(out);
}
