// SPDX-License-Identifier: MIT
#include "model/forecast/projection.h"

#include <string.h>

#include "model/policy/rules.h"

/* A look is late if no more than this share of eden is still to be allocated. */
#define LATE_SHARE 0.15F
/* Two looks give a slope if this share of eden was allocated between them. */
#define LEAST_STEP 0.02F
#define LEAST_FOR_REGRESSION 8
/* Of the usual live share, for each unseen byte. A byte that was seen has a weight of 1. */
#define USUAL_WEIGHT 0.5F
/* Of what a partial look finds beyond the expected, this share again is taken to be untraced. */
#define UNTRACED_SHARE 0.5F
/* The live share of one part of eden differs from its neighbours' by about this much, by chance. */
#define SHARE_NOISE 0.3F

enum look_expert {
	BY_PROFILE, /* the default */
	BY_NO_CHANGE,
	BY_OLDEST,
	BY_USUAL_GROWTH,
	BY_SLOPE,
	BY_BIAS,
	BY_FACTOR,
	BY_REGRESSION,
	BY_HISTORY,
	EXPERTS,
};

void projection_init(struct projection *projection)
{
	memset(projection, 0, sizeof(*projection));
	for (int kind = 0; kind < LOOK_KINDS; kind++)
		projection->records[kind].promoted = interval_start;
}

static float clamp(float value, float least, float most)
{
	return minf(maxf(value, least), most);
}

/* Before the first collection, history knows neither the survivor space nor the threshold. */
static float survivor_limit(const struct jvm_identity *jvm, const struct cohorts *cohorts,
			    const struct young_state *state)
{
	if (known(state->survivor_limit))
		return (float)state->survivor_limit;
	return cohorts->limit > 0 ? cohorts->limit
				  : (float)state->eden_limit / (float)jvm->survivor_ratio;
}

static int64_t threshold_of(const struct jvm_identity *jvm, const struct cohorts *cohorts,
			    const struct lookahead *look, float limit)
{
	int64_t by_rule = rule_threshold(jvm, &look->live_survivors,
					 rule_desired_survivor(jvm, (int64_t)limit));

	return known_or(cohorts->threshold, known_or(look->latest.threshold, by_rule));
}

static struct live_young live_of(const struct lookahead *look, int64_t threshold,
				 const struct flows *usual)
{
	struct live_young live = { (float)lookahead_live_eden(look) };

	if (!look->live_survivors.known)
		return (struct live_young){ live.from_eden, usual->staying, usual->tenured };
	for (int age = 0; age < AGES; age++)
		*(age < threshold ? &live.staying : &live.tenured) +=
			(float)known_or(look->live_survivors.bytes[age], 0);
	return live;
}

/* The live share of eden's parts from `first` up to, but not including, `end`. */
static float live_share(const struct lookahead *look, int first, int end)
{
	float part = (float)look->traced.used.eden / EDEN_PARTS;
	float bytes = 0;

	for (int at = first; at < end; at++)
		bytes += (float)look->live_eden[at];
	return minf(bytes / (part * (float)(end - first)), 1);
}

/* What was allocated first has outlived the working set, so this much of it lives long. */
static float oldest_share(const struct lookahead *look)
{
	return live_share(look, 0, EDEN_PARTS / 2);
}

/* The newest part is left out: it holds the working set too. */
static float recent_share(const struct lookahead *look)
{
	return live_share(look, EDEN_PARTS - 3, EDEN_PARTS - 1);
}

/* The live data in eden's newest part that is replaced as fast as it dies. */
static float working_set_of(const struct lookahead *look)
{
	return (live_share(look, EDEN_PARTS - 1, EDEN_PARTS) - recent_share(look)) *
	       (float)look->traced.used.eden / EDEN_PARTS;
}

/*
 * The share of what is being allocated now that adds to the live data. It is that of the parts
 * before the newest, unless the newest, less the usual working set, shows a clear change.
 */
static float newest_share(const struct projection *projection, const struct lookahead *look)
{
	float part = (float)look->traced.used.eden / EDEN_PARTS;
	float usual = projection->cycles ? median_of(projection->working_sets,
						     (int)min64(projection->cycles, WORKING_SETS))
					 : maxf(working_set_of(look), 0);
	float change = (working_set_of(look) - usual) / part;
	float weight = change * change / (change * change + SHARE_NOISE * SHARE_NOISE);

	return clamp(recent_share(look) + weight * change, 0, 1);
}

/* The further ahead of a look, the less its share says, and the more the usual one does. */
static float coming_share(const struct projection *projection, const struct cohorts *cohorts,
			  const struct lookahead *look, float unseen)
{
	float seen = (float)look->traced.used.eden;
	float newest = newest_share(projection, look);
	float usual = minf(ratio_or(&cohorts->eden_share, newest), 1);

	return usual + (newest - usual) * seen / (seen + unseen * USUAL_WEIGHT);
}

static struct live_young grown(struct live_young live, float bytes)
{
	live.from_eden += bytes;
	return live;
}

/* Goes on as between the last two looks. Survivors can only die. */
static struct live_young by_slope(const struct seen *earlier, const struct seen *latest,
				  float unseen, struct live_young otherwise)
{
	if (!(earlier->eden > 0 && latest->eden > earlier->eden))
		return otherwise;

	struct live_young before = earlier->live;
	struct live_young now = latest->live;
	float steps = unseen / (latest->eden - earlier->eden);
	float growth = minf((now.from_eden - before.from_eden) * steps, unseen);

	return (struct live_young){
		.from_eden = now.from_eden + maxf(growth, 0),
		.staying =
			clamp(now.staying + (now.staying - before.staying) * steps, 0, now.staying),
		.tenured =
			clamp(now.tenured + (now.tenured - before.tenured) * steps, 0, now.tenured),
	};
}

static float promoted_of(struct live_young live, float room)
{
	const struct flows flows = { .tenured = live.tenured,
				     .staying = live.staying,
				     .room = room };

	return flows_promoted(&flows, live.from_eden);
}

static float copied_of(struct live_young live)
{
	return live.from_eden + live.staying + live.tenured;
}

static struct live_young at_least(struct live_young live, struct live_young least)
{
	return (struct live_young){ maxf(live.from_eden, least.from_eden),
				    maxf(live.staying, least.staying),
				    maxf(live.tenured, least.tenured) };
}

/* Adds what partial looks probably did not reach. */
static struct live_young with_untraced(const struct projection *projection,
				       const struct flows *usual, struct live_young live,
				       float full_eden)
{
	struct live_young expected = { usual->from_eden, usual->staying, usual->tenured };

	if (projection_has_whole_look(projection))
		expected = projection->latest.live;
	live = grown(live,
		     UNTRACED_SHARE * maxf(projection->found.from_eden - expected.from_eden, 0));
	live.from_eden = minf(live.from_eden, full_eden);
	return at_least(live, expected);
}

/*
 * History counts as an expert, within what the look leaves open: when a burst comes, its record of
 * being right means nothing.
 */
static float history_within_look(const struct look_record *record, const struct promotion *history,
				 const struct outlook *outlook)
{
	const float *experts = record->ensemble.experts;
	float slack = 2 * (outlook->error + record->promoted.mean_error);
	float least = minf(experts[BY_NO_CHANGE], experts[BY_SLOPE]) - slack;
	float most = outlook->kind == LOOK_PARTIAL
			     ? INFINITY
			     : experts[BY_NO_CHANGE] + outlook->unseen + slack;

	if (!history->learned)
		return experts[BY_PROFILE];
	return clamp(history->interval.expected, maxf(least, 0), most);
}

/* Adds the experts that correct the others by what earlier looks got wrong, and weighs them all. */
static void weigh_experts(struct look_record *record, const struct promotion *history,
			  const struct outlook *outlook, float most)
{
	float *experts = record->ensemble.experts;
	float plain = experts[BY_PROFILE];
	float spread;

	experts[BY_HISTORY] = history_within_look(record, history, outlook);
	experts[BY_BIAS] = maxf(plain + ratio_or(&record->bias, 0), 0);
	experts[BY_FACTOR] = plain * clamp(ratio_or(&record->factor, 1), 0.5F, 2);

	const float terms[REGRESSION_TERMS] = { 1, experts[BY_NO_CHANGE],
						plain - experts[BY_NO_CHANGE], outlook->unseen,
						experts[BY_HISTORY] };

	memcpy(record->terms, terms, sizeof(terms));
	experts[BY_REGRESSION] = record->learned < LEAST_FOR_REGRESSION
					 ? plain
					 : regression_predict(&record->regression, terms);

	/* Small past errors must not decide where the experts now differ by much more. */
	struct ensemble ensemble = record->ensemble;

	for (int expert = 0; expert < EXPERTS; expert++)
		ensemble.losses[expert] += fabsf(experts[expert] - plain);

	float expected = minf(ensemble_prediction(&ensemble, EXPERTS, &spread), most);

	expected = floorf(expected / WORD) * WORD;
	spread += outlook->error + fabsf(plain - experts[BY_NO_CHANGE]) / 4;
	interval_set(&record->promoted, expected, spread, most);
}

static void note_whole_look(struct projection *projection, const struct lookahead *look,
			    struct seen seen, float full_eden)
{
	if (seen.eden - projection->latest.eden > full_eden * LEAST_STEP)
		projection->earlier = projection->latest;
	projection->latest = seen;
	projection->found = seen.live;
	projection->working_set = working_set_of(look);
}

bool projection_look(struct projection *projection, const struct jvm_identity *jvm,
		     const struct promotion *history, const struct lookahead *look,
		     struct outlook *outlook)
{
	const struct cohorts *cohorts = &history->cohorts;
	float eden = (float)look->traced.used.eden;

	if (!(eden > 0) || !known(look->latest.eden_limit) || !known(lookahead_live_eden(look)))
		return false;

	float limit = survivor_limit(jvm, cohorts, &look->latest);
	int64_t threshold = known_or(threshold_of(jvm, cohorts, look, limit), jvm->max_threshold);
	float full = maxf((float)max64(look->latest.eden_limit, look->latest.used.eden), eden);
	float unseen = full - eden;
	float room = threshold ? limit * cohorts->fill : 0;
	struct live_young now = live_of(look, threshold, &cohorts->usual);

	/* A partial look shows the least that is live. An earlier one may have seen more. */
	if (look->is_lower_bound)
		now = projection->found = at_least(now, projection->found);
	else
		note_whole_look(projection, look, (struct seen){ eden, now }, full);

	struct live_young then =
		grown(now, unseen * coming_share(projection, cohorts, look, unseen));
	struct live_young sloped;

	if (look->is_lower_bound) {
		sloped = then = with_untraced(projection, &cohorts->usual, then, full);
	} else {
		sloped = by_slope(&projection->earlier, &projection->latest, unseen, then);
		then.staying = sloped.staying;
		then.tenured = sloped.tenured;
	}

	bool is_early = unseen > full * LATE_SHARE;

	*outlook = (struct outlook){
		.kind = look->is_lower_bound ? LOOK_PARTIAL
			: is_early	     ? LOOK_EARLY
					     : LOOK_LATE,
		.is_early = is_early,
		.unseen = unseen,
		.eden = full,
		.survivor = room,
		.copied = copied_of(then),
		.tenured = then.tenured,
		.growth = then.from_eden - now.from_eden,
		.error = (float)known_or(look->error, 0),
	};

	struct look_record *record = &projection->records[outlook->kind];
	float *experts = record->ensemble.experts;

	experts[BY_PROFILE] = promoted_of(then, room);
	experts[BY_NO_CHANGE] = promoted_of(now, room);
	experts[BY_OLDEST] = promoted_of(grown(now, unseen * oldest_share(look)), room);
	experts[BY_SLOPE] = promoted_of(sloped, room);
	record->unseen = unseen;
	record->copied_so_far = outlook->copied - outlook->growth;
	experts[BY_USUAL_GROWTH] = promoted_of(
		grown(then, unseen * ratio_or(&record->growth, 0) - outlook->growth), room);
	/* With PLAB waste, old can grow by somewhat more than young holds. */
	weigh_experts(record, history, outlook,
		      2 * (full + (float)known_or(look->traced.used.survivor, 0)));
	record->pending = true;
	record->profile_growth = outlook->growth;
	/* A working set that spans several parts of eden looks like a burst, but never grows. */
	outlook->growth -= minf(unseen * ratio_median(&record->overstated), outlook->growth);
	outlook->copied = record->copied_so_far + outlook->growth;
	outlook->promoted = record->promoted;
	return true;
}

static void learn(struct look_record *record, const struct collection *gc)
{
	int64_t kept = known_or(ages_from(&gc->ages, 1), gc->after.survivor);
	float promoted = (float)gc->promoted;
	float plain = record->ensemble.experts[BY_PROFILE];

	ensemble_learn(&record->ensemble, EXPERTS, promoted, 1);
	regression_learn(&record->regression, record->terms, promoted);
	if (known(kept)) {
		float growth = maxf(promoted + (float)kept - record->copied_so_far, 0);

		ratio_learn(&record->growth, record->unseen, growth);
		ratio_learn(&record->overstated, record->unseen,
			    maxf(record->profile_growth - growth, 0));
	}
	ratio_learn(&record->bias, 1, promoted - plain);
	ratio_learn(&record->factor, plain, promoted);
	interval_learn(&record->promoted, promoted, ++record->learned);
}

void projection_take(struct projection *projection, const struct collection *gc)
{
	bool has_outcome = gc && gc->outcome == OUTCOME_OK && known(gc->promoted) && !gc->pinned;

	for (int kind = 0; kind < LOOK_KINDS; kind++) {
		struct look_record *record = &projection->records[kind];

		if (record->pending && has_outcome)
			learn(record, gc);
		record->pending = false;
	}
	if (projection_has_whole_look(projection))
		projection->working_sets[projection->cycles++ % WORKING_SETS] =
			projection->working_set;
	projection->latest.eden = projection->earlier.eden = 0;
	projection->found = (struct live_young){ 0 };
}
