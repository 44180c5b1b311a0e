// SPDX-License-Identifier: MIT
#include "user/unwind/native_symbols.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "model/number.h"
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

/* One executable mapping. Its symbols are read when an address first falls in it. */
struct native_file {
	struct native_file *next;
	struct native_symbols *owner;
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	bool is_read;
	uint64_t bias;
	struct function *functions;
	size_t count;
	size_t room;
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

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void take_line(struct native_symbols *natives, char *line)
{
	char *path = strpbrk(line, "/[");
	uint64_t start = strtoull(line, &line, 16);
	uint64_t end = strtoull(line + 1, &line, 16);

	if (!path || line[3] != 'x' || file_at(natives, start))
		return;
	path[strcspn(path, "\n")] = 0;

	struct native_file *file = calloc(1, sizeof(*file) + strlen(path) + 1);

	if (!file)
		return;
	natives->file_count++;
	file->owner = natives;
	file->start = start;
	file->end = end;
	file->offset = strtoull(line + strlen(" r-xp"), NULL, 16);
	memcpy(file->path, path, strlen(path) + 1);
	snprintf(file->label, sizeof(file->label), *path == '[' ? "%s" : "[%s]", basename(path));
	LL_PREPEND(natives->files, file);
}

static void read_mappings(struct native_symbols *natives, const struct process *process)
{
	int fd = openat(process->directory, "maps", O_RDONLY | O_CLOEXEC);
	FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;

	while (maps && natives->file_count < MOST_FILES && getline(&line, &size, maps) > 0)
		take_line(natives, line);
	free(line);
	if (maps)
		fclose(maps);
	else
		close_fd(&fd);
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
	if (file->count == file->room) {
		struct function *functions =
			reallocarray(file->functions, 2 * file->room + 256, sizeof(*functions));

		if (!functions)
			return;
		file->functions = functions;
		file->room = 2 * file->room + 256;
	}
	file->functions[file->count] =
		(struct function){ address, size, strndup(name, MOST_MANGLED_BYTES) };
	file->count += file->functions[file->count].name != NULL;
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

static void read_symbols(struct native_file *file, const struct process *process)
{
	struct mapping mapping = { file->start, file->end };
	struct image image;

	TEXT_COPY(mapping.path, file->path);
	file->is_read = true;
	if (!image_open(&image, mapping_open(&mapping, process)) &&
	    image_load_bias(&image, file->start, file->offset, &file->bias) &&
	    image_each_symbol(&image, ".symtab", take_symbol, file) == -ENOENT)
		image_each_symbol(&image, ".dynsym", take_symbol, file);
	image_close(&image);
	if (file->count)
		qsort(file->functions, file->count, sizeof(struct function), compare_functions);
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

const char *native_symbols_name(struct native_symbols *natives, const struct process *process,
				uint64_t pc)
{
	struct native_file *file = file_at(natives, pc);
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!file && now_ns > natives->read_ns + SECOND) {
		natives->read_ns = now_ns;
		read_mappings(natives, process);
		file = file_at(natives, pc);
	}
	if (!file)
		return NULL;
	if (!file->is_read && natives->bytes < MOST_SYMBOL_BYTES)
		read_symbols(file, process);

	struct function *function = file->count ? bsearch(&pc, file->functions, file->count,
							  sizeof(*function), compare_pc)
						: NULL;

	return function ? name_of(natives, function) : file->label;
}

void native_symbols_free(struct native_symbols *natives)
{
	for (struct native_file *file; (file = natives->files);) {
		natives->files = file->next;
		while (file->count)
			free(file->functions[--file->count].name);
		free(file->functions);
		free(file);
	}
	*natives = (struct native_symbols){ 0 };
}
