// SPDX-License-Identifier: MIT
#include "user/unwind/native_symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/array.h"
#include "user/elf/demangle.h"
#include "user/elf/image.h"
#include "user/linux/mappings.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define MOST_MANGLED_BYTES 1024
#define MOST_FILES 2048

struct function {
	uint64_t address;
	uint64_t size;
	char *name;
	bool is_named; /* a trace may point to its name, which must stay from then on */
};

/* One executable mapping. Its symbols and rules are read when they are first needed. */
struct native_file {
	struct native_file *next;
	struct native_symbols *owner;
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	bool is_read;
	bool is_cfi_read;
	struct cfi *cfi;
	uint64_t bias;
	ARRAY(struct function) functions;
	char label[80];
	char path[];
};

static struct native_file *file_at(const struct native_symbols *natives, uint64_t pc)
{
	struct native_file *file = natives->files;

	while (file && (pc < file->start || pc >= file->end))
		file = file->next;
	return file;
}

static bool add_if_executable(void *context, const struct vma *vma)
{
	struct native_symbols *natives = context;
	const char *path = vma->path;

	if (!*path || vma->permissions[2] != 'x' || file_at(natives, vma->start))
		return true;

	struct native_file *file = natives->file_count < MOST_FILES
					   ? calloc(1, sizeof(*file) + strlen(path) + 1)
					   : NULL;

	if (!file)
		return false;
	natives->file_count++;
	*file = (struct native_file){ natives->files, natives, vma->start, vma->end,
				      vma->file_offset };
	memcpy(file->path, path, strlen(path) + 1);
	snprintf(file->label, sizeof(file->label), *path == '[' ? "%s" : "[%s]", basename(path));
	natives->files = file;
	return true;
}

static void take_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
	struct native_file *file = context;

	address += file->bias;
	file->owner->bytes +=
		(int64_t)(sizeof(struct function) + strnlen(name, MOST_MANGLED_BYTES));
	if (!size || address < file->start || address >= file->end ||
	    file->owner->bytes > MOST_SYMBOL_BYTES)
		return;

	char *copy = strndup(name, MOST_MANGLED_BYTES);
	struct function *function = copy ? ARRAY_APPEND(&file->functions) : NULL;

	if (function)
		*function = (struct function){ address, size, copy };
	else
		free(copy);
}

static int compare_functions(const void *a, const void *b)
{
	uint64_t left = ((const struct function *)a)->address;
	uint64_t right = ((const struct function *)b)->address;

	return (left > right) - (left < right);
}

static int compare_pc(const void *pc, const void *function)
{
	uint64_t at = *(const uint64_t *)pc;
	const struct function *candidate = function;

	return at < candidate->address ? -1 : at - candidate->address >= candidate->size;
}

/* Close the image even when this fails. */
static bool open_image(struct native_file *file, const struct process *process, struct image *image)
{
	struct mapping mapping = { file->start, file->end };

	TEXT_COPY(mapping.path, file->path);
	return !image_open(image, mapping_open(&mapping, process)) &&
	       image_load_bias(image, file->start, file->offset, &file->bias);
}

static void read_symbols(struct native_file *file, const struct process *process)
{
	struct image image;

	file->is_read = true;
	if (open_image(file, process, &image) &&
	    image_each_symbol(&image, ".symtab", take_symbol, file) == -ENOENT)
		image_each_symbol(&image, ".dynsym", take_symbol, file);
	image_close(&image);
	if (file->functions.count)
		qsort(file->functions.items, file->functions.count, sizeof(struct function),
		      compare_functions);
}

static const char *name_of(struct native_symbols *natives, struct function *function)
{
	char *plain = function->is_named || natives->bytes > MOST_SYMBOL_BYTES
			      ? NULL
			      : demangle(function->name);

	function->is_named = true;
	if (plain) {
		natives->bytes += (int64_t)strlen(plain);
		free(function->name);
		function->name = plain;
	}
	return function->name;
}

static struct native_file *find_file(struct native_symbols *natives, const struct process *process,
				     uint64_t pc)
{
	struct native_file *file = file_at(natives, pc);

	if (file || clock_ns(CLOCK_MONOTONIC) <= natives->read_ns + SECOND)
		return file;
	natives->read_ns = clock_ns(CLOCK_MONOTONIC);
	mappings_each_vma(process, add_if_executable, natives);
	return file_at(natives, pc);
}

const char *native_symbols_name(struct native_symbols *natives, const struct process *process,
				uint64_t pc)
{
	struct native_file *file = find_file(natives, process, pc);

	if (!file)
		return NULL;
	if (!file->is_read && natives->bytes < MOST_SYMBOL_BYTES)
		read_symbols(file, process);

	size_t count = file->functions.count;
	struct function *function =
		count ? bsearch(&pc, file->functions.items, count, sizeof(*function), compare_pc)
		      : NULL;

	return function ? name_of(natives, function) : file->label;
}

static void drop_rules(struct native_symbols *natives)
{
	for (struct native_file *file = natives->files; file; file = file->next) {
		cfi_close(file->cfi);
		file->cfi = NULL;
		file->is_cfi_read = false;
	}
	natives->rule_bytes = 0;
}

static void read_cfi(struct native_file *file, const struct process *process)
{
	struct image image;

	file->is_cfi_read = true;
	/* Tables leave room for rules, or every stack could drop them and read them again. */
	if (open_image(file, process, &image))
		file->cfi = cfi_open(&image, MOST_RULE_BYTES * 3 / 4 - file->owner->rule_bytes);
	else
		image_close(&image);
}

bool native_symbols_rule(struct native_symbols *natives, const struct process *process, uint64_t pc,
			 const struct cfi_rule **rule)
{
	struct native_file *file = find_file(natives, process, pc);

	if (!file)
		return false;
	if (natives->rule_bytes > MOST_RULE_BYTES)
		drop_rules(natives);

	int64_t bytes = cfi_bytes(file->cfi);

	if (!file->is_cfi_read)
		read_cfi(file, process);
	*rule = file->cfi ? cfi_rule_at(file->cfi, pc - file->bias) : NULL;
	natives->rule_bytes += cfi_bytes(file->cfi) - bytes;
	return true;
}

void native_symbols_free(struct native_symbols *natives)
{
	drop_rules(natives);
	for (struct native_file *file; (file = natives->files);) {
		natives->files = file->next;
		while (file->functions.count)
			free(file->functions.items[--file->functions.count].name);
		free(file->functions.items);
		free(file);
	}
	*natives = (struct native_symbols){ 0 };
}
