// SPDX-License-Identifier: MIT
#include "user/output/metrics.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "user/output/field_macros.h"
#include "user/util/text.h"

struct target;

struct metric_family {
	struct field field; /* its key is the name, which for a counter ends in _total */
	void (*write)(const struct target *target); /* NULL: it has a single sample */
	bool is_in_micrometer;
	bool of_cycles; /* and not of pauses */
};

/* One application's samples of one family. */
struct target {
	FILE *out;
	const struct metric_family *family;
	char name[96];
	const char *labels;
	const struct metrics_state *metrics;
	int64_t now_ns;
};

static void add_label(char labels[LABELS_BYTES], const char *name, const char *value)
{
	char inert[256];
	char escaped[2 * sizeof(inert)];
	char *to = escaped;

	text_inert(inert, sizeof(inert), value, INT_MAX);
	for (const char *at = inert; *at; at++) {
		if (*at == '"' || *at == '\\')
			*to++ = '\\';
		*to++ = *at;
	}
	*to = 0;
	if (*escaped)
		text_add(labels, LABELS_BYTES, "%s%s=\"%s\"", *labels ? "," : "", name, escaped);
}

static void put_name(const struct target *target, const char *suffix, const char *more_labels)
{
	bool has_labels = *target->labels;

	fprintf(target->out, "%s%s%s%s%s%s%s ", target->name, suffix, has_labels ? "{" : "",
		target->labels, *more_labels ? "," : "", more_labels, has_labels ? "}" : "");
}

/* What is unknown is left out. */
static void put(const struct target *target, const char *suffix, const char *more_labels,
		enum unit unit, int64_t number)
{
	if (!known(number))
		return;
	put_name(target, suffix, more_labels);
	if (unit == UNIT_NS)
		fprintf(target->out, "%lld.%09lld\n", number / SECOND, number % SECOND);
	else
		fprintf(target->out, "%lld\n", (long long)number);
}

static void put_labelled(const struct target *target, const char *label, const char *text,
			 int64_t number)
{
	char more[LABELS_BYTES] = "";

	add_label(more, label, text);
	put(target, "", more, target->family->field.unit, number);
}

static void write_single(const struct target *target, const void *record)
{
	const struct field *field = &target->family->field;
	struct value value = field_value(field, (struct row){ { record } });

	if (field->unit != UNIT_REAL) {
		put(target, "", "", field->unit, value.number);
	} else if (isfinite(value.real)) {
		put_name(target, "", "");
		fprintf(target->out, "%.6g\n", value.real);
	}
}

static void write_pools(const struct target *target)
{
	const struct spaces *spaces =
		field_value(&target->family->field, (struct row){ { target->metrics } }).pointer;
	const struct bean_names *beans = &target->metrics->jvm.beans;
	int64_t values[] = { spaces->eden, spaces->survivor, spaces->old, spaces->metaspace };

	for (size_t i = 0; i < COUNT(values); i++) {
		char more[LABELS_BYTES] = "";

		add_label(more, "area", i + 1 < COUNT(values) ? "heap" : "nonheap");
		add_label(more, "id", beans->pools[i]);
		if (beans->pools[i][0])
			put(target, "", more, UNIT_BYTES, values[i]);
	}
}

static void write_buckets(const struct target *target, const struct pause_series *series,
			  char labels[LABELS_BYTES])
{
	size_t length = strlen(labels);
	int64_t so_far = 0;

	for (int i = 0; i <= PAUSE_BUCKETS; i++, labels[length] = 0) {
		so_far = i < PAUSE_BUCKETS ? so_far + series->buckets[i] : series->count;
		if (i < PAUSE_BUCKETS)
			text_add(labels, LABELS_BYTES, ",le=\"%g\"",
				 (double)pause_bounds_ns[i] / SECOND);
		else
			text_add(labels, LABELS_BYTES, ",le=\"+Inf\"");
		put(target, "_bucket", labels, UNIT_COUNT, so_far);
	}
}

static bool is_maximum(const struct metric_family *family)
{
	return text_ends(family->field.key, "_max");
}

/* A cycle is no pause, so it has families of its own, with no buckets. */
static void write_pauses(const struct target *target)
{
	const struct metric_family *family = target->family;
	const struct metrics_state *metrics = target->metrics;

	for (const struct pause_series *series = metrics->pauses;
	     series < metrics->pauses + metrics->pause_count; series++) {
		char labels[LABELS_BYTES] = "";

		if (series->labels.is_cycle != family->of_cycles)
			continue;
		add_label(labels, "action", series->labels.action);
		add_label(labels, "cause", series->labels.cause);
		add_label(labels, "gc", series->labels.manager);
		if (is_maximum(family)) {
			put(target, "", labels, UNIT_NS,
			    metrics_state_recent_max_ns(series, target->now_ns));
			continue;
		}
		if (!family->of_cycles)
			write_buckets(target, series, labels);
		put(target, "_sum", labels, UNIT_NS, series->total_ns);
		put(target, "_count", labels, UNIT_COUNT, series->count);
	}
}

static void write_info(const struct target *target)
{
	const struct jvm_identity *jvm = &target->metrics->jvm;
	char more[LABELS_BYTES] = "";

	add_label(more, "pid", label_id(jvm->pid).text);
	add_label(more, "version", jvm->version);
	add_label(more, "collector", traits_of(jvm)->name ?: "");
	add_label(more, "source", origin_names[jvm->origin]);
	put(target, "", more, UNIT_COUNT, 1);
}

static void write_cpu(const struct target *target)
{
	for (int role = 0; role < ROLES && target->metrics->sees_cpu; role++)
		put_labelled(target, "role", thread_role_names[role],
			     target->metrics->cpu_ns[role]);
}

static void write_memory_parts(const struct target *target)
{
	for (int part = 0; part < MEMORY_PARTS; part++)
		put_labelled(target, "part", memory_part_names[part],
			     target->metrics->memory_parts[part]);
}

static void write_exits(const struct target *target)
{
	static const enum ending_kind kinds[] = { ENDING_EXITED, ENDING_SIGNALLED,
						  ENDING_OOM_KILLED, ENDING_GONE };
	const struct metrics_state *metrics = target->metrics;

	put_labelled(target, "reason", "error", metrics->deaths);
	for (size_t i = 0; i < COUNT(kinds); i++)
		put_labelled(target, "reason", ending_names[kinds[i]],
			     metrics->endings[kinds[i]] -
				     (kinds[i] == ENDING_EXITED ? metrics->deaths : 0));
}

GETTER(is_warning, struct forecast, number,
       isnan(at->failure_risk.p_failure) && isnan(at->stall_risk.p_stall) ? UNKNOWN
									  : forecast_warns(at))

#define METRIC(name, text, in, ...)                                                                \
	{                                                                                          \
		.field.key = (name), .field.help = (text), .field.unit = UNIT_##in, __VA_ARGS__    \
	}
#define AT(member) .field.offset = offsetof(struct metrics_state, member)
#define MICROMETER .is_in_micrometer = true
#define TOTAL(counter) AT(totals[METRICS_STATE_##counter])

static const struct metric_family families[] = {
	METRIC("memory_used_bytes", "Bytes in use in a memory pool.", OBJECT,
	       AT(sample.occupancy.used), .write = write_pools, MICROMETER),
	METRIC("memory_committed_bytes", "Bytes committed for a memory pool.", OBJECT,
	       AT(sample.occupancy.capacity), .write = write_pools, MICROMETER),
	METRIC("memory_max_bytes", "Maximum size of a memory pool.", OBJECT,
	       AT(sample.occupancy.max), .write = write_pools, MICROMETER),
	METRIC("gc_pause_seconds", "GC pause time.", NS, .write = write_pauses, MICROMETER),
	METRIC("gc_pause_seconds_max", "Maximum over the last two to three minutes.", NS,
	       .write = write_pauses, MICROMETER),
	METRIC("gc_concurrent_phase_time_seconds", "Duration of concurrent GC cycles.", NS,
	       .write = write_pauses, MICROMETER, .of_cycles = true),
	METRIC("gc_concurrent_phase_time_seconds_max",
	       "Maximum over the last two to three minutes.", NS, .write = write_pauses, MICROMETER,
	       .of_cycles = true),
	METRIC("gc_memory_allocated_bytes_total", "Bytes allocated, up to the last collection.",
	       BYTES, TOTAL(ALLOCATED), MICROMETER),
	METRIC("gc_memory_promoted_bytes_total", "Bytes promoted to the old generation.", BYTES,
	       TOTAL(PROMOTED), MICROMETER),
	METRIC("gc_live_data_size_bytes", "Old generation occupancy after it was last collected.",
	       BYTES, AT(live), MICROMETER),
	METRIC("gc_max_data_size_bytes", "Maximum size of the old generation.", BYTES,
	       AT(sample.occupancy.max.old), MICROMETER),
	METRIC("jvm_info", "The JVM that runs the application, or last did.", COUNT,
	       .write = write_info),
	METRIC("jvm_up", "Whether the JVM is running.", BOOL, AT(is_up)),
	METRIC("jvm_start_time_seconds", "When the JVM started.", NS, AT(started_at_ns)),
	METRIC("exits_total", "JVM exits, by reason.", COUNT, .write = write_exits),
	METRIC("crashes_total", "JVM crashes with a fatal error.", COUNT, TOTAL(CRASHES)),
	METRIC("out_of_memory_exits_total",
	       "Exits by ExitOnOutOfMemoryError or CrashOnOutOfMemoryError.", COUNT,
	       TOTAL(OUT_OF_MEMORY_EXITS)),
	METRIC("gc_failures_total", "Promotion and evacuation failures.", COUNT, TOTAL(FAILURES)),
	METRIC("gc_pinned_total",
	       "G1 pauses that left pinned regions in place, which is no failure.", COUNT,
	       TOTAL(PINNED)),
	METRIC("gc_refusals_total", "Young GCs skipped because the promotion guarantee failed.",
	       COUNT, TOTAL(SKIPPED_YOUNG)),
	METRIC("gc_allocation_stalls_total", "Allocation stalls.", COUNT, TOTAL(STALLS)),
	METRIC("gc_allocation_stall_seconds_total",
	       "Time in allocation stalls, summed over threads.", NS, TOTAL(STALLED_NS)),
	METRIC("out_of_memory_errors_total", "OutOfMemoryErrors that the JVM threw.", COUNT,
	       TOTAL(OUT_OF_MEMORY)),
	METRIC("stopped_seconds_total", "Time in GC pauses and other long safepoints.", NS,
	       TOTAL(STOPPED_NS)),
	METRIC("forecast_promoted_bytes", "Predicted promotion in the next young GC.", BYTES,
	       AT(forecast.promoted)),
	METRIC("forecast_promoted_low_bytes", "Low end of its 90% prediction interval.", BYTES,
	       AT(forecast.low)),
	METRIC("forecast_promoted_high_bytes", "High end of its 90% prediction interval.", BYTES,
	       AT(forecast.high)),
	METRIC("forecast_failure_probability",
	       "Probability of a promotion or evacuation failure in the next young GC.", REAL,
	       AT(forecast.failure_risk.p_failure)),
	METRIC("forecast_full_probability",
	       "Probability that the next young GC fails or becomes a full GC.", REAL,
	       AT(forecast.failure_risk.p_full)),
	METRIC("forecast_stall_probability",
	       "Probability of an allocation stall before the next cycle ends.", REAL,
	       AT(forecast.stall_risk.p_stall)),
	METRIC("forecast_warning",
	       "1 while a promotion failure, an evacuation failure or a stall is predicted.", COUNT,
	       AT(forecast), .field.get = is_warning),
	METRIC("forecast_full_in_seconds", "Predicted time to the next full GC.", REAL,
	       AT(forecast.full_in_s)),
	METRIC("forecast_exhausted_in_seconds",
	       "Predicted time until a memory leak fills the old generation.", REAL,
	       AT(forecast.exhausted_in_s)),
	METRIC("forecast_scored_total", "Young GCs whose promotion was predicted.", COUNT,
	       TOTAL(SCORED)),
	METRIC("forecast_in_range_total", "Young GCs within the 90% prediction interval.", COUNT,
	       TOTAL(IN_RANGE)),
	METRIC("forecast_error_bytes_total", "Absolute error of jgctop's promotion forecasts.",
	       BYTES, TOTAL(OUR_ERROR)),
	METRIC("forecast_jvm_error_bytes_total",
	       "Absolute error of a promotion average like HotSpot's.", BYTES, TOTAL(JVM_ERROR)),
	METRIC("forecast_warnings_total", "Warnings of a promotion or evacuation failure.", COUNT,
	       TOTAL(WARNINGS)),
	METRIC("forecast_failures_warned_total",
	       "Promotion and evacuation failures that were predicted.", COUNT,
	       TOTAL(FAILURES_WARNED)),
	METRIC("lookahead_collections_total", "Collections before which young gen was looked at.",
	       COUNT, TOTAL(LOOKS)),
	METRIC("lookahead_skipped_total",
	       "Collections that called for a look at young gen and had none.", COUNT,
	       TOTAL(LOOKS_SKIPPED)),
	METRIC("cpu_seconds_total", "CPU time by the role of the thread.", NS, .write = write_cpu),
	METRIC("cpu_quota_cores", "The cgroup's CPU quota.", REAL, AT(sample.limits.cpu_quota)),
	METRIC("cpu_throttled_seconds_total", "CPU throttling of the JVM's cgroup.", NS,
	       AT(sample.limits.throttled_ns)),
	METRIC("threads", "Threads of the process.", COUNT, AT(sample.threads)),
	METRIC("classes", "Loaded classes.", COUNT, AT(sample.classes)),
	METRIC("resident_memory_bytes", "Resident set size (RSS).", BYTES, AT(sample.resident)),
	METRIC("resident_heap_bytes", "RSS of the Java heap.", BYTES, AT(sample.resident_heap)),
	METRIC("memory_parts_bytes",
	       "RSS in parts that add up to it. malloc_used includes what malloc keeps free.",
	       BYTES, .write = write_memory_parts),
	METRIC("direct_buffers_bytes", "Capacity of the JDK's direct buffers, resident or not.",
	       BYTES, AT(direct.bytes)),
	METRIC("direct_limit_bytes", "The JDK's limit on that capacity.", BYTES, AT(direct.limit)),
	METRIC("netty_direct_bytes", "Direct memory that Netty counts and the JDK does not.", BYTES,
	       AT(netty.bytes)),
	METRIC("netty_limit_bytes", "Netty's limit on that, in the copy that is nearest to it.",
	       BYTES, AT(netty.limit)),
	METRIC("swapped_bytes", "The process's memory in swap.", BYTES, AT(sample.swapped)),
	METRIC("memory_limit_bytes", "The cgroup's memory limit.", BYTES,
	       AT(sample.limits.memory_limit)),
	METRIC("container_charged_bytes", "Memory that is charged to that cgroup.", BYTES,
	       AT(container.charged)),
	METRIC("container_page_cache_bytes", "The cgroup's page cache, without tmpfs.", BYTES,
	       AT(container.page_cache)),
	METRIC("container_tmpfs_bytes", "The cgroup's tmpfs and other shared memory.", BYTES,
	       AT(container.tmpfs)),
	METRIC("container_kernel_bytes", "The cgroup's kernel memory.", BYTES,
	       AT(container.kernel)),
	METRIC("container_others_bytes", "Anonymous memory of the cgroup's other processes.", BYTES,
	       AT(container.others)),
	METRIC("lost_events_total", "Events that jgctop missed.", COUNT, TOTAL(LOST_EVENTS)),
	METRIC("lost_collections_total", "Collections that jgctop missed.", COUNT,
	       TOTAL(LOST_COLLECTIONS)),
};

#define OWN(member) .field.offset = offsetof(struct self_metrics, member)

static const struct metric_family own_families[] = {
	METRIC("self_cpu_seconds_total", "jgctop's own CPU time.", NS, OWN(cpu_ns)),
	METRIC("self_resident_memory_bytes", "jgctop's own resident memory.", BYTES, OWN(resident)),
	METRIC("watched_jvms", "JVMs that are being watched.", COUNT, OWN(watched)),
	METRIC("waiting_jvms", "JVMs that could not be watched, and will be tried again.", COUNT,
	       OWN(waiting)),
	METRIC("unwatched_jvms_total", "JVMs that were found and could not be watched.", COUNT,
	       OWN(unwatched)),
	METRIC("watch_errors_total", "Failed attempts to attach to a JVM.", COUNT,
	       OWN(watch_errors)),
	METRIC("scan_errors_total", "Failed scans for new JVMs.", COUNT, OWN(scan_errors)),
	METRIC("recording_errors_total", "Flight recordings that could not be written.", COUNT,
	       OWN(recording_errors)),
	METRIC("lost_log_lines_total", "Lines of jgctop's log that could not be written.", COUNT,
	       OWN(lost_log_lines)),
};

static struct target write_heading(FILE *out, const struct metric_family *family, bool micrometer)
{
	struct target target = { out, family, .labels = "" };
	const char *type = text_ends(family->field.key, "_total")		 ? "counter"
			   : family->write != write_pauses || is_maximum(family) ? "gauge"
			   : family->of_cycles					 ? "summary"
										 : "histogram";

	TEXT_ADD(target.name, "%s_%s", micrometer && family->is_in_micrometer ? "jvm" : "jgctop",
		 family->field.key);
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", target.name, family->field.help, target.name,
		type);
	return target;
}

void metrics_identity(char labels[LABELS_BYTES], const struct jvm_identity *jvm)
{
	*labels = 0;
	add_label(labels, "application", jvm->main[0] ? jvm->main : "unknown");
	add_label(labels, "user", jvm->place.user);
	add_label(labels, "unit", jvm->place.unit);
	add_label(labels, "namespace", jvm->place.namespace);
	add_label(labels, "pod", jvm->place.pod);
	add_label(labels, "container", jvm->place.container);
}

bool metrics_write(FILE *out, const struct application *applications, size_t count,
		   const struct self_metrics *own, bool micrometer)
{
	char(*labels)[LABELS_BYTES] = malloc((count + 1) * LABELS_BYTES);

	if (!labels)
		return false;
	for (size_t i = 0; i < count; i++) {
		metrics_identity(labels[i], &applications[i].metrics.jvm);
		if (applications[i].twin > 1)
			add_label(labels[i], "twin", label_id(applications[i].twin).text);
	}
	for (size_t i = 0; i < COUNT(families); i++) {
		struct target target = write_heading(out, &families[i], micrometer);

		target.now_ns = own->now_ns;
		for (size_t app = 0; app < count; app++) {
			target.labels = labels[app];
			target.metrics = &applications[app].metrics;
			if (families[i].write)
				families[i].write(&target);
			else
				write_single(&target, target.metrics);
		}
	}
	for (size_t i = 0; i < COUNT(own_families); i++) {
		struct target target = write_heading(out, &own_families[i], micrometer);

		write_single(&target, own);
	}
	free(labels);
	return true;
}
