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

/* Parses one operand in a processor's assembly syntax, and moves `text` past it. */
typedef enum operand_type usdt_operand_parser(const char **text, struct operand *operand);

/* Missing or malformed operands are OPERAND_UNKNOWN. */
void usdt_parse_operands(const char *text, usdt_operand_parser *parse,
			 struct operand operands[USDT_MAX_ARGS]);

/* For those parsers. Each moves `text` past what it has found. */
bool usdt_skip(const char **text, char expected);
bool usdt_take_number(const char **text, int64_t *value);
