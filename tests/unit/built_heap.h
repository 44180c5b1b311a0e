/* SPDX-License-Identifier: MIT */
/* Builds a small heap by the names of its classes and fields, and summarizes it. */
#pragma once

#include "model/graph/summarize.h"
#include "tests/unit/plain_workspace.h"

#define INSTANCE_BYTES 32
#define MIRROR_BYTES 96

struct built_object {
	struct graph_object object;
	ARRAY(struct graph_edge) edges;
};

/* Objects are known by their address. */
struct built_heap {
	struct plain_workspace workspace;
	struct graph graph;
	ARRAY(struct built_object) objects;
	bool is_finished;
	struct heap_summary summary;
};

void built_heap_init(struct built_heap *heap);
void built_heap_free(struct built_heap *heap);

/* Without a loader the class is permanent. A name that ends in [] is an array's. */
uint32_t built_class(struct built_heap *heap, const char *name, uint64_t loader);
uint64_t built_instance(struct built_heap *heap, uint32_t class);
/* Both are of the first class of that name, which they define if there is none. */
uint64_t built_new(struct built_heap *heap, const char *class);
uint64_t built_bytes(struct built_heap *heap, int64_t bytes);
/* An instance whose class has a `number`. */
uint64_t built_number(struct built_heap *heap, const char *class, int64_t number);
uint64_t built_reference(struct built_heap *heap, enum strength strength, uint64_t referent);

/* These add the field if the class lacks it, and return `to`. */
uint64_t built_set(struct built_heap *heap, uint64_t from, const char *field, uint64_t to);
uint64_t built_static(struct built_heap *heap, uint32_t class, const char *field, uint64_t to);
uint64_t built_append(struct built_heap *heap, uint64_t array, uint64_t to);

/* Its index. Its frames are Object.wait, called by `method`. */
uint32_t built_thread(struct built_heap *heap, const char *name, const char *method);

/* Nothing can be added afterwards. */
void built_heap_finish(struct built_heap *heap);
/* Finishes it, and replaces `heap->summary`. */
int built_heap_summarize(struct built_heap *heap, const char *class);
