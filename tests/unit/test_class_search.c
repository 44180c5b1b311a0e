// SPDX-License-Identifier: MIT
#include "model/text.h"
#include "tests/unit/mock_classes.h"
#include "tests/unit/unit.h"
#include "user/tracer/class_search.h"

static struct mock_classes mock;
static struct class_search *search;
static char names[256];

static void note(void *context, const struct found_class *class)
{
	(void)context;
	TEXT_ADD(names, "%s ", class->name);
}

static void begin(void)
{
	mock_classes_open(&mock, false);
	search = class_search_open(&mock.references, note, NULL);
	assert_non_null(search);
}

static void end(void)
{
	class_search_close(search);
	vmstructs_free(&mock.jvm.vmstructs);
	process_close(&mock.jvm.process);
}

static struct mock_instance_klass *load(int index, int loader, const char *name, const char *fields)
{
	struct mock_klass *class = mock_load(&mock, KLASS_FIRST_FREE + index, loader, name, fields);

	class->klass.static_words = 8;
	return &class->klass;
}

static const char *found_by(bool (*searcher)(struct class_search *search))
{
	names[0] = 0;
	assert_true(searcher(search));
	return names;
}

TEST(each_search_finds_only_the_new_classes_without_instance_fields)
{
	begin();
	load(0, LOADER_PLUGIN, "a/First", "");
	load(1, LOADER_PLUGIN, "a/Bean", "J");
	assert_string_equal(found_by(class_search_all), "a.First ");
	load(2, LOADER_PLUGIN, "a/Second", "");
	load(3, LOADER_BOOT, "java/nio/Bits", "");
	assert_string_equal(found_by(class_search_boot), "java.nio.Bits ");
	assert_string_equal(found_by(class_search_boot), "");
	assert_string_equal(found_by(class_search_all), "a.Second ");
	class_search_restart(search);
	assert_string_equal(found_by(class_search_all), "a.Second a.First ");
	end();
}

TEST(a_class_that_was_being_defined_is_found_later)
{
	begin();

	struct mock_instance_klass *class = load(0, LOADER_PLUGIN, "a/Late", "");
	uint64_t mirror = class->mirror;

	class->mirror = 0;
	assert_string_equal(found_by(class_search_all), "");
	class->mirror = mirror;
	assert_string_equal(found_by(class_search_all), "a.Late ");
	end();
}

TEST(an_unloaded_loader_is_forgotten)
{
	begin();

	uint64_t plugin = (uint64_t)&mock.memory->loaders[LOADER_PLUGIN];

	found_by(class_search_all);
	assert_true(class_search_has_loader(search, plugin));
	mock.memory->head = (uint64_t)&mock.memory->loaders[LOADER_BOOT];
	found_by(class_search_all);
	assert_false(class_search_has_loader(search, plugin));
	end();
}

TEST(a_broken_list_is_not_called_whole)
{
	begin();

	struct mock_instance_klass *class = load(0, LOADER_PLUGIN, "a/Bean", "J");

	class->next = (uint64_t) class;
	assert_false(class_search_all(search));
	class->next = WORD;
	assert_false(class_search_all(search));
	end();
}
