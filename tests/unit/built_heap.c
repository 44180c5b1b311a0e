// SPDX-License-Identifier: MIT
#include "tests/unit/built_heap.h"

#include "model/text.h"
#include "tests/unit/unit.h"

#define MIRROR_CLASS 0
#define SPACING 16

static struct built_object *object_at(struct built_heap *heap, uint64_t address)
{
	return &heap->objects.items[address / SPACING - 1];
}

static struct java_class *class_at(struct built_heap *heap, uint32_t class)
{
	return &heap->graph.classes.list.items[class];
}

static uint64_t add_object(struct built_heap *heap, uint32_t class, uint32_t length)
{
	uint64_t address = (heap->objects.count + 1) * SPACING;

	assert_true(
		ARRAY_PUSH(&heap->objects, (struct built_object){ { address, class, length } }));
	return address;
}

static uint64_t add_edge(struct built_heap *heap, uint64_t from, uint32_t slot, uint64_t to)
{
	assert_true(ARRAY_PUSH(&object_at(heap, from)->edges, (struct graph_edge){ slot, to }));
	return to;
}

uint32_t built_class(struct built_heap *heap, const char *name, uint64_t loader)
{
	uint32_t index = heap->graph.classes.list.count;
	struct java_class class = { .kind = index ? CLASS_INSTANCE : CLASS_MIRROR,
				    .super = NO_CLASS,
				    .mirror = add_object(heap, MIRROR_CLASS, index),
				    .loader = loader,
				    .is_permanent = !loader,
				    .base_bytes = INSTANCE_BYTES,
				    .mirror_bytes = MIRROR_BYTES };
	struct roots *roots = &heap->graph.roots;

	if (text_ends(name, "[]")) {
		class.kind = CLASS_ARRAY;
		class.base_bytes = 16;
		class.element_type = strcmp(name, "byte[]") ? JAVA_REFERENCE : JAVA_BYTE;
		class.element_bytes = class.element_type == JAVA_BYTE ? 1 : 4;
	}
	assert_true(ARRAY_PUSH(&heap->graph.classes.list, class));
	class_at(heap, index)->name = strdup(name);
	if (loader) {
		assert_true(roots_link(roots, loader, class.mirror));
		built_set(heap, class.mirror, "classLoader", loader);
	} else {
		assert_true(roots_add(
			roots, (struct root){ class.mirror, ROOT_CLASS, NO_THREAD, NO_FRAME }));
	}
	return index;
}

static uint32_t class_named(struct built_heap *heap, const char *name)
{
	for (size_t i = 0; i < heap->graph.classes.list.count; i++)
		if (!strcmp(class_at(heap, i)->name, name))
			return i;
	return built_class(heap, name, 0);
}

static uint32_t field_named(struct built_heap *heap, uint32_t class, const char *name)
{
	struct java_class *owner = class_at(heap, class);

	for (size_t i = 0; i < owner->fields.count; i++)
		if (!strcmp(owner->fields.items[i].name, name))
			return i;
	assert_true(ARRAY_PUSH(&owner->fields,
			       (struct java_field){ strdup(name), JAVA_REFERENCE, 0, class }));
	return owner->fields.count - 1;
}

void built_heap_init(struct built_heap *heap)
{
	*heap = (struct built_heap){ 0 };
	assert_int_equal(graph_init(&heap->graph, plain_workspace_init(&heap->workspace, 1)), 0);
	heap->graph.classes.alignment = WORD;
	heap->graph.reading.used = UNKNOWN;
	field_named(heap, built_class(heap, "java.lang.Class", 0), "classLoader");
	field_named(heap, built_class(heap, "java.lang.ThreadLocal", 0), "threadLocalHashCode");
}

void built_heap_free(struct built_heap *heap)
{
	for (size_t i = 0; i < heap->objects.count; i++)
		free(heap->objects.items[i].edges.items);
	free(heap->objects.items);
	heap_summary_free(&heap->summary);
	graph_free(&heap->graph);
	assert_int_equal(heap->workspace.bytes, 0);
}

uint64_t built_instance(struct built_heap *heap, uint32_t class)
{
	return add_object(heap, class, 0);
}

uint64_t built_new(struct built_heap *heap, const char *class)
{
	return built_instance(heap, class_named(heap, class));
}

uint64_t built_bytes(struct built_heap *heap, int64_t bytes)
{
	return add_object(heap, class_named(heap, "byte[]"), bytes - 16);
}

uint64_t built_number(struct built_heap *heap, const char *class, int64_t number)
{
	uint64_t address = built_new(heap, class);

	object_at(heap, address)->object.number = number;
	return address;
}

uint64_t built_reference(struct built_heap *heap, enum strength strength, uint64_t referent)
{
	static const char *const names[] = { "", "Soft", "Weak", "Final", "Phantom" };
	uint32_t class = class_named(heap, names[strength]);
	uint64_t reference = built_instance(heap, class);

	class_at(heap, class)->strength = strength;
	built_set(heap, reference, "referent", referent);
	return reference;
}

uint64_t built_set(struct built_heap *heap, uint64_t from, const char *field, uint64_t to)
{
	return add_edge(heap, from, field_named(heap, object_at(heap, from)->object.class, field),
			to);
}

uint64_t built_static(struct built_heap *heap, uint32_t class, const char *field, uint64_t to)
{
	struct java_class *owner = class_at(heap, class);

	assert_true(ARRAY_PUSH(&owner->statics,
			       (struct java_field){ strdup(field), JAVA_REFERENCE, 0, class }));
	return add_edge(heap, owner->mirror,
			class_at(heap, MIRROR_CLASS)->fields.count + owner->statics.count - 1, to);
}

uint64_t built_append(struct built_heap *heap, uint64_t array, uint64_t to)
{
	return add_edge(heap, array, object_at(heap, array)->object.length++, to);
}

uint32_t built_thread(struct built_heap *heap, const char *name, const char *method)
{
	struct roots *roots = &heap->graph.roots;
	struct root_thread thread = { built_new(heap, "java.lang.Thread"), "", roots->frames.count,
				      2 };
	struct root root = { thread.address, ROOT_THREAD, roots->threads.count, NO_FRAME };

	TEXT_COPY(thread.name, name);
	assert_true(
		ARRAY_PUSH(&roots->frames, (struct root_frame){ strdup("java.lang.Object.wait") }));
	assert_true(ARRAY_PUSH(&roots->frames, (struct root_frame){ strdup(method) }));
	assert_true(ARRAY_PUSH(&roots->threads, thread));
	assert_true(roots_add(roots, root));
	return root.thread;
}

static int compare_slots(const void *a, const void *b)
{
	return (int)(((const struct graph_edge *)a)->slot - ((const struct graph_edge *)b)->slot);
}

void built_heap_finish(struct built_heap *heap)
{
	for (size_t i = 0; i < heap->objects.count && !heap->is_finished; i++) {
		struct built_object *built = &heap->objects.items[i];

		if (built->edges.count)
			qsort(built->edges.items, built->edges.count, sizeof(struct graph_edge),
			      compare_slots);
		assert_int_equal(graph_add(&heap->graph, &built->object, built->edges.items,
					   built->edges.count),
				 0);
	}
	if (!heap->is_finished)
		assert_int_equal(graph_finish(&heap->graph), 0);
	heap->is_finished = true;
}

int built_heap_summarize(struct built_heap *heap, const char *class)
{
	built_heap_finish(heap);
	heap_summary_free(&heap->summary);
	heap->summary = (struct heap_summary){ 0 };
	return graph_summarize(&heap->graph, class, &heap->summary);
}
