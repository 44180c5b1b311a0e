// SPDX-License-Identifier: MIT
/*
 * old_to_young PID [RELEASE]: answers each line of its input with a line of JSON. RELEASE replaces
 * the JVM's own.
 *
 *   state               the state of young gen
 *   cards MICROSECONDS  old's references into young, as found within that budget
 *   scan                the same, from a walk over every object of old
 *   garble N            from now on, one word in N is wrong in what `state` and `cards` read
 */
#include "user/tracer/old_to_young.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "model/text.h"
#include "user/heap/young_state.h"
#include "user/tracer/object_search.h"
#include "user/util/system.h"

#define MOST_LISTED 100000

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
	long garbled_one_in;
};

static int64_t bytes_read;
static long garbled_one_in; /* or 0 */
static ssize_t (*plain_readv)(const struct memory *memory, const struct iovec *local,
			      const struct iovec *remote, size_t count);
static struct heap_epoch (*plain_epoch)(const struct heap_moves *moves, struct memory *memory);

/* Into noise, a small number, one bit's difference, or another word, which makes cycles. */
static void garble(char *copy, size_t bytes)
{
	static uint64_t earlier;

	for (size_t at = 0; at < bytes; at += WORD) {
		size_t size = bytes - at < WORD ? bytes - at : WORD;
		uint64_t word = 0;

		memcpy(&word, copy + at, size);

		const uint64_t wrong[] = { (uint64_t)mrand48() << 32 ^ mrand48(), lrand48() % 64,
					   word ^ 1ULL << lrand48() % 64, earlier };

		if (lrand48() % garbled_one_in == 0)
			memcpy(copy + at, &wrong[lrand48() % COUNT(wrong)], size);
		earlier = lrand48() % 8 ? earlier : word;
	}
}

static ssize_t observed_readv(const struct memory *memory, const struct iovec *local,
			      const struct iovec *remote, size_t count)
{
	ssize_t length = plain_readv(memory, local, remote, count);

	bytes_read += max64(length, 0);
	for (size_t i = 0; garbled_one_in && i < count; i++)
		garble(local[i].iov_base, local[i].iov_len);
	return length;
}

/* A wrong epoch would only end the reading. */
static struct heap_epoch true_epoch(const struct heap_moves *moves, struct memory *memory)
{
	long one_in = garbled_one_in;

	garbled_one_in = 0;

	struct heap_epoch epoch = plain_epoch(moves, memory);

	garbled_one_in = one_in;
	return epoch;
}

static json_t *read_state(const struct tool *tool)
{
	struct young_state state;

	garbled_one_in = tool->garbled_one_in;

	bool is_read = young_state_read(tool->state, &state);

	young_state_read_pinned(tool->state, &state);
	garbled_one_in = 0;
	if (!is_read)
		return NULL;
	return json_pack("{sI sI sI sI sI sI sI sI sI sI sI}", "number", state.number, "eden",
			 state.used.eden, "eden_limit", state.eden_limit, "survivor",
			 state.used.survivor, "old", state.used.old, "humongous",
			 state.used.humongous, "free", state.used.free, "pinned", state.pinned,
			 "survivor_limit", state.survivor_limit, "threshold", state.threshold,
			 "padded_average", state.padded_average);
}

static const char *class_at(const struct tool *tool, uint64_t object)
{
	const struct class_layout *layout =
		class_table_find(tool->table, references_class(&tool->references, object));

	return layout ? class_table_class(tool->table, layout)->name : "?";
}

/* The first references as [object, slot, target], and the weight of all by the target's class. */
static json_t *describe(const struct tool *tool, int64_t cpu_ns)
{
	int64_t bytes = bytes_read;
	json_t *list = json_array();
	json_t *weights = json_object();

	for (size_t i = 0; i < tool->found.list.count; i++) {
		const struct old_reference *found = &tool->found.list.items[i];
		const char *class = class_at(tool, found->target);
		double sum = json_real_value(json_object_get(weights, class)) + found->weight;

		json_object_set_new(weights, class, json_real(sum));
		if (i < MOST_LISTED)
			json_array_append_new(list, json_pack("[III]", found->object, found->slot,
							      found->target));
	}
	return json_pack("{so so sb sI sI}", "references", list, "weights", weights, "is_partial",
			 tool->found.is_partial, "cpu_ns", cpu_ns, "bytes_read", bytes);
}

static void scan_slot(struct tool *tool, uint64_t object, const char *copy, int64_t offset)
{
	uint64_t target = object_parser_target(&tool->references, copy + offset);

	if (heap_ranges_have(&tool->ranges.young, target) &&
	    !ARRAY_PUSH(&tool->found.list,
			(struct old_reference){ object, object + offset, target, 1 }))
		abort();
}

static void scan_object(struct tool *tool, const struct parsed_object *parsed, const char *copy)
{
	const struct java_class *class = parsed->class;
	uint64_t object = parsed->object.address;

	if (class->kind == CLASS_ARRAY) {
		for (int64_t i = 0;
		     class->element_type == JAVA_REFERENCE && i < parsed->object.length; i++)
			scan_slot(tool, object, copy, class->base_bytes + i * class->element_bytes);
		return;
	}

	const struct reference_map *map = class_table_references(tool->table, parsed->layout, copy);

	for (uint32_t i = 0; i < map->count; i++)
		scan_slot(tool, object, copy, map->slots[i].offset);
	for (uint32_t i = 0; parsed->mirrored && i < parsed->mirrored->statics.count; i++)
		scan_slot(tool, object, copy, parsed->mirrored->statics.slots[i].offset);
}

/* The CDS archive has objects whose classes are not loaded, which it passes word by word. */
static int scan_range(struct tool *tool, const struct address_range *range)
{
	struct object_search search = {
		.parser = { &tool->references, tool->table, &tool->classes },
		.access = &tool->access,
		.has_free_lists = traits_of(&tool->jvm->identity)->has_free_lists,
	};
	char *copy = malloc(range->end - range->start + PARSER_SLACK_BYTES);
	struct heap_window window = { range->start, range->end, copy, range };
	int error = copy ? heap_access_read(&tool->access, range->start, copy,
					    range->end - range->start)
			 : -ENOMEM;

	for (uint64_t at = range->start; !error && at < range->end;) {
		struct parsed_object parsed;
		bool is_object = object_search_measure(&search, &window, at, &parsed);

		if (is_object && parsed.class)
			scan_object(tool, &parsed, copy + (at - range->start));
		at += is_object ? parsed.size : WORD;
	}
	object_search_free(&search);
	free(copy);
	return error;
}

static int scan_old(struct tool *tool)
{
	const address_ranges *used = &tool->ranges.used;
	int error = 0;

	tool->found.list.count = 0;
	tool->found.is_partial = false;
	for (size_t i = 0; i < used->count && !error; i++)
		if (!heap_ranges_have(&tool->ranges.young, used->items[i].start))
			error = scan_range(tool, &used->items[i]);
	return error;
}

static json_t *read_references(struct tool *tool, const char *budget_us)
{
	struct heap_moves *moves = tool->access.moves;
	struct fault fault;

	tool->access.epoch = moves->epoch(moves, tool->jvm->memory);
	if (class_table_refresh(tool->table, &fault) || heap_moves_read(moves, &tool->ranges))
		return NULL;
	bytes_read = 0;
	garbled_one_in = tool->garbled_one_in;

	int64_t started_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int error = budget_us ? old_to_young_read(tool->reader, &tool->access, &tool->ranges,
						  strtol(budget_us, NULL, 10) * MICROSECOND,
						  &tool->found)
			      : scan_old(tool);

	garbled_one_in = 0;
	return error ? NULL : describe(tool, clock_ns(CLOCK_THREAD_CPUTIME_ID) - started_ns);
}

static json_t *run(struct tool *tool, const char *line)
{
	const char *argument = strchr(line, ' ');

	if (text_starts(line, "garble ")) {
		tool->garbled_one_in = strtol(argument, NULL, 10);
		return json_true();
	}
	return text_starts(line, "state") ? read_state(tool) : read_references(tool, argument);
}

/* Without libjvm's own symbols, as if it were stripped. */
static int open_tool(struct tool *tool, pid_t pid, const char *release, struct fault *fault)
{
	int error = jvm_open(&tool->jvm, pid, DEPTH_VMSTRUCTS, fault);

	if (error)
		return error;
	if (release)
		tool->jvm->identity.jdk = strtol(release, NULL, 10);
	tool->state = young_state_open(tool->jvm);
	if (!tool->state || !references_init(&tool->references, tool->jvm))
		return fail(fault, EPROTO, "cannot read young gen");
	tool->classes.alignment = tool->references.objects.alignment;
	heap_access_init(&tool->access, tool->jvm, NULL);
	return heap_moves_open(&tool->access.moves, &tool->references, fault)
		       ?: class_table_open(&tool->table, &tool->references, &tool->classes, fault)
		       ?: old_to_young_open(&tool->reader, &tool->references, tool->table,
					    &tool->classes, fault);
}

int main(int argc, char **argv)
{
	static struct tool tool;
	struct fault fault = { "usage: old_to_young PID [RELEASE]" };
	char line[64];

	if (argc < 2 || open_tool(&tool, (pid_t)strtol(argv[1], NULL, 10), argv[2], &fault)) {
		fprintf(stderr, "%s\n", fault.text);
		return 1;
	}
	plain_readv = tool.jvm->memory->readv;
	tool.jvm->memory->readv = observed_readv;
	plain_epoch = tool.access.moves->epoch;
	tool.access.moves->epoch = true_epoch;
	while (fgets(line, sizeof(line), stdin)) {
		json_t *answer = run(&tool, line);

		json_dumpf(answer ?: json_null(), stdout, JSON_ENCODE_ANY);
		json_decref(answer);
		putchar('\n');
		fflush(stdout);
	}
	return 0;
}
