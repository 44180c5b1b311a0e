/* SPDX-License-Identifier: MIT */
/* The roots that belong to no thread: classes, JNI global references, and the JVM's own. */
#pragma once

#include "model/graph/roots.h"
#include "user/tracer/class_table.h"

struct vm_roots;

int vm_roots_open(struct vm_roots **opened, struct references *references,
		  struct class_table *classes, struct fault *fault);
void vm_roots_close(struct vm_roots *reader);

/*
 * After class_table_refresh(). What it adds holds until a collection moves objects. It may add
 * classes, so no other thread may use their table meanwhile.
 */
int vm_roots_read(struct vm_roots *reader, struct roots *roots, struct fault *fault);

/* Once it has been read: later readings leave the mirrors of classes yet to be loaded as they are.
 */
void vm_roots_skip_archive(struct vm_roots *reader);

/* What the last reading lacks, as the reason why a snapshot is partial; or NULL. */
const char *vm_roots_missing(const struct vm_roots *reader);
