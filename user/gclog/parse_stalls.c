// SPDX-License-Identifier: MIT
#include "user/gclog/parse_stalls.h"

void log_stalls_init(struct log_stalls *stalls)
{
	*stalls = (struct log_stalls){ .collector_id = UNKNOWN };
}

void log_stalls_note_collector(struct log_stalls *stalls, const struct run *run,
			       struct decorated line)
{
	if (stalls->has_collector_id || !traits_of(&run->jvm)->compacts_concurrently)
		return;
	stalls->has_collector_id = true;
	stalls->collector_id = decorators_id(line);
}

/* The stalled thread writes the line. An id that the collector's lines have too is the pid. */
static int64_t tid_of(const struct log_stalls *stalls, struct decorated line)
{
	int64_t id = decorators_id(line);

	return known(stalls->collector_id) && id != stalls->collector_id ? id : UNKNOWN;
}

void log_stalls_end(struct log_stalls *stalls, struct run *run, struct stamp end)
{
	if (stalls->is_open)
		run_stall(run, stamp_is_known(end) ? end : stalls->began,
			  &(struct stall){ stamp_since(end, stalls->began), stalls->tid });
	stalls->is_open = false;
}

/* "Allocation Stall (NAME) 1.500ms", where the name may have parentheses too. */
static bool take_zgc_stall(const struct log_stalls *stalls, struct run *run, struct decorated line)
{
	const char *end = strrchr(line.message, ')');
	struct stall stall = { duration_after(end ?: "", ")"), tid_of(stalls, line) };

	if (!end || !known(stall.stalled_ns))
		return false;
	COPY_PART(stall.thread, line.message, end - line.message);
	run_stall(run, run_dated(run, decorators_stamp(line)), &stall);
	return true;
}

bool log_stalls_take(struct log_stalls *stalls, struct run *run, struct decorated line)
{
	if (take(&line.message, "Allocation Stall ("))
		return take_zgc_stall(stalls, run, line);
	if (!traits_of(&run->jvm)->can_degenerate || !*line.decorators ||
	    !begins(line.message, "Failed to allocate ") || text_ends(line.message, "evacuation"))
		return false;
	log_stalls_end(stalls, run, UNKNOWN_STAMP);
	stalls->is_open = true;
	stalls->began = run_dated(run, decorators_stamp(line));
	stalls->tid = tid_of(stalls, line);
	return true;
}

bool log_stalls_take_pacing(struct collection *cycle, struct run *run, const char *message)
{
	if (!traits_of(&run->jvm)->can_degenerate)
		return false;
	message = skip_spaces(message);
	/* A log that has the free set's lines has the pacer's too, from the JVM's start. */
	if (begins(message, "Pacer for "))
		run->jvm.paces = 1;
	else if (begins(message, "Free: ") && run->has_header && !run->rotated)
		run->jvm.paces = known_or(run->jvm.paces, 0);
	else if (is_digit(*message) && text_ends(message, "%): <total>"))
		add_known(&cycle->paced_ns, known_product(take_count(&message), MILLISECOND));
	else
		return false;
	return true;
}
