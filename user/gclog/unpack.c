// SPDX-License-Identifier: MIT
#include "user/gclog/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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
	z_stream file_gzip, member_gzip; /* `state` is NULL unless in use */
	struct archive *file;
	struct archive *member; /* which logrotate may have compressed; NULL outside an archive */
	char damage[96];
	unsigned char compressed[BLOCK], file_block[BLOCK], member_block[BLOCK];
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

/* Returns whether there is input. Damage ends it, so that what came before is not dropped. */
static bool refill(void *context, z_stream *gzip)
{
	struct unpacker *unpacker = context;
	const void *bytes = unpacker->compressed;

	if (gzip->avail_in)
		return true;
	gzip->avail_in =
		max64(gzip == &unpacker->file_gzip ? read(unpacker->fd, unpacker->compressed, BLOCK)
						   : read_block(unpacker, unpacker->file, &bytes),
		      0);
	gzip->next_in = (unsigned char *)bytes;
	return gzip->avail_in;
}

const char *unpack_inflate(z_stream *gzip, bool (*has_input)(void *context, z_stream *gzip),
			   void *context)
{
	int status = Z_OK;

	while (status == Z_OK && gzip->avail_out) {
		bool is_next = has_input(context, gzip) && *gzip->next_in == GZIP_MAGIC[0];

		if (!gzip->total_in && !is_next)
			break;
		status = inflate(gzip, Z_NO_FLUSH);
		if (status == Z_STREAM_END)
			status = inflateReset(gzip);
	}
	if (status == Z_OK)
		return NULL;
	return status == Z_BUF_ERROR ? "the gzip data breaks off" : "the gzip data is damaged";
}

static la_ssize_t gunzip(struct unpacker *unpacker, z_stream *gzip, unsigned char *block,
			 const void **bytes)
{
	*bytes = gzip->next_out = block;
	gzip->avail_out = BLOCK;

	const char *damage = unpack_inflate(gzip, refill, unpacker);

	/* An error comes again at the next call, once the bytes before it have been used. */
	if (damage && gzip->avail_out == BLOCK && !*unpacker->damage)
		TEXT_COPY(unpacker->damage, damage);
	return BLOCK - gzip->avail_out;
}

static la_ssize_t read_gzip_file(struct archive *reader, void *context, const void **bytes)
{
	struct unpacker *unpacker = context;

	(void)reader;
	return gunzip(unpacker, &unpacker->file_gzip, unpacker->file_block, bytes);
}

static la_ssize_t read_member(struct archive *reader, void *context, const void **bytes)
{
	struct unpacker *unpacker = context;
	z_stream *gzip = &unpacker->member_gzip;

	(void)reader;
	if (gzip->state)
		return gunzip(unpacker, gzip, unpacker->member_block, bytes);

	la_ssize_t size = refill(unpacker, gzip) ? gzip->avail_in : 0;

	*bytes = gzip->next_in;
	gzip->avail_in = 0;
	return size;
}

static void close_reader(struct archive **reader, z_stream *gzip)
{
	archive_read_free(*reader);
	inflateEnd(gzip);
	*reader = NULL;
	*gzip = (z_stream){ 0 };
}

static int start_over(struct unpacker *unpacker, bool with_archives)
{
	char magic[2] = "";

	close_reader(&unpacker->file, &unpacker->file_gzip);
	unpacker->index = 0;
	unpacker->bytes = 0;
	unpacker->file = create_reader(with_archives);
	lseek(unpacker->fd, 0, SEEK_SET);
	if (pread(unpacker->fd, magic, 2, 0) == 2 && !memcmp(magic, GZIP_MAGIC, 2))
		inflateInit2(&unpacker->file_gzip, GZIP_WINDOW_BITS);

	int status =
		unpacker->file_gzip.state
			? archive_read_open(unpacker->file, unpacker, NULL, read_gzip_file, NULL)
			: archive_read_open_fd(unpacker->file, unpacker->fd, BLOCK);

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
	memset(unpacker, 0, offsetof(struct unpacker, compressed));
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

static void open_member(struct unpacker *unpacker, struct member *member)
{
	z_stream *gzip = &unpacker->member_gzip;
	struct archive_entry *contents;

	member->name = archive_entry_pathname(unpacker->entry) ?: "?";
	member->modified_ns =
		min64(max64(archive_entry_mtime(unpacker->entry), 0), UINT32_MAX) * SECOND;
	unpacker->member = create_reader(false);
	if (refill(unpacker, gzip) && gzip->avail_in >= 2 && !memcmp(gzip->next_in, GZIP_MAGIC, 2))
		inflateInit2(gzip, GZIP_WINDOW_BITS);

	int status = archive_read_open(unpacker->member, unpacker, NULL, read_member, NULL)
			     ?: next_header(unpacker->member, &contents);

	if (status < 0)
		damaged(unpacker, unpacker->member);
	unpacker->is_empty = status != ARCHIVE_OK;
}

int unpack_select(struct unpacker *unpacker, int index, struct member *member)
{
	int status = ARCHIVE_OK;

	*member = (struct member){ NULL, UNKNOWN };
	unpacker->damage[0] = '\0';
	unpacker->is_empty = false;
	close_reader(&unpacker->member, &unpacker->member_gzip);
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
	if (status == ARCHIVE_OK && archive_format(unpacker->file) != ARCHIVE_FORMAT_RAW)
		open_member(unpacker, member);
	if (status == ARCHIVE_OK)
		return 1;
	unpacker->index = INT_MAX;
	/* gzip's CRC comes after the end of the tar inside it. */
	for (const void *bytes; status == ARCHIVE_EOF && unpacker->file_gzip.state;)
		if (!read_gzip_file(NULL, unpacker, &bytes))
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
	close_reader(&unpacker->member, &unpacker->member_gzip);
	close_reader(&unpacker->file, &unpacker->file_gzip);
	close(unpacker->fd);
	free(unpacker);
}
