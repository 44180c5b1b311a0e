/* SPDX-License-Identifier: MIT */
/* What top keeps of one JVM's observations. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/output/sample_fields.h"

#define SCENE_COLLECTIONS 16
#define SCENE_HISTORY 256

struct scene_collection {
	struct observation observation;
	struct verdict verdict;
};

struct thread_rows {
	struct thread_row *rows;
	size_t count;
	size_t room;
};

/* Start it zeroed. */
struct scene {
	struct analysis analysis;
	struct observation sample;
	struct limits limits_before; /* those of the sample before it */
	int64_t samples;
	int64_t history[SCENE_HISTORY]; /* old in use, by sample */
	struct scene_collection recent[SCENE_COLLECTIONS];
	int64_t collections;
	struct age_table ages;
	int64_t threshold;
	struct observation trouble; /* the latest; of type OBSERVED_JVM while there is none */
	bool ended;
	struct thread_rows threads;
	struct thread_rows arriving;
};

void scene_take(struct scene *scene, const struct observation *observation);
void scene_free(struct scene *scene);

/* Frees what `to` held. */
void scene_copy(struct scene *to, const struct scene *from);

/* One row for each pool of threads whose names differ only in their numbers. free() the rows. */
void scene_fold(const struct thread_rows *threads, struct thread_rows *pools);
