// SPDX-License-Identifier: MIT
#include "model/graph/path_groups.h"

#include <errno.h>

#include "model/graph/shortest_paths.h"
#include "model/text.h"

/* A group is kept if it leads to one in this many of the selected bytes. */
#define KEPT_ONE_IN 4096
/* Beyond this many groups, a new one must be large enough to keep from its first object. */
#define MOST_CANDIDATES (1 << 17)
/* Steps that come this many times in a row are those of a linked structure. */
#define RECURSIVE_REPEATS 3

struct builder {
	struct path_groups *groups;
	struct key_table children; /* by group and arrival; a root's, by step and class */
	struct key_table origins;
	int error;
};

/* Marks the group where the steps down to `last` began to repeat, and returns whether they do. */
static bool mark_recursion(struct path_group *groups, struct path_group *last)
{
	struct path_group *path[MOST_GROUP_DEPTH + 1];
	size_t count = 0;

	for (struct path_group *group = last; group->depth; group = &groups[group->parent])
		path[count++] = group;
	for (size_t period = 2; RECURSIVE_REPEATS * period <= count; period++) {
		size_t same = 0;

		while (same + period < count && path[same]->step == path[same + period]->step &&
		       path[same]->class == path[same + period]->class)
			same++;
		if (same >= (RECURSIVE_REPEATS - 1) * period) {
			path[same + period - 1]->is_recursive = true;
			return true;
		}
	}
	return false;
}

/* Returns ROOT_GROUP if there is to be none. */
static uint32_t add_group(struct builder *builder, uint32_t parent, const struct arrival *arrival)
{
	struct path_groups *groups = builder->groups;
	struct path_group group = { parent,
				    arrival->step,
				    arrival->class,
				    groups->list.items[parent].depth + 1,
				    arrival->is_loader,
				    .thread = NO_THREAD };

	if (group.depth > MOST_GROUP_DEPTH || mark_recursion(groups->list.items, &group))
		return ROOT_GROUP;
	if (!ARRAY_PUSH(&groups->list, group)) {
		builder->error = -ENOMEM;
		return ROOT_GROUP;
	}
	return groups->list.count - 1;
}

static void vote(struct path_group *group, uint32_t thread, int64_t bytes)
{
	group->thread_lead += thread == group->thread ? bytes : -bytes;
	if (group->thread_lead < 0 || group->thread == NO_THREAD) {
		group->thread = thread;
		group->thread_lead = llabs(group->thread_lead);
	}
}

static uint32_t join(struct builder *builder, uint32_t parent, const struct arrival *arrival,
		     uint32_t index, int64_t bytes)
{
	struct path_groups *groups = builder->groups;
	struct key_table *table = parent == ROOT_GROUP ? &builder->origins : &builder->children;
	uint64_t key = parent == ROOT_GROUP ? key_of_pair(arrival->step, arrival->class)
					    : key_of_pair(parent, index);
	uint32_t found = key_table_get(table, key);

	if (found == NO_VALUE) {
		if (groups->list.count >= MOST_CANDIDATES && bytes < groups->least_bytes)
			return ROOT_GROUP;
		found = add_group(builder, parent, arrival);
		builder->error = builder->error ?: key_table_put(table, key, found);
	}
	if (found == ROOT_GROUP)
		return ROOT_GROUP;

	struct path_group *group = &groups->list.items[found];

	group->instances++;
	group->bytes += bytes;
	group->largest_bytes = max64(group->largest_bytes, bytes);
	if (arrival->thread != NO_THREAD)
		vote(group, arrival->thread, bytes);
	return found;
}

static uint32_t group_below(struct builder *builder, uint32_t parent, const struct arrival *arrival,
			    uint32_t index, int64_t bytes)
{
	struct path_groups *groups = builder->groups;
	struct path_group *above = &groups->list.items[parent];
	enum step_kind kind = groups->steps.list.items[arrival->step].kind;

	if (parent == ROOT_GROUP)
		return ROOT_GROUP;
	if (kind == STEP_OWN_CLASS || kind == STEP_OTHER_CLASS) {
		above->classes++;
		above->own_classes += kind == STEP_OWN_CLASS;
		return parent;
	}
	if (kind != STEP_STATIC && !arrival->is_loader && !above->is_loader &&
	    (arrival->class == above->class ||
	     (kind == STEP_FIELD && arrival->step == above->step))) {
		above->links++;
		return parent;
	}
	above->elements += kind == STEP_ELEMENT;
	return above->bytes < groups->least_bytes ? ROOT_GROUP
						  : join(builder, parent, arrival, index, bytes);
}

/* Replaces each weight by a group. A group has its bytes before its children come. */
static int assign(struct path_groups *groups, struct shortest_paths *paths)
{
	struct builder builder = { groups };
	size_t next_parent = 0;
	uint32_t parent = ROOT_GROUP;

	for (size_t i = 0; i < paths->count && !builder.error; i++) {
		uint32_t label = paths->labels[i];
		uint32_t index = label & LABEL_INDEX;
		const struct arrival *arrival = &paths->arrivals.items[index];
		int64_t bytes = paths->weights[i] * paths->weight_bytes;

		if (label & LABEL_FIRST_CHILD) {
			while (!(paths->labels[next_parent] & LABEL_PARENT))
				next_parent++;
			parent = paths->weights[next_parent++];
		}
		paths->weights[i] = label & LABEL_ORIGIN
					    ? join(&builder, ROOT_GROUP, arrival, index, bytes)
					    : group_below(&builder, parent, arrival, index, bytes);
	}
	free(builder.children.slots);
	free(builder.origins.slots);
	return builder.error;
}

static int keep_large(struct path_groups *groups, struct shortest_paths *paths)
{
	const struct graph *graph = groups->steps.selection->graph;
	uint16_t *numbers = calloc(groups->list.count, sizeof(*numbers));
	size_t kept = 1;

	WORKSPACE_RELEASE(graph->workspace, paths->labels, paths->capacity);
	if (!numbers ||
	    !WORKSPACE_ALLOCATE(graph->workspace, groups->of_node, graph->node_count + 1)) {
		free(numbers);
		return -ENOMEM;
	}
	for (size_t i = 1; i < groups->list.count && kept <= UINT16_MAX; i++) {
		struct path_group group = groups->list.items[i];

		if (group.bytes < groups->least_bytes)
			continue;
		group.parent = numbers[group.parent];
		numbers[i] = kept;
		groups->list.items[kept++] = group;
	}
	groups->list.count = kept;
	for (size_t i = 0; i < paths->count; i++)
		if (paths->nodes[i] != NO_NODE)
			groups->of_node[paths->nodes[i]] = numbers[paths->weights[i]];
	free(numbers);
	return 0;
}

int path_groups_find(struct path_groups *groups, const struct selection *selection)
{
	struct shortest_paths paths;

	*groups = (struct path_groups){ { selection } };

	int error = shortest_paths_find(&paths, &groups->steps);

	if (!error &&
	    !ARRAY_PUSH(&groups->list, (struct path_group){ .bytes = paths.selected_bytes }))
		error = -ENOMEM;
	if (!error) {
		groups->least_bytes = paths.selected_bytes / KEPT_ONE_IN + 1;
		error = assign(groups, &paths) ?: keep_large(groups, &paths);
	}
	shortest_paths_free(&paths, selection->graph->workspace);
	return error;
}

void path_groups_free(struct path_groups *groups)
{
	if (groups->of_node) {
		const struct graph *graph = groups->steps.selection->graph;

		WORKSPACE_RELEASE(graph->workspace, groups->of_node, graph->node_count + 1);
	}
	path_steps_free(&groups->steps);
	free(groups->list.items);
}

void path_groups_add_step(char text[PATH_BYTES], const struct path_groups *groups,
			  const struct path_group *group)
{
	const struct roots *roots = &groups->steps.selection->graph->roots;
	const char *step = path_groups_step(groups, group)->text;
	int before = strcspn(step, THREAD_MARK);
	char name[THREAD_NAME_BYTES];

	text_add(text, PATH_BYTES, "%.*s", before, step);
	if (!step[before] || group->thread >= roots->threads.count)
		return;
	TEXT_COPY(name, roots->threads.items[group->thread].name);
	/* With a lead of a third, the thread has two thirds of the bytes. */
	if (group->thread_lead < group->bytes / 3)
		text_mask_digits(name);
	path_text_add(text, "", name);
	text_add(text, PATH_BYTES, "%s", step + before + 1);
}
