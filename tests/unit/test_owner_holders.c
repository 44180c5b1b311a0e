// SPDX-License-Identifier: MIT
/* The owners of native memory in built heaps. */
#include "model/graph/owner_holders.h"
#include "tests/unit/built_heap.h"
#include "tests/unit/unit.h"

static struct built_heap heap;
static struct native_holders found;
static uint32_t shop;
static uint64_t cleaners; /* the JDK's list, which keeps each one until it has run */

static uint64_t static_array(const char *field)
{
	return built_static(&heap, shop, field, built_new(&heap, "Object[]"));
}

static void begin(void)
{
	built_heap_init(&heap);
	shop = built_class(&heap, "shop.Shop", 0);
	cleaners = static_array("cleaners");
}

static void search(void)
{
	built_heap_finish(&heap);
	assert_int_equal(owner_holders_find(&found, &heap.graph), 0);
	built_heap_free(&heap);
}

static uint64_t new_phantom(const char *class, uint64_t referent)
{
	uint32_t index = built_class(&heap, class, 0);
	uint64_t reference = built_append(&heap, cleaners, built_instance(&heap, index));

	heap.graph.classes.list.items[index].strength = STRENGTH_PHANTOM;
	/* The first field is the referent. No object is at this address, so it counts as null. */
	built_set(&heap, reference, "referent", referent ?: WORD);
	return reference;
}

static uint64_t new_cleaner(uint64_t buffer, int64_t bytes)
{
	uint64_t cleaner = new_phantom("jdk.internal.ref.Cleaner", buffer);

	built_set(&heap, cleaner, "thunk",
		  built_number(&heap, "java.nio.DirectByteBuffer$Deallocator", bytes));
	return buffer ? built_set(&heap, buffer, "cleaner", cleaner) : cleaner;
}

static uint64_t bare_buffer(int64_t bytes)
{
	return built_number(&heap, "java.nio.DirectByteBuffer", bytes);
}

static uint64_t new_buffer(int64_t bytes)
{
	uint64_t buffer = bare_buffer(bytes);

	new_cleaner(buffer, bytes);
	return buffer;
}

static uint64_t slice_of(uint64_t buffer)
{
	uint64_t slice = bare_buffer(KB);

	built_set(&heap, slice, "att", buffer);
	return slice;
}

static void assert_amount(struct amount amount, int64_t objects, int64_t bytes)
{
	assert_int_equal(amount.objects, objects);
	assert_int_equal(amount.bytes, bytes);
}

TEST(holders_are_ranked_by_native_bytes_and_slices_add_nothing)
{
	begin();

	uint64_t many = static_array("many");
	uint64_t large = static_array("large");

	for (int i = 0; i < 100; i++)
		built_append(&heap, many, new_buffer(20 * KB));
	for (int i = 0; i < 20; i++) {
		uint64_t buffer = new_buffer(MB);

		built_append(&heap, large, slice_of(buffer));
		built_append(&heap, large, slice_of(buffer));
	}
	search();
	assert_amount(found.totals[OWNER_DIRECT_BUFFER].held, 120, 20 * MB + 2000 * KB);
	assert_int_equal(found.count, 2);
	assert_string_equal(found.holders[0].path, "static shop.Shop.large");
	assert_amount(found.holders[0].owned, 20, 20 * MB);
	assert_amount(found.holders[1].owned, 100, 2000 * KB);
}

TEST(a_dropped_buffer_waits_until_its_cleaner_has_run)
{
	begin();
	new_buffer(MB);
	new_cleaner(0, 2 * MB);
	built_static(&heap, shop, "cache",
		     built_reference(&heap, STRENGTH_SOFT, new_buffer(4 * MB)));

	uint64_t freed = built_static(&heap, shop, "freed", bare_buffer(8 * MB));
	uint64_t cleaner = new_cleaner(freed, 8 * MB);

	built_set(&heap, cleaner, "prev", cleaner);
	search();
	assert_amount(found.totals[OWNER_DIRECT_BUFFER].waiting, 2, 3 * MB);
	assert_amount(found.totals[OWNER_DIRECT_BUFFER].held, 1, 4 * MB);
	assert_int_equal(found.count, 0);
}

static uint64_t new_stream(uint64_t owner, const char *class, int64_t address)
{
	uint64_t stream = built_number(&heap, class, address);

	built_set(&heap, new_phantom("jdk.internal.ref.CleanerImpl$PhantomCleanableRef", owner),
		  "action", stream);
	if (owner)
		built_set(&heap, owner, "zsRef", stream);
	return owner;
}

TEST(zlib_streams_count_once_until_they_are_ended)
{
	const char *deflater = "java.util.zip.Deflater$DeflaterZStreamRef";
	const char *inflater = "java.util.zip.Inflater$InflaterZStreamRef";

	begin();

	uint64_t kept = static_array("kept");

	for (int address = 0; address < 3; address++) {
		built_append(
			&heap, kept,
			new_stream(built_new(&heap, "java.util.zip.Deflater"), deflater, address));
		new_stream(built_new(&heap, "java.util.zip.Deflater"), deflater, address);
		new_stream(0, deflater, address);
	}
	for (int written = 0; written < 2; written++)
		built_append(&heap, kept,
			     new_stream(built_number(&heap, "java.util.zip.Inflater", written),
					inflater, 1));
	search();
	assert_amount(found.totals[OWNER_DEFLATER].held, 2, 524 * KB);
	assert_amount(found.totals[OWNER_DEFLATER].waiting, 4, 1048 * KB);
	assert_amount(found.totals[OWNER_INFLATER].held, 2, 7 * KB + 39 * KB);
}

TEST(a_chunk_of_netty_counts_as_its_own_only_without_a_cleaner)
{
	begin();

	uint64_t chunks = static_array("chunks");
	uint64_t memories[] = { bare_buffer(MB), slice_of(bare_buffer(2 * MB)), new_buffer(4 * MB),
				built_bytes(&heap, KB) };

	for (size_t i = 0; i < COUNT(memories); i++)
		built_set(&heap,
			  built_append(&heap, chunks, built_new(&heap, "a.netty.buffer.PoolChunk")),
			  "memory", memories[i]);
	search();
	assert_amount(found.totals[OWNER_NETTY_MEMORY].held, 2, 3 * MB);
	assert_amount(found.totals[OWNER_DIRECT_BUFFER].held, 1, 4 * MB);
}

TEST(impossible_capacities_do_not_overflow_the_sums)
{
	begin();
	built_static(&heap, shop, "negative", new_buffer(-1));
	for (int i = 0; i < 600; i++)
		new_buffer(PLAUSIBLE_MAX - 1);
	search();
	assert_amount(found.totals[OWNER_DIRECT_BUFFER].held, 0, 0);
	assert_amount(found.totals[OWNER_DIRECT_BUFFER].waiting, 1, PLAUSIBLE_MAX - 1);
}
