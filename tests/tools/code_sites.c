// SPDX-License-Identifier: MIT
/* code_sites LIBRARY: prints where each function that it exports would be probed. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "model/number.h"
#include "user/elf/code.h"

static void print_sites(void *context, const char *name, uint64_t address, uint64_t size)
{
	struct code *code = context;
	struct code_exit exits[64];
	int count = size ? code_find_exits(code, address, exits, COUNT(exits)) : 0;
	uint64_t entry = size ? code_find_emulated_entry(code, address, 1) : 0;

	if (entry)
		printf("%s entry %" PRIx64 "\n", name, entry);
	for (int i = 0; i < count; i++)
		printf("%s %s %" PRIx64 "\n", name, exits[i].is_jump ? "jmp" : "ret",
		       exits[i].address);
}

int main(int count, char **arguments)
{
	struct image image;
	struct code code;
	GElf_Shdr text;

	if (count != 2 || image_open(&image, open(arguments[1], O_RDONLY | O_CLOEXEC)) ||
	    !image_section(&image, ".text", &text))
		return 1;

	bool is_done = code_read(&code, &image, text.sh_addr) &&
		       !image_each_symbol(&image, ".dynsym", print_sites, &code);

	code_free(&code);
	image_close(&image);
	return !is_done;
}
