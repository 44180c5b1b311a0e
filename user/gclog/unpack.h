/* SPDX-License-Identifier: MIT */
/* The members of a file, unpacked. A file that is no archive has one: its contents. */
#pragma once

#include <stddef.h>
#include <zlib.h>

#include "model/number.h"

/* The limit is this much plus MOST_EXPANSION times the file's size. Logs compress 5 to 50 times. */
#define FREE_EXPANSION GB
#define MOST_EXPANSION 1000
#define MOST_MEMBERS 10000
/* So many bytes are also enough to recognize any other format. */
#define TAR_HEADER_BYTES 512
#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct unpacker;

struct member {
	const char *name; /* NULL outside an archive; valid until the next unpack_select() */
	int64_t modified_ns;
};

/* Whether a stream that starts with these bytes is compressed or an archive. */
bool unpack_is_packed(const void *bytes, size_t size);

/*
 * Inflates until the output is full or the data ends. Like gzip -d, it reads streams that follow
 * each other, and ignores padding after the last. Returns what the damage is, or NULL.
 */
const char *unpack_inflate(z_stream *gzip, bool (*has_input)(void *context, z_stream *gzip),
			   void *context);

/* Takes over a regular file's descriptor. NULL if there is no memory. */
struct unpacker *unpack_open(int fd);
/*
 * Goes to a member, counting from 0; going back reads the file again. Returns 1, 0 if there is no
 * such member, -EBADMSG if the file is damaged, or -EFBIG past a limit.
 */
int unpack_select(struct unpacker *unpacker, int index, struct member *member);
/* The member's next bytes. Returns their number, 0 at its end, or the same errors. */
int64_t unpack_read(struct unpacker *unpacker, const void **bytes);
/* What the damage is. */
const char *unpack_damage(const struct unpacker *unpacker);
void unpack_close(struct unpacker *unpacker);
