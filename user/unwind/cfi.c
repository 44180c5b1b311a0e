// SPDX-License-Identifier: MIT
#include "user/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "model/hash.h"
#include "model/number.h"
#include "user/unwind/cfi_check.h"
#include "user/util/system.h"

/* libdw keeps each FDE that it has parsed. */
#define FDE_BYTES 128

struct cached_rule {
	UT_hash_handle hh;
	uint64_t address;
	struct cfi_rule rule;
};

struct cfi {
	struct image image;
	Dwarf_CFI *table;
	struct cached_rule *rules;
	int64_t table_bytes;
};

struct cfi *cfi_open(struct image *image, int64_t room)
{
	int64_t bytes = image->header.e_machine == EM_X86_64 ? cfi_check(image, room) : UNKNOWN;
	struct cfi *cfi = known(bytes) ? calloc(1, sizeof(*cfi)) : NULL;
	Dwarf_CFI *table = cfi ? dwarf_getcfi_elf(image->elf) : NULL;

	if (!table) {
		image_close(image);
		free(cfi);
		return NULL;
	}
	elf_cntl(image->elf, ELF_C_FDDONE);
	close_fd(&image->fd);
	*cfi = (struct cfi){ *image, table, .table_bytes = bytes };
	return cfi;
}

void cfi_close(struct cfi *cfi)
{
	if (!cfi)
		return;
	HASH_FREE_ALL(cfi->rules);
	dwarf_cfi_end(cfi->table);
	image_close(&cfi->image);
	free(cfi);
}

/* Applies one operation of a DWARF expression. False if the result is no cfi_value. */
static bool apply(struct cfi_value *value, const Dwarf_Op *op)
{
	bool is_short = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
	uint64_t number = is_short ? (uint64_t)op->atom - DW_OP_breg0 : op->number;

	if (is_short || op->atom == DW_OP_bregx || op->atom == DW_OP_regx) {
		*value = (struct cfi_value){ .base = number };
		return number < CFI_REGISTERS &&
		       !__builtin_add_overflow((int64_t)(is_short ? op->number : op->number2), 0,
					       &value->offset);
	}
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		*value = (struct cfi_value){ .base = CFI_FRAME_ADDRESS };
		return true;
	case DW_OP_plus_uconst:
		return value->loads ? !__builtin_add_overflow(value->addend, (int64_t)number,
							      &value->addend)
				    : !__builtin_add_overflow(value->offset, (int64_t)number,
							      &value->offset);
	case DW_OP_deref:
		value->loads = !value->loads;
		return value->loads;
	default:
		return op->atom == DW_OP_stack_value;
	}
}

static struct cfi_value value_of(const Dwarf_Op *ops, size_t count, bool is_address)
{
	struct cfi_value value = { .base = CFI_UNSUPPORTED };
	bool is_supported = true;

	for (size_t i = 0; i < count && is_supported; i++)
		is_supported = apply(&value, &ops[i]);
	if (is_supported && (!is_address || apply(&value, &(Dwarf_Op){ DW_OP_deref })))
		return value;
	return (struct cfi_value){ .base = CFI_UNSUPPORTED };
}

static struct cfi_value register_value(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3] = { 0 };
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return (struct cfi_value){ .base = CFI_UNSUPPORTED };
	/* libdw takes rbx to be undefined where nothing is said of it, though callees preserve it.
	 */
	if (!count)
		return (struct cfi_value){ .base = ops && number == CFI_REGISTERS - 1
							   ? CFI_UNDEFINED
							   : CFI_UNCHANGED };
	return value_of(ops, count,
			ops[count - 1].atom != DW_OP_stack_value &&
				ops[count - 1].atom != DW_OP_regx);
}

static struct cfi_rule read_rule(Dwarf_CFI *table, uint64_t address)
{
	struct cfi_rule rule = { .frame_address.base = CFI_UNDEFINED };
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_cfi_addrframe(table, address, &frame) &&
	    dwarf_frame_info(frame, NULL, NULL, &rule.is_signal_frame) == CFI_REGISTERS - 1 &&
	    !dwarf_frame_cfa(frame, &ops, &count)) {
		rule.frame_address = value_of(ops, count, false);
		for (int number = 0; number < CFI_REGISTERS; number++)
			rule.registers[number] = register_value(frame, number);
	}
	free(frame);
	return rule;
}

const struct cfi_rule *cfi_rule_at(struct cfi *cfi, uint64_t address)
{
	struct cached_rule *cached;

	HASH_FIND(hh, cfi->rules, &address, sizeof(address), cached);
	if (!cached) {
		cached = malloc(sizeof(*cached));
		if (!cached)
			return NULL;
		cached->address = address;
		cached->rule = read_rule(cfi->table, address);
		HASH_ADD(hh, cfi->rules, address, sizeof(address), cached);
		if (!cached->hh.tbl) {
			free(cached);
			return NULL;
		}
	}
	return cached->rule.frame_address.base == CFI_UNDEFINED ? NULL : &cached->rule;
}

int64_t cfi_bytes(const struct cfi *cfi)
{
	return cfi ? cfi->table_bytes + (int64_t)(HASH_COUNT(cfi->rules) *
						  (sizeof(struct cached_rule) + FDE_BYTES))
		   : 0;
}
