// SPDX-License-Identifier: MIT
/* jgctop tune: predicts the effect of other heap flags, or searches for better ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/tune/flag_changes.h"
#include "user/cmd/record.h"
#include "user/output/json.h"
#include "user/output/what_if_text.h"
#include "user/util/text.h"

struct tune_options {
	struct record_options record;
	const char *with;
	int goal; /* 0, or an enum goal plus 1 */
	int64_t max_heap;
	int64_t memory_limit;
};

#define AT(member) offsetof(struct tune_options, member)

struct tuning {
	bool json;
	const struct tune_options *options;
	struct settings changes;
	struct ram_flags shares;
	struct page page;
	struct report_state report;
	struct live_trend live;
	struct workload workload;
	int64_t answers;
	const char *problem;
	bool has_changes; /* for this run */
	bool done;
	int error;
	struct fault *fault;
};

/* The largest heap that a search may propose; UNKNOWN for the run's. */
static int64_t largest_heap(struct tuning *tuning)
{
	const struct tune_options *options = tuning->options;
	int64_t most = container_largest_heap(&tuning->workload, options->memory_limit);

	if (!options->memory_limit)
		return options->max_heap ?: UNKNOWN;
	if (!known(most) && !options->max_heap)
		tuning->problem = "this source does not show the memory outside the heap: use a "
				  "recording, or add --max-heap";
	else if (!most)
		tuning->problem = "the memory outside the heap leaves nothing of --memory-limit";
	return min64(known_or(most, INT64_MAX), options->max_heap ?: INT64_MAX);
}

/* Returns how many rows it has written. */
static int search(struct tuning *tuning, const struct what_if_basis *basis,
		  struct what_if_row *rows)
{
	const struct tuner *tuner = basis->tuner;
	int64_t heap = largest_heap(tuning);
	struct smallest_heap smallest = { 0 };
	struct proposal proposal;
	int count = 0;

	if (tuning->workload.totals.pause_ns <= 0)
		tuning->problem = "a search needs pause times";
	if (tuning->problem)
		return 0;
	search_best(&proposal, tuner, basis->goal, heap);
	if (!proposal.is_found && known(heap) && heap < tuner->settings.max_heap) {
		tuning->problem =
			known(basis->live.most)
				? "its live data does not fit that size with enough free heap"
				: "what may be live does not fit that size: measure it with "
				  "'jgctop "
				  "record --tune'";
		return 0;
	}
	if (basis->live.state == LIVE_STEADY)
		smallest_heap_find(&smallest, tuner, &basis->live);
	rows[count++] = what_if_row_searched(basis, smallest.proposal.is_found);
	if (smallest.proposal.is_found)
		rows[count++] = what_if_row_smallest(basis, &smallest);
	rows[count++] = what_if_row_recommended(basis, &proposal);
	return count;
}

static int predict(struct tuning *tuning, const struct what_if_basis *basis,
		   struct what_if_row *rows)
{
	const struct tuner *tuner = basis->tuner;
	struct proposal asked = { .changes = tuning->changes };
	struct candidate_heap heap;

	tuning->problem =
		container_size_heap(&asked.changes, tuner->workload, basis->limit, basis->shares)
			?: flag_changes_past_model(&asked.changes, tuner)
			?: tuner_heap(tuner, &asked.changes, &heap);
	if (tuning->problem)
		return 0;
	what_if_make(&asked.what_if, tuner, &heap, INFINITY);
	rows[0] = what_if_row_observed(basis);
	rows[1] = what_if_row_requested(basis, &asked, tuning->options->with);
	return 2;
}

static void answer(struct tuning *tuning, const struct tuner *tuner, const struct observation *end)
{
	const struct tune_options *options = tuning->options;
	struct what_if_basis basis = {
		tuner,
		live_trend_judge(&tuning->live, &tuning->report),
		options->goal ? options->goal - 1 : GOAL_THROUGHPUT,
		options->memory_limit ?: UNKNOWN,
		tuning->shares,
	};
	struct what_if_row rows[3];
	int count = (options->with ? predict : search)(tuning, &basis, rows);

	if (!count)
		return;
	for (int i = 0; tuning->json && i < count; i++)
		JSON_RECORD_AT(tuning->page.out, "outlook", end, what_if_fields, &rows[i]);
	if (tuning->answers++ && !tuning->json)
		page_line(&tuning->page, TONE_PLAIN, "");
	if (tuning->json)
		return;

	struct sentence jvm = explain_jvm(&tuning->report.analysis.jvm);

	if (known(rows->allocated))
		TEXT_ADD(jvm.text, "; %s allocated", BYTES(rows->allocated));
	page_note(&tuning->page, TONE_PLAIN, "JVM", "%s", jvm.text);
	what_if_rows_print(&tuning->page, rows, count);
}

/* Without a workload it only checks the values: which flags are modelled depends on that. */
static int read_changes(struct tuning *tuning, const struct workload *workload)
{
	char *copy = strdup(tuning->options->with ?: "");
	char *rest = copy;
	struct fault *fault = tuning->fault;
	int error = copy ? 0 : fail(fault, ENOMEM, "out of memory");

	settings_init(&tuning->changes);
	tuning->shares = no_ram_flags;
	for (char *flag; !error && (flag = strsep(&rest, " \t\r\n"));) {
		bool is_share = ram_flags_has_name(flag);
		const char *expected = is_share ? ram_flags_take(&tuning->shares, flag)
				       : *flag	? flag_changes_check(flag)
						: NULL;
		char modelled[384];

		if (expected) {
			error = fail(fault, EUSAGE, "--with: for %s, expected %s", flag, expected);
		} else if (*flag && !is_share && workload &&
			   !flag_changes_take(&tuning->changes, workload, flag)) {
			flag_changes_list(modelled, sizeof(modelled), workload->jvm.collector);
			error = fail(fault, EUSAGE,
				     "--with: %.100s is not modelled; on %s, tune models %s, "
				     "MaxRAMPercentage",
				     flag, traits_of(&workload->jvm)->name, modelled);
		}
	}
	free(copy);
	return error;
}

static void take(void *context, const struct observation *observation)
{
	struct tuning *tuning = context;
	struct tuner tuner;

	if (tuning->error)
		return;
	report_state_take(&tuning->report, observation);
	live_trend_take(&tuning->live, observation, &tuning->report.analysis.jvm);
	workload_take(&tuning->workload, observation, &tuning->report.analysis);
	tuning->has_changes &= observation->type != OBSERVED_JVM;

	/* By the first collection, the run's collector and flags are known. */
	if (!tuning->has_changes &&
	    (observation->type == OBSERVED_GC || observation->type == OBSERVED_END) &&
	    traits_of(&tuning->workload.jvm)->copies_young) {
		tuning->has_changes = true;
		tuning->error = read_changes(tuning, &tuning->workload);
		tuning->done = tuning->error;
	}
	if (observation->type != OBSERVED_END || tuning->error)
		return;
	tuning->problem = tuner_open(&tuner, &tuning->workload);
	if (!tuning->problem)
		answer(tuning, &tuner, observation);
	if (tuning->problem && tuning->answers)
		fprintf(stderr, "No answer for a later run: %s.\n", tuning->problem);
	tuner_close(&tuner);
}

static int run(void *parsed, struct fault *fault)
{
	struct tune_options *options = parsed;
	struct common_options *common = parsed;
	struct tuning tuning = { common->json, options, .page = page_for(common->out),
				 .fault = fault };
	struct driver driver = { { take, &tuning }, &tuning.done, .prefers_history = true };

	if (options->with && (options->goal || options->max_heap))
		return fail(fault, EUSAGE,
			    "--goal and --max-heap are for a search: leave out --with");
	record_apply_defaults(&options->record);
	common->source.traces_live_set = true;

	int status = read_changes(&tuning, NULL) ?: run_source(&driver, common, fault);

	if (status >= 0 && tuning.error)
		status = tuning.error;
	if (status >= 0 && !tuning.answers && tuning.problem)
		status = fail(fault, EINVAL, "no answer: %s", tuning.problem);
	workload_free(&tuning.workload);
	class_totals_free(&tuning.report.classes);
	return status;
}

const struct command tune_command = {
	.name = "tune",
	.purpose = "predict the effect of other heap flags, or find better ones",
	.operands = "SOURCE",
	.details = SOURCE_HELP
	"Without --with, it also finds the smallest heap, if the live size was measured: on a "
	"pid,\n"
	"by 'record --tune', or by a full collection.\n"
	"With --with, a flag that is not modelled for the run's collector is refused.\n\n"
	"Examples:\n"
	"  jgctop tune shop.jgc\n"
	"  jgctop tune gc.log --with '-Xmn512m -XX:SurvivorRatio=4'\n"
	"  jgctop tune shop.jgc --memory-limit 4g --with -XX:MaxRAMPercentage=70\n"
	"  sudo jgctop tune --duration 10m --goal pause --max-heap 4g 4242\n",
	OPTION_TABLE(struct tune_options, OPTION_JSON,
		     OPTION("with", ARG_TEXT, AT(with), "FLAGS", "the heap flags to try"),
		     OPTION("goal", ARG_CHOICE, AT(goal), "throughput|pause",
			    "minimize total pause time, or the longest pause"),
		     OPTION("max-heap", ARG_SIZE, AT(max_heap), "SIZE",
			    "the largest heap to try (the run's own -Xmx)"),
		     OPTION("memory-limit", ARG_SIZE, AT(memory_limit), "SIZE",
			    "the container's memory limit to size the heap for"),
		     OPTION_DIR, OPTIONS_FROM_TO_POD, OPTION_DURATION, OPTIONS_OUTPUT,
		     OPTION_LOOKAHEAD, OPTION_SOURCE, OPTION_ATTACH),
	.run = run,
};
