/* SPDX-License-Identifier: MIT */
/* Single stacks, as text and JSON. */
#pragma once

#include "model/events/trace.h"
#include "user/output/table.h"

extern const struct field stack_fields[];
extern const struct field site_fields[];

/* What it waits for, then at most so many of its frames. */
void stack_text_print_frames(const struct page *page, const struct trace *trace,
			     size_t most_frames);

/* In their order, with those that are alike together. */
void stack_text_print_grouped(const struct page *page, const struct trace *traces, size_t count);
