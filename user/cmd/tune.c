// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/cmd/review.h"
#include "user/view/json.h"
#include "user/view/outlooks.h"

struct tuning {
	const struct options *options;
	struct settings changes;
	struct page page;
	struct analysis analysis;
	struct load load;
	int64_t answers;
	const char *problem;
};

/* Returns how many outlooks there are. */
static int search(struct tuning *tuning, const struct tuner *tuner, struct shown_outlook *shown)
{
	const struct options *options = tuning->options;
	struct proposal proposal;
	int count = 0;

	if (tuning->load.totals.pause_ns <= 0) {
		tuning->problem = "a search needs the times of its pauses";
		return 0;
	}
	search_smallest(&proposal, tuner);
	if (proposal.is_found)
		shown[count++] = outlooks_proposed(tuner, &proposal, OUTLOOK_SMALLEST);
	search_best(&proposal, tuner, options->goal ? options->goal - 1 : GOAL_THROUGHPUT,
		    options->max_heap ?: UNKNOWN);
	if (!proposal.is_found && options->max_heap &&
	    options->max_heap < tuner->settings.max_heap) {
		tuning->problem = "its live data does not fit --max-heap with room to work in";
		return 0;
	}
	shown[count++] = outlooks_proposed(tuner, &proposal, OUTLOOK_RECOMMENDED);
	return count;
}

static int foretell(struct tuning *tuning, const struct tuner *tuner, struct shown_outlook *shown)
{
	struct trial_heap heap;
	struct outlook outlook;

	tuning->problem = tuner_heap(tuner, &tuning->changes, &heap);
	if (tuning->problem)
		return 0;
	outlook_make(&outlook, tuner, &heap, INFINITY);
	*shown = outlooks_what_if(tuner, &outlook, tuning->options->with);
	return 1;
}

static void answer(struct tuning *tuning, const struct tuner *tuner, const struct observation *end)
{
	struct shown_outlook shown[3] = { outlooks_observed(tuner) };
	int count = 1 + (tuning->options->with ? foretell : search)(tuning, tuner, shown + 1);

	if (count == 1)
		return;
	for (int i = 0; tuning->options->json && i < count; i++)
		json_record(tuning->page.out, "outlook", end->time_ns, end->uptime_ns,
			    outlook_fields, (struct row){ { &shown[i] } });
	if (tuning->answers++ && !tuning->options->json)
		page_line(&tuning->page, TONE_PLAIN, "");
	if (tuning->options->json)
		return;
	page_note(&tuning->page, TONE_PLAIN, "JVM", "%s; %s allocated",
		  explain_jvm(&tuning->analysis.jvm).text, BYTES((int64_t)tuning->load.allocated));
	outlooks_print(&tuning->page, shown, count);
}

static void take(void *context, const struct observation *observation)
{
	struct tuning *tuning = context;
	struct tuner tuner;

	analysis_take(&tuning->analysis, observation);
	load_take(&tuning->load, observation, &tuning->analysis);
	if (observation->type != OBSERVED_END)
		return;
	tuning->problem = tuner_open(&tuner, &tuning->load);
	if (!tuning->problem)
		answer(tuning, &tuner, observation);
	if (tuning->problem && tuning->answers)
		fprintf(stderr, "No answer for a later run: %s.\n", tuning->problem);
	tuner_close(&tuner);
}

static int read_changes(struct settings *changes, const char *text, struct fault *fault)
{
	char *copy = strdup(text ?: "");
	char *rest = copy;
	int error = copy ? 0 : fail(fault, ENOMEM, "out of memory");

	settings_init(changes);
	for (char *flag; !error && (flag = strsep(&rest, " \t\r\n"));) {
		const char *expected = *flag ? settings_take(changes, flag) : NULL;

		if (expected)
			error = fail(fault, EUSAGE, "--with: for %s, expected %s", flag, expected);
	}
	free(copy);
	return error;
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

	int status = read_changes(&tuning->changes, options->with, fault);

	if (!status)
		status = review(options, (struct sink){ take, tuning }, out, fault);
	if (status >= 0 && !tuning->answers && tuning->problem)
		status = fail(fault, EINVAL, "no answer: %s", tuning->problem);
	load_free(&tuning->load);
	free(tuning);
	return status;
}

const struct command tune_command = {
	.name = "tune",
	.purpose = "foretell what other heap flags would have done, or find better ones",
	.operands = "SOURCE",
	.details = SOURCE_HELP
	"Without --with, it also finds the smallest heap that the load runs well in.\n\n"
	"Examples:\n"
	"  jgctop tune shop.jgc\n"
	"  jgctop tune gc.log --with '-Xmn512m -XX:SurvivorRatio=4'\n"
	"  sudo jgctop tune --duration 10m --goal pause --max-heap 4g 4242\n",
	.options = TAKES(JSON) | TAKES(OUTPUT) | TAKES(FORCE) | TAKES(WITH) | TAKES(GOAL) |
		   TAKES(MAX_HEAP) | TAKES_REVIEW,
	.run = run,
};
