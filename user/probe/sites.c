// SPDX-License-Identifier: MIT
#include "user/probe/sites.h"

#include <unistd.h>

#define MOST_CALLER_BYTES 16384

static struct jgc_site *add_site(struct site_list *list, int kind, uint64_t address)
{
	int64_t offset = image_code_offset(&list->jvm->library.image, address);

	list->overflowed |= list->count == JGC_SITES;
	if (!known(offset) || list->overflowed)
		return NULL;
	list->kinds |= 1U << kind;
	list->offsets[list->count] = offset;
	list->sites[list->count] = (struct jgc_site){ .kind = kind };
	return &list->sites[list->count++];
}

static struct jgc_fetch fetch_of(struct operand operand)
{
	static const enum jgc_from from[] = {
		[OPERAND_UNKNOWN] = JGC_FROM_NOWHERE,
		[OPERAND_CONSTANT] = JGC_FROM_CONSTANT,
		[OPERAND_REGISTER] = JGC_FROM_REGISTER,
		[OPERAND_MEMORY] = JGC_FROM_REGISTER_MEMORY,
	};

	return (struct jgc_fetch){
		.from = from[operand.type],
		.base = operand.type == OPERAND_CONSTANT ? operand.value : operand.register_offset,
		.offset = (int32_t)operand.value,
		.size = operand.size,
		.is_signed = operand.is_signed,
	};
}

struct jgc_site *sites_add_function(struct site_list *list, enum symbol symbol, int kind,
				    const struct site_argument args[JGC_ARGS])
{
	const struct jvm *jvm = list->jvm;
	uint64_t address = jvm->symbols.addresses[symbol];
	struct jgc_site *site = address ? add_site(list, kind, address - jvm->library.bias) : NULL;

	for (int i = 0; site && i < JGC_ARGS; i++) {
		struct operand operand = { .type = args[i].size ? OPERAND_CONSTANT
								: OPERAND_UNKNOWN };

		if (args[i].index)
			operand = processor_argument(jvm->processor, args[i].index - 1);
		if (args[i].in_memory)
			operand.type = OPERAND_MEMORY;
		operand.value += args[i].value;
		operand.size = args[i].size;
		site->args[i] = fetch_of(operand);
	}
	return site;
}

/*
 * The code comes from the file, which has no tracer's breakpoints. The call itself is not probed:
 * it may have a prefix, so only its end is sure to lie between two instructions.
 */
int sites_add_returns(struct site_list *list, enum symbol caller, enum symbol callee, int kind)
{
	const struct jvm *jvm = list->jvm;
	const uint64_t *at = jvm->symbols.addresses;
	uint64_t start = at[caller] - jvm->library.bias;
	int64_t offset = image_code_offset(&jvm->library.image, start);
	size_t size = jvm->symbols.sizes[caller];
	uint8_t code[MOST_CALLER_BYTES];
	int count = 0;

	if (!at[caller] || !at[callee] || !known(offset) || size > sizeof(code) ||
	    pread(jvm->library.image.fd, code, size, offset) != (ssize_t)size)
		return 0;
	for (size_t end = 0; end < size; end++)
		if (jvm->processor->call_target(code, at[caller], end) == at[callee])
			count += !!add_site(list, kind, start + end);
	return count;
}

void sites_add_usdt(struct site_list *list, const struct usdt_probe *probe, int kind,
		    const struct site_argument args[JGC_ARGS])
{
	struct jgc_site *site = add_site(list, kind, probe->address);
	struct operand operands[USDT_MAX_ARGS];

	processor_usdt_operands(list->jvm->processor, probe->arguments, operands);
	for (int i = 0; site && i < JGC_ARGS; i++)
		if (args[i].index)
			site->args[i] = fetch_of(operands[args[i].index - 1]);
}
