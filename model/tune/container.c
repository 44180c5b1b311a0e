// SPDX-License-Identifier: MIT
#include "model/tune/container.h"

#include "model/analysis/footprint.h"
#include "model/policy/sizing.h"
#include "model/text.h"

int64_t container_need(const struct workload *workload, int64_t heap)
{
	return footprint_limit_for(heap, workload->deployment.outside);
}

int64_t container_largest_heap(const struct workload *workload, int64_t limit)
{
	return footprint_heap_for(limit, workload->deployment.outside);
}

/* The JVM rounds a heap up, to 2M or a region. */
static bool gives_heap(const struct workload *workload, const struct ram_flags *shares,
		       int64_t memory, int64_t heap)
{
	int64_t step = max64(2 * MB, workload->jvm.region);

	return round_up(ram_flags_heap(shares, memory), step) == round_up(heap, step);
}

/* Earlier updates miss the limits of cgroup v2, and would take their share of the host. */
static bool reads_limits(const struct workload *workload)
{
	const struct jvm_identity *jvm = &workload->jvm;

	return !workload->deployment.ignores_limits &&
	       (jvm->jdk >= 15 || (jvm->jdk == 11 && text_number(jvm->version, ".0.") >= 16) ||
		(jvm->jdk == 8 && text_number(jvm->version, "_") >= 372));
}

int64_t container_memory(const struct workload *workload)
{
	const struct deployment *deployment = &workload->deployment;
	int64_t limit = deployment->memory_limit;
	int64_t heap = workload->jvm.max_heap;
	bool has_xmx = known(workload->flags.max_heap);
	double percent = deployment->ram.percents[RAM_MAX];

	if (!deployment->has_flags || known(deployment->ram.max_ram))
		return deployment->ram.max_ram;
	if (known(limit) && (has_xmx ? reads_limits(workload)
				     : gives_heap(workload, &deployment->ram, limit, heap)))
		return limit;
	return !has_xmx && percent > 0 && known(heap)
		       ? plausible((uint64_t)fmin((double)heap * 100 / percent, 0x1p60))
		       : UNKNOWN;
}

/* To three digits. It is rounded down, as the JVM rounds the heap up. */
static double percent_of(int64_t heap, int64_t memory)
{
	double percent = fmin(percentage(heap, memory), 100);
	double scale = percent >= 10 ? 10 : percent >= 1 ? 100 : 1000;

	return floor(percent * scale) / scale;
}

static struct ram_flags shares_for(const struct workload *workload, const struct settings *flags,
				   int64_t memory, struct ram_flags shares)
{
	double *percents = shares.percents;
	double percent = percent_of(flags->max_heap, memory);

	if (known(shares.max_ram))
		shares.max_ram = memory;
	if (!gives_heap(workload, &shares, memory, flags->max_heap)) {
		percents[RAM_MAX] = percent;
		if (ram_flags_heap(&shares, memory) != (int64_t)((double)memory * percent / 100))
			percents[RAM_MIN] = percent;
	}
	/* The JVM takes no more than the largest heap. */
	if (flags->initial_heap == flags->max_heap)
		percents[RAM_INITIAL] =
			percents[RAM_MAX] >= percent - 1 ? percents[RAM_MAX] : percent;
	return shares;
}

static bool names_collector(const struct settings *flags)
{
	return flags->use_serial > 0 || flags->use_parnew > 0 || flags->use_cms > 0 ||
	       flags->use_parallel > 0 || flags->use_g1 > 0;
}

bool container_picked_serial(const struct workload *workload)
{
	return workload->jvm.collector == COLLECTOR_SERIAL && workload->deployment.has_flags &&
	       !names_collector(&workload->flags);
}

bool container_has_one_cpu(const struct workload *workload)
{
	const struct deployment *deployment = &workload->deployment;

	/* Serial with a server's memory was picked for want of CPUs. */
	return deployment->cpu_quota <= 1 ||
	       (container_picked_serial(workload) &&
		known_or(deployment->memory_limit, SERVER_MEMORY) >= SERVER_MEMORY);
}

static enum collector picked_under(const struct workload *workload, const struct settings *flags,
				   int64_t limit)
{
	const struct deployment *deployment = &workload->deployment;
	const struct jvm_identity *jvm = &workload->jvm;
	enum collector picked = sizing_default_collector(
		jvm->jdk, container_has_one_cpu(workload) ? 1 : SERVER_CPUS, limit);

	if (!deployment->has_flags || names_collector(&workload->flags) || names_collector(flags))
		return 0;
	return picked == jvm->collector ? 0 : picked;
}

struct container_plan container_plan(const struct workload *workload, const struct settings *flags,
				     int64_t limit, struct ram_flags asked)
{
	const struct deployment *deployment = &workload->deployment;
	struct ram_flags shares = ram_flags_overlay(deployment->ram, asked);
	int64_t memory = container_memory(workload);
	struct container_plan plan = {
		.limit = known_or(asked.max_ram, known_or(limit, memory)),
		.is_of_host = !known(limit) && !known(shares.max_ram) &&
			      memory != deployment->memory_limit,
		.picked = known(limit) ? picked_under(workload, flags, limit) : 0,
	};

	plan.has_shares =
		known(plan.limit) && flags->max_heap <= plan.limit &&
		(known(memory) || !isnan(asked.percents[RAM_MAX]) || reads_limits(workload));
	plan.shares =
		plan.has_shares ? shares_for(workload, flags, plan.limit, shares) : no_ram_flags;
	return plan;
}

const char *container_size_heap(struct settings *changes, const struct workload *workload,
				int64_t limit, struct ram_flags asked)
{
	const struct settings *given = &workload->flags;
	struct ram_flags shares = ram_flags_overlay(workload->deployment.ram, asked);
	int64_t memory = known_or(asked.max_ram, known_or(limit, container_memory(workload)));
	bool sets_heap = !isnan(asked.percents[RAM_MAX]) || !isnan(asked.percents[RAM_MIN]);
	bool sets_initial = !isnan(asked.percents[RAM_INITIAL]);

	/* A heap that was a share of memory follows the limit. */
	sets_heap |= (known(limit) || known(asked.max_ram)) && workload->deployment.has_flags &&
		     !known(given->max_heap);
	if (!sets_heap && !sets_initial)
		return NULL;
	if (!known(memory))
		return "a percentage needs the memory that it is of: add --memory-limit";
	if (sets_heap && !known(changes->max_heap))
		changes->max_heap = round_up(
			max64(max64(ram_flags_heap(&shares, memory), changes->initial_heap), 1),
			2 * MB);

	int64_t heap = known_or(changes->max_heap, workload->jvm.max_heap);
	double initial = shares.percents[RAM_INITIAL];

	if (known(changes->initial_heap) || isnan(initial))
		return NULL;

	int64_t bytes = round_up((int64_t)((double)memory * initial / 100), 2 * MB);

	if (bytes >= heap ||
	    (sets_initial && initial != workload->deployment.ram.percents[RAM_INITIAL]))
		changes->initial_heap = min64(max64(bytes, 2 * MB), heap);
	return NULL;
}
