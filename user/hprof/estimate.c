// SPDX-License-Identifier: MIT
/* Refuses a dump at once if its objects would fit neither memory nor temporary files. */
#include "user/hprof/hprof.h"
#include "user/hprof/records.h"
#include "user/linux/host_workspace.h"

#define COUNTED_BYTES (16 * MB)
#define BYTES_PER_OBJECT 20

/* As if the rest of the file were like its first objects. */
static int64_t estimate_objects(struct hprof_records *records)
{
	const struct hprof_input *input = &records->input;
	struct hprof_record record;
	uint64_t first_offset = 0;
	int64_t objects = 0, file_start = 0;

	while (hprof_records_next(records, &record)) {
		if (!hprof_is_object(&record))
			continue;
		if (!objects++) {
			first_offset = record.position.offset;
			file_start = input->file_offset;
		}
		if (record.position.offset - first_offset > COUNTED_BYTES)
			return objects * ((input->file_bytes - file_start) /
					  max64(input->file_offset - file_start, 1));
	}
	return objects;
}

int hprof_read(struct graph *graph, const char *path, struct object_values *values,
	       struct observation *jvm, struct fault *fault)
{
	struct hprof_records records;
	int error = hprof_records_open(&records, path, graph->workspace, fault);
	int64_t objects = error ? 0 : estimate_objects(&records);

	error = error ?: records.error;
	hprof_records_close(&records);
	return error
		       ?: host_workspace_expect(graph->workspace, objects * BYTES_PER_OBJECT, fault)
				  ?: hprof_fill(graph, path, values, jvm, fault);
}
