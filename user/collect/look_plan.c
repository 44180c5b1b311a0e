// SPDX-License-Identifier: MIT
#include "user/collect/look_plan.h"

#include "model/forecast/room.h"
#include "model/policy/rules.h"

/* The last look is to end with this part of eden still empty. */
#define MARGIN_PARTS 32
/* It begins earlier by up to this part, if it may take longer than the one before. */
#define LONGER_LOOK_PARTS 5
/* Where the budget allows for two looks, the first begins with at least this part empty. */
#define FIRST_LOOK_PARTS 7
/* Each earlier look comes when this share is left of what was empty at the one before. */
#define STEP_SHARE 0.4
/* A rate this many times the interval's mean is a burst. */
#define JUMP 2.5
/* Between two polls, a burst of this many times the present rate fills this part of what is empty.
 */
#define SUDDEN_JUMP 8
#define UNNOTICED_PARTS 3

#define FIRST_LOOK_NS (5 * MILLISECOND)
#define LATENCY_NS (2 * MILLISECOND)
#define LEAST_BUDGET_NS MILLISECOND
#define MOST_BUDGET_NS (250 * MILLISECOND)
#define LEAST_POLL_NS (2500 * MICROSECOND)
#define SLOW_POLL_NS (10 * MILLISECOND) /* the least, where eden takes long to fill */
#define MOST_POLL_NS SECOND
#define RAPID_FILL_NS (100 * MILLISECOND)
#define STILL_NS (300 * MILLISECOND)
#define LEAST_NOTABLE (256 * KB)

#define RECENT_FAILURE_NS (600 * SECOND)
#define NEARLY_FULL_PERCENT 70
#define NEAR_COPIES 3
#define NEAR_FILL_NS (300 * SECOND)

void look_plan_init(struct look_plan *plan, const struct jvm_identity *jvm,
		    enum lookahead_mode mode, const struct look_limits *limits)
{
	*plan = (struct look_plan){
		.jvm = jvm,
		.mode = mode,
		.limits = *limits,
		.look_ns = FIRST_LOOK_NS,
		.running_share = 1,
		.looked_eden = UNKNOWN,
		.failed_ns = UNKNOWN,
	};
	eden_pace_init(&plan->pace);
}

void look_plan_take_collection(struct look_plan *plan, const struct collection *gc, int64_t now_ns)
{
	int64_t copied = known_or(gc->promoted, 0) + known_or(gc->after.survivor, 0);

	if (gc->outcome == OUTCOME_FAILED || gc->concurrent_mode_failure)
		plan->failed_ns = now_ns;
	if (gc_copies_young(gc))
		plan->peak_copied = max64(copied, plan->peak_copied - plan->peak_copied / 16);
}

static int64_t bytes_in(int64_t rate, int64_t ns)
{
	return (int64_t)fmin((double)rate * (double)ns / SECOND, PLAUSIBLE_MAX);
}

static int64_t time_for(int64_t bytes, int64_t rate)
{
	return per_second(max64(bytes, 0), max64(rate, 1));
}

void look_plan_take_state(struct look_plan *plan, const struct young_state *state, int64_t now_ns)
{
	if (!eden_pace_take(&plan->pace, plan->jvm, state, now_ns))
		return;
	/* Or else one slow look would be the last. */
	if (!known(plan->looked_eden)) {
		plan->look_ns -= plan->look_ns / 8;
		plan->least_cpu_ns -= plan->least_cpu_ns / 64;
	}
	plan->looked_eden = UNKNOWN;
}

void look_plan_take_look(struct look_plan *plan, const struct lookahead *look, int64_t wall_ns)
{
	plan->look_ns = look ? follow_peak(plan->look_ns, wall_ns) : max64(plan->look_ns, wall_ns);
	if (!look)
		return;
	plan->running_share +=
		(fmin((double)look->cpu_ns / (double)max64(wall_ns, 1), 1) - plan->running_share) /
		4;
	plan->least_cpu_ns = min64(look->cpu_ns, plan->least_cpu_ns + plan->least_cpu_ns / 4 +
							 LEAST_BUDGET_NS / 4);
	if (look->traced.number != plan->pace.state.number)
		return;
	plan->looked_eden = look->traced.used.eden;
	plan->looked_cpu_ns = look->is_lower_bound || look->error ? 0 : look->cpu_ns;
	plan->live =
		look->is_lower_bound ? UNKNOWN : known_sum(look_live_bytes(look), 2 * look->error);
	if (known(plan->live))
		plan->usual_live =
			min64(plan->live, plan->usual_live + (plan->live - plan->usual_live) / 8);
}

bool look_plan_has_failed_lately(const struct look_plan *plan)
{
	return known(plan->failed_ns) && plan->pace.polled_ns - plan->failed_ns < RECENT_FAILURE_NS;
}

/* By how much old can grow before it is nearly full, or has little room. */
static int64_t distance_to_trouble(const struct look_plan *plan)
{
	const struct young_state *state = &plan->pace.state;
	int64_t limit = known_sum(spaces_for_old(plan->jvm, &state->used), state->used.free);

	if (look_plan_has_failed_lately(plan))
		return 0;
	return min64(limit / 100 * NEARLY_FULL_PERCENT - state->used.old,
		     room_when_full(plan->jvm, state) - NEAR_COPIES * plan->peak_copied);
}

static bool is_trouble_near(const struct look_plan *plan)
{
	/* An idle JVM does not fail, and its place is needed by others. */
	if (time_for(eden_pace_empty(&plan->pace) + plan->pace.state.eden_limit / MARGIN_PARTS,
		     plan->pace.rate) > NEAR_FILL_NS)
		return false;
	return distance_to_trouble(plan) <= 0;
}

bool look_plan_is_needed(const struct look_plan *plan)
{
	if (plan->mode == LOOKAHEAD_ALWAYS)
		return true;
	return plan->pace.state.eden_limit > 0 &&
	       !room_takes_all_of_young(plan->jvm, &plan->pace.state) &&
	       (!plan->limits.only_near_trouble || is_trouble_near(plan));
}

bool look_plan_may_need_after(const struct look_plan *plan, const struct collection *gc)
{
	const struct young_state *state = &plan->pace.state;
	int64_t growth = known_sum(
		known_excess(gc->after.old, state->used.old),
		known_sum(known_product(known_excess(gc->capacity.eden, state->eden_limit), 2),
			  gc->after.survivor));
	int64_t margin = room_when_full(plan->jvm, state) - 2 * state->eden_limit;

	if (plan->limits.only_near_trouble)
		margin = max64(margin, distance_to_trouble(plan));
	return plan->mode == LOOKAHEAD_ALWAYS || state->eden_limit <= 0 || !known(growth) ||
	       growth >= margin / 2;
}

/* A quarter of the room, in proportion to eden's fill. */
static int64_t notable_bytes(const struct look_plan *plan)
{
	double fill =
		fmin((double)plan->pace.state.used.eden / (double)plan->pace.state.eden_limit, 1);

	return max64((int64_t)((double)room_when_full(plan->jvm, &plan->pace.state) * fill / 4),
		     LEAST_NOTABLE);
}

static bool saw_notable(const struct look_plan *plan)
{
	return known(plan->looked_eden) && known_or(plan->live, INT64_MAX) >= notable_bytes(plan);
}

/* The most of eden that can still be empty for a look to rule out a failure, with so much live. */
static int64_t unseen_that_fits(const struct look_plan *plan, int64_t live)
{
	float room = (float)room_when_full(plan->jvm, &plan->pace.state);

	if (plan->mode == LOOKAHEAD_ALWAYS || traits_of(plan->jvm)->has_free_lists)
		return UNKNOWN;
	return (int64_t)(room / MOST_COPY_GROWTH) - known_or(live, PLAUSIBLE_MAX);
}

/* Whether there is room for the last look's live data and all that eden takes after it. */
static bool is_settled(const struct look_plan *plan)
{
	return known(plan->looked_eden) &&
	       unseen_that_fits(plan, plan->live) >=
		       max64(plan->pace.state.eden_limit - plan->looked_eden, 0);
}

/* A young collection that the promotion guarantee refuses cannot fail. CMS may try all the same. */
static bool will_be_refused(const struct look_plan *plan)
{
	const struct young_state *state = &plan->pace.state;
	struct promotion_guarantee test = { state->padded_average,
					    known_sum(state->eden_limit, state->used.survivor), 0,
					    state->used.free };

	return !traits_of(plan->jvm)->has_free_lists && !rule_attempt(plan->jvm, &test);
}

/* What refused collections, and a spell of rapid ones, must leave to later looks. */
static int64_t reserve_ns(const struct look_plan *plan)
{
	if (plan->mode == LOOKAHEAD_ALWAYS)
		return 0;
	if (will_be_refused(plan))
		return plan->limits.capacity_ns / 2;
	return eden_pace_fill_ns(&plan->pace) < RAPID_FILL_NS ? plan->limits.capacity_ns / 4 : 0;
}

/* With less, a look would end before it has traced much. */
static int64_t least_budget_ns(const struct look_plan *plan)
{
	return plan->least_cpu_ns + max64(plan->least_cpu_ns / 2, LEAST_BUDGET_NS);
}

/* Whether there may be more to trace than the last look got through. */
static bool expects_more(const struct look_plan *plan)
{
	int64_t mean_rate = per_second(plan->pace.state.eden_limit, eden_pace_fill_ns(&plan->pace));

	return saw_notable(plan) ? !known(plan->live)
				 : (double)plan->pace.rate > JUMP * (double)mean_rate;
}

/* A limit, which most looks stay far below. One look that ends is worth more than two cut short. */
static int64_t wanted_ns(const struct look_plan *plan, int64_t balance_ns)
{
	int64_t income = (int64_t)((double)eden_pace_fill_ns(&plan->pace) * plan->limits.share);
	int64_t saved = balance_ns / (saw_notable(plan) || expects_more(plan) ? 4 : 8);

	return max64(min64(min64(max64(income / 2, saved), balance_ns / 3), MOST_BUDGET_NS),
		     least_budget_ns(plan));
}

/* How much of eden is to be empty when the last look begins. */
static int64_t last_look_at(const struct look_plan *plan, int64_t balance_ns)
{
	int64_t limit = plan->pace.state.eden_limit;
	int64_t as_before =
		bytes_in(plan->pace.rate, plan->look_ns + plan->look_ns / 2 + LATENCY_NS);
	int64_t longer = min64(bytes_in(plan->pace.rate, 2 * wanted_ns(plan, balance_ns)),
			       limit / LONGER_LOOK_PARTS);

	return limit / MARGIN_PARTS + max64(as_before, expects_more(plan) ? longer : 0);
}

/*
 * The first look comes where it settles the matter if it finds no more than usual. On G1 it comes
 * early if the budget is full, as a humongous allocation can start the collection at any time.
 */
static int64_t first_look_at(const struct look_plan *plan, int64_t balance_ns, bool can_repeat)
{
	int64_t limit = plan->pace.state.eden_limit;
	int64_t earliest = (int64_t)((double)limit * STEP_SHARE);
	int64_t settling = min64(unseen_that_fits(plan, plan->usual_live) / 4 * 3, earliest);

	if (plan->mode == LOOKAHEAD_ALWAYS || (traits_of(plan->jvm)->shares_regions &&
					       balance_ns > plan->limits.capacity_ns / 16 * 15))
		return earliest;
	return max64(settling, can_repeat ? limit / FIRST_LOOK_PARTS : 0);
}

/* The rest of eden may then be filled too fast for a look. */
static bool has_paused_after_growth(const struct look_plan *plan)
{
	const struct young_state *state = &plan->pace.state;

	return eden_pace_still_ns(&plan->pace) >= STILL_NS &&
	       state->used.eden - known_or(plan->looked_eden, 0) >=
		       state->eden_limit / FIRST_LOOK_PARTS;
}

/* How much of eden is to be empty when the next look begins. UNKNOWN: there is to be none. */
static int64_t next_look_at(const struct look_plan *plan, int64_t balance_ns)
{
	int64_t limit = plan->pace.state.eden_limit;
	int64_t last = last_look_at(plan, balance_ns);
	bool can_repeat = balance_ns >= plan->limits.capacity_ns / 2;
	bool wants_more = plan->mode == LOOKAHEAD_ALWAYS ||
			  (saw_notable(plan) && balance_ns >= plan->limits.capacity_ns * 2 / 3);

	if (is_settled(plan))
		return UNKNOWN;
	if (can_repeat && has_paused_after_growth(plan))
		return limit;
	if (!known(plan->looked_eden)) {
		int64_t first = first_look_at(plan, balance_ns, can_repeat);

		return first > 2 * last ? first : last;
	}

	int64_t was_empty = max64(limit - plan->looked_eden, 0);
	int64_t step = (int64_t)((double)was_empty * STEP_SHARE);

	if (was_empty > 2 * last)
		return step > 2 * last && (wants_more ||
					   (can_repeat && step > limit / FIRST_LOOK_PARTS))
			       ? step
			       : last;
	/* The look that was to be the last has left time for another. */
	if (was_empty > limit / FIRST_LOOK_PARTS ||
	    (was_empty > limit / MARGIN_PARTS && wants_more) ||
	    (was_empty > 2 * limit / MARGIN_PARTS && can_repeat))
		return min64(was_empty / 2, last);
	return UNKNOWN;
}

/* Short enough to notice a burst that begins right now while there is still time for a look. */
static int64_t poll_ns(const struct look_plan *plan, int64_t next)
{
	int64_t sudden = max64(plan->pace.peak_rate, SUDDEN_JUMP * plan->pace.rate);
	int64_t empty = eden_pace_empty(&plan->pace);
	int64_t wait = known(next) ? min64(time_for(empty - next, plan->pace.rate),
					   time_for(empty / UNNOTICED_PARTS, sudden))
				   : time_for(empty + plan->pace.state.eden_limit / 2, sudden);
	int64_t least =
		min64(max64(eden_pace_fill_ns(&plan->pace) / 400, LEAST_POLL_NS), SLOW_POLL_NS);

	if (!sudden || plan->pace.is_collecting)
		wait = SLOW_POLL_NS;
	return min64(max64(wait, max64(least, eden_pace_still_ns(&plan->pace) / 32)), MOST_POLL_NS);
}

/* A first look is tried however late it is. A later one needs the time that the last one took. */
static int64_t budget_ns(const struct look_plan *plan, int64_t wanted, int64_t left_ns)
{
	int64_t usable_ns = (int64_t)((double)left_ns * plan->running_share * 3 / 4);

	if (known(plan->looked_eden) &&
	    usable_ns < max64(plan->looked_cpu_ns, least_budget_ns(plan)))
		return 0;
	return min64(wanted, max64(usable_ns, least_budget_ns(plan)));
}

int64_t look_plan_patience_ns(const struct look_plan *plan)
{
	const struct eden_pace *pace = &plan->pace;
	int64_t left_ns = time_for(eden_pace_empty(pace) - pace->state.eden_limit / MARGIN_PARTS,
				   2 * pace->rate);

	return left_ns > 2 * LATENCY_NS ? left_ns / 2 : 0;
}

struct look_step look_plan_step(const struct look_plan *plan, int64_t balance_ns)
{
	int64_t wanted = wanted_ns(plan, balance_ns);
	struct look_step step = { .wait_ns = MOST_POLL_NS,
				  .is_over_budget =
					  balance_ns - reserve_ns(plan) < wanted + wanted / 2 };

	if (plan->pace.state.eden_limit <= 0 || step.is_over_budget)
		return step;

	int64_t empty = eden_pace_empty(&plan->pace);
	int64_t next = next_look_at(plan, balance_ns);

	step.wait_ns = poll_ns(plan, next);
	if (plan->pace.is_collecting || !known(next) || empty > next)
		return step;

	/* The last TLAB or region counts as used while it is still being filled. */
	int64_t left_ns = time_for(max64(empty, plan->pace.state.eden_limit / (4 * MARGIN_PARTS)),
				   plan->pace.rate);

	step.notable = notable_bytes(plan) / 2;
	step.budget_ns = budget_ns(plan, wanted, left_ns);
	return step;
}
