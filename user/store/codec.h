/* SPDX-License-Identifier: MIT */
/* Encodes and decodes observations as records, each as its difference from the one before. */
#pragma once

#include "user/store/schema.h"

/* No record that this release writes is longer. */
#define RECORD_BYTES 2048

struct codec {
	/* Each entry of `last` is set up on first use, so the pages of the others stay untouched.
	 */
	bool is_in_block[SCHEMAS];
	struct observation last[SCHEMAS];
};

/* At the start of each block. */
void codec_reset(struct codec *codec);

/* The block's last record of that id, or what the first is encoded against. */
struct observation *codec_last(struct codec *codec, int id);

/* The id of the records for a type of observation, or -1 if it is not recorded. */
int codec_id(enum observation_type type);

size_t codec_encode(struct codec *codec, int id, const struct observation *observation,
		    uint8_t to[RECORD_BYTES]);

/*
 * Takes one record off the front. Returns its id, with its observation in `last`; SCHEMAS for a
 * record that this release does not know; or -1 if it is malformed.
 */
int codec_decode(struct codec *codec, const uint8_t **at, const uint8_t *end);
