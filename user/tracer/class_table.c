// SPDX-License-Identifier: MIT
#include "user/tracer/class_table.h"

#include <string.h>

#include "user/tracer/class_layouts.h"
#include "user/tracer/class_loaders.h"

#define MOST_CLASSES (1 << 21)
#define MOST_UNFINISHED 4096
#define MOST_PASSES 256
#define GATHERED 256
#define TRIES 3

struct class_entry {
	struct class_layout layout;
	struct klass_identity identity;
	struct loader_data *owner; /* NULL while it is only archived, and once it is unloaded */
	struct class_entry *older; /* of the same owner */
	uint64_t mirror_handle;
	uint64_t references_handle;
	uint64_t references; /* the array of what its constant pool has resolved */
};

/* A class that is not in the table yet. */
struct found_class {
	struct klass_header header;
	struct loader_data *owner;
};

struct held_object {
	const struct loader_data *holder;
	uint64_t address;
};

/* A class, and an interface that it implements. */
struct implementation {
	const struct class_entry *entry;
	uint64_t interface;
};

struct class_table {
	struct address_map by_klass;
	struct address_map by_mirror_handle;
	struct address_map by_references_handle;
	const struct references *references;
	const struct jvm *jvm;
	struct java_classes *classes;
	struct layout_builder builder;
	struct class_loaders loaders;
	int64_t klass_offset; /* in a mirror */
	bool unloads;
	ARRAY(struct class_entry *) entries;
	size_t placed; /* the entries whose statics have been placed */
	ARRAY(struct found_class) found;
	ARRAY(struct held_object) held; /* by the handles that are no class's own */
	ARRAY(struct implementation) implementations;
	int64_t unread;
};

static struct class_entry *find_entry(const struct class_table *table, uint64_t klass)
{
	return RECORD_OF(address_map_find(&table->by_klass, klass), struct class_entry,
			 layout.klass);
}

static struct java_class *class_of(const struct class_table *table, const struct class_entry *entry)
{
	return &table->classes->list.items[entry->layout.index];
}

static bool is_boot(const struct class_table *table, const struct loader_data *data)
{
	return data == table->loaders.list.items[table->loaders.list.count - 1];
}

const struct class_layout *class_table_find(const struct class_table *table, uint64_t klass)
{
	return RECORD_OF(address_map_find(&table->by_klass, klass), struct class_layout, klass);
}

const struct java_class *class_table_class(const struct class_table *table,
					   const struct class_layout *layout)
{
	return &table->classes->list.items[layout->index];
}

const struct class_layout *class_table_mirrored(const struct class_table *table, const char *mirror)
{
	uint64_t klass;

	memcpy(&klass, mirror + table->klass_offset, sizeof(klass));
	return class_table_find(table, klass);
}

static bool is_null(const struct references *references, const char *field)
{
	uint64_t reference = 0;

	memcpy(&reference, field, references->size);
	return !references_decode(references, reference, references->size);
}

const struct reference_map *class_table_of_reference(const struct class_table *table,
						     const struct class_layout *layout,
						     const char *object)
{
	/* A FinalReference keeps its referent, and is marked as inactive in `next`. */
	return is_null(table->references, object + layout->inactive->referent_offset) ||
			       !is_null(table->references, object + layout->inactive->next_offset)
		       ? &layout->inactive->fields
		       : &layout->fields;
}

/* Dropping classes */

static void drop_class(struct class_table *table, struct class_entry *entry)
{
	struct java_class *class = class_of(table, entry);

	address_map_remove(&table->by_klass, &entry->layout.klass);
	address_map_remove(&table->by_mirror_handle, &entry->mirror_handle);
	address_map_remove(&table->by_references_handle, &entry->references_handle);
	entry->owner = NULL;
	class->mirror = class->loader = 0;
	class->is_permanent = false;
}

static void drop_classes(void *table, struct loader_data *data)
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
	       (!table->loaders.has_handles || entry->mirror_handle == header->mirror);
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
				drop_classes(table, batch[i]);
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
	entry->mirror_handle = table->loaders.has_handles ? found->header.mirror : 0;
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

/* Where the mirrors and loaders are */

static int take_handle(void *context, struct loader_data *data, uint64_t handle, uint64_t object)
{
	struct class_table *table = context;
	struct class_entry *entry = RECORD_OF(address_map_find(&table->by_mirror_handle, handle),
					      struct class_entry, mirror_handle);

	if (entry) {
		class_of(table, entry)->mirror = object;
		return 0;
	}
	entry = RECORD_OF(address_map_find(&table->by_references_handle, handle),
			  struct class_entry, references_handle);
	if (entry) {
		entry->references = object;
		return 0;
	}
	if (!ARRAY_RESERVE(&table->held, table->held.count + 1))
		return -ENOMEM;
	table->held.items[table->held.count++] = (struct held_object){ data, object };
	return 0;
}

/* Before JDK 10 a Klass holds its mirror itself. */
static void read_mirrors(struct class_table *table)
{
	int64_t offset = vmstructs_find(&table->jvm->vmstructs, "Klass::_java_mirror");

	for (size_t first = 0; first < table->entries.count; first += GATHERED) {
		struct class_entry **batch = table->entries.items + first;
		size_t count = min64(GATHERED, (int64_t)(table->entries.count - first));
		uint64_t mirrors[GATHERED];

		for (size_t i = 0; i < count; i++)
			mirrors[i] = batch[i]->owner ? batch[i]->layout.klass : 0;
		memory_gather(table->jvm->memory, mirrors, offset, WORD, mirrors, count);
		for (size_t i = 0; i < count; i++)
			class_of(table, batch[i])->mirror = mirrors[i];
	}
}

static bool is_built_in(const char *loader)
{
	static const char *const names[] = {
		"jdk.internal.loader.ClassLoaders$AppClassLoader",
		"jdk.internal.loader.ClassLoaders$PlatformClassLoader",
		"sun.misc.Launcher$AppClassLoader",
		"sun.misc.Launcher$ExtClassLoader",
	};

	for (size_t i = 0; i < COUNT(names); i++)
		if (!strcmp(loader, names[i]))
			return true;
	return false;
}

/* It stays unknown while no class loader is at that address, as when a collection is moving it. */
static void learn_lifetime(const struct class_table *table, struct loader_data *data)
{
	if (!table->unloads || is_boot(table, data) || data->is_of_one_class) {
		data->lifetime = table->unloads && data->is_of_one_class ? LIFETIME_UNLOADABLE
									 : LIFETIME_PERMANENT;
		return;
	}

	const struct class_layout *layout =
		class_table_find(table, references_class(table->references, data->loader));
	const struct java_class *class = layout ? class_table_class(table, layout) : NULL;

	if (class && class->fields.count &&
	    !strcmp(table->classes->list.items[class->fields.items->declarer].name,
		    "java.lang.ClassLoader"))
		data->lifetime =
			is_built_in(class->name) ? LIFETIME_PERMANENT : LIFETIME_UNLOADABLE;
}

static void learn_lifetimes(const struct class_table *table)
{
	for (size_t i = 0; i < table->loaders.list.count; i++)
		if (table->loaders.list.items[i]->lifetime == LIFETIME_UNKNOWN)
			learn_lifetime(table, table->loaders.list.items[i]);
}

static int locate_classes(struct class_table *table)
{
	learn_lifetimes(table);
	for (size_t i = 0; i < table->entries.count; i++) {
		struct class_entry *entry = table->entries.items[i];
		struct java_class *class = class_of(table, entry);

		if (!entry->owner)
			continue;
		class->mirror = entry->references = 0;
		class->loader = entry->owner->loader;
		class->is_permanent = entry->owner->lifetime == LIFETIME_PERMANENT;
	}
	if (!table->loaders.has_handles)
		read_mirrors(table);
	table->held.count = 0;
	return class_loaders_each_handle(&table->loaders, take_handle, table);
}

static int refresh_once(struct class_table *table)
{
	int error = class_loaders_refresh(&table->loaders, drop_classes, table);

	if (error)
		return error;
	table->unread = 0;
	table->found.count = 0;
	drop_replaced_loaders(table);
	return find_classes(table) ?: add_found(table) ?: locate_classes(table);
}

int64_t class_table_unread(const struct class_table *table)
{
	return table->unread + table->loaders.unread + table->builder.mismatches;
}

static int explain(const struct jvm *jvm, int error, struct fault *fault)
{
	if (error == -ENOMEM)
		return fail(fault, ENOMEM, "out of memory for the classes of JVM %s", jvm->name);
	if (error == -ESRCH || (jvm->memory->is_gone && jvm->memory->is_gone(jvm->memory)))
		return fail(fault, ESRCH, "JVM %s has ended", jvm->name);
	if (error == -EAGAIN)
		return fail(
			fault, EAGAIN,
			"cannot read the list of class loaders of JVM %s: it keeps changing, or "
			"is damaged",
			jvm->name);
	return fail(
		fault, -error,
		"cannot read the classes of JVM %s: their metadata is damaged, or of an unknown "
		"layout",
		jvm->name);
}

int class_table_refresh(struct class_table *table, struct fault *fault)
{
	int error = refresh_once(table);

	/* What could not be read may have been unloaded meanwhile. */
	for (int try = 1; try < TRIES && !error && table->unread + table->loaders.unread; try++)
		error = refresh_once(table);
	return error ? explain(table->jvm, error, fault) : 0;
}

int class_table_open(struct class_table **opened, struct references *references,
		     struct java_classes *classes, struct fault *fault)
{
	const struct jvm *jvm = references->objects.jvm;
	struct class_table *table = calloc(1, sizeof(*table));

	*opened = NULL;
	if (!table)
		return explain(jvm, -ENOMEM, fault);
	*table = (struct class_table){
		.references = references,
		.jvm = jvm,
		.classes = classes,
		.builder = { NULL, classes, references->size },
		.klass_offset = vmstructs_static_number(&jvm->vmstructs,
							"java_lang_Class::_klass_offset", 4),
		.unloads = flags_number(&jvm->flags, "ClassUnloading") != 0,
	};
	classes->alignment = references->objects.alignment;

	int error = class_reader_open(&table->builder.reader, jvm, classes);

	if (!error &&
	    (!class_loaders_init(&table->loaders, references) || !known(table->klass_offset)))
		error = -ENOTSUP;
	error = error ? explain(jvm, error, fault) : class_table_refresh(table, fault);
	if (error)
		class_table_close(table);
	else
		*opened = table;
	return error;
}

void class_table_close(struct class_table *table)
{
	if (!table)
		return;
	class_reader_close(table->builder.reader);
	class_loaders_free(&table->loaders);
	address_map_free(&table->by_klass);
	address_map_free(&table->by_mirror_handle);
	address_map_free(&table->by_references_handle);
	free(table->entries.items);
	free(table->found.items);
	free(table->held.items);
	free(table->implementations.items);
	free(table);
}

/* Roots */

/* The object whose life decides whether it is unloaded. */
static uint64_t holder_of(const struct class_table *table, const struct loader_data *data)
{
	if (!data->is_of_one_class)
		return data->loader;
	return data->oldest ? class_of(table, data->oldest)->mirror : 0;
}

static bool link_apart(struct roots *roots, uint64_t from, uint64_t to)
{
	return from == to || roots_link(roots, from, to);
}

static bool add_root(struct roots *roots, uint64_t address, enum root_kind kind)
{
	return roots_add(roots, (struct root){ address, kind, NO_THREAD, NO_FRAME });
}

/* To a superclass or an interface, unless it lives as long anyway. */
static bool link_supertype(const struct class_table *table, const struct class_entry *entry,
			   uint64_t klass, struct roots *roots)
{
	const struct class_entry *super = find_entry(table, klass);

	return !entry->owner || !super || super->owner == entry->owner ||
	       class_of(table, super)->is_permanent ||
	       roots_link(roots, class_of(table, entry)->mirror, class_of(table, super)->mirror);
}

static bool add_class_roots(const struct class_table *table, const struct class_entry *entry,
			    struct roots *roots)
{
	const struct java_class *class = class_of(table, entry);
	uint64_t holder = holder_of(table, entry->owner);

	if (!roots_link(roots, class->mirror, entry->references))
		return false;
	if (class->is_permanent)
		return add_root(roots, class->mirror, ROOT_CLASS);
	return link_apart(roots, holder, class->mirror) &&
	       link_apart(roots, class->mirror, holder) &&
	       (holder == class->loader || roots_link(roots, class->mirror, class->loader)) &&
	       link_supertype(table, entry, entry->identity.super, roots);
}

bool class_table_add_roots(const struct class_table *table, struct roots *roots)
{
	bool ok = true;

	for (size_t i = 0; i < table->entries.count && ok; i++)
		if (table->entries.items[i]->owner)
			ok = add_class_roots(table, table->entries.items[i], roots);
	for (size_t i = 0; i < table->implementations.count && ok; i++)
		ok = link_supertype(table, table->implementations.items[i].entry,
				    table->implementations.items[i].interface, roots);
	for (size_t i = 0; i < table->loaders.list.count && ok; i++)
		if (table->loaders.list.items[i]->lifetime == LIFETIME_PERMANENT)
			ok = add_root(roots, table->loaders.list.items[i]->loader, ROOT_VM);
	for (size_t i = 0; i < table->held.count && ok; i++) {
		const struct held_object *held = &table->held.items[i];

		ok = is_boot(table, held->holder)
			     ? add_root(roots, held->address, ROOT_VM)
			     : link_apart(roots, holder_of(table, held->holder), held->address);
	}
	return ok;
}
