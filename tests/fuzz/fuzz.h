/* SPDX-License-Identifier: MIT */
/* What the fuzzers share. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An open file that holds these bytes. */
static inline int fuzz_file(const void *data, size_t size)
{
	int fd = memfd_create("input", 0);

	if (pwrite(fd, data, size, 0) < 0)
		abort();
	return fd;
}
