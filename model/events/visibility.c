// SPDX-License-Identifier: MIT
#include "model/events/visibility.h"

#include "model/text.h"

#define NEED_SYMBOLS                                                                               \
	(EVENT_BIT(EVENT_FAILURE) | EVENT_BIT(EVENT_OUT_OF_MEMORY) | EVENT_BIT(EVENT_STALL))
#define NEED_PROBES (NEED_SYMBOLS | EVENT_BIT(EVENT_SAFEPOINT))
#define MOST_ITEMS 8

/*
 * An event that the collector cannot have counts as seen, with a count of zero. So does a promotion
 * failure, which shows in the spaces before and after; G1's evacuation failures do not.
 */
static int64_t unseen_of(const struct jvm_identity *jvm, int64_t unprobed, bool has_spaces)
{
	const struct collector_traits *traits = traits_of(jvm);

	if (traits->copies_young || traits->never_collects)
		unprobed &= ~EVENT_BIT(EVENT_STALL);
	if (traits->copies_young ? has_spaces && !traits->shares_regions : traits->name != NULL)
		unprobed &= ~EVENT_BIT(EVENT_FAILURE);
	return unprobed;
}

/* Lists the unseen events, then `more`, which ends with NULL. */
static void describe(struct jvm_identity *jvm, const char *const *more, const char *why)
{
	const char *const names[EVENT_KINDS] = {
		[EVENT_COLLECTION] = "collections",
		[EVENT_FAILURE] = traits_of(jvm)->shares_regions ? "evacuation failures"
								 : "promotion failures",
		[EVENT_OUT_OF_MEMORY] = "OutOfMemoryErrors",
		[EVENT_STALL] = "allocation stalls",
		[EVENT_SAFEPOINT] = "other safepoints",
	};
	const char *items[MOST_ITEMS];
	int count = 0;

	for (int kind = 0; kind < EVENT_KINDS; kind++)
		if (!source_sees(jvm, kind))
			items[count++] = names[kind];
	while (*more)
		items[count++] = *more++;
	jvm->blind_to[0] = 0;
	for (int i = 0; i < count; i++)
		TEXT_ADD(jvm->blind_to, "%s%s", items[i],
			 i + 2 < count	 ? ", "
			 : i + 1 < count ? " or "
					 : why);
}

static const char *const failure_sizes[] = { "the sizes of failures", NULL };
static const char *const nothing_more[] = { NULL };

void visibility_of_probes(struct jvm_identity *jvm, int64_t unprobed, bool is_stripped,
			  bool has_counters)
{
	static const char *const ages[] = { "G1's ages", NULL };
	static const char *const causes[] = { "causes", "G1's threshold", NULL };

	jvm->unseen_events = unseen_of(jvm, unprobed, true);
	if (is_stripped)
		describe(jvm,
			 traits_of(jvm)->shares_regions ? ages
			 : traits_of(jvm)->copies_young ? failure_sizes
							: nothing_more,
			 " (libjvm.so is stripped)");
	else if (!has_counters)
		describe(jvm, causes, " (-XX:-UsePerfData)");
	else
		describe(jvm, nothing_more, "");
}

void visibility_of_counters(struct jvm_identity *jvm, bool has_counters, bool has_managers)
{
	static const char *const mixed[] = { "which of G1's pauses are mixed", NULL };
	static const char *const spaces[] = { "concurrent cycles", "promotion",
					      "occupancy before a collection", NULL };
	bool sees_collections = has_counters && !traits_of(jvm)->counters_mix_phases;

	jvm->unseen_events =
		unseen_of(jvm, NEED_PROBES | (sees_collections ? 0 : EVENT_BIT(EVENT_COLLECTION)),
			  sees_collections && has_managers);
	describe(jvm,
		 !sees_collections		  ? nothing_more
		 : !has_managers		  ? spaces
		 : traits_of(jvm)->shares_regions ? mixed
						  : failure_sizes,
		 "");
}

int64_t visibility_of_recording(const struct jvm_identity *jvm)
{
	bool lacks_collections = strstr(jvm->blind_to, "collections");

	if (jvm->origin == ORIGIN_COUNTERS)
		return unseen_of(
			jvm, NEED_PROBES | (lacks_collections ? EVENT_BIT(EVENT_COLLECTION) : 0),
			strstr(jvm->blind_to, "the sizes of failures"));
	if (jvm->origin == ORIGIN_LOG)
		return EVENT_BIT(EVENT_OUT_OF_MEMORY);
	return strstr(jvm->blind_to, "stripped") ? unseen_of(jvm, NEED_SYMBOLS, true) : 0;
}
