// SPDX-License-Identifier: MIT
#include "user/probe/malloc_budget.h"

/* Attaching takes the mmap lock of each process that maps the library, so it must be rare. */
#define PERIOD_NS (200 * MILLISECOND)
#define FIRST_WINDOW_NS (10 * MILLISECOND)
#define MOST_WINDOW_NS (100 * MILLISECOND)
#define MOST_SAVED_NS SECOND
#define MOST_OVERDRAWN_NS SECOND
#define DECAY 0.75

static int64_t earned_in(const struct malloc_budget *budget, int64_t ns)
{
	return llround(budget->share * (double)ns);
}

/* How many times the share it would cost to stay attached. */
static double overload(const struct malloc_budget *budget)
{
	return budget->cost_ns / fmax(budget->windows_ns, 1) / budget->share;
}

void malloc_budget_start(struct malloc_budget *budget, int64_t now_ns)
{
	budget->credit_ns = earned_in(budget, MOST_SAVED_NS);
	budget->credited_ns = now_ns;
}

int64_t malloc_budget_window(const struct malloc_budget *budget)
{
	int64_t affordable_ns = llround(PERIOD_NS / fmax(overload(budget), 1));

	return max64(min64(affordable_ns, budget->windows_ns ? MOST_WINDOW_NS : FIRST_WINDOW_NS),
		     budget->least_window_ns);
}

bool malloc_budget_is_exceeded(const struct malloc_budget *budget, int64_t cost_ns)
{
	return cost_ns > max64(budget->credit_ns, 0) + earned_in(budget, MOST_OVERDRAWN_NS);
}

void malloc_budget_charge(struct malloc_budget *budget, int64_t cost_ns, int64_t window_ns,
			  int64_t now_ns)
{
	double kept = window_ns ? DECAY : 1;

	budget->credit_ns += earned_in(budget, now_ns - budget->credited_ns) - cost_ns;
	budget->credit_ns = min64(budget->credit_ns, earned_in(budget, MOST_SAVED_NS));
	budget->credited_ns = now_ns;
	budget->cost_ns = kept * budget->cost_ns + (double)cost_ns;
	budget->windows_ns = kept * budget->windows_ns + (double)window_ns;
}

/* A gap of random length keeps the windows out of step with the program's own timers. */
int64_t malloc_budget_gap(const struct malloc_budget *budget, int64_t window_ns, int64_t ended_ns,
			  double random)
{
	double even_ns = (double)window_ns * (overload(budget) - 1) * (0.5 + random) -
			 (double)(budget->credited_ns - ended_ns);
	double repaying_ns = (double)-budget->credit_ns / budget->share;

	if (budget->credit_ns >= earned_in(budget, MOST_SAVED_NS / 2))
		return 0;
	return llround(fmax(fmax(even_ns, repaying_ns), 0));
}
