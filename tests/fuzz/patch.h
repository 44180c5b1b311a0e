/* SPDX-License-Identifier: MIT */
/* A fuzzer's input as changes to a mock JVM that was sound, which reaches far more than noise does.
 */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "tests/unit/mock_jvm.h"

/* What is read of a mock: its methods, its stubs and its first compiled method. */
#define PATCHED_BYTES offsetof(struct mock_memory, blocks[MOCK_COMPILED + 1])

struct patch {
	uint8_t target;
	uint8_t form;
	uint16_t offset;
	int32_t value;
};

static inline bool patch_next(struct patch *patch, const uint8_t **data, size_t *size)
{
	if (*size < sizeof(*patch))
		return false;
	memcpy(patch, *data, sizeof(*patch));
	*data += sizeof(*patch);
	*size -= sizeof(*patch);
	return true;
}

/* Writes a number of one to eight bytes, or an address in the mock's memory or on its stack. */
static inline void patch_apply(const struct patch *patch, void *to, size_t size)
{
	const uint64_t values[] = { patch->value, (uint64_t)patch->value << 32,
				    MOCK_ADDRESS + (uint32_t)patch->value % PATCHED_BYTES,
				    MOCK_STACK + MOCK_STACK_WORDS * WORD - (patch->value & 0x3f8) };
	size_t width = 1 << patch->form % 4;

	memcpy((char *)to + patch->offset % (size / width) * width, &values[patch->form / 4 % 4],
	       width);
}

/* A sound mock, of either layout. */
static inline struct mock *patch_begin(size_t size)
{
	static struct mock *mocks[2];
	struct mock **mock = &mocks[size % 2];

	if (!*mock)
		*mock = mock_open(size % 2);
	mock_reset(*mock);
	return *mock;
}
