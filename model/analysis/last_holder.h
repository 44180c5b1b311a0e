/* SPDX-License-Identifier: MIT */
/* The holder of young's live data that a warning or a failure names. */
#pragma once

#include "model/events/lookahead.h"

/* It lasts through the next collection and its full one, and through failures that follow it. */
struct last_holder {
	struct held held;
	bool is_current;	 /* there has been a look since the last collection */
	bool follows_failure;	 /* the last collection failed */
	bool is_of_last_failure; /* and `held` was seen before it */
};

extern const struct last_holder no_last_holder;

/* `copies_failed_regions`: G1 will copy what the last failure left in place. */
void last_holder_take_look(struct last_holder *last, const struct lookahead *look,
			   bool copies_failed_regions);

/* Of those that stop the JVM to collect young gen or the whole heap. */
void last_holder_take_collection(struct last_holder *last, const struct collection *gc);
