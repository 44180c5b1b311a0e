/* SPDX-License-Identifier: MIT */
/* How full eden is, and when the next young collection will start. */
#pragma once

#include "model/events/lookahead.h"
#include "user/hotspot/jvm.h"

struct young_state_reader;

/* NULL where young gen is not collected in pauses, or cannot be read. */
struct young_state_reader *young_state_open(const struct jvm *jvm);
void young_state_close(struct young_state_reader *reader);

/* A few system calls, whatever the heap's size. False during a collection. `pinned` is UNKNOWN. */
bool young_state_read(struct young_state_reader *reader, struct young_state *state);

/* Sets `pinned`, which takes a pass over the regions where G1 can pin them. */
void young_state_read_pinned(const struct young_state_reader *reader, struct young_state *state);
