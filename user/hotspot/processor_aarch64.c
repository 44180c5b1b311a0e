// SPDX-License-Identifier: MIT
/* AArch64: its operands and coloured pointers. It has no unwinder yet. */
#include "user/hotspot/processor.h"

#define SP_NUMBER 31
#define BL_OPCODE 0x25
#define Z_ADDRESS_SHIFT 16

static bool parse_register(const char **text, struct operand *operand)
{
	int64_t number = SP_NUMBER;

	if (!strncmp(*text, "sp", 2))
		*text += 2;
	else if (!(usdt_skip(text, 'x') || usdt_skip(text, 'w')) ||
		 !usdt_take_number(text, &number) || number < 0 || number >= SP_NUMBER)
		return false;
	operand->register_offset = (int)number * WORD;
	return true;
}

static enum operand_type parse_operand(const char **text, struct operand *operand)
{
	if (usdt_take_number(text, &operand->value))
		return OPERAND_CONSTANT;
	if (!usdt_skip(text, '['))
		return parse_register(text, operand) ? OPERAND_REGISTER : OPERAND_UNKNOWN;
	if (!parse_register(text, operand))
		return OPERAND_UNKNOWN;
	if (usdt_skip(text, ',')) {
		usdt_skip(text, ' ');
		usdt_skip(text, '#');
		usdt_take_number(text, &operand->value);
	}
	return usdt_skip(text, ']') ? OPERAND_MEMORY : OPERAND_UNKNOWN;
}

static uint64_t uncolour(uint64_t pointer)
{
	return pointer >> Z_ADDRESS_SHIFT;
}

/* BL has six bits of opcode, and a signed distance in instructions. */
static uint64_t call_target(const uint8_t *code, uint64_t address, size_t end)
{
	uint32_t word;

	if (end < sizeof(word) || (address + end) % sizeof(word))
		return 0;
	memcpy(&word, code + end - sizeof(word), sizeof(word));
	if (word >> 26 != BL_OPCODE)
		return 0;
	return address + end - sizeof(word) + (int32_t)(word << 6) / 16;
}

const struct processor processor_aarch64 = {
	.parse_operand = parse_operand,
	.arguments = "8@x0 8@x1 8@x2 8@x3 8@x4 8@x5 8@x6 8@x7",
	.uncolour = uncolour,
	.call_target = call_target,
};
