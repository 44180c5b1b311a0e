/* SPDX-License-Identifier: MIT */
/* The roots of a dump, with their threads and frames. */
#pragma once

#include "model/graph/key_table.h"
#include "user/hprof/catalog.h"

/* One more ends the records with -E2BIG. */
#define HPROF_MOST_THREADS (1 << 23)

struct dumped_frame {
	uint64_t method;
	uint64_t file;
	uint32_t class; /* a serial number */
	int32_t line;
};

struct dumped_trace {
	size_t first; /* in `frame_ids` */
	uint32_t count;
	uint32_t first_frame; /* in the graph; NO_FRAME until it is resolved */
};

struct dumped_thread {
	uint64_t address;
	uint32_t serial;
	uint32_t trace;
};

/* Start it zeroed, and set the catalog. Until they are resolved, roots hold the dump's numbers. */
struct hprof_roots {
	struct hprof_catalog *catalog;
	ARRAY(struct dumped_frame) frames;
	struct id_map frames_by_id;
	/* Virtual threads can be very many, and mostly have the same frames: each is kept once. */
	struct key_table frames_by_hash;
	struct key_table traces_by_hash;
	ARRAY(uint64_t) frame_ids; /* in a resolved trace, indexes in `frames` */
	ARRAY(struct dumped_trace) traces;
	struct id_map traces_by_serial;
	ARRAY(struct dumped_thread) threads;
	struct id_map names_by_serial; /* of threads, where the dump has them as symbols */
};

/* Takes a root, a frame, a trace or a thread's start, and ignores any other record. */
void hprof_roots_take(struct hprof_roots *roots, struct hprof_record *record);
/* For a thread whose record is missing. */
void hprof_roots_add_thread(struct hprof_roots *roots, uint64_t address);
/* After the symbols are loaded. */
int hprof_roots_resolve(struct hprof_roots *roots);
void hprof_roots_free(struct hprof_roots *roots);
