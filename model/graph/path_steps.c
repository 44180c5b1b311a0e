// SPDX-License-Identifier: MIT
#include "model/graph/path_steps.h"

#include "model/text.h"

/* In a key of `by_slot`: the class is the one that a mirror stands for. */
#define OF_MIRROR (1U << 31)

void path_text_add(char text[PATH_BYTES], const char *before, const char *name)
{
	text_add(text, PATH_BYTES, "%s", before);

	size_t length = strlen(text);

	copy_name(text + length, min64(PATH_BYTES - length, CLASS_NAME_BYTES), name);
}

/* The class that a mirror stands for; NULL for other objects, and for a primitive type. */
static const struct java_class *mirrored(const struct graph *graph,
					 const struct graph_object *object)
{
	const struct java_class *classes = graph->classes.list.items;

	if (classes[object->class].kind != CLASS_MIRROR ||
	    object->length >= graph->classes.list.count)
		return NULL;
	return &classes[object->length];
}

uint32_t mirror_node(const struct graph *graph, uint32_t class)
{
	uint32_t node = graph_find(graph, graph->classes.list.items[class].mirror);
	struct graph_cursor cursor;

	if (node == NO_NODE)
		return NO_NODE;
	graph_peek(graph, node, &cursor);
	return mirrored(graph, &cursor.object) && cursor.object.length == class ? node : NO_NODE;
}

bool path_text_add_static(char text[PATH_BYTES], const struct graph *graph,
			  const struct graph_object *mirror, uint32_t slot)
{
	const struct java_class *class = mirrored(graph, mirror);
	size_t first = graph->classes.list.items[mirror->class].fields.count;

	if (!class || slot < first || slot - first >= class->statics.count)
		return false;
	path_text_add(text, "", class->name);
	path_text_add(text, ".", class->statics.items[slot - first].name);
	return true;
}

uint32_t path_steps_named(struct path_steps *steps, enum step_kind kind, const char *pool,
			  const char *text)
{
	uint64_t key = text_hash(text, strlen(text)) + 3 * text_hash(pool, strlen(pool)) + kind;
	uint32_t step = key_table_get(&steps->by_text, key);
	size_t count = steps->list.count;

	if (step != NO_STEP)
		return step;
	if (count >= MOST_STEPS || !ARRAY_RESERVE(&steps->list, count + 1))
		return NO_STEP;
	steps->list.items[steps->list.count++] = (struct path_step){ kind, .text = strdup(text) };
	if (!steps->list.items[count].text || key_table_put(&steps->by_text, key, count))
		return NO_STEP;
	return count;
}

static uint32_t name_static(struct path_steps *steps, const struct graph_object *mirror,
			    uint32_t slot)
{
	const struct selection *selection = steps->selection;
	char text[PATH_BYTES] = "static ";

	if (!path_text_add_static(text, selection->graph, mirror, slot)) {
		text[0] = 0;
		path_text_add(text, "constants of ", mirrored(selection->graph, mirror)->name);
	}

	uint32_t step = path_steps_named(steps, STEP_STATIC, "", text);

	if (step != NO_STEP)
		steps->list.items[step].is_ambiguous =
			selection->definitions[selection->namesake[mirror->length]] > 1;
	return step;
}

void path_text_add_field(char text[PATH_BYTES], const struct java_classes *classes,
			 const struct java_class *class, uint32_t slot)
{
	if (slot == CLASS_SLOT) {
		path_text_add(text, "", class->name);
		text_add(text, PATH_BYTES, ".getClass()");
	} else if (class->kind == CLASS_ARRAY) {
		path_text_add(text, "", class->name);
	} else if (slot < class->fields.count) {
		const struct java_field *field = &class->fields.items[slot];

		if (field->declarer < classes->list.count)
			class = &classes->list.items[field->declarer];
		path_text_add(text, "", class->name);
		path_text_add(text, ".", field->name);
	} else {
		path_text_add(text, "", class->name);
		text_add(text, PATH_BYTES, class->kind == CLASS_STACK_CHUNK ? ".<local>" : ".<vm>");
	}
}

static uint32_t name_field(struct path_steps *steps, const struct java_class *class, uint32_t slot)
{
	char text[PATH_BYTES] = "";

	if (slot != CLASS_SLOT && class->kind == CLASS_ARRAY)
		return path_steps_named(steps, STEP_ELEMENT, "", "[]");
	path_text_add_field(text, &steps->selection->graph->classes, class, slot);
	return path_steps_named(steps, STEP_FIELD, "", text);
}

uint32_t path_steps_of_edge(struct path_steps *steps, const struct graph_object *from,
			    uint32_t slot)
{
	const struct graph *graph = steps->selection->graph;
	const struct java_class *class = &graph->classes.list.items[from->class];
	bool is_static = mirrored(graph, from) && slot >= class->fields.count && slot != CLASS_SLOT;
	uint64_t key = key_of_pair(is_static ? from->length | OF_MIRROR : from->class,
				   class->kind == CLASS_ARRAY && slot != CLASS_SLOT ? 0 : slot);
	uint32_t step = key_table_get(&steps->by_slot, key);

	if (step != NO_STEP)
		return step;
	step = is_static ? name_static(steps, from, slot) : name_field(steps, class, slot);
	return key_table_put(&steps->by_slot, key, step) ? NO_STEP : step;
}

void path_steps_free(struct path_steps *steps)
{
	for (size_t i = 0; i < steps->list.count; i++)
		free(steps->list.items[i].text);
	free(steps->list.items);
	free(steps->by_text.slots);
	free(steps->by_slot.slots);
}
