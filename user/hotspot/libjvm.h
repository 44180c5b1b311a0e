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

/* Takes over the descriptor. Close the image even when this fails. `name` is for messages. */
int libjvm_open(struct libjvm *library, int fd, uint64_t load_address, const char *name,
		struct fault *fault);
