/* SPDX-License-Identifier: MIT */
/*
 * Picks one container's or process's lines out of an input that mixes several. A run must be read
 * whole before the next, so JVMs that wrote at the same time take a pass over the input each.
 */
#pragma once

#include "user/gclog/line_prefix.h"

#define MOST_PASSES 64

struct senders {
	struct sender *all;
	struct sender *current;
	bool read_once;	      /* the input is a pipe */
	const char *left_out; /* a sender that needs another pass, or NULL */
	int pass;
	int64_t position; /* in lines */
};

enum sender_choice {
	SENDER_SKIP,
	SENDER_SAME,
	SENDER_NEXT, /* the line begins another sender's run */
};

/* Whether lines of this sender are being read. */
bool senders_is_current(struct senders *senders, const char *name);
/* What to do with a line of any other. Only a line of a GC log can make its sender the current. */
enum sender_choice senders_choose(struct senders *senders, const char *name, bool is_gc_line);
const char *senders_current_name(const struct senders *senders);
void senders_next_pass(struct senders *senders);
void senders_free(struct senders *senders);
