// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "model/array.h"

static ARRAY(struct CMUnitTest) tests;

void unit_add(struct CMUnitTest test)
{
	struct CMUnitTest *added = ARRAY_APPEND(&tests);

	if (!added)
		abort();
	*added = test;
}

int main(void)
{
	return _cmocka_run_group_tests("unit", tests.items, tests.count, NULL, NULL) ||
	       !tests.count;
}
