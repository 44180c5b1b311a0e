// SPDX-License-Identifier: MIT
#include "user/scenario/scenario_parser.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "model/policy/release.h"
#include "model/sim/heap.h"
#include "user/util/hash.h"
#include "user/util/text.h"
#include "user/util/units.h"

#define MAX_LINE 4096
#define MAX_LINES 2000000
/* Steps and collections together: some minutes of work. */
#define MAX_WORK 2e9
#define GARBAGE_OBJECT 64
#define LEAST_OBJECT 16
#define DEFAULT_JDK 21
#define DEFAULT_CPUS 4
#define DEFAULT_MEMORY (16 * GB)
#define BLANKS " \t\r\n\f\v"

struct scenario_name {
	UT_hash_handle hh;
	int owner;
};

struct reader {
	struct script *script;
	struct settings settings;
	struct scenario_name *names;
	const char *title;
	struct fault *fault;
	int line;
	int settings_line;
	int title_line;
	char *rest; /* of the line */
	char title_word[48];
	int open[SCRIPT_MAX_DEPTH];
	int depth;
};

static const char *next_word(struct reader *reader)
{
	return strtok_r(NULL, BLANKS, &reader->rest);
}

static int expected(const struct reader *reader, const char *what, const char *found)
{
	return fail(reader->fault, EINVAL, "%s: line %d: expected %s, found %s%.40s%s",
		    reader->title, reader->line, what, found ? "'" : "",
		    found ? found : "the end of the line", found ? "'" : "");
}

/* Grows an array by doubling, whenever its count is a power of two. */
static bool make_room(void *array, int count, size_t size)
{
	void *grown;

	if (count & (count - 1))
		return true;
	memcpy(&grown, array, sizeof(grown));
	grown = realloc(grown, max64(2 * count, 1) * size);
	if (grown)
		memcpy(array, &grown, sizeof(grown));
	return grown;
}

static int add_step(struct reader *reader, struct scenario_step step)
{
	struct script *script = reader->script;

	if (!make_room(&script->steps, script->step_count, sizeof(step)))
		return fail(reader->fault, ENOMEM, "out of memory");
	step.line = reader->line;
	script->steps[script->step_count++] = step;
	return 0;
}

static int find_owner(const struct reader *reader, const char *text)
{
	struct scenario_name *name;

	HASH_FIND_STR(reader->names, text, name);
	return name ? name->owner : NO_OWNER;
}

static int add_owner(struct reader *reader, const char *text)
{
	struct script *script = reader->script;
	struct scenario_name *name = malloc(sizeof(*name));
	char *copy = strdup(text);

	if (!name || !copy || !make_room(&script->names, script->name_count, sizeof(copy))) {
		free(name);
		free(copy);
		return NO_OWNER;
	}
	name->owner = script->name_count++;
	script->names[name->owner] = copy;
	HASH_ADD_KEYPTR(hh, reader->names, copy, strlen(copy), name);
	if (name->hh.tbl)
		return name->owner;
	free(name);
	return NO_OWNER;
}

static int64_t size_in(const char *word)
{
	return word ? settings_parse_size(word) : UNKNOWN;
}

static int read_jdk(struct reader *reader)
{
	const char *word = next_word(reader);

	reader->settings.jdk =
		word ? parse_count(word + (text_starts(word, "1.") ? 2 : 0)) : UNKNOWN;
	if (reader->settings.jdk < OLDEST_JDK || reader->settings.jdk > NEWEST_JDK)
		return expected(reader, "a JDK release from 7 to 25", word);
	return 0;
}

static int read_flags(struct reader *reader)
{
	for (const char *flag; (flag = next_word(reader));) {
		const char *wanted = settings_take(&reader->settings, flag);

		if (reader->settings.g1_adaptive_percent > 0)
			wanted = "-XX:-G1UseAdaptiveIHOP, as the model's threshold is fixed";
		if (wanted && !settings_is_unrelated(flag))
			return expected(reader, wanted, flag);
	}
	return 0;
}

static int read_machine(struct reader *reader)
{
	const char *cpus = next_word(reader);
	const char *memory = cpus ? next_word(reader) : NULL;

	reader->settings.cpus = cpus ? parse_count(cpus) : UNKNOWN;
	reader->settings.memory = size_in(memory);
	if (reader->settings.cpus < 1 || reader->settings.cpus > 100000)
		return expected(reader, "a number of CPUs", cpus);
	if (reader->settings.memory < 8 * MB || reader->settings.memory > 65536 * GB)
		return expected(reader, "the machine's memory, such as 4G", memory);
	return 0;
}

static int read_keep(struct reader *reader)
{
	const char *name = next_word(reader);

	if (!name)
		return expected(reader, "a name", name);

	const char *size = next_word(reader);
	struct scenario_step step = { VERB_ALLOCATE, find_owner(reader, name),
				      .size = size_in(size), .count = 1 };

	if (step.size < LEAST_OBJECT)
		return expected(reader, "an object's size of 16 bytes or more, such as 64 or 2M",
				size);
	step.size = round_up(step.size, WORD);

	const char *count = next_word(reader);

	if (count)
		step.count = *count == 'x' || *count == 'X' ? parse_count(count + 1) : UNKNOWN;
	if (!known(known_product(step.count, step.size)))
		return expected(reader, "a count such as x100, of objects that a heap could hold",
				count);
	if (step.owner == NO_OWNER && (step.owner = add_owner(reader, name)) == NO_OWNER)
		return fail(reader->fault, ENOMEM, "out of memory");
	return add_step(reader, step);
}

static int read_garbage(struct reader *reader)
{
	const char *word = next_word(reader);

	if (!known(size_in(word)))
		return expected(reader, "a size, such as 528K or 8M", word);
	return add_step(reader,
			(struct scenario_step){ VERB_ALLOCATE, NO_OWNER, .size = GARBAGE_OBJECT,
						.count = round_up(size_in(word), GARBAGE_OBJECT) /
							 GARBAGE_OBJECT });
}

static int read_drop(struct reader *reader)
{
	const char *name = next_word(reader);
	int owner = name ? find_owner(reader, name) : NO_OWNER;

	/* In a loop, a later line may keep it. That is checked at the end. */
	if (name && owner == NO_OWNER && reader->depth)
		owner = add_owner(reader, name);
	if (owner == NO_OWNER)
		return expected(reader, "a name that a keep line has used", name);
	return add_step(reader, (struct scenario_step){ VERB_DROP, owner });
}

static int read_gc(struct reader *reader)
{
	return add_step(reader, (struct scenario_step){ VERB_COLLECT });
}

static int read_safety_check(struct reader *reader)
{
	const char *word = next_word(reader);

	if (!word || (strcasecmp(word, "on") != 0 && strcasecmp(word, "off") != 0))
		return expected(reader, "on or off", word);
	return add_step(reader, (struct scenario_step){ VERB_SAFETY_CHECK,
							.count = !strcasecmp(word, "on") });
}

static int read_repeat(struct reader *reader)
{
	const char *word = next_word(reader);
	int64_t count = word ? parse_count(word) : UNKNOWN;

	if (!known(count))
		return expected(reader, "a number of times", word);
	if (reader->depth == SCRIPT_MAX_DEPTH)
		return expected(reader, "at most 32 repeats inside each other", "repeat");
	reader->open[reader->depth++] = reader->script->step_count;
	return add_step(reader, (struct scenario_step){ VERB_REPEAT, .count = count });
}

static int read_end(struct reader *reader)
{
	if (!reader->depth)
		return expected(reader, "a repeat before this", "end");

	int start = reader->open[--reader->depth];

	reader->script->steps[start].partner = reader->script->step_count;
	return add_step(reader, (struct scenario_step){ VERB_END, .partner = start });
}

#define VERBS "jdk, flags, machine, keep, garbage, drop, gc, repeat, end or safety-check"

static const struct {
	const char *word;
	int (*read)(struct reader *reader);
	bool is_setting;
} verbs[] = {
	{ "jdk", read_jdk, true },
	{ "flags", read_flags, true },
	{ "machine", read_machine, true },
	{ "keep", read_keep },
	{ "garbage", read_garbage },
	{ "drop", read_drop },
	{ "gc", read_gc },
	{ "repeat", read_repeat },
	{ "end", read_end },
	{ "safety-check", read_safety_check },
};

static bool has_begun(const struct script *script)
{
	for (int i = 0; i < script->step_count; i++)
		if (script->steps[i].verb != VERB_SAFETY_CHECK)
			return true;
	return false;
}

/* What stands above the jdk line is a title; with no such line it was a mistake. */
static int refuse_title(struct reader *reader)
{
	reader->line = reader->title_line;
	return expected(reader, VERBS, reader->title_word);
}

static int read_line(struct reader *reader, char *text)
{
	text[strcspn(text, "#")] = 0;

	const char *word = strtok_r(text, BLANKS, &reader->rest);
	size_t i = 0;

	if (!word)
		return 0;
	while (i < COUNT(verbs) && strcasecmp(word, verbs[i].word) != 0)
		i++;
	if (i == COUNT(verbs)) {
		if (reader->settings_line || reader->script->step_count)
			return expected(reader, VERBS, word);
		if (!reader->title_line) {
			reader->title_line = reader->line;
			TEXT_COPY(reader->title_word, word);
		}
		return 0;
	}
	if (reader->title_line && verbs[i].read != read_jdk)
		return refuse_title(reader);
	reader->title_line = 0;
	if (verbs[i].is_setting && has_begun(reader->script))
		return expected(reader, "jdk, flags and machine before the first step", word);
	if (verbs[i].is_setting)
		reader->settings_line = reader->line;

	int error = verbs[i].read(reader);

	if (!error && (word = next_word(reader)))
		return expected(reader, "the end of the line", word);
	return error;
}

static int check_names(struct reader *reader)
{
	const struct script *script = reader->script;
	const struct scenario_step *end = script->steps + script->step_count;
	bool *kept = calloc(script->name_count + 1, sizeof(*kept));
	int error = kept ? 0 : fail(reader->fault, ENOMEM, "out of memory");

	for (const struct scenario_step *step = script->steps; !error && step < end; step++)
		if (step->verb == VERB_ALLOCATE && step->owner != NO_OWNER)
			kept[step->owner] = true;
	for (const struct scenario_step *step = script->steps; !error && step < end; step++) {
		reader->line = step->line;
		if (step->verb == VERB_DROP && !kept[step->owner])
			error = expected(reader, "a name that a keep line has used",
					 script->names[step->owner]);
	}
	free(kept);
	return error;
}

static int check_work(const struct reader *reader)
{
	const struct script *script = reader->script;
	double times[SCRIPT_MAX_DEPTH + 1] = { 1 };
	double work = 0;
	int depth = 0;

	for (const struct scenario_step *step = script->steps;
	     step < script->steps + script->step_count; step++) {
		work += times[depth] * (1 + (double)step->size * (double)step->count /
						    (double)script->sizing.initial_young);
		if (work > MAX_WORK)
			return fail(reader->fault, E2BIG,
				    "%s: line %d: the scenario passes the limit of 2,000,000,000 "
				    "steps and collections",
				    reader->title, step->line);
		if (step->verb == VERB_REPEAT && depth < SCRIPT_MAX_DEPTH) {
			times[depth + 1] = times[depth] * (double)step->count;
			depth++;
		}
		depth -= step->verb == VERB_END && depth;
	}
	return 0;
}

static int finish(struct reader *reader)
{
	struct script *script = reader->script;

	if (reader->title_line)
		return refuse_title(reader);
	if (!reader->settings_line && !script->step_count)
		return fail(reader->fault, EINVAL, "%s: the scenario is empty", reader->title);
	if (reader->depth)
		return fail(reader->fault, EINVAL, "%s: line %d: expected an end for this repeat",
			    reader->title, script->steps[reader->open[reader->depth - 1]].line);

	const char *problem = sizing_from(&script->sizing, &reader->settings);

	if (problem)
		return fail(reader->fault, EINVAL,
			    "%s: line %d: expected flags that a JVM accepts, but %s", reader->title,
			    reader->settings_line, problem);

	int error = script->step_count ? check_names(reader) : 0;

	return error || !script->step_count ? error : check_work(reader);
}

int script_read(struct script *script, FILE *file, const char *title, struct fault *fault)
{
	struct reader reader = { .script = script, .title = title, .fault = fault };
	char text[MAX_LINE + 2];
	int error = 0;

	*script = (struct script){ 0 };
	settings_init(&reader.settings);
	reader.settings.jdk = DEFAULT_JDK;
	reader.settings.cpus = DEFAULT_CPUS;
	reader.settings.memory = DEFAULT_MEMORY;
	while (!error && fgets(text, sizeof(text), file)) {
		if (++reader.line > MAX_LINES)
			error = fail(fault, E2BIG, "%s: over the limit of 2,000,000 lines", title);
		else if (text[strcspn(text, "\r") + strspn(text + strcspn(text, "\r"), "\r\n")])
			error = fail(fault, EINVAL,
				     "%s: line %d: expected lines that end in LF or CRLF, not in "
				     "CR alone",
				     title, reader.line);
		else if (!strchr(text, '\n') && !feof(file))
			error = fail(fault, EINVAL,
				     "%s: line %d: expected UTF-8 text in lines of up to %d bytes",
				     title, reader.line, MAX_LINE);
		else
			error = read_line(&reader,
					  text + (text_starts(text, BYTE_ORDER_MARK) ? 3 : 0));
	}
	if (!error && ferror(file))
		error = fail(fault, errno, "cannot read %s: %s", title, strerror(errno));
	if (!error)
		error = finish(&reader);
	HASH_FREE_ALL(reader.names);
	return error;
}

void script_free(struct script *script)
{
	for (int i = 0; i < script->name_count; i++)
		free((char *)script->names[i]);
	free(script->names);
	free(script->steps);
	*script = (struct script){ 0 };
}
