// SPDX-License-Identifier: MIT
/* The code cache's reader, on a cache that changes between look-ups. */
#include "tests/fuzz/patch.h"

static void read_at(struct mock *mock, uint64_t pc)
{
	const struct blob *blob = code_cache_find(&mock->unwinder.code, pc);
	const struct frame_ops *ops = mock->jvm.processor->frames;
	struct jgc_stack stack = { .head.registers.pc = pc };
	struct jgc_frame caller;
	uint64_t address;
	int64_t index;

	if (!blob)
		return;
	if (pc < blob->code || pc >= blob->end || strlen(blob->name) >= sizeof(blob->name))
		abort();
	ops->leave_partial_frame(mock->jvm.memory, blob, &stack, &caller);
	ops->leave_adapter(mock->jvm.memory, blob, &stack, &caller);

	const struct pc_desc *pc_desc = code_cache_pc_desc(blob, pc, false);

	for (int64_t scope = pc_desc ? pc_desc->scope : 0;
	     code_cache_next_scope(blob, &scope, &address, &index);) {
		const struct java_method *method =
			methods_find(&mock->unwinder.methods, &mock->jvm.vmstructs, address);

		if (method && methods_line(method, index) < UNKNOWN)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mock *mock = patch_begin(size);
	struct patch patch;

	mock_attach(mock);
	while (patch_next(&patch, &data, &size)) {
		if (patch.target % 4 == 0)
			read_at(mock, mock_pc(mock, patch.form % MOCK_BLOBS, patch.offset % 512));
		else if (patch.target % 4 == 1)
			patch_apply(&patch, mock_blob(mock, MOCK_COMPILED),
				    sizeof(struct mock_blob));
		else
			patch_apply(&patch, mock->memory, PATCHED_BYTES);
		mock->unwinder.code.round += patch.target >> 7;
	}
	mock_attach(mock);
	read_at(mock, mock_pc(mock, MOCK_COMPILED, MOCK_INLINED_CALL));
	return 0;
}
