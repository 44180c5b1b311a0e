// SPDX-License-Identifier: MIT
#include "user/heap/tlab.h"

bool tlab_read(struct tlab *tlab, const struct jvm *jvm, uint64_t thread)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t fields = vmstructs_member(vmstructs, thread, "Thread::_tlab");
	uint64_t allocated = vmstructs_member(vmstructs, thread, "Thread::_allocated_bytes");
	uint64_t start = vmstructs_member(vmstructs, fields, "ThreadLocalAllocBuffer::_start");
	uint64_t words[] = {
		allocated,
		start,
		vmstructs_member(vmstructs, fields, "ThreadLocalAllocBuffer::_top"),
		vmstructs_member(vmstructs, fields, "ThreadLocalAllocBuffer::_end"),
		vmstructs_member(vmstructs, fields, "ThreadLocalAllocBuffer::_slow_allocations"),
		start,
		allocated,
	};

	memory_gather(jvm->memory, words, 0, WORD, words, COUNT(words));
	*tlab = (struct tlab){ words[1], words[2], words[3], plausible(words[6]),
			       (uint32_t)words[4] };
	if (words[0] != words[6] || words[1] != words[5] || tlab->start > tlab->top ||
	    tlab->top > tlab->end || tlab->end - tlab->start >= GB)
		return false;
	tlab->allocated = known_sum(tlab->allocated, (int64_t)(tlab->top - tlab->start));
	return known(tlab->allocated);
}
