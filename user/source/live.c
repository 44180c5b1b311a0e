// SPDX-License-Identifier: MIT
/* A running JVM as a source. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/text.h"
#include "user/collect/gc_bpf.h"
#include "user/collect/gc_perfdata.h"
#include "user/collect/live_sets.h"
#include "user/collect/looker.h"
#include "user/collect/process_sampler.h"
#include "user/hotspot/hs_err.h"
#include "user/linux/container.h"
#include "user/source/source.h"
#include "user/util/system.h"

#define PRESENCE_INTERVAL_NS SECOND
#define POLL_INTERVAL_NS (10 * MILLISECOND)

struct live {
	struct source source;
	struct source_request request;
	struct sink sink;
	struct gc_probes *probes; /* NULL: hsperfdata is polled */
	struct fault no_probes;
	struct jvm *jvm;
	struct gc_bpf gc_bpf;
	struct gc_perfdata gc_perfdata;
	struct looker *looker;	     /* or NULL */
	struct live_sets *live_sets; /* or NULL */
	struct process_sampler *sampler;
	struct hs_err *error_file; /* where no probe sees a crash */
	struct alloc_profiler *alloc_profiler;
	struct cpu_profiler *cpu_profiler;
	int64_t attached_ns; /* uptime */
	int64_t checked_ns;
	bool was_absent;
	int poll_ticker;
	int sample_ticker;
};

static void send(const struct live *live, const struct observation *observation)
{
	live->sink.take(live->sink.context, observation);
}

static void take_from_collector(void *context, const struct observation *observation)
{
	const struct live *live = context;

	if (live->live_sets && observation->type == OBSERVED_GC)
		live_sets_take_collection(live->live_sets, observation);
	if (!live->looker || observation->type != OBSERVED_GC) {
		send(live, observation);
		return;
	}

	struct observation marked = *observation;

	looker_take_collection(live->looker, &marked.gc);
	send(live, &marked);
}

static struct sink collector_sink(struct live *live)
{
	return (struct sink){ take_from_collector, live };
}

static bool catch_up(void *context)
{
	struct live *live = context;

	if (!live->probes) {
		gc_perfdata_poll(&live->gc_perfdata);
		return true;
	}
	gc_bpf_drain(&live->gc_bpf);
	return !gc_bpf_holds_collection(&live->gc_bpf);
}

static void ignore(void *context, const struct observation *observation)
{
	(void)context, (void)observation;
}

/* Detects exec() and the exit of the main thread. A JVM that is exiting looks the same at first. */
static int check_presence(struct live *live, struct fault *fault)
{
	const struct jvm *jvm = live->jvm;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct mappings mappings;

	if (now_ns <
	    live->checked_ns +
		    PRESENCE_INTERVAL_NS * (live->was_absent || !live->request.drain_ns ? 1 : 10))
		return 1;
	live->checked_ns = now_ns;

	bool was_absent = live->was_absent;

	live->was_absent = mapping_is_gone(&jvm->library_mapping, &jvm->process);
	if (!live->was_absent || !was_absent || process_is_exiting(&jvm->process))
		return 1;
	return libjvm_find(&mappings, &jvm->process, fault)
		       ?: fail(fault, ESRCH, "process %d has become another JVM", jvm->process.pid);
}

static int pump(struct source *source, struct fault *fault)
{
	struct live *live = (struct live *)source;

	if (live->probes)
		gc_bpf_drain(&live->gc_bpf);
	else if (ticker_clear(live->poll_ticker))
		gc_perfdata_poll(&live->gc_perfdata);
	if (live->looker)
		looker_pump(live->looker);
	if (live->live_sets)
		live_sets_pump(live->live_sets);
	/* Adaptive samples need no timer: the source is pumped at least once a second. */
	if (live->sampler && live->request.samples_adapt)
		process_sampler_check(live->sampler, live->request.sample_ns, live->sink);
	else if (live->sampler && ticker_clear(live->sample_ticker))
		process_sampler_sample(live->sampler, live->sink);
	if (live->alloc_profiler)
		alloc_profiler_pump(live->alloc_profiler);
	if (live->cpu_profiler)
		cpu_profiler_pump(live->cpu_profiler);
	return process_ended(&live->jvm->process) ? 0 : check_presence(live, fault);
}

static struct ending find_ending(const struct live *live)
{
	if (!process_ended(&live->jvm->process))
		return (struct ending){ ENDING_RUNNING, UNKNOWN };

	struct exit_code code = { exit_status_read(&live->jvm->process) };

	code.is_oom_victim =
		live->sampler && process_sampler_saw_oom_kill(live->sampler, code.wait_status);

	struct ending ending =
		live->probes ? gc_bpf_ending(&live->gc_bpf, code) : exit_status_of(code);

	hs_err_check(live->error_file, &ending);
	return ending;
}

static int close_live(struct source *source)
{
	struct live *live = (struct live *)source;

	if (live->jvm) {
		/* First, since its parent may reap it and remove its cgroup at any moment. */
		struct ending ending = find_ending(live);

		if (live->probes)
			gc_bpf_detach(&live->gc_bpf);
		else
			gc_perfdata_poll(&live->gc_perfdata);
		live_sets_close(live->live_sets);
		alloc_profiler_close(live->alloc_profiler);
		cpu_profiler_close(live->cpu_profiler);
		if (live->sampler && live->request.samples_adapt)
			process_sampler_sample(live->sampler, live->sink);

		struct observation end = jvm_stamp(live->jvm, OBSERVED_END);

		end.end = ending;
		send(live, &end);
	}
	looker_close(live->looker);
	process_sampler_close(live->sampler);
	hs_err_close(live->error_file);
	jvm_close(live->jvm);
	gc_probes_close(live->probes);
	close_fd(&live->poll_ticker);
	close_fd(&live->sample_ticker);
	close_fd(&source->fd);
	free(live);
	return 0;
}

static int attach_probes(struct live *live, struct jvm *jvm, struct fault *fault)
{
	int error = gc_bpf_attach(&live->gc_bpf, live->probes, jvm, live->request.source_kind,
				  collector_sink(live), fault);

	if (!error || error == -EAGAIN || error == -ESRCH || error_is_shortage(error) ||
	    live->request.source_kind || live->request.attach_method)
		return error;
	live->no_probes = *fault;
	gc_probes_close(live->probes);
	live->probes = NULL;
	return 0;
}

static int attach_perfdata(struct live *live, struct jvm *jvm, struct fault *fault)
{
	const char *why = live->no_probes.text;

	/* Samples are worth having even without collections. */
	if (flags_number(&jvm->flags, "UsePerfData") == 0 && !live->request.sample_ns &&
	    !live->request.alloc && !live->request.profile_hertz)
		return fail(fault, ENOTSUP, "JVM %d keeps no counters (-XX:-UsePerfData), %s%s",
			    jvm->process.pid, *why ? "and: " : "so leave out --source", why);
	snprintf(jvm->identity.remark, sizeof(jvm->identity.remark), "%s%.230s",
		 *why ? "No probes: " : "", why);
	gc_perfdata_attach(&live->gc_perfdata, jvm, collector_sink(live));
	live->poll_ticker = ticker_open(live->request.poll_ns ?: POLL_INTERVAL_NS);
	return 0;
}

static int profile_classes(struct source *source, enum alloc_mode alloc, bool promoted,
			   struct fault *fault)
{
	struct live *live = (struct live *)source;
	struct jvm *jvm = live->jvm;
	const struct source_request *request = &live->request;

	promotion_histogram_close(live->gc_bpf.histogram);
	alloc_profiler_close(live->alloc_profiler);
	live->gc_bpf.histogram = NULL;
	live->alloc_profiler = NULL;
	if (promoted && !live->probes)
		return fail(fault, EPERM, "%s",
			    *live->no_probes.text
				    ? live->no_probes.text
				    : "promoted objects need probes: leave out --source");

	int error = promoted ? promotion_histogram_open(&live->gc_bpf.histogram, jvm, fault) : 0;

	if (!error && alloc)
		error = alloc_profiler_open(&live->alloc_profiler, jvm, alloc,
					    request->attach_method, request->alloc_ns ?: SECOND,
					    live->sink, fault);
	if (!error && alloc && wait_also(&live->source.fd, alloc_profiler_fd(live->alloc_profiler)))
		error = fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	return error;
}

static int dump_threads(struct source *source, struct thread_dump *dump, int64_t tid,
			struct fault *fault)
{
	return thread_dump_take(dump, ((struct live *)source)->jvm, tid, fault);
}

static struct observation identify(struct source *source)
{
	const struct live *live = (struct live *)source;
	struct observation observation = jvm_stamp(live->jvm, OBSERVED_JVM);

	observation.jvm = live->jvm->identity;
	return observation;
}

static void remark_lack(struct jvm_identity *identity, const char *what, const struct fault *why)
{
	char remark[sizeof(identity->remark)] = "";

	TEXT_ADD(remark, "No %s: %s%s%s", what, why->text, identity->remark[0] ? ". " : "",
		 identity->remark);
	TEXT_COPY(identity->remark, remark);
}

/* A JVM that cannot be looked at is still watched, unless this one JVM always had to be. */
static int open_looker(struct live *live, struct fault *fault)
{
	const struct source_request *request = &live->request;
	struct looker_request looks = { request->lookahead, request->look_budget,
					&live->source.fd,   live->sink,
					catch_up,	    live };
	struct fault why;
	int error = looker_open(&live->looker, live->jvm, &looks, &why);

	if (!error)
		return 0;
	if (request->lookahead == LOOKAHEAD_ALWAYS && !request->look_budget)
		return fail(fault, -error, "cannot look ahead in JVM %s: %s%s", live->jvm->name,
			    why.text, error == -EPERM ? "; run as root" : "");
	remark_lack(&live->jvm->identity, "look-ahead", &why);
	return 0;
}

static int open_live_sets(struct live *live, struct fault *fault)
{
	struct fault why;

	if (!live->request.traces_live_set && !live->request.needs_live_set)
		return 0;

	int error = live_sets_open(&live->live_sets, live->jvm, &live->source.fd, live->sink, &why);

	if (error && live->request.needs_live_set)
		return fail(fault, -error, "cannot trace the live set of JVM %s: %s%s",
			    live->jvm->name, why.text, error == -EPERM ? "; run as root" : "");
	if (error)
		remark_lack(&live->jvm->identity, "live set", &why);
	return 0;
}

static int attach(struct source *source, struct jvm *jvm, struct fault *fault)
{
	struct live *live = (struct live *)source;

	container_find(&jvm->identity.place, &jvm->process);
	live->attached_ns = jvm_stamp(jvm, OBSERVED_JVM).uptime_ns;

	int error = live->probes ? attach_probes(live, jvm, fault) : 0;

	if (!error && !live->probes)
		error = attach_perfdata(live, jvm, fault);
	if (error)
		return error;
	live->jvm = jvm;
	error = open_looker(live, fault)
			?: profile_classes(source, live->request.alloc, live->request.promoted,
					   fault);
	if (!error && live->request.profile_hertz)
		error = cpu_profiler_open(&live->cpu_profiler, jvm, live->request.profile_tid,
					  live->request.profile_hertz, live->sink, fault);
	error = error ?: open_live_sets(live, fault);
	if (error) {
		live->jvm = NULL;
		live->sink.take = ignore;
		alloc_profiler_discard(live->alloc_profiler);
		if (live->probes)
			gc_bpf_detach(&live->gc_bpf);
		return error;
	}
	if (live->request.sample_ns)
		live->sampler = process_sampler_open(jvm, live->request.most_threads);
	if (live->sampler && !live->request.samples_adapt)
		live->sample_ticker = ticker_open(live->request.sample_ns);
	if (!live->probes || !jvm->symbols.addresses[SYMBOL_ERROR_REPORT])
		live->error_file = hs_err_open(jvm);
	return 0;
}

static void send_flags(struct source *source, struct observation observation)
{
	const struct live *live = (struct live *)source;
	const struct flags *flags = &live->jvm->flags;

	observation.type = OBSERVED_FLAG;
	for (const struct flag *flag = flags->list;
	     flags->count && flag < flags->list + flags->count; flag++) {
		if (!flags_is_changed(flag) || flag->type >= FLAG_STRING)
			continue;
		flags_describe(flags, flag, &observation.flag);
		send(live, &observation);
	}
}

static int start(struct source *source, struct fault *fault)
{
	struct live *live = (struct live *)source;
	struct observation first = identify(source);

	first.time_ns -= first.uptime_ns - live->attached_ns;
	first.uptime_ns = live->attached_ns;
	send(live, &first);
	if (live->request.with_flags)
		send_flags(source, first);
	if (live->sampler)
		process_sampler_sample(live->sampler, live->sink);
	if (live->live_sets)
		live_sets_pump(live->live_sets);
	if (wait_also(&source->fd, live->probes ? gc_probes_fd(live->probes) : live->poll_ticker) ||
	    wait_also(&source->fd, live->jvm->process.pidfd) ||
	    (live->sample_ticker >= 0 && wait_also(&source->fd, live->sample_ticker)) ||
	    (live->cpu_profiler && wait_also(&source->fd, cpu_profiler_fd(live->cpu_profiler))))
		return fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	return 0;
}

int live_prepare(struct source **source, const struct source_request *request, struct sink sink,
		 struct fault *fault)
{
	struct live *live = calloc(1, sizeof(*live));

	if (!live)
		return fail(fault, ENOMEM, "out of memory");
	live->source =
		(struct source){ -1,	   pump,       close_live,	NULL,	     attach, start,
				 identify, send_flags, profile_classes, dump_threads };
	live->request = *request;
	live->sink = sink;
	live->poll_ticker = live->sample_ticker = -1;

	int error = request->source_kind == SOURCE_COUNTERS
			    ? 0
			    : gc_probes_open(&live->probes,
					     &(struct gc_probes_options){ request->attach_method,
									  request->ring_bytes,
									  request->drain_ns },
					     &live->no_probes);

	/* Unless probes were asked for, hsperfdata is polled in their place. */
	if (!request->source_kind && !request->attach_method && !error_is_shortage(error))
		error = 0;
	if (error)
		*fault = live->no_probes;
	return source_opened(source, &live->source, error);
}

int live_open(struct source **source, const struct source_request *request, struct sink sink,
	      struct fault *fault)
{
	struct source *live = NULL;
	struct jvm *jvm;
	int error = jvm_open_started(&jvm, request->pid, DEPTH_SYMBOLS, fault)
		?: live_prepare(&live, request, sink, fault) ?: attach(live, jvm, fault);

	if (error)
		jvm_close(jvm);
	return source_opened(source, live, error ?: start(live, fault));
}
