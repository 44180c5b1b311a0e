// SPDX-License-Identifier: MIT
/* An agent whose own thread leaks through each of malloc's kin, and frees as much through each. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define BYTES 32768
#define PAUSE_US 40000

void *volatile kept;

/* Each is a function of its own, and no tail call, so that a stack shows it. */
#define SITE(name, ...)                                                                            \
	static __attribute__((noinline)) void name(void)                                           \
	{                                                                                          \
		void *block = NULL;                                                                \
                                                                                                   \
		__VA_ARGS__;                                                                       \
		kept = block;                                                                      \
	}

static void *map(size_t bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *grown;
static size_t grown_bytes;

SITE(leak_calloc, block = calloc(BYTES / 8, 8))
SITE(leak_realloc, block = grown = realloc(grown, grown_bytes += BYTES))
SITE(leak_posix_memalign, if (posix_memalign(&block, 256, BYTES)) abort())
SITE(leak_aligned_alloc, block = aligned_alloc(64, BYTES))
SITE(leak_large_malloc, block = malloc(8 * BYTES))
/* Only half of it becomes resident. */
SITE(leak_mmap, block = memset(map(2 * BYTES), 1, BYTES))
SITE(use_calloc, kept = calloc(BYTES / 8, 8), free(kept))
SITE(use_realloc, kept = malloc(100), kept = realloc(kept, BYTES), free(kept))
SITE(use_mmap, munmap(memset(map(BYTES), 1, BYTES), BYTES))

static void *run(void *unused)
{
	prctl(PR_SET_NAME, "leaker");
	while (!usleep(PAUSE_US)) {
		use_calloc();
		leak_calloc();
		use_realloc();
		leak_realloc();
		leak_posix_memalign();
		leak_aligned_alloc();
		leak_large_malloc();
		use_mmap();
		leak_mmap();
	}
	return unused;
}

int Agent_OnLoad(void *vm, const char *options, void *reserved);

int Agent_OnLoad(void *vm, const char *options, void *reserved)
{
	pthread_t thread;

	(void)vm, (void)options, (void)reserved;
	return pthread_create(&thread, NULL, run, NULL);
}
