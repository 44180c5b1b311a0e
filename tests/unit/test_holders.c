// SPDX-License-Identifier: MIT
/* The classes, holders, paths and tree of built heaps. */
#include <errno.h>
#include <stdio.h>

#include "model/analysis/amount.h"
#include "model/graph/accumulation.h"
#include "model/text.h"
#include "tests/unit/built_heap.h"
#include "tests/unit/unit.h"

#define PAYLOAD_BYTES 1024
#define ITEM_BYTES (INSTANCE_BYTES + PAYLOAD_BYTES)
#define ARRAY_BYTES(length) round_up(16 + 4 * (length), WORD)
#define MOST_RANDOM_NODES 1024

static struct built_heap heap;
static uint32_t shop;

static void begin(void)
{
	built_heap_init(&heap);
	shop = built_class(&heap, "shop.Shop", 0);
}

static uint64_t new_item(void)
{
	uint64_t item = built_new(&heap, "Item");

	built_set(&heap, item, "payload", built_bytes(&heap, PAYLOAD_BYTES));
	return item;
}

static uint64_t array_in(uint64_t list)
{
	return built_set(&heap, list, "array", built_new(&heap, "Object[]"));
}

static uint64_t new_list(int count)
{
	uint64_t list = built_new(&heap, "List");
	uint64_t array = array_in(list);

	while (count--)
		built_append(&heap, array, new_item());
	return list;
}

static uint64_t static_array(const char *field)
{
	return array_in(built_static(&heap, shop, field, built_new(&heap, "List")));
}

static void add_root(uint64_t address, enum root_kind kind, uint32_t thread, uint32_t frame)
{
	assert_true(roots_add(&heap.graph.roots, (struct root){ address, kind, thread, frame }));
}

static void set_thread_local(uint32_t thread, uint64_t key, uint64_t value)
{
	uint64_t map = built_set(&heap, heap.graph.roots.threads.items[thread].address,
				 "threadLocals", built_new(&heap, "ThreadLocalMap"));
	uint64_t table = built_set(&heap, map, "table", built_new(&heap, "Object[]"));

	built_set(&heap, built_append(&heap, table, built_reference(&heap, STRENGTH_WEAK, key)),
		  "value", value);
}

/* Also checks what holds for every heap. */
static void summarize(const char *class)
{
	const struct heap_summary *summary = &heap.summary;
	struct amount tree = { 0 };
	struct amount classes = { 0 };
	int64_t held = 0;

	assert_int_equal(built_heap_summarize(&heap, class), 0);
	for (size_t i = 0; i < summary->tree.count; i++) {
		const struct call *call = &summary->tree.items[i];

		assert_in_range(call->depth, i > 0, i ? call[-1].depth + 1 : 0);
		amount_add(&tree, (struct amount){ call->samples, call->bytes });
	}
	for (size_t i = 0; i < summary->classes.count; i++) {
		const struct heap_class *row = &summary->classes.items[i];

		assert_in_range(row->retained, row->reachable.bytes,
				summary->totals.reachable.bytes);
		amount_add(&classes, row->reachable);
	}
	for (size_t i = 0; i < summary->holders.count; i++) {
		const struct holder *holder = &summary->holders.items[i];

		assert_true(!i || holder_bytes(holder) <= holder_bytes(holder - 1));
		held += holder->retained.bytes;
	}
	assert_memory_equal(&tree, &summary->totals.reachable, sizeof(tree));
	assert_memory_equal(&classes, &summary->totals.reachable, sizeof(classes));
	assert_in_range(held, 0, summary->totals.reachable.bytes);
}

static void assert_holder(size_t rank, const char *path, int64_t instances, int64_t bytes)
{
	assert_true(rank < heap.summary.holders.count);

	const struct holder *holder = &heap.summary.holders.items[rank];

	assert_string_equal(holder->path, path);
	assert_int_equal(holder->instances, instances);
	assert_int_equal(holder->retained.bytes, bytes);
}

static int64_t array_bytes(int64_t items)
{
	return ARRAY_BYTES(items) + items * ITEM_BYTES;
}

static const struct heap_class *row_of(const char *name)
{
	size_t i = 0;

	while (strcmp(heap.summary.classes.items[i].name, name) != 0)
		assert_true(++i < heap.summary.classes.count);
	return &heap.summary.classes.items[i];
}

TEST(collections_of_one_owner_come_out_apart)
{
	begin();

	uint64_t service = built_static(&heap, shop, "service", built_new(&heap, "Service"));

	built_set(&heap, service, "cache", new_list(5000));
	built_set(&heap, service, "seen", new_list(20));
	built_static(&heap, shop, "orders", new_list(300));
	summarize(NULL);
	assert_holder(0, "static shop.Shop.service\nService.cache\nList.array", 1,
		      array_bytes(5000));
	assert_holder(1, "static shop.Shop.orders\nList.array", 1, array_bytes(300));
	assert_holder(2, "static shop.Shop.service\nService.seen\nList.array", 1, array_bytes(20));
	built_heap_free(&heap);
}

TEST(a_doubly_linked_list_is_one_holder)
{
	begin();

	uint64_t list = built_static(&heap, shop, "log", built_new(&heap, "Linked"));
	uint64_t last = built_set(&heap, list, "first", built_new(&heap, "Node"));

	for (int i = 1; i < 100000; i++) {
		uint64_t node = built_set(&heap, last, "next", built_new(&heap, "Node"));

		built_set(&heap, node, "previous", last);
		last = node;
	}
	built_set(&heap, list, "last", last);
	summarize(NULL);
	assert_holder(0, "static shop.Shop.log", 1, 100001 * INSTANCE_BYTES);
	assert_in_range(heap.summary.tree.count, 3, 10);
	built_heap_free(&heap);
}

TEST(a_chain_is_held_at_its_head_and_its_class_retains_no_byte_twice)
{
	for (int period = 1; period <= 3; period++) {
		begin();

		uint64_t last = built_static(&heap, shop, "head", built_new(&heap, "A"));

		for (int i = 1; i < 30000; i++) {
			char name[] = { 'A' + i % period, 0 };

			last = built_set(&heap, last, "next", built_new(&heap, name));
		}
		summarize(NULL);
		assert_holder(0, "static shop.Shop.head", 1, 30000 * INSTANCE_BYTES);
		assert_int_equal(row_of("A")->retained, 30000 * INSTANCE_BYTES);
		built_heap_free(&heap);
	}
}

TEST(elements_that_two_collections_share_are_one_holder)
{
	begin();

	uint64_t listeners = static_array("listeners");
	uint64_t index = static_array("index");

	for (int i = 0; i < 1000; i++)
		built_append(&heap, index, built_append(&heap, listeners, new_item()));
	summarize(NULL);
	assert_holder(0, "static shop.Shop.listeners\nList.array[]", 1000, 1000 * ITEM_BYTES);
	assert_holder(1, "static shop.Shop.index\nList.array", 1, ARRAY_BYTES(1000));
	built_heap_free(&heap);
}

TEST(a_field_of_some_large_sessions_is_a_holder_but_not_that_of_many_small_ones)
{
	begin();

	uint64_t large = static_array("large");
	uint64_t small = static_array("small");

	for (int i = 0; i < 520; i++)
		built_set(&heap,
			  built_append(&heap, i < 20 ? large : small, built_new(&heap, "Session")),
			  "history", new_list(i < 20 ? 100 : 2));
	summarize(NULL);
	assert_holder(0, "static shop.Shop.large\nList.array\nSession.history\nList.array", 20,
		      20 * array_bytes(100));
	assert_holder(1, "static shop.Shop.small\nList.array", 1,
		      ARRAY_BYTES(500) + 500 * (2 * INSTANCE_BYTES + array_bytes(2)));
	built_heap_free(&heap);
}

TEST(a_static_is_a_better_path_than_a_shorter_one_from_a_local)
{
	begin();

	uint32_t thread = built_thread(&heap, "batch\n\033-3", "shop.Export.collect");
	uint64_t pool = built_static(&heap, shop, "pool", built_new(&heap, "Pool"));

	add_root(built_set(&heap, pool, "queue", new_list(400)), ROOT_LOCAL, thread, 1);
	add_root(new_list(300), ROOT_LOCAL, thread, 0);
	add_root(new_list(200), ROOT_JNI_GLOBAL, NO_THREAD, NO_FRAME);
	summarize(NULL);
	assert_holder(0, "static shop.Shop.pool\nPool.queue\nList.array", 1, array_bytes(400));
	assert_holder(1, "local of thread batch?\?-3 in shop.Export.collect\nList.array", 1,
		      array_bytes(300));
	assert_holder(2, "JNI global reference\nList.array", 1, array_bytes(200));
	built_heap_free(&heap);
}

TEST(a_thread_local_names_its_key_and_its_thread_or_pool)
{
	for (int third = 20; third <= 1000; third += 980) {
		begin();

		uint64_t key = built_static(&heap, shop, "current",
					    built_new(&heap, "java.lang.ThreadLocal"));
		char name[32];

		for (int i = 0; i < 12; i++) {
			snprintf(name, sizeof(name), "worker-%d", i);
			set_thread_local(built_thread(&heap, name, "Pool.run"), key,
					 new_list(i == 3 ? third : 20));
		}
		summarize(NULL);
		assert_holder(0,
			      third == 20 ? "thread local shop.Shop.current of thread worker-*\n"
					    "List.array"
					  : "thread local shop.Shop.current of thread worker-3\n"
					    "List.array",
			      12, 11 * array_bytes(20) + array_bytes(third));
		built_heap_free(&heap);
	}
}

TEST(leaked_loaders_are_one_holder_with_the_path_that_keeps_them)
{
	begin();

	uint64_t plugins = static_array("plugins");

	for (int i = 0; i < 50; i++) {
		uint32_t plugin = built_class(&heap, "Plugin", built_new(&heap, "Loader"));

		built_static(&heap, plugin, "DATA", new_list(100));
		built_append(&heap, plugins, built_instance(&heap, plugin));
	}
	summarize(NULL);
	assert_holder(0,
		      "static shop.Shop.plugins\nList.array\nPlugin.getClass()\n"
		      "java.lang.Class.classLoader",
		      50, 50 * (2 * INSTANCE_BYTES + MIRROR_BYTES + array_bytes(100)));
	assert_string_equal(heap.summary.holders.items[0].class, "Loader");
	assert_int_equal(row_of("Plugin")->reachable.objects, 50);
	built_heap_free(&heap);
}

TEST(a_path_starts_at_the_static_of_an_application_but_not_of_a_forgotten_loader)
{
	begin();

	uint64_t running = built_static(&heap, shop, "server", built_new(&heap, "Loader"));
	uint64_t forgotten = built_static(&heap, shop, "old", built_new(&heap, "Loader"));
	uint32_t thread = built_thread(&heap, "main", "app.Main.main");

	built_set(&heap, heap.graph.roots.threads.items[thread].address, "contextClassLoader",
		  running);
	built_static(&heap, built_class(&heap, "app.Cache", running), "byId", new_list(200));
	built_static(&heap, built_class(&heap, "old.Cache", forgotten), "byId", new_list(100));
	summarize(NULL);
	assert_holder(0, "static app.Cache.byId\nList.array", 1, array_bytes(200));
	assert_holder(1, "static shop.Shop.old\nstatic old.Cache.byId\nList.array", 1,
		      array_bytes(100));
	built_heap_free(&heap);
}

TEST(one_of_many_applications_has_its_own_holders)
{
	char name[32];

	begin();

	uint64_t applications = static_array("applications");

	for (int i = 0; i < 8; i++) {
		uint64_t loader = built_append(&heap, applications, built_new(&heap, "Loader"));

		add_root(loader, ROOT_VM, NO_THREAD, NO_FRAME);
		built_class(&heap, "library.Shared", loader);
		for (int j = 0; j < 20; j++) {
			snprintf(name, sizeof(name), "app%d.Class%d", i, j);
			built_static(&heap, built_class(&heap, name, loader), "rows",
				     new_list(j ? 1 : 100 + i));
		}
	}
	summarize(NULL);
	assert_holder(0, "static app7.Class0.rows\nList.array", 1, array_bytes(107));
	built_heap_free(&heap);
}

TEST(a_path_has_the_fields_of_a_jdk_collection_only_at_its_end)
{
	begin();

	uint64_t last = built_static(&heap, shop, "beans", built_new(&heap, "java.util.HashMap"));

	last = built_set(&heap, last, "table", built_new(&heap, "Object[]"));
	last = built_append(&heap, last, built_new(&heap, "java.util.HashMap$Node"));
	last = built_set(&heap, last, "value", built_new(&heap, "Audit"));
	last = built_set(&heap, last, "seen", built_new(&heap, "java.util.ArrayList"));
	last = array_in(last);
	for (int i = 0; i < 100; i++)
		built_append(&heap, last, new_item());
	summarize(NULL);
	assert_holder(0, "static shop.Shop.beans\nAudit.seen\njava.util.ArrayList.array", 1,
		      array_bytes(100));
	built_heap_free(&heap);
}

TEST(a_path_down_a_tree_has_each_link_once)
{
	begin();

	uint64_t last = built_static(&heap, shop, "root", built_new(&heap, "Page"));

	for (int level = 0; level < 2; level++) {
		last = built_set(&heap, last, "child", built_new(&heap, "Link"));
		last = built_set(&heap, last, "page", built_new(&heap, "Page"));
	}
	built_set(&heap, last, "rows", new_list(100));
	summarize(NULL);
	assert_holder(0, "static shop.Shop.root\nPage.child\nLink.page\nPage.rows\nList.array", 1,
		      array_bytes(100));
	built_heap_free(&heap);
}

TEST(what_only_references_reach_is_counted_apart)
{
	begin();

	uint64_t references = static_array("references");

	for (enum strength strength = STRENGTH_SOFT; strength <= STRENGTH_PHANTOM; strength++)
		for (int i = 0; i < 1 << strength; i++)
			built_append(&heap, references,
				     built_reference(&heap, strength, new_item()));
	new_item();
	heap.graph.reading.used = MB;
	summarize("Item");

	const struct heap_totals *totals = &heap.summary.totals;

	assert_int_equal(totals->soft_bytes, 2 * ITEM_BYTES);
	assert_int_equal(totals->weak.bytes, (2 + 4 + 16) * ITEM_BYTES);
	assert_int_equal(totals->finalizable.bytes, 8 * ITEM_BYTES);
	assert_int_equal(totals->unreachable_bytes, MB - totals->reachable.bytes - 30 * ITEM_BYTES);
	assert_int_equal(row_of("Item")->reachable.objects, 0);
	assert_int_equal(heap.summary.holders.count, 0);
	built_heap_free(&heap);
}

TEST(the_holders_of_a_class_are_ranked_by_its_instances)
{
	begin();
	built_static(&heap, shop, "buffer", built_bytes(&heap, 100 * MB));
	built_static(&heap, shop, "orders", new_list(30));
	summarize("Item");
	assert_int_equal(heap.summary.holders.count, 1);
	assert_holder(0, "static shop.Shop.orders\nList.array", 1, array_bytes(30));
	assert_int_equal(heap.summary.holders.items[0].matching.objects, 30);
	assert_int_equal(heap.summary.holders.items[0].matching.bytes, 30 * INSTANCE_BYTES);
	assert_int_equal(heap.summary.totals.unreachable_bytes, UNKNOWN);
	built_heap_free(&heap);
}

TEST(a_heap_of_terabytes_keeps_its_sizes)
{
	begin();

	uint64_t large = static_array("large");
	uint64_t small = static_array("small");

	for (int i = 0; i < 1100; i++)
		built_append(&heap, i < 1000 ? large : small, built_bytes(&heap, 2 * GB));
	summarize(NULL);
	assert_holder(0, "static shop.Shop.large\nList.array", 1, ARRAY_BYTES(1000) + 2000 * GB);
	assert_holder(1, "static shop.Shop.small\nList.array", 1, ARRAY_BYTES(100) + 200 * GB);
	built_heap_free(&heap);
}

TEST(a_long_path_loses_its_middle)
{
	begin();

	uint64_t last = built_static(&heap, shop, "start", built_new(&heap, "Start"));
	char name[64];

	for (int i = 0; i < 50; i++) {
		snprintf(name, sizeof(name), "com.example.decorators.Decorator%d", i);
		last = built_set(&heap, last, "inner", built_new(&heap, name));
	}
	built_set(&heap, last, "rows", new_list(100));
	summarize(NULL);

	const char *path = heap.summary.holders.items[0].path;

	assert_true(text_starts(path, "static shop.Shop.start\nStart.inner\n"));
	assert_non_null(strstr(path, "\n...\n"));
	assert_true(text_ends(path, "Decorator49.rows\nList.array"));
	built_heap_free(&heap);
}

/* Mostly a tree, with some further references. */
static void build_at_random(uint64_t seed)
{
	static const char *const classes[] = { "A", "B", "C", "D", "Object[]" };
	uint64_t objects[400];
	size_t kinds[COUNT(objects)];
	size_t fields[COUNT(objects)] = { 0 };
	size_t count = 2 + next_random(&seed) % (COUNT(objects) - 2);
	size_t reach = 1 + next_random(&seed) % count;
	char field[32];

	begin();
	for (size_t i = 0; i < count; i++) {
		kinds[i] = next_random(&seed) % COUNT(classes);
		objects[i] = built_new(&heap, classes[kinds[i]]);
	}
	built_static(&heap, shop, "first", objects[0]);
	built_static(&heap, shop, "other", objects[next_random(&seed) % count]);
	add_root(objects[next_random(&seed) % count], ROOT_VM, NO_THREAD, NO_FRAME);
	for (size_t i = 1, edges = count + next_random(&seed) % count / 4; i < edges; i++) {
		size_t to = i < count ? i : next_random(&seed) % count;
		size_t from = i < count ? i - 1 - next_random(&seed) % min64(i, reach)
					: next_random(&seed) % count;

		snprintf(field, sizeof(field), "f%zu", fields[from]++);
		if (kinds[from] == COUNT(classes) - 1)
			built_append(&heap, objects[from], objects[to]);
		else
			built_set(&heap, objects[from], field, objects[to]);
	}
	for (size_t i = 0; i < count; i++)
		if (kinds[i] < COUNT(classes) - 1 && next_random(&seed) % 4 == 0)
			built_set(&heap, objects[i], "data",
				  built_bytes(&heap, 16 << next_random(&seed) % 12));
}

/* Marks what the roots reach if `removed` is taken away. */
static void search_without(uint32_t removed, bool is_reached[MOST_RANDOM_NODES])
{
	const struct graph *graph = &heap.graph;
	uint32_t queue[4 * MOST_RANDOM_NODES];
	size_t count = 0;
	struct graph_cursor cursor;
	struct graph_edge edge;

	for (size_t i = 0; i < graph->roots.list.count; i++)
		queue[count++] = graph_find(graph, graph->roots.list.items[i].address);
	for (size_t i = 0; i < count; i++) {
		if (queue[i] == removed || is_reached[queue[i]])
			continue;
		is_reached[queue[i]] = true;
		graph_peek(graph, queue[i], &cursor);
		while (graph_next_strong(&cursor, &edge))
			queue[count++] = edge.target;
	}
}

/* By the definition of retention. Fails if two holders retain one object. */
static void sum_naively(const struct path_groups *groups, const struct group_role *roles,
			int64_t *bytes)
{
	const struct graph *graph = &heap.graph;
	uint16_t holder_of[MOST_RANDOM_NODES] = { ROOT_GROUP };
	struct graph_cursor cursor;

	for (uint32_t member = 0; member < graph->node_count; member++) {
		bool is_reached[MOST_RANDOM_NODES] = { false };
		uint16_t group = groups->of_node[member];

		if (!roles[group].is_holder)
			continue;
		search_without(member, is_reached);
		for (uint32_t node = 0; node < graph->node_count; node++) {
			if (is_reached[node] || holder_of[node] == group)
				continue;
			assert_int_equal(holder_of[node], ROOT_GROUP);
			holder_of[node] = group;
			graph_peek(graph, node, &cursor);
			bytes[group] += java_classes_size(&graph->classes, cursor.object.class,
							  cursor.object.length);
		}
	}
}

static void assert_holders_retain_disjoint_sets(void)
{
	struct selection selection;
	struct path_groups groups;
	struct dominators dominators;
	struct group_tree tree = { 0 };
	struct group_role roles[MOST_RANDOM_NODES] = { 0 };
	int64_t bytes[MOST_RANDOM_NODES] = { 0 };
	int64_t unexplained = 0;

	assert_int_equal(selection_init(&selection, &heap.graph, NULL), 0);
	assert_int_equal(path_groups_find(&groups, &selection), 0);
	assert_int_equal(dominators_find(&dominators, &heap.graph), 0);
	assert_int_equal(group_tree_build(&tree, &groups, &dominators), 0);
	assert_int_equal(accumulation_find(&groups, &tree, roles), 0);
	sum_naively(&groups, roles, bytes);
	assert_true(heap.summary.holders.count > 0);
	for (size_t i = 0; i < heap.summary.holders.count; i++)
		unexplained += heap.summary.holders.items[i].retained.bytes;
	for (size_t i = 0; i < COUNT(bytes); i++)
		unexplained -= bytes[i] >= groups.least_bytes ? bytes[i] : 0;
	assert_int_equal(unexplained, 0);
	free(tree.entries.items);
	dominators_free(&dominators);
	path_groups_free(&groups);
	selection_free(&selection);
}

TEST(random_heaps_add_up_and_no_holder_lies_inside_another)
{
	for (uint64_t seed = 0; seed < 200; seed++) {
		build_at_random(seed);
		summarize("A");
		summarize(NULL);
		assert_holders_retain_disjoint_sets();
		built_heap_free(&heap);
	}
}

TEST(lack_of_memory_and_an_interrupt_end_the_work_cleanly)
{
	int error = -1;

	build_at_random(1);
	summarize(NULL);
	for (int64_t allowed = 0; error; allowed++) {
		heap.workspace.allocations_left = allowed;
		error = built_heap_summarize(&heap, NULL);
		assert_true(error == -ENOMEM || (!error && allowed));
	}
	heap.workspace.allocations_left = -1;
	heap.workspace.reports_left = 0;
	assert_int_equal(built_heap_summarize(&heap, NULL), -ECANCELED);
	built_heap_free(&heap);
}
