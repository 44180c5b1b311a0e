/* SPDX-License-Identifier: MIT */
/* The growth of a JVM's memory, divided among the stacks that caused it. */
#pragma once

#include "model/analysis/call_tree.h"
#include "model/analysis/memory_trends.h"
#include "model/array.h"

/* A stack's share of a part's growth or, without a `site`, what no stack accounts for. */
struct memory_growth {
	enum memory_part part;
	int64_t bytes;
	int64_t count; /* of blocks, threads or classes; UNKNOWN without a site */
	const struct call_node *site;
};

/* What the search for sites could see. */
struct site_coverage {
	bool has_malloc;
	bool has_classes; /* and their sites count only the classes that are still reachable */
	struct malloc_sampling malloc;
	char lacks[1024]; /* sentences on the kinds of site that could not be looked for */
};

#define SITE_COVERAGE_ADD(coverage, sentence, ...)                                                 \
	TEXT_ADD((coverage)->lacks, "%s" sentence, *(coverage)->lacks ? " " : "", __VA_ARGS__)

/* Start it zeroed. */
struct memory_sites {
	struct site_coverage coverage;
	struct call_tree trees[MEMORY_PARTS];
	ARRAY(struct memory_growth) growth; /* largest first */
};

/* The stacks of one part that share their method, as site_method() finds it. */
struct memory_culprit {
	const char *method; /* or a thread's name; NULL if the part has no site */
	bool is_java;
	int64_t bytes;
};

void memory_sites_take(struct memory_sites *sites, const struct call *call);

/* After the last call and reading: fills `growth`. False without memory. */
bool memory_sites_rank(struct memory_sites *sites, const struct memory_trends *trends);

/* The application's innermost method; else the innermost Java frame, the thread, or NULL. */
const struct call_node *site_method(const struct call_node *site);

/* The method with the most of a part's growth. */
struct memory_culprit memory_sites_culprit(const struct memory_sites *sites, enum memory_part part);

/* What all the sites of a part have together. */
int64_t memory_sites_total(const struct memory_sites *sites, enum memory_part part);

/* Adds every site to one tree, each under a frame that names its part. */
void memory_sites_merge(const struct memory_sites *sites, struct call_tree *tree);

void memory_sites_free(struct memory_sites *sites);
