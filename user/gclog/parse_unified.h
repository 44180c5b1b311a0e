/* SPDX-License-Identifier: MIT */
/* Parses unified logging (-Xlog, from JDK 9): whole lines, tied together by "GC(n)". */
#pragma once

#include "user/gclog/decorators.h"
#include "user/gclog/parse_details.h"
#include "user/gclog/parse_stalls.h"

struct unified {
	struct gc_record pause; /* gathers the lines that come before a pause's last */
	struct gc_record full;	/* began inside a young pause, and waits for its end */
	struct gc_record cycle; /* Shenandoah's, which has no last line of its own */
	bool open;		/* `pause` has had its first line */
	bool nested;		/* so has `full` */
	bool full_ended;	/* `full` has had its last */
	bool has_start_lines;
	bool has_thresholds;
	int64_t newest_id;
	enum generation generation; /* of the cycle that the latest lines were of */
	int64_t high; /* ZGC's highest use of the heap, for the cycle that ends next */
	struct log_stalls stalls;
	char trigger[48]; /* the cause of Shenandoah's next full collection */
};

void unified_init(struct unified *unified);
/* Returns false for a line that may be of another kind. */
bool unified_take(struct unified *unified, struct run *run, struct decorated line);
/* The same for a message that has had its "GC(n) " taken off. */
void unified_take_numbered(struct unified *unified, struct run *run, struct decorated line,
			   int64_t id);
/* The same for what Shenandoah says of why it collects. */
bool unified_take_trigger(struct unified *unified, struct run *run, const char *message);
/* Sends a record that is complete, and counts one that is cut off as lost. */
void unified_flush(struct unified *unified, struct run *run);
