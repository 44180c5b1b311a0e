/* SPDX-License-Identifier: MIT */
/* `tune`'s flags in the advice of a report's finding. */
#pragma once

#include "model/tune/search.h"
#include "user/output/field.h"

/* To append to advice: flags that meet `needs` and what they gain, or nothing. */
struct sentence what_if_advice(const struct workload *workload, struct needs needs);
