// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/tune/flag_changes.h"
#include "user/cmd/review.h"
#include "user/output/json.h"
#include "user/output/what_if_text.h"
#include "user/util/text.h"

struct tuning {
	const struct options *options;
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

/* Returns how many outlooks there are. */
static int search(struct tuning *tuning, const struct tuner *tuner, struct shown_what_if *shown)
{
	const struct options *options = tuning->options;
	struct proposal proposal;
	int count = 0;

	if (tuning->workload.totals.pause_ns <= 0) {
		tuning->problem = "a search needs the times of its pauses";
		return 0;
	}
	search_smallest(&proposal, tuner);
	if (proposal.is_found)
		shown[count++] = what_ifs_proposed(tuner, &proposal, WHAT_IF_SMALLEST);
	search_best(&proposal, tuner, options->goal ? options->goal - 1 : GOAL_THROUGHPUT,
		    options->max_heap ?: UNKNOWN);
	if (!proposal.is_found && options->max_heap &&
	    options->max_heap < tuner->settings.max_heap) {
		tuning->problem = "its live data does not fit --max-heap with room to work in";
		return 0;
	}
	shown[count++] = what_ifs_proposed(tuner, &proposal, WHAT_IF_RECOMMENDED);
	return count;
}

static int predict(struct tuning *tuning, const struct tuner *tuner, struct shown_what_if *shown)
{
	struct trial_heap heap;
	struct what_if what_if;

	tuning->problem = flag_changes_past_model(&tuning->changes, tuner)
				  ?: tuner_heap(tuner, &tuning->changes, &heap);
	if (tuning->problem)
		return 0;
	what_if_make(&what_if, tuner, &heap, INFINITY);
	*shown = what_ifs_what_if(tuner, &what_if, tuning->options->with);
	return 1;
}

static void answer(struct tuning *tuning, const struct tuner *tuner, const struct observation *end)
{
	struct shown_what_if shown[3] = { what_ifs_observed(tuner) };
	int count = 1 + (tuning->options->with ? predict : search)(tuning, tuner, shown + 1);

	if (count == 1)
		return;
	for (int i = 0; tuning->options->json && i < count; i++)
		json_record(tuning->page.out, "outlook", end->time_ns, end->uptime_ns,
			    what_if_fields, (struct row){ { &shown[i] } });
	if (tuning->answers++ && !tuning->options->json)
		page_line(&tuning->page, TONE_PLAIN, "");
	if (tuning->options->json)
		return;

	struct sentence jvm = explain_jvm(&tuning->analysis.jvm);

	if (known(shown->allocated))
		TEXT_ADD(jvm.text, "; %s allocated", BYTES(shown->allocated));
	page_note(&tuning->page, TONE_PLAIN, "JVM", "%s", jvm.text);
	what_ifs_print(&tuning->page, shown, count);
}

/* Without a load, which says what is modelled, it only checks the values. */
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

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	if (options->with && (options->goal || options->max_heap))
		return fail(fault, EUSAGE,
			    "--goal and --max-heap are for a search: leave out --with");

	struct tuning *tuning = calloc(1, sizeof(*tuning));

	if (!tuning)
		return fail(fault, ENOMEM, "out of memory");
	tuning->options = options;
	tuning->page = page_for(out);
	tuning->fault = fault;

	int status = read_changes(tuning, NULL);

	if (!status)
		status = review_until(options, (struct sink){ take, tuning }, &tuning->done, out,
				      fault);
	if (status >= 0 && tuning->error)
		status = tuning->error;
	if (status >= 0 && !tuning->answers && tuning->problem)
		status = fail(fault, EINVAL, "no answer: %s", tuning->problem);
	workload_free(&tuning->workload);
	free(tuning);
	return status;
}

const struct command tune_command = {
	.name = "tune",
	.purpose = "foretell what other heap flags would have done, or find better ones",
	.operands = "SOURCE",
	.details = SOURCE_HELP
	"Without --with, it also finds the smallest heap that the load runs well in.\n"
	"With it, a flag that is not modelled for the run's collector is refused.\n\n"
	"Examples:\n"
	"  jgctop tune shop.jgc\n"
	"  jgctop tune gc.log --with '-Xmn512m -XX:SurvivorRatio=4'\n"
	"  sudo jgctop tune --duration 10m --goal pause --max-heap 4g 4242\n",
	.options = TAKES(JSON) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(WITH) | TAKES(GOAL) |
		   TAKES(MAX_HEAP) | TAKES_REVIEW,
	.run = run,
};
