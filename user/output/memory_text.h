/* SPDX-License-Identifier: MIT */
/* Where a JVM's resident memory is, as text. The HTML page is made of the same pieces. */
#pragma once

#include "user/output/memory_advice.h"
#include "user/output/table.h"

/* A site or a holder with less is noise. */
#define LEAST_SHOWN (256 * KB)

struct memory_report {
	const struct jvm_identity *jvm;
	struct memory_evidence evidence;
	const struct ending *ending; /* NULL unless the JVM has ended */
	const char *no_holders;	     /* why there are none; may be empty */
	bool all;
	bool is_running; /* as far as is known: a recorded JVM is not */
};

/* A row of the table of parts. */
struct part_row {
	const char *name;
	int64_t resident;
	double share;
	int64_t growth;
	char detail[160];
};

extern const struct field part_columns[];

/* The parts in their order, and then their sum. */
#define PART_ROWS (MEMORY_PARTS + 1)

struct part_row memory_text_row(const struct memory_report *report, int index);
const struct field *memory_text_columns(const struct memory_report *report);

/* These print only notes. */
void memory_text_details(const struct page *page, const struct memory_report *report);
void memory_text_holders(const struct page *page, const struct memory_report *report);
void memory_text_coverage(const struct page *page, const struct memory_report *report);

/* Whether memory_text_holders() has anything to say. */
bool memory_text_has_holders(const struct memory_report *report);

/* The stacks behind the growth. These and the coverage are in memory_site_text.c. */
void memory_text_sites(const struct page *page, const struct memory_report *report);

/* The output has two halves, so that the first need not wait for a trace of the heap. */
void memory_text_print_parts(const struct page *page, const struct memory_report *report);
void memory_text_print_causes(const struct page *page, const struct memory_report *report);
