/* SPDX-License-Identifier: MIT */
/*
 * A running thread that fills a collection has its array in a register now and then. As a root of
 * its own, the array would take the collection's place as the holder in those snapshots.
 */
#pragma once

#include "user/tracer/root_scan.h"

/* Among the innermost of the roots from `first` on, drops each array that another has in a field.
 */
void backing_arrays_drop(const struct root_scan *scan, struct roots *roots, size_t first);
