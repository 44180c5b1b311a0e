// SPDX-License-Identifier: MIT
#include "user/daemon/retry.h"

#include "model/number.h"
#include "user/util/system.h"

#define MOST_DELAY_NS (60 * SECOND)
#define MOST_SHORTAGE_DELAY_NS (4 * SECOND)
#define MOST_DOUBLINGS 6

bool retry_fail(struct retry *retry, int error, int64_t now_ns)
{
	bool is_new = error != retry->error;
	int64_t delay_ns = SECOND << min64(retry->failures++, MOST_DOUBLINGS);

	retry->error = error;
	retry->due_ns = now_ns + min64(delay_ns, error_is_shortage(error) ? MOST_SHORTAGE_DELAY_NS
									  : MOST_DELAY_NS);
	return is_new;
}
