/* SPDX-License-Identifier: MIT */
/* The daemon's flight recordings, one for each JVM, and how they share its disk budget. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"
#include "user/util/fault.h"

#define HISTORY_FOLDER "history"
#define HISTORY_NAME_BYTES 64
#define LEAST_BUDGET MB

/* Returns the new file's descriptor. */
int history_create(int folder, char name[HISTORY_NAME_BYTES], const struct observation *jvm,
		   struct fault *fault);

/* Of the budget: what each of so many running JVMs gets, and what the dumps get. */
int64_t history_share(int64_t budget, int64_t jvms);
int64_t history_dumps_share(int64_t budget);

/* Removes the oldest histories of JVMs that have ended. */
void history_prune(int folder, int64_t budget);

/* The latest one under the daemon's folder that `wanted` accepts. Returns whether there is one. */
bool history_find(char *path, size_t size, const char *folder,
		  bool (*wanted)(const void *context, const struct observation *jvm),
		  const void *context);
