// SPDX-License-Identifier: MIT
#include "user/util/listing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

struct listing listing_of(int folder, int (*wanted)(const struct dirent *entry))
{
	struct listing listing = { 0 };

	listing.count = scandirat(folder, ".", &listing.entries, wanted, alphasort);
	return listing;
}

void listing_free(struct listing listing)
{
	for (int i = 0; i < listing.count; i++)
		free(listing.entries[i]);
	free(listing.entries);
}

int64_t listing_size(int folder, const char *name)
{
	struct stat status;

	return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) ? 0 : status.st_size;
}
