/* SPDX-License-Identifier: MIT */
/* Turns the bytes of a GC log, in pieces of any size, into observations. */
#pragma once

#include <stddef.h>

#include "model/observation.h"

struct gclog;

/* NULL if there is no memory. */
struct gclog *gclog_create(struct sink sink);
void gclog_feed(struct gclog *log, const char *bytes, size_t size);
/* Ends the last line of a file. A record may go on in the next file of a rotated set. */
void gclog_end_file(struct gclog *log);
/* Notes that bytes are missing here, which counts as at least one lost record. */
void gclog_break(struct gclog *log);
/* Whether any line so far could only have come from a GC log. */
bool gclog_recognized(const struct gclog *log);
/* Sends the rest and the end, and frees the reader. */
void gclog_close(struct gclog *log);
