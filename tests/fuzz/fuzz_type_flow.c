// SPDX-License-Identifier: MIT
/* The type flow of any bytecodes, with any exception table and descriptors. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "user/unwind/type_flow.h"

#define MOST_CODE_BYTES 4096

struct method_head {
	uint8_t max_locals;
	uint8_t max_stack;
	uint8_t is_static;
	uint8_t handler_count;
	struct exception_handler handlers[3];
	char descriptor[12];
};

static const char *resolve(void *context, enum opcode opcode, uint32_t index)
{
	const char *const descriptors[] = { "I", "[J", "D", "()V", "(J[I)La;", context, NULL };

	(void)opcode;
	return descriptors[index % COUNT(descriptors)];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct method_head head;
	size_t bytes;

	if (size < sizeof(head) || size > MOST_CODE_BYTES)
		return 0;
	memcpy(&head, data, sizeof(head));
	head.descriptor[sizeof(head.descriptor) - 1] = 0;

	struct method_code code = {
		.bytes = data + sizeof(head),
		.length = (int)(size - sizeof(head)),
		.max_locals = head.max_locals,
		.max_stack = head.max_stack,
		.is_static = head.is_static & 1,
		.descriptor = *head.descriptor ? head.descriptor : "(La;I)V",
		.handlers = head.handlers,
		.handler_count = head.handler_count % (COUNT(head.handlers) + 1),
		.resolve = resolve,
		.context = head.descriptor,
	};
	struct type_flow *flow = type_flow_solve(&code, &bytes);
	struct slot_types types;

	for (int bci = -1; flow && bci <= code.length; bci++)
		if (type_flow_at(flow, bci, &types) &&
		    (types.depth > code.max_stack || types.arguments > types.depth ||
		     (const char *)(types.slots + types.locals + types.depth) >
			     (const char *)flow + bytes))
			abort();
	free(flow);
	return 0;
}
