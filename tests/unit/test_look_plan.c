// SPDX-License-Identifier: MIT
/* The timing and the budget of looks, against a simulated eden. */
#include "tests/unit/unit.h"
#include "user/collect/look_plan.h"

#define EDEN (256 * MB)
#define TLAB (EDEN / 50)
#define TICK_NS (250 * MICROSECOND)
#define POLL_CPU_NS (50 * MICROSECOND)

struct simulation {
	struct jvm_identity jvm;
	struct look_budget budget;
	struct look_plan plan;
	struct young_state state;
	int64_t now_ns;
	double allocated;
	int64_t live;	 /* that each look finds */
	int64_t cost_ns; /* of a whole trace */
	int64_t poll_at_ns;
	int64_t answer_at_ns; /* 0: no look is running */
	struct lookahead look;

	int64_t polls;
	int64_t looks;
	int64_t cpu_ns;
	int64_t least_balance_ns;
	double last_fill; /* at the end of this interval's last look */
};

static struct young_state state_of(int64_t eden, int64_t old, int64_t free)
{
	return (struct young_state){ 1,
				     { .eden = eden, .old = old, .free = free, .heap = eden + old },
				     EDEN };
}

static void begin(struct simulation *run, enum lookahead_mode mode, bool is_for_host)
{
	*run = (struct simulation){ .jvm.collector = COLLECTOR_SERIAL,
				    .state = state_of(0, GB, 8 * MB),
				    .cost_ns = 3 * MILLISECOND,
				    .least_balance_ns = INT64_MAX };
	look_budget_init(&run->budget, mode, is_for_host, 0);
	look_plan_init(&run->plan, &run->jvm, mode, &run->budget.limits);
}

static int64_t spend(struct simulation *run, int64_t cpu_ns)
{
	int64_t balance_ns = look_budget_spend(&run->budget, cpu_ns, run->now_ns);

	run->cpu_ns += cpu_ns;
	run->least_balance_ns = min64(run->least_balance_ns, balance_ns);
	return balance_ns;
}

static void poll_once(struct simulation *run)
{
	look_plan_take_state(&run->plan, &run->state, run->now_ns);
	run->polls++;

	struct look_step step = look_plan_step(&run->plan, spend(run, POLL_CPU_NS));

	run->poll_at_ns = run->now_ns + min64(step.wait_ns, 50 * MILLISECOND);
	if (!step.budget_ns)
		return;
	run->look = (struct lookahead){ run->state, .cpu_ns = min64(run->cost_ns, step.budget_ns),
					.live_eden = { run->live }, .live_survivors.known = true };
	run->answer_at_ns = run->now_ns + run->look.cpu_ns;
	run->looks++;
	spend(run, run->look.cpu_ns);
}

static void answer(struct simulation *run)
{
	bool is_in_time = run->look.traced.number == run->state.number;

	look_plan_take_look(&run->plan, is_in_time ? &run->look : NULL, run->look.cpu_ns);
	if (is_in_time)
		run->last_fill = run->allocated / EDEN;
	run->answer_at_ns = 0;
	run->poll_at_ns = run->now_ns;
}

/* Until the next collection, `speed` times as fast from that fill. Returns the last look's fill. */
static double fill_eden(struct simulation *run, int64_t fill_ns, double burst_from, double speed)
{
	run->last_fill = 0;
	for (run->allocated = 0; run->allocated < EDEN; run->now_ns += TICK_NS) {
		run->state.used.eden = min64(round_up((int64_t)run->allocated, TLAB), EDEN);
		if (run->answer_at_ns && run->now_ns >= run->answer_at_ns)
			answer(run);
		if (!run->answer_at_ns && run->now_ns >= run->poll_at_ns)
			poll_once(run);
		run->allocated += (double)EDEN * TICK_NS / (double)fill_ns *
				  (run->allocated >= burst_from * EDEN ? speed : 1);
	}
	run->state.number++;
	return run->last_fill;
}

static void fill_steadily(struct simulation *run, int64_t fill_ns, int64_t total_ns)
{
	for (int64_t end_ns = run->now_ns + total_ns; run->now_ns < end_ns;)
		fill_eden(run, fill_ns, 1, 1);
}

static bool is_needed(struct simulation *run, struct young_state spaces)
{
	look_plan_take_state(&run->plan, &spaces, run->now_ns += SECOND);
	return look_plan_is_needed(&run->plan);
}

TEST(no_look_is_needed_while_old_can_take_all_of_young)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	assert_false(is_needed(&run, state_of(0, GB, 300 * MB)));
	assert_true(is_needed(&run, state_of(0, GB, 250 * MB)));
	begin(&run, LOOKAHEAD_ALWAYS, false);
	assert_true(is_needed(&run, state_of(0, GB, 300 * MB)));
}

TEST(g1_fills_eden_from_its_free_regions)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	run.jvm.collector = COLLECTOR_G1;
	assert_true(is_needed(&run, state_of(0, GB, 300 * MB)));
	assert_false(is_needed(&run, state_of(0, GB, 600 * MB)));
	assert_false(is_needed(&run, state_of(200 * MB, GB, 400 * MB)));
	/* A humongous object has taken some. */
	assert_true(is_needed(&run, state_of(200 * MB, GB + 100 * MB, 300 * MB)));
}

TEST(the_daemon_looks_only_where_trouble_is_near)
{
	struct simulation run;
	struct collection gc;

	begin(&run, LOOKAHEAD_AUTO, true);
	run.jvm.collector = COLLECTOR_G1;
	collection_init(&gc, GC_YOUNG);
	gc.after.survivor = 4 * MB;
	look_plan_take_collection(&run.plan, &gc, 0);
	assert_false(is_needed(&run, state_of(0, 60 * MB, 360 * MB)));
	assert_false(is_needed(&run, state_of(20 * MB, 60 * MB, 340 * MB)));
	assert_true(is_needed(&run, state_of(40 * MB, GB, 320 * MB)));
	assert_false(is_needed(&run, state_of(60 * MB, 60 * MB, 300 * MB)));
	gc.promoted = 50 * MB;
	look_plan_take_collection(&run.plan, &gc, run.now_ns);
	assert_true(is_needed(&run, state_of(80 * MB, 60 * MB, 280 * MB)));
	gc.promoted = 0;
	for (int i = 0; i < 20; i++)
		look_plan_take_collection(&run.plan, &gc, run.now_ns);
	assert_false(is_needed(&run, state_of(100 * MB, 60 * MB, 260 * MB)));
	gc.outcome = OUTCOME_FAILED;
	look_plan_take_collection(&run.plan, &gc, run.now_ns);
	assert_true(is_needed(&run, state_of(120 * MB, 60 * MB, 240 * MB)));
	/* It has gone idle. */
	run.now_ns += 100 * SECOND;
	assert_false(is_needed(&run, state_of(120 * MB, 60 * MB, 240 * MB)));
}

TEST(the_state_is_read_again_only_after_a_collection_that_may_matter)
{
	struct simulation run;
	struct collection gc;

	begin(&run, LOOKAHEAD_AUTO, true);
	assert_false(is_needed(&run, state_of(0, 100 * MB, 200 * MB)));
	collection_init(&gc, GC_YOUNG);
	assert_true(look_plan_may_need_after(&run.plan, &gc));
	gc.after = (struct spaces){ .survivor = 4 * MB, .old = 104 * MB };
	gc.capacity.eden = EDEN;
	assert_false(look_plan_may_need_after(&run.plan, &gc));
	gc.after.old = 180 * MB;
	assert_true(look_plan_may_need_after(&run.plan, &gc));
	gc.after.old = 100 * MB;
	gc.outcome = OUTCOME_FAILED;
	look_plan_take_collection(&run.plan, &gc, run.now_ns);
	assert_true(look_plan_may_need_after(&run.plan, &gc));
}

TEST(the_last_look_ends_near_a_full_eden_at_any_pace)
{
	static const int64_t paces_ns[] = { 300 * MILLISECOND, SECOND, 10 * SECOND };

	for (size_t i = 0; i < COUNT(paces_ns); i++) {
		struct simulation run;

		begin(&run, LOOKAHEAD_AUTO, false);
		for (int round = 0; round < 10; round++)
			assert_true(fill_eden(&run, paces_ns[i], 1, 1) > 0.9);
		assert_in_range(run.looks, 10, 40);
		assert_in_range(run.polls, 0, run.now_ns / (5 * MILLISECOND));
	}
}

TEST(a_late_burst_is_looked_at_before_its_collection)
{
	struct simulation run;
	uint64_t seed = 1;
	int seen = 0;

	begin(&run, LOOKAHEAD_AUTO, false);
	run.cost_ns = 6 * MILLISECOND;
	for (int round = 0; round < 100; round++) {
		int64_t fill_ns = (300 + (int64_t)(next_random(&seed) % 700)) * MILLISECOND;
		double from = 0.5 + (double)(next_random(&seed) % 35) / 100;
		double speed = 2 + (double)(next_random(&seed) % 7);

		fill_eden(&run, fill_ns, 1, 1);
		seen += fill_eden(&run, fill_ns, from, speed) > from + (1 - from) / 4;
	}
	assert_in_range(seen, 95, 100);
}

TEST(no_look_begins_with_less_time_than_the_last_one_took)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	run.live = 100 * MB;
	run.cost_ns = 12 * MILLISECOND;
	for (int round = 0; round < 5; round++) {
		fill_eden(&run, 400 * MILLISECOND, 1, 1);
		assert_int_equal(run.look.cpu_ns, run.cost_ns);
	}
}

TEST(the_daemon_looks_at_a_jvm_that_collects_between_any_two_polls)
{
	struct simulation run;
	struct young_state spaces = state_of(100 * MB, GB, 8 * MB);

	begin(&run, LOOKAHEAD_AUTO, true);
	assert_false(is_needed(&run, spaces));
	spaces.number += 3;
	assert_true(is_needed(&run, spaces));
}

TEST(a_look_waits_for_its_holder_only_while_there_is_time)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	is_needed(&run, state_of(0, GB, 8 * MB));
	is_needed(&run, state_of(EDEN / 2, GB, 8 * MB));
	assert_in_range(look_plan_patience_ns(&run.plan), 100 * MILLISECOND, SECOND / 2);
	is_needed(&run, state_of(EDEN - MB, GB, 8 * MB));
	assert_int_equal(look_plan_patience_ns(&run.plan), 0);
}

TEST(a_program_that_pauses_with_eden_partly_full_is_looked_at_once)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	run.state.used.eden = EDEN / 3;
	for (; run.now_ns < 10 * SECOND; run.now_ns += 50 * MILLISECOND) {
		poll_once(&run);
		if (run.answer_at_ns)
			answer(&run);
	}
	assert_int_equal(run.looks, 1);
}

TEST(a_remark_pause_does_not_begin_an_interval)
{
	struct simulation run;
	struct young_state spaces = state_of(100 * MB, GB, 200 * MB);

	begin(&run, LOOKAHEAD_AUTO, false);
	run.jvm.collector = COLLECTOR_G1;
	look_plan_take_state(&run.plan, &spaces, SECOND);
	spaces.number++;
	look_plan_take_state(&run.plan, &spaces, 2 * SECOND);
	assert_int_equal(run.plan.pace.began_ns, SECOND);
	spaces.number++;
	spaces.used.eden = MB;
	look_plan_take_state(&run.plan, &spaces, 3 * SECOND);
	assert_int_equal(run.plan.pace.began_ns, 3 * SECOND);
}

TEST(refused_collections_leave_the_budget_to_later_looks)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	run.state.padded_average = 20 * MB;
	run.live = 100 * MB;
	run.cost_ns = SECOND;
	fill_steadily(&run, 400 * MILLISECOND, 20 * SECOND);
	assert_true(run.looks > 0);
	assert_true(spend(&run, 0) > run.budget.limits.capacity_ns / 2);
}

TEST(one_look_is_enough_if_the_rest_of_eden_would_fit)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	run.state.used.free = 200 * MB;
	fill_steadily(&run, SECOND, 10 * SECOND);
	assert_int_equal(run.looks, 10);
	run.live = 150 * MB;
	fill_steadily(&run, SECOND, 10 * SECOND);
	assert_in_range(run.looks, 30, 70);
}

TEST(costly_looks_stay_within_the_budget_and_out_of_debt)
{
	for (int is_for_host = 0; is_for_host < 2; is_for_host++) {
		struct simulation run;

		begin(&run, LOOKAHEAD_AUTO, is_for_host);
		run.live = 100 * MB;
		run.cost_ns = SECOND;
		fill_steadily(&run, 300 * MILLISECOND, 60 * SECOND);
		assert_in_range(run.cpu_ns, 1, run.now_ns / (is_for_host ? 100 : 20));
		assert_true(run.least_balance_ns > 0);
	}
}

TEST(rapid_collections_leave_the_budget_to_later_looks)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	run.live = 100 * MB;
	run.cost_ns = 20 * MILLISECOND;
	fill_steadily(&run, 20 * MILLISECOND, SECOND);
	run.least_balance_ns = INT64_MAX;
	fill_steadily(&run, 20 * MILLISECOND, 20 * SECOND);
	assert_true(run.least_balance_ns >= run.budget.limits.capacity_ns / 4);
	assert_true(fill_eden(&run, 400 * MILLISECOND, 1, 1) > 0.8);
}

TEST(looks_go_on_after_a_slow_one)
{
	struct simulation run;

	begin(&run, LOOKAHEAD_AUTO, false);
	look_plan_take_look(&run.plan, NULL, 5 * SECOND);
	fill_steadily(&run, 400 * MILLISECOND, 4 * SECOND);
	assert_true(fill_eden(&run, 400 * MILLISECOND, 1, 1) > 0.85);
}

TEST(the_last_child_of_the_daemon_is_for_a_jvm_that_has_failed)
{
	struct look_budget budget;
	int children = 0;

	look_budget_init(&budget, LOOKAHEAD_AUTO, true, 0);
	while (look_budget_add_child(&budget, false))
		children++;
	assert_int_equal(children, budget.limits.most_children - 1);
	assert_true(look_budget_add_child(&budget, true));
	assert_false(look_budget_add_child(&budget, true));
	look_budget_remove_child(&budget);
	assert_true(look_budget_add_child(&budget, true));
}
