// SPDX-License-Identifier: MIT
#include "user/collect/alloc_threads.h"

#include "user/collect/thread_pools.h"
#include "user/util/text.h"

/* In mean distances between samples. Chance alone does not leave a longer gap. */
#define MOST_SAMPLING_STEPS 32

struct alloc_thread *alloc_threads_get(struct alloc_threads *threads, pid_t inner_tid)
{
	struct alloc_thread *thread;

	HASH_FIND_INT(threads->table, &inner_tid, thread);
	if (thread || !(thread = calloc(1, sizeof(*thread))))
		return thread;
	thread->inner_tid = inner_tid;
	thread->tid = threads->java->tasks.nested ? UNKNOWN : inner_tid;
	thread->gaps = threads->probes->gaps;
	thread->listed = threads->java->tasks.refreshes;
	HASH_ADD_INT(threads->table, inner_tid, thread);
	threads->has_nameless = true;
	return thread;
}

void alloc_threads_refresh(struct alloc_threads *threads)
{
	const struct tasks *tasks = &threads->java->tasks;

	threads_refresh(threads->java);
	for (const struct task *task = tasks->list; task < tasks->list + tasks->count; task++) {
		const struct thread *java = task->detail;
		struct alloc_thread *thread = java && known(java->allocated)
						      ? alloc_threads_get(threads, task->inner_tid)
						      : NULL;

		if (!thread)
			continue;
		thread->tid = task->tid;
		thread->listed = tasks->refreshes;
		thread->allocated = max64(thread->allocated, java->allocated);
		thread->address = java->address;
		if (tasks->refreshes == 1) {
			thread->sent = thread->sampled_at = thread->allocated;
			thread->tlab.seen_at = thread->allocated;
			thread->gaps = UNKNOWN;
		}
		TEXT_COPY(thread->name, java->name);
	}
	threads->has_nameless = false;
}

void alloc_threads_add_sample(const struct alloc_threads *threads, struct alloc_thread *thread,
			      const struct jgc_alloc_event *event, struct class_key key,
			      const char *class, int64_t between)
{
	int64_t sampling_bytes = (int64_t)threads->probes->config.sampling_bytes;
	int64_t bytes = (int64_t)event->bytes;
	int64_t weight = sampling_bytes
				 ? max64(bytes, sampling_bytes)
				 : sample_weights_take(&thread->weights, between, bytes,
						       known_or(plausible(event->tlab_bytes), 0));

	/* Without TLABs, some JDKs' compiled code allocates small objects past the probes. */
	if (sampling_bytes && between > MOST_SAMPLING_STEPS * sampling_bytes)
		class_histogram_add(&thread->samples, (struct class_key){ 0 }, "", between);
	class_histogram_add(&thread->samples, key, class, weight);
	thread->gaps = threads->probes->gaps;
	thread->sampled_at = (int64_t)event->allocated;
}

/* Samples that cover little of what the thread allocated are merged with earlier ones. */
static void update_mix(struct alloc_thread *thread)
{
	if (2 * class_histogram_bytes(thread->samples) > thread->unattributed)
		class_histogram_free(&thread->mix);
	class_histogram_merge(&thread->mix, thread->samples);
}

void alloc_threads_send(struct alloc_threads *threads, struct observation *reading,
			struct sink sink)
{
	struct observation share = { OBSERVED_SHARE, reading->time_ns, reading->uptime_ns };

	for (struct alloc_thread *thread = threads->table; thread; thread = thread->hh.next) {
		int64_t bytes = thread->allocated - thread->sent;

		if (bytes) {
			share.share = (struct share){
				SHARE_THREAD, thread->tid, { bytes }, UNKNOWN, UNKNOWN
			};
			TEXT_COPY(share.share.name, thread->name);
			sink.take(sink.context, &share);
		}
		thread->sent = thread->allocated;
		thread->unattributed += bytes;
		reading->reading.bytes += bytes;
		if (thread->samples)
			thread_pools_add(&threads->pools, thread->name, thread->samples,
					 reading->uptime_ns - reading->reading.interval_ns);
		update_mix(thread);
	}
}

/* Bytes since a thread's last sample wait for its next one, unless a gap lies between. */
static int64_t attributable_bytes(const struct alloc_threads *threads,
				  const struct alloc_thread *thread, bool is_last)
{
	int64_t later = thread->allocated - thread->sampled_at + thread->weights.pending;

	if (is_last ||
	    (thread->gaps != threads->probes->gaps && (thread->mix || thread->tlab.current.found)))
		return thread->unattributed;
	return thread->samples ? thread->unattributed - min64(later, thread->unattributed) : 0;
}

static void attribute_by_samples(struct alloc_threads *threads, const struct class_sum *mix,
				 int64_t due, int64_t unscanned)
{
	struct division division = { unscanned, class_histogram_bytes(mix) };

	if (!division.weights) {
		class_histogram_add(&threads->by_size, (struct class_key){ 0 }, "", unscanned);
		return;
	}
	for (const struct class_sum *sum = mix; sum; sum = sum->hh.next)
		class_histogram_add(&threads->by_size,
				    (struct class_key){ sum->key.class, 0, sum->key.size },
				    sum->name, division_next(&division, sum->bytes));
	if (threads->probes->with_stacks)
		class_histogram_spread(&threads->by_site, mix, due);
}

/* Classes come from TLAB scans where there are any, else from samples. Sites only from samples. */
static void attribute(struct alloc_threads *threads, struct alloc_thread *thread, bool is_last)
{
	int64_t due = attributable_bytes(threads, thread, is_last);
	int64_t unscanned = tlab_scan_attribute(&thread->tlab, due, thread->mix, &threads->by_size);

	if (due)
		attribute_by_samples(
			threads, thread->mix ?: thread_pools_samples(threads->pools, thread->name),
			due, unscanned);
	thread->unattributed -= due;
	class_histogram_free(&thread->samples);
}

void alloc_threads_attribute(struct alloc_threads *threads, bool were_counted, bool is_last)
{
	struct alloc_thread *thread;
	struct alloc_thread *next;

	HASH_ITER(hh, threads->table, thread, next) {
		/* Its last events may still be in the ring, so it is kept for one more interval. */
		bool has_ended = is_last || thread->listed < threads->attributed_at_refresh;

		if (were_counted)
			thread->unattributed = 0;
		attribute(threads, thread, has_ended);
		if (has_ended) {
			HASH_DEL(threads->table, thread); /* NOLINT(clang-analyzer-unix.Malloc) */
			thread_tlab_free(&thread->tlab);
			class_histogram_free(&thread->mix);
			free(thread);
		}
	}
	threads->attributed_at_refresh = threads->java->tasks.refreshes;
}

void alloc_threads_forget_samples(struct alloc_threads *threads)
{
	for (struct alloc_thread *thread = threads->table; thread; thread = thread->hh.next) {
		class_histogram_free(&thread->samples);
		class_histogram_free(&thread->mix);
	}
	thread_pools_free(&threads->pools);
}

void alloc_threads_free(struct alloc_threads *threads)
{
	alloc_threads_forget_samples(threads);
	for (struct alloc_thread *thread = threads->table; thread; thread = thread->hh.next)
		thread_tlab_free(&thread->tlab);
	HASH_FREE_ALL(threads->table);
	threads_close(threads->java);
}
