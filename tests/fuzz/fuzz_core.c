// SPDX-License-Identifier: MIT
/* Any bytes as a core file, and as changes to a small one that is sound. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/mock_core.h"
#include "user/hotspot/core_jvm.h"
#include "user/hotspot/core_registers.h"
#include "user/util/system.h"

static void read_at(struct core_file *core, uint64_t address)
{
	char bytes[MOCK_PAGE];

	if (memory_read(&core->memory, address, bytes, sizeof(bytes)) !=
	    core_file_holds(core, address, sizeof(bytes)))
		abort();
	core_file_mapping_at(core, address);
}

static void read_all(const void *bytes, size_t size)
{
	int fd = fuzz_file(bytes, size);
	struct core_file *core;
	struct fault fault;
	struct jvm *jvm;

	if (core_jvm_is(fd_path(fd).text) && !core_jvm_open(&jvm, fd_path(fd).text, NULL, &fault))
		jvm_close(jvm);
	if (core_file_open(&core, fd, "core", &fault))
		return;
	if (core->mappings.count)
		core_file_fill(core, core->mappings.items[0].path, fuzz_file(bytes, size));
	for (size_t i = 0; i < core->dumped.count; i++)
		read_at(core, core->dumped.items[i].start + i);
	for (size_t i = 0; i < core->mappings.count; i++)
		read_at(core, core->mappings.items[i].start - i);
	for (size_t i = 0; i < core->threads.count; i++)
		core_registers_before_signal(&core->memory, &core->threads.items[i], MOCK_MAPPED);
	core_file_close(core);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mock_core mock = mock_core();
	size_t kept = sizeof(mock);

	read_all(data, size);
	/* Each three bytes are an offset and its new value. An offset past the end cuts the file.
	 */
	for (; size >= 3; data += 3, size -= 3) {
		size_t offset = (data[0] | data[1] << 8) % (sizeof(mock) + 8);

		if (offset < sizeof(mock))
			((uint8_t *)&mock)[offset] = data[2];
		else
			kept = sizeof(mock) * data[2] / UINT8_MAX;
	}
	read_all(&mock, kept);
	return 0;
}
