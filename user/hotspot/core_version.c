// SPDX-License-Identifier: MIT
#include "user/hotspot/core_version.h"

#include <fnmatch.h>
#include <stdio.h>

#include "model/text.h"

#define KEY "java.vm.version"
#define MOST_DISTANCE 128
#define VERSION_LETTERS "0123456789.+-_~abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
/* The system properties are among the first things that the JVM allocates. */
#define EXTENT_BYTES (8 * MB)
#define MOST_SEARCHED_BYTES GB

/* JDK 8 calls itself by HotSpot's old number, 25.472-b08. */
static bool take_version(const char *text, char version[CORE_VERSION_BYTES])
{
	size_t length = strnlen(text, CORE_VERSION_BYTES);

	if (length == CORE_VERSION_BYTES || length != strspn(text, VERSION_LETTERS))
		return false;
	if (!fnmatch("25.[0-9]*-b[0-9]*", text, 0) && !strchr(text, '+'))
		snprintf(version, CORE_VERSION_BYTES, "1.8.0_%s", text + strlen("25."));
	else if (!fnmatch("[1-9][0-9.]*[-+_]?*", text, 0))
		text_copy(version, CORE_VERSION_BYTES, text);
	return *version;
}

/* In the performance counters and in the C heap, the property's value lies close to its name. */
static bool search(const char *bytes, size_t size, char version[CORE_VERSION_BYTES])
{
	const char *end = bytes + size;

	for (const char *key = bytes; (key = memmem(key, end - key, KEY, sizeof(KEY))); key++)
		for (const char *at = key + min64(end - key, MOST_DISTANCE) - 1;
		     at > key - min64(key - bytes, MOST_DISTANCE); at--)
			if (!at[-1] && take_version(at, version))
				return true;
	return false;
}

/* From the highest address down, since the Java heap is usually lowest. */
void core_version_find(struct core_file *core, char version[CORE_VERSION_BYTES])
{
	char *bytes = malloc(EXTENT_BYTES + 1);
	int64_t budget = min64(core->bytes, MOST_SEARCHED_BYTES);

	*version = 0;
	for (size_t i = core->dumped.count; bytes && budget > 0 && i--;) {
		const struct core_extent *extent = &core->dumped.items[i];
		int64_t size = min64((int64_t)(extent->end - extent->start), EXTENT_BYTES);

		bytes[size] = 0;
		if (!core_file_holds(core, extent->start, size))
			continue;
		budget -= size;
		if (memory_read(&core->memory, extent->start, bytes, size) &&
		    search(bytes, size, version))
			break;
	}
	free(bytes);
}
