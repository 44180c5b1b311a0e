/* SPDX-License-Identifier: MIT */
/* Resolving a path to write to, where other users may have put links and files in the way. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "user/util/fault.h"

/* This process's user, root, or whoever ran it through sudo. */
bool path_trusts(uid_t owner);

/*
 * Opens the folder that holds the path's last component, with O_PATH, and copies that component to
 * `name`. A symbolic link on the way is only followed if its owner is trusted.
 */
int path_open_parent(int start, const char *path, char name[NAME_MAX + 1], struct fault *fault);
