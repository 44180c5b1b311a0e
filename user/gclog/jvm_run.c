// SPDX-License-Identifier: MIT
#include "user/gclog/jvm_run.h"

#include "model/policy/rules.h"

/* A start that is worked out from an end may be a little early. */
#define CLOCK_SLACK_NS (100 * MILLISECOND)

void run_init(struct run *run)
{
	*run = (struct run){
		.sink = run->sink,
		.recognized = run->recognized,
		.has_collections = run->has_collections,
		.sender = run->sender,
		.line = run->line,
		.likely_jdk = UNKNOWN,
		.layout = { UNKNOWN, UNKNOWN, UNKNOWN },
		.last_pause = UNKNOWN_STAMP,
		.latest = UNKNOWN_STAMP,
		.origin_ns = UNKNOWN,
		.cycle = UNKNOWN_STAMP,
	};
	jvm_identity_init(&run->jvm);
	run->jvm.origin = ORIGIN_LOG;
	gc_record_init(&run->last, GC_KINDS);
}

void run_begin(struct run *run)
{
	run->begun = run->recognized = true;
}

void run_hint_jdk(struct run *run, int64_t jdk)
{
	run->likely_jdk = max64(run->likely_jdk, jdk);
}

static void add_remark(struct run *run, const char *text, const char *name)
{
	TEXT_ADD(run->jvm.remark, "%s%s%s", *run->jvm.remark ? "; " : "", text, name);
}

struct stamp run_dated(const struct run *run, struct stamp stamp)
{
	return (struct stamp){ known_or(stamp.time_ns, run->line.time_ns),
			       known_or(stamp.uptime_ns, run->line.uptime_ns) };
}

static int64_t unseen_events(const struct run *run)
{
	int64_t unseen = EVENT_BIT(EVENT_OUT_OF_MEMORY);

	if (!run->logs_safepoints)
		unseen |= EVENT_BIT(EVENT_SAFEPOINT);
	if (log_traits_of(&run->jvm)->has_phases_only)
		unseen |= EVENT_BIT(EVENT_STALL);
	if (may_have_fixed_generations(&run->jvm) && !run->shows_failures)
		unseen |= EVENT_BIT(EVENT_FAILURE);
	return unseen;
}

void run_release(struct run *run)
{
	if (run->released || !run->held_count)
		return;
	run->released = true;
	run->held[0].jvm.unseen_events = unseen_events(run);
	for (size_t i = 0; i < run->held_count; i++)
		run->sink.take(run->sink.context, &run->held[i]);
}

/* Rates and trends are worked out over uptime, so a log with dates alone is given one. */
static struct stamp with_uptime(struct run *run, struct stamp stamp)
{
	if (known(stamp.uptime_ns) || !known(stamp.time_ns))
		return stamp;
	run->origin_ns = known_or(run->origin_ns, stamp.time_ns);
	stamp.uptime_ns = plausible(max64(stamp.time_ns - run->origin_ns, 0));
	return stamp;
}

static void send_or_hold(struct run *run, struct stamp stamp, struct observation *observation)
{
	stamp = with_uptime(run, stamp);
	observation->time_ns = stamp.time_ns;
	observation->uptime_ns = stamp.uptime_ns;
	if (run->held_count == COUNT(run->held))
		run_release(run);
	if (run->released)
		run->sink.take(run->sink.context, observation);
	else
		run->held[run->held_count++] = *observation;
}

/* Sends the JVM and any loss first, if they are due. */
static void send(struct run *run, struct stamp stamp, struct observation *observation)
{
	if (!run->announced) {
		run->announced = true;
		if (!known(stamp.uptime_ns) && known(stamp.time_ns) && !known(run->origin_ns)) {
			run->jvm.from_start = false;
			add_remark(run, "uptime counts from the log's first record", "");
		}
		stamp = with_uptime(run, stamp);
		send_or_hold(run,
			     run->jvm.from_start && known(stamp.uptime_ns)
				     ? stamp_minus(stamp, stamp.uptime_ns)
				     : stamp,
			     &(struct observation){ OBSERVED_JVM, .jvm = run->jvm });
	}
	if (run->lost) {
		struct observation loss = { OBSERVED_LOSS,
					    .loss = { run->lost, run->lost, UNKNOWN } };

		TEXT_COPY(loss.loss.why, run->lost_why);
		send_or_hold(run, stamp, &loss);
		run->lost = 0;
		run->lost_why[0] = '\0';
	}
	send_or_hold(run, stamp, observation);
}

/* Adds HotSpot's defaults to what the log has said of its JVM. */
static void complete_identity(struct run *run)
{
	struct jvm_identity *jvm = &run->jvm;

	if (run->announced)
		return;
	/* Updates of JDK 11 backported the wording of later releases, which have no CMS. */
	if (jvm->collector == COLLECTOR_CMS)
		run->likely_jdk = min64(run->likely_jdk, 11);
	jvm->jdk = known_or(jvm->jdk, run->likely_jdk);
	if (!known(jvm->adaptive) && traits_of(jvm)->copies_young)
		TEXT_COPY(jvm->remark, "the log lists no flags, so HotSpot's defaults are assumed");
	if (*run->sender)
		add_remark(run, "these are the lines of ", run->sender);
	rule_defaults(jvm);
	if (!traits_of(jvm)->shares_regions || jvm->region <= 0)
		jvm->region = UNKNOWN;
}

static bool is_first(const struct run *run, const struct gc_record *record)
{
	if (run->lost || run->rotated)
		return false;
	if (known(record->id))
		return !record->id;
	return run->has_header ||
	       (record->heap.before > 0 && (record->heap.before == record->young.before ||
					    record->heap.before == record->eden.before));
}

/* Without a header, only the clock shows that the JVM was started again. */
static void notice_restart(struct run *run, const struct gc_record *record)
{
	if (!known(record->stamp.uptime_ns) ||
	    record->stamp.uptime_ns >= run->last_pause.uptime_ns - CLOCK_SLACK_NS)
		return;

	enum collector collector = run->jvm.collector;
	int64_t jdk = run->likely_jdk;

	run_end(run);
	run->jvm.collector = collector;
	run->likely_jdk = jdk;
}

void run_collection(struct run *run, struct gc_record *record)
{
	struct collection *gc = &record->gc;

	if (gc->kind != GC_CYCLE) {
		notice_restart(run, record);
		run->last_pause = record->stamp;
	}
	run_begin(run);
	if (!run->announced) {
		run->jvm.from_start = is_first(run, record);
		if (run->jvm.from_start)
			run->last.gc.after.survivor = 0;
		run->last.gc.ages.known = run->jvm.from_start;
	}
	run->rotated = false;
	run->has_collections = true;
	/* In the legacy format, Parallel marks a failure even without the generations' sizes. */
	run->shows_failures |= known(record->young.after) ||
			       (!known(record->id) && log_traits_of(&run->jvm)->marks_failures);
	complete_identity(run);
	gc_record_complete(record, &run->last, &run->jvm, &run->layout);
	send(run, record->stamp, &(struct observation){ OBSERVED_GC, .gc = *gc });
	run->latest = stamp_plus(record->stamp, known_or(gc->pause_ns, 0));
	add_known(&run->paused_ns, gc->pause_ns);
	if (!gc_kind_is_concurrent(gc->kind))
		run->last = *record;
	if (gc->kind == GC_FULL && traits_of(&run->jvm)->has_concurrent_mode_failure)
		run->in_cycle = false;
}

void run_begin_cycle(struct run *run, struct stamp stamp)
{
	run->in_cycle = true;
	run->cycle = stamp;
}

void run_end_cycle(struct run *run, struct gc_record *record)
{
	if (run->in_cycle)
		record->gc.duration_ns =
			known_or(record->gc.duration_ns, stamp_since(record->stamp, run->cycle));
	run->in_cycle = false;
	run_collection(run, record);
}

void run_safepoint(struct run *run, struct stamp end, int64_t reach_ns, int64_t stopped_ns)
{
	struct observation safepoint = {
		OBSERVED_SAFEPOINT,
		.safepoint = { .reach_ns = reach_ns,
			       .stopped_ns = stopped_ns,
			       .gc_ns = min64(run->paused_ns, stopped_ns) },
	};

	run_begin(run);
	run->logs_safepoints = true;
	/* Before the first collection, too little is known of the JVM to announce it. */
	if (stopped_ns - run->paused_ns > LONG_SAFEPOINT_NS &&
	    (run->announced || run->jvm.collector)) {
		struct stamp start = stamp_minus(end, stopped_ns);

		TEXT_COPY(safepoint.safepoint.operation, run->operation);
		if (!run->announced)
			run->jvm.from_start = run->has_header && !run->rotated;
		complete_identity(run);
		send(run, start, &safepoint);
	}
	if (stamp_is_known(end))
		run->latest = end;
	run->paused_ns = 0;
	run->operation[0] = '\0';
}

void run_stall(struct run *run, struct stamp end, const struct stall *stall)
{
	run_begin(run);
	complete_identity(run);
	send(run, end, &(struct observation){ OBSERVED_STALL, .stall = *stall });
}

void run_lose(struct run *run, int64_t collections)
{
	run_begin(run);
	add_known(&run->lost, collections);
	gc_record_init(&run->last, GC_KINDS);
}

void run_end(struct run *run)
{
	if (run->begun) {
		complete_identity(run);
		send(run, run->latest, &(struct observation){ OBSERVED_END });
		run_release(run);
	}
	run_init(run);
}
