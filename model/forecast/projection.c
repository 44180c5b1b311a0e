// SPDX-License-Identifier: MIT
#include "model/forecast/projection.h"

#include <string.h>

#include "model/policy/rules.h"

/* A look is late if no more than this share of eden is still to be allocated. */
#define LATE_SHARE 0.15F
/* Two looks give a slope if this share of eden was allocated between them. */
#define LEAST_STEP 0.02F
#define LEAST_FOR_REGRESSION 8

enum look_expert {
	BY_PROFILE, /* the default */
	BY_NO_CHANGE,
	BY_OLDEST,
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

/* What was allocated first has outlived the working set, so this much of it lives long. */
static float oldest_share(const struct lookahead *look)
{
	float bytes = 0;

	for (int part = 0; part < EDEN_PARTS / 2; part++)
		bytes += (float)look->live_eden[part];
	return minf(2 * bytes / (float)look->traced.used.eden, 1);
}

/*
 * The share of what is being allocated now that adds to the live data. The newest part of eden also
 * holds the working set, whose size stays the same as eden fills.
 */
static float newest_share(struct projection *projection, const struct lookahead *look)
{
	float part = (float)look->traced.used.eden / EDEN_PARTS;
	float newest = (float)look->live_eden[EDEN_PARTS - 1];
	float usual = projection->cycles ? median_of(projection->working_sets,
						     (int)min64(projection->cycles, WORKING_SETS))
					 : maxf(newest - (float)look->live_eden[EDEN_PARTS - 2], 0);

	if (!look->is_lower_bound)
		projection->working_set = newest - oldest_share(look) * part;
	return clamp((newest - usual) / part, 0, 1);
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

/* A partial look shows the least that is live. History may know of more. */
static struct live_young at_least_usual(struct live_young live, const struct flows *usual)
{
	return (struct live_young){ maxf(live.from_eden, usual->from_eden),
				    maxf(live.staying, usual->staying),
				    maxf(live.tenured, usual->tenured) };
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

	spread += outlook->error + fabsf(plain - experts[BY_NO_CHANGE]) / 4;
	interval_set(&record->promoted, expected, spread, most);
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
	struct live_young then = grown(now, unseen * newest_share(projection, look));
	struct live_young sloped = then;

	if (look->is_lower_bound) {
		sloped = then = at_least_usual(then, &cohorts->usual);
	} else {
		if (eden - projection->latest.eden > full * LEAST_STEP)
			projection->earlier = projection->latest;
		projection->latest = (struct seen){ eden, now };
		sloped = by_slope(&projection->earlier, &projection->latest, unseen, then);
		then.staying = sloped.staying;
		then.tenured = sloped.tenured;
	}
	*outlook = (struct outlook){
		.kind = look->is_lower_bound	     ? LOOK_PARTIAL
			: unseen > full * LATE_SHARE ? LOOK_EARLY
						     : LOOK_LATE,
		.unseen = unseen,
		.eden = full,
		.survivor = room,
		.copied = copied_of(then),
		.growth = then.from_eden - now.from_eden,
		.error = (float)known_or(look->error, 0),
	};

	struct look_record *record = &projection->records[outlook->kind];
	float *experts = record->ensemble.experts;

	experts[BY_PROFILE] = promoted_of(then, room);
	experts[BY_NO_CHANGE] = promoted_of(now, room);
	experts[BY_OLDEST] = promoted_of(grown(now, unseen * oldest_share(look)), room);
	experts[BY_SLOPE] = promoted_of(sloped, room);
	/* With PLAB waste, old can grow by somewhat more than young holds. */
	weigh_experts(record, history, outlook,
		      2 * (full + (float)known_or(look->traced.used.survivor, 0)));
	record->pending = true;
	outlook->promoted = record->promoted;
	return true;
}

static void learn(struct look_record *record, float promoted)
{
	float plain = record->ensemble.experts[BY_PROFILE];

	ensemble_learn(&record->ensemble, EXPERTS, promoted, 1);
	regression_learn(&record->regression, record->terms, promoted);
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
			learn(record, (float)gc->promoted);
		record->pending = false;
	}
	if (projection->latest.eden > 0)
		projection->working_sets[projection->cycles++ % WORKING_SETS] =
			projection->working_set;
	projection->latest.eden = projection->earlier.eden = 0;
}
