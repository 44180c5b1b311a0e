/* SPDX-License-Identifier: MIT */
/* Up to JDK 15, G1 never collects the regions that it has mapped from the CDS archive. */
#pragma once

#include "user/tracer/class_table.h"
#include "user/tracer/oop_storage.h"

/* Appends their objects, which never move. -EIO: some could not be read. */
int archive_regions_read(const struct jvm *jvm, const struct class_table *classes,
			 struct address_list *objects);
