/* SPDX-License-Identifier: MIT */
/* The container that a JVM runs in, and the flags that size its heap as a share of memory. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"

enum ram_share {
	RAM_INITIAL, /* InitialRAMPercentage */
	RAM_MIN,
	RAM_MAX,
	RAM_SHARES,
};

struct ram_flags {
	double percents[RAM_SHARES]; /* NAN: not given */
	int64_t max_ram;	     /* MaxRAM */
};

struct deployment {
	bool has_flags;	     /* the source shows them */
	bool ignores_limits; /* -XX:-UseContainerSupport */
	struct ram_flags ram;
	int64_t memory_limit;
	double cpu_quota;
	int64_t outside; /* the most resident memory beside the heap, or UNKNOWN */
};

extern const struct ram_flags no_ram_flags;

/* The JVM's observation starts it afresh. */
void deployment_take(struct deployment *deployment, const struct observation *observation);

bool ram_flags_has_name(const char *flag);

/* Takes such a flag as java would. Returns NULL, or what was expected in its place. */
const char *ram_flags_take(struct ram_flags *flags, const char *flag);

struct ram_flags ram_flags_overlay(struct ram_flags flags, struct ram_flags changes);

/* Appends the flags that are given, each after a space if there is text before it. */
void ram_flags_print(char *text, size_t size, const struct ram_flags *flags);

/* The heap of a JVM without -Xmx that sees so much memory, before it is aligned. */
int64_t ram_flags_heap(const struct ram_flags *flags, int64_t memory);
