/* SPDX-License-Identifier: MIT */
/* Runs of the reference heap that are given a clock, as workloads for tune. */
#pragma once

#include "model/tune/what_if.h"

#define SERIAL "-XX:+UseSerialGC"
#define CMS "-XX:+UseConcMarkSweepGC -XX:CMSInitiatingOccupancyFraction=80"
#define PARALLEL "-XX:+UseParallelGC"
#define FIXED_PARALLEL PARALLEL " -XX:-UseAdaptiveSizePolicy"
#define G1 "-XX:+UseG1GC"
/* Some objects die in the survivor space, and some after overflowing it. */
#define MIXED_LIFETIMES                                                                            \
	"keep base 1K x12000\nrepeat 40\nkeep long 1K x7000\nrepeat 3\nkeep short 1K x1200\n"      \
	"garbage 30M\nend\nend\n"
#define HUMONGOUS "keep base 30M\nrepeat 900\nkeep big 700K\ngarbage 100K\nend\n"

extern struct analysis analysis;
extern struct workload workload;
extern struct tuner tuner;
/* The next run's first collections are in a heap of half the size. */
extern bool starts_small;
/* The next run has no age tables and no thresholds, as a log without them. */
extern bool hides_ages;
/* Called in the next run, once the workload has taken each collection. */
extern void (*after_collection)(const struct observation *gc);

/* A scenario's steps on JDK 11, with a heap of 96M unless the flags set another. */
void take_run(const char *flags, const char *steps);

/* The same, and opens `tuner`. */
void record(const char *flags, const char *steps);
void finish(void);

struct what_if what_if_with(const struct settings *changes);
