// SPDX-License-Identifier: MIT
#include "user/output/live_set_json.h"

#include "user/output/field_macros.h"
#include "user/output/json.h"

GETTER(strong_bytes, struct live_set, number, live_set_strong(at))

static const struct field live_set_fields[] = {
	{ "traced_ns", UNIT_NS, MEMBER(live_set, traced_ns) },
	{ "duration_ns", UNIT_NS, MEMBER(live_set, duration_ns) },
	{ "cpu_ns", UNIT_NS, MEMBER(live_set, cpu_ns) },
	{ "why", UNIT_TEXT, MEMBER(live_set, why) },
	{ "live", UNIT_BYTES, .get = strong_bytes },
	{ "young", UNIT_BYTES, MEMBER(live_set, young) },
	{ "old", UNIT_BYTES, MEMBER(live_set, old) },
	{ "humongous", UNIT_BYTES, MEMBER(live_set, humongous) },
	{ "soft", UNIT_BYTES, MEMBER(live_set, soft) },
	{ "used", UNIT_BYTES, MEMBER(live_set, used) },
	{ 0 },
};

static const struct field cohort_fields[] = {
	{ "from_ns", UNIT_NS, MEMBER(promoted_cohort, from_ns) },
	{ "to_ns", UNIT_NS, MEMBER(promoted_cohort, to_ns) },
	{ "promoted", UNIT_BYTES, MEMBER(promoted_cohort, promoted) },
	{ "alive", UNIT_BYTES, MEMBER(promoted_cohort, alive) },
	{ "evacuated", UNIT_BYTES, MEMBER(promoted_cohort, evacuated) },
	{ 0 },
};

void live_set_json(FILE *out, const struct observation *observation)
{
	const struct live_set *set = &observation->live_set;

	JSON_RECORD_AT(out, "live_set", observation, live_set_fields, set);
	for (int i = 0; i < live_set_cohorts(set); i++)
		JSON_RECORD_AT(out, "cohort", observation, cohort_fields, &set->cohorts[i]);
}
