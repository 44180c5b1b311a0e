/* SPDX-License-Identifier: MIT */
/* Turns the bytes of a GC log, in pieces of any size, into observations. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"
#include "user/util/fault.h"

struct gclog;

/* NULL if there is no memory. */
struct gclog *gclog_create(struct sink sink);
/* `name` is for messages. A pipe cannot be read again, and its next bytes may not come soon. */
void gclog_begin_file(struct gclog *log, const char *name, bool is_pipe);
/* Fails if a pipe has the lines of two JVMs mixed. */
int gclog_feed(struct gclog *log, const char *bytes, size_t size, struct fault *fault);
/* Ends the last line of a file. A record may go on in the next file of a rotated set. */
void gclog_end_file(struct gclog *log);
/* Notes that the rest of the file cannot be read, which counts as at least one lost record. */
void gclog_break(struct gclog *log, const char *why);
/* Whether any line so far could only have come from a GC log. */
bool gclog_recognized(const struct gclog *log);
/*
 * After the last file. Returns 1 if all must be fed again, for another JVM whose lines they hold.
 * Fails if there was no collection, although some were mentioned or a file was damaged.
 */
int gclog_end_pass(struct gclog *log, struct fault *fault);
/* Sends the rest and the end, and frees the reader. */
void gclog_close(struct gclog *log);
