/* SPDX-License-Identifier: MIT */
/* The fields of the records about collections. A row is an observation and its analysis. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/output/table.h"

extern const char *const accuracy_names[];
extern const struct field ending_fields[];
extern const struct field place_fields[];
extern const struct field spaces_fields[];
extern const struct field jvm_fields[];
extern const struct field gc_fields[];
extern const struct field forecast_fields[];
extern const struct field safepoint_fields[];
extern const struct field stall_fields[];
extern const struct field out_of_memory_fields[];
extern const struct field loss_fields[];
extern const struct field move_fields[];
extern const struct field summary_fields[];

/* The columns of a collector's table of collections. They ask only for a gc_result. */
const struct field *gc_columns(const struct jvm_identity *jvm);

/* The clock time; failing that the uptime, or a scenario's line. Empty if there is none. */
struct label observation_when(const struct observation *observation);

enum tone gc_tone(const struct collection *gc);

static inline const char *place_name(const struct place *place)
{
	return *place->pod ? place->pod : *place->container ? place->container : place->unit;
}
