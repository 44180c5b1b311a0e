// SPDX-License-Identifier: MIT
#include "user/collect/alloc_profiler.h"

#include <errno.h>

#include "model/analysis/sample_weights.h"
#include "user/collect/alloc_sites.h"
#include "user/collect/eden_scan.h"
#include "user/collect/thread_pools.h"
#include "user/collect/tlab_scan.h"
#include "user/heap/layout.h"
#include "user/hotspot/threads.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define DRAIN_INTERVAL_NS (20 * MILLISECOND)
#define LEAST_NAMING_INTERVAL_NS (100 * MILLISECOND)
#define MOST_WAITING_FOR_GC 16
/* Chance alone leaves no longer a distance between two samples. */
#define MOST_SAMPLING_STEPS 32
/* Threads whose buffers are polled in one drain: in turn, and in all. */
#define POLLS_IN_TURN 64
#define MOST_POLLS 256
#define MOST_LAST_POLLS 4096
/* A thread that has allocated this much since its last poll is polled at the next drain too. */
#define BUSY_BYTES (64 * KB)

/* One Java thread. */
struct allocator {
	UT_hash_handle hh;
	pid_t inner_tid;
	int64_t tid;
	uint64_t address; /* of its JavaThread */
	bool is_busy;
	int64_t listed;	    /* in which refresh of the threads */
	int64_t allocated;  /* its own count, as last seen */
	int64_t sent;	    /* how much of that has been sent under its name */
	int64_t owed;	    /* bytes that no class has been given yet */
	int64_t sampled_at; /* its count at its last sample */
	int64_t gaps;	    /* the hooks', at that time; UNKNOWN: it ran before them */
	struct sample_weights weights;
	/* By class, site and size */
	struct class_tally *samples; /* of this interval */
	struct class_tally *mix;     /* the latest that cover most of an interval, and all since */
	struct thread_tlab tlab;
	char name[THREAD_NAME_BYTES];
};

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
	struct threads *threads;
	struct extent young; /* reserved; empty where old has no range of its own */
	struct allocator *allocators;
	struct pool *pools;
	int64_t sent_at_refresh;
	size_t drains;
	bool has_nameless;
	uint64_t waiting_for_gc[MOST_WAITING_FOR_GC];
	size_t waits;
	struct class_tally *tallies; /* of this interval */
	struct class_tally *counts;  /* running totals of the probe that counts */
	int64_t samples;
	int64_t gaps;
	int64_t lost;
	struct alloc_sites *sites; /* or NULL */
	/* This interval's bytes */
	struct class_tally *by_size; /* and class: the estimate */
	struct class_tally *by_site; /* and both of those: what the samples alone say */
};

static struct allocator *allocator_of(struct alloc_profiler *state, pid_t inner_tid)
{
	struct allocator *allocator;

	HASH_FIND_INT(state->allocators, &inner_tid, allocator);
	if (allocator)
		return allocator;
	allocator = calloc(1, sizeof(*allocator));
	if (!allocator)
		return NULL;
	allocator->inner_tid = inner_tid;
	allocator->tid = state->threads->tasks.nested ? UNKNOWN : inner_tid;
	allocator->gaps = state->probes.gaps;
	allocator->listed = state->threads->tasks.refreshes;
	HASH_ADD_INT(state->allocators, inner_tid, allocator);
	state->has_nameless = true;
	return allocator;
}

static void read_threads(struct alloc_profiler *state)
{
	const struct tasks *tasks = &state->threads->tasks;

	threads_refresh(state->threads);
	for (const struct task *task = tasks->list; task < tasks->list + tasks->count; task++) {
		const struct thread *thread = task->detail;
		struct allocator *allocator = thread && known(thread->allocated)
						      ? allocator_of(state, task->inner_tid)
						      : NULL;

		if (!allocator)
			continue;
		allocator->tid = task->tid;
		allocator->listed = tasks->refreshes;
		allocator->allocated = max64(allocator->allocated, thread->allocated);
		allocator->address = thread->address;
		if (tasks->refreshes == 1) {
			allocator->sent = allocator->sampled_at = allocator->allocated;
			allocator->tlab.seen_at = allocator->allocated;
			allocator->gaps = UNKNOWN;
		}
		TEXT_COPY(allocator->name, thread->name);
	}
	state->has_nameless = false;
	state->named_ns = jvm_stamp(state->jvm, OBSERVED_SHARE).uptime_ns;
}

static void list_apart(struct alloc_profiler *state, enum share_kind kind,
		       const struct jgc_alloc_event *event)
{
	struct class_tally *sum =
		class_histogram_find(&state->tallies, state->jvm, kind, event->class);

	if (!sum)
		return;
	add_known(&sum->bytes, (int64_t)event->bytes);
	add_known(&sum->objects, 1);
	sum->largest = max64(sum->largest, (int64_t)event->bytes);
}

/* A thread's next sample after it has asked for a collection is of the object that it asked for. */
static void note_remarkable(struct alloc_profiler *state, const struct jgc_alloc_event *event)
{
	int64_t region = state->jvm->facts.region;

	for (size_t i = 0; i < MOST_WAITING_FOR_GC; i++) {
		if (state->waiting_for_gc[i] == event->task) {
			state->waiting_for_gc[i] = 0;
			list_apart(state, SHARE_FORCED_GC, event);
			break;
		}
	}
	if (region > 0 && (int64_t)event->bytes > region / 2)
		list_apart(state, SHARE_HUMONGOUS, event);
	if (state->young.bottom &&
	    (event->object < state->young.bottom || event->object >= state->young.end))
		list_apart(state, SHARE_STRAIGHT_TO_OLD, event);
}

static int64_t weigh(const struct alloc_profiler *state, struct allocator *allocator,
		     const struct jgc_alloc_event *event, int64_t between)
{
	int64_t sampling_bytes = (int64_t)state->probes.config.sampling_bytes;

	if (!sampling_bytes)
		return sample_weights_take(&allocator->weights, between, (int64_t)event->bytes,
					   known_or(plausible(event->tlab_bytes), 0));
	/* Without TLABs, some JDKs' compiled code allocates small objects past the hooks. */
	if (between > MOST_SAMPLING_STEPS * sampling_bytes)
		class_histogram_add(&allocator->samples, (struct tally_key){ 0 }, "", between);
	return max64((int64_t)event->bytes, sampling_bytes);
}

static void take_event(void *context, const struct jgc_alloc_event *event)
{
	struct alloc_profiler *state = context;
	int64_t bytes = plausible(event->bytes);
	int64_t allocated = plausible(event->allocated);

	if (event->kind == JGC_NEEDS_GC) {
		size_t last = (state->waits + MOST_WAITING_FOR_GC - 1) % MOST_WAITING_FOR_GC;

		if (state->waiting_for_gc[last] != event->task)
			state->waiting_for_gc[state->waits++ % MOST_WAITING_FOR_GC] = event->task;
		return;
	}

	struct allocator *allocator =
		known(allocated) ? allocator_of(state, (pid_t)event->tid) : NULL;

	if (!allocator) {
		state->probes.unread++;
		return;
	}
	/* A thread may be gone before its whole name is read. */
	if (!allocator->name[0])
		text_copy(allocator->name, sizeof(event->name), event->name);
	allocator->allocated = max64(allocator->allocated, allocated);

	int64_t between =
		allocator->gaps == state->probes.gaps
			? known_excess(allocated, allocator->sampled_at + known_or(bytes, 0))
			: UNKNOWN;

	/* Its name is read now, while the class is surely loaded. */
	const struct class_tally *class =
		known(bytes) ? class_histogram_find(&state->tallies, state->jvm, SHARE_CLASS,
						    event->class)
			     : NULL;

	if (state->tlabs && !probe_set_is_attached(&state->probes.counting))
		tlab_scan_take(state->tlabs, &allocator->tlab, event, class ? class->name : "",
			       between);
	if (!class)
		return;

	struct tally_key key = {
		event->class,
		state->sites
			? alloc_sites_locate(state->sites, (const struct jgc_stack *)(event + 1),
					     allocator->tid, class->name)
			: 0,
		class_histogram_size_class(bytes),
	};

	/* What a gap hid is shared out among all the thread's samples. */
	class_histogram_add(&allocator->samples, key, class->name,
			    weigh(state, allocator, event, known_or(between, 0)));
	allocator->gaps = state->probes.gaps;
	allocator->sampled_at = allocated;
	note_remarkable(state, event);
	state->samples++;
}

/* Samples that cover little of what the thread allocated are taken together with earlier ones. */
static void update_mix(struct alloc_profiler *state, struct allocator *allocator)
{
	if (allocator->samples)
		thread_pools_add(&state->pools, allocator->name, allocator->samples,
				 state->last_ns);
	if (2 * class_histogram_bytes(allocator->samples) > allocator->owed)
		class_histogram_free(&allocator->mix);
	class_histogram_merge(&allocator->mix, allocator->samples);
}

/* Bytes after a thread's last sample wait for its next, unless that cannot stand for them. */
static int64_t due_of(const struct alloc_profiler *state, const struct allocator *allocator,
		      bool is_last)
{
	int64_t later = allocator->allocated - allocator->sampled_at + allocator->weights.pending;

	if (is_last || (allocator->gaps != state->probes.gaps &&
			(allocator->mix || allocator->tlab.current.found)))
		return allocator->owed;
	return allocator->samples ? allocator->owed - min64(later, allocator->owed) : 0;
}

static void give(struct alloc_profiler *state, const struct class_tally *mix, int64_t due,
		 int64_t unread)
{
	struct division division = { unread, class_histogram_bytes(mix) };

	if (!division.weights) {
		class_histogram_add(&state->by_size, (struct tally_key){ 0 }, "", unread);
		return;
	}
	for (const struct class_tally *sum = mix; sum; sum = sum->hh.next)
		class_histogram_add(&state->by_size,
				    (struct tally_key){ sum->key.class, 0, sum->key.size },
				    sum->name, division_next(&division, sum->bytes));
	if (state->sites)
		class_histogram_spread(&state->by_site, mix, due);
}

/* The samples give the sites, and the classes as far as no buffers could be read. */
static void share_out(struct alloc_profiler *state, struct allocator *allocator, bool is_last)
{
	int64_t due = due_of(state, allocator, is_last);
	int64_t unread =
		tlab_scan_attribute(&allocator->tlab, due, allocator->mix, &state->by_size);

	if (due)
		give(state, allocator->mix ?: thread_pools_samples(state->pools, allocator->name),
		     due, unread);
	allocator->owed -= due;
	class_histogram_free(&allocator->samples);
}

static void free_samples(struct allocator *allocator)
{
	class_histogram_free(&allocator->samples);
	class_histogram_free(&allocator->mix);
}

static void forget_samples(struct alloc_profiler *state)
{
	for (struct allocator *allocator = state->allocators; allocator;
	     allocator = allocator->hh.next)
		free_samples(allocator);
	thread_pools_free(&state->pools);
}

static void send_classes(struct alloc_profiler *state, const struct observation *stamp)
{
	if (state->eden)
		eden_scan_correct(state->eden, &state->by_size);
	for (const struct class_tally *sum = state->by_size; sum; sum = sum->hh.next)
		class_histogram_add(&state->tallies,
				    (struct tally_key){ sum->key.class, SHARE_CLASS }, sum->name,
				    sum->bytes);
	class_histogram_send(state->tallies, stamp, state->sink);
	if (state->sites)
		alloc_sites_send(state->sites, state->by_size, &state->by_site, stamp, state->sink);
	if (state->sites && alloc_sites_trim(state->sites))
		forget_samples(state);
	class_histogram_free(&state->tallies);
	class_histogram_free(&state->by_size);
	class_histogram_free(&state->by_site);
}

static void take_count(void *context, uint64_t key, struct jgc_alloc_count count)
{
	struct alloc_profiler *state = context;
	const struct vmstructs *vmstructs = &state->jvm->vmstructs;
	struct class_tally *total = class_histogram_find(&state->counts, NULL, SHARE_CLASS, key);
	struct class_tally *sum = class_histogram_find(&state->tallies, NULL, SHARE_CLASS, key);

	if (!total || !sum)
		return;
	if (!total->name[0] && state->probes.counts_by_name)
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

static void send_thread(const struct alloc_profiler *state, struct allocator *allocator,
			struct observation *reading)
{
	struct observation share = { OBSERVED_SHARE, reading->time_ns, reading->uptime_ns };
	int64_t bytes = allocator->allocated - allocator->sent;

	if (!bytes)
		return;
	share.share = (struct share){ SHARE_THREAD, allocator->tid, { bytes }, UNKNOWN, UNKNOWN };
	TEXT_COPY(share.share.name, allocator->name);
	state->sink.take(state->sink.context, &share);
	allocator->sent = allocator->allocated;
	allocator->owed += bytes;
	reading->reading.bytes += bytes;
}

static void send_interval(struct alloc_profiler *state, bool is_last)
{
	struct observation observation = jvm_stamp(state->jvm, OBSERVED_READING);
	struct alloc_probes *probes = &state->probes;
	bool counts = probe_set_is_attached(&probes->counting);
	struct allocator *allocator;
	struct allocator *next;

	observation.reading = (struct reading){
		.method = counts		       ? METHOD_COUNTED
			  : !probes->sampling.count    ? METHOD_THREADS
			  : probes->gaps > state->gaps ? METHOD_THROTTLED
						       : METHOD_SAMPLED,
		.interval_ns = observation.uptime_ns - state->last_ns,
		.filler = UNKNOWN,
		.samples = state->samples,
		/* C1 code then refills its buffers by itself, past every hook. */
		.may_miss = flags_number(&state->jvm->flags, "FastTLABRefill") > 0,
		.lost = alloc_probes_lost(probes) - state->lost,
	};
	if (counts)
		alloc_probes_each_count(probes, take_count);
	read_threads(state);
	for (allocator = state->allocators; allocator; allocator = allocator->hh.next) {
		send_thread(state, allocator, &observation);
		update_mix(state, allocator);
	}
	HASH_ITER(hh, state->allocators, allocator, next) {
		/* Its last events may still be in the ring, so it is kept for an interval more. */
		bool has_ended = allocator->listed < state->sent_at_refresh;

		if (counts)
			allocator->owed = 0;
		share_out(state, allocator, is_last || has_ended);
		if (has_ended || is_last) {
			HASH_DEL(state->allocators,
				 allocator); /* NOLINT(clang-analyzer-unix.Malloc) */
			thread_tlab_free(&allocator->tlab);
			free_samples(allocator);
			free(allocator);
		}
	}
	send_classes(state, &observation);
	state->sink.take(state->sink.context, &observation);
	state->last_ns = observation.uptime_ns;
	state->gaps = probes->gaps;
	state->lost += observation.reading.lost;
	state->samples = 0;
	state->sent_at_refresh = state->threads->tasks.refreshes;
}

/* Of threads that have had no sample since the probes were last out; at the end, of all. */
static void poll_tlabs(struct alloc_profiler *state, bool is_last)
{
	size_t stride = is_last ? 1 : HASH_COUNT(state->allocators) / POLLS_IN_TURN + 1;
	size_t turn = state->drains++;
	int polls = is_last ? MOST_LAST_POLLS : MOST_POLLS;

	for (struct allocator *allocator = state->allocators; allocator && polls;
	     allocator = allocator->hh.next, turn++) {
		if ((!is_last && allocator->gaps == state->probes.gaps) ||
		    allocator->listed != state->threads->tasks.refreshes ||
		    (!allocator->is_busy && turn % stride))
			continue;

		int64_t bytes = tlab_scan_poll(state->tlabs, &allocator->tlab, allocator->address);

		allocator->is_busy = bytes >= BUSY_BYTES;
		if (state->sites && (allocator->is_busy || (bytes && !state->samples)))
			alloc_sites_watch_next(state->sites, allocator->tid, allocator->address);
		polls--;
	}
}

static void drain(struct alloc_profiler *state, bool is_last)
{
	if (state->sites)
		alloc_sites_pump(state->sites);
	if (state->probes.program.ring && is_last)
		alloc_probes_stop(&state->probes);
	else if (state->probes.program.ring)
		alloc_probes_drain(&state->probes);
	if (state->tlabs && !probe_set_is_attached(&state->probes.counting))
		poll_tlabs(state, is_last);
	if (state->tlabs)
		tlab_scan_read(state->tlabs);
	if (state->eden && !probe_set_is_attached(&state->probes.counting))
		eden_scan_read(state->eden);
}

void alloc_profiler_pump(struct alloc_profiler *allocations)
{
	if (!ticker_clear(allocations->ticker))
		return;
	drain(allocations, false);

	int64_t now_ns = jvm_stamp(allocations->jvm, OBSERVED_SHARE).uptime_ns;

	if (now_ns + DRAIN_INTERVAL_NS / 2 >= allocations->last_ns + allocations->interval_ns)
		send_interval(allocations, false);
	else if (allocations->has_nameless &&
		 now_ns > allocations->named_ns + LEAST_NAMING_INTERVAL_NS)
		read_threads(allocations);
}

int alloc_profiler_fd(const struct alloc_profiler *allocations)
{
	return allocations->ticker;
}

void alloc_profiler_discard(struct alloc_profiler *allocations)
{
	struct alloc_profiler *state = allocations;

	if (!state)
		return;
	alloc_sites_close(state->sites);
	alloc_probes_close(&state->probes);
	threads_close(state->threads);
	tlab_scan_close(state->tlabs);
	eden_scan_close(state->eden);
	for (struct allocator *allocator = state->allocators; allocator;
	     allocator = allocator->hh.next)
		thread_tlab_free(&allocator->tlab);
	forget_samples(state);
	HASH_FREE_ALL(state->allocators);
	class_histogram_free(&state->tallies);
	class_histogram_free(&state->counts);
	close_fd(&state->ticker);
	free(state);
}

int alloc_profiler_open(struct alloc_profiler **opened, struct jvm *jvm, enum alloc_wish wish,
			enum attach_method attach_method, int64_t interval_ns, struct sink sink,
			struct fault *fault)
{
	struct alloc_profiler *state = calloc(1, sizeof(*state));
	int error = 0;

	*opened = NULL;
	if (!state)
		return fail(fault, ENOMEM, "out of memory");
	state->jvm = jvm;
	state->sink = sink;
	state->interval_ns = interval_ns;
	state->ticker = ticker_open(DRAIN_INTERVAL_NS);
	state->threads = threads_open(jvm, false);
	state->young = heap_layout_young_range(jvm);
	state->probes.take = take_event;
	state->probes.context = state;
	state->probes.with_stacks = wish == ALLOC_STACKS;
	if (!state->threads || !state->threads->readable)
		error = fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);
	else if (wish == ALLOC_STACKS)
		error = alloc_sites_open(&state->sites, jvm, &state->probes, fault);
	if (!error)
		error = alloc_probes_open(&state->probes, jvm, attach_method, wish == ALLOC_BEST,
					  fault);
	/* Listing thousands of threads takes long enough for the samples to fill the ring. */
	if (state->threads && state->threads->readable && (!error || wish == ALLOC_THREADS))
		read_threads(state);
	if (!error)
		error = alloc_probes_start(&state->probes, fault);
	/* Without probes, only threads that come and go within an interval are missed. */
	if (error && wish == ALLOC_THREADS && state->threads && state->threads->readable) {
		alloc_probes_close(&state->probes);
		state->probes.sampling.count = error = 0;
	}
	if (error) {
		alloc_profiler_discard(state);
		return error;
	}
	if (wish != ALLOC_THREADS && state->probes.config.sampling_bytes)
		state->eden = eden_scan_open(jvm);
	else if (wish != ALLOC_THREADS)
		state->tlabs = tlab_scan_open(jvm, state->probes.config.collections_at);
	/* What was counted before the threads were read is not in their total. */
	if (probe_set_is_attached(&state->probes.counting))
		alloc_probes_each_count(&state->probes, take_count);
	class_histogram_free(&state->tallies);
	state->last_ns = state->named_ns;
	*opened = state;
	return 0;
}

void alloc_profiler_close(struct alloc_profiler *allocations)
{
	if (!allocations)
		return;
	drain(allocations, true);
	send_interval(allocations, true);
	alloc_profiler_discard(allocations);
}
