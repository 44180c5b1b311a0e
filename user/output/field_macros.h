/* SPDX-License-Identifier: MIT */
/* Shorthand for writing tables of fields. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/output/field.h"

#define OBSERVED(member) .part = 0, .offset = offsetof(struct observation, member)
#define CONCLUDED(member) .part = 1, .offset = offsetof(struct analysis, member)
#define MEMBER(type, member) .offset = offsetof(struct type, member)
#define COLUMN(name, columns, text) .title = (name), .width = (columns), .help = (text)

/* A getter whose value is an expression of `at`, which points to the field's offset, and `row`. */
#define GETTER(name, type, member, expression)                                                     \
	static struct value name(const void *address, __attribute__((unused)) struct row row)      \
	{                                                                                          \
		__attribute__((unused)) const type *at = address;                                  \
                                                                                                   \
		return (struct value){ .member = (expression) };                                   \
	}
