/* SPDX-License-Identifier: MIT */
/* A cause of large or growing resident memory in words, with what to do about it. */
#pragma once

#include "model/analysis/memory_answer.h"

/* The texts hold names from the JVM, and are untrusted. */
struct memory_advice {
	const char *id; /* as in JSON */
	char title[640];
	char evidence[1536];
	char advice[1024]; /* may be empty */
};

/* Commands in the advice name the JVM's pid only if it is running. */
struct memory_advice memory_advise(const struct memory_finding *finding,
				   const struct memory_evidence *evidence,
				   const struct jvm_identity *jvm, bool is_running);

/* "malloc in use", "thread stacks": for an enum memory_part or an enum memory_gauge. */
extern const char *const memory_gauge_labels[MEMORY_GAUGES];

/* In the singular: "direct buffer". */
extern const char *const owner_kind_nouns[OWNER_KINDS];
