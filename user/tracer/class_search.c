// SPDX-License-Identifier: MIT
#include "user/tracer/class_search.h"

#include "model/graph/key_table.h"
#include "user/hotspot/klass.h"
#include "user/linux/pagemap.h"
#include "user/tracer/class_loaders.h"
#include "user/tracer/class_reader.h"

#define MOST_CLASSES (1 << 21)
#define LEAST_STATIC_WORDS 3
/* Among the newest of a list, a class without a mirror is still being defined, or has failed. */
#define MOST_UNFINISHED_DEPTH 64

struct class_search {
	const struct references *references;
	const struct jvm *jvm;
	struct class_reader *reader;
	void (*found)(void *context, const struct found_class *class);
	void *context;
	/* Two sets: the loaders, and the class at which the next search of each one's list ends. */
	struct key_table loaders;
	struct key_table ends;
	uint64_t boot;	       /* its ClassLoaderData */
	uint64_t boot_list_at; /* where that has its newest class */
	uint64_t boot_end;
};

struct pass {
	struct class_search *search;
	struct pagemap pages; /* open if the JVM has something in swap */
	struct page_cache cache;
	int64_t budget;
	bool is_whole;
};

struct class_search *
class_search_open(const struct references *references,
		  void (*found)(void *context, const struct found_class *class), void *context)
{
	struct class_search *search = malloc(sizeof(*search));

	if (!search)
		return NULL;
	*search =
		(struct class_search){ references, references->objects.jvm, NULL, found, context };
	if (!class_reader_open(&search->reader, search->jvm, NULL))
		return search;
	class_search_close(search);
	return NULL;
}

void class_search_close(struct class_search *search)
{
	if (!search)
		return;
	class_reader_close(search->reader);
	free(search->loaders.slots);
	free(search->ends.slots);
	free(search);
}

static void begin_pass(struct pass *pass, struct class_search *search)
{
	const struct process *process = &search->jvm->process;
	struct process_status status = { 0 };

	pass->search = search;
	pass->pages = (struct pagemap){ .pagemap = -1 };
	pass->budget = MOST_CLASSES;
	pass->is_whole = true;
	if (process->pid)
		process_status(process, &status);
	if (status.swapped > 0)
		pagemap_open(&pass->pages, process);
	memory_cache_begin(search->jvm->memory, &pass->cache);
}

static bool end_pass(struct pass *pass)
{
	pagemap_close(&pass->pages);
	return memory_cache_end(pass->search->jvm->memory) && pass->is_whole;
}

static bool is_swapped(const struct pass *pass, uint64_t address, size_t bytes)
{
	return pass->pages.pagemap >= 0 && pagemap_has_swapped(&pass->pages, address, bytes);
}

/* False if its name cannot be read. */
static bool examine(const struct pass *pass, const struct klass_header *header)
{
	const struct class_search *search = pass->search;
	int64_t empty_bytes = max64(2 * WORD, search->references->objects.alignment);
	char name[CLASS_NAME_BYTES];

	if (header->identity.layout <= 0 ||
	    round_down(header->identity.layout, WORD) > empty_bytes ||
	    header->identity.static_words < LEAST_STATIC_WORDS)
		return true;
	if (is_swapped(pass, header->identity.name, sizeof(name)))
		return false;
	klass_spell(&search->jvm->vmstructs, header->identity.name, name, sizeof(name));
	search->found(search->context,
		      &(struct found_class){ header->address, header->loader_data, name });
	return true;
}

static bool is_end(const struct class_search *search, uint64_t klass)
{
	return !klass || klass == search->boot_end ||
	       key_table_get(&search->ends, klass) != NO_VALUE;
}

/* Returns where the next search of this list is to end: 0 if it is to see all of it. */
static uint64_t search_list(struct pass *pass, uint64_t loader_data, uint64_t newest)
{
	const struct class_search *search = pass->search;
	int64_t klass_bytes = vmstructs_find(&search->jvm->vmstructs, "InstanceKlass");
	struct klass_header header = { .next = newest };
	uint64_t end = newest;

	for (int64_t depth = 0; !is_end(search, header.next); depth++) {
		if (pass->budget-- <= 0 || is_swapped(pass, header.next, klass_bytes) ||
		    !class_reader_header(search->reader, header.next, &header) ||
		    (header.loader_data && header.loader_data != loader_data) ||
		    (header.mirror && !examine(pass, &header))) {
			pass->is_whole = false;
			return 0;
		}
		if (!header.mirror && depth < MOST_UNFINISHED_DEPTH)
			end = header.next;
	}
	return end;
}

static bool search_lists(struct class_search *search, const struct class_loaders *loaders)
{
	struct key_table listed = { 0 };
	struct key_table ends = { 0 };
	struct pass pass;

	begin_pass(&pass, search);
	for (size_t i = 0; i < loaders->list.count; i++) {
		const struct loader_data *data = loaders->list.items[i];

		if (data->is_of_one_class)
			continue;

		uint64_t end = search_list(&pass, data->address, data->newest_class);

		if (key_table_put(&listed, data->address, 0) || key_table_put(&ends, end, 0))
			pass.is_whole = false;
		if (i + 1 == loaders->list.count) {
			search->boot = data->address;
			search->boot_list_at = data->address + loaders->at.classes;
			search->boot_end = end;
		}
	}
	free(search->loaders.slots);
	free(search->ends.slots);
	search->loaders = listed;
	search->ends = ends;
	return end_pass(&pass);
}

static void ignore_loader(void *context, struct loader_data *data)
{
	(void)context, (void)data;
}

/* The list of loaders is not kept: with one for each lambda, it may take megabytes. */
bool class_search_all(struct class_search *search)
{
	struct class_loaders loaders;
	bool is_whole = class_loaders_init(&loaders, search->references) &&
			!class_loaders_refresh(&loaders, ignore_loader, NULL) &&
			search_lists(search, &loaders);

	class_loaders_free(&loaders);
	return is_whole;
}

bool class_search_boot(struct class_search *search)
{
	uint64_t newest = memory_pointer(search->jvm->memory, search->boot_list_at);
	struct pass pass;

	if (is_end(search, newest))
		return newest;
	begin_pass(&pass, search);
	search->boot_end = search_list(&pass, search->boot, newest);
	return end_pass(&pass);
}

bool class_search_has_loader(const struct class_search *search, uint64_t loader_data)
{
	return key_table_get(&search->loaders, loader_data) != NO_VALUE;
}

void class_search_restart(struct class_search *search)
{
	free(search->ends.slots);
	search->ends = (struct key_table){ 0 };
}
