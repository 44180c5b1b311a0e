// SPDX-License-Identifier: MIT
#include "user/output/tui/resident_lines.h"

#include <stdarg.h>
#include <string.h>

#include "user/util/text.h"
#include "user/util/units.h"

#define NEARLY_FULL 0.9

/* A note that breaks between its terms, and never within one. */
struct terms {
	struct page page;
	enum tone tone;
	const char *label;
	char line[LINE_BYTES];
};

static void end_line(struct terms *terms)
{
	page_note(&terms->page, terms->tone, terms->label, "%s", terms->line);
	terms->label = "";
	*terms->line = 0;
}

/* `joint` is " + ", " = " or "; ". At a break, an operator starts the next line. */
__attribute__((format(printf, 3, 4))) static void add_term(struct terms *terms, const char *joint,
							   const char *format, ...)
{
	char term[128];
	va_list args;

	va_start(args, format);
	vsnprintf(term, sizeof(term), format, args);
	va_end(args);
	if (!*terms->line) {
		joint = "";
	} else if ((int)(strlen(terms->line) + strlen(joint) + strlen(term)) >
		   terms->page.columns - terms->page.label_columns) {
		end_line(terms);
		joint += strspn(joint, "; ");
	}
	TEXT_ADD(terms->line, "%s%s", joint, term);
}

static void add_parts(struct terms *terms, const struct memory_parts *memory)
{
	static const char *const names[MEMORY_PARTS] = {
		[PART_HEAP] = "heap",
		[PART_METASPACE] = "meta",
		[PART_CODE] = "code",
		[PART_GC] = "gc",
		[PART_STACKS] = "stacks",
		[PART_MALLOC_USED] = "malloc",
		[PART_MALLOC_FREE] = "malloc free",
		[PART_FILES] = "files",
		[PART_OTHER] = "other",
	};

	for (int part = 0; known(memory->parts[PART_HEAP]) && part < MEMORY_PARTS; part++)
		if (known(memory->parts[part]))
			add_term(terms, " + ", "%s %s", names[part], BYTES(memory->parts[part]));
}

/* As far as a sample tells them. Metaspace in use stands for its resident pages. */
static void estimate_parts(struct memory_parts *memory, const struct sample *sample)
{
	int64_t outside = sample->resident - sample->resident_heap;
	int64_t metaspace = min64(sample->occupancy.used.metaspace, outside);

	memory_parts_init(memory);
	if (!known(sample->resident_heap) || outside < 0)
		return;
	memory->parts[PART_HEAP] = sample->resident_heap;
	memory->parts[PART_METASPACE] = metaspace;
	memory->parts[PART_OTHER] = outside - known_or(metaspace, 0);
}

static bool is_nearly_full(int64_t bytes, int64_t limit)
{
	return limit > 0 && (double)bytes > NEARLY_FULL * (double)limit;
}

static void add_buffers(struct terms *terms, const char *name, int64_t bytes, int64_t limit)
{
	if (bytes > 0)
		add_term(terms, "; ", "%s %s%s%s", name, BYTES(bytes), known(limit) ? " of " : "",
			 known(limit) ? BYTES(limit) : "");
}

static enum tone tone_of(const struct sample *sample, const struct native_owners *owners)
{
	if (is_nearly_full(sample->resident, sample->limits.memory_limit))
		return TONE_ALARM;
	return is_nearly_full(owners->direct.bytes, owners->direct.limit) ||
			       is_nearly_full(owners->netty.limited_bytes, owners->netty.limit)
		       ? TONE_WARNING
		       : TONE_PLAIN;
}

void resident_lines_draw(const struct page *page, const struct sample *sample,
			 const struct memory_parts *memory)
{
	int64_t limit = sample->limits.memory_limit;
	struct memory_parts estimate;

	if (!known(sample->resident)) {
		page_note(page, TONE_PLAIN, "Resident", "unknown");
		return;
	}
	if (!memory) {
		estimate_parts(&estimate, sample);
		memory = &estimate;
	}

	const struct native_owners *owners = &memory->owners;
	struct terms terms = { *page, tone_of(sample, owners), "Resident" };

	/* In batch output it is one line, like a row of a table. */
	terms.page.columns = page->columns ?: LINE_BYTES / 2;
	add_parts(&terms, memory);
	if (known(limit))
		add_term(&terms, " = ", "%s of limit %s (%s%%)", BYTES(sample->resident),
			 BYTES(limit), label_whole(percentage(sample->resident, limit)).text);
	else
		add_term(&terms, " = ", "%s; no limit", BYTES(sample->resident));
	if (sample->swapped > 0)
		add_term(&terms, "; ", "%s in swap", BYTES(sample->swapped));
	add_buffers(&terms, "direct", owners->direct.bytes, owners->direct.limit);
	add_buffers(&terms, "Netty", owners->netty.bytes,
		    owners->netty.copies == 1 ? owners->netty.limit : UNKNOWN);
	end_line(&terms);
}
