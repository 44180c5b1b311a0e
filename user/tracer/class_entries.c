// SPDX-License-Identifier: MIT
/* Adds the classes that a JVM loads to a class table, and drops those that it unloads. */
#include "user/tracer/class_entries.h"

#include <string.h>

#define MOST_CLASSES (1 << 21)
#define MOST_UNFINISHED 4096
#define MOST_PASSES 256

/* Dropping classes */

static void drop_class(struct class_table *table, struct class_entry *entry)
{
	struct java_class *class = class_of(table, entry);

	address_map_remove(&table->by_klass, &entry->layout.klass);
	address_map_remove(&table->by_mirror_handle, &entry->mirror_handle);
	address_map_remove(&table->by_references_handle, &entry->references_handle);
	entry->owner = NULL;
	class->mirror = class->klass = class->loader = 0;
	class->is_permanent = false;
}

void class_entries_drop(void *table, struct loader_data *data)
{
	for (struct class_entry *entry = data->newest; entry; entry = entry->older)
		drop_class(table, entry);
	data->oldest = data->newest = NULL;
	data->lifetime = LIFETIME_UNKNOWN;
	data->unfinished.count = data->chunks.count = 0;
}

static bool is_same(const struct class_table *table, const struct class_entry *entry,
		    const struct klass_header *header)
{
	return entry->owner && entry->owner->address == header->loader_data &&
	       !memcmp(&entry->identity, &header->identity, sizeof(entry->identity)) &&
	       (!table->loaders.has_mirror_handles || entry->mirror_handle == header->mirror);
}

/* A loader may have been unloaded, and its address used again. Its first class tells. */
static void drop_replaced_loaders(struct class_table *table)
{
	for (size_t next = 0; next < table->loaders.list.count;) {
		struct loader_data *batch[CLASS_BATCH];
		struct klass_header headers[CLASS_BATCH];
		uint64_t klasses[CLASS_BATCH];
		size_t count = 0;

		for (; next < table->loaders.list.count && count < CLASS_BATCH; next++) {
			struct loader_data *data = batch[count] = table->loaders.list.items[next];

			if (data->oldest && data->lifetime != LIFETIME_PERMANENT)
				klasses[count++] = data->oldest->layout.klass;
			else if (!data->oldest)
				data->chunks.count = 0;
		}
		class_reader_headers(table->builder.reader, klasses, count, headers);
		for (size_t i = 0; i < count; i++)
			if (!is_same(table, batch[i]->oldest, &headers[i]))
				class_entries_drop(table, batch[i]);
	}
}

/* Finding classes */

static int note_unfinished(struct class_table *table, struct loader_data *data, uint64_t klass)
{
	for (size_t i = 0; i < data->unfinished.count; i++)
		if (data->unfinished.items[i] == klass)
			return 0;
	if (data->unfinished.count == MOST_UNFINISHED) {
		table->unread++;
		return 0;
	}
	if (!ARRAY_RESERVE(&data->unfinished, data->unfinished.count + 1))
		return -ENOMEM;
	data->unfinished.items[data->unfinished.count++] = klass;
	return 0;
}

static int note_found(struct class_table *table, const struct klass_header *header,
		      struct loader_data *data)
{
	/* A class joins its loader's list before it has fields, and gets its mirror after. */
	if (data && !(header->mirror && header->loader_data))
		return note_unfinished(table, data, header->address);
	if (!ARRAY_RESERVE(&table->found, table->found.count + 1))
		return -ENOMEM;
	table->found.items[table->found.count++] = (struct found_class){ *header, data };
	return 0;
}

static bool read_header(const struct class_table *table, const struct loader_data *data,
			uint64_t klass, struct klass_header *header)
{
	return class_reader_header(table->builder.reader, klass, header) &&
	       (!header->loader_data || header->loader_data == data->address);
}

/* A loader's list starts with its newest class, so the walk ends at the first known one. */
static int walk_classes(struct class_table *table, struct loader_data *data, size_t *budget)
{
	size_t first = table->found.count;
	struct klass_header header;
	int error = 0;

	if (data->newest && data->newest->layout.klass == data->newest_class)
		return 0;
	for (uint64_t klass = data->newest_class, behind = 0, steps = 1; klass && !error;
	     klass = header.next, steps++) {
		const struct class_entry *entry = find_entry(table, klass);

		if (!*budget || klass == behind || !read_header(table, data, klass, &header)) {
			table->unread++;
			table->found.count = first;
			break;
		}
		if (entry && is_same(table, entry, &header))
			break;
		/* Brent's way to find a cycle. */
		behind = steps & (steps - 1) ? behind : klass;
		--*budget;
		error = note_found(table, &header, data);
	}
	return error;
}

static int find_classes(struct class_table *table)
{
	size_t budget = MOST_CLASSES - min64((int64_t)table->entries.count, MOST_CLASSES);
	struct page_cache cache;
	int error = 0;

	memory_cache_begin(table->jvm->memory, &cache);
	for (size_t i = 0; i < table->loaders.list.count && !error; i++) {
		struct loader_data *data = table->loaders.list.items[i];
		size_t unfinished = data->unfinished.count;

		data->unfinished.count = 0;
		for (size_t j = 0; j < unfinished && !error; j++) {
			struct klass_header header;

			if (read_header(table, data, data->unfinished.items[j], &header))
				error = note_found(table, &header, data);
		}
		error = error ?: walk_classes(table, data, &budget);
	}
	return memory_cache_end(table->jvm->memory) ? error : -ESRCH;
}

/* Adding classes */

static int give_owner(struct class_table *table, struct class_entry *entry,
		      const struct found_class *found, const struct class_description *description)
{
	struct loader_data *owner = found->owner;

	if (!owner)
		return 0;
	entry->owner = owner;
	entry->older = owner->newest;
	owner->newest = entry;
	owner->oldest = owner->oldest ?: entry;
	entry->mirror_handle = table->loaders.has_mirror_handles ? found->header.mirror : 0;
	entry->references_handle = description->resolved_references;
	return address_map_put(&table->by_mirror_handle, &entry->mirror_handle) &&
			       address_map_put(&table->by_references_handle,
					       &entry->references_handle)
		       ? 0
		       : -ENOMEM;
}

/* Only those of other loaders matter: a loader keeps all its own classes. */
static int add_interfaces(struct class_table *table, const struct class_entry *entry,
			  const struct class_description *description)
{
	for (size_t i = 0; i < description->interface_count; i++) {
		const struct class_entry *interface = find_entry(table, description->interfaces[i]);

		if (!entry->owner ||
		    (interface && (interface->owner == entry->owner || !interface->owner ||
				   is_boot(table, interface->owner))))
			continue;
		if (!ARRAY_RESERVE(&table->implementations, table->implementations.count + 1))
			return -ENOMEM;
		table->implementations.items[table->implementations.count++] =
			(struct implementation){ entry, description->interfaces[i] };
	}
	return 0;
}

/* -EAGAIN: its superclass has to be added first. -EINVAL: it cannot be read. */
static int add_class(struct class_table *table, const struct found_class *found,
		     const struct class_description *description)
{
	const struct klass_header *header = &found->header;
	const struct class_layout *super = class_table_find(table, header->identity.super);
	struct class_entry *entry = find_entry(table, header->address);

	if (entry && (!found->owner || is_same(table, entry, header)))
		return 0;
	if (!description->is_read)
		return -EINVAL;
	/* An archived class that has been loaded since. */
	if (entry && !entry->owner)
		return give_owner(table, entry, found, description);
	if (header->identity.super && !super)
		return -EAGAIN;
	if (entry)
		drop_class(table, entry);
	entry = class_reader_allocate(table->builder.reader, sizeof(*entry));
	if (!entry || !ARRAY_RESERVE(&table->entries, table->entries.count + 1))
		return -ENOMEM;

	int error = class_layouts_add(&table->builder, header, description, super, &entry->layout);

	if (error)
		return error;
	entry->identity = header->identity;
	class_of(table, entry)->klass = header->address;
	/* That of an archived class, which has no handle. */
	class_of(table, entry)->mirror = found->owner ? 0 : header->mirror;
	table->entries.items[table->entries.count++] = entry;
	if (!address_map_put(&table->by_klass, &entry->layout.klass))
		return -ENOMEM;
	return give_owner(table, entry, found, description)
		       ?: add_interfaces(table, entry, description);
}

static int give_up_on(struct class_table *table, const struct found_class *found)
{
	table->unread++;
	return found->owner ? note_unfinished(table, found->owner, found->header.address) : 0;
}

/* Leaves in `found` those that wait for their superclass. */
static int add_found_once(struct class_table *table)
{
	struct found_class *found = table->found.items;
	size_t waiting = table->found.count;
	int error = 0;

	/* From the last, which is the oldest class of the oldest loader. */
	for (size_t left = table->found.count, count; left && !error; left -= count) {
		struct class_description descriptions[CLASS_BATCH];
		struct klass_header headers[CLASS_BATCH];

		count = min64(CLASS_BATCH, (int64_t)left);
		for (size_t i = 0; i < count; i++)
			headers[i] = found[left - 1 - i].header;
		error = class_reader_describe(table->builder.reader, headers, count, descriptions);
		for (size_t i = 0; i < count && !error; i++) {
			const struct found_class *class = &found[left - 1 - i];

			error = add_class(table, class, &descriptions[i]);
			if (error == -EAGAIN)
				found[--waiting] = *class;
			if (error == -EAGAIN || error == -EINVAL)
				error = error == -EINVAL ? give_up_on(table, class) : 0;
		}
	}
	table->found.count -= waiting;
	memmove(found, found + waiting, table->found.count * sizeof(*found));
	return error;
}

static int add_found(struct class_table *table)
{
	size_t before = SIZE_MAX;
	int error = 0;

	for (int pass = 0;
	     pass < MOST_PASSES && table->found.count && table->found.count < before && !error;
	     pass++) {
		before = table->found.count;
		error = add_found_once(table);
	}
	for (size_t i = 0; i < table->found.count && !error; i++)
		error = give_up_on(table, &table->found.items[i]);
	free(table->found.items);
	memset(&table->found, 0, sizeof(table->found));
	class_reader_forget_symbols(table->builder.reader);
	if (!error && (!table->builder.mirrors ||
		       table->klass_offset + WORD >
			       class_table_class(table, table->builder.mirrors)->base_bytes))
		return -ENOTSUP;
	for (; table->placed < table->entries.count && !error; table->placed++) {
		struct class_entry *entry = table->entries.items[table->placed];

		error = class_layouts_place_statics(&table->builder, entry->identity.static_words,
						    &entry->layout);
	}
	return error;
}

int class_entries_update(struct class_table *table)
{
	table->unread = 0;
	table->found.count = 0;
	drop_replaced_loaders(table);
	return find_classes(table) ?: add_found(table);
}

int class_table_add_archived(struct class_table *table, const uint64_t *objects, size_t count)
{
	const struct references *references = table->references;
	int error = 0;

	for (size_t first = 0; first < count && !error; first += GATHERED) {
		size_t batch = min64(GATHERED, (int64_t)(count - first));
		uint64_t heads[GATHERED][2];
		uint64_t klasses[GATHERED];

		memory_gather(table->jvm->memory, objects + first, 0, sizeof(*heads), *heads,
			      batch);
		for (size_t i = 0; i < batch; i++)
			klasses[i] = objects_class(&references->objects, (char *)heads[i]) ==
						     table->builder.mirrors->klass
					     ? objects[first + i]
					     : 0;
		memory_gather(table->jvm->memory, klasses, table->klass_offset, WORD, klasses,
			      batch);
		for (size_t i = 0; i < batch && !error; i++) {
			struct class_entry *entry = find_entry(table, klasses[i]);
			struct klass_header header;

			if (entry && !entry->owner)
				class_of(table, entry)->mirror = objects[first + i];
			if (entry || !klasses[i] || table->entries.count >= MOST_CLASSES ||
			    !class_reader_header(table->builder.reader, klasses[i], &header))
				continue;
			header.mirror = objects[first + i];
			error = note_found(table, &header, NULL);
		}
	}
	return table->found.count ? add_found(table) ?: error : error;
}
