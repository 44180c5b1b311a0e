// SPDX-License-Identifier: MIT
#include "user/gclog/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "user/gclog/tokens.h"

#define BLOCK (64 * KB)

struct unpacker {
	int fd;
	int64_t most_bytes;
	int64_t bytes; /* given out since the file's start */
	int index;
	bool is_empty; /* the member */
	struct archive_entry *entry;
	/* libarchive's own gzip filter checks no CRC, and drops the last block before a break. */
	gzFile gzip;
	struct archive *file;
	struct archive *member; /* which logrotate may have compressed; NULL outside an archive */
	char damage[96];
	char block[BLOCK];
};

static struct archive *create_reader(bool with_archives)
{
	struct archive *reader = archive_read_new();

	archive_read_support_filter_gzip(reader);
	archive_read_support_filter_bzip2(reader);
	archive_read_support_filter_xz(reader);
	archive_read_support_filter_zstd(reader);
	archive_read_support_format_raw(reader);
	archive_read_support_format_empty(reader);
	if (with_archives) {
		archive_read_support_format_tar(reader);
		archive_read_support_format_zip(reader);
	}
	return reader;
}

/* A warning is of a name that this locale cannot spell, or of an attribute. */
static int next_header(struct archive *reader, struct archive_entry **entry)
{
	int status = archive_read_next_header(reader, entry);

	return status == ARCHIVE_WARN ? ARCHIVE_OK : status;
}

/*
 * libarchive takes a tar whose first header is damaged for plain text. What is left of that
 * header, or a later one, still has the magic or the checksum's digits. `offset` is in the file.
 */
static bool has_tar_header(const char *bytes, size_t size, int64_t offset)
{
	for (size_t at = -offset & (TAR_HEADER_BYTES - 1); at + TAR_HEADER_BYTES <= size;
	     at += TAR_HEADER_BYTES) {
		const char *checksum = bytes + at + 148, *magic = bytes + at + 257;

		if ((!memcmp(magic, "ustar", 5) && memchr(magic, 0, 8)) ||
		    (!memcmp(checksum + 6, "\0 ", 2) && has_shape(checksum, "999999")))
			return true;
	}
	return false;
}

bool unpack_is_packed(const void *bytes, size_t size)
{
	struct archive *reader = create_reader(true);
	struct archive_entry *entry;
	int status = archive_read_open_memory(reader, bytes, size) ?: next_header(reader, &entry);
	bool is_packed = status < 0 || archive_filter_count(reader) > 1 ||
			 (status != ARCHIVE_EOF && archive_format(reader) != ARCHIVE_FORMAT_RAW);

	archive_read_free(reader);
	return is_packed || has_tar_header(bytes, size, 0);
}

static int damaged(struct unpacker *unpacker, struct archive *reader)
{
	if (!*unpacker->damage)
		text_inert(unpacker->damage, sizeof(unpacker->damage),
			   archive_error_string(reader) ?: "the data is damaged",
			   sizeof(unpacker->damage));
	return -EBADMSG;
}

static la_ssize_t read_gzip(struct archive *reader, void *context, const void **bytes)
{
	struct unpacker *unpacker = context;
	int size = gzread(unpacker->gzip, unpacker->block, sizeof(unpacker->block)), error;

	(void)reader;
	*bytes = unpacker->block;
	if (size > 0)
		return size;
	gzerror(unpacker->gzip, &error);
	if (error)
		TEXT_COPY(unpacker->damage, error == Z_BUF_ERROR ? "the gzip data breaks off"
								 : "the gzip data is damaged");
	return 0;
}

static int64_t read_block(struct unpacker *unpacker, struct archive *reader, const void **bytes)
{
	size_t size = 0;
	la_int64_t offset;
	int status;

	do
		status = archive_read_data_block(reader, bytes, &size, &offset);
	while (status == ARCHIVE_OK && !size);
	if (status == ARCHIVE_OK)
		return (int64_t)size;
	return status == ARCHIVE_EOF ? 0 : damaged(unpacker, reader);
}

/* Damage ends the member, so that what came before it is not dropped. */
static la_ssize_t read_member(struct archive *reader, void *context, const void **bytes)
{
	struct unpacker *unpacker = context;

	(void)reader;
	return max64(read_block(unpacker, unpacker->file, bytes), 0);
}

static void close_readers(struct unpacker *unpacker)
{
	archive_read_free(unpacker->member);
	archive_read_free(unpacker->file);
	gzclose(unpacker->gzip);
	unpacker->member = unpacker->file = NULL;
	unpacker->gzip = NULL;
}

static int start_over(struct unpacker *unpacker, bool with_archives)
{
	close_readers(unpacker);
	unpacker->index = 0;
	unpacker->bytes = 0;
	unpacker->file = create_reader(with_archives);
	lseek(unpacker->fd, 0, SEEK_SET);
	unpacker->gzip = gzdopen(fcntl(unpacker->fd, F_DUPFD_CLOEXEC, 0), "r");
	gzbuffer(unpacker->gzip, BLOCK / 2);

	int status;

	if (unpacker->gzip && !gzdirect(unpacker->gzip)) {
		status = archive_read_open(unpacker->file, unpacker, NULL, read_gzip, NULL);
	} else {
		lseek(unpacker->fd, 0, SEEK_SET);
		status = archive_read_open_fd(unpacker->file, unpacker->fd, BLOCK);
	}
	return status ?: next_header(unpacker->file, &unpacker->entry);
}

struct unpacker *unpack_open(int fd)
{
	struct unpacker *unpacker = malloc(sizeof(*unpacker));
	struct stat status = { 0 };

	if (!unpacker) {
		close(fd);
		return NULL;
	}
	memset(unpacker, 0, offsetof(struct unpacker, block));
	fstat(fd, &status);
	unpacker->fd = fd;
	unpacker->index = INT_MAX;
	unpacker->most_bytes =
		FREE_EXPANSION +
		known_or(known_product(status.st_size, MOST_EXPANSION), PLAUSIBLE_MAX);
	return unpacker;
}

/* Skipping a member of a compressed tar means unpacking it. */
static bool may_skip(const struct unpacker *unpacker)
{
	return unpacker->index < MOST_MEMBERS &&
	       archive_entry_size(unpacker->entry) <=
		       unpacker->most_bytes - archive_filter_bytes(unpacker->file, 0);
}

static int open_member(struct unpacker *unpacker, struct member *member)
{
	struct archive_entry *contents;

	member->name = archive_entry_pathname(unpacker->entry) ?: "?";
	member->modified_ns =
		min64(max64(archive_entry_mtime(unpacker->entry), 0), UINT32_MAX) * SECOND;
	unpacker->member = create_reader(false);

	int status = archive_read_open(unpacker->member, unpacker, NULL, read_member, NULL)
			     ?: next_header(unpacker->member, &contents);

	if (status != ARCHIVE_OK) {
		if (status < 0)
			damaged(unpacker, unpacker->member);
		unpacker->is_empty = true;
	}
	return 1;
}

int unpack_select(struct unpacker *unpacker, int index, struct member *member)
{
	int status = ARCHIVE_OK;

	*member = (struct member){ NULL, UNKNOWN };
	unpacker->damage[0] = '\0';
	unpacker->is_empty = false;
	archive_read_free(unpacker->member);
	unpacker->member = NULL;
	if (index <= unpacker->index) {
		status = start_over(unpacker, true);
		/* The hole at the start of a truncated log looks like a tar with no members. */
		if (status == ARCHIVE_EOF && !*unpacker->damage)
			status = start_over(unpacker, false);
	}
	for (; status == ARCHIVE_OK && unpacker->index < index; unpacker->index++) {
		if (!may_skip(unpacker))
			return -EFBIG;
		status = next_header(unpacker->file, &unpacker->entry);
	}
	if (status == ARCHIVE_OK)
		return archive_format(unpacker->file) == ARCHIVE_FORMAT_RAW
			       ? 1
			       : open_member(unpacker, member);
	unpacker->index = INT_MAX;
	/* gzip's CRC comes after the end of the tar inside it. */
	for (const void *bytes;
	     status == ARCHIVE_EOF && unpacker->gzip && !gzdirect(unpacker->gzip);)
		if (!read_gzip(NULL, unpacker, &bytes))
			break;
	return status == ARCHIVE_EOF && !*unpacker->damage ? 0 : damaged(unpacker, unpacker->file);
}

int64_t unpack_read(struct unpacker *unpacker, const void **bytes)
{
	int64_t size = unpacker->is_empty
			       ? 0
			       : read_block(unpacker, unpacker->member ?: unpacker->file, bytes);

	if (size <= 0)
		return *unpacker->damage ? -EBADMSG : 0;
	if (!unpacker->member && has_tar_header(*bytes, size, unpacker->bytes)) {
		TEXT_COPY(unpacker->damage, "the tar's first header is damaged");
		return -EBADMSG;
	}
	unpacker->bytes += size;
	return unpacker->bytes > unpacker->most_bytes ? -EFBIG : size;
}

const char *unpack_damage(const struct unpacker *unpacker)
{
	return unpacker->damage;
}

void unpack_close(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	close_readers(unpacker);
	close(unpacker->fd);
	free(unpacker);
}
