// SPDX-License-Identifier: MIT
#include "user/output/hot_methods.h"

#include "user/output/field_macros.h"

struct hot_method {
	UT_hash_handle hh;
	const char *name;
	int64_t self;
	int64_t total;
	int64_t all; /* the samples of all methods */
	/* A recursive method counts once in a stack. */
	int64_t open_frames;
	int64_t sum_at_entry;
};

struct tree_walk {
	struct hot_method *methods;
	int64_t sum;
	int64_t depth;
	struct {
		struct hot_method *method;
		struct hot_method *innermost_java;
	} path[MOST_DEPTH];
};

GETTER(name_text, char *const, pointer, *at)
GETTER(self_share, struct hot_method, real, percentage(at->self, at->all))
GETTER(total_share, struct hot_method, real, percentage(at->total, at->all))

const struct field hot_method_fields[] = {
	{ NULL, UNIT_PERCENT, .get = self_share,
	  COLUMN("SELF%", 6, "samples in the method, or in native code that it called") },
	{ NULL, UNIT_PERCENT, .get = total_share,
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

static void leave_to(struct tree_walk *walk, int64_t depth)
{
	while (walk->depth > depth) {
		struct hot_method *method = walk->path[--walk->depth].method;

		if (method && !--method->open_frames)
			method->total += walk->sum - method->sum_at_entry;
	}
}

/* Native code counts as self time of its nearest Java caller, if it has one. */
static void enter(struct tree_walk *walk, const struct call_node *node)
{
	int64_t depth = walk->depth++;
	struct hot_method *method =
		depth || node->samples
			? method_named(&walk->methods, depth ? node->name : NO_FRAMES)
			: NULL;
	struct hot_method *java = !depth		     ? NULL
				  : node->kind == FRAME_JAVA ? method
							     : walk->path[depth - 1].innermost_java;

	walk->path[depth].method = depth ? method : NULL;
	walk->path[depth].innermost_java = java;
	if (method && !depth)
		add_known(&method->total, node->samples);
	else if (method && !method->open_frames++)
		method->sum_at_entry = walk->sum;
	if (method)
		add_known(java ? &java->self : &method->self, node->samples);
	add_known(&walk->sum, node->samples);
}

static int compare_methods(const struct hot_method *a, const struct hot_method *b)
{
	return (a->self < b->self) - (a->self > b->self)
		       ?: (a->total < b->total) - (a->total > b->total) ?: strcmp(a->name, b->name);
}

void hot_methods_each(const struct call_tree *tree, size_t most_rows,
		      void (*put)(void *to, struct row row), void *to)
{
	struct tree_walk walk = { NULL };
	struct hot_method rest = { .total = UNKNOWN };
	int64_t others = 0;
	int64_t depth = 0;

	for (const struct call_node *node = NULL; (node = call_tree_next(tree, node, &depth));) {
		leave_to(&walk, depth);
		enter(&walk, node);
	}
	leave_to(&walk, 0);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
	HASH_SORT(walk.methods, compare_methods);
	for (struct hot_method *method = walk.methods; method; method = method->hh.next) {
		method->all = walk.sum;
		if (most_rows) {
			put(to, (struct row){ { method } });
			most_rows--;
		} else {
			add_known(&rest.self, method->self);
			others += method->self > 0;
		}
	}

	struct quantity name = label_quantity(others, "other method");

	rest.name = name.text;
	rest.all = walk.sum;
	if (others)
		put(to, (struct row){ { &rest } });
	HASH_FREE_ALL(walk.methods);
}
