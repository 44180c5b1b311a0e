/* SPDX-License-Identifier: MIT */
/* A list of places to probe in libjvm, and where the BPF program finds the arguments of each. */
#pragma once

#include "bpf/probes.h"
#include "user/elf/usdt.h"
#include "user/hotspot/jvm.h"

struct site_argument {
	int index; /* of the function's or USDT probe's argument, from 1; 0 for none */
	int size;
	bool in_memory; /* the argument points to it, at `value` bytes */
	int value;	/* otherwise, with no index and a size: a constant */
};

#define ARG(n, bytes) .index = (n) + 1, .size = (bytes)
#define FIELD(n, offset, bytes) ARG(n, bytes), .in_memory = true, .value = (offset)
#define CONSTANT(number) .size = WORD, .value = (number)
#define SITE_ARGS(...) ((const struct site_argument[JGC_ARGS]){ __VA_ARGS__ })

/* Set the first two, and the rest to zero. */
struct site_list {
	const struct jvm *jvm;
	struct jgc_site *sites;	  /* in the program's config */
	__u64 offsets[JGC_SITES]; /* in libjvm's file */
	int count;
	unsigned int kinds; /* a bit for each kind of site in the list */
	bool overflowed;
};

/* NULL if libjvm has no such function, or the list is full. */
struct jgc_site *sites_add_function(struct site_list *list, enum symbol symbol, int kind,
				    const struct site_argument args[JGC_ARGS]);

/*
 * A site after each direct call of `callee` in `caller`, which shows a return without a return
 * probe. Returns how many it added.
 */
int sites_add_returns(struct site_list *list, enum symbol caller, enum symbol callee, int kind);

/* Only the `index` of each argument counts: the probe's note has the rest. */
void sites_add_usdt(struct site_list *list, const struct usdt_probe *probe, int kind,
		    const struct site_argument args[JGC_ARGS]);
