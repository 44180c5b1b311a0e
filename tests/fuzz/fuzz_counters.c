// SPDX-License-Identifier: MIT
/* Any bytes, behind a counters file's magic number, can be listed and looked up. */
#include "tests/fuzz/fuzz.h"
#include "user/hotspot/perfdata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t head[] = { 0xca, 0xfe, 0xc0, 0xc0, 1, 2, 0, 1 };
	struct perfdata counters = { .file = fuzz_file(head, sizeof(head)) };
	char text[32];

	if (pwrite(counters.file, data, size, sizeof(head)) < 0)
		abort();
	for (int round = 0; round < 2 && !perfdata_refresh(&counters); round++) {
		for (size_t i = 0; i < counters.count; i++) {
			perfdata_number(&counters, counters.block + counters.list[i].name);
			perfdata_text(&counters, counters.block + counters.list[i].name, text,
				      sizeof(text));
		}
	}
	perfdata_free(&counters);
	return 0;
}
