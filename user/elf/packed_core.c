// SPDX-License-Identifier: MIT
#include "user/elf/packed_core.h"

#include <archive.h>
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "user/elf/core_file.h"

#define HEAD_BYTES 64
#define BLOCK_BYTES 65536

static const struct format {
	const char *magic;
	int (*support)(struct archive *archive);
	const char *holds; /* without a decoder: what the head must contain */
	struct core_packing packing;
} formats[] = {
	{ "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd,
	  .packing = { "compressed with zstd", "zstd -d", "-o core" } },
	{ "\3757zXZ", archive_read_support_filter_xz,
	  .packing = { "compressed with xz", "xz -dc", "> core" } },
	{ "\x1f\x8b", archive_read_support_filter_gzip,
	  .packing = { "compressed with gzip", "gzip -dc", "> core" } },
	{ "BZh", archive_read_support_filter_bzip2,
	  .packing = { "compressed with bzip2", "bzip2 -dc", "> core" } },
	/* LZ4 stores a stream's first bytes as they are. */
	{ "\x04\x22\x4d\x18", NULL, ELFMAG, { "compressed with lz4", "lz4 -d", "core" } },
	{ "ProblemType:",
	  NULL,
	  "Crash",
	  { "in an apport report", "apport-unpack", "DIR; the core is DIR/CoreDump" } },
};

static bool unpacks_to_core(int fd, const struct format *format)
{
	struct archive *archive = archive_read_new();
	struct archive_entry *entry;
	char head[HEAD_BYTES];
	bool is_open = archive && !format->support(archive) &&
		       !archive_read_support_format_raw(archive) && !lseek(fd, 0, SEEK_SET) &&
		       !archive_read_open_fd(archive, fd, BLOCK_BYTES) &&
		       !archive_read_next_header(archive, &entry);
	ssize_t length = is_open ? archive_read_data(archive, head, sizeof(head)) : 0;

	archive_read_free(archive);
	return length > 0 && core_file_starts(head, length);
}

const struct core_packing *packed_core_find(int fd)
{
	char head[HEAD_BYTES];

	if (pread(fd, head, sizeof(head), 0) != sizeof(head))
		return NULL;
	for (const struct format *format = formats; format < formats + COUNT(formats); format++)
		if (!memcmp(head, format->magic, strlen(format->magic)) &&
		    (format->support
			     ? unpacks_to_core(fd, format)
			     : !!memmem(head, sizeof(head), format->holds, strlen(format->holds))))
			return &format->packing;
	return NULL;
}
