/* SPDX-License-Identifier: MIT */
/* Which flags a replay models. Others are refused, since it would predict no change for them. */
#pragma once

#include "model/tune/what_if.h"

/* Returns NULL, or what was expected in place of a flag that no JVM would take. */
const char *flag_changes_check(const char *flag);

/* Returns false for a flag that is not modelled, unless the run had it with the same value. */
bool flag_changes_take(struct settings *changes, const struct workload *workload, const char *flag);

/* The names of the flags that are modelled. */
void flag_changes_list(char *text, size_t size, enum collector collector);

/* Returns NULL, or which of the values is not modelled. */
const char *flag_changes_past_model(const struct settings *changes, const struct tuner *tuner);
