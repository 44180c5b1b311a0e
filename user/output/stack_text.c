// SPDX-License-Identifier: MIT
#include "user/output/stack_text.h"

#include <limits.h>

#include "model/hash.h"
#include "user/output/field_macros.h"
#include "user/util/text.h"

#define NAMES_IN_A_GROUP 3

GETTER(text_or_none, char *const, pointer, *at ? *at : "")
GETTER(state_word, enum thread_state, pointer, thread_state_names[*at])

const struct field stack_fields[] = {
	{ "tid", UNIT_ID, MEMBER(trace, tid) },
	{ "name", UNIT_TEXT, MEMBER(trace, name), text_or_none },
	{ "samples", UNIT_COUNT, MEMBER(trace, samples) },
	{ "frames", UNIT_METHODS },
	{ "lines", UNIT_LINES },
	{ "native", UNIT_NATIVES },
	{ "truncated", UNIT_BOOL, MEMBER(trace, truncated) },
	{ "state", UNIT_WORD, MEMBER(trace, state), state_word },
	{ "cpu", UNIT_PERCENT, MEMBER(trace, cpu) },
	{ "monitor", UNIT_TEXT, MEMBER(trace, monitor) },
	{ "owner", UNIT_TEXT, MEMBER(trace, owner) },
	{ "owner_tid", UNIT_ID, MEMBER(trace, owner_tid) },
	{ "virtual_thread", UNIT_TEXT, MEMBER(trace, virtual_thread) },
	{ 0 },
};

const struct field site_fields[] = {
	{ "stack", UNIT_METHODS },
	{ "lines", UNIT_LINES },
	{ "class", UNIT_TEXT, MEMBER(trace, class), text_or_none },
	{ "bytes", UNIT_BYTES, MEMBER(trace, bytes) },
	{ "truncated", UNIT_BOOL, MEMBER(trace, truncated) },
	{ 0 },
};

/* A frame is never wrapped, so that it can be searched for and pasted. */
static void put_line(const struct page *page, enum tone tone, const char *line)
{
	char inert[LINE_BYTES];

	text_inert(inert, sizeof(inert), line, INT_MAX);
	page_line(page, tone, inert);
}

/* As in a Java stack trace. Without a SourceFile, the file is named after the outermost class. */
static void add_source(char line[LINE_BYTES], const struct frame *frame)
{
	const char *method = strrchr(frame->name, '.') ?: frame->name;
	const char *package_end = memrchr(frame->name, '.', method - frame->name);
	const char *class = package_end ? package_end + 1 : frame->name;
	/* Generated classes have no source, and no lines. */
	bool is_generated = *class == '$' || strchr(class, '/');

	if (frame->file && *frame->file)
		text_add(line, LINE_BYTES, "(%s", frame->file);
	else if (is_generated && !known(frame->line))
		text_add(line, LINE_BYTES, "(Unknown Source");
	else
		text_add(line, LINE_BYTES, "(%.*s.java", (int)strcspn(class + !!*class, "$./") + 1,
			 class);
	text_add(line, LINE_BYTES, known(frame->line) ? ":%d)" : ")", (int)frame->line);
}

void stack_text_print_frames(const struct page *page, const struct trace *trace, size_t most_frames)
{
	char line[LINE_BYTES] = "";

	if (trace->monitor[0])
		TEXT_ADD(line, "    waiting to lock a %s", trace->monitor);
	if (trace->monitor[0] && known(trace->owner_tid))
		TEXT_ADD(line, ", held by \"%s\" (tid %d)", trace->owner, (int)trace->owner_tid);
	if (trace->virtual_thread[0])
		TEXT_ADD(line, "%scarrying virtual thread %s", *line ? "; " : "    ",
			 trace->virtual_thread);
	if (*line)
		put_line(page, TONE_WARNING, line);
	for (size_t i = 0; i < trace->count && i < most_frames; i++) {
		const struct frame *frame = &trace->frames[i];

		line[0] = 0;
		TEXT_ADD(line, "    %s %s", frame->kind == FRAME_JAVA ? "at" : "in", frame->name);
		if (frame->kind == FRAME_JAVA)
			add_source(line, frame);
		put_line(page, frame->kind == FRAME_JAVA ? TONE_PLAIN : TONE_QUIET, line);
	}
	if (trace->count > most_frames)
		page_note(page, TONE_QUIET, NULL, "    and %s more",
			  COUNTED(trace->count - most_frames));
	if (trace->truncated)
		page_line(page, TONE_WARNING, "    (truncated)");
	else if (!trace->count)
		page_line(page, TONE_QUIET, "    (no Java frames)");
}

struct stack_group {
	UT_hash_handle hh;
	const struct trace *members[NAMES_IN_A_GROUP];
	size_t count;
	double cpu;
	char key[];
};

/* Compares names by address, since in one thread dump each method has one copy of its name. */
static struct stack_group *group_for(struct stack_group **groups, const struct trace *trace)
{
	size_t size = trace->count * 2 * WORD + 3 * WORD + strlen(trace->monitor) +
		      strlen(trace->virtual_thread);
	struct stack_group *wanted = calloc(1, sizeof(*wanted) + size);
	struct stack_group *found;

	if (!wanted)
		return NULL;

	char *at =
		mempcpy(wanted->key,
			(int64_t[]){ trace->state, trace->truncated, trace->owner_tid }, 3 * WORD);

	for (size_t i = 0; i < trace->count; i++)
		at = mempcpy(at,
			     (int64_t[]){ (intptr_t)trace->frames[i].name, trace->frames[i].line },
			     2 * WORD);
	mempcpy(mempcpy(at, trace->monitor, strlen(trace->monitor)), trace->virtual_thread,
		strlen(trace->virtual_thread));
	HASH_FIND(hh, *groups, wanted->key, size, found);
	if (found)
		free(wanted);
	else
		HASH_ADD_KEYPTR(hh, *groups, wanted->key, size, wanted);
	return found ? found : wanted;
}

static void print_group(const struct page *page, const struct stack_group *group)
{
	const char *state = thread_state_names[group->members[0]->state];
	char line[LINE_BYTES] = "";

	for (size_t i = 0; i < group->count && i < NAMES_IN_A_GROUP; i++)
		TEXT_ADD(line, "%s\"%s\" (tid %d)", i ? ", " : "", group->members[i]->name,
			 (int)group->members[i]->tid);
	if (group->count > NAMES_IN_A_GROUP)
		TEXT_ADD(line, " and %s more", COUNTED(group->count - NAMES_IN_A_GROUP));
	if (state)
		TEXT_ADD(line, ": %s", state);
	if (group->members[0]->cpu >= 0)
		TEXT_ADD(line, "%s CPU %s%%", state ? "," : ":", label_whole(group->cpu).text);
	page_note(page, TONE_HEADING, NULL, "%s", line);
	stack_text_print_frames(page, group->members[0], MOST_FRAMES);
}

void stack_text_print_grouped(const struct page *page, const struct trace *traces, size_t count)
{
	struct stack_group *groups = NULL;

	for (const struct trace *trace = traces; trace < traces + count; trace++) {
		struct stack_group *group = group_for(&groups, trace);

		if (group && group->count++ < NAMES_IN_A_GROUP)
			group->members[group->count - 1] = trace;
		if (group && trace->cpu > 0)
			group->cpu += trace->cpu;
	}
	for (const struct stack_group *group = groups; group; group = group->hh.next) {
		if (group != groups)
			page_line(page, TONE_PLAIN, "");
		print_group(page, group);
	}
	HASH_FREE_ALL(groups);
}
