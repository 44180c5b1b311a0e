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
};

#define AT(member) offsetof(struct tune_options, member)

struct tuning {
	bool json;
	const struct tune_options *options;
	struct settings changes;
	struct page page;
	struct analysis analysis;
	struct workload workload;
	int64_t answers;
	const char *problem;
	bool has_changes; /* for this run */
	bool done;
	int error;
	struct fault *fault;
};

/* Returns how many what-ifs it has written. */
static int search(struct tuning *tuning, const struct tuner *tuner, struct what_if_row *shown)
{
	const struct tune_options *options = tuning->options;
	struct proposal proposal;
	int count = 0;

	if (tuning->workload.totals.pause_ns <= 0) {
		tuning->problem = "a search needs pause times";
		return 0;
	}
	search_smallest(&proposal, tuner);
	if (proposal.is_found)
		shown[count++] = what_if_row_proposed(tuner, &proposal, WHAT_IF_SMALLEST);
	search_best(&proposal, tuner, options->goal ? options->goal - 1 : GOAL_THROUGHPUT,
		    options->max_heap ?: UNKNOWN);
	if (!proposal.is_found && options->max_heap &&
	    options->max_heap < tuner->settings.max_heap) {
		tuning->problem = "its live data does not fit --max-heap with enough free heap";
		return 0;
	}
	shown[count++] = what_if_row_proposed(tuner, &proposal, WHAT_IF_RECOMMENDED);
	return count;
}

static int predict(struct tuning *tuning, const struct tuner *tuner, struct what_if_row *shown)
{
	struct candidate_heap heap;
	struct what_if what_if;

	tuning->problem = flag_changes_past_model(&tuning->changes, tuner)
				  ?: tuner_heap(tuner, &tuning->changes, &heap);
	if (tuning->problem)
		return 0;
	what_if_make(&what_if, tuner, &heap, INFINITY);
	*shown = what_if_row_requested(tuner, &what_if, tuning->options->with);
	return 1;
}

static void answer(struct tuning *tuning, const struct tuner *tuner, const struct observation *end)
{
	struct what_if_row shown[3] = { what_if_row_observed(tuner) };
	int count = 1 + (tuning->options->with ? predict : search)(tuning, tuner, shown + 1);

	if (count == 1)
		return;
	for (int i = 0; tuning->json && i < count; i++)
		JSON_RECORD_AT(tuning->page.out, "outlook", end, what_if_fields, &shown[i]);
	if (tuning->answers++ && !tuning->json)
		page_line(&tuning->page, TONE_PLAIN, "");
	if (tuning->json)
		return;

	struct sentence jvm = explain_jvm(&tuning->analysis.jvm);

	if (known(shown->allocated))
		TEXT_ADD(jvm.text, "; %s allocated", BYTES(shown->allocated));
	page_note(&tuning->page, TONE_PLAIN, "JVM", "%s", jvm.text);
	what_if_rows_print(&tuning->page, shown, count);
}

/* Without a workload it only checks the values: which flags are modelled depends on that. */
static int read_changes(struct tuning *tuning, const struct workload *workload)
{
	char *copy = strdup(tuning->options->with ?: "");
	char *rest = copy;
	struct fault *fault = tuning->fault;
	int error = copy ? 0 : fail(fault, ENOMEM, "out of memory");

	settings_init(&tuning->changes);
	for (char *flag; !error && (flag = strsep(&rest, " \t\r\n"));) {
		const char *expected = *flag ? flag_changes_check(flag) : NULL;
		char modelled[256];

		if (expected) {
			error = fail(fault, EUSAGE, "--with: for %s, expected %s", flag, expected);
		} else if (*flag && workload &&
			   !flag_changes_take(&tuning->changes, workload, flag)) {
			flag_changes_list(modelled, sizeof(modelled), workload->jvm.collector);
			error = fail(fault, EUSAGE,
				     "--with: %.100s is not modelled; on %s, tune models %s", flag,
				     traits_of(&workload->jvm)->name, modelled);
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
	analysis_take(&tuning->analysis, observation);
	workload_take(&tuning->workload, observation, &tuning->analysis);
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
	return status;
}

const struct command tune_command = {
	.name = "tune",
	.purpose = "predict the effect of other heap flags, or find better ones",
	.operands = "SOURCE",
	.details = SOURCE_HELP
	"Without --with, it also finds the smallest heap that the workload runs well in.\n"
	"With it, a flag that is not modelled for the run's collector is refused.\n\n"
	"Examples:\n"
	"  jgctop tune shop.jgc\n"
	"  jgctop tune gc.log --with '-Xmn512m -XX:SurvivorRatio=4'\n"
	"  sudo jgctop tune --duration 10m --goal pause --max-heap 4g 4242\n",
	OPTION_TABLE(struct tune_options, OPTION_JSON,
		     OPTION("with", ARG_TEXT, AT(with), "FLAGS", "the heap flags to try"),
		     OPTION("goal", ARG_CHOICE, AT(goal), "throughput|pause",
			    "minimize total pause time, or the longest pause"),
		     OPTION("max-heap", ARG_SIZE, AT(max_heap), "SIZE",
			    "the largest heap to try (the run's own -Xmx)"),
		     OPTION_DIR, OPTIONS_FROM_TO_POD, OPTION_DURATION, OPTIONS_OUTPUT,
		     OPTION_LOOKAHEAD, OPTION_SOURCE, OPTION_ATTACH),
	.run = run,
};
