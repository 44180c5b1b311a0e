// SPDX-License-Identifier: MIT
#include "model/analysis/memory_sites.h"

#include "model/text.h"

/* Of the largest sites, so many are tried as the culprit. */
#define CANDIDATES 50

void memory_sites_take(struct memory_sites *sites, const struct call *call)
{
	if (call->profile == PROFILE_NATIVE && (unsigned int)call->part < MEMORY_PARTS)
		call_tree_take(&sites->trees[call->part], call);
}

static bool add_part(struct memory_sites *sites, const struct memory_trends *trends,
		     enum memory_part part)
{
	const struct call_node **leaves = call_tree_leaves(&sites->trees[part]);
	int64_t rest = max64(memory_trends_growth(trends, part), 0);
	bool has_room = leaves;

	for (size_t i = 0; has_room && leaves[i]; i++) {
		int64_t count = leaves[i]->samples;
		int64_t bytes = leaves[i]->bytes;

		if (bytes > 0)
			has_room =
				ARRAY_PUSH(&sites->growth,
					   (struct memory_growth){ part, bytes, count, leaves[i] });
		rest = known_excess(rest, bytes);
	}
	free(leaves);
	/* Less than that is what rounding left. */
	return has_room && (rest < KB || ARRAY_PUSH(&sites->growth,
						    (struct memory_growth){ part, rest, UNKNOWN }));
}

static int compare_bytes(const void *a, const void *b)
{
	const struct memory_growth *left = a;
	const struct memory_growth *right = b;

	return (left->bytes < right->bytes) - (left->bytes > right->bytes);
}

bool memory_sites_rank(struct memory_sites *sites, const struct memory_trends *trends)
{
	for (int part = 0; part < MEMORY_PARTS; part++)
		if (!add_part(sites, trends, part))
			return false;
	if (sites->growth.count)
		qsort(sites->growth.items, sites->growth.count, sizeof(struct memory_growth),
		      compare_bytes);
	return true;
}

/* These allocate, start threads and load classes on behalf of their callers. */
static bool is_platform(const char *method)
{
	static const char *const packages[] = { "java.", "javax.", "jdk.", "sun.", "com.sun." };

	for (size_t i = 0; i < COUNT(packages); i++)
		if (text_starts(method, packages[i]))
			return true;
	return strstr(method, "io.netty.buffer.") || strstr(method, "io.netty.util.");
}

/* A JNI method, or a class loader's own, also serves the callers that keep nothing. */
static bool is_helper(const struct call_node *node, const struct call_node *callee)
{
	return callee &&
	       (callee->kind == FRAME_NATIVE ? !known(node->line)
					     : text_ends(callee->name, "ClassLoader.defineClass"));
}

const struct call_node *site_method(const struct call_node *site)
{
	const struct call_node *java = NULL;
	const struct call_node *thread = NULL;
	const struct call_node *callee = NULL;

	for (const struct call_node *node = site; node; callee = node, node = node->parent) {
		if (node->kind == FRAME_JAVA && !is_platform(node->name) &&
		    !is_helper(node, callee))
			return node;
		java = java ?: node->kind == FRAME_JAVA ? node : NULL;
		thread = node->kind == FRAME_THREAD && *node->name ? node : thread;
	}
	return java ?: thread;
}

static const struct call_node *method_in(const struct memory_growth *growth, enum memory_part part)
{
	return growth->part == part ? site_method(growth->site) : NULL;
}

struct memory_culprit memory_sites_culprit(const struct memory_sites *sites, enum memory_part part)
{
	const struct memory_growth *rows = sites->growth.items;
	struct memory_culprit best = { 0 };
	int tried = 0;

	for (size_t i = 0; i < sites->growth.count && tried < CANDIDATES; i++) {
		const struct call_node *method = method_in(&rows[i], part);
		int64_t bytes = 0;

		for (size_t j = i; method && j < sites->growth.count; j++) {
			const struct call_node *other = method_in(&rows[j], part);

			if (other && !strcmp(other->name, method->name))
				add_known(&bytes, rows[j].bytes);
		}
		tried += !!method;
		if (method && bytes > best.bytes)
			best = (struct memory_culprit){ method->name, method->kind == FRAME_JAVA,
							bytes };
	}
	return best;
}

int64_t memory_sites_total(const struct memory_sites *sites, enum memory_part part)
{
	int64_t total = 0;

	for (size_t i = 0; i < sites->growth.count; i++)
		if (sites->growth.items[i].part == part && sites->growth.items[i].site)
			add_known(&total, sites->growth.items[i].bytes);
	return total;
}

void memory_sites_merge(const struct memory_sites *sites, struct call_tree *tree)
{
	struct frame frames[MOST_FRAMES + 1];
	struct trace trace = { frames };

	for (size_t i = 0; i < sites->growth.count; i++) {
		const struct memory_growth *growth = &sites->growth.items[i];
		char part[32] = "";

		if (!growth->site)
			continue;
		call_tree_trace(growth->site, &trace);
		TEXT_ADD(part, "[%s]", memory_part_names[growth->part]);
		trace.count = min64((int64_t)trace.count, MOST_FRAMES - 1);
		frames[trace.count++] = (struct frame){ FRAME_NATIVE, part, UNKNOWN };

		struct call_node *node = call_tree_add(tree, &trace);

		if (node)
			add_known(&node->bytes, growth->bytes);
	}
}

void memory_sites_free(struct memory_sites *sites)
{
	for (int part = 0; part < MEMORY_PARTS; part++)
		call_tree_free(&sites->trees[part]);
	free(sites->growth.items);
	sites->growth = (typeof(sites->growth)){ 0 };
}
