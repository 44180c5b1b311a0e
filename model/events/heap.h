/* SPDX-License-Identifier: MIT */
/* The summary of a heap snapshot: what is reachable, by class and by holder. */
#pragma once

#include "model/events/sample.h"

#define CLASS_NAME_BYTES 256
#define PATH_BYTES 768
#define PATH_SEPARATOR '\n'

enum heap_quality {
	HEAP_EXACT,	 /* nothing that was read changed meanwhile */
	HEAP_CONCURRENT, /* all of it was read, while the program changed some */
	HEAP_PARTIAL,	 /* a part could not be read */
};

struct amount {
	int64_t objects;
	int64_t bytes;
};

/* How the objects were read. */
struct heap_reading {
	enum heap_quality quality;
	int64_t used; /* of the heap, garbage included */
	int64_t duration_ns;
	int64_t tries;
	int64_t collections;	      /* that ran meanwhile */
	int64_t unresolved;	      /* references whose object could not be read */
	int64_t conservative_threads; /* with frames whose stale slots may count as roots */
	char why[160];		      /* it is partial */
};

/* A snapshot is its classes, its holders and the calls of its dominator tree, and then this. */
struct heap_totals {
	struct amount reachable;   /* strongly */
	struct amount weak;	   /* only through soft, weak or phantom references */
	struct amount finalizable; /* waiting for finalization, or held by what is */
	int64_t soft_bytes;	   /* the part of `weak` that soft references reach */
	int64_t unreachable_bytes;
	struct heap_reading reading;
	int64_t parts; /* the observations before it that belong to it */
};

/* Classes of one name, from several loaders, count as one. */
struct heap_class {
	struct amount reachable;
	struct amount weak;
	struct amount finalizable;
	int64_t retained;
	int64_t growth; /* of reachable bytes, as a holder's */
	char name[CLASS_NAME_BYTES];
};

/* How an object came to its place, as of one snapshot in a series. */
enum tenure {
	TENURE_NONE,	     /* it is young, or humongous */
	TENURE_UNWATCHED,    /* in old from before the series, or allocated there */
	TENURE_EARLIER,	     /* promoted before the previous snapshot */
	TENURE_RECENT,	     /* promoted since */
	TENURE_LATEST,	     /* the same, by the last young collection that promoted anything */
	TENURE_MOVED,	     /* by a mixed or full collection, so it is any of those */
	TENURE_MOVED_LATELY, /* the same, since the previous snapshot */
	TENURES,
};

/* An object that retains much, or several of one class that the same path leads to. */
struct holder {
	struct amount retained;
	int64_t instances;
	struct amount matching; /* what it retains of the class that was asked for; or unknown */
	int64_t growth;		/* a conclusion from two snapshots: unknown in an observation */
	bool is_minor; /* too small to show, and kept for a later snapshot to compare with */
	char class[CLASS_NAME_BYTES];
	char path[PATH_BYTES];	  /* the steps from a root, with PATH_SEPARATOR between them */
	int64_t tenured[TENURES]; /* retained bytes, where that was asked. Recordings leave it out.
				   */
};

/* Copies the first step of a path, and returns the rest. */
const char *path_step(char step[PATH_BYTES], const char *path);

/* As in JSON. */
extern const char *const heap_quality_names[];
