/* SPDX-License-Identifier: MIT */
/* What only a run of G1 shows: its pace, humongous objects, marking and mixed collections. */
#pragma once

#include "model/events/observation.h"

#define HUMONGOUS_STEPS 16

struct g1_interval {
	float mutator_ns;	   /* NAN: not known */
	float humongous_allocated; /* in whole regions, as `humongous` */
	float humongous;	   /* afterwards */
	float survivor;		   /* in use afterwards */
	bool freed_humongous;
	bool failed;
	bool is_plain; /* a young pause that did not fail */
};

/* The growth of humongous regions between two pauses. In a short time, that is one object. */
struct humongous_step {
	double bytes;
	double ns;
};

/* Start it zeroed. Sizes and times are sums. */
struct g1_workload {
	int64_t earlier_ns; /* the JVM's age at the first pause; 0 if it had none before; UNKNOWN */
	int64_t first_heap; /* committed */
	int64_t least_heap;
	int64_t most_heap;
	int64_t first_humongous;

	double slack_regions; /* in use beyond what old's bytes need, as by the class data archive
			       */
	int64_t slack_samples;

	double humongous_allocated;
	double humongous_freed;
	double humongous_freed_early;		      /* by young and mixed pauses */
	struct humongous_step steps[HUMONGOUS_STEPS]; /* the shortest */
	int step_count;

	int64_t markings;
	int64_t timed_markings;
	double marking_ns;
	double marking_pause_ns;
	double freed_by_marking; /* old regions that held no live data */
	double freed_by_mixing;
	/* As traced: the garbage in old, and the part of it in regions that are almost empty. */
	double garbage;
	double garbage_apart;

	/* How the latest pause left things. */
	int64_t pauses;
	int64_t end_ns;
	int64_t humongous;
	double before_remark_ns;
	bool has_collected; /* so `interval` is complete, but for collections that follow at once */
	struct g1_interval interval;
};

void g1_workload_take(struct g1_workload *g1, const struct jvm_identity *jvm,
		      const struct observation *observation);
