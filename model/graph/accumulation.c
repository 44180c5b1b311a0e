// SPDX-License-Identifier: MIT
/*
 * Each group is judged after those below it: either it is a holder, or it gives way to the holders
 * that were found there. An owner gives way to its collections. A collection does not give way to
 * its elements, unless they have large collections of their own, or it does not retain them.
 */
#include "model/graph/accumulation.h"

#include <errno.h>

/* Up to this many instances of a group are owners. More are the elements of something. */
#define FEW_INSTANCES 4
/* Fewer elements than this do not make a collection worth telling from the one that it is in. */
#define LEAST_ELEMENTS 16
/* Applications in one JVM may share most of their libraries' class names, but not all. */
#define OWN_CLASS_ONE_IN 8
#define LEAST_OWN_CLASSES 16

/* The holders at or below a group. */
struct found {
	int64_t bytes;
	int64_t largest;
	int64_t collections; /* the bytes of those that are large collections */
	int64_t single;	     /* of the largest one that is a single object */
};

struct judgement {
	int64_t retained; /* selected bytes */
	int64_t reached;  /* path_group's `bytes`, without what application loaders lead to */
	bool is_shared;	  /* an entry of it is right below the virtual root */
	bool gives_way;

	/* From its children */
	struct found below;
	int64_t node_bytes; /* reached through chains, or an array that does not retain it */
	int64_t nodes;
	bool has_collection; /* in a field */
};

static bool is_chain(const struct path_group *group)
{
	return group->is_recursive || group->links > 0;
}

static bool is_concentrated(const struct path_group *group)
{
	return group->largest_bytes > group->bytes / 2;
}

static int64_t held(const struct judgement *judgement)
{
	return min64(judgement->retained, judgement->reached);
}

/* Much of what is found below is also reachable in another way. */
static bool is_bypassed(const struct judgement *judgement)
{
	return judgement->below.bytes - judgement->below.bytes / 5 > judgement->retained;
}

static bool is_collection(const struct path_group *group, const struct judgement *judgement)
{
	return group->elements || judgement->node_bytes > judgement->reached / 2;
}

static bool gives_way(const struct path_group *group, const struct judgement *judgement)
{
	const struct found *below = &judgement->below;
	int64_t bytes = held(judgement);
	bool is_owner = group->instances <= FEW_INSTANCES && !is_chain(group);

	if (is_bypassed(judgement))
		return true;
	if (below->bytes <= bytes / 2 || group->is_recursive)
		return false;
	if (group->is_loader)
		return is_concentrated(group) && below->largest > bytes / 3;
	if (is_owner && (!is_collection(group, judgement) || judgement->has_collection))
		return true;
	return below->collections > bytes / 4 || below->single > bytes / 3 * 2;
}

static struct found as_holder(const struct path_group *group, const struct judgement *judgement)
{
	struct found found = { held(judgement), held(judgement) };
	int64_t each = (group->elements + judgement->nodes) / group->instances;
	bool is_large = each >= LEAST_ELEMENTS && each >= group->instances;

	if (group->is_loader ||
	    (is_collection(group, judgement) && !is_chain(group) &&
	     (is_large || (group->instances > FEW_INSTANCES && is_concentrated(group)))))
		found.collections = found.bytes;
	else if (group->instances == 1 && !is_chain(group))
		found.single = found.bytes;
	return found;
}

static void report(struct judgement *parent, const struct path_group *group,
		   const struct judgement *judgement, bool is_in_field)
{
	struct found found = judgement->gives_way ? judgement->below : as_holder(group, judgement);

	parent->below.bytes += found.bytes;
	parent->below.largest = max64(parent->below.largest, found.largest);
	parent->below.collections += found.collections;
	parent->below.single = max64(parent->below.single, found.single);
	if (!is_in_field)
		return;
	if (is_chain(group) || (group->elements && is_bypassed(judgement))) {
		parent->node_bytes += judgement->reached;
		parent->nodes += group->links + group->elements;
	} else if (found.collections) {
		parent->has_collection = true;
	}
}

static int sum_retained(const struct group_tree *tree, struct judgement *judgements)
{
	int64_t *totals = calloc(tree->entries.count, sizeof(*totals));

	if (!totals)
		return -ENOMEM;
	for (size_t i = tree->entries.count - 1; i; i--) {
		const struct tree_entry *entry = &tree->entries.items[i];

		totals[i] += entry->selected.bytes;
		totals[entry->parent] += totals[i];
		if (!entry->is_nested)
			judgements[entry->group].retained += totals[i];
		judgements[entry->group].is_shared |= !entry->parent;
	}
	free(totals);
	return 0;
}

/* Leaked loaders have one owner each, or define the same classes, or are many and small. */
static bool is_application(const struct path_group *group, const struct judgement *judgement)
{
	return group->is_loader && judgement->is_shared &&
	       group->own_classes * OWN_CLASS_ONE_IN >= group->classes &&
	       (group->instances <= FEW_INSTANCES || is_concentrated(group) ||
		group->own_classes >= LEAST_OWN_CLASSES * group->instances);
}

static void judge(const struct path_groups *groups, struct judgement *judgements,
		  struct group_role *roles, size_t index)
{
	const struct path_group *group = &groups->list.items[index];
	enum step_kind kind = path_groups_step(groups, group)->kind;
	struct judgement *judgement = &judgements[index];
	struct judgement *parent = &judgements[group->parent];

	/* Until now, `reached` had only what is to be left out, as a negative number. */
	int64_t left_out = judgement->reached;

	judgement->reached += group->bytes;
	roles[index].is_application = is_application(group, judgement);
	if (roles[index].is_application || kind == STEP_PERMANENT_CLASS) {
		judgement->gives_way = true;
		parent->reached -= group->bytes;
		return;
	}
	parent->reached += left_out;
	judgement->gives_way = held(judgement) < groups->least_bytes || gives_way(group, judgement);
	report(parent, group, judgement, kind == STEP_FIELD);
}

int accumulation_find(const struct path_groups *groups, const struct group_tree *tree,
		      struct group_role *roles)
{
	size_t count = groups->list.count;
	struct judgement *judgements = calloc(count, sizeof(*judgements));
	bool *is_open = calloc(count, sizeof(*is_open)); /* its children may be holders */
	int error = judgements && is_open ? sum_retained(tree, judgements) : -ENOMEM;

	for (size_t i = count - 1; i && !error; i--)
		judge(groups, judgements, roles, i);
	for (size_t i = 1; i < count && !error; i++) {
		uint32_t parent = groups->list.items[i].parent;
		bool is_free = parent == ROOT_GROUP || is_open[parent] || roles[i].is_application;

		is_open[i] = is_free && judgements[i].gives_way;
		roles[i].is_holder = is_free && !judgements[i].gives_way;
	}
	free(judgements);
	free(is_open);
	return error;
}
