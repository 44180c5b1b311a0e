// SPDX-License-Identifier: MIT
/*
 * For -agentpath: answers each line of standard input with malloc's allocated and retained bytes.
 * `jcmd VM.info` makes the same call, but mallocs up to a megabyte for its own output first.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>

int Agent_OnLoad(void *vm, const char *options, void *reserved);

static void *answer(void *unused)
{
	while (getchar() != EOF) {
		struct mallinfo2 info = mallinfo2();

		printf("mallinfo %zu %zu\n", info.uordblks + info.hblkhd, info.fordblks);
		fflush(stdout);
	}
	return unused;
}

int Agent_OnLoad(void *vm, const char *options, void *reserved)
{
	pthread_t thread;

	(void)vm;
	(void)options;
	(void)reserved;
	return pthread_create(&thread, NULL, answer, NULL);
}
