// SPDX-License-Identifier: MIT
#include "model/analysis/call_tree.h"

#include <math.h>

#include "model/text.h"

#define KEY_OFFSET offsetof(struct call_node, parent)
#define PASSES_WITHIN_THREADS 4

static void link_to_parent(struct call_tree *tree, struct call_node *node)
{
	struct call_node **first = node->parent ? &node->parent->child : &tree->roots;

	node->sibling = *first;
	*first = node;
}

static const char *file_of(const struct call_node *node)
{
	return strchr(node->name, 0) + 1;
}

static struct call_node *find(struct call_tree *tree, struct call_node *parent, struct frame frame)
{
	union {
		struct call_node node;
		char room[sizeof(struct call_node) + THREAD_NAME_BYTES];
	} wanted;
	const char *name = frame.kind == FRAME_TRUNCATED			? "[truncated]"
			   : frame.kind == FRAME_THREAD && tree->merges_threads ? ""
										: frame.name;
	size_t length = strnlen(name, THREAD_NAME_BYTES - 1);
	size_t size = sizeof(struct call_node) + length + 1;
	struct call_node *node;

	if (frame.kind == FRAME_THREAD ? tree->merges_threads : tree->merges_lines)
		frame.line = UNKNOWN;
	wanted.node =
		(struct call_node){ .parent = parent, .line = frame.line, .kind = frame.kind };
	*(char *)mempcpy(wanted.room + sizeof(struct call_node), name, length) = 0;
	HASH_FIND(hh, tree->nodes, wanted.room + KEY_OFFSET, size - KEY_OFFSET, node);
	if (node || !(node = malloc(size + strlen(frame.file ?: "") + 1)))
		return node;
	stpcpy(mempcpy(node, &wanted, size), frame.file ?: "");
	link_to_parent(tree, node);
	HASH_ADD_KEYPTR(hh, tree->nodes, (char *)node + KEY_OFFSET, size - KEY_OFFSET, node);
	return node;
}

struct call_node *call_tree_add(struct call_tree *tree, const struct trace *trace)
{
	bool is_full = HASH_COUNT(tree->nodes) > MOST_NODES;
	struct frame thread = { FRAME_THREAD, is_full ? "" : trace->name,
				is_full ? UNKNOWN : trace->tid };
	struct call_node *node = find(tree, NULL, thread);

	if (node && (trace->truncated || is_full))
		node = find(tree, node, (struct frame){ FRAME_TRUNCATED, "", UNKNOWN });
	for (size_t i = is_full ? 0 : trace->count; node && i--;)
		node = find(tree, node, trace->frames[i]);
	return node && trace->class && !is_full
		       ? find(tree, node, (struct frame){ FRAME_CLASS, trace->class, UNKNOWN })
		       : node;
}

static double weight_of(const struct call_node *node)
{
	return (double)node->samples + (double)node->bytes;
}

/* Weighted random sampling: one of the two gets the weight of both, so shares stay unbiased. */
static struct call_node *merge(struct call_tree *tree, struct call_node *a, struct call_node *b)
{
	struct call_node *kept =
		erand48(tree->seed) * (weight_of(a) + weight_of(b)) < weight_of(a) ? a : b;
	struct call_node *emptied = kept == a ? b : a;

	add_known(&kept->samples, emptied->samples);
	add_known(&kept->bytes, emptied->bytes);
	emptied->samples = emptied->bytes = 0;
	return kept;
}

/* Merges neighbours in preorder, which share the most callers. Truncated stacks stay apart. */
static void merge_lighter(struct call_tree *tree, double least, bool crosses_threads)
{
	struct call_node *light[2] = { NULL, NULL };
	bool is_truncated = false;
	int64_t depth = 0;

	for (struct call_node *node = NULL;
	     (node = (struct call_node *)call_tree_next(tree, node, &depth));) {
		if (!depth && !crosses_threads)
			light[0] = light[1] = NULL;
		is_truncated = depth <= 1 ? node->kind == FRAME_TRUNCATED : is_truncated;
		if (!weight_of(node) || weight_of(node) >= least)
			continue;

		struct call_node *kept =
			light[is_truncated] ? merge(tree, light[is_truncated], node) : node;

		light[is_truncated] = weight_of(kept) < least ? kept : NULL;
	}
	tree->merged_below = max64(tree->merged_below, (int64_t)fmin(least, PLAUSIBLE_MAX));
}

/* Goes backwards, since the table has callers before callees. The latest call's path must stay. */
static void free_empty_nodes(struct call_tree *tree)
{
	const struct call_node *latest = tree->depth ? tree->path[tree->depth - 1] : NULL;
	struct call_node *last = NULL;

	tree->roots = NULL;
	for (struct call_node *node = tree->nodes; node; node = node->hh.next) {
		node->child = NULL;
		last = node;
	}
	for (struct call_node *node = last, *earlier; node; node = earlier) {
		earlier = node->hh.prev;
		if (node->child || weight_of(node) || node == latest) {
			link_to_parent(tree, node);
		} else {
			HASH_DEL(tree->nodes, node); /* NOLINT(clang-analyzer-unix.Malloc) */
			free(node);
		}
	}
}

static void prune(struct call_tree *tree)
{
	double total = 0;
	int64_t stacks = 0;

	for (const struct call_node *node = tree->nodes; node; node = node->hh.next) {
		total += weight_of(node);
		stacks += weight_of(node) > 0;
	}

	double mean = stacks ? ceil(total / (double)stacks) : 1;

	/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not follow uthash's list. */
	for (int pass = 0; HASH_COUNT(tree->nodes) > MOST_NODES / 4 * 3; pass++) {
		merge_lighter(tree, ldexp(mean, pass + 1), pass >= PASSES_WITHIN_THREADS);
		free_empty_nodes(tree);
	}
}

void call_tree_take(struct call_tree *tree, const struct call *call)
{
	if (HASH_COUNT(tree->nodes) >= MOST_NODES)
		prune(tree);

	int64_t depth = call->depth;
	/* After a gap in a recording, a node's callers are not known. */
	bool has_callers = known(depth) && depth <= tree->depth &&
			   depth < (int64_t)COUNT(tree->path) &&
			   (call->kind == FRAME_THREAD) == !depth;
	struct frame frame = { call->kind, call->name, call->line, call->file };
	static const struct trace orphan = { .truncated = true, .tid = UNKNOWN, .name = "" };
	struct call_node *node = has_callers
					 ? find(tree, depth ? tree->path[depth - 1] : NULL, frame)
					 : call_tree_add(tree, &orphan);

	if (!node)
		return;
	if (has_callers)
		tree->path[depth] = node;
	tree->depth = has_callers ? depth + 1 : min64(tree->depth, max64(depth, 0));
	add_known(&node->samples, call->samples);
	add_known(&node->bytes, call->bytes);
	add_known(&tree->estimated, call->estimated);
}

void call_tree_free(struct call_tree *tree)
{
	HASH_FREE_ALL(tree->nodes);
	tree->roots = NULL;
	tree->depth = tree->estimated = tree->merged_below = 0;
}

const struct call_node *call_tree_next(const struct call_tree *tree, const struct call_node *node,
				       int64_t *depth)
{
	*depth = node ? *depth + !!node->child : 0;
	if (!node || node->child)
		return node ? node->child : tree->roots;
	for (; node && !node->sibling; node = node->parent)
		--*depth;
	return node ? node->sibling : NULL;
}

static void send_nodes(const struct call_tree *tree, const struct observation *stamp,
		       enum profile profile, enum memory_part part, struct sink sink)
{
	struct observation observation = { OBSERVED_CALL, stamp->time_ns, stamp->uptime_ns };
	int64_t depth = 0;

	for (const struct call_node *node = NULL; (node = call_tree_next(tree, node, &depth));) {
		observation.call =
			(struct call){ profile,	       (enum frame_kind)node->kind, depth,
				       { node->line }, .samples = node->samples,    node->bytes };
		observation.call.estimated = node == tree->roots ? tree->estimated : 0;
		observation.call.part = part;
		TEXT_COPY(observation.call.name, node->name);
		TEXT_COPY(observation.call.file, file_of(node));
		sink.take(sink.context, &observation);
	}
}

void call_tree_send(const struct call_tree *tree, const struct observation *stamp,
		    enum profile profile, struct sink sink)
{
	send_nodes(tree, stamp, profile, PART_HEAP, sink);
}

void call_tree_send_part(const struct call_tree *tree, const struct observation *stamp,
			 enum memory_part part, struct sink sink)
{
	send_nodes(tree, stamp, PROFILE_NATIVE, part, sink);
}

static int compare_weights(const void *a, const void *b)
{
	const struct call_node *left = *(const struct call_node *const *)a;
	const struct call_node *right = *(const struct call_node *const *)b;

	return (left->bytes < right->bytes) - (left->bytes > right->bytes)
		       ?: (left->samples < right->samples) - (left->samples > right->samples);
}

const struct call_node **call_tree_leaves(const struct call_tree *tree)
{
	const struct call_node **leaves =
		calloc(HASH_COUNT(tree->nodes) + 1, sizeof(struct call_node *));
	size_t count = 0;

	for (const struct call_node *node = tree->nodes; leaves && node; node = node->hh.next)
		if (node->samples || node->bytes)
			leaves[count++] = node;
	if (leaves)
		qsort(leaves, count, sizeof(struct call_node *), compare_weights);
	return leaves;
}

void call_tree_trace(const struct call_node *node, struct trace *trace)
{
	*trace = (struct trace){ trace->frames, .tid = UNKNOWN, .name = "", .owner_tid = UNKNOWN,
				 .cpu = -1 };
	if (!node)
		return;
	trace->samples = node->samples;
	trace->bytes = node->bytes;
	for (; node; node = node->parent) {
		trace->truncated |= node->kind == FRAME_TRUNCATED;
		if (node->kind == FRAME_CLASS)
			trace->class = node->name;
		if ((node->kind == FRAME_JAVA || node->kind == FRAME_NATIVE) &&
		    trace->count < MOST_FRAMES)
			trace->frames[trace->count++] =
				(struct frame){ (enum frame_kind)node->kind, node->name, node->line,
						file_of(node) };
		if (node->kind == FRAME_THREAD) {
			trace->tid = node->tid;
			trace->name = node->name;
		}
	}
}
