// SPDX-License-Identifier: MIT
#include "user/hprof/input.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "user/gclog/unpack.h"
#include "user/util/system.h"

#define BLOCKS 4
/* A copy of the inflater's state, of 40 KB, is kept this often, so that a seek inflates little. */
#define CHECKPOINT_BYTES (32 * HPROF_BLOCK_BYTES)
#define MOST_CHECKPOINTS 4096

struct block {
	size_t size; /* less than a block's only at the end */
	int64_t file_offset;
	const char *damage;
	/* The first half takes what was left of the block before. */
	uint8_t bytes[2 * HPROF_BLOCK_BYTES];
};

struct checkpoint {
	z_stream gzip;
	int64_t file_offset;
};

struct hprof_blocks {
	int fd;
	int64_t file_offset;
	uint64_t offset; /* of the next block that is filled */
	z_stream gzip;	 /* `state` is NULL for a plain file */
	const char *damage;
	struct checkpoint *checkpoints[MOST_CHECKPOINTS];
	size_t checkpoint_count;

	/* While there is a thread, it owns the above, and the lock guards these. */
	uint64_t filled;
	uint64_t taken;
	bool is_stopping;
	bool has_thread;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;

	uint8_t compressed[64 * KB];
	struct block ring[BLOCKS];
};

static size_t read_file(struct hprof_blocks *blocks, uint8_t *to, size_t size)
{
	size_t done = 0;

	for (ssize_t length = 1; length > 0 && done < size; done += max64(length, 0)) {
		length = pread(blocks->fd, to + done, size - done,
			       blocks->file_offset + (off_t)done);
		if (length < 0)
			blocks->damage = strerror(errno);
	}
	blocks->file_offset += done;
	return done;
}

static void keep_checkpoint(struct hprof_blocks *blocks)
{
	if (blocks->offset != blocks->checkpoint_count * CHECKPOINT_BYTES ||
	    blocks->checkpoint_count == MOST_CHECKPOINTS)
		return;

	struct checkpoint *checkpoint = malloc(sizeof(*checkpoint));

	if (!checkpoint || inflateCopy(&checkpoint->gzip, &blocks->gzip) != Z_OK) {
		free(checkpoint);
		return;
	}
	checkpoint->file_offset = blocks->file_offset - blocks->gzip.avail_in;
	blocks->checkpoints[blocks->checkpoint_count++] = checkpoint;
}

static bool has_compressed(void *context, z_stream *gzip)
{
	struct hprof_blocks *blocks = context;

	if (!gzip->avail_in) {
		gzip->avail_in = read_file(blocks, blocks->compressed, sizeof(blocks->compressed));
		gzip->next_in = blocks->compressed;
	}
	return gzip->avail_in;
}

static void fill(struct hprof_blocks *blocks, struct block *block)
{
	uint8_t *to = block->bytes + HPROF_BLOCK_BYTES;
	z_stream *gzip = &blocks->gzip;

	if (blocks->damage) {
		block->size = 0;
	} else if (gzip->state) {
		keep_checkpoint(blocks);
		gzip->next_out = to;
		gzip->avail_out = HPROF_BLOCK_BYTES;

		const char *damage = unpack_inflate(gzip, has_compressed, blocks);

		blocks->damage = blocks->damage ?: damage;
		block->size = HPROF_BLOCK_BYTES - gzip->avail_out;
	} else {
		block->size = read_file(blocks, to, HPROF_BLOCK_BYTES);
	}
	blocks->offset += block->size;
	block->file_offset = blocks->file_offset;
	block->damage = blocks->damage;
}

static void *fill_ahead(void *context)
{
	struct hprof_blocks *blocks = context;

	pthread_mutex_lock(&blocks->lock);
	while (!blocks->is_stopping) {
		/* The last two that were taken may be in use. */
		if (blocks->filled - blocks->taken >= BLOCKS - 2) {
			pthread_cond_wait(&blocks->changed, &blocks->lock);
			continue;
		}
		pthread_mutex_unlock(&blocks->lock);
		fill(blocks, &blocks->ring[blocks->filled % BLOCKS]);
		pthread_mutex_lock(&blocks->lock);
		blocks->filled++;
		pthread_cond_signal(&blocks->changed);
	}
	pthread_mutex_unlock(&blocks->lock);
	return NULL;
}

void hprof_input_read_ahead(struct hprof_input *input)
{
	struct hprof_blocks *blocks = input->blocks;

	if (blocks->gzip.state && !blocks->has_thread)
		blocks->has_thread = !pthread_create(&blocks->thread, NULL, fill_ahead, blocks);
}

static void stop_reading_ahead(struct hprof_blocks *blocks)
{
	if (!blocks->has_thread)
		return;
	pthread_mutex_lock(&blocks->lock);
	blocks->is_stopping = true;
	pthread_cond_signal(&blocks->changed);
	pthread_mutex_unlock(&blocks->lock);
	pthread_join(blocks->thread, NULL);
	blocks->has_thread = blocks->is_stopping = false;
}

static struct block *next_block(struct hprof_blocks *blocks)
{
	struct block *block = &blocks->ring[blocks->taken % BLOCKS];

	pthread_mutex_lock(&blocks->lock);
	while (blocks->has_thread && blocks->filled == blocks->taken)
		pthread_cond_wait(&blocks->changed, &blocks->lock);
	if (blocks->filled == blocks->taken) {
		fill(blocks, block);
		blocks->filled++;
	}
	blocks->taken++;
	pthread_cond_signal(&blocks->changed);
	pthread_mutex_unlock(&blocks->lock);
	return block;
}

bool hprof_input_refill(struct hprof_input *input, size_t bytes)
{
	size_t left = input->end - input->at;

	if (bytes > HPROF_BLOCK_BYTES)
		return false;

	struct block *block = next_block(input->blocks);
	uint8_t *start = block->bytes + HPROF_BLOCK_BYTES;

	input->at = memmove(start - left, input->at, left);
	input->end = start + block->size;
	input->end_offset += block->size;
	input->file_offset = block->file_offset;
	input->damage = block->damage;
	return left + block->size >= bytes;
}

static void restart_at(struct hprof_input *input, uint64_t offset, int64_t file_offset)
{
	struct hprof_blocks *blocks = input->blocks;

	input->at = input->end;
	input->end_offset = blocks->offset = offset;
	blocks->file_offset = file_offset;
	blocks->filled = blocks->taken;
	blocks->damage = NULL;
}

/* In a gzip file, it goes only forward. */
static bool move_to(struct hprof_input *input, uint64_t offset)
{
	if (!input->blocks->gzip.state) {
		int64_t reached = min64((int64_t)offset, input->file_bytes);

		restart_at(input, reached, reached);
		return (uint64_t)reached == offset;
	}
	while (offset > input->end_offset) {
		input->at = input->end;
		if (!hprof_input_refill(input, 1))
			return false;
	}
	input->at = input->end - (input->end_offset - offset);
	return true;
}

bool hprof_input_skip_far(struct hprof_input *input, uint64_t bytes)
{
	return move_to(input, hprof_input_offset(input) + bytes);
}

bool hprof_input_seek(struct hprof_input *input, uint64_t offset)
{
	struct hprof_blocks *blocks = input->blocks;
	uint64_t now = hprof_input_offset(input);

	stop_reading_ahead(blocks);
	if (!blocks->gzip.state)
		return move_to(input, offset);

	size_t index =
		min64((int64_t)(offset / CHECKPOINT_BYTES), (int64_t)blocks->checkpoint_count - 1);

	if (offset < now || index * CHECKPOINT_BYTES > now) {
		struct checkpoint *checkpoint = blocks->checkpoints[index];

		restart_at(input, index * CHECKPOINT_BYTES, checkpoint->file_offset);
		inflateEnd(&blocks->gzip);
		if (inflateCopy(&blocks->gzip, &checkpoint->gzip) != Z_OK) {
			blocks->gzip.state = NULL;
			input->damage = blocks->damage = strerror(ENOMEM);
			return false;
		}
		blocks->gzip.avail_in = 0;
	}
	return move_to(input, offset);
}

int hprof_input_open(struct hprof_input *input, const char *path)
{
	struct hprof_blocks *blocks = malloc(sizeof(*blocks));
	struct stat status;
	char magic[2];

	*input = (struct hprof_input){ .blocks = blocks };
	if (!blocks)
		return -ENOMEM;
	memset(blocks, 0, offsetof(struct hprof_blocks, compressed));
	pthread_mutex_init(&blocks->lock, NULL);
	pthread_cond_init(&blocks->changed, NULL);
	input->at = input->end = blocks->ring[0].bytes;
	blocks->fd = open_regular(AT_FDCWD, path, 0);
	if (blocks->fd < 0)
		return blocks->fd;
	if (fstat(blocks->fd, &status))
		return -errno;
	input->file_bytes = status.st_size;
	if (pread(blocks->fd, magic, 2, 0) != 2 || memcmp(magic, GZIP_MAGIC, 2) != 0)
		return 0;
	if (inflateInit2(&blocks->gzip, GZIP_WINDOW_BITS) == Z_OK)
		keep_checkpoint(blocks);
	return blocks->checkpoint_count ? 0 : -ENOMEM;
}

void hprof_input_close(struct hprof_input *input)
{
	struct hprof_blocks *blocks = input->blocks;

	if (!blocks)
		return;
	stop_reading_ahead(blocks);
	for (size_t i = 0; i < blocks->checkpoint_count; i++) {
		inflateEnd(&blocks->checkpoints[i]->gzip);
		free(blocks->checkpoints[i]);
	}
	inflateEnd(&blocks->gzip);
	close_fd(&blocks->fd);
	free(blocks);
	input->blocks = NULL;
}
