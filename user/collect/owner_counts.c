// SPDX-License-Identifier: MIT
#include "user/collect/owner_counts.h"

#include <unistd.h>

#include "model/text.h"
#include "user/native/static_fields.h"
#include "user/tracer/class_search.h"
#include "user/util/system.h"

#define MOST_NETTY_COPIES 256
/* The time between two searches of all loaders is so many times what one took, up to a limit. */
#define WAIT_FOR_COST 5000
#define LONGEST_WAIT_NS (120 * SECOND)
/* For a pause to end. */
#define PATIENCE_NS SECOND
#define RETRY_NS MILLISECOND

struct netty_copy {
	uint64_t loader_data;
	struct static_number bytes;
	struct static_number limit;
};

struct owner_counts {
	const struct jvm *jvm;
	struct references references;
	struct static_fields fields;
	struct class_search *search; /* NULL until the JVM's objects can be read */
	bool has_seen_all;	     /* in the last search */
	int64_t searched_changes;    /* count_class_changes() then */
	int64_t search_due_ns;

	struct static_number bytes;
	struct static_number count;
	struct static_number limit;
	ARRAY(struct netty_copy) netty;
};

struct owner_counts *owner_counts_open(const struct jvm *jvm)
{
	struct owner_counts *counts = malloc(sizeof(*counts));

	if (counts)
		*counts = (struct owner_counts){ jvm };
	return counts;
}

void owner_counts_close(struct owner_counts *counts)
{
	if (!counts)
		return;
	class_search_close(counts->search);
	free(counts->netty.items);
	free(counts);
}

static void add_netty(struct owner_counts *counts, const struct found_class *class)
{
	for (size_t i = 0; i < counts->netty.count; i++)
		if (counts->netty.items[i].bytes.klass == class->klass)
			return;

	struct netty_copy copy = {
		class->loader_data,
		static_fields_find(&counts->fields, class->klass, "DIRECT_MEMORY_COUNTER", true),
		static_fields_find(&counts->fields, class->klass, "DIRECT_MEMORY_LIMIT", false),
	};

	if (copy.bytes.klass && counts->netty.count < MOST_NETTY_COPIES)
		(void)ARRAY_PUSH(&counts->netty, copy);
}

/* Shading changes the start of Netty's package, and may replace "io.netty" too. */
static void take_class(void *context, const struct found_class *class)
{
	struct owner_counts *counts = context;
	const struct static_fields *fields = &counts->fields;

	if (!strcmp(class->name, "java.nio.Bits")) {
		counts->bytes = static_fields_find(fields, class->klass,
						   "TOTAL_CAPACITY|totalCapacity", true);
		counts->count = static_fields_find(fields, class->klass, "COUNT|count", true);
	} else if (!strcmp(class->name, counts->jvm->identity.jdk > 8 ? "jdk.internal.misc.VM"
								      : "sun.misc.VM")) {
		counts->limit = static_fields_find(fields, class->klass, "directMemory", false);
	} else if (text_ends(class->name, ".util.internal.PlatformDependent")) {
		add_netty(counts, class);
	}
}

/* Rises whenever a class is loaded or unloaded. UNKNOWN without performance counters. */
static int64_t count_class_changes(const struct jvm *jvm)
{
	static const char *const names[] = { "java.cls.loadedClasses",
					     "java.cls.sharedLoadedClasses" };
	int64_t sum = jvm_unloaded_classes(jvm);

	for (size_t i = 0; i < COUNT(names); i++)
		sum = known_sum(sum,
				memory_number(jvm->memory,
					      perfdata_address(&jvm->perfdata, names[i]), WORD));
	return sum;
}

/* Another loader may get its addresses, as when an application is deployed again. */
static void drop_netty(struct owner_counts *counts, size_t index)
{
	counts->netty.items[index] = counts->netty.items[--counts->netty.count];
	counts->searched_changes = UNKNOWN;
	class_search_restart(counts->search);
}

static void search_if_due(struct owner_counts *counts)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (now_ns < counts->search_due_ns)
		return;

	int64_t changes = count_class_changes(counts->jvm);

	if (counts->has_seen_all && known(changes) && changes == counts->searched_changes)
		return;

	int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	counts->searched_changes = changes;
	counts->has_seen_all = class_search_all(counts->search);
	counts->search_due_ns =
		now_ns + min64((clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * WAIT_FOR_COST,
			       LONGEST_WAIT_NS);
	for (size_t i = counts->netty.count; i--;)
		if (!class_search_has_loader(counts->search, counts->netty.items[i].loader_data))
			drop_netty(counts, i);
}

/* Until java.nio.Bits has been initialized, there is no direct buffer. */
static int64_t read_count(struct owner_counts *counts, struct static_number *number)
{
	int64_t value;

	return static_fields_read(&counts->fields, number, &value) == STATIC_NULL ? 0 : value;
}

static void read_direct(struct owner_counts *counts, struct direct_memory *direct)
{
	bool is_searched = counts->bytes.klass || class_search_boot(counts->search);

	if (counts->limit.klass)
		static_fields_read(&counts->fields, &counts->limit, &direct->limit);
	if (counts->bytes.klass) {
		direct->bytes = read_count(counts, &counts->bytes);
		direct->count = read_count(counts, &counts->count);
	} else if (is_searched && counts->limit.klass) {
		direct->bytes = direct->count = 0;
	}
}

static void read_netty(struct owner_counts *counts, struct netty_memory *netty)
{
	bool is_whole = true;

	for (size_t i = 0; i < counts->netty.count; i++) {
		struct netty_copy *copy = &counts->netty.items[i];
		int64_t bytes;
		int64_t limit;
		enum static_result result =
			static_fields_read(&counts->fields, &copy->bytes, &bytes);

		if (result == STATIC_NULL)
			continue;
		is_whole &= known(bytes);
		if (!known(bytes))
			continue;
		add_known(&netty->bytes, bytes);
		static_fields_read(&counts->fields, &copy->limit, &limit);
		if (limit > 0 &&
		    (!known(netty->limit) ||
		     percentage(bytes, limit) > percentage(netty->limited_bytes, netty->limit))) {
			netty->limited_bytes = bytes;
			netty->limit = limit;
		}
	}
	if (!is_whole)
		*netty = NATIVE_OWNERS_UNKNOWN.netty;
	if (counts->netty.count || counts->has_seen_all)
		netty->copies = (int64_t)counts->netty.count;
}

static bool prepare(struct owner_counts *counts)
{
	const struct jvm *jvm = counts->jvm;

	if (jvm->depth == DEPTH_PERFDATA || jvm->left_out.text[0] ||
	    !references_init(&counts->references, jvm))
		return false;
	static_fields_init(&counts->fields, &counts->references);
	counts->search = class_search_open(&counts->references, take_class, counts);
	return counts->search;
}

void owner_counts_read(struct owner_counts *counts, struct native_owners *owners)
{
	owners->direct = NATIVE_OWNERS_UNKNOWN.direct;
	owners->netty = NATIVE_OWNERS_UNKNOWN.netty;
	if (!counts->search && !prepare(counts))
		return;
	search_if_due(counts);
	read_direct(counts, &owners->direct);
	read_netty(counts, &owners->netty);
}

void owner_counts_read_whole(struct owner_counts *counts, struct native_owners *owners)
{
	int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;

	counts->search_due_ns = 0;
	for (bool was_moving = true; was_moving && clock_ns(CLOCK_MONOTONIC) < until_ns;) {
		counts->fields.met_moving = false;
		owner_counts_read(counts, owners);
		was_moving = counts->fields.met_moving;
		if (was_moving)
			usleep(RETRY_NS / MICROSECOND);
	}
}
