/* SPDX-License-Identifier: MIT */
/*
 * The simulator: a deterministic Serial, CMS, Parallel or G1 heap that follows rules.h and sends
 * the observations that a JVM would give. Its times are assumed, so it sends none.
 */
#pragma once

#include "model/policy/sizing.h"

/* Objects belong to an owner, which holds them until it is dropped or given others. */
#define NO_OWNER (-1)

/* The bytes allocated in a second, unless a scenario says otherwise. */
#define SCENARIO_RATE (200 * MB)

struct heap;

/* `names` has one name for each owner, and must outlive the heap. NULL without memory. */
struct heap *heap_create(const struct sizing *sizing, const char *const *names, int owners,
			 struct sink sink);
void heap_free(struct heap *heap);

/* Sends a move for each rule that it applies. */
void heap_explain(struct heap *heap);
/* Attempts every young collection, safe or not. */
void heap_set_safety_check(struct heap *heap, bool on);
/* The line of the scenario, for the observations from now on. */
void heap_set_line(struct heap *heap, int64_t line);

/* Starts a new set of objects for an owner. It still holds the last set until heap_settle(). */
void heap_renew(struct heap *heap, int owner);
void heap_settle(struct heap *heap, int owner);
void heap_drop(struct heap *heap, int owner);

/*
 * Allocates as many of the objects as it can with at most one safepoint. Returns how many, which
 * is 0 for an OutOfMemoryError; or -1 if the model itself has run out of memory.
 */
int64_t heap_allocate(struct heap *heap, int owner, int64_t size, int64_t count);

/* System.gc() */
void heap_collect(struct heap *heap);

/* Lets concurrent work finish. */
void heap_rest(struct heap *heap);

/* The bytes that the owners hold, counted object by object. */
int64_t heap_live(const struct heap *heap);
