// SPDX-License-Identifier: MIT
#include "model/analysis/top_state.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/util/hash.h"
#include "user/util/text.h"

static struct thread_row *add_row(struct thread_rows *list)
{
	if (list->count == list->room) {
		size_t room = 2 * list->room + 64;
		struct thread_row *rows = reallocarray(list->rows, room, sizeof(*rows));

		if (!rows)
			return NULL;
		list->rows = rows;
		list->room = room;
	}
	return &list->rows[list->count++];
}

static void take_sample(struct scene *scene, const struct observation *observation)
{
	const struct spaces *used = &observation->sample.occupancy.used;
	struct thread_rows arrived = scene->arriving;

	scene->limits_before = scene->samples ? scene->sample.sample.limits : no_limits;
	scene->sample = *observation;
	scene->history[scene->samples++ % SCENE_HISTORY] =
		collector_is_modelled(scene->analysis.jvm.collector) ? used->old : used->heap;
	scene->arriving = scene->threads;
	scene->arriving.count = 0;
	scene->threads = arrived;
}

static void take_collection(struct scene *scene, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;

	scene->recent[scene->collections++ % SCENE_COLLECTIONS] =
		(struct scene_collection){ *observation, scene->analysis.verdict };
	if (gc->kind <= GC_FULL) {
		scene->ages = gc->ages;
		scene->threshold = gc->threshold;
	}
	if (gc->outcome == OUTCOME_FAILED)
		scene->trouble = *observation;
}

void scene_take(struct scene *scene, const struct observation *observation)
{
	struct thread_row *row;

	if (observation->type != OBSERVED_THREAD)
		analysis_take(&scene->analysis, observation);
	if (observation->is_prelude)
		return;
	switch (observation->type) {
	case OBSERVED_THREAD:
		row = add_row(&scene->arriving);
		if (row)
			*row = (struct thread_row){ observation->thread, scene->analysis.jvm.jdk };
		break;
	case OBSERVED_SAMPLE:
		take_sample(scene, observation);
		break;
	case OBSERVED_GC:
		take_collection(scene, observation);
		break;
	case OBSERVED_SAFEPOINT:
	case OBSERVED_STALL:
	case OBSERVED_OUT_OF_MEMORY:
		scene->trouble = *observation;
		break;
	default:
		scene->ended |= observation->type == OBSERVED_END;
	}
}

void scene_free(struct scene *scene)
{
	free(scene->threads.rows);
	free(scene->arriving.rows);
	memset(scene, 0, sizeof(*scene));
}

void scene_copy(struct scene *to, const struct scene *from)
{
	struct thread_row *row;

	scene_free(to);
	*to = *from;
	to->threads = to->arriving = (struct thread_rows){ 0 };
	for (size_t i = 0; i < from->threads.count && (row = add_row(&to->threads)); i++)
		*row = from->threads.rows[i];
}

struct pool {
	UT_hash_handle hh;
	size_t index;
	int members;
	char name[];
};

/* The last number goes, so that pool-1-thread-7 and pool-2-thread-7 stay apart. */
static void pool_name(char *to, size_t size, const char *name)
{
	const char *end = strchr(name, 0);

	while (end > name && !isdigit((unsigned char)end[-1]))
		end--;

	const char *start = end;

	while (start > name && isdigit((unsigned char)start[-1]))
		start--;
	snprintf(to, size, "%.*s%s%s", (int)(start - name), name, start < end ? "*" : "", end);
}

static void add_up(struct thread_sample *sum, const struct thread_sample *thread)
{
	sum->tid = sum->inner_tid = UNKNOWN;
	if (sum->state != thread->state)
		sum->state = STATE_UNKNOWN;
	tally(&sum->cpu_ns, thread->cpu_ns);
	tally(&sum->total_cpu_ns, thread->total_cpu_ns);
	tally(&sum->allocated, thread->allocated);
}

void scene_fold(const struct thread_rows *threads, struct thread_rows *pools)
{
	struct pool *table = NULL;
	struct pool *pool;
	char name[THREAD_NAME_BYTES];

	pools->count = 0;
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread_row *thread = &threads->rows[i];

		pool_name(name, sizeof(name), thread->thread.name);
		HASH_FIND_STR(table, name, pool);
		if (pool) {
			pool->members++;
			add_up(&pools->rows[pool->index].thread, &thread->thread);
			continue;
		}

		struct thread_row *row = add_row(pools);

		pool = row ? calloc(1, sizeof(*pool) + strlen(name) + 1) : NULL;
		if (row)
			*row = *thread;
		if (!pool)
			break;
		pool->index = pools->count - 1;
		pool->members = 1;
		memcpy(pool->name, name, strlen(name) + 1);
		HASH_ADD_KEYPTR(hh, table, pool->name, strlen(name), pool);
	}
	for (pool = table; pool; pool = pool->hh.next)
		if (pool->members > 1)
			snprintf(pools->rows[pool->index].thread.name, THREAD_NAME_BYTES,
				 "%.480s (%d)", pool->name, pool->members);
	HASH_FREE_ALL(table);
}
