// SPDX-License-Identifier: MIT
#include "user/gclog/parse_shenandoah8.h"

#include <ctype.h>
#include <stdio.h>

static const char *const phases[] = {
	"Pause Init ",	      "Pause Final ",	       "Pause Degenerated GC", "Pause Full",
	"Concurrent reset",   "Concurrent marking",    "Concurrent preclean",  "Concurrent cleanup",
	"Concurrent update ", "Concurrent evacuation", "Concurrent uncommit",
};

void shenandoah_init(struct shenandoah *shenandoah)
{
	*shenandoah = (struct shenandoah){ .id = UNKNOWN };
}

const char *shenandoah_find(const char *line)
{
	for (const char *at = line; (at = strchr(at, '[')); at++)
		for (size_t i = 0; i < COUNT(phases); i++)
			if (begins(at + 1, phases[i]))
				return at;
	return NULL;
}

void shenandoah_flush(struct shenandoah *shenandoah, struct run *run)
{
	if (begins(shenandoah->title, "Pause"))
		run_lose(run, 1);
	shenandoah->title[0] = '\0';
}

/* A title ends at its sizes or time, or where another message breaks in, indented or not. */
static const char *title_end(const char *at)
{
	for (at++; *at; at++) {
		unsigned char here = *at, before = at[-1];

		if (here == ' ' ? at[1] == ' ' || is_digit(at[1])
				: (!isalpha(here) && here != '(' && here != ')') ||
					  (isupper(here) && (islower(before) || before == ')')))
			break;
	}
	return at;
}

static void number_phase(struct shenandoah *shenandoah, const struct run *run)
{
	const char *title = shenandoah->title;
	bool is_reset = !strcmp(title, "Concurrent reset");
	bool begins_next = is_reset || begins(title, "Pause Degenerated") ||
			   begins(title, "Pause Full") ||
			   (begins(title, "Pause Init Mark") && !shenandoah->after_reset);

	shenandoah->after_reset = is_reset;
	/* Number 0 says that no collection came before. */
	if (!known(shenandoah->id))
		shenandoah->id = run->has_header && !run->rotated ? 0 : 1;
	else
		shenandoah->id += begins_next;
}

/* " 12M->3M(64M), 1.500 ms]", where the sizes are optional. */
static bool take_result(struct shenandoah *shenandoah, struct unified *unified, struct run *run,
			const char *result)
{
	const char *sizes = skip_spaces(result), *at = sizes;
	char message[sizeof(shenandoah->title) + 128];
	struct change change;

	take_change(&at, &change);

	int sizes_length = (int)(at - sizes);
	int64_t ns = take(&at, ", ") ? take_duration(&at) : UNKNOWN;

	if (!known(ns) || *at != ']')
		return false;
	snprintf(message, sizeof(message), "%s %.*s %lldns", shenandoah->title, sizes_length, sizes,
		 (long long)ns);
	number_phase(shenandoah, run);
	run->line = run_dated(run, stamp_plus(shenandoah->stamp, shenandoah->stamps_ends ? 0 : ns));
	unified_take_numbered(unified, run, (struct decorated){ "", message }, shenandoah->id);
	shenandoah->title[0] = '\0';
	return true;
}

static const char *take_title(struct shenandoah *shenandoah, struct run *run, const char *line,
			      const char *bracket)
{
	const char *end = title_end(bracket + 1);
	char title[sizeof(shenandoah->title)];

	COPY_PART(title, bracket + 1, end - bracket - 1);
	if (!shenandoah->stamps_ends || begins(end, ", start]") ||
	    strcmp(title, shenandoah->title) != 0)
		shenandoah_flush(shenandoah, run);
	TEXT_COPY(shenandoah->title, title);
	shenandoah->stamp = UNKNOWN_STAMP;
	while (line < bracket)
		if (!is_digit(*line) || !take_stamp(&line, &shenandoah->stamp))
			line++;
	shenandoah->stamps_ends |= take(&end, ", start]");
	run->jvm.collector = COLLECTOR_SHENANDOAH;
	run_hint_jdk(run, 8);
	run_begin(run);
	return end;
}

const char *shenandoah_take(struct shenandoah *shenandoah, struct unified *unified, struct run *run,
			    const char *line)
{
	const char *bracket = shenandoah_find(line);

	if (bracket)
		line = take_title(shenandoah, run, line, bracket);
	return *shenandoah->title && take_result(shenandoah, unified, run, line) ? "" : line;
}
