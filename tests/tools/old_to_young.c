// SPDX-License-Identifier: MIT
/*
 * old_to_young PID BUDGET_MICROSECONDS READINGS: a line of JSON for each reading, with the state of
 * young gen and old's references into it, summed by the classes of the holder and of the target.
 */
#include "user/tracer/old_to_young.h"

#include <inttypes.h>
#include <stdio.h>

#include "user/heap/young_state.h"
#include "user/util/system.h"

struct pair {
	const struct class_layout *holder;
	const struct class_layout *target;
	double weight;
};

struct tool {
	struct jvm *jvm;
	struct references references;
	struct java_classes classes;
	struct class_table *table;
	struct heap_access access;
	struct heap_ranges ranges;
	struct young_state_reader *state;
	struct old_to_young *reader;
	struct old_references found;
	ARRAY(struct pair) pairs;
};

static const struct class_layout *layout_at(const struct tool *tool, uint64_t object)
{
	return class_table_find(tool->table, references_class(&tool->references, object));
}

static const char *name_of(const struct tool *tool, const struct class_layout *layout)
{
	return layout ? class_table_class(tool->table, layout)->name : "?";
}

static void sum_pairs(struct tool *tool)
{
	const struct old_reference *last = &(struct old_reference){ 0 };
	struct pair pair = { 0 };

	tool->pairs.count = 0;
	for (size_t i = 0; i < tool->found.list.count; i++) {
		const struct old_reference *reference = &tool->found.list.items[i];
		size_t at = 0;

		if (reference->object != last->object)
			pair.holder = layout_at(tool, reference->object);
		if (reference->target != last->target)
			pair.target = layout_at(tool, reference->target);
		last = reference;
		while (at < tool->pairs.count && (tool->pairs.items[at].holder != pair.holder ||
						  tool->pairs.items[at].target != pair.target))
			at++;
		if (at < tool->pairs.count || ARRAY_PUSH(&tool->pairs, pair))
			tool->pairs.items[at].weight += reference->weight;
	}
}

static void print(const struct tool *tool, const struct young_state *state, int64_t cpu_ns)
{
	printf("{\"number\": %" PRId64 ", \"eden\": %" PRId64 ", \"eden_limit\": %" PRId64
	       ", \"survivor\": %" PRId64 ", \"old\": %" PRId64 ", \"humongous\": %" PRId64
	       ", \"free\": %" PRId64 ", \"pinned\": %" PRId64 ", \"cpu_ns\": %" PRId64
	       ", \"partial\": %d, \"listed\": %zu, \"references\": {",
	       state->number, state->used.eden, state->eden_limit, state->used.survivor,
	       state->used.old, state->used.humongous, state->used.free, state->pinned, cpu_ns,
	       tool->found.is_partial, tool->found.list.count);
	for (size_t i = 0; i < tool->pairs.count; i++) {
		const struct pair *pair = &tool->pairs.items[i];

		printf("%s\"%s %s\": %.1f", i ? ", " : "", name_of(tool, pair->holder),
		       name_of(tool, pair->target), pair->weight);
	}
	puts("}}");
}

static int read_once(struct tool *tool, int64_t budget_ns, struct fault *fault)
{
	struct heap_moves *moves = tool->access.moves;
	struct young_state state;

	tool->access.epoch = moves->epoch(moves, tool->jvm->memory);
	if (!young_state_read(tool->state, &state) || heap_moves_read(moves, &tool->ranges))
		return fail(fault, EAGAIN, "cannot read the spaces");
	young_state_read_pinned(tool->state, &state);

	int64_t started_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int error = old_to_young_read(tool->reader, &tool->access, &tool->ranges, budget_ns,
				      &tool->found);
	int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns;

	if (error)
		return fail(fault, -error, "cannot read the cards: error %d", error);
	sum_pairs(tool);
	print(tool, &state, cpu_ns);
	return 0;
}

/* Without libjvm's own symbols, as if it were stripped. */
static int open_tool(struct tool *tool, pid_t pid, struct fault *fault)
{
	int error = jvm_open(&tool->jvm, pid, DEPTH_VMSTRUCTS, fault);

	if (error)
		return error;
	tool->state = young_state_open(tool->jvm);
	if (!tool->state || !references_init(&tool->references, tool->jvm))
		return fail(fault, EPROTO, "cannot read young gen");
	tool->classes.alignment = tool->references.objects.alignment;
	heap_access_init(&tool->access, tool->jvm, NULL);
	return heap_moves_open(&tool->access.moves, &tool->references, fault)
		       ?: class_table_open(&tool->table, &tool->references, &tool->classes, fault)
		       ?: class_table_refresh(tool->table, fault)
		       ?: old_to_young_open(&tool->reader, &tool->references, tool->table,
					    &tool->classes, fault);
}

int main(int argc, char **argv)
{
	static struct tool tool;
	struct fault fault = { "usage: old_to_young PID BUDGET_MICROSECONDS READINGS" };
	int error =
		argc == 4 ? open_tool(&tool, (pid_t)strtol(argv[1], NULL, 10), &fault) : -EUSAGE;

	for (long left = error ? 0 : strtol(argv[3], NULL, 10); left > 0 && !error; left--)
		error = read_once(&tool, strtol(argv[2], NULL, 10) * MICROSECOND, &fault);
	if (error)
		fprintf(stderr, "%s\n", fault.text);
	return error != 0;
}
