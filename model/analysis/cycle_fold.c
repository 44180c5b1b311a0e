// SPDX-License-Identifier: MIT
#include "model/analysis/cycle_fold.h"

static void loosen(struct cycle_fold *fold, const struct held_pause *pause)
{
	if (pause->pause_ns >= SHORT_PAUSE_NS)
		return;
	fold->loose.count++;
	add_known(&fold->loose.pause_ns, pause->pause_ns);
}

static void loosen_all(struct cycle_fold *fold)
{
	for (int i = 0; i < fold->count; i++)
		loosen(fold, &fold->pauses[i]);
	fold->count = 0;
}

static bool take_pause(struct cycle_fold *fold, const struct observation *row)
{
	const struct collection *gc = &row->gc;

	/* A degenerated collection follows its cancelled cycle, and has sizes of its own. */
	if (!known(gc->pause_ns) || gc_is_degenerated(gc))
		return true;
	if (fold->count == CYCLE_FOLD_PAUSES)
		loosen_all(fold);
	fold->pauses[fold->count++] =
		(struct held_pause){ row->uptime_ns, gc->pause_ns, gc->generation };
	return gc->pause_ns >= SHORT_PAUSE_NS;
}

/* Only a young cycle runs inside another, so only it leaves pauses for a later one. */
static bool is_for_later(const struct held_pause *pause, const struct collection *cycle,
			 bool is_earlier)
{
	return cycle->generation == GENERATION_YOUNG &&
	       (pause->generation ? pause->generation != GENERATION_YOUNG : is_earlier);
}

static void take_cycle(struct cycle_fold *fold, const struct jvm_identity *jvm,
		       struct observation *row)
{
	/* A log's times are too coarse for this, and it shows the end of every cycle. */
	int64_t began_ns =
		source_attaches(jvm) ? known_excess(row->uptime_ns, row->gc.duration_ns) : UNKNOWN;
	int kept = 0;

	for (const struct held_pause *pause = fold->pauses; pause < fold->pauses + fold->count;
	     pause++) {
		bool is_earlier = known(pause->uptime_ns) && pause->uptime_ns < began_ns;

		if (is_for_later(pause, &row->gc, is_earlier))
			fold->pauses[kept++] = *pause;
		else if (is_earlier)
			loosen(fold, pause);
		else
			add_known(&row->gc.pause_ns, pause->pause_ns);
	}
	fold->count = kept;
}

bool cycle_fold_take(struct cycle_fold *fold, const struct jvm_identity *jvm,
		     struct observation *row)
{
	if (row->type == OBSERVED_JVM || row->type == OBSERVED_LOSS || row->type == OBSERVED_END)
		loosen_all(fold);
	/* The counters show pauses, and no cycles. */
	if (row->type != OBSERVED_GC || !traits_of(jvm)->compacts_concurrently ||
	    !source_sees_each_collection(jvm))
		return true;
	if (row->gc.kind == GC_CYCLE)
		take_cycle(fold, jvm, row);
	return row->gc.kind != GC_PAUSE || take_pause(fold, row);
}
