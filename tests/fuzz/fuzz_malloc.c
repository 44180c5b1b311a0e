// SPDX-License-Identifier: MIT
/* Any changes to glibc's arenas and chunks. The mock aborts on a read of what is not in memory. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/mock_glibc.h"

struct change {
	uint8_t place;
	uint8_t word;
	uint8_t form;
	uint8_t shift;
	uint32_t value;
};

static const uint64_t places[] = {
	SECONDARY_HEAP,
	SECONDARY_HEAP + 2 * KB,
	SECONDARY_HEAP + BINNED_AT,
	SECONDARY_HEAP + FAST_AT,
	MAIN_HEAP + BINNED_AT,
	MAIN_HEAP + BINNED_AT + BINNED_BYTES,
	MAIN_HEAP + FAST_AT,
	MAIN_HEAP + TOP_AT,
	OTHER_MAPPING,
	MMAPPED_CHUNK,
	MALLOC_PARAMETERS,
	MAIN_ARENA,
	MAIN_ARENA + 2 * KB,
};

static void apply(struct mock_glibc *mock, const struct change *change)
{
	uint64_t address = places[change->place % COUNT(places)] + (uint64_t)change->word * WORD;
	const uint64_t values[] = { (uint64_t)(int32_t)change->value << change->shift % 64,
				    SECONDARY_HEAP + change->value % GLIBC_BYTES,
				    places[change->value % COUNT(places)],
				    *word_at(mock, address) ^ change->value };

	if (change->form == UINT8_MAX && !mock->swapped)
		mock_glibc_set_page(mock, address, PAGE_SWAPPED);
	else
		*word_at(mock, address) = values[change->form % COUNT(values)];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct mock_glibc mock;
	struct change change;
	int64_t claimed;

	mock_glibc_open(&mock, &glibc_releases[size % COUNT(glibc_releases)]);
	for (size_t at = 0; at + sizeof(change) <= size; at += sizeof(change))
		apply(&mock, memcpy(&change, data + at, sizeof(change)));

	struct malloc_state state = mock_glibc_read(&mock, &claimed);

	if (state.used < UNKNOWN || state.free > state.retained || state.trimmable > state.free ||
	    state.trimmable < UNKNOWN || state.in_extra_arenas > state.free)
		abort();
	return 0;
}
