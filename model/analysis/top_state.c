// SPDX-License-Identifier: MIT
#include "model/analysis/top_state.h"

#include <ctype.h>
#include <stdio.h>

#include "model/hash.h"
#include "model/text.h"

static void take_sample(struct top_state *top, const struct observation *observation)
{
	const struct spaces *used = &observation->sample.occupancy.used;
	struct thread_rows arrived = top->arriving;

	top->limits_before = top->samples ? top->sample.sample.limits : no_limits;
	top->sample = *observation;
	top->history[top->samples++ % TOP_STATE_HISTORY] =
		traits_of(&top->analysis.jvm)->copies_young ? used->old : used->heap;
	top->arriving = top->threads;
	top->arriving.count = 0;
	top->threads = arrived;
}

static void take_collection(struct top_state *top, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	struct top_state_collection row = { *observation, top->analysis.gc_result };

	if (cycle_fold_take(&top->cycles, &top->analysis.jvm, &row.observation))
		top->recent[top->collections++ % TOP_STATE_COLLECTIONS] = row;
	if (!gc_kind_is_concurrent(gc->kind)) {
		top->ages = gc->ages;
		top->threshold = gc->threshold;
	}
	if (gc->outcome == OUTCOME_FAILED) {
		top->anomaly = *observation;
		top->failure_held = top->analysis.holder.held;
	}
}

void top_state_take(struct top_state *top, const struct observation *observation)
{
	struct thread_row *row;

	if (observation->type != OBSERVED_THREAD)
		analysis_take(&top->analysis, observation);
	if (observation->is_prelude)
		return;
	switch (observation->type) {
	case OBSERVED_THREAD:
		row = ARRAY_APPEND(&top->arriving);
		if (row)
			*row = (struct thread_row){ observation->thread, top->analysis.jvm.jdk };
		break;
	case OBSERVED_SAMPLE:
		take_sample(top, observation);
		break;
	case OBSERVED_MEMORY:
		top->memory = *observation;
		break;
	case OBSERVED_GC:
		take_collection(top, observation);
		break;
	case OBSERVED_SAFEPOINT:
	case OBSERVED_STALL:
	case OBSERVED_OUT_OF_MEMORY:
		top->anomaly = *observation;
		break;
	default:
		top->ended |= observation->type == OBSERVED_END;
	}
}

const struct memory_parts *top_state_memory(const struct top_state *top)
{
	return top->memory.type == OBSERVED_MEMORY && top->memory.uptime_ns == top->sample.uptime_ns
		       ? &top->memory.memory
		       : NULL;
}

void top_state_free(struct top_state *top)
{
	free(top->threads.items);
	free(top->arriving.items);
	memset(top, 0, sizeof(*top));
}

void top_state_copy(struct top_state *to, const struct top_state *from)
{
	struct thread_row *row;

	top_state_free(to);
	*to = *from;
	to->threads = to->arriving = (struct thread_rows){ 0 };
	for (size_t i = 0; i < from->threads.count && (row = ARRAY_APPEND(&to->threads)); i++)
		*row = from->threads.items[i];
}

struct pool_row {
	UT_hash_handle hh;
	size_t index;
	int members;
	char name[];
};

/* Only the last number becomes *, so that pool-1-thread-7 and pool-2-thread-7 stay apart. */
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
	add_known(&sum->cpu_ns, thread->cpu_ns);
	add_known(&sum->total_cpu_ns, thread->total_cpu_ns);
	add_known(&sum->allocated, thread->allocated);
}

void top_state_fold(const struct thread_rows *threads, struct thread_rows *pools)
{
	struct pool_row *table = NULL;
	struct pool_row *pool;
	char name[THREAD_NAME_BYTES];

	pools->count = 0;
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread_row *thread = &threads->items[i];

		pool_name(name, sizeof(name), thread->thread.name);
		HASH_FIND_STR(table, name, pool);
		if (pool) {
			pool->members++;
			add_up(&pools->items[pool->index].thread, &thread->thread);
			continue;
		}
		if (!ARRAY_RESERVE(pools, pools->count + 1) ||
		    !(pool = malloc(sizeof(*pool) + strlen(name) + 1)))
			break;
		*pool = (struct pool_row){ .index = pools->count, .members = 1 };
		pools->items[pools->count++] = *thread;
		memcpy(pool->name, name, strlen(name) + 1);
		HASH_ADD_KEYPTR(hh, table, pool->name, strlen(name), pool);
	}
	for (pool = table; pool; pool = pool->hh.next)
		if (pool->members > 1)
			snprintf(pools->items[pool->index].thread.name, THREAD_NAME_BYTES,
				 "%.480s (%d)", pool->name, pool->members);
	HASH_FREE_ALL(table);
}
