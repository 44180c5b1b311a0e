// SPDX-License-Identifier: MIT
#include "user/linux/pagemap.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/number.h"
#include "user/util/system.h"

#define MOST_AREAS (1 << 20)

/* START-END rwxp OFFSET DEVICE INODE PATH */
static bool parse_writable(const char *line, int64_t page_bytes, struct area *area)
{
	char *rest;

	area->first = strtoull(line, &rest, 16) / page_bytes;
	area->end = strtoull(rest + (*rest == '-'), &rest, 16) / page_bytes;
	if (strnlen(rest, 6) < 6 || rest[2] != 'w' || area->end <= area->first)
		return false;
	area->is_shared = rest[4] == 's';
	area->file_offset = strtoull(rest + 5, &rest, 16) / page_bytes;
	area->is_zgc_heap = area->is_shared && strstr(rest, "java_heap");
	return true;
}

static bool read_areas(struct pagemap *pages, FILE *maps)
{
	char *line = NULL;
	size_t line_room = 0;
	size_t room = 0;

	while (getline(&line, &line_room, maps) > 0) {
		if (pages->count == room) {
			room = 2 * room + 256;

			struct area *areas = room > MOST_AREAS ? NULL
							       : reallocarray(pages->areas, room,
									      sizeof(*areas));

			if (!areas)
				break;
			pages->areas = areas;
		}
		pages->count +=
			parse_writable(line, pages->page_bytes, &pages->areas[pages->count]);
	}
	free(line);
	return feof(maps) && pages->count;
}

bool pagemap_open(struct pagemap *pages, const struct process *process)
{
	int fd = openat(process->directory, "maps", O_RDONLY | O_CLOEXEC);
	FILE *maps = fdopen(fd, "r");

	*pages = (struct pagemap){ .pagemap = -1, .page_bytes = sysconf(_SC_PAGESIZE) };
	if (!maps) {
		close_fd(&fd);
		return false;
	}

	bool is_whole = read_areas(pages, maps);

	fclose(maps);
	pages->pagemap = openat(process->directory, "pagemap", O_RDONLY | O_CLOEXEC);
	return is_whole && pages->pagemap >= 0;
}

void pagemap_close(struct pagemap *pages)
{
	close_fd(&pages->pagemap);
	free(pages->areas);
}

int64_t pagemap_read(const struct pagemap *pages, uint64_t first, int64_t count, uint64_t *entries)
{
	return max64(pread(pages->pagemap, entries, min64(count, MOST_RUN_PAGES) * WORD,
			   (off_t)(first * WORD)),
		     0) /
	       WORD;
}
