/* SPDX-License-Identifier: MIT */
/* A program's map `threads`, which leads from a thread's id to its JavaThread. */
#pragma once

#include "user/probe/program.h"
#include "user/threads/threads.h"

/* Entries for the threads that start later. */
#define SPARE_THREADS 16384

void thread_map_set(const struct program *program, const struct task *task);
/* Call whenever the threads have changed. */
void thread_map_replace(const struct program *program, const struct tasks *tasks);
