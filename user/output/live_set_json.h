/* SPDX-License-Identifier: MIT */
/* A traced live set as JSON: a `live_set` record, and a `cohort` record for each of its cohorts. */
#pragma once

#include <stdio.h>

#include "model/events/observation.h"

void live_set_json(FILE *out, const struct observation *observation);
