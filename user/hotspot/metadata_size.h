/* SPDX-License-Identifier: MIT */
/* How much metaspace a class takes. */
#pragma once

#include "user/hotspot/vmstructs.h"

/*
 * The bytes of its Klass, constant pool, fields, methods and their profiles. Annotations and the
 * unused part of its loader's chunks are left out. 0 for a class in the CDS archive.
 */
int64_t metadata_size_of_class(const struct vmstructs *vmstructs, uint64_t class);
