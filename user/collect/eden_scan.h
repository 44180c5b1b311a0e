/* SPDX-License-Identifier: MIT */
/*
 * Finds the classes that a JVM without TLABs allocates by scanning eden. Every object hits the
 * probes then, so they stay attached for only milliseconds at a time, which is a biased sample.
 */
#pragma once

#include "user/collect/class_lookup.h"

struct eden_scan;

/* NULL for a collector that has no eden, or without memory. */
struct eden_scan *eden_scan_open(const struct jvm *jvm);
void eden_scan_close(struct eden_scan *eden);

/* Reads what has been allocated since the last call, unless it has been collected. */
void eden_scan_read(struct eden_scan *eden);

/* Redistributes the bytes of all but large objects, in a table by class and size. */
void eden_scan_correct(struct eden_scan *eden, struct class_sum **classes);
