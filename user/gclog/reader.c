// SPDX-License-Identifier: MIT
#include "user/gclog/reader.h"

#include <stdlib.h>

#include "user/gclog/line_splitter.h"
#include "user/gclog/parse_header.h"
#include "user/gclog/parse_legacy.h"
#include "user/gclog/parse_shenandoah8.h"
#include "user/gclog/sender_filter.h"

#define QUOTED_COLUMNS 160

struct gclog {
	struct run run;
	struct legacy legacy;
	struct unified unified;
	struct shenandoah shenandoah;
	struct senders senders;
	char name[256];
	struct fault if_empty; /* the first problem, reported if no collection can be read */
	struct lines lines;
};

static void init_parsers(struct gclog *log)
{
	legacy_init(&log->legacy);
	unified_init(&log->unified);
	shenandoah_init(&log->shenandoah);
}

static void flush_parsers(struct gclog *log)
{
	legacy_flush(&log->legacy, &log->run);
	shenandoah_flush(&log->shenandoah, &log->run);
	unified_flush(&log->unified, &log->run);
}

static void end_run(struct gclog *log)
{
	flush_parsers(log);
	run_end(&log->run);
	init_parsers(log);
}

static bool mentions_collection(const char *text)
{
	return decorators_find_id(text) || legacy_has_record(text) || shenandoah_find(text);
}

static void note_first_mention(struct gclog *log, const char *text)
{
	char quoted[QUOTED_COLUMNS + 1];

	if (log->run.has_collections || *log->if_empty.text || !mentions_collection(text))
		return;
	text_inert(quoted, sizeof(quoted), text, QUOTED_COLUMNS);
	fault_write(&log->if_empty,
		    "no collection could be read from %s: line %lld is not understood, or its "
		    "record is incomplete: %s",
		    log->name, (long long)log->lines.number, quoted);
	log->run.recognized = true;
}

/* Returns false for a line of a container or process that is not being read. */
static bool follow_sender(struct gclog *log, const char *sender, const char *text,
			  const char *message)
{
	if (!senders_is_current(&log->senders, sender)) {
		enum sender_choice choice =
			senders_choose(&log->senders, sender,
				       header_is_opening(message) || mentions_collection(text));

		if (choice == SENDER_SKIP)
			return false;
		if (choice == SENDER_NEXT)
			end_run(log);
	}
	log->run.sender = senders_current_name(&log->senders);
	return true;
}

static bool take_header(struct gclog *log, struct decorated line)
{
	struct run *run = &log->run;

	if (*line.message < 'A' || *line.message > 'Z')
		return false;
	if (header_opens_run(run, line.message))
		end_run(log);
	if (!header_take(run, line.message))
		return false;
	run->origin_ns = known_or(run->origin_ns, run_dated(run, decorators_stamp(line)).time_ns);
	return true;
}

static void take_legacy(struct gclog *log, const char *text)
{
	struct run *run = &log->run;

	if (!run->jvm.collector || log_traits_of(&run->jvm)->has_phases_only)
		text = shenandoah_take(&log->shenandoah, &log->unified, run, text);
	if (!log_traits_of(&run->jvm)->has_phases_only ||
	    !unified_take_trigger(&log->unified, run, skip_spaces(text)))
		legacy_take(&log->legacy, run, text);
}

static void take_line(void *context, const char *text, const struct prefix *prefix)
{
	struct gclog *log = context;
	struct run *run = &log->run;
	struct decorated line = decorators_split(text);

	/* Lines that name no sender are read in the first pass only. */
	if (*prefix->sender ? !follow_sender(log, prefix->sender, text, line.message)
			    : log->senders.pass > 0)
		return;
	run->line = (struct stamp){ prefix->time_ns, UNKNOWN };
	note_first_mention(log, text);
	if (unified_take(&log->unified, run, line))
		return;
	if (has_shape(text, "9999-99-99 99:99:99 GC log file created"))
		run->rotated = true;
	else if (!take_header(log, line))
		take_legacy(log, text);
}

struct gclog *gclog_create(struct sink sink)
{
	struct gclog *log = calloc(1, sizeof(*log));

	if (log) {
		log->lines.take = take_line;
		log->lines.context = log;
		log->run.sink = sink;
		log->run.sender = "";
		log->run.line = UNKNOWN_STAMP;
		run_init(&log->run);
		init_parsers(log);
	}
	return log;
}

void gclog_begin_file(struct gclog *log, const char *name, bool is_pipe)
{
	TEXT_COPY(log->name, name);
	log->senders.read_once = is_pipe;
}

int gclog_feed(struct gclog *log, const char *bytes, size_t size, struct fault *fault)
{
	char one[SENDER_BYTES], other[SENDER_BYTES];

	lines_feed(&log->lines, bytes, size);
	if (!log->senders.read_once)
		return 0;
	run_release(&log->run);
	if (!log->senders.left_out)
		return 0;
	text_inert(one, sizeof(one), log->senders.left_out, QUOTED_COLUMNS);
	text_inert(other, sizeof(other), senders_current_name(&log->senders), QUOTED_COLUMNS);
	return fail(
		fault, EINVAL,
		"%s mixes the lines of '%s' and '%s': pass on one of them, or save it to a file",
		log->name, one, other);
}

void gclog_end_file(struct gclog *log)
{
	lines_end_file(&log->lines);
}

void gclog_break(struct gclog *log, const char *why)
{
	flush_parsers(log);
	if (!log->run.lost)
		run_lose(&log->run, 1);
	log->run.lost_why[0] = '\0';
	TEXT_ADD(log->run.lost_why, "%s: %s", basename(log->name), why);
	fault_write(&log->if_empty, "cannot unpack %s, which is damaged or encrypted: %s",
		    log->name, why);
}

bool gclog_recognized(const struct gclog *log)
{
	return log->run.recognized || log->legacy.closed;
}

int gclog_end_pass(struct gclog *log, struct fault *fault)
{
	lines_end(&log->lines);
	flush_parsers(log);
	if (log->senders.left_out) {
		end_run(log);
		senders_next_pass(&log->senders);
		return log->senders.pass < MOST_PASSES
			       ? 1
			       : fail(fault, E2BIG,
				      "%s mixes the lines of over %d JVMs: pick some out with grep",
				      log->name, MOST_PASSES);
	}
	if (log->run.has_collections || !*log->if_empty.text)
		return 0;
	/* A summary of nothing would read as a JVM that never collected. */
	log->run.begun = log->run.announced;
	return fail(fault, EBADMSG, "%s", log->if_empty.text);
}

void gclog_close(struct gclog *log)
{
	lines_end(&log->lines);
	end_run(log);
	senders_free(&log->senders);
	free(log);
}
