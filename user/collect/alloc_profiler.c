// SPDX-License-Identifier: MIT
#include "user/collect/alloc_profiler.h"

#include "user/collect/alloc_sites.h"
#include "user/collect/alloc_threads.h"
#include "user/collect/eden_scan.h"
#include "user/heap/layout.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define DRAIN_INTERVAL_NS (20 * MILLISECOND)
#define LEAST_NAMING_INTERVAL_NS (100 * MILLISECOND)
#define MOST_WAITING_FOR_GC 16
/* How many TLABs one drain polls: round-robin, and in all. */
#define POLLS_IN_TURN 64
#define MOST_POLLS 256
#define MOST_LAST_POLLS 4096
/* A thread that has allocated this much since its last poll is polled at the next drain too. */
#define BUSY_BYTES (64 * KB)

struct alloc_profiler {
	const struct jvm *jvm;
	struct sink sink;
	int ticker;
	int64_t interval_ns;
	int64_t last_ns;  /* uptime */
	int64_t named_ns; /* the same */
	struct alloc_probes probes;
	struct tlab_scan *tlabs; /* or NULL */
	struct eden_scan *eden;	 /* the same */
	struct alloc_threads threads;
	struct extent young; /* reserved; empty where old has no range of its own */
	size_t drains;
	uint64_t waiting_for_gc[MOST_WAITING_FOR_GC];
	size_t waits;
	struct class_sum *classes; /* of this interval */
	struct class_sum *counts;  /* running totals of the probe that counts */
	int64_t samples;
	int64_t gaps;
	int64_t lost;
	struct alloc_sites *sites; /* or NULL */
};

static bool is_counting(const struct alloc_profiler *profiler)
{
	return profiler->probes.counting.attachment.count;
}

static void refresh_threads(struct alloc_profiler *profiler)
{
	alloc_threads_refresh(&profiler->threads);
	profiler->named_ns = jvm_stamp(profiler->jvm, OBSERVED_SHARE).uptime_ns;
}

static void add_outlier(struct alloc_profiler *profiler, enum share_kind kind,
			const struct jgc_alloc_event *event)
{
	class_histogram_count(class_lookup(&profiler->classes, profiler->jvm, kind, event->class),
			      (int64_t)event->bytes, 1, (int64_t)event->bytes);
}

/* After a thread has asked for a collection, its next sample is the object that needed it. */
static void note_outliers(struct alloc_profiler *profiler, const struct jgc_alloc_event *event)
{
	int64_t region = profiler->jvm->identity.region;

	for (size_t i = 0; i < MOST_WAITING_FOR_GC; i++) {
		if (profiler->waiting_for_gc[i] == event->task) {
			profiler->waiting_for_gc[i] = 0;
			add_outlier(profiler, SHARE_FORCED_GC, event);
			break;
		}
	}
	if (region > 0 && (int64_t)event->bytes > region / 2)
		add_outlier(profiler, SHARE_HUMONGOUS, event);
	if (profiler->young.bottom &&
	    (event->object < profiler->young.bottom || event->object >= profiler->young.end))
		add_outlier(profiler, SHARE_STRAIGHT_TO_OLD, event);
}

static void take_event(void *context, const struct jgc_alloc_event *event)
{
	struct alloc_profiler *profiler = context;
	int64_t bytes = plausible(event->bytes);
	int64_t allocated = plausible(event->allocated);

	if (event->kind == JGC_NEEDS_GC) {
		size_t last = (profiler->waits + MOST_WAITING_FOR_GC - 1) % MOST_WAITING_FOR_GC;

		if (profiler->waiting_for_gc[last] != event->task)
			profiler->waiting_for_gc[profiler->waits++ % MOST_WAITING_FOR_GC] =
				event->task;
		return;
	}

	struct alloc_thread *thread =
		known(allocated) ? alloc_threads_get(&profiler->threads, (pid_t)event->tid) : NULL;

	if (!thread) {
		profiler->probes.unread++;
		return;
	}
	/* A thread may be gone before its whole name is read. */
	if (!thread->name[0])
		text_copy(thread->name, sizeof(event->name), event->name);
	thread->allocated = max64(thread->allocated, allocated);

	int64_t between = thread->gaps == profiler->probes.gaps
				  ? known_excess(allocated, thread->sampled_at + known_or(bytes, 0))
				  : UNKNOWN;

	/* Its name is read now, while the class is surely loaded. */
	const struct class_sum *class =
		known(bytes)
			? class_lookup(&profiler->classes, profiler->jvm, SHARE_CLASS, event->class)
			: NULL;

	if (profiler->tlabs && !is_counting(profiler))
		tlab_scan_take(profiler->tlabs, &thread->tlab, event, class ? class->name : "",
			       between);
	if (!class)
		return;

	const struct jgc_stack *stack = (const void *)(event + 1);
	int64_t site = profiler->sites ? alloc_sites_locate(profiler->sites, stack, thread->tid,
							    class->name)
				       : 0;
	struct class_key key = class_key_of(event->class, site, bytes);

	/* The bytes in a gap are later spread over all the thread's samples. */
	alloc_threads_add_sample(&profiler->threads, thread, event, key, class->name,
				 known_or(between, 0));
	note_outliers(profiler, event);
	profiler->samples++;
}

static void send_classes(struct alloc_profiler *profiler, const struct observation *stamp)
{
	struct alloc_threads *threads = &profiler->threads;

	if (profiler->eden)
		eden_scan_correct(profiler->eden, &threads->by_size);
	for (const struct class_sum *sum = threads->by_size; sum; sum = sum->hh.next)
		class_histogram_add(&profiler->classes,
				    (struct class_key){ sum->key.class, SHARE_CLASS }, sum->name,
				    sum->bytes);
	class_histogram_send(profiler->classes, NULL, stamp, profiler->sink);
	if (profiler->sites)
		alloc_sites_send(profiler->sites, threads->by_size, &threads->by_site, stamp,
				 profiler->sink);
	if (profiler->sites && alloc_sites_trim(profiler->sites))
		alloc_threads_forget_samples(threads);
	class_histogram_free(&profiler->classes);
	class_histogram_free(&threads->by_size);
	class_histogram_free(&threads->by_site);
}

static void take_count(void *context, uint64_t key, struct jgc_alloc_count count)
{
	struct alloc_profiler *profiler = context;
	const struct vmstructs *vmstructs = &profiler->jvm->vmstructs;
	struct class_sum *total = class_lookup(&profiler->counts, NULL, SHARE_CLASS, key);
	struct class_sum *sum = class_lookup(&profiler->classes, NULL, SHARE_CLASS, key);

	if (!total || !sum)
		return;
	if (!total->name[0] && profiler->probes.counts_by_name)
		klass_spell(vmstructs, key - vmstructs_find(vmstructs, "Symbol::_body"),
			    total->name, CLASS_NAME_BYTES);
	else if (!total->name[0])
		klass_name(vmstructs, key, total->name, CLASS_NAME_BYTES);
	text_copy(sum->name, CLASS_NAME_BYTES, total->name);
	sum->bytes = known_excess(plausible(count.bytes), total->bytes);
	sum->objects = known_excess(plausible(count.objects), known_or(total->objects, 0));
	total->bytes = plausible(count.bytes);
	total->objects = plausible(count.objects);
}

static void send_interval(struct alloc_profiler *profiler, bool is_last)
{
	struct observation observation = jvm_stamp(profiler->jvm, OBSERVED_READING);
	struct alloc_probes *probes = &profiler->probes;
	bool counts = is_counting(profiler);

	observation.reading = (struct reading){
		.method = counts			  ? METHOD_COUNTED
			  : !probes->sampling.count	  ? METHOD_THREADS
			  : probes->gaps > profiler->gaps ? METHOD_THROTTLED
							  : METHOD_SAMPLED,
		.interval_ns = observation.uptime_ns - profiler->last_ns,
		.filler = UNKNOWN,
		.samples = profiler->samples,
		/* C1 code then refills its TLABs itself, without hitting a probe. */
		.may_miss = flags_number(&profiler->jvm->flags, "FastTLABRefill") > 0,
		.lost = alloc_probes_lost(probes) - profiler->lost,
	};
	if (counts)
		alloc_probes_each_count(probes, take_count);
	refresh_threads(profiler);
	alloc_threads_send(&profiler->threads, &observation, profiler->sink);
	alloc_threads_attribute(&profiler->threads, counts, is_last);
	send_classes(profiler, &observation);
	profiler->sink.take(profiler->sink.context, &observation);
	profiler->last_ns = observation.uptime_ns;
	profiler->gaps = probes->gaps;
	profiler->lost += observation.reading.lost;
	profiler->samples = 0;
}

/* Polls the threads that have had no sample since the last gap; at the end, all threads. */
static void poll_tlabs(struct alloc_profiler *profiler, bool is_last)
{
	size_t stride = is_last ? 1 : HASH_COUNT(profiler->threads.table) / POLLS_IN_TURN + 1;
	size_t turn = profiler->drains++;
	int polls = is_last ? MOST_LAST_POLLS : MOST_POLLS;

	for (struct alloc_thread *thread = profiler->threads.table; thread && polls;
	     thread = thread->hh.next, turn++) {
		if ((!is_last && thread->gaps == profiler->probes.gaps) ||
		    thread->listed != profiler->threads.java->tasks.refreshes ||
		    (!thread->is_busy && turn % stride))
			continue;

		int64_t bytes = tlab_scan_poll(profiler->tlabs, &thread->tlab, thread->address);

		thread->is_busy = bytes >= BUSY_BYTES;
		if (profiler->sites && (thread->is_busy || (bytes && !profiler->samples)))
			alloc_sites_watch_next(profiler->sites, thread->tid, thread->address);
		polls--;
	}
}

static void drain(struct alloc_profiler *profiler, bool is_last)
{
	if (profiler->sites)
		alloc_sites_pump(profiler->sites);
	alloc_probes_drain(&profiler->probes, is_last);
	if (profiler->tlabs && !is_counting(profiler))
		poll_tlabs(profiler, is_last);
	if (profiler->tlabs)
		tlab_scan_read(profiler->tlabs);
	if (profiler->eden && !is_counting(profiler))
		eden_scan_read(profiler->eden);
}

void alloc_profiler_pump(struct alloc_profiler *profiler)
{
	if (!ticker_clear(profiler->ticker))
		return;
	drain(profiler, false);

	int64_t now_ns = jvm_stamp(profiler->jvm, OBSERVED_SHARE).uptime_ns;

	if (now_ns + DRAIN_INTERVAL_NS / 2 >= profiler->last_ns + profiler->interval_ns)
		send_interval(profiler, false);
	else if (profiler->threads.has_nameless &&
		 now_ns > profiler->named_ns + LEAST_NAMING_INTERVAL_NS)
		refresh_threads(profiler);
}

int alloc_profiler_fd(const struct alloc_profiler *profiler)
{
	return profiler->ticker;
}

void alloc_profiler_discard(struct alloc_profiler *profiler)
{
	if (!profiler)
		return;
	alloc_sites_close(profiler->sites);
	alloc_probes_close(&profiler->probes);
	alloc_threads_free(&profiler->threads);
	tlab_scan_close(profiler->tlabs);
	eden_scan_close(profiler->eden);
	class_histogram_free(&profiler->classes);
	class_histogram_free(&profiler->counts);
	close_fd(&profiler->ticker);
	free(profiler);
}

static int start(struct alloc_profiler *profiler, struct jvm *jvm, enum alloc_mode mode,
		 enum attach_method attach_method, struct fault *fault)
{
	struct alloc_probes *probes = &profiler->probes;

	if (!profiler->threads.java || !profiler->threads.java->readable)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);

	int error =
		(probes->with_stacks ? alloc_sites_open(&profiler->sites, jvm, probes, fault) : 0)
			?: alloc_probes_open(probes, jvm, attach_method, mode == ALLOC_BEST, fault);

	/* Listing thousands of threads takes long enough for the samples to fill the ring. */
	if (!error || mode == ALLOC_THREADS)
		refresh_threads(profiler);
	error = error ?: alloc_probes_start(probes, fault);
	/* Without probes, only threads that come and go within an interval are missed. */
	if (error && mode == ALLOC_THREADS) {
		alloc_probes_close(probes);
		probes->sampling.count = error = 0;
	}
	return error;
}

int alloc_profiler_open(struct alloc_profiler **opened, struct jvm *jvm, enum alloc_mode mode,
			enum attach_method attach_method, int64_t interval_ns, struct sink sink,
			struct fault *fault)
{
	struct alloc_profiler *profiler = malloc(sizeof(*profiler));

	*opened = NULL;
	if (!profiler)
		return fail(fault, ENOMEM, "out of memory");
	*profiler = (struct alloc_profiler){
		.jvm = jvm,
		.sink = sink,
		.ticker = ticker_open(DRAIN_INTERVAL_NS),
		.interval_ns = interval_ns,
		.probes = { take_event, profiler, mode == ALLOC_STACKS },
		.threads = { &profiler->probes, threads_open(jvm, false) },
		.young = heap_layout_young_range(jvm),
	};

	int error = start(profiler, jvm, mode, attach_method, fault);

	if (error) {
		alloc_profiler_discard(profiler);
		return error;
	}
	if (mode != ALLOC_THREADS && profiler->probes.config.sampling_bytes)
		profiler->eden = eden_scan_open(jvm);
	else if (mode != ALLOC_THREADS)
		profiler->tlabs = tlab_scan_open(jvm, profiler->probes.config.collections_at);
	/* What was counted before the threads were read is not in their total. */
	if (is_counting(profiler))
		alloc_probes_each_count(&profiler->probes, take_count);
	class_histogram_free(&profiler->classes);
	profiler->last_ns = profiler->named_ns;
	*opened = profiler;
	return 0;
}

void alloc_profiler_close(struct alloc_profiler *profiler)
{
	if (!profiler)
		return;
	drain(profiler, true);
	send_interval(profiler, true);
	alloc_profiler_discard(profiler);
}
