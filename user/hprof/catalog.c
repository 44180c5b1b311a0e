// SPDX-License-Identifier: MIT
#include "user/hprof/catalog.h"

#include "model/text.h"
#include "user/hotspot/klass.h"

#define MOST_SUPERCLASSES 1024
/* Each class has a copy of the fields that it inherits. This bounds them by the size of the file.
 */
#define FREE_INHERITED_FIELDS (1 << 20)
#define INHERITED_FIELDS_PER_CLASS 128
#define REFERENCE_CLASS "java.lang.ref.Reference"

uint32_t hprof_boot_class(const struct java_classes *classes, const char *name)
{
	for (uint32_t i = 0; i < classes->list.count; i++)
		if (!classes->list.items[i].loader && !strcmp(classes->list.items[i].name, name))
			return i;
	return NO_CLASS;
}

const struct java_field *hprof_field(const struct java_classes *classes, uint32_t class,
				     const char *name)
{
	size_t count = class == NO_CLASS ? 0 : classes->list.items[class].fields.count;

	for (size_t i = 0; i < count && i < HPROF_MOST_CORE_FIELDS; i++)
		if (!strcmp(classes->list.items[class].fields.items[i].name, name))
			return &classes->list.items[class].fields.items[i];
	return NULL;
}

static void take_load(struct hprof_catalog *catalog, struct hprof_record *record)
{
	struct hprof_records *records = catalog->records;
	const uint8_t *at = hprof_records_take(records, record, 8 + 2 * records->id_bytes);

	if (!at)
		return;

	uint32_t serial = hprof_number(&at, 4);
	uint64_t id = hprof_number(&at, records->id_bytes);
	uint64_t name = hprof_number_at(at + 4, records->id_bytes);

	hprof_symbols_want(catalog->symbols, records, name);
	hprof_records_allocated(records, id_map_add(&catalog->names, id, name));
	hprof_records_allocated(records, id_map_add(&catalog->names_by_serial, serial, name));
}

static bool take_dump(struct hprof_catalog *catalog, const struct hprof_record *record)
{
	struct hprof_records *records = catalog->records;
	struct dumped_class *dumped = ARRAY_APPEND(&catalog->dumped);

	if (!dumped)
		return false;
	*dumped = (struct dumped_class){ records->class, catalog->fields.count,
					 record->position.offset, NO_CLASS };
	for (size_t i = 0; i < records->fields.count; i++) {
		struct hprof_field *field = ARRAY_APPEND(&catalog->fields);

		if (!field)
			return false;
		*field = records->fields.items[i];
		hprof_symbols_want(catalog->symbols, records, field->name);
	}
	return id_map_add(&catalog->dumped_by_id, record->id, catalog->dumped.count - 1);
}

void hprof_catalog_take(struct hprof_catalog *catalog, struct hprof_record *record)
{
	if (record->tag == HPROF_LOAD_CLASS)
		take_load(catalog, record);
	else
		hprof_records_allocated(catalog->records, take_dump(catalog, record));
}

void hprof_catalog_spell(struct hprof_catalog *catalog, uint64_t name, char to[CLASS_NAME_BYTES])
{
	klass_spell_text(hprof_symbols_text(catalog->symbols, name, "?"), to, CLASS_NAME_BYTES);
}

static struct dumped_class *find_dumped(struct hprof_catalog *catalog, uint64_t id)
{
	const struct id_entry *entry = id_map_find(&catalog->dumped_by_id, id);

	return entry ? &catalog->dumped.items[entry->value] : NULL;
}

uint32_t hprof_catalog_find(struct hprof_catalog *catalog, uint64_t id)
{
	struct id_entry *cached =
		&catalog->cache[id * 0x9e3779b97f4a7c15 >> (64 - CATALOG_CACHE_BITS)];

	if (cached->id != id || !id) {
		const struct dumped_class *dumped = find_dumped(catalog, id);

		*cached = (struct id_entry){ id, dumped ? dumped->index : NO_CLASS };
	}
	return cached->value;
}

static const char *field_name(struct hprof_catalog *catalog, const struct hprof_field *field)
{
	return hprof_symbols_text(catalog->symbols, field->name, "?");
}

/* JDK 8 leaves the brackets off this one. */
const char *hprof_catalog_static_name(struct hprof_catalog *catalog,
				      const struct hprof_field *field)
{
	const char *name = field_name(catalog, field);

	return field->type == JAVA_REFERENCE && !strcmp(name, "init_lock") ? "<init_lock>" : name;
}

uint64_t hprof_catalog_static(struct hprof_catalog *catalog, const char *class, const char *name)
{
	const struct java_classes *classes = &catalog->graph->classes;
	uint32_t index = hprof_boot_class(classes, class);
	const struct dumped_class *dumped =
		index == NO_CLASS ? NULL : find_dumped(catalog, classes->list.items[index].mirror);

	for (size_t i = 0; dumped && i < dumped->record.static_count; i++) {
		const struct hprof_field *field = &catalog->fields.items[dumped->first_field + i];

		if (!strcmp(field_name(catalog, field), name))
			return field->value;
	}
	return 0;
}

/* A name in angle brackets is that of no Java field. Returns it without them. */
static char *copy_field_name(const char *name)
{
	return *name == '<' ? strndup(name + 1, strcspn(name + 1, ">")) : strdup(name);
}

static bool add_field(struct java_class *class, struct java_field field)
{
	if (!field.name || !ARRAY_RESERVE(&class->fields, class->fields.count + 1)) {
		free(field.name);
		return false;
	}
	class->fields.items[class->fields.count++] = field;
	return true;
}

/* In a record, a class's own fields come before the inherited ones. */
static bool define_fields(struct hprof_catalog *catalog, const struct dumped_class *dumped)
{
	struct java_class *classes = catalog->graph->classes.list.items;
	struct java_class *class = &classes[dumped->index];
	const struct java_class *super = class->super == NO_CLASS ? NULL : &classes[class->super];
	size_t first = dumped->first_field + dumped->record.static_count;
	size_t end = first + dumped->record.field_count;
	uint32_t id_bytes = catalog->records->id_bytes, own_bytes = 0, offset = 0;

	for (size_t i = first; i < end; i++)
		own_bytes += hprof_type_bytes(catalog->fields.items[i].type, id_bytes);
	for (size_t i = 0; super && i < super->fields.count; i++) {
		struct java_field field = super->fields.items[i];

		field.name = strdup(field.name);
		field.offset += own_bytes;
		if (!add_field(class, field))
			return false;
	}
	for (size_t i = first; i < end; i++) {
		const struct hprof_field *field = &catalog->fields.items[i];
		const char *name = field_name(catalog, field);

		if (strcmp(name, HPROF_HIDDEN_FIELD) != 0 &&
		    !add_field(class, (struct java_field){ copy_field_name(name), field->type,
							   offset, dumped->index, *name == '<' }))
			return false;
		offset += hprof_type_bytes(field->type, id_bytes);
	}
	catalog->formats.items[dumped->index].bytes =
		own_bytes + (super ? catalog->formats.items[class->super].bytes : 0);
	return true;
}

static bool is_declared(const struct java_classes *classes, const struct java_field *field,
			enum java_type type, const char *name, const char *declarer)
{
	const struct java_class *class = &classes->list.items[field->declarer];

	return field->type == type && !strcmp(field->name, name) && !class->loader &&
	       !strcmp(class->name, declarer);
}

static enum strength strength_of(const struct java_classes *classes, const struct java_class *class)
{
	static const char *const names[] = {
		[STRENGTH_SOFT] = "java.lang.ref.SoftReference",
		[STRENGTH_WEAK] = "java.lang.ref.WeakReference",
		[STRENGTH_FINAL] = "java.lang.ref.FinalReference",
		[STRENGTH_PHANTOM] = "java.lang.ref.PhantomReference",
	};

	for (size_t strength = STRENGTH_SOFT; strength < COUNT(names); strength++)
		if (!class->loader && !strcmp(class->name, names[strength]))
			return strength;
	return classes->list.items[class->super].strength;
}

static bool define_format(struct hprof_catalog *catalog, uint32_t index)
{
	struct java_classes *classes = &catalog->graph->classes;
	struct java_class *class = &classes->list.items[index];
	struct instance_format *format = &catalog->formats.items[index];

	for (uint32_t slot = 0; slot < class->fields.count; slot++) {
		const struct java_field *field = &class->fields.items[slot];

		if (is_declared(classes, field, JAVA_INT, "size", "jdk.internal.vm.StackChunk")) {
			class->kind = CLASS_STACK_CHUNK;
			format->stack_words = field->offset;
		} else if (is_declared(classes, field, JAVA_LONG, "eetop", "java.lang.Thread")) {
			format->java_thread = field->offset;
		} else if (field->declarer != index && is_declared(classes, field, JAVA_REFERENCE,
								   "referent", REFERENCE_CLASS)) {
			class->strength = strength_of(classes, class);
			class->referent = slot;
		}
		/* `discovered` is the collector's own list. */
		if (field->type != JAVA_REFERENCE ||
		    is_declared(classes, field, JAVA_REFERENCE, "discovered", REFERENCE_CLASS))
			continue;

		struct reference_place *place = ARRAY_APPEND(&format->references);

		if (!place)
			return false;
		*place = (struct reference_place){ field->offset, slot };
	}
	return true;
}

static enum java_type element_type_of(const char *name)
{
	for (enum java_type type = JAVA_BOOLEAN; type < JAVA_REFERENCE; type++)
		if (!strcmp(name, hprof_array_name(type)))
			return type;
	return JAVA_REFERENCE;
}

/* Returns its index, or NO_CLASS without memory. */
static uint32_t add_class(struct hprof_catalog *catalog, const char *name, uint32_t super)
{
	struct java_classes *classes = &catalog->graph->classes;
	struct instance_format *format = ARRAY_APPEND(&catalog->formats);

	if (!format)
		return NO_CLASS;
	*format = (struct instance_format){ .stack_words = UNKNOWN, .java_thread = UNKNOWN };

	struct java_class *class = ARRAY_APPEND(&classes->list);

	if (!class)
		return NO_CLASS;
	*class = (struct java_class){ .name = strdup(name), .super = super };
	if (text_ends(name, "[]")) {
		class->kind = CLASS_ARRAY;
		class->element_type = element_type_of(name);
	}
	return class->name ? classes->list.count - 1 : NO_CLASS;
}

static bool define(struct hprof_catalog *catalog, struct dumped_class *dumped, uint32_t super)
{
	char name[CLASS_NAME_BYTES];

	hprof_catalog_spell(catalog, id_map_get(&catalog->names, dumped->record.id, 0), name);
	dumped->index = add_class(catalog, name, super);
	if (dumped->index == NO_CLASS)
		return false;

	struct java_class *class = &catalog->graph->classes.list.items[dumped->index];

	class->mirror = dumped->record.id;
	class->loader = dumped->record.loader;
	return class->kind == CLASS_ARRAY ||
	       (define_fields(catalog, dumped) && define_format(catalog, dumped->index));
}

static const char *fault_of(struct hprof_catalog *catalog, const struct dumped_class *dumped,
			    const struct dumped_class *super)
{
	if (!hprof_is_address(dumped->record.id))
		return "a class's id is not an address";
	if (!dumped->record.super)
		return NULL;
	if (!super || super->index == NO_CLASS || super->depth == MOST_SUPERCLASSES)
		return "a class's superclass is missing, or it has too many";

	const struct java_class *class = &catalog->graph->classes.list.items[super->index];

	catalog->inheritable_fields -= class->fields.count;
	if (catalog->inheritable_fields < 0 ||
	    catalog->formats.items[super->index].bytes > HPROF_BLOCK_BYTES)
		return "classes inherit more fields than a JVM's do";
	return class->kind == CLASS_ARRAY ? "a class extends an array" : NULL;
}

static bool define_with_superclasses(struct hprof_catalog *catalog, struct dumped_class *dumped)
{
	struct dumped_class *chain[MOST_SUPERCLASSES];
	size_t depth = 0;

	for (; dumped && !dumped->is_tried && depth < COUNT(chain);
	     dumped = dumped->record.super ? find_dumped(catalog, dumped->record.super) : NULL) {
		dumped->is_tried = true;
		chain[depth++] = dumped;
	}
	for (const struct dumped_class *super = dumped; depth; super = dumped) {
		dumped = chain[--depth];

		const char *cause = fault_of(catalog, dumped, super);

		dumped->depth = super ? super->depth + 1 : 0;
		if (cause)
			hprof_records_damaged(catalog->records, dumped->offset, cause);
		else if (!define(catalog, dumped, super ? super->index : NO_CLASS))
			return false;
	}
	return true;
}

/* Some writers leave out the classes that no record names by its id. */
static bool find_or_add(struct hprof_catalog *catalog, const char *name, uint32_t *index)
{
	*index = hprof_boot_class(&catalog->graph->classes, name);
	if (*index == NO_CLASS)
		*index = add_class(catalog, name, NO_CLASS);
	return *index != NO_CLASS;
}

/* The JVM's own loaders never go. They are named in statics, which even a cut dump has. */
static void mark_permanent(struct hprof_catalog *catalog)
{
	struct java_classes *classes = &catalog->graph->classes;
	const uint64_t loaders[] = {
		0,
		hprof_catalog_static(catalog, "jdk.internal.loader.ClassLoaders", "APP_LOADER"),
		hprof_catalog_static(catalog, "jdk.internal.loader.ClassLoaders",
				     "PLATFORM_LOADER"),
		hprof_catalog_static(catalog, "java.lang.ClassLoader", "scl"),
		hprof_catalog_static(catalog, "sun.misc.Launcher$ExtClassLoader", "instance"),
	};

	for (size_t i = 0; i < classes->list.count; i++)
		for (size_t j = 0; j < COUNT(loaders); j++)
			classes->list.items[i].is_permanent |=
				classes->list.items[i].loader == loaders[j];
}

static bool define_statics(struct hprof_catalog *catalog, const struct dumped_class *dumped)
{
	struct java_class *class = &catalog->graph->classes.list.items[dumped->index];
	uint32_t offset = catalog->formats.items[catalog->mirror_class].bytes;

	for (size_t i = 0; i < dumped->record.static_count; i++) {
		const struct hprof_field *field = &catalog->fields.items[dumped->first_field + i];
		const char *name = hprof_catalog_static_name(catalog, field);

		if (*name == '<')
			continue;

		struct java_field *added = ARRAY_APPEND(&class->statics);

		if (!added)
			return false;
		*added = (struct java_field){ strdup(name), field->type, offset, dumped->index };
		if (!added->name)
			return false;
		offset += hprof_type_bytes(field->type, catalog->records->id_bytes);
	}
	return true;
}

int hprof_catalog_define(struct hprof_catalog *catalog)
{
	struct java_classes *classes = &catalog->graph->classes;

	catalog->inheritable_fields =
		FREE_INHERITED_FIELDS + INHERITED_FIELDS_PER_CLASS * (int64_t)catalog->dumped.count;
	for (size_t i = 0; i < catalog->dumped.count; i++)
		if (!define_with_superclasses(
			    catalog, find_dumped(catalog, catalog->dumped.items[i].record.id)))
			return -ENOMEM;
	for (enum java_type type = JAVA_BOOLEAN; type < JAVA_REFERENCE; type++)
		if (!find_or_add(catalog, hprof_array_name(type), &catalog->primitive_arrays[type]))
			return -ENOMEM;
	if (!find_or_add(catalog, "java.lang.Class", &catalog->mirror_class))
		return -ENOMEM;
	classes->list.items[catalog->mirror_class].kind = CLASS_MIRROR;
	for (size_t i = 0; i < catalog->dumped.count; i++)
		if (catalog->dumped.items[i].index != NO_CLASS &&
		    !define_statics(catalog, &catalog->dumped.items[i]))
			return -ENOMEM;
	mark_permanent(catalog);
	catalog->hidden_class = hprof_boot_class(classes, HPROF_HIDDEN_CLASS);
	if (catalog->hidden_class != NO_CLASS)
		classes->list.items[catalog->hidden_class].mirror = 0;
	return 0;
}

void hprof_catalog_free(struct hprof_catalog *catalog)
{
	for (size_t i = 0; i < catalog->formats.count; i++)
		free(catalog->formats.items[i].references.items);
	free(catalog->formats.items);
	free(catalog->names.entries.items);
	free(catalog->names_by_serial.entries.items);
	free(catalog->dumped.items);
	free(catalog->dumped_by_id.entries.items);
	free(catalog->fields.items);
}
