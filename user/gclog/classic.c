// SPDX-License-Identifier: MIT
#include "user/gclog/classic.h"

#include "user/util/text.h"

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
	{ "Class Histogram", SECTION_LINES },
	{ "Heap Dump", SECTION_LINES },
	{ "marking phase", SECTION_LINES },
	{ "compaction phase", SECTION_LINES },
};

static void clear(struct classic *classic)
{
	gc_record_init(&classic->record, GC_YOUNG);
	classic->depth = 0;
	classic->closed = classic->has_young = classic->has_old = false;
	classic->details = (struct details){ 0 };
	classic->young_ns = UNKNOWN;
	classic->scavenge_ns = 0;
}

void classic_init(struct classic *classic)
{
	classic->in_dump = false;
	clear(classic);
}

static void make_pause(struct collection *gc, const char *phase)
{
	gc->kind = GC_PAUSE;
	TEXT_COPY(gc->phase, phase);
}

/* Serial and CMS print a young collection and the full one that it led to as one record. */
static void send_both(struct classic *classic, struct run *run)
{
	struct gc_record *full = &classic->record, young = *full;

	young.gc.kind = GC_YOUNG;
	young.gc.pause_ns = min64(classic->young_ns, full->gc.pause_ns);
	young.gc.concurrent_mode_failure = false;
	young.gc.old_largest_free = UNKNOWN;
	young.heap = young.metaspace = unknown_change;
	young.dump_after = young.dump_before;
	young.dump_after.survivor = UNKNOWN;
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

static void send(struct classic *classic, struct run *run)
{
	struct gc_record *record = &classic->record;
	struct collection *gc = &record->gc;

	run_suspect_jdk(run, 8);
	if (!known(gc->pause_ns) || (gc->kind != GC_PAUSE && !known(record->heap.after)) ||
	    (classic->has_young && !known(record->young.after)) ||
	    (classic->has_old && !known(record->old.after))) {
		run_lose(run, 1);
	} else if (classic->has_young && classic->has_old &&
		   run->jvm.collector != COLLECTOR_PARALLEL) {
		send_both(classic, run);
	} else {
		/* An object that young may not hold has old collected alone, under the same
		 * heading. */
		if (gc->kind == GC_YOUNG && classic->has_old && !classic->has_young)
			gc->kind = GC_FULL;
		if (gc->kind == GC_PAUSE) {
			gc->pause_ns = known_excess(gc->pause_ns, classic->scavenge_ns);
			record->stamp = stamp_plus(record->stamp, classic->scavenge_ns);
		}
		run_collection(run, record);
		if (!strcmp(gc->phase, "Initial Mark"))
			run_begin_cycle(run, record->stamp);
	}
	clear(classic);
}

void classic_flush(struct classic *classic, struct run *run)
{
	if (classic->closed) {
		send(classic, run);
	} else if (classic->depth) {
		run_suspect_jdk(run, 8);
		run_lose(run, 1);
		clear(classic);
	}
}

static void push(struct classic *classic, enum section section)
{
	if (classic->depth < CLASSIC_MAX_DEPTH)
		classic->sections[classic->depth++] = section;
}

static const char *open_record(struct classic *classic, struct run *run, const char *at, bool full)
{
	struct gc_record *record = &classic->record;
	struct collection *gc = &record->gc;

	if (!full && classic->depth == 1 && !strcmp(gc->phase, "Remark") && !classic->scavenge_ns &&
	    !classic->has_young && run->jvm.collector == COLLECTOR_CMS) {
		push(classic, SECTION_SCAVENGE);
		return at;
	}
	classic_flush(classic, run);
	push(classic, SECTION_RECORD);
	record->stamp = classic->stamp;
	gc->kind = full ? GC_FULL : GC_YOUNG;
	if (take(&at, " remark"))
		make_pause(gc, "Remark");
	else if (take(&at, " cleanup"))
		make_pause(gc, "Cleanup");
	if (gc->kind == GC_PAUSE || take(&at, " pause"))
		run->jvm.collector = COLLECTOR_G1;
	at = skip_spaces(at);
	if (!begins(at, "(young)") && !begins(at, "(mixed)") && !begins(at, "(partial)"))
		take_remark(&at, gc->cause, sizeof(gc->cause));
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
	change->capacity = known_product(count_behind(at, "("), KB);
}

static const char *open_section(struct classic *classic, struct run *run, const char *at)
{
	struct gc_record *record = &classic->record;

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
		classic->has_young |= names[i].section == SECTION_YOUNG;
		classic->has_old |= names[i].section == SECTION_OLD;
		if (names[i].section == SECTION_MARK) {
			make_pause(&record->gc,
				   strstr(names[i].name, "remark") ? "Remark" : "Initial Mark");
			read_occupancy(&record->old, behind(at, ":"));
			read_occupancy(&record->heap, behind(at, "]"));
			record->heap.grain = KB;
		}
		push(classic, names[i].section);
		return at;
	}
	if (begins(at, "YG occupancy"))
		make_pause(&record->gc, "Remark");
	/* What follows a stamp is the JVM's, and will be closed whatever lines come between. */
	push(classic, stamp_is_known(classic->stamp) ? SECTION_LINES : SECTION_OTHER);
	return at;
}

static void end_cycle(const struct classic *classic, struct run *run)
{
	struct gc_record cycle;

	gc_record_init(&cycle, GC_CYCLE);
	cycle.stamp = run_dated(run, classic->stamp);
	run_end_cycle(run, &cycle);
}

static const char *skip_section(const char *at)
{
	at += strcspn(at, "]");
	return *at ? at + 1 : at;
}

/* What follows "[GC" tells a record from one of G1's phases, and from an application's words. */
static bool opens_record(const char *at)
{
	at = skip_spaces(at);
	return !*at || is_digit(*at) || strchr("([-", *at) || begins(at, "pause") ||
	       begins(at, "remark") || begins(at, "cleanup") || begins(at, "Before GC") ||
	       begins(at, "TLAB");
}

bool classic_has_record(const char *line)
{
	for (const char *at = line; (at = strchr(at, '[')); at++)
		if (begins(at, "[Full GC") || (begins(at, "[GC") && opens_record(at + 3)))
			return true;
	return false;
}

static const char *open_bracket(struct classic *classic, struct run *run, const char *at)
{
	if (begins(at, "Times:") || begins(at, "GC concurrent-"))
		return skip_section(at);
	if (take(&at, "CMS-concurrent-")) {
		run->jvm.collector = COLLECTOR_CMS;
		run_begin(run);
		run_suspect_jdk(run, 8);
		if (classic->closed)
			send(classic, run);
		/* A full collection that has taken over ends the cycle itself. */
		if (begins(at, "sweep:") && !classic->has_old)
			end_cycle(classic, run);
		return skip_section(at);
	}
	if (take(&at, "Full GC"))
		return open_record(classic, run, at, true);
	if (take(&at, "GC") && opens_record(at))
		return open_record(classic, run, at, false);
	if (classic->depth)
		return open_section(classic, run, at);
	/* A part of a record whose start made no sense. */
	for (size_t i = 0; names[i].section == SECTION_YOUNG && !run->lost; i++)
		if (begins(at, names[i].name) && strstr(at, "K->"))
			run_lose(run, 1);
	return at;
}

/* -XX:+CMSScavengeBeforeRemark */
static void send_scavenge(struct classic *classic, struct run *run)
{
	struct gc_record young = classic->record;
	struct collection *gc = &classic->record.gc;

	young.gc.kind = GC_YOUNG;
	young.gc.phase[0] = '\0';
	if (known(young.heap.after) && known(young.gc.pause_ns))
		run_collection(run, &young);
	else
		run_lose(run, 1);
	classic->scavenge_ns = known_or(young.gc.pause_ns, 0);
	classic->has_young = classic->has_old = false;
	gc_record_init(&classic->record, GC_PAUSE);
	classic->record.stamp = young.stamp;
	TEXT_COPY(gc->cause, young.gc.cause);
	make_pause(gc, "Remark");
}

static void close_section(struct classic *classic, struct run *run, int64_t ns)
{
	struct gc_record *record = &classic->record;
	enum section section = classic->sections[--classic->depth];

	if (section == SECTION_YOUNG)
		classic->young_ns = ns;
	if (section == SECTION_RECORD || section == SECTION_SCAVENGE) {
		record->gc.pause_ns = ns;
		record->stamp.time_ns =
			known_or(record->stamp.time_ns, known_excess(run->line.time_ns, ns));
	}
	if (section == SECTION_SCAVENGE)
		send_scavenge(classic, run);
	if (classic->depth)
		return;
	classic->closed = true;
	/* G1's sizes come some lines later. */
	if (!classic->in_dump &&
	    (run->jvm.collector != COLLECTOR_G1 || record->gc.kind == GC_PAUSE ||
	     (gc_copies_young(&record->gc) && known(record->heap.after))))
		send(classic, run);
}

static struct change *change_of(struct classic *classic)
{
	switch (classic->sections[classic->depth - 1]) {
	case SECTION_RECORD:
	case SECTION_SCAVENGE:
		return &classic->record.heap;
	case SECTION_YOUNG:
		return &classic->record.young;
	case SECTION_OLD:
		return &classic->record.old;
	case SECTION_METASPACE:
		return &classic->record.metaspace;
	default:
		return NULL;
	}
}

static const char *read_number(struct classic *classic, struct run *run, const char *start)
{
	const char *at = start, *end = number_end(start);
	struct change ignored;

	if (*end == '-' || *end == ':') {
		take_stamp(&at, &classic->stamp);
	} else if (classic->depth && begins(end, " secs]")) {
		close_section(classic, run, take_duration(&at));
		return end + strlen(" secs]");
	} else if (classic->depth) {
		struct change *change = change_of(classic);

		/* JDK 7 names neither of CMS's pauses in a log without details. */
		if (!take_change(&at, change ? change : &ignored) &&
		    change == &classic->record.heap && classic->record.gc.kind == GC_YOUNG &&
		    !classic->has_young && begins(end, "K(") && !strstr(end, "->"))
			make_pause(&classic->record.gc, "Initial Mark or Remark");
	}
	return at > start ? at : end;
}

static void read_remark(struct collection *gc, const char *at)
{
	if (begins(at, "(promotion failed") || begins(at, "(to-space "))
		gc->outcome = OUTCOME_FAILED;
	if (begins(at, "(concurrent mode failure"))
		gc->concurrent_mode_failure = true;
	else if (begins(at, "(mixed)") || begins(at, "(partial)"))
		gc->kind = GC_MIXED;
}

static void scan(struct classic *classic, struct run *run, const char *line)
{
	classic->stamp = UNKNOWN_STAMP;
	for (const char *at = line; *at;) {
		if (is_digit(*at)) {
			at = read_number(classic, run, at);
		} else if (*at == '[') {
			at = open_bracket(classic, run, at + 1);
		} else if (*at == 'T' && details_is_safepoint(at)) {
			if (classic->closed)
				send(classic, run);
			run_suspect_jdk(run, 8);
			details_take_safepoint(run, run_dated(run, classic->stamp), at);
			break;
		} else if (!classic->depth || *at == ' ' || *at >= 'a') {
			at++;
		} else {
			enum section section = classic->sections[classic->depth - 1];

			if (*at == '(')
				read_remark(&classic->record.gc, at);
			else if (section == SECTION_RECORD && has_shape(at, "-- 9"))
				classic->record.gc.outcome =
					OUTCOME_FAILED; /* G1, without details */
			else if (*at == 'A' && begins(at, "After GC:"))
				details_take(&classic->details, run, &classic->record, at);
			else if (*at == ']' && section != SECTION_RECORD &&
				 section != SECTION_SCAVENGE &&
				 (section <= SECTION_OTHER || (at > line && at[-1] == ')')))
				close_section(classic, run, UNKNOWN);
			at++;
		}
	}
	/* A bracket that the application left open must not take the record's end. */
	while (classic->depth && classic->sections[classic->depth - 1] == SECTION_OTHER &&
	       !strstr(line, "concurrent-"))
		classic->depth--;
}

static void read_g1_sizes(struct classic *classic, struct run *run, const char *line)
{
	struct gc_record *record = &classic->record;
	const char *const words[] = { "Eden:", "Survivors:", "Heap:", "Metaspace:" };
	struct change *const changes[] = { &record->eden, &record->survivor, &record->heap,
					   &record->metaspace };

	run->jvm.collector = COLLECTOR_G1;
	for (size_t i = 0; i < COUNT(words); i++) {
		const char *at = behind(line, words[i]);

		take_change(&at, changes[i]);
	}
	if (!classic->in_dump)
		send(classic, run);
}

void classic_take(struct classic *classic, struct run *run, const char *line)
{
	const char *text = skip_spaces(line);

	/* syslog may drop the indentation. */
	if (classic->closed && *text == '[' && (text - line >= 3 || begins(text, "[Eden:"))) {
		if (begins(text, "[Eden:"))
			read_g1_sizes(classic, run, text);
		return;
	}
	if (begins(text, "{Heap before GC") || begins(text, "Heap before GC")) {
		if (classic->closed)
			send(classic, run);
		classic->in_dump = true;
	} else if (*text == '}' && classic->in_dump) {
		classic->in_dump = false;
		if (classic->closed)
			send(classic, run);
	} else if (is_digit(*text) ||
		   !details_take(&classic->details, run, &classic->record, text)) {
		if (classic->depth || strchr(text, '[') ||
		    (strchr(text, 'T') && strstr(text, "Total time")))
			scan(classic, run, text);
	}
}
