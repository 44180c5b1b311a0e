/* SPDX-License-Identifier: MIT */
/* Outlooks in words and figures. */
#pragma once

#include "model/tune/search.h"
#include "user/output/explain.h"
#include "user/output/table.h"

enum outlook_role {
	OUTLOOK_OBSERVED,
	OUTLOOK_SMALLEST,
	OUTLOOK_RECOMMENDED,
	OUTLOOK_WHAT_IF,
};

struct shown_outlook {
	enum outlook_role role;
	struct outlook outlook;
	int64_t max_heap;
	int64_t container;
	int64_t allocated;
	struct sentence flags;
	struct sentence removed; /* flags of the run's that `flags` leaves no place for */
	struct sentence reason;
	struct sentence doubts;
};

extern const struct field outlook_fields[];

struct shown_outlook outlooks_observed(const struct tuner *tuner);
struct shown_outlook outlooks_what_if(const struct tuner *tuner, const struct outlook *outlook,
				      const char *flags);
struct shown_outlook outlooks_proposed(const struct tuner *tuner, const struct proposal *proposal,
				       enum outlook_role role);

/* The observed one first, and the main answer last. */
void outlooks_print(const struct page *page, const struct shown_outlook *shown, int count);

/* To append to advice: flags that meet `needs` and what they gain, or nothing. */
struct sentence outlooks_flags_for(const struct load *load, struct needs needs);
