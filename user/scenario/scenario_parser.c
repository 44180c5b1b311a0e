// SPDX-License-Identifier: MIT
#include "user/scenario/scenario_parser.h"

#include <string.h>
#include <strings.h>

#include "model/hash.h"
#include "model/policy/release.h"
#include "model/sim/heap.h"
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
#define KEPT_NAME "a name that a keep line has used"
#define BLANKS " \t\r\n\f\v"

struct scenario_name {
	UT_hash_handle hh;
	int owner;
	int first_line;
	bool is_kept;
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

/* An error in that line. */
#define refuse(reader, error, line, format, ...)                                                   \
	fail((reader)->fault, error, "%s: line %d: " format, (reader)->title, line, ##__VA_ARGS__)

static int expected(const struct reader *reader, const char *what, const char *found)
{
	return refuse(reader, EINVAL, reader->line, "expected %s, found %s%.40s%s", what,
		      found ? "'" : "", found ? found : "the end of the line", found ? "'" : "");
}

static int add_step(struct reader *reader, struct scenario_step step)
{
	struct scenario_step *added = ARRAY_APPEND(&reader->script->steps);

	if (!added)
		return fail(reader->fault, ENOMEM, "out of memory");
	*added = step;
	added->line = reader->line;
	return 0;
}

/* NULL if it is new and not to be added, or without memory. */
static struct scenario_name *find_name(struct reader *reader, const char *text, bool add)
{
	struct script *script = reader->script;
	struct scenario_name *name;

	HASH_FIND_STR(reader->names, text, name);
	if (name || !add)
		return name;

	char *copy = strdup(text);
	int owner = (int)script->names.count;

	name = malloc(sizeof(*name));
	if (name && copy && ARRAY_RESERVE(&script->names, owner + 1)) {
		*name = (struct scenario_name){ .owner = owner, .first_line = reader->line };
		script->names.items[script->names.count++] = copy;
		HASH_ADD_KEYPTR(hh, reader->names, copy, strlen(copy), name);
		if (name->hh.tbl)
			return name;
	} else {
		free(copy);
	}
	free(name);
	return NULL;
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

static int read_rate(struct reader *reader)
{
	const char *word = next_word(reader);

	reader->settings.allocation_rate = size_in(word);
	if (reader->settings.allocation_rate < KB)
		return expected(reader, "the bytes allocated in a second, 1K or more", word);
	return 0;
}

static int read_keep(struct reader *reader)
{
	const char *word = next_word(reader);

	if (!word)
		return expected(reader, "a name", word);

	struct scenario_name *name = find_name(reader, word, true);
	const char *size = next_word(reader);
	struct scenario_step step = { VERB_ALLOCATE, .size = size_in(size), .count = 1 };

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
	if (!name)
		return fail(reader->fault, ENOMEM, "out of memory");
	name->is_kept = true;
	step.owner = name->owner;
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
	const char *word = next_word(reader);
	/* In a loop, a later line may keep it. That is checked at the end. */
	struct scenario_name *name = word ? find_name(reader, word, reader->depth) : NULL;

	return name ? add_step(reader, (struct scenario_step){ VERB_DROP, name->owner })
		    : expected(reader, KEPT_NAME, word);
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
	reader->open[reader->depth++] = (int)reader->script->steps.count;
	return add_step(reader, (struct scenario_step){ VERB_REPEAT, .count = count });
}

static int read_end(struct reader *reader)
{
	if (!reader->depth)
		return expected(reader, "a repeat before this", "end");

	int start = reader->open[--reader->depth];

	reader->script->steps.items[start].partner = (int)reader->script->steps.count;
	return add_step(reader, (struct scenario_step){ VERB_END, .partner = start });
}

#define VERBS "jdk, flags, machine, rate, keep, garbage, drop, gc, repeat, end or safety-check"

static const struct {
	const char *word;
	int (*read)(struct reader *reader);
	bool is_setting;
} verbs[] = {
	{ "jdk", read_jdk, true },
	{ "flags", read_flags, true },
	{ "machine", read_machine, true },
	{ "rate", read_rate, true },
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
	for (size_t i = 0; i < script->steps.count; i++)
		if (script->steps.items[i].verb != VERB_SAFETY_CHECK)
			return true;
	return false;
}

/* Text above the jdk line is a title. If another line comes first, that text was a typo. */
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
		if (reader->settings_line || reader->script->steps.count)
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
		return expected(reader, "jdk, flags, machine and rate before the first step", word);
	if (verbs[i].is_setting)
		reader->settings_line = reader->line;

	int error = verbs[i].read(reader);

	if (!error && (word = next_word(reader)))
		return expected(reader, "the end of the line", word);
	return error;
}

static int check_names(struct reader *reader)
{
	for (const struct scenario_name *name = reader->names; name; name = name->hh.next) {
		reader->line = name->first_line;
		if (!name->is_kept)
			return expected(reader, KEPT_NAME, name->hh.key);
	}
	return 0;
}

static int check_work(const struct reader *reader)
{
	const struct script *script = reader->script;
	double times[SCRIPT_MAX_DEPTH + 1] = { 1 };
	double work = 0;
	int depth = 0;

	for (size_t i = 0; i < script->steps.count; i++) {
		const struct scenario_step *step = &script->steps.items[i];

		work += times[depth] * (1 + (double)step->size * (double)step->count /
						    (double)script->sizing.initial_young);
		if (work > MAX_WORK)
			return refuse(reader, E2BIG, step->line,
				      "the scenario passes the limit of 2,000,000,000 "
				      "steps and collections");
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
	if (!reader->settings_line && !script->steps.count)
		return fail(reader->fault, EINVAL, "%s: the scenario is empty", reader->title);
	if (reader->depth)
		return refuse(reader, EINVAL,
			      script->steps.items[reader->open[reader->depth - 1]].line,
			      "expected an end for this repeat");

	const char *problem = sizing_from(&script->sizing, &reader->settings);

	if (problem)
		return refuse(reader, EINVAL, reader->settings_line,
			      "expected flags that a JVM accepts, but %s", problem);
	return check_names(reader) ?: check_work(reader);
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
	reader.settings.allocation_rate = SCENARIO_RATE;
	while (!error && fgets(text, sizeof(text), file)) {
		if (++reader.line > MAX_LINES)
			error = fail(fault, E2BIG, "%s: over the limit of 2,000,000 lines", title);
		else if (text[strcspn(text, "\r") + strspn(text + strcspn(text, "\r"), "\r\n")])
			error = refuse(&reader, EINVAL, reader.line,
				       "expected lines that end in LF or CRLF, not in CR alone");
		else if (!strchr(text, '\n') && !feof(file))
			error = refuse(&reader, EINVAL, reader.line,
				       "expected UTF-8 text in lines of up to %d bytes", MAX_LINE);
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
	for (size_t i = 0; i < script->names.count; i++)
		free((char *)script->names.items[i]);
	free(script->names.items);
	free(script->steps.items);
	*script = (struct script){ 0 };
}
