/* SPDX-License-Identifier: MIT */
/*
 * What a JVM without TLABs allocates, read from eden. Its hooks are hit by every object, so the
 * probes are only in for a few milliseconds at a time, which is no fair sample.
 */
#pragma once

#include "user/collect/class_histogram.h"

struct eden_scan;

/* NULL for a collector that has no eden, or without memory. */
struct eden_scan *eden_scan_open(const struct jvm *jvm);
void eden_scan_close(struct eden_scan *eden);

/* Reads what has been allocated since the last call, unless it has been collected. */
void eden_scan_read(struct eden_scan *eden);

/* Divides the bytes of all but large objects anew, in a table by class and size. */
void eden_scan_correct(struct eden_scan *eden, struct class_tally **classes);
