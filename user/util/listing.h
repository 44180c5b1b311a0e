/* SPDX-License-Identifier: MIT */
/* A folder's files, in the order of their names. */
#pragma once

#include <dirent.h>
#include <stdint.h>

struct listing {
	struct dirent **entries;
	int count; /* negative if the folder cannot be read */
};

struct listing listing_of(int folder, int (*wanted)(const struct dirent *entry));
void listing_free(struct listing listing);

/* 0 for one that is gone. */
int64_t listing_size(int folder, const char *name);
