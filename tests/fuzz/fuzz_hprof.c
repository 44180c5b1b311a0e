// SPDX-License-Identifier: MIT
/*
 * The input is a list of changes to a sound dump. Whatever is read from it can be summarized, and
 * can be written as a dump that reads back whole.
 */
#include "model/graph/summarize.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/plain_workspace.h"
#include "tests/unit/small_dump.h"
#include "user/hprof/hprof.h"
#include "user/util/system.h"

#define MOST_BYTES 8192
/* Arrays may claim gigabytes, which are written as zeros. */
#define MOST_WRITTEN_BYTES MB

enum {
	SHORT_IDS = 1,
	LATE_CLASSES = 2,
	OPEN_SEGMENT = 4,
	KEEPS_VALUES = 8
};

enum change_kind {
	SET_BYTE,
	COPY_ID,
	REPEAT,
	CUT,
	CHANGE_KINDS
};

struct change {
	uint8_t kind;
	uint8_t value;
	uint16_t at;
	uint16_t from;
};

static void apply(struct small_dump *dump, struct change change)
{
	size_t at = change.at % dump->size, from = change.from % dump->size;

	switch (change.kind % CHANGE_KINDS) {
	case SET_BYTE:
		dump->bytes[at] = change.value;
		break;
	case COPY_ID:
		memmove(dump->bytes + at, dump->bytes + from, dump->id_bytes);
		break;
	case REPEAT:
		memmove(dump->bytes + at, dump->bytes + from, change.value);
		break;
	default:
		dump->size = at + 1;
	}
}

static int read_dump(struct graph *graph, struct workspace *workspace, int fd,
		     struct object_values *values)
{
	struct observation jvm;
	struct fault fault;

	return graph_init(graph, workspace)
		       ?: hprof_fill(graph, fd_path(fd).text, values, &jvm, &fault);
}

static void write_and_read_back(const struct graph *graph, const struct object_values *values)
{
	struct graph back = { 0 };
	struct fault fault;
	int fd = fuzz_file("", 0);
	FILE *out = fdopen(fd, "w");

	if (hprof_write(out, graph, values, 0, &fault) ||
	    read_dump(&back, graph->workspace, fd, NULL) || back.reading.quality != HEAP_EXACT)
		abort();
	graph_free(&back);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t bytes[MOST_BYTES];
	uint8_t form = size ? *data : 0;
	struct small_dump dump = { memset(bytes, 0, sizeof(bytes)), form & SHORT_IDS ? 4 : 8,
				   .has_late_classes = form & LATE_CLASSES,
				   .has_open_segment = form & OPEN_SEGMENT };
	struct object_values kept = { fuzz_file("", 0), WORD };
	struct object_values *values = form & KEEPS_VALUES ? &kept : NULL;
	struct heap_summary summary = { 0 };
	struct plain_workspace plain;
	struct change change;
	struct graph graph;

	dump_build(&dump);
	for (size_t at = 1; at + sizeof(change) <= size; at += sizeof(change)) {
		memcpy(&change, data + at, sizeof(change));
		apply(&dump, change);
	}

	int fd = fuzz_file(dump.bytes, dump.size);

	if (!read_dump(&graph, plain_workspace_init(&plain, 1), fd, values) &&
	    !graph_summarize(&graph, NULL, &summary) && graph.reading.used < MOST_WRITTEN_BYTES)
		write_and_read_back(&graph, values);
	heap_summary_free(&summary);
	graph_free(&graph);
	object_values_close(&kept);
	close(fd);
	return 0;
}
