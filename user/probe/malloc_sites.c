// SPDX-License-Identifier: MIT
#include "user/probe/malloc_sites.h"

#include "model/text.h"
#include "user/elf/code.h"
#include "user/elf/imports.h"
#include "user/linux/mappings.h"

#define MOST_FUNCTIONS 24

struct function {
	const char *name;
	enum jgc_malloc_site kind;
	const char *demangled; /* or NULL */
};

/*
 * Those that free come first, and then the most needed, as a set holds only so many sites.
 * libstdc++'s new and delete call malloc and free, but jemalloc and tcmalloc have their own.
 */
static const struct function functions[JGC_MALLOC_SETS][MOST_FUNCTIONS] = {
	[JGC_MALLOC_SET] = { { "free", JGC_FREE },
			     { "_ZdlPv", JGC_FREE },
			     { "_ZdlPvm", JGC_FREE },
			     { "_ZdaPv", JGC_FREE },
			     { "_ZdaPvm", JGC_FREE },
			     { "malloc", JGC_MALLOC },
			     { "calloc", JGC_CALLOC },
			     { "realloc", JGC_REALLOC },
			     { "posix_memalign", JGC_POSIX_MEMALIGN },
			     { "aligned_alloc", JGC_MEMALIGN },
			     { "memalign", JGC_MEMALIGN },
			     { "_Znwm", JGC_MALLOC, "operator new" },
			     { "_Znam", JGC_MALLOC, "operator new[]" } },
	[JGC_MMAP_SET] = { { "mmap", JGC_MMAP },
			   { "mmap64", JGC_MMAP },
			   { "munmap", JGC_MUNMAP },
			   { "mremap", JGC_MREMAP } },
};

struct library_search {
	uint64_t address;
	struct mapping mapping;
};

static bool take_if_around(void *context, const struct vma *vma)
{
	struct library_search *search = context;

	if (search->address < vma->start || search->address >= vma->end)
		return true;
	search->mapping.start = vma->start;
	search->mapping.end = vma->end;
	TEXT_COPY(search->mapping.path, vma->path);
	return false;
}

/* The JVM has called both functions while it started, so the dynamic linker has bound them. */
static int open_library(struct malloc_sites *sites, const struct jvm *jvm, enum jgc_malloc_set set)
{
	const struct image *libjvm = &jvm->library.image;
	uint64_t slot = set == JGC_MALLOC_SET ? imports_find_slot(libjvm, "malloc")
					      : imports_find_slot(libjvm, "mmap64")
							?: imports_find_slot(libjvm, "mmap");
	struct library_search search = {
		slot ? memory_pointer(jvm->memory, slot + jvm->library.bias) : 0
	};

	mappings_each_vma(&jvm->process, take_if_around, &search);
	if (!search.mapping.start)
		return -ENOENT;
	sites->start = search.mapping.start;
	sites->end = search.mapping.end;

	int fd = mapping_open(&search.mapping, &jvm->process);

	return fd < 0 ? fd : image_open(&sites->image, fd);
}

struct symbol_search {
	const struct function *functions;
	uint64_t addresses[MOST_FUNCTIONS];
	bool is_glibc;
};

static void take_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
	struct symbol_search *search = context;

	search->is_glibc |= !strcmp(name, "gnu_get_libc_version");
	for (int i = 0; size && search->functions[i].name; i++)
		if (!strcmp(name, search->functions[i].name))
			search->addresses[i] = address;
}

/* Functions share code and have aliases, so a site may be there already. */
static bool add_site(struct malloc_sites *sites, uint64_t address, enum jgc_malloc_site kind,
		     bool is_emulated, const char *function)
{
	int64_t offset = image_code_offset(&sites->image, address);

	for (int i = 0; i < sites->count; i++)
		if ((int64_t)sites->offsets[i] == offset)
			return true;
	if (!known(offset) || sites->count == JGC_SITES)
		return false;
	sites->offsets[sites->count] = offset;
	sites->is_emulated[sites->count] = is_emulated;
	sites->functions[sites->count] = function;
	sites->kinds[sites->count++] = kind;
	return true;
}

/* Adds all of its sites or none. */
static void add_function(struct malloc_sites *sites, struct code *code, uint64_t address,
			 const struct function *function)
{
	struct code_exit exits[JGC_SITES];
	bool has_result = function->kind != JGC_FREE && function->kind != JGC_MUNMAP;
	int count = has_result ? code_find_exits(code, address, exits, JGC_SITES) : 0;
	uint64_t emulated =
		code_find_emulated_entry(code, address, function->kind == JGC_FREE ? 1 : 4);
	int before = sites->count;
	const char *name = function->demangled ?: function->name;
	bool fits = (count > 0 || !has_result) &&
		    add_site(sites, emulated ?: address, function->kind, emulated, name);

	for (int i = 0; fits && i < count; i++)
		fits = add_site(sites, exits[i].address,
				exits[i].is_jump ? JGC_RETURN_ARGUMENT : JGC_RETURN,
				exits[i].is_jump, name);
	if (!fits) {
		sites->count = before;
		TEXT_ADD(sites->unprobed, "%s%s", sites->unprobed[0] ? ", " : "", name);
	}
}

static void add_functions(struct malloc_sites *sites, const struct symbol_search *search)
{
	struct code code;
	bool is_read =
		code_read(&code, &sites->image, search->addresses[0] ?: search->addresses[1]);

	for (int i = 0; is_read && search->functions[i].name; i++)
		if (search->addresses[i])
			add_function(sites, &code, search->addresses[i], &search->functions[i]);
	code_free(&code);
}

int malloc_sites_find(struct malloc_sites *sites, const struct jvm *jvm, enum jgc_malloc_set set,
		      struct fault *fault)
{
	const char *name = set == JGC_MALLOC_SET ? "malloc" : "mmap";
	struct symbol_search search = { functions[set] };

	*sites = (struct malloc_sites){ .image.fd = -1 };

	int error = open_library(sites, jvm, set)
			    ?: image_each_symbol(&sites->image, ".dynsym", take_symbol, &search);

	if (error)
		return fail(fault, -error, "cannot read the library that has JVM %d's %s: %s",
			    jvm->process.pid, name, strerror(-error));
	sites->is_glibc = search.is_glibc;
	add_functions(sites, &search);
	while (sites->frees < sites->count && sites->kinds[sites->frees] == JGC_FREE)
		sites->frees++;
	if (!memchr(sites->kinds, JGC_RETURN, sites->count))
		return fail(fault, ENOTSUP, "cannot find where %s returns in JVM %d", name,
			    jvm->process.pid);
	return 0;
}

void malloc_sites_close(struct malloc_sites *sites)
{
	image_close(&sites->image);
}
