/* SPDX-License-Identifier: MIT */
/* The libjvm that a process has mapped, or what the process is instead. */
#pragma once

#include "user/elf/image.h"
#include "user/linux/mappings.h"

struct libjvm {
	struct image image;
	uint64_t bias; /* what to add to the file's addresses */
};

/* -EAGAIN: it looks like a JVM that has not loaded libjvm yet. */
int libjvm_find(struct mappings *mappings, const struct process *process, struct fault *fault);

/* Close it even when this fails. */
int libjvm_open(struct libjvm *library, const struct mapping *mapping,
		const struct process *process, struct fault *fault);
void libjvm_close(struct libjvm *library);
