/* SPDX-License-Identifier: MIT */
/* Adds a dump's objects to a graph, and keeps their values if that is asked for. */
#pragma once

#include "user/hprof/catalog.h"
#include "user/tracer/object_values.h"

/* Start it zeroed, and set the first three. */
struct hprof_objects {
	struct hprof_catalog *catalog;
	struct object_values *values; /* or NULL */
	uint32_t reference_bytes;     /* in the JVM's heap */

	struct amount added;
	ARRAY(uint64_t) running_threads; /* their Thread objects */
	ARRAY(struct graph_edge) edges;

	ARRAY(uint8_t) pending_values;
	uint64_t pending_at;
	int values_error;
};

/* The class of an object's record, or NO_CLASS. */
uint32_t hprof_objects_class(struct hprof_catalog *catalog, const struct hprof_record *record);

/* A record that makes no sense is noted as damage. Errors end the records. */
void hprof_objects_add(struct hprof_objects *objects, struct hprof_record *record);
/* Adds the classes' own objects, and writes the values that are pending. */
void hprof_objects_finish(struct hprof_objects *objects);
void hprof_objects_free(struct hprof_objects *objects);
