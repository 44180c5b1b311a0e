/* SPDX-License-Identifier: MIT */
/* Single stacks, as text and JSON. */
#pragma once

#include "model/events/trace.h"
#include "user/output/table.h"

extern const struct field stack_fields[];
extern const struct field site_fields[];

/* The monitor that it is blocked on, if any, and then its innermost frames. */
void stack_text_print_frames(const struct page *page, const struct trace *trace,
			     size_t most_frames);

/* In their order, but threads with the same state and stack are printed once. */
void stack_text_print_grouped(const struct page *page, const struct trace *traces, size_t count);
