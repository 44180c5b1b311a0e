// SPDX-License-Identifier: MIT
#include "user/native/allocator.h"

#include <fnmatch.h>
#include <string.h>

#include "user/linux/mappings.h"

/* dlmopen() loads libc again, up to this many times. */
#define MOST_LIBCS 16

/* A library that replaces malloc() comes before the one that it replaces. */
static const struct {
	const char *pattern;
	enum allocator allocator;
} libraries[] = {
	{ "*/libjemalloc*", ALLOCATOR_JEMALLOC }, { "*/libtcmalloc*", ALLOCATOR_TCMALLOC },
	{ "*/libmimalloc*", ALLOCATOR_MIMALLOC }, { "*/ld-musl-*", ALLOCATOR_MUSL },
	{ "*musl*/libc.so*", ALLOCATOR_MUSL },
};

struct search {
	struct glibc *glibc;
	int libcs;
	size_t library; /* the first in the table that is mapped */
};

static bool look_at(void *context, const struct vma *vma)
{
	struct search *search = context;
	const char *name = strrchr(vma->path, '/');

	if (!name || vma->permissions[1] != 'w')
		return true;
	for (size_t i = 0; i < search->library; i++)
		if (!fnmatch(libraries[i].pattern, vma->path, 0))
			search->library = i;
	if (!mapping_has_name(name, "/libc.so.6") && fnmatch("/libc-2.*.so*", name, 0))
		return true;
	return search->libcs++ >= MOST_LIBCS ||
	       !glibc_find_layout(search->glibc, (struct address_range){ vma->start, vma->end });
}

/*
 * A JNI library may bring an allocator that serves only itself. So names count only if glibc's
 * main arena has never been used.
 */
enum allocator allocator_identify(const struct process *process, struct glibc *glibc)
{
	struct search search = { glibc, .library = COUNT(libraries) };

	mappings_each_vma(process, look_at, &search);
	if (glibc->main_arena)
		return ALLOCATOR_GLIBC;
	return search.library < COUNT(libraries) ? libraries[search.library].allocator
						 : ALLOCATOR_UNKNOWN;
}
