/* SPDX-License-Identifier: MIT */
/* USDT probes: the notes that list them, and where their arguments are. */
#pragma once

#include "user/elf/image.h"

#define USDT_MAX_ARGS 12

enum operand_type {
	OPERAND_UNKNOWN,
	OPERAND_CONSTANT,
	OPERAND_REGISTER,
	OPERAND_MEMORY, /* at register + value */
};

struct operand {
	enum operand_type type;
	int size;
	bool is_signed;
	int register_offset; /* in the registers that the kernel saves */
	int64_t value;
};

struct usdt_probe {
	const char *provider;
	const char *name;
	const char *arguments;
	uint64_t address;
	uint64_t semaphore;
};

void usdt_each_probe(const struct image *image,
		     void (*each)(void *context, const struct usdt_probe *probe), void *context);

/* Parses a probe's arguments for an ELF machine. Missing or odd ones are OPERAND_UNKNOWN. */
void usdt_parse_arguments(const char *text, int machine, struct operand operands[USDT_MAX_ARGS]);

/* Where an integer argument is at the entry of a function. */
struct operand function_argument(int machine, int index);
