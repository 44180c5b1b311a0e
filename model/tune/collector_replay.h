/* SPDX-License-Identifier: MIT */
/* What a collector supplies to a replay, and what the replay does for every collector. */
#pragma once

#include "model/tune/replay.h"

/* What is in the survivor space, of the bytes that were allocated between two collections. */
struct survivors {
	double length;
	double share; /* that has not overflowed */
};

struct replay {
	const struct lifetimes *lifetimes;
	const struct workload *workload;
	const struct candidate_heap *heap;
	const struct jvm_identity *jvm;
	void *state; /* the collector's own */
	struct replayed result;
	double most_pause_ns;
	double clock;			    /* bytes allocated in eden */
	const struct gc_interval *interval; /* the recorded one whose end is nearest */
	const struct cohort *cohort;	    /* of that interval */
	int64_t forced; /* the next interval that ends in a full collection in this heap too */
	struct survivors ages[AGES + 1];
	int64_t threshold; /* the tenuring threshold in force */
	double survivor;   /* bytes in use */
	double old;
	double old_size; /* all of the heap, where old may take any region */
};

struct copying {
	double eden;
	double survived;
	double promoted;
	double overflowed;	/* the part of `promoted` that found no room */
	struct age_table table; /* of `survived` */
	double from_eden; /* the part of `survived` and `promoted` that is copied for the first time
			   */
};

/* Relative errors of a figure, on top of the spread of the guesses. */
struct margin {
	double rerun;
	double doubling; /* for each one between the run's eden and the new one */
	double no_ages;
	double adaptive;
	double count; /* standard deviations of a Poisson count */
};

struct replay_steps {
	/* How much can be allocated before the next collection. */
	double (*eden_size)(struct replay *run);
	/* After `eden` bytes, which is less than was allowed where a full one is requested. */
	void (*collect_young)(struct replay *run, double eden);
	void (*collect_full)(struct replay *run, double count);
};

struct collector_replay {
	/* Adds the collector's own flags to those of the run. A log's sizes tell most of them. */
	void (*read_settings)(const struct workload *workload, struct settings *settings);
	/* Sets `same_young`, from the run's settings and sizes and the new ones. */
	void (*compare)(const struct settings *settings, const struct candidate_heap *recorded,
			struct candidate_heap *heap);
	/* The factor by which eden differs from the run's. */
	double (*growth)(const struct workload *workload, const struct candidate_heap *recorded,
			 const struct candidate_heap *heap);
	/* Optional: what the run shows of its costs, for `lifetimes->costs`. From malloc(). */
	void *(*learn)(const struct lifetimes *lifetimes);
	/* Sets `state` and `old_size`, and calls replay_all(). */
	void (*run)(struct replay *run);
	const struct margin *margins; /* by figure */
};

extern const struct collector_replay serial_replay; /* and CMS */
extern const struct collector_replay parallel_replay;
extern const struct collector_replay g1_replay;
extern const struct margin usual_margins[FIGURES];

const struct collector_replay *replay_of(const struct workload *workload);

/* Takes the whole workload through the steps. */
void replay_all(struct replay *run, const struct replay_steps *steps);

/* The recorded interval in which the next byte is allocated. */
const struct gc_interval *replay_next_interval(const struct replay *run);

/* Ages `eden` and the survivors under `run->threshold`. At most `room` bytes stay in young. */
struct copying replay_copy(struct replay *run, double eden, double room);

/* The bytes that a survivor space holds when it overflows, which is less by its waste. */
double replay_survivor_room(const struct replay *run, double capacity);

/* Sets the tenuring threshold from the age table, as all but Parallel do. */
void replay_set_threshold(struct replay *run, const struct copying *copying, double capacity);

/*
 * One collection of a downsampled workload stands for `weight` alike. `promote` does at least one
 * and at most `most` of them, and returns how many.
 */
void replay_repeat(struct replay *run, const struct copying *copying,
		   int64_t (*promote)(struct replay *run, const struct copying *copying,
				      int64_t most));

double replay_young_ns(const struct replay *run, const struct copying *copying);
void replay_add_pauses(struct replay *run, double count, double ns);

/* Counts full collections and their pauses, and leaves only the live data, in old. */
void replay_full(struct replay *run, double count);
