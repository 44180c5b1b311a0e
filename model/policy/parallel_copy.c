// SPDX-License-Identifier: MIT
#include "model/policy/parallel_copy.h"

#include "model/policy/rules.h"

/* Each buffer keeps room for the header of the array that fills its unused end. */
#define FILLER_HEADER 16

struct plab_copied plab_copy(struct plab *plab, int64_t size, int64_t count, int64_t room)
{
	int64_t buffered = rule_fitting(size, count, plab->left);
	int64_t rest = count - buffered;

	plab->left -= buffered * size;
	if (!rest || plab->is_closed)
		return (struct plab_copied){ buffered, 0 };
	/* A large object is not worth a new buffer, and leaves the present one in use. */
	if (size > plab->size / 2) {
		int64_t direct = rule_fitting(size, rest, room);

		return (struct plab_copied){ buffered + direct, direct * size };
	}

	int64_t usable = plab->size - FILLER_HEADER;
	int64_t each = usable / size;
	int64_t buffers = rule_fitting(plab->size, divide_up(rest, each), room);
	int64_t copied = min64(rest, buffers * each);

	plab->is_closed = copied < rest;
	plab->left = plab->is_closed ? 0 : usable - (copied - (buffers - 1) * each) * size;
	return (struct plab_copied){ buffered + copied, buffers * plab->size };
}
