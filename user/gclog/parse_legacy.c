// SPDX-License-Identifier: MIT
#include "user/gclog/parse_legacy.h"

static const struct {
	const char *name;
	enum section section;
	enum collector collector;
	int jdk;
} names[] = {
	{ "ParNew", SECTION_YOUNG, COLLECTOR_CMS },
	{ "PSYoungGen", SECTION_YOUNG, COLLECTOR_PARALLEL },
	{ "DefNew", SECTION_YOUNG, COLLECTOR_SERIAL },
	{ "Metaspace", SECTION_METASPACE },
	{ "CMS Perm", SECTION_METASPACE, COLLECTOR_CMS, 7 },
	{ "PSPermGen", SECTION_METASPACE, COLLECTOR_PARALLEL, 7 },
	{ "Perm ", SECTION_METASPACE, COLLECTOR_UNKNOWN, 7 },
	{ "CMS", SECTION_OLD, COLLECTOR_CMS },
	{ "Tenured", SECTION_OLD, COLLECTOR_SERIAL },
	{ "ParOldGen", SECTION_OLD, COLLECTOR_PARALLEL },
	{ "PSOldGen", SECTION_OLD, COLLECTOR_PARALLEL },
	{ "1 CMS-initial-mark", SECTION_MARK, COLLECTOR_CMS },
	{ "1 CMS-remark", SECTION_MARK, COLLECTOR_CMS },
	{ "Class Histogram", SECTION_MULTILINE },
	{ "Heap Dump", SECTION_MULTILINE },
	{ "marking phase", SECTION_MULTILINE },
	{ "compaction phase", SECTION_MULTILINE },
};

static void clear(struct legacy *legacy)
{
	gc_record_init(&legacy->record, GC_YOUNG);
	legacy->depth = 0;
	legacy->closed = legacy->has_young = legacy->has_old = false;
	legacy->young_ns = UNKNOWN;
	legacy->scavenge_ns = 0;
}

void legacy_init(struct legacy *legacy)
{
	legacy->in_heap_at_gc = false;
	clear(legacy);
}

static void make_pause(struct collection *gc, const char *phase)
{
	gc->kind = GC_PAUSE;
	TEXT_COPY(gc->phase, phase);
}

/* Serial and CMS print a young collection and the full one that it led to as one record. */
static void send_both(struct legacy *legacy, struct run *run)
{
	struct gc_record *full = &legacy->record, young = *full;

	young.gc.kind = GC_YOUNG;
	young.gc.pause_ns = min64(legacy->young_ns, full->gc.pause_ns);
	young.gc.concurrent_mode_failure = false;
	young.gc.old_largest_free = UNKNOWN;
	young.heap = young.metaspace = unknown_change;
	young.heap_after = young.heap_before;
	young.heap_after.survivor = UNKNOWN;
	young.old.before = known_excess(full->heap.before, full->young.before);
	young.old.after = full->old.before;
	if (!young.gc.outcome && young.young.before == young.young.after &&
	    !known(young.gc.threshold)) {
		young.gc.outcome = OUTCOME_REFUSED;
		young.old.before = young.old.after;
	}
	run_collection(run, &young);

	full->gc.kind = GC_FULL;
	full->gc.outcome = OUTCOME_NONE;
	full->gc.follows = true;
	full->gc.pause_ns -= known_or(young.gc.pause_ns, 0);
	full->gc.ages = (struct age_table){ 0 };
	full->gc.threshold = full->gc.desired_survivor = UNKNOWN;
	full->stamp = stamp_plus(full->stamp, known_or(young.gc.pause_ns, 0));
	full->young = unknown_change;
	full->young.before = young.young.after;
	run_collection(run, full);
}

/* Sends the record, if its last bracket has been read. */
static void send(struct legacy *legacy, struct run *run)
{
	struct gc_record *record = &legacy->record;
	struct collection *gc = &record->gc;

	if (!legacy->closed)
		return;
	run_hint_jdk(run, 8);
	if (!known(gc->pause_ns) || (gc->kind != GC_PAUSE && !known(record->heap.after)) ||
	    (legacy->has_young && !known(record->young.after)) ||
	    (legacy->has_old && !known(record->old.after))) {
		run_lose(run, 1);
	} else if (legacy->has_young && legacy->has_old && traits_of(&run->jvm)->has_defnew) {
		send_both(legacy, run);
	} else {
		/* "[GC" also heads a collection of old alone, for an object too big for young. */
		if (gc->kind == GC_YOUNG && legacy->has_old && !legacy->has_young)
			gc->kind = GC_FULL;
		if (gc->kind == GC_PAUSE) {
			gc->pause_ns = known_excess(gc->pause_ns, legacy->scavenge_ns);
			record->stamp = stamp_plus(record->stamp, legacy->scavenge_ns);
		}
		run_collection(run, record);
		if (!strcmp(gc->phase, "Initial Mark"))
			run_begin_cycle(run, record->stamp);
	}
	clear(legacy);
}

void legacy_flush(struct legacy *legacy, struct run *run)
{
	send(legacy, run);
	if (legacy->depth) {
		run_hint_jdk(run, 8);
		run_lose(run, 1);
		clear(legacy);
	}
}

static void push(struct legacy *legacy, enum section section)
{
	if (legacy->depth < LEGACY_MAX_DEPTH)
		legacy->sections[legacy->depth++] = section;
}

static const char *open_record(struct legacy *legacy, struct run *run, const char *at, bool full)
{
	struct gc_record *record = &legacy->record;
	struct collection *gc = &record->gc;

	if (!full && legacy->depth == 1 && !strcmp(gc->phase, "Remark") && !legacy->scavenge_ns &&
	    !legacy->has_young && run->jvm.collector == COLLECTOR_CMS) {
		push(legacy, SECTION_SCAVENGE);
		return at;
	}
	legacy_flush(legacy, run);
	push(legacy, SECTION_RECORD);
	record->stamp = legacy->stamp;
	gc->kind = full ? GC_FULL : GC_YOUNG;
	if (take(&at, " remark"))
		make_pause(gc, "Remark");
	else if (take(&at, " cleanup"))
		make_pause(gc, "Cleanup");
	if (gc->kind == GC_PAUSE || take(&at, " pause"))
		run->jvm.collector = COLLECTOR_G1;
	at = skip_spaces(at);
	if (!begins(at, "(young)") && !begins(at, "(mixed)") && !begins(at, "(partial)"))
		take_parenthesized(&at, gc->cause, sizeof(gc->cause));
	if (begins(gc->cause, "CMS Initial") || begins(gc->cause, "CMS Final")) {
		make_pause(gc, begins(gc->cause, "CMS Initial") ? "Initial Mark" : "Remark");
		run->jvm.collector = COLLECTOR_CMS;
	}
	at = skip_spaces(at);
	if (take(&at, "--"))
		gc->outcome = OUTCOME_FAILED;
	return at;
}

/* "12K(20K)", or "12 K (20 K)": a size that the pause does not change. */
static void read_occupancy(struct change *change, const char *at)
{
	change->before = change->after = known_product(take_count(&at), KB);
	change->capacity = known_product(count_after(at, "("), KB);
}

static const char *open_section(struct legacy *legacy, struct run *run, const char *at)
{
	struct gc_record *record = &legacy->record;

	for (size_t i = 0; i < COUNT(names); i++) {
		if (!take(&at, names[i].name))
			continue;
		/* Either old generation may go with either young one. */
		if (names[i].collector &&
		    (!run->jvm.collector || names[i].section != SECTION_YOUNG ||
		     names[i].collector == COLLECTOR_PARALLEL))
			run->jvm.collector = names[i].collector;
		if (names[i].jdk)
			run->jvm.jdk = known_or(run->jvm.jdk, names[i].jdk);
		legacy->has_young |= names[i].section == SECTION_YOUNG;
		legacy->has_old |= names[i].section == SECTION_OLD;
		if (names[i].section == SECTION_MARK) {
			make_pause(&record->gc,
				   strstr(names[i].name, "remark") ? "Remark" : "Initial Mark");
			read_occupancy(&record->old, text_after(at, ":"));
			read_occupancy(&record->heap, text_after(at, "]"));
			record->heap.grain = KB;
		}
		push(legacy, names[i].section);
		return at;
	}
	if (begins(at, "YG occupancy"))
		make_pause(&record->gc, "Remark");
	/* A bracket after a timestamp is the JVM's, so it will be closed, maybe lines later. */
	push(legacy, stamp_is_known(legacy->stamp) ? SECTION_MULTILINE : SECTION_OTHER);
	return at;
}

static void end_cycle(const struct legacy *legacy, struct run *run)
{
	struct gc_record cycle;

	gc_record_init(&cycle, GC_CYCLE);
	cycle.stamp = run_dated(run, legacy->stamp);
	run_end_cycle(run, &cycle);
}

/* What follows "[GC" tells a record from one of G1's phases, and from an application's words. */
static bool opens_record(const char *at)
{
	at = skip_spaces(at);
	return !*at || is_digit(*at) || strchr("([-", *at) || begins(at, "pause") ||
	       begins(at, "remark") || begins(at, "cleanup") || begins(at, "Before GC") ||
	       begins(at, "TLAB");
}

bool legacy_has_record(const char *line)
{
	for (const char *at = line; (at = strchr(at, '[')); at++)
		if (begins(at, "[Full GC") || (begins(at, "[GC") && opens_record(at + 3)))
			return true;
	return false;
}

static const char *open_bracket(struct legacy *legacy, struct run *run, const char *at)
{
	if (begins(at, "Times:") || begins(at, "GC concurrent-"))
		return skip_past(at, ']');
	if (take(&at, "CMS-concurrent-")) {
		run->jvm.collector = COLLECTOR_CMS;
		run_begin(run);
		run_hint_jdk(run, 8);
		send(legacy, run);
		/* A full collection that has taken over ends the cycle itself. */
		if (begins(at, "sweep:") && !legacy->has_old)
			end_cycle(legacy, run);
		return skip_past(at, ']');
	}
	if (take(&at, "Full GC"))
		return open_record(legacy, run, at, true);
	if (take(&at, "GC") && opens_record(at))
		return open_record(legacy, run, at, false);
	if (legacy->depth)
		return open_section(legacy, run, at);
	/* A young generation's sizes outside a record: the record's start was garbled. */
	for (size_t i = 0; names[i].section == SECTION_YOUNG && !run->lost; i++)
		if (begins(at, names[i].name) && strstr(at, "K->"))
			run_lose(run, 1);
	return at;
}

/* -XX:+CMSScavengeBeforeRemark */
static void send_scavenge(struct legacy *legacy, struct run *run)
{
	struct gc_record young = legacy->record;
	struct collection *gc = &legacy->record.gc;

	young.gc.kind = GC_YOUNG;
	young.gc.phase[0] = '\0';
	if (known(young.heap.after) && known(young.gc.pause_ns))
		run_collection(run, &young);
	else
		run_lose(run, 1);
	legacy->scavenge_ns = known_or(young.gc.pause_ns, 0);
	legacy->has_young = legacy->has_old = false;
	gc_record_init(&legacy->record, GC_PAUSE);
	legacy->record.stamp = young.stamp;
	TEXT_COPY(gc->cause, young.gc.cause);
	make_pause(gc, "Remark");
}

static void close_section(struct legacy *legacy, struct run *run, int64_t ns)
{
	struct gc_record *record = &legacy->record;
	enum section section = legacy->sections[--legacy->depth];

	if (section == SECTION_YOUNG)
		legacy->young_ns = ns;
	if (section == SECTION_RECORD || section == SECTION_SCAVENGE) {
		record->gc.pause_ns = ns;
		record->stamp.time_ns =
			known_or(record->stamp.time_ns, known_excess(run->line.time_ns, ns));
	}
	if (section == SECTION_SCAVENGE)
		send_scavenge(legacy, run);
	if (legacy->depth)
		return;
	legacy->closed = true;
	/* G1's sizes come some lines later. */
	if (!legacy->in_heap_at_gc &&
	    (!traits_of(&run->jvm)->shares_regions || record->gc.kind == GC_PAUSE ||
	     (gc_copies_young(&record->gc) && known(record->heap.after))))
		send(legacy, run);
}

/* Where the sizes of the innermost section go, or NULL. */
static struct change *change_of(struct legacy *legacy)
{
	struct gc_record *record = &legacy->record;
	struct change *const changes[SECTIONS] = {
		[SECTION_RECORD] = &record->heap,	  [SECTION_SCAVENGE] = &record->heap,
		[SECTION_YOUNG] = &record->young,	  [SECTION_OLD] = &record->old,
		[SECTION_METASPACE] = &record->metaspace,
	};

	return changes[legacy->sections[legacy->depth - 1]];
}

static const char *read_number(struct legacy *legacy, struct run *run, const char *start)
{
	const char *at = start, *end = number_end(start);
	struct change ignored;

	if (*end == '-' || *end == ':') {
		take_stamp(&at, &legacy->stamp);
	} else if (legacy->depth && begins(end, " secs]")) {
		close_section(legacy, run, take_duration(&at));
		return end + strlen(" secs]");
	} else if (legacy->depth) {
		struct change *change = change_of(legacy);

		/* JDK 7 names neither of CMS's pauses in a log without details. */
		if (!take_change(&at, change ? change : &ignored) &&
		    change == &legacy->record.heap && legacy->record.gc.kind == GC_YOUNG &&
		    !legacy->has_young && begins(end, "K(") && !strstr(end, "->"))
			make_pause(&legacy->record.gc, "Initial Mark or Remark");
	}
	return at > start ? at : end;
}

static void read_annotation(struct collection *gc, const char *at)
{
	if (begins(at, "(promotion failed") || begins(at, "(to-space "))
		gc->outcome = OUTCOME_FAILED;
	if (begins(at, "(concurrent mode failure"))
		gc->concurrent_mode_failure = true;
	else if (begins(at, "(mixed)") || begins(at, "(partial)"))
		gc->kind = GC_MIXED;
}

/* Most of a line is spaces and lower case, which start nothing that scan() looks for. */
static const char *skip_words(const char *at)
{
	while (*at >= 'a' || *at == ' ')
		at++;
	return at;
}

static void scan(struct legacy *legacy, struct run *run, const char *line)
{
	legacy->stamp = UNKNOWN_STAMP;
	for (const char *at = line; *(at = skip_words(at));) {
		if (is_digit(*at)) {
			at = read_number(legacy, run, at);
		} else if (*at == '[') {
			at = open_bracket(legacy, run, at + 1);
		} else if (*at == 'T' && details_is_safepoint(at)) {
			send(legacy, run);
			run_hint_jdk(run, 8);
			details_take_safepoint(run, run_dated(run, legacy->stamp), at);
			break;
		} else if (!legacy->depth) {
			at++;
		} else {
			enum section section = legacy->sections[legacy->depth - 1];

			if (*at == '(')
				read_annotation(&legacy->record.gc, at);
			else if (section == SECTION_RECORD && has_shape(at, "-- 9")) /* terse G1 */
				legacy->record.gc.outcome = OUTCOME_FAILED;
			else if (begins(at, "After GC:"))
				details_take(run, &legacy->record, at);
			else if (*at == ']' && section != SECTION_RECORD &&
				 section != SECTION_SCAVENGE &&
				 (section == SECTION_MULTILINE || section == SECTION_OTHER ||
				  (at > line && at[-1] == ')')))
				close_section(legacy, run, UNKNOWN);
			at++;
		}
	}
	/* A bracket that the application left open must not be matched with the record's last. */
	while (legacy->depth && legacy->sections[legacy->depth - 1] == SECTION_OTHER &&
	       !strstr(line, "concurrent-"))
		legacy->depth--;
}

static void read_g1_sizes(struct legacy *legacy, struct run *run, const char *line)
{
	struct gc_record *record = &legacy->record;
	const char *const words[] = { "Eden:", "Survivors:", "Heap:", "Metaspace:" };
	struct change *const changes[] = { &record->eden, &record->survivor, &record->heap,
					   &record->metaspace };

	run->jvm.collector = COLLECTOR_G1;
	for (size_t i = 0; i < COUNT(words); i++) {
		const char *at = text_after(line, words[i]);

		take_change(&at, changes[i]);
	}
	if (!legacy->in_heap_at_gc)
		send(legacy, run);
}

void legacy_take(struct legacy *legacy, struct run *run, const char *line)
{
	const char *text = skip_spaces(line);

	/* syslog may drop the indentation. */
	if (legacy->closed && *text == '[' && (text - line >= 3 || begins(text, "[Eden:"))) {
		if (begins(text, "[Eden:"))
			read_g1_sizes(legacy, run, text);
		return;
	}
	if (begins(text, "{Heap before GC") || begins(text, "Heap before GC")) {
		send(legacy, run);
		legacy->in_heap_at_gc = true;
	} else if (*text == '}' && legacy->in_heap_at_gc) {
		legacy->in_heap_at_gc = false;
		send(legacy, run);
	} else if (is_digit(*text) || !details_take(run, &legacy->record, text)) {
		if (legacy->depth || strchr(text, '[') ||
		    (strchr(text, 'T') && strstr(text, "Total time")))
			scan(legacy, run, text);
	}
}
