// SPDX-License-Identifier: MIT
/* The class table and the JVM's roots, in states that a real JVM is in too briefly to test. */
#include "tests/unit/unit.h"

#include "tests/unit/mock_classes.h"

#define PLUGIN KLASS_FIRST_FREE

struct subject {
	struct mock_classes mock;
	struct java_classes classes;
	struct class_table *table;
	struct vm_roots *reader;
	struct roots roots;
};

static void read_again(struct subject *subject)
{
	struct fault fault;

	roots_free(&subject->roots);
	assert_int_equal(class_table_refresh(subject->table, &fault), 0);
	assert_int_equal(vm_roots_read(subject->reader, &subject->roots, &fault), 0);
}

static void begin(struct subject *subject, bool has_field_stream)
{
	struct references *references = &subject->mock.references;
	struct fault fault;

	*subject = (struct subject){ 0 };
	mock_classes_open(&subject->mock, has_field_stream);
	mock_load(&subject->mock, PLUGIN, LOADER_PLUGIN, "a/Plugin", "LIL");
	assert_int_equal(class_table_open(&subject->table, references, &subject->classes, &fault),
			 0);
	assert_int_equal(vm_roots_open(&subject->reader, references, subject->table, &fault), 0);
	read_again(subject);
	assert_null(vm_roots_missing(subject->reader));
}

static void end(struct subject *subject)
{
	roots_free(&subject->roots);
	vm_roots_close(subject->reader);
	class_table_close(subject->table);
	java_classes_free(&subject->classes);
	vmstructs_free(&subject->mock.jvm.vmstructs);
	process_close(&subject->mock.jvm.process);
}

static const struct class_layout *layout_of(const struct subject *subject, int index)
{
	return class_table_find(subject->table, (uint64_t)&subject->mock.memory->klasses[index]);
}

static const char *name_of(const struct subject *subject, int index)
{
	assert_non_null(layout_of(subject, index));
	return class_table_class(subject->table, layout_of(subject, index))->name;
}

static bool is_root(const struct subject *subject, const void *object)
{
	for (size_t i = 0; i < subject->roots.list.count; i++)
		if (subject->roots.list.items[i].address == (uint64_t)object)
			return true;
	return false;
}

static bool is_linked(const struct subject *subject, const void *from, const void *to)
{
	for (size_t i = 0; i < subject->roots.links.count; i++)
		if (subject->roots.links.items[i].from == (uint64_t)from &&
		    subject->roots.links.items[i].to == (uint64_t)to)
			return true;
	return false;
}

TEST(both_forms_of_field_table_give_the_same_references)
{
	for (int has_field_stream = 0; has_field_stream < 2; has_field_stream++) {
		const struct reference_slot expected[] = { { 16, 0 }, { 32, 2 } };
		struct subject subject;

		begin(&subject, has_field_stream);
		assert_int_equal(layout_of(&subject, PLUGIN)->fields.count, COUNT(expected));
		assert_memory_equal(layout_of(&subject, PLUGIN)->fields.slots, expected,
				    sizeof(expected));
		end(&subject);
	}
}

TEST(an_unloadable_class_and_its_loader_keep_each_other_and_are_no_roots)
{
	struct subject subject;

	begin(&subject, false);

	const struct mock_metadata *memory = subject.mock.memory;

	assert_true(is_root(&subject, &memory->mirrors[KLASS_OBJECT]));
	assert_true(is_root(&subject, &memory->global_object));
	assert_false(is_root(&subject, &memory->mirrors[PLUGIN]));
	assert_false(is_root(&subject, &memory->loader_object));
	assert_true(is_linked(&subject, &memory->mirrors[PLUGIN], &memory->loader_object));
	assert_true(is_linked(&subject, &memory->loader_object, &memory->mirrors[PLUGIN]));
	end(&subject);
}

TEST(an_unloaded_class_keeps_its_index_but_is_not_found)
{
	struct subject subject;

	begin(&subject, false);

	uint32_t index = layout_of(&subject, PLUGIN)->index;

	subject.mock.memory->head = (uint64_t)&subject.mock.memory->loaders[LOADER_BOOT];
	read_again(&subject);
	assert_null(layout_of(&subject, PLUGIN));
	assert_string_equal(subject.classes.list.items[index].name, "a.Plugin");
	assert_int_equal(subject.classes.list.items[index].mirror, 0);
	end(&subject);
}

TEST(a_loader_and_a_class_at_the_addresses_of_unloaded_ones_are_read_anew)
{
	struct subject subject;

	begin(&subject, false);
	mock_start_loader(subject.mock.memory);
	mock_load(&subject.mock, PLUGIN, LOADER_PLUGIN, "a/Successor", "L");
	read_again(&subject);
	assert_string_equal(name_of(&subject, PLUGIN), "a.Successor");
	assert_int_equal(layout_of(&subject, PLUGIN)->fields.count, 1);
	end(&subject);
}

TEST(a_class_that_is_being_defined_is_added_once_it_has_a_mirror)
{
	struct subject subject;

	begin(&subject, false);

	struct mock_klass *slow = mock_load(&subject.mock, PLUGIN + 1, LOADER_BOOT, "a/Slow", "");
	uint64_t mirror = slow->klass.mirror;

	slow->klass.mirror = 0;
	mock_load(&subject.mock, PLUGIN + 2, LOADER_BOOT, "a/Quick", "");
	read_again(&subject);
	assert_null(layout_of(&subject, PLUGIN + 1));
	assert_string_equal(name_of(&subject, PLUGIN + 2), "a.Quick");
	assert_null(vm_roots_missing(subject.reader));
	slow->klass.mirror = mirror;
	read_again(&subject);
	assert_string_equal(name_of(&subject, PLUGIN + 1), "a.Slow");
	end(&subject);
}

TEST(damage_is_named_as_what_is_missing)
{
	enum {
		OOP_MAP,
		FIELD_OFFSET,
		CLASS_CYCLE,
		STORAGE,
		DAMAGES
	};

	for (int damage = 0; damage < DAMAGES; damage++) {
		struct subject subject;

		begin(&subject, false);

		struct mock_klass *class =
			mock_load(&subject.mock, PLUGIN + 1, LOADER_BOOT, "a/Damaged", "LJ");

		if (damage == OOP_MAP)
			class->oop_maps[0][0] += WORD;
		else if (damage == FIELD_OFFSET)
			class->klass.layout -= WORD;
		else if (damage == CLASS_CYCLE)
			class->klass.next = (uint64_t) class;
		else
			subject.mock.memory->block[65] = 0;
		read_again(&subject);
		assert_non_null(vm_roots_missing(subject.reader));
		assert_non_null(strstr(vm_roots_missing(subject.reader),
				       damage == STORAGE ? "JNI global" : "classes"));
		end(&subject);
	}
}

TEST(a_cycle_of_class_loaders_is_an_error)
{
	struct subject subject;
	struct fault fault;

	begin(&subject, false);
	subject.mock.memory->loaders[LOADER_BOOT].next = subject.mock.memory->head;
	assert_int_equal(class_table_refresh(subject.table, &fault), -EAGAIN);
	assert_non_null(strstr(fault.text, "class loaders"));
	end(&subject);
}

TEST(an_address_map_finds_what_is_left_after_removals)
{
	struct address_map map = { 0 };
	uint64_t keys[2000];
	bool is_in[COUNT(keys)] = { false };
	uint64_t seed = 1;

	for (size_t i = 0; i < COUNT(keys); i++)
		keys[i] = (i + 1) * WORD;
	for (int step = 0; step < 20000; step++) {
		size_t i = next_random(&seed) % COUNT(keys);

		assert_ptr_equal(address_map_find(&map, keys[i]), is_in[i] ? &keys[i] : NULL);
		if (is_in[i])
			address_map_remove(&map, &keys[i]);
		else
			assert_true(address_map_put(&map, &keys[i]));
		is_in[i] = !is_in[i];
	}
	address_map_free(&map);
}
