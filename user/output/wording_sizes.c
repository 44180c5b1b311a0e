// SPDX-License-Identifier: MIT
/* Findings about a heap or a generation that is too small. */
#include "user/output/wording.h"

#define EARLIER_CMS                                                                                \
	"a lower -XX:CMSInitiatingOccupancyFraction and -XX:+UseCMSInitiatingOccupancyOnly"
#define MORE_CPU ", give the collector more CPU with -XX:ConcGCThreads, or allocate less"

/* "3 full GCs took 4.10s, the longest 2.00s" */
static void say_pauses(struct wording *wording, const struct occurrences *pauses, const char *noun)
{
	SAY("%s", QUANTITY(pauses->count, noun));
	if (pauses->total_ns)
		SAY(" took %s", DURATION(pauses->total_ns));
	if (pauses->total_ns && pauses->count > 1)
		SAY(", the longest %s", DURATION(pauses->worst_ns));
}

static void advise_heap_or_earlier_cycles(struct wording *wording)
{
	static const char *const alternatives[COLLECTORS] = {
		[COLLECTOR_CMS] = (", or start cycles earlier with " EARLIER_CMS),
		[COLLECTOR_G1] =
			", or keep more of the heap free with a higher -XX:G1ReservePercent",
		[COLLECTOR_ZGC] = MORE_CPU,
		[COLLECTOR_SHENANDOAH] = MORE_CPU,
	};

	wording_advise_larger_heap(wording, alternatives[wording->jvm->collector] ?: "");
}

static void word_thrashing(struct wording *wording)
{
	const struct stretch *worst = &wording->evidence->worst_stretch;

	if (totals_elapsed_ns(wording->totals) > 0)
		SAY("pauses took %s%% of the time%s",
		    label_real(totals_gc_percent(wording->totals)).text, worst->fulls ? "; " : "");
	if (worst->fulls)
		SAY("at worst %s%% of %s, with %s",
		    PERCENT(worst->pauses.total_ns, stretch_length_ns(worst)),
		    DURATION(stretch_length_ns(worst)), QUANTITY(worst->fulls, "full GC"));
	ADVISE("The heap is too small for its live data.");
	wording_advise_larger_heap(wording, ", or retain less data");
}

static void word_old_too_small(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;
	bool has_own_old = traits_of(wording->jvm)->has_fixed_generations;

	if (!has_own_old)
		wording->finding->title = "The heap is too small for its live data";
	SAY("%s left it over 80%% full; after the last of them, %s of %s was live",
	    QUANTITY(evidence->left_old_full.count, "collection"), BYTES(evidence->live),
	    BYTES(evidence->old_limit));
	ADVISE("%s needs twice its live data, or %s.", has_own_old ? "Old gen" : "The heap",
	       BYTES(2 * evidence->live));
	wording_advise_larger_heap(wording, "");
	wording->needs.old_bytes = 2 * evidence->live;
}

static void say_failure_holder(struct wording *wording)
{
	const struct held *held = &wording->evidence->failure_held;

	if (!*held->path)
		return;
	SAY("; live in young gen before %s: %s",
	    wording->evidence->failures.count > 1 ? "one of them" : "it",
	    explain_holder(held).text);
	ADVISE("Have that code hold less at a time.");
	TEXT_COPY(wording->finding->holder, held->path);
}

static void word_fragmentation(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;

	SAY("%s failed although old gen had up to %s free",
	    QUANTITY(evidence->fragmented.count, "promotion"),
	    BYTES(evidence->free_when_fragmented));
	ADVISE("CMS never compacts. Start cycles earlier with %s, enlarge old gen, or move to G1.",
	       EARLIER_CMS);
}

static void word_failures(struct wording *wording)
{
	const struct occurrences *failures = &wording->evidence->failures;
	bool evacuates = traits_of(wording->jvm)->shares_regions;

	if (evacuates)
		wording->finding->title = "Evacuation failure";
	SAY("%s %s", QUANTITY(failures->count, "young GC"),
	    evacuates ? "exhausted to-space" : "could not promote into old gen");
	if (failures->total_ns && wording->evidence->needed_fulls.count)
		SAY("; with the full GCs that followed, that took %s",
		    DURATION(failures->total_ns));
	say_failure_holder(wording);
	if (evacuates && wording->evidence->given[GIVEN_YOUNG_SIZE])
		ADVISE(" Remove the flags that fix young gen's size, so that G1 can shrink it.");
	advise_heap_or_earlier_cycles(wording);
}

static void word_full_gc(struct wording *wording)
{
	say_pauses(wording, &wording->evidence->needed_fulls, "full GC");
	SAY("; this collector only falls back on one when its concurrent work is not enough");
	advise_heap_or_earlier_cycles(wording);
}

static void word_degenerated(struct wording *wording)
{
	say_pauses(wording, &wording->evidence->degenerated, "degenerated pause");
	SAY("; the heap filled before the concurrent cycle could finish");
	advise_heap_or_earlier_cycles(wording);
}

static void word_stalls(struct wording *wording)
{
	say_pauses(wording, &wording->evidence->stalls, "allocation stall");
	ADVISE("The application allocates faster than the collector frees.");
	advise_heap_or_earlier_cycles(wording);
}

static void word_humongous(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;
	int64_t region = wording->jvm->region;

	SAY("it triggered %s", QUANTITY(evidence->for_humongous.count, "pause"));
	if (known(evidence->most_humongous))
		SAY("; humongous objects took up to %s", BYTES(evidence->most_humongous));
	if (known(evidence->most_humongous) && known(region))
		SAY(", in regions of %s", BYTES(region));
	ADVISE("Objects of half a region or more are allocated directly in old regions. Split "
	       "them%s.",
	       region < (wording->jvm->jdk >= 18 ? 512 : 32) * MB
		       ? ", or raise -XX:G1HeapRegionSize above twice their size"
		       : "");
	wording_advise_command(wording, "alloc", "--alloc", "their classes and sizes");
}

/* G1 should size its generations itself, so the advice is about what survives. */
static void advise_on_survivors(struct wording *wording)
{
	ADVISE("G1 sizes its generations itself, so look at why these objects outlive a "
	       "collection: finalizers and reference queues, caches, or long queues of work.");
	wording_advise_command(wording, "promoted", "--promoted", "their classes");
}

static bool g1_sizes_young(const struct wording *wording)
{
	return traits_of(wording->jvm)->shares_regions &&
	       !wording->evidence->given[GIVEN_YOUNG_SIZE];
}

static void word_overflow(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;
	const struct jvm_identity *jvm = wording->jvm;

	SAY("in %s of %s the survivor space overflowed", COUNTED(evidence->overflowed.count),
	    QUANTITY(evidence->measured, "young collection"));
	if (known(evidence->survivor_capacity))
		SAY(" its %s", BYTES(evidence->survivor_capacity));
	SAY(", and %s was promoted below the tenuring threshold",
	    BYTES(wording->analysis->policy.by_overflow));
	if (g1_sizes_young(wording)) {
		advise_on_survivors(wording);
	} else if (traits_of(jvm)->shares_regions || size_policy_is_on(jvm)) {
		/* Parallel's adaptive sizing overrides SurvivorRatio. */
		wording_advise_larger_young(wording);
	} else {
		ADVISE("Make the survivor spaces larger: lower -XX:SurvivorRatio, or enlarge young "
		       "gen.");
		wording->needs.larger_survivors = true;
	}
}

static void word_premature(struct wording *wording)
{
	const struct evidence *evidence = wording->evidence;
	const struct jvm_identity *jvm = wording->jvm;

	SAY("%s%% of what was allocated was promoted (%s), and %s freed %s",
	    label_whole(totals_promoted_percent(wording->totals)).text,
	    BYTES(wording->totals->promoted),
	    QUANTITY(evidence->of_old.count, "old gen collection"),
	    BYTES(evidence->freed_from_old));
	if (g1_sizes_young(wording))
		advise_on_survivors(wording);
	else
		wording_advise_larger_young(wording);
	if (known(jvm->max_threshold) && jvm->max_threshold < traits_of(jvm)->default_max_threshold)
		ADVISE(" Raise -XX:MaxTenuringThreshold from %s.", COUNTED(jvm->max_threshold));
}

const struct finding_text size_findings[FINDINGS] = {
	[FINDING_THRASHING] = { "thrashing", "thrashing", "GC thrashing", word_thrashing },
	[FINDING_OLD_TOO_SMALL] = { "old_too_small", "old gen size", "Old gen is too small",
				    word_old_too_small },
	[FINDING_FRAGMENTATION] = { "cms_fragmentation", "fragmentation", "CMS fragmentation",
				    word_fragmentation },
	[FINDING_FAILURES] = { "promotion_failure", "promotion or evacuation failures",
			       "Promotion failure", word_failures },
	[FINDING_FULL_GC] = { "full_gc", "full GCs", "Full GC on a concurrent collector",
			      word_full_gc },
	[FINDING_DEGENERATED] = { "degenerated_gc", "degenerated GCs", "Degenerated GC",
				  word_degenerated },
	[FINDING_STALLS] = { "allocation_stall", "allocation stalls", "Allocation stalls",
			     word_stalls },
	[FINDING_HUMONGOUS] = { "humongous", "humongous allocation", "Humongous allocation",
				word_humongous },
	[FINDING_OVERFLOW] = { "survivor_overflow", "survivor overflow", "Survivor overflow",
			       word_overflow },
	[FINDING_PREMATURE] = { "premature_promotion", "premature promotion", "Premature promotion",
				word_premature },
};
