/* SPDX-License-Identifier: MIT */
/* Traces what is live in young gen, from the roots and old's references, while eden fills. */
#pragma once

#include "model/events/lookahead.h"
#include "model/graph/workspace.h"
#include "user/hotspot/jvm.h"

struct young_tracer;

int young_tracer_open(struct young_tracer **opened, struct jvm *jvm, struct workspace *workspace,
		      struct fault *fault);
void young_tracer_close(struct young_tracer *tracer);

/*
 * Takes about `budget_ns` of CPU time at most, on one thread, and samples where the whole would
 * take more. It fills in all but `held`. -EAGAIN: a collection came first.
 */
int young_tracer_look(struct young_tracer *tracer, int64_t budget_ns, struct lookahead *look,
		      struct fault *fault);

/* Who holds most of what the last look found. */
void young_tracer_name_holder(struct young_tracer *tracer, int64_t budget_ns, struct held *held);
