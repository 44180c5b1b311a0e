// SPDX-License-Identifier: MIT
#include "user/gclog/parse_unified.h"

#include <stddef.h>

/* The JVM itself skips a GC id now and then, for a collection that it cancels. */
#define MISSING_IDS 8

static const struct {
	const char *name;
	size_t offset; /* of its struct change */
	enum collector collector;
} generations[] = {
	{ "Metaspace: ", offsetof(struct gc_record, metaspace) },
	{ "DefNew: ", offsetof(struct gc_record, young), COLLECTOR_SERIAL },
	{ "Tenured: ", offsetof(struct gc_record, old), COLLECTOR_SERIAL },
	{ "ParNew: ", offsetof(struct gc_record, young), COLLECTOR_CMS },
	{ "CMS: ", offsetof(struct gc_record, old), COLLECTOR_CMS },
	{ "PSYoungGen: ", offsetof(struct gc_record, young), COLLECTOR_PARALLEL },
	{ "ParOldGen: ", offsetof(struct gc_record, old), COLLECTOR_PARALLEL },
	{ "PSOldGen: ", offsetof(struct gc_record, old), COLLECTOR_PARALLEL },
};

static const char *const region_names[REGION_KINDS] = {
	"Eden regions: ",      "Survivor regions: ", "Old regions: ",
	"Humongous regions: ", "Archive regions: ",
};

static struct stamp stamp_of(const struct run *run, struct decorated line)
{
	return run_dated(run, decorators_stamp(line));
}

static void clear(struct unified *unified)
{
	gc_record_init(&unified->pause, GC_YOUNG);
	unified->open = unified->nested = unified->full_ended = false;
}

void unified_init(struct unified *unified)
{
	clear(unified);
	gc_record_init(&unified->cycle, GC_CYCLE);
	unified->newest_id = unified->high = UNKNOWN;
	unified->generation = GENERATION_BOTH;
	log_stalls_init(&unified->stalls);
	unified->trigger[0] = '\0';
	unified->has_start_lines = unified->has_thresholds = false;
}

static void end_shenandoah_cycle(struct unified *unified, struct run *run)
{
	if (known(unified->cycle.id)) {
		run_end_cycle(run, &unified->cycle);
		gc_record_init(&unified->cycle, GC_CYCLE);
	}
}

static void abandon(struct unified *unified, struct run *run)
{
	if (unified->open || (unified->nested && !unified->full_ended))
		run_lose(run, unified->open + (unified->nested && !unified->full_ended));
	if (unified->full_ended)
		run_collection(run, &unified->full);
	clear(unified);
}

void unified_flush(struct unified *unified, struct run *run)
{
	end_shenandoah_cycle(unified, run);
	abandon(unified, run);
	log_stalls_end(&unified->stalls, run, UNKNOWN_STAMP);
}

/* What the line of a pause or a cycle has, after its first words. */
struct title {
	enum gc_kind kind;
	char name[32];
	char cause[48];
	enum generation generation; /* generational Shenandoah names it in most phases */
	bool failed;
	bool pinned;
	bool has_result;
	struct change heap;
	int64_t ns;
};

static void read_title(struct title *title, struct run *run, const char *at)
{
	size_t length = strcspn(at, "(0123456789");
	char note[sizeof(title->cause)];

	*title = (struct title){ .heap = unknown_change };
	title->kind = begins(at, "Young")   ? GC_YOUNG
		      : begins(at, "Mixed") ? GC_MIXED
		      : begins(at, "Full")  ? GC_FULL
					    : GC_PAUSE;
	COPY_PART(title->name, at, length - (length && at[length - 1] == ' '));
	for (at += length; take_parenthesized(&at, note, sizeof(note)); at = skip_spaces(at)) {
		if (!strcmp(note, "Mixed"))
			title->kind = GC_MIXED;
		else if (!strcmp(note, "Evacuation Failure: Pinned"))
			title->pinned = true;
		else if (begins(note, "Evacuation Failure"))
			title->failed = true;
		else if (!strcmp(note, "Young"))
			title->generation = GENERATION_YOUNG;
		else if (!strcmp(note, "Old"))
			title->generation = GENERATION_OLD;
		else if (!strcmp(note, "Global"))
			title->generation = GENERATION_BOTH;
		else
			TEXT_COPY(title->cause, note);
		if (begins(note, "G1 ") || begins(note, "Normal") ||
		    begins(note, "Concurrent Start"))
			run->jvm.collector = COLLECTOR_G1;
	}
	/* JDK 9 and 10 start G1's marking in a young pause of this name. */
	if (*title->cause && !strcmp(title->name, "Initial Mark"))
		title->kind = GC_YOUNG;
	title->has_result = *at;
	take_change(&at, &title->heap);
	at = skip_spaces(at);
	title->ns = take_duration(&at);
}

static void apply_title(struct gc_record *record, const struct title *title, int64_t id,
			struct stamp start)
{
	record->id = id;
	if (!stamp_is_known(record->stamp))
		record->stamp = start;
	record->heap = title->heap;
	record->gc.kind = title->kind;
	record->gc.pause_ns = title->ns;
	record->gc.pinned = title->pinned;
	if (title->failed)
		record->gc.outcome = OUTCOME_FAILED;
	if (title->kind == GC_PAUSE)
		TEXT_COPY(record->gc.phase, title->name);
	else
		TEXT_COPY(record->gc.cause, title->cause);
	if (!gc_copies_young(&record->gc))
		record->gc.outcome = OUTCOME_NONE;
}

/*
 * Serial also runs a full collection after a scavenge that freed nothing, if old had to grow. Only
 * as a last resort does a short pause tell a refusal from that, since any pause can be delayed.
 */
static bool was_refused(const struct unified *unified, const struct run *run)
{
	const struct gc_record *young = &unified->pause;

	return unified->full.heap.before == young->heap.before &&
	       (traits_of(&run->jvm)->marks_concurrently || unified->has_thresholds ||
		young->gc.pause_ns < MILLISECOND);
}

/* Until JDK 12, the young pause's sizes and time include the full collection that ran inside it. */
static void send_both(struct unified *unified, struct run *run)
{
	struct gc_record *young = &unified->pause, *full = &unified->full;
	int64_t between = full->heap.before;

	young->gc.pause_ns = known_excess(young->gc.pause_ns, full->gc.pause_ns);
	if (!young->gc.outcome && !known(young->gc.threshold))
		young->gc.outcome = was_refused(unified, run) ? OUTCOME_REFUSED
				    : between > young->heap.before && !unified->has_start_lines
					    ? OUTCOME_FAILED
					    : OUTCOME_NONE;
	if (!young->gc.outcome && (unified->has_start_lines || between < young->heap.before))
		young->gc.outcome = OUTCOME_OK;
	full->young = young->young;
	full->old = young->old;
	full->metaspace = young->metaspace;
	full->heap_after = young->heap_after;
	young->heap_after = young->heap_before;
	young->metaspace.after = young->metaspace.before;
	young->heap.after = between;

	bool is_refused = young->gc.outcome == OUTCOME_REFUSED;

	full->young.before = young->young.after = is_refused ? young->young.before : UNKNOWN;
	full->old.before = young->old.after = is_refused ? young->old.before : UNKNOWN;
	full->gc.follows = true;
	run_collection(run, young);
	run_collection(run, full);
}

/* Whether a full collection may run inside a young pause. */
static bool may_nest(const struct run *run)
{
	return !run->jvm.collector || traits_of(&run->jvm)->has_defnew;
}

static void start_pause(struct unified *unified, struct run *run, const struct title *title,
			int64_t id, struct stamp stamp)
{
	unified->has_start_lines = true;
	if (unified->open && title->kind == GC_FULL && unified->pause.gc.kind == GC_YOUNG &&
	    id > unified->pause.id && may_nest(run) && !unified->nested) {
		gc_record_init(&unified->full, GC_FULL);
		unified->full.stamp = stamp;
		unified->nested = true;
		return;
	}
	/* This is CMS's scavenge before a remark, or Shenandoah's upgrade to a full collection. */
	if (unified->open && unified->pause.gc.kind == GC_PAUSE && title->kind != GC_PAUSE &&
	    !log_traits_of(&run->jvm)->has_flat_pauses)
		clear(unified);
	if (unified->open || unified->full_ended)
		abandon(unified, run);
	unified->open = true;
	unified->pause.id = id;
	unified->pause.stamp = stamp;
	unified->pause.gc.kind = title->kind;
}

static void note_phase(struct run *run, const char *phase, struct stamp start)
{
	if (!strcmp(phase, "Initial Mark")) {
		run->jvm.collector = COLLECTOR_CMS;
		run_begin_cycle(run, start);
	} else if (begins(phase, "Init ") || begins(phase, "Final ") ||
		   begins(phase, "Degenerated")) {
		run->jvm.collector = COLLECTOR_SHENANDOAH;
	} else if (begins(phase, "Mark ") || begins(phase, "Relocate ")) {
		run->jvm.collector = COLLECTOR_ZGC;
	}
}

/* An old cycle of Shenandoah has the GC id of the young one that starts it. */
static void note_generation(struct unified *unified, struct run *run, const struct title *title)
{
	if (!title->generation)
		return;
	if (title->generation == GENERATION_OLD && unified->generation != GENERATION_OLD)
		end_shenandoah_cycle(unified, run);
	unified->generation = title->generation;
}

static void end_pause(struct unified *unified, struct run *run, const struct title *title,
		      int64_t id, struct stamp end, bool skipped)
{
	struct stamp start = stamp_minus(end, title->ns);
	bool cuts_cycle = title->kind == GC_FULL && run->in_cycle &&
			  traits_of(&run->jvm)->has_concurrent_mode_failure &&
			  !begins(title->cause, "System") && !begins(title->cause, "Heap ");

	/* Without gc,start lines, only a skipped GC id shows the enclosing young pause. */
	if (title->kind == GC_FULL && !unified->full_ended &&
	    (unified->nested || (skipped && !unified->has_start_lines && may_nest(run)))) {
		if (!unified->nested)
			gc_record_init(&unified->full, GC_FULL);
		apply_title(&unified->full, title, id, start);
		unified->full.gc.concurrent_mode_failure = cuts_cycle;
		unified->nested = unified->full_ended = true;
		return;
	}
	if (unified->full_ended ? id >= unified->full.id || title->kind != GC_YOUNG
				: unified->nested || (unified->open && id != unified->pause.id))
		abandon(unified, run);
	apply_title(&unified->pause, title, id, start);
	unified->pause.gc.concurrent_mode_failure = cuts_cycle;
	unified->has_thresholds |= known(unified->pause.gc.threshold);
	/* Serial prints no generations for a collection that it refuses. */
	if (title->kind == GC_YOUNG && log_traits_of(&run->jvm)->merges_sizes &&
	    run->jvm.jdk > 12 && unified->open && !known(unified->pause.young.after) &&
	    title->heap.before == title->heap.after && !unified->pause.gc.outcome)
		unified->pause.gc.outcome = OUTCOME_REFUSED;
	note_phase(run, title->name, unified->pause.stamp);
	if (title->kind == GC_PAUSE && traits_of(&run->jvm)->compacts_concurrently)
		unified->pause.gc.generation = unified->generation;
	if (log_traits_of(&run->jvm)->has_phases_only && !*unified->pause.gc.cause &&
	    title->kind == GC_FULL)
		TEXT_COPY(unified->pause.gc.cause, unified->trigger);
	/* This pause's time includes that of the one inside it, which was sent. */
	if (title->kind == GC_PAUSE && !unified->open && unified->has_start_lines &&
	    !log_traits_of(&run->jvm)->has_flat_pauses &&
	    stamp_since(run->latest, start) > MILLISECOND && run->last.id >= id) {
		unified->pause.gc.pause_ns = known_excess(title->ns, run->last.gc.pause_ns);
		unified->pause.stamp = run->latest;
	}
	if (unified->full_ended)
		send_both(unified, run);
	else
		run_collection(run, &unified->pause);
	clear(unified);
	if (title->kind == GC_FULL || begins(title->name, "Degenerated"))
		log_stalls_end(&unified->stalls, run, end);
}

static void read_pause(struct unified *unified, struct run *run, struct decorated line, int64_t id,
		       bool skipped)
{
	struct title title;

	read_title(&title, run, line.message);
	run_begin(run);
	note_generation(unified, run, &title);
	if (!title.has_result) {
		start_pause(unified, run, &title, id, stamp_of(run, line));
	} else if (known(title.ns) && (title.kind == GC_PAUSE || known(title.heap.after))) {
		end_pause(unified, run, &title, id, stamp_of(run, line), skipped);
	} else {
		unified->open = true;
		abandon(unified, run);
	}
}

/* The table of the whole heap has six columns, the fifth of them "High". */
static bool read_zgc_use(struct unified *unified, const char *at)
{
	at = skip_spaces(at);
	if (!take(&at, "Used: "))
		return false;
	for (int column = 1; column < 5; column++)
		at = text_after(at, "%)");
	at = skip_spaces(at);
	if (is_digit(*at))
		unified->high = max64(unified->high, known_product(take_count(&at), MB));
	return true;
}

static void read_zgc_cycle(struct unified *unified, struct run *run, struct decorated line,
			   int64_t id)
{
	struct title title;
	struct gc_record cycle;

	read_title(&title, run, line.message);
	run->jvm.collector = COLLECTOR_ZGC;
	if (!title.has_result)
		run_begin_cycle(run, stamp_of(run, line));
	if (!known(title.heap.after))
		return;
	gc_record_init(&cycle, GC_CYCLE);
	cycle.id = id;
	cycle.stamp = stamp_of(run, line);
	cycle.heap = title.heap;
	cycle.gc.duration_ns = title.ns;
	cycle.gc.peak = unified->high;
	unified->high = UNKNOWN;
	cycle.gc.generation = begins(line.message, "Minor") ? GENERATION_YOUNG : GENERATION_BOTH;
	TEXT_COPY(cycle.gc.cause, title.cause);
	run_end_cycle(run, &cycle);
}

static void read_concurrent(struct unified *unified, struct run *run, struct decorated line,
			    int64_t id)
{
	struct gc_record *cycle = &unified->cycle;
	bool by_phases = log_traits_of(&run->jvm)->has_phases_only;
	struct title title;

	if (!by_phases && !begins(line.message, "Sweep"))
		return;
	read_title(&title, run, line.message);
	if (!known(title.ns) || begins(title.name, "uncommit"))
		return;
	note_generation(unified, run, &title);
	cycle->stamp = stamp_of(run, line);
	if (!known(cycle->id) && by_phases)
		run_begin_cycle(run, stamp_minus(cycle->stamp, title.ns));
	cycle->id = id;
	if (by_phases)
		cycle->gc.generation = unified->generation;
	if (known(title.heap.after)) {
		if (by_phases)
			cycle->gc.peak = max64(cycle->gc.peak, title.heap.before);
		title.heap.before = known_or(cycle->heap.before, title.heap.before);
		cycle->heap = title.heap;
	}
	if (!by_phases) {
		if (run->in_cycle && !unified->nested)
			run_end_cycle(run, cycle);
		gc_record_init(cycle, GC_CYCLE);
	}
}

static bool read_sizes(struct gc_record *record, struct run *run, const char *at)
{
	for (size_t i = 0; i < COUNT(generations); i++) {
		if (!take(&at, generations[i].name))
			continue;

		struct change *change = (void *)((char *)record + generations[i].offset);

		if (!take_change(&at, change))
			return true;
		if (generations[i].collector)
			run->jvm.collector = generations[i].collector;
		if (known(change->capacity_before))
			run_hint_jdk(run, 17);
		if (take(&at, " Eden: ") && take_change(&at, &record->eden) && take(&at, " From: "))
			take_change(&at, &record->survivor);
		return true;
	}
	for (int i = 0; i < REGION_KINDS; i++) {
		if (!take(&at, region_names[i]))
			continue;
		record->regions_before[i] = plausible(take_count(&at));
		record->regions_after[i] = take(&at, "->") ? plausible(take_count(&at)) : UNKNOWN;
		if (i == EDEN_REGIONS)
			record->eden_target = take(&at, "(") ? plausible(take_count(&at)) : UNKNOWN;
		run->jvm.collector = COLLECTOR_G1;
		return true;
	}
	return false;
}

/* Returns whether a lower GC id has yet to appear. CMS's thread may take an id at any time. */
static bool note_id(struct unified *unified, struct run *run, int64_t id)
{
	int64_t missing = id - unified->newest_id - 1;

	if (missing < 0)
		return false;
	end_shenandoah_cycle(unified, run);
	if (known(unified->newest_id) && missing >= MISSING_IDS) {
		unified->open = false;
		abandon(unified, run);
		run_lose(run, missing);
	}
	unified->newest_id = id;
	return missing > 0;
}

bool unified_take_trigger(struct unified *unified, struct run *run, const char *message)
{
	if (begins(message, "Cancelling GC: Upgrade To Full")) {
		TEXT_COPY(unified->trigger, text_after(message, ":"));
		return true;
	}
	if (!begins(message, "Trigger: ") && !begins(message, "Trigger ("))
		return false;
	if (text_ends(message, "already pending"))
		return true;

	const char *requested = text_after(message, "GC request");

	end_shenandoah_cycle(unified, run);
	if (!take_parenthesized(&requested, unified->trigger, sizeof(unified->trigger)))
		TEXT_COPY(unified->trigger, text_after(message, ": Handle"));
	return true;
}

/* Whether it has the sizes and the time that end a collection's last line. */
static bool ends_collection(const char *message)
{
	const char *at = strstr(message, "M->");

	if (!at)
		return strstr(message, " Collection (") && strstr(message, "%)->");
	at = text_after(at, ")");
	return known(take_duration(&at));
}

/* Counts a collection's unreadable last line. If its first was read, abandon() will count it. */
static void note_unreadable(const struct unified *unified, struct run *run, const char *message)
{
	if (!unified->open && ends_collection(message))
		run_lose(run, 1);
}

void unified_take_numbered(struct unified *unified, struct run *run, struct decorated line,
			   int64_t id)
{
	bool skipped = note_id(unified, run, id);
	const char **at = &line.message;

	log_stalls_note_collector(&unified->stalls, run, line);
	/* Generational ZGC marks the phases of a minor cycle with y, and a major one's with Y or O.
	 */
	if (**at && strchr("YyO", **at) && begins(*at + 1, ": ")) {
		unified->generation = **at == 'y' ? GENERATION_YOUNG : GENERATION_BOTH;
		*at += 3;
	}
	if (take(at, "Pause ")) {
		read_pause(unified, run, line, id, skipped);
	} else if (take(at, "Concurrent ") || begins(*at, "Coalescing and filling")) {
		read_concurrent(unified, run, line, id);
	} else if (begins(*at, "Garbage Collection (") || begins(*at, "Major Collection (") ||
		   begins(*at, "Minor Collection (")) {
		if (**at == 'M')
			run_hint_jdk(run, 21);
		read_zgc_cycle(unified, run, line, id);
	} else if (begins(*at, "To-space exhausted") || begins(*at, "Promotion failed")) {
		unified->pause.gc.outcome = OUTCOME_FAILED;
		run->layout.has_failure_lines = true;
	} else if (**at == ' ') {
		if (!log_stalls_take_pacing(&unified->cycle.gc, run, *at) &&
		    !(traits_of(&run->jvm)->compacts_concurrently && read_zgc_use(unified, *at)))
			details_take(run, &unified->pause, skip_spaces(*at));
	} else if (!read_sizes(&unified->pause, run, *at) &&
		   !details_take(run, &unified->pause, *at) &&
		   !unified_take_trigger(unified, run, *at)) {
		note_unreadable(unified, run, *at);
	}
}

bool unified_take(struct unified *unified, struct run *run, struct decorated line)
{
	const char *message = line.message;

	if (take(&line.message, "GC(")) {
		int64_t id = plausible(take_count(&line.message));

		if (known(id) && take(&line.message, ") ")) {
			run_hint_jdk(run, 11);
			unified_take_numbered(unified, run, line, id);
		} else {
			note_unreadable(unified, run, message);
		}
	} else if (*message == 'P' && !strcmp(message, "Promotion failed")) {
		unified->pause.gc.outcome = OUTCOME_FAILED;
	} else if (details_is_safepoint(message) && (*line.decorators || run->likely_jdk > 8)) {
		details_take_safepoint(run, stamp_of(run, line), message);
	} else if (take(&message, "Entering safepoint region: ")) {
		TEXT_COPY(run->operation, message);
	} else if (log_stalls_take(&unified->stalls, run, line) ||
		   log_stalls_take_pacing(&unified->cycle.gc, run, message)) {
		return true;
	} else if (run->likely_jdk != 8 && decorators_find_id(message)) {
		note_unreadable(unified, run, message);
	} else {
		return unified_take_trigger(unified, run, message);
	}
	return true;
}
