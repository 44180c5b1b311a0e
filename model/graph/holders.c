// SPDX-License-Identifier: MIT
#include "model/graph/holders.h"

#include <errno.h>

#include "model/analysis/amount.h"
#include "model/analysis/holder_path.h"
#include "model/graph/accumulation.h"
#include "model/text.h"

#define MOST_KEPT 300
#define MOST_SHOWN 20
/* After the first few, a holder is shown if it has one in this many of the selected bytes. */
#define LEAST_SHOWN 3
#define SHOWN_ONE_IN 100

struct tally {
	uint32_t group;
	struct amount retained;
	struct amount selected;
	int64_t tenured[TENURES];
};

/* Each entry counts for the nearest holder at or above it, and so for no other. */
static int sum_entries(const struct group_tree *tree, const struct group_role *roles,
		       struct tally *tallies)
{
	uint32_t *holder_of = calloc(tree->entries.count, sizeof(*holder_of));

	if (!holder_of)
		return -ENOMEM;
	for (size_t i = 1; i < tree->entries.count; i++) {
		const struct tree_entry *entry = &tree->entries.items[i];
		uint32_t group =
			roles[entry->group].is_holder ? entry->group : holder_of[entry->parent];

		holder_of[i] = group;
		if (group == ROOT_GROUP)
			continue;
		tallies[group].group = group;
		amount_add(&tallies[group].retained, entry->own);
		amount_add(&tallies[group].selected, entry->selected);
		for (int tenure = 0; tenure < TENURES; tenure++)
			tallies[group].tenured[tenure] += entry->tenured[tenure];
	}
	free(holder_of);
	return 0;
}

/* Drops the latest steps if they repeat those before them, as down a tree. Returns the count. */
static size_t drop_repeat(const struct path_group **shown, size_t count)
{
	for (size_t period = 2; 2 * period <= count; period++) {
		size_t same = 0;

		while (same < period &&
		       shown[count - 1 - same]->step == shown[count - 1 - same - period]->step)
			same++;
		if (same == period)
			return count - period;
	}
	return count;
}

/* Lists the groups whose steps are shown, from the holder upwards, and returns their number. */
static size_t list_steps(const struct path_groups *groups, const struct group_role *roles,
			 const struct path_group *holder, const struct path_group **shown)
{
	size_t count = 0;
	bool is_at_end = true;

	for (const struct path_group *group = holder; group->depth;
	     group = &groups->list.items[group->parent]) {
		const struct path_step *step = path_groups_step(groups, group);

		if (step->kind == STEP_PERMANENT_CLASS ||
		    (step->kind == STEP_ELEMENT && group != holder))
			continue;

		bool is_internal = holder_path_is_internal(step->text);

		is_at_end &= is_internal || step->kind == STEP_ELEMENT;
		if (is_at_end || !is_internal || group->depth == 1)
			shown[count++] = group;
		if (!is_at_end)
			count = drop_repeat(shown, count);
		if (step->kind == STEP_STATIC && !step->is_ambiguous &&
		    roles[group->parent].is_application)
			break;
	}
	return count;
}

/* Leaves out `omitted` steps in the middle. Returns whether the others fit. */
static bool write_path(char path[PATH_BYTES], const struct path_groups *groups,
		       const struct path_group **shown, size_t count, size_t omitted)
{
	size_t first_omitted = (count - omitted) / 2;

	path[0] = 0;
	for (size_t i = count; i--;) {
		if (i > first_omitted && i < first_omitted + omitted)
			continue;
		if (path[0] && path_groups_step(groups, shown[i])->kind != STEP_ELEMENT)
			text_add(path, PATH_BYTES, "%c", PATH_SEPARATOR);
		if (omitted && i == first_omitted)
			text_add(path, PATH_BYTES, "...");
		else
			path_groups_add_step(path, groups, shown[i]);
	}
	return strlen(path) < PATH_BYTES - 1;
}

static void describe(struct holder *holder, const struct path_groups *groups,
		     const struct group_role *roles, const struct tally *tally)
{
	const struct selection *selection = groups->steps.selection;
	const struct path_group *group = &groups->list.items[tally->group];
	const struct path_group *shown[MOST_GROUP_DEPTH];
	size_t count = list_steps(groups, roles, group, shown);
	size_t omitted = 0;

	*holder = (struct holder){ tally->retained, group->instances, tally->selected, UNKNOWN };
	memcpy(holder->tenured, tally->tenured, sizeof(holder->tenured));
	if (selection->is_all)
		holder->matching = (struct amount){ UNKNOWN, UNKNOWN };
	copy_name(holder->class, sizeof(holder->class),
		  selection->graph->classes.list.items[group->class].name);
	while (!write_path(holder->path, groups, shown, count, omitted) && omitted + 2 < count)
		omitted++;
}

static int compare_tallies(const void *a, const void *b)
{
	const struct tally *left = a;
	const struct tally *right = b;

	return largest_first(left->selected.bytes, right->selected.bytes)
		       ?: largest_first(right->group, left->group);
}

/* Paths that differ only in what is left out make one holder. */
static void add_holder(struct heap_summary *summary, const struct holder *holder)
{
	for (size_t i = 0; i < summary->holders.count; i++) {
		struct holder *same = &summary->holders.items[i];

		if (holder_is_identical(same, holder)) {
			holder_add(same, holder);
			same->instances += holder->instances;
			return;
		}
	}
	summary->holders.items[summary->holders.count++] = *holder;
}

static void rank(struct heap_summary *summary, int64_t selected_bytes)
{
	struct holder *holders = summary->holders.items;

	qsort(holders, summary->holders.count, sizeof(*holders), compare_holders);
	for (size_t i = LEAST_SHOWN; i < summary->holders.count; i++)
		holders[i].is_minor = i >= MOST_SHOWN ||
				      holder_bytes(&holders[i]) < selected_bytes / SHOWN_ONE_IN;
}

int holders_list(const struct path_groups *groups, const struct group_tree *tree,
		 struct heap_summary *summary)
{
	size_t count = groups->list.count;
	struct group_role *roles = calloc(count, sizeof(*roles));
	struct tally *tallies = calloc(count, sizeof(*tallies));
	int error = roles && tallies && ARRAY_RESERVE(&summary->holders, MOST_KEPT) ? 0 : -ENOMEM;

	error = error ?: accumulation_find(groups, tree, roles);
	error = error ?: sum_entries(tree, roles, tallies);
	if (!error)
		qsort(tallies, count, sizeof(*tallies), compare_tallies);
	for (size_t i = 0; i < count && i < MOST_KEPT && !error; i++) {
		struct holder holder;

		if (tallies[i].selected.bytes < groups->least_bytes)
			break;
		describe(&holder, groups, roles, &tallies[i]);
		add_holder(summary, &holder);
	}
	if (!error)
		rank(summary, groups->list.items[ROOT_GROUP].bytes);
	free(roles);
	free(tallies);
	return error;
}
