// SPDX-License-Identifier: MIT
#include "user/heap/tlab.h"

/* Returns whether no refill came between. Each field costs a remote read, so two are optional. */
static bool read_fields(struct tlab *tlab, const struct jvm *jvm, uint64_t thread, bool all)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t fields = vmstructs_member(vmstructs, thread, "Thread::_tlab");
	uint64_t allocated = vmstructs_member(vmstructs, thread, "Thread::_allocated_bytes");
	uint64_t start = vmstructs_member(vmstructs, fields, "ThreadLocalAllocBuffer::_start");
	uint64_t words[] = {
		allocated,
		start,
		vmstructs_member(vmstructs, fields, "ThreadLocalAllocBuffer::_top"),
		all ? vmstructs_member(vmstructs, fields, "ThreadLocalAllocBuffer::_end") : 0,
		all ? vmstructs_member(vmstructs, fields,
				       "ThreadLocalAllocBuffer::_slow_allocations")
		    : 0,
		start,
		allocated,
	};

	memory_gather(jvm->memory, words, 0, WORD, words, COUNT(words));

	uint64_t used = words[2] - words[1];
	bool is_steady =
		words[0] == words[6] && words[1] == words[5] && words[1] <= words[2] && used < GB;

	*tlab = (struct tlab){ words[1], words[2], words[3],
			       known_sum(plausible(words[6]), is_steady && words[1] ? used : 0),
			       (uint32_t)words[4] };
	return is_steady;
}

bool tlab_read(struct tlab *tlab, const struct jvm *jvm, uint64_t thread)
{
	return read_fields(tlab, jvm, thread, true) && tlab->top <= tlab->end &&
	       tlab->end - tlab->start < GB && known(tlab->allocated);
}

int64_t tlab_allocated(const struct jvm *jvm, uint64_t thread)
{
	struct tlab tlab;

	read_fields(&tlab, jvm, thread, false);
	return tlab.allocated;
}
