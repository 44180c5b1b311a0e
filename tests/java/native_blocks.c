// SPDX-License-Identifier: MIT
/* The native methods of NativeBlocks.java. Tests build this with -O2 and no frame pointers. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int64_t Java_NativeBlocks_allocate(void *env, void *class, int32_t bytes);
void Java_NativeBlocks_free(void *env, void *class, int64_t address);

/* Each caller has work left after its call, so that all three functions have a frame. */
static __attribute__((noinline)) char *block_reserve(size_t bytes)
{
	char *block = malloc(bytes);

	if (!block)
		abort();
	return block;
}

static __attribute__((noinline)) char *block_create(size_t bytes)
{
	char *block = block_reserve(bytes);

	memset(block, 1, bytes);
	block[0] = 2;
	return block;
}

int64_t Java_NativeBlocks_allocate(void *env, void *class, int32_t bytes)
{
	char *block = block_create((size_t)bytes);

	(void)env;
	(void)class;
	block[bytes - 1] = 0;
	return (intptr_t)block;
}

void Java_NativeBlocks_free(void *env, void *class, int64_t address)
{
	(void)env;
	(void)class;
	free((void *)(intptr_t)address);
}
