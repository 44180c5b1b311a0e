// SPDX-License-Identifier: MIT
#include "user/output/metrics.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/output/field_macros.h"
#include "user/util/text.h"

/* One application's samples of one family. */
struct target {
	FILE *out;
	const char *name;
	const char *labels;
	const struct metrics_state *metrics;
	int64_t now_ns;
};

struct metric_family {
	const char *name; /* a counter's ends in _total */
	const char *help;
	enum unit unit;
	size_t offset;
	void (*write)(const struct target *target, const struct metric_family *family);
	bool is_micrometers;
	bool of_cycles; /* and not of pauses */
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

/* What is unknown is left out. `more` is further labels. */
static void put(const struct target *target, const char *suffix, const char *more, enum unit unit,
		const void *value)
{
	int64_t number = unit == UNIT_REAL ? 0 : *(const int64_t *)value;
	bool has_labels = *target->labels;

	if (unit == UNIT_REAL ? !isfinite(*(const double *)value) : !known(number))
		return;
	fprintf(target->out, "%s%s%s%s%s%s%s ", target->name, suffix, has_labels ? "{" : "",
		target->labels, *more ? "," : "", more, has_labels ? "}" : "");
	if (unit == UNIT_REAL)
		fprintf(target->out, "%.6g\n", *(const double *)value);
	else if (unit == UNIT_NS)
		fprintf(target->out, "%lld.%09lld\n", number / SECOND, number % SECOND);
	else
		fprintf(target->out, "%lld\n", (long long)number);
}

static void put_labelled(const struct target *target, const char *label, const char *text,
			 enum unit unit, int64_t value)
{
	char more[LABELS_BYTES] = "";

	add_label(more, label, text);
	put(target, "", more, unit, &value);
}

static void write_plain(const struct target *target, const struct metric_family *family)
{
	put(target, "", "", family->unit, (const char *)target->metrics + family->offset);
}

static void write_pools(const struct target *target, const struct metric_family *family)
{
	const struct spaces *spaces =
		(const void *)((const char *)target->metrics + family->offset);
	const struct bean_names *beans = &target->metrics->jvm.beans;
	int64_t values[] = { spaces->eden, spaces->survivor, spaces->old, spaces->metaspace };

	for (size_t i = 0; i < COUNT(values); i++) {
		char more[LABELS_BYTES] = "";

		add_label(more, "area", i + 1 < COUNT(values) ? "heap" : "nonheap");
		add_label(more, "id", beans->pools[i]);
		if (beans->pools[i][0])
			put(target, "", more, UNIT_BYTES, &values[i]);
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
		put(target, "_bucket", labels, UNIT_COUNT, &so_far);
	}
}

static bool is_maximum(const struct metric_family *family)
{
	return text_ends(family->name, "_max");
}

/* A cycle is no pause, so it has families of its own, with no buckets. */
static void write_pauses(const struct target *target, const struct metric_family *family)
{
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
			    &(int64_t){ metrics_state_recent_max_ns(series, target->now_ns) });
			continue;
		}
		if (!family->of_cycles)
			write_buckets(target, series, labels);
		put(target, "_sum", labels, UNIT_NS, &series->total_ns);
		put(target, "_count", labels, UNIT_COUNT, &series->count);
	}
}

static void write_info(const struct target *target, const struct metric_family *family)
{
	const struct jvm_identity *jvm = &target->metrics->jvm;
	char more[LABELS_BYTES] = "";

	add_label(more, "pid", label_id(jvm->pid).text);
	add_label(more, "version", jvm->version);
	add_label(more, "collector", traits_of(jvm)->name ?: "");
	add_label(more, "source", origin_name(jvm->origin));
	put(target, "", more, family->unit, &(int64_t){ 1 });
}

static void write_up(const struct target *target, const struct metric_family *family)
{
	put(target, "", "", family->unit, &(int64_t){ target->metrics->is_up });
}

static void write_warning(const struct target *target, const struct metric_family *family)
{
	const struct danger *danger = &target->metrics->forecast.danger;

	put(target, "", "", family->unit,
	    &(int64_t){ isnan(danger->p_failure) ? UNKNOWN : !!danger->alarm });
}

static void write_cpu(const struct target *target, const struct metric_family *family)
{
	for (int role = 0; role < ROLES && target->metrics->sees_cpu; role++)
		put_labelled(target, "role", thread_role_name(role), family->unit,
			     target->metrics->cpu_ns[role]);
}

static void write_exits(const struct target *target, const struct metric_family *family)
{
	const struct metrics_state *metrics = target->metrics;

	put_labelled(target, "reason", "error", family->unit, metrics->deaths);
	for (enum ending_kind kind = ENDING_EXITED; kind <= ENDING_GONE; kind++)
		put_labelled(target, "reason", ending_name(kind), family->unit,
			     metrics->endings[kind] -
				     (kind == ENDING_EXITED ? metrics->deaths : 0));
}

#define AT(member) offsetof(struct metrics_state, member)
#define MICROMETER .is_micrometers = true
#define TOTAL(counter) AT(totals[METRICS_STATE_##counter])

static const struct metric_family families[] = {
	{ "memory_used_bytes", "Bytes in use in a memory pool.", UNIT_BYTES,
	  AT(sample.occupancy.used), write_pools, MICROMETER },
	{ "memory_committed_bytes", "Bytes committed for a memory pool.", UNIT_BYTES,
	  AT(sample.occupancy.capacity), write_pools, MICROMETER },
	{ "memory_max_bytes", "The most that a memory pool may grow to.", UNIT_BYTES,
	  AT(sample.occupancy.max), write_pools, MICROMETER },
	{ "gc_pause_seconds", "Pauses of collections.", UNIT_NS, 0, write_pauses, MICROMETER },
	{ "gc_pause_seconds_max", "The longest of the last two to three minutes.", UNIT_NS, 0,
	  write_pauses, MICROMETER },
	{ "gc_concurrent_phase_time_seconds", "Cycles that ran beside the application.", UNIT_NS, 0,
	  write_pauses, MICROMETER, .of_cycles = true },
	{ "gc_concurrent_phase_time_seconds_max", "The longest of the last two to three minutes.",
	  UNIT_NS, 0, write_pauses, MICROMETER, .of_cycles = true },
	{ "gc_memory_allocated_bytes_total", "Bytes allocated, up to the last collection.",
	  UNIT_BYTES, TOTAL(ALLOCATED), MICROMETER },
	{ "gc_memory_promoted_bytes_total", "Bytes promoted to old.", UNIT_BYTES, TOTAL(PROMOTED),
	  MICROMETER },
	{ "gc_live_data_size_bytes", "Old in use after it was last collected.", UNIT_BYTES,
	  AT(live), MICROMETER },
	{ "gc_max_data_size_bytes", "The most that old may grow to.", UNIT_BYTES,
	  AT(sample.occupancy.max.old), MICROMETER },
	{ "jvm_info", "The JVM that runs the application, or last did.", UNIT_COUNT, 0,
	  write_info },
	{ "jvm_up", "Whether the JVM is running.", UNIT_COUNT, 0, write_up },
	{ "jvm_start_time_seconds", "When the JVM started.", UNIT_NS, AT(started_at_ns) },
	{ "exits_total", "Ends of the application's JVMs.", UNIT_COUNT, 0, write_exits },
	{ "crashes_total", "Those of them by a fatal error.", UNIT_COUNT, TOTAL(CRASHES) },
	{ "out_of_memory_exits_total", "Those that a flag asked for on an OutOfMemoryError.",
	  UNIT_COUNT, TOTAL(OUT_OF_MEMORY_EXITS) },
	{ "gc_failures_total", "Promotion and evacuation failures.", UNIT_COUNT, TOTAL(FAILURES) },
	{ "gc_pinned_total", "G1 pauses that left pinned regions in place, which is no failure.",
	  UNIT_COUNT, TOTAL(PINNED) },
	{ "gc_refusals_total", "Young collections that were begun and then judged unsafe.",
	  UNIT_COUNT, TOTAL(REFUSALS) },
	{ "gc_allocation_stalls_total", "Waits for a concurrent collector.", UNIT_COUNT,
	  TOTAL(STALLS) },
	{ "out_of_memory_errors_total", "OutOfMemoryErrors that the JVM threw.", UNIT_COUNT,
	  TOTAL(OUT_OF_MEMORY) },
	{ "stopped_seconds_total", "Time in collections' pauses and in other long stops.", UNIT_NS,
	  TOTAL(STOPPED_NS) },
	{ "forecast_promoted_bytes", "What the next young collection should promote.", UNIT_BYTES,
	  AT(forecast.promoted) },
	{ "forecast_promoted_low_bytes", "The low end of its 90% range.", UNIT_BYTES,
	  AT(forecast.low) },
	{ "forecast_promoted_high_bytes", "The high end of its 90% range.", UNIT_BYTES,
	  AT(forecast.high) },
	{ "forecast_failure_probability", "That the next young collection fails.", UNIT_REAL,
	  AT(forecast.danger.p_failure) },
	{ "forecast_full_probability", "That it fails or gives way to a full one.", UNIT_REAL,
	  AT(forecast.danger.p_full) },
	{ "forecast_warning", "Whether a failure is being warned of.", UNIT_COUNT, 0,
	  write_warning },
	{ "forecast_full_in_seconds", "Time until the next full collection.", UNIT_REAL,
	  AT(forecast.full_in_s) },
	{ "forecast_exhausted_in_seconds", "Time until a leak has filled old.", UNIT_REAL,
	  AT(forecast.exhausted_in_s) },
	{ "forecast_scored_total", "Young collections that were scored.", UNIT_COUNT,
	  TOTAL(SCORED) },
	{ "forecast_in_range_total", "Those that fell in the 90% range.", UNIT_COUNT,
	  TOTAL(IN_RANGE) },
	{ "forecast_error_bytes_total", "Our absolute errors over them.", UNIT_BYTES,
	  TOTAL(OUR_ERROR) },
	{ "forecast_jvm_error_bytes_total", "Those of a promotion average like HotSpot's.",
	  UNIT_BYTES, TOTAL(JVM_ERROR) },
	{ "forecast_warnings_total", "Warnings of failure.", UNIT_COUNT, TOTAL(WARNINGS) },
	{ "forecast_failures_warned_total", "Failures that had been warned of.", UNIT_COUNT,
	  TOTAL(FAILURES_WARNED) },
	{ "cpu_seconds_total", "CPU time by the role of the thread.", UNIT_NS, 0, write_cpu },
	{ "cpu_quota_cores", "The cgroup's CPU quota.", UNIT_REAL, AT(sample.limits.cpu_quota) },
	{ "cpu_throttled_seconds_total", "Time for which that cgroup was throttled.", UNIT_NS,
	  AT(sample.limits.throttled_ns) },
	{ "threads", "Threads of the process.", UNIT_COUNT, AT(sample.threads) },
	{ "classes", "Classes that are loaded.", UNIT_COUNT, AT(sample.classes) },
	{ "resident_memory_bytes", "The process's resident memory.", UNIT_BYTES,
	  AT(sample.resident) },
	{ "resident_heap_bytes", "The heap's part of it.", UNIT_BYTES, AT(sample.resident_heap) },
	{ "swapped_bytes", "The process's memory in swap.", UNIT_BYTES, AT(sample.swapped) },
	{ "memory_limit_bytes", "The cgroup's memory limit.", UNIT_BYTES,
	  AT(sample.limits.memory_limit) },
	{ "lost_events_total", "Events that jgctop missed.", UNIT_COUNT, TOTAL(LOST_EVENTS) },
	{ "lost_collections_total", "The collections among them.", UNIT_COUNT,
	  TOTAL(LOST_COLLECTIONS) },
};

#define OWN(member) offsetof(struct own_figures, member)

static const struct metric_family own_families[] = {
	{ "self_cpu_seconds_total", "jgctop's own CPU time.", UNIT_NS, OWN(cpu_ns) },
	{ "self_resident_memory_bytes", "jgctop's own resident memory.", UNIT_BYTES,
	  OWN(resident) },
	{ "watched_jvms", "JVMs that are being watched.", UNIT_COUNT, OWN(watched) },
	{ "waiting_jvms", "JVMs that could not be watched, and will be tried again.", UNIT_COUNT,
	  OWN(waiting) },
	{ "unwatched_jvms_total", "JVMs that were found and could not be watched.", UNIT_COUNT,
	  OWN(unwatched) },
	{ "watch_errors_total", "Tries to watch a JVM that failed.", UNIT_COUNT,
	  OWN(watch_errors) },
	{ "scan_errors_total", "Searches for new JVMs that failed.", UNIT_COUNT, OWN(scan_errors) },
	{ "recording_errors_total", "Flight recordings that could not be written.", UNIT_COUNT,
	  OWN(recording_errors) },
	{ "lost_log_lines_total", "Lines of jgctop's log that could not be written.", UNIT_COUNT,
	  OWN(lost_log_lines) },
};

static struct target begin(FILE *out, char name[96], const struct metric_family *family,
			   bool micrometer)
{
	const char *type = text_ends(family->name, "_total")			 ? "counter"
			   : family->write != write_pauses || is_maximum(family) ? "gauge"
			   : family->of_cycles					 ? "summary"
										 : "histogram";

	snprintf(name, 96, "%s_%s", micrometer && family->is_micrometers ? "jvm" : "jgctop",
		 family->name);
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, family->help, name, type);
	return (struct target){ out, name, "" };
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
		   const struct own_figures *own, bool micrometer)
{
	char(*labels)[LABELS_BYTES] = malloc((count + 1) * LABELS_BYTES);
	char name[96];

	if (!labels)
		return false;
	for (size_t i = 0; i < count; i++) {
		metrics_identity(labels[i], &applications[i].metrics.jvm);
		if (applications[i].twin > 1)
			add_label(labels[i], "twin", label_id(applications[i].twin).text);
	}
	for (const struct metric_family *family = families; family < families + COUNT(families);
	     family++) {
		struct target target = begin(out, name, family, micrometer);

		target.now_ns = own->now_ns;
		for (size_t i = 0; i < count; i++) {
			target.labels = labels[i];
			target.metrics = &applications[i].metrics;
			(family->write ? family->write : write_plain)(&target, family);
		}
	}
	for (const struct metric_family *family = own_families;
	     family < own_families + COUNT(own_families); family++) {
		struct target target = begin(out, name, family, micrometer);

		put(&target, "", "", family->unit, (const char *)own + family->offset);
	}
	free(labels);
	return true;
}
