// SPDX-License-Identifier: MIT
#include "user/tracer/class_table.h"

#include <string.h>

#include "user/tracer/class_entries.h"

#define TRIES 3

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
	if (!table->loaders.has_mirror_handles)
		read_mirrors(table);
	return class_loaders_each_handle(&table->loaders, take_handle, table);
}

static int refresh_once(struct class_table *table)
{
	table->held.count = 0;
	return class_loaders_refresh(&table->loaders, class_entries_drop, table)
		       ?: class_entries_update(table) ?: locate_classes(table);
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
