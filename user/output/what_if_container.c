// SPDX-License-Identifier: MIT
#include "user/output/what_if_container.h"

#include "model/text.h"
#include "model/tune/heap_flags.h"

/* A limit is worth a mention if it has room for a heap this many times the run's. */
#define SPARE 1.25

#define SAY(...) TEXT_ADD(row->container.text, __VA_ARGS__)

static bool has_percentage(const struct ram_flags *flags)
{
	return !isnan(flags->percents[RAM_MAX]) || !isnan(flags->percents[RAM_MIN]);
}

/* With the shares in place of the sizes, and the collector if it must be named.
 */
static struct sentence flags_under(const struct container_plan *plan, const struct tuner *tuner,
				   struct settings flags)
{
	struct sentence line = { "" };

	if (plan->picked)
		heap_flags_name_collector(&flags, tuner);
	if (plan->has_shares) {
		if (flags.initial_heap == flags.max_heap)
			flags.initial_heap = UNKNOWN;
		flags.max_heap = UNKNOWN;
		ram_flags_print(line.text, sizeof(line.text), &plan->shares);
	}

	struct sentence rest = what_if_flags(flags);

	if (*rest.text)
		LIST_ADD(line.text, " ", "%s", rest.text);
	return line;
}

static void word_observed(struct what_if_row *row, const struct workload *workload)
{
	const struct deployment *deployment = &workload->deployment;
	int64_t limit = deployment->memory_limit;
	int64_t heap = row->what_if.heap.sizing.jvm.max_heap;
	int64_t largest = container_largest_heap(workload, limit);

	if (!known(limit))
		return;
	SAY("The heap is %.0f%% of its limit of %s.", percentage(heap, limit), BYTES(limit));
	if (!known(largest))
		return;
	SAY(" Up to %s was resident outside the heap", BYTES(deployment->outside));
	if (row->needed_limit > limit)
		SAY(": a full heap needs a limit of %lldM, or the kernel may kill the JVM",
		    row->needed_limit / MB);
	else if ((double)largest > SPARE * (double)heap)
		SAY(", which leaves room for a heap of %s: try --memory-limit %lldm",
		    BYTES(largest), limit / MB);
	SAY(".");
}

static void word_need(struct what_if_row *row, const struct workload *workload, int64_t limit)
{
	if (!known(row->needed_limit)) {
		SAY("Sizing a container takes a recording, which shows the memory outside the "
		    "heap.");
		return;
	}
	SAY("It needs a limit of %lldM, with the %s that was resident outside the heap.",
	    row->needed_limit / MB, BYTES(workload->deployment.outside));
	if (known(limit) && row->needed_limit > limit)
		SAY(" Under %s, the kernel may kill the JVM.", BYTES(limit));
}

static void word_change(struct what_if_row *row, const struct what_if_basis *basis)
{
	const struct workload *workload = basis->tuner->workload;
	const struct container_plan *plan = &row->plan;
	int64_t heap = row->what_if.heap.sizing.jvm.max_heap;

	if (row->leads_with_shares)
		SAY("That is a heap of %s in %s of %s. ", BYTES(heap),
		    plan->is_of_host ? "the host's memory" : "a limit", BYTES(plan->limit));
	word_need(row, workload,
		  row->role == WHAT_IF_SMALLEST
			  ? UNKNOWN
			  : known_or(basis->limit, workload->deployment.memory_limit));
	if (plan->has_shares && !row->leads_with_shares && !plan->is_of_host) {
		SAY(" In %lldM, the same heap is", plan->limit / MB);
		ram_flags_print(row->container.text, sizeof(row->container.text), &plan->shares);
		SAY(".");
	}
	if (plan->picked)
		SAY(" Name the collector: in %lldM, the JVM would pick %s.", plan->limit / MB,
		    collector_traits[plan->picked].name);
}

void what_if_container(struct what_if_row *row, const struct what_if_basis *basis,
		       struct settings flags)
{
	const struct workload *workload = basis->tuner->workload;
	bool is_observed = row->role == WHAT_IF_OBSERVED;
	bool is_smallest = row->role == WHAT_IF_SMALLEST;
	struct ram_flags asked = is_observed ? no_ram_flags : basis->shares;

	row->needed_limit = container_need(workload, flags.max_heap);
	row->plan = container_plan(workload, &flags,
				   is_observed	 ? UNKNOWN
				   : is_smallest ? row->needed_limit
						 : basis->limit,
				   asked);
	if (row->plan.has_shares || row->plan.picked)
		row->container_flags = flags_under(&row->plan, basis->tuner, flags);
	row->leads_with_shares =
		row->plan.has_shares && !is_smallest && has_percentage(&row->plan.shares) &&
		(has_percentage(&asked) ||
		 (workload->deployment.has_flags && !known(workload->flags.max_heap)));
	if (is_observed)
		word_observed(row, workload);
	else if (is_smallest || known(basis->limit) ||
		 flags.max_heap != basis->tuner->recorded.sizing.jvm.max_heap)
		word_change(row, basis);
}
