// SPDX-License-Identifier: MIT
#include "model/text.h"
#include "tests/unit/unit.h"

#include "model/analysis/analysis.h"

#define EDEN (80 * MB)
#define SURVIVOR (10 * MB)
#define OLD (100 * MB)
#define ROOM (20 * MB)

static struct analysis analysis;
static const struct failure_risk *const risk = &analysis.forecast.failure_risk;
/* When the last collection came. Eden takes a second to fill. */
static int64_t now_ns;

static void begin(enum collector collector)
{
	struct observation first = { OBSERVED_JVM };

	jvm_identity_init(&first.jvm);
	first.jvm.collector = collector;
	first.jvm.jdk = 21;
	first.jvm.max_heap = OLD + ROOM + EDEN;
	first.jvm.region = collector == COLLECTOR_G1 ? MB : UNKNOWN;
	now_ns = 0;
	analysis_take(&analysis, &first);
}

static struct observation collection(enum gc_outcome outcome, int64_t promoted)
{
	struct observation observation = { OBSERVED_GC, .uptime_ns = now_ns += SECOND };
	struct collection *gc = &observation.gc;

	collection_init(gc, GC_YOUNG);
	gc->outcome = outcome;
	gc->promoted = promoted;
	gc->pause_ns = MILLISECOND;
	gc->threshold = 3;
	gc->before.eden = gc->capacity.eden = EDEN;
	gc->before.survivor = gc->after.survivor = gc->after.eden = 0;
	gc->capacity.survivor = SURVIVOR;
	gc->before.old = gc->after.old = gc->after.heap = OLD;
	gc->capacity.old = gc->old_max = OLD + ROOM;
	gc->capacity.heap = analysis.jvm.max_heap;
	return observation;
}

static void collect(enum gc_outcome outcome, int64_t promoted)
{
	struct observation observation = collection(outcome, promoted);

	analysis_take(&analysis, &observation);
}

/* Eden is `percent` full, and all that was allocated between `from` and `to` percent is live. */
static struct observation look_at(int percent, int from, int to)
{
	struct observation observation = { OBSERVED_LOOKAHEAD,
					   .uptime_ns = now_ns + SECOND * percent / 100 };
	struct lookahead *look = &observation.lookahead;
	int64_t used = EDEN * percent / 100;

	look->traced = (struct young_state){ .used = unknown_spaces,
					     .eden_limit = EDEN,
					     .survivor_limit = SURVIVOR,
					     .threshold = 3,
					     .padded_average = UNKNOWN };
	look->traced.used.eden = used;
	look->traced.used.survivor = 0;
	look->traced.used.old = OLD;
	look->traced.used.free = ROOM + (known(analysis.jvm.region) ? EDEN - used : 0);
	look->latest = look->traced;
	look->live_survivors.known = true;
	look->held.bytes = UNKNOWN;
	for (int part = 0; part < EDEN_PARTS; part++)
		look->live_eden[part] =
			max64(min64(used * (part + 1) / EDEN_PARTS, EDEN * to / 100) -
				      max64(used * part / EDEN_PARTS, EDEN * from / 100),
			      0);
	return observation;
}

static void look(int percent, int from, int to)
{
	struct observation observation = look_at(percent, from, to);

	analysis_take(&analysis, &observation);
}

static void begin_calm(enum collector collector)
{
	begin(collector);
	for (int i = 0; i < 20; i++) {
		look(95, 93, 95);
		collect(OUTCOME_OK, 0);
	}
	assert_int_equal(analysis.board.warnings, 0);
}

static void assert_near(int64_t bytes, int64_t expected, int64_t tolerance)
{
	assert_in_range(bytes + tolerance, expected, expected + 2 * tolerance);
}

TEST(a_burst_is_warned_of_after_a_calm_history)
{
	for (enum collector collector = 0; collector < COLLECTORS; collector++) {
		if (!collector_traits[collector].copies_young)
			continue;
		begin_calm(collector);
		look(95, 20, 70);
		assert_true(analysis.forecast.is_lookahead && risk->alarm && risk->p_failure > 0.8);
		assert_near(analysis.forecast.promoted, 40 * MB - SURVIVOR, MB);
		collect(OUTCOME_FAILED, UNKNOWN);
		assert_false(analysis.forecast.is_lookahead);
		assert_int_equal(analysis.board.failures_warned, 1);
	}
}

TEST(a_look_at_an_empty_eden_makes_no_forecast)
{
	begin_calm(COLLECTOR_G1);
	look(50, 20, 30);
	assert_true(analysis.has_look_forecast);
	collect(OUTCOME_OK, 0);
	look(0, 0, 0);
	assert_false(analysis.has_look_forecast || analysis.forecast.is_lookahead);
}

TEST(a_look_needs_no_history)
{
	begin(COLLECTOR_SERIAL);
	look(95, 20, 70);
	assert_true(risk->alarm);
	begin(COLLECTOR_G1);
	look(95, 20, 70);
	assert_true(risk->alarm);
}

TEST(g1_needs_room_for_its_survivors_too)
{
	begin_calm(COLLECTOR_SERIAL);
	look(95, 20, 50);
	assert_false(risk->alarm);
	begin_calm(COLLECTOR_G1);
	look(95, 20, 50);
	assert_true(risk->alarm);
	assert_int_equal(risk->room, ROOM);
}

TEST(humongous_objects_take_room_and_pinned_regions_need_none)
{
	begin_calm(COLLECTOR_G1);

	struct observation observation = look_at(95, 20, 35);

	analysis_take(&analysis, &observation);
	assert_false(risk->alarm);
	observation.lookahead.latest.used.free -= 12 * MB;
	analysis_take(&analysis, &observation);
	assert_true(risk->alarm);
	observation.lookahead.latest.pinned = EDEN * 3 / 4;
	analysis_take(&analysis, &observation);
	assert_false(risk->alarm);
}

TEST(a_burst_that_goes_on_is_carried_to_the_end_of_eden)
{
	begin_calm(COLLECTOR_SERIAL);
	look(88, 55, 88);
	assert_near(analysis.forecast.promoted, EDEN * 45 / 100 - SURVIVOR, 2 * MB);
	assert_true(risk->alarm);
}

TEST(a_working_set_is_not_taken_for_a_burst)
{
	for (enum collector collector = 0; collector < COLLECTORS; collector++) {
		int live = collector == COLLECTOR_G1 ? 21 : 32;

		if (!collector_traits[collector].copies_young)
			continue;
		begin(collector);
		for (int i = 0; i < 3; i++) {
			look(88, 88 - live, 88);

			struct observation gc =
				collection(OUTCOME_OK, EDEN * live / 100 - SURVIVOR);

			gc.gc.after.survivor = SURVIVOR;
			analysis_take(&analysis, &gc);
		}
		look(88, 88 - live, 88);
		assert_near(analysis.forecast.promoted, EDEN * live / 100 - SURVIVOR, MB);
		assert_false(risk->alarm);
	}
}

TEST(survivors_are_promoted_at_the_threshold)
{
	begin_calm(COLLECTOR_SERIAL);

	struct observation observation = look_at(95, 0, 0);

	observation.lookahead.live_survivors.bytes[2] = 2 * MB;
	observation.lookahead.live_survivors.bytes[3] = 3 * MB;
	analysis_take(&analysis, &observation);
	assert_near(analysis.forecast.promoted, 3 * MB, KB);
}

TEST(a_full_old_gen_is_no_danger_while_the_survivor_space_takes_all)
{
	for (int live = 2; live <= 20; live += 18) {
		begin_calm(COLLECTOR_SERIAL);

		struct observation observation = look_at(95, 20, 20 + live);

		observation.lookahead.latest.used.free = KB;
		observation.lookahead.latest.padded_average = 0;
		analysis_take(&analysis, &observation);
		assert_int_equal(risk->alarm != ALARM_NONE, EDEN * live / 100 > SURVIVOR);
	}
}

TEST(a_collection_that_will_be_refused_cannot_fail)
{
	begin_calm(COLLECTOR_SERIAL);

	struct observation observation = look_at(95, 20, 70);

	observation.lookahead.latest.padded_average = 2 * ROOM;
	analysis_take(&analysis, &observation);
	assert_true(!risk->alarm && risk->p_failure == 0 && risk->p_full == 1);
}

TEST(an_early_alarm_waits_and_a_withdrawn_one_counts)
{
	begin_calm(COLLECTOR_SERIAL);
	look(60, 0, 50);
	assert_true(!risk->alarm && risk->p_failure > 0.5);
	look(88, 0, 50);
	look(92, 0, 50);
	assert_true(risk->alarm);
	look(97, 0, 0);
	assert_false(risk->alarm);
	collect(OUTCOME_OK, 0);
	collect(OUTCOME_OK, 0);
	assert_int_equal(analysis.board.warnings, 1);
}

TEST(what_looks_miss_is_learned_and_the_range_holds)
{
	uint64_t seed = 5;

	begin(COLLECTOR_PARALLEL);
	for (int i = 0; i < 1000; i++) {
		int percent = 15 + (int)(next_random(&seed) % 12);
		int64_t noise = (int64_t)(next_random(&seed) % (100 * KB));

		look(95, 0, percent);
		collect(OUTCOME_OK, (EDEN * percent / 100 - SURVIVOR) * 11 / 10 + MB + noise);
	}
	assert_in_range(analysis.board.our_error / analysis.board.scored, 0, 60 * KB);
	assert_in_range(100 * analysis.board.in_range / analysis.board.scored, 86, 94);
}

TEST(a_partial_look_does_not_lower_the_forecast)
{
	begin(COLLECTOR_SERIAL);
	for (int i = 0; i < 30; i++) {
		struct observation observation = look_at(95, 0, 1 + i % 5);

		observation.lookahead.is_lower_bound = true;
		analysis_take(&analysis, &observation);
		collect(OUTCOME_OK, 5 * MB);
	}
	assert_in_range(analysis.board.our_error / analysis.board.scored, 0, 10 * KB);
}

static void partial_look(int percent, int from, int to)
{
	struct observation observation = look_at(percent, from, to);

	observation.lookahead.is_lower_bound = true;
	analysis_take(&analysis, &observation);
}

TEST(a_partial_look_keeps_what_a_whole_one_found)
{
	begin_calm(COLLECTOR_SERIAL);
	look(88, 20, 70);
	partial_look(96, 0, 0);
	assert_true(risk->alarm);
	assert_near(analysis.forecast.promoted, 40 * MB - SURVIVOR, MB);
}

TEST(a_partial_look_at_a_burst_allows_for_what_it_did_not_trace)
{
	begin_calm(COLLECTOR_G1);
	partial_look(95, 93, 95);
	assert_false(risk->alarm);
	collect(OUTCOME_OK, 0);
	partial_look(95, 40, 60);
	assert_true(risk->alarm);
}

TEST(g1_collects_the_regions_that_failed_from_jdk_22)
{
	for (int jdk = 21; jdk <= 22; jdk++) {
		begin_calm(COLLECTOR_G1);
		analysis.jvm.jdk = jdk;

		struct observation burst = look_at(95, 10, 90);
		struct observation failure = collection(OUTCOME_FAILED, UNKNOWN);

		burst.lookahead.held = (struct held){ 3 * ROOM, "static Shop.orders" };
		analysis_take(&analysis, &burst);
		failure.gc.before.old -= 3 * ROOM;
		analysis_take(&analysis, &failure);
		look(95, 93, 95);
		assert_int_equal(risk->alarm, jdk == 22 ? ALARM_RETAINED : ALARM_NONE);
		collect(OUTCOME_OK, 0);
		look(95, 93, 95);
		assert_false(risk->alarm || known(analysis.holder.held.bytes));
	}
}

TEST(an_alarm_from_history_waits_for_looks_only_while_they_come)
{
	struct observation tight;
	int waited = 0;

	begin_calm(COLLECTOR_G1);
	do {
		tight = collection(OUTCOME_FAILED, UNKNOWN);
		tight.gc.after.heap = tight.gc.after.old = OLD + ROOM;
		analysis_take(&analysis, &tight);
		assert_true(risk->p_failure >= 0.3);
	} while (!risk->alarm && ++waited < 10);
	assert_in_range(waited, 1, 3);
}

TEST(the_holder_lasts_through_a_failure_and_its_full_collection)
{
	struct observation observation;

	begin_calm(COLLECTOR_SERIAL);
	assert_false(known(analysis.holder.held.bytes));
	observation = look_at(90, 20, 70);
	observation.lookahead.held = (struct held){ 40 * MB, "static Shop.orders" };
	analysis_take(&analysis, &observation);
	look(94, 20, 70);
	observation = look_at(97, 95, 97);
	observation.lookahead.is_lower_bound = true;
	observation.lookahead.held = (struct held){ MB, "static Shop.sessions" };
	analysis_take(&analysis, &observation);
	collect(OUTCOME_FAILED, UNKNOWN);
	observation = collection(OUTCOME_NONE, UNKNOWN);
	observation.gc.kind = GC_FULL;
	analysis_take(&analysis, &observation);
	assert_string_equal(analysis.holder.held.path, "static Shop.orders");
	collect(OUTCOME_OK, 0);
	assert_false(known(analysis.holder.held.bytes));
}

static void look_with_holder(int64_t bytes, const char *path)
{
	struct observation observation = look_at(90, 20, 70);

	observation.lookahead.held.bytes = bytes;
	TEXT_COPY(observation.lookahead.held.path, path);
	analysis_take(&analysis, &observation);
}

TEST(failures_in_a_row_keep_their_holder_until_a_look_finds_another)
{
	begin_calm(COLLECTOR_G1);
	look_with_holder(40 * MB, "static Shop.orders");
	collect(OUTCOME_FAILED, UNKNOWN);
	assert_false(analysis.holder.is_of_last_failure);
	collect(OUTCOME_FAILED, UNKNOWN);
	assert_true(analysis.holder.is_of_last_failure);
	look_with_holder(MB, "static Shop.sessions");
	assert_string_equal(analysis.holder.held.path, "static Shop.orders");
	look_with_holder(30 * MB, "static Shop.index");
	collect(OUTCOME_FAILED, UNKNOWN);
	assert_string_equal(analysis.holder.held.path, "static Shop.index");
	assert_false(analysis.holder.is_of_last_failure);
	collect(OUTCOME_OK, 0);
	collect(OUTCOME_FAILED, UNKNOWN);
	assert_false(known(analysis.holder.held.bytes));
}

TEST(a_look_with_any_numbers_gives_a_sound_forecast)
{
	static const int64_t values[] = { UNKNOWN, 0, 1, MB, 50 * MB, GB, PLAUSIBLE_MAX - 1 };
	uint64_t seed = 9;

	for (int i = 0; i < 20000; i++) {
		if (i % 500 == 0)
			begin(i % 1000 ? COLLECTOR_G1 : COLLECTOR_CMS);

		struct observation observation = look_at(95, 20, 70);
		struct lookahead *look = &observation.lookahead;
		int64_t *fields[] = { &look->traced.used.eden,
				      &look->latest.used.eden,
				      &look->latest.used.free,
				      &look->latest.used.old,
				      &look->latest.eden_limit,
				      &look->latest.survivor_limit,
				      &look->latest.pinned,
				      &look->live_eden[7],
				      &look->error,
				      &look->live_survivors.bytes[4],
				      &look->duration_ns };

		for (int change = 0; change < 3; change++)
			*fields[next_random(&seed) % COUNT(fields)] =
				values[next_random(&seed) % COUNT(values)];
		analysis_take(&analysis, &observation);
		assert_true(analysis.forecast.low <= analysis.forecast.promoted &&
			    analysis.forecast.promoted <= analysis.forecast.high &&
			    analysis.forecast.low >= UNKNOWN);
		assert_false(risk->p_failure < 0 || risk->p_failure > 1 || risk->need < UNKNOWN);
		if (i % 3 == 0)
			collect(OUTCOME_OK, MB);
	}
}
