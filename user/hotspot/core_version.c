// SPDX-License-Identifier: MIT
#include "user/hotspot/core_version.h"

#include "model/text.h"

#define LETTERS "0123456789.+-_~abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WINDOW_BYTES (256 * KB)
/* Of an extent other than libjvm's. The JVM's start leaves the version early in the C heap. */
#define EXTENT_BYTES (8 * MB)
#define MOST_SEARCHED_BYTES GB

struct marker {
	const char *text;
	size_t length;
	size_t version_at;
};

/* As in "OpenJDK 64-Bit Server VM (17.0.15+6) for linux-amd64 JRE (17.0.15+6), built on". */
static const struct marker in_libjvm = { " JRE (", 6, 6 };
/* JDK 8 does not dump libjvm's constants, but its version is a string like no other. */
static const struct marker of_jdk8 = { "\0001.8.0_", 7, 1 };

struct search {
	struct core_file *core;
	int64_t budget;
	char *version;
	char window[WINDOW_BYTES + 1];
};

static bool search_window(struct search *search, size_t size, const struct marker *marker)
{
	const char *end = search->window + size;

	search->window[size] = 0;
	for (const char *at = search->window;
	     (at = memmem(at, end - at, marker->text, marker->length)); at++) {
		const char *version = at + marker->version_at;
		size_t length = strspn(version, LETTERS);

		if (*version > '0' && *version <= '9' && length < CORE_VERSION_BYTES &&
		    version + length < end) {
			text_copy(search->version, length + 1, version);
			return true;
		}
	}
	return false;
}

/* Windows overlap, so that a version lies whole in one of them. */
static bool search_range(struct search *search, uint64_t start, int64_t bytes,
			 const struct marker *marker)
{
	for (int64_t done = 0; done < bytes && search->budget > 0;
	     done += WINDOW_BYTES - 2LL * CORE_VERSION_BYTES) {
		int64_t size = min64(bytes - done, WINDOW_BYTES);

		if (!memory_read(&search->core->memory, start + done, search->window, size))
			return false;
		search->budget -= size;
		if (search_window(search, size, marker))
			return true;
	}
	return false;
}

void core_version_find(struct core_file *core, const char *libjvm, char version[CORE_VERSION_BYTES])
{
	struct search *search = malloc(sizeof(*search));
	bool is_found = false;

	*version = 0;
	if (!search)
		return;
	search->core = core;
	search->budget = min64(2 * core->bytes, MOST_SEARCHED_BYTES);
	search->version = version;
	for (size_t i = 0; !is_found && i < core->mappings.count; i++) {
		const struct core_mapping *part = &core->mappings.items[i];

		is_found = !strcmp(part->path, libjvm) &&
			   search_range(search, part->start, plausible(part->end - part->start),
					&in_libjvm);
	}
	/* From the highest address down, since the Java heap is usually lowest. */
	for (size_t i = core->dumped.count; !is_found && i--;) {
		const struct core_extent *extent = &core->dumped.items[i];

		is_found = search_range(search, extent->start,
					min64(plausible(extent->end - extent->start), EXTENT_BYTES),
					&of_jdk8);
	}
	free(search);
}
