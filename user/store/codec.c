// SPDX-License-Identifier: MIT
#include "user/store/codec.h"

#include <math.h>
#include <string.h>

#define MOST_SLOTS 256

int codec_id(enum observation_type type)
{
	for (int id = 0; id < SCHEMAS; id++)
		if (schemas[id].type == type)
			return id;
	return -1;
}

static inline uint64_t load(const struct observation *observation, size_t offset, int type)
{
	const void *at = (const char *)observation + offset;
	uint32_t bits;

	if (slot_is_int64(type))
		return *(const uint64_t *)at;
	if (type == SLOT_BOOL)
		return *(const bool *)at;
	if (type == SLOT_MILLI)
		return fabs(*(const double *)at) < 1e9 ? llround(*(const double *)at * 1000)
						       : UNKNOWN;
	memcpy(&bits, at, sizeof(bits));
	return bits;
}

/* An impossible value, from a damaged file or a later release, becomes unknown. */
static inline void store(struct observation *observation, const struct slot *slot, uint64_t value)
{
	void *at = (char *)observation + slot->offset;
	uint32_t bits = slot->type == SLOT_ENUM && value >= slot->limit ? 0 : (uint32_t)value;

	if (slot->type == SLOT_NUMBER)
		*(int64_t *)at = plausible(value);
	else if (slot->type == SLOT_CLOCK)
		*(int64_t *)at = value <= INT64_MAX / 2 ? (int64_t)value : UNKNOWN;
	else if (slot->type == SLOT_BOOL)
		*(bool *)at = value;
	else if (slot->type == SLOT_MILLI)
		*(double *)at = known(plausible(value)) ? (double)value / 1000 : NAN;
	else
		memcpy(at, &bits, sizeof(bits));
}

void codec_reset(struct codec *codec)
{
	memset(codec->is_in_block, 0, sizeof(codec->is_in_block));
}

/* Every number becomes unknown, but for those of age tables. All else becomes zero. */
static void reset_record(struct observation *last, const struct schema *schema)
{
	memset(last, 0, sizeof(*last));
	last->type = schema->type;
	for (size_t i = 0; i < schema->count; i++)
		if (slot_is_int64(schema->slots[i].type) || schema->slots[i].type == SLOT_MILLI)
			store(last, &schema->slots[i], UNKNOWN);
	if (last->type == OBSERVED_GC) {
		last->gc.number = last->gc.full_number = UNKNOWN;
		last->gc.ages = last->gc.ages_before = (struct age_table){ 0 };
	}
	if (last->type == OBSERVED_LOOKAHEAD)
		last->lookahead.live_survivors = (struct age_table){ 0 };
}

struct observation *codec_last(struct codec *codec, int id)
{
	if (!codec->is_in_block[id])
		reset_record(&codec->last[id], &schemas[id]);
	codec->is_in_block[id] = true;
	return &codec->last[id];
}

static inline uint64_t guess(const struct slot *slot, const struct observation *now,
			     const struct observation *previous)
{
	const struct spaces *spaces = (const void *)((const char *)now + slot->like);

	switch (slot->guess) {
	case GUESS_SAME:
		return load(previous, slot->offset, slot->type);
	case GUESS_PREVIOUS:
		return load(previous, slot->like, slot->type);
	case GUESS_CURRENT:
		return load(now, slot->like, slot->type);
	case GUESS_SAME_DELTA:
		return load(previous, slot->offset, slot->type) +
		       load(now, slot->like, slot->type) - load(previous, slot->like, slot->type);
	case GUESS_SUM:
		return known_sum(spaces_young(spaces), spaces->old);
	default:
		return known_excess(now->gc.after.old, now->gc.before.old);
	}
}

static uint8_t *put_varint(uint8_t *to, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*to++ = (uint8_t)(number | 0x80);
	*to++ = (uint8_t)number;
	return to;
}

/* Past the end it gives zeros, and moves on so that the caller can tell. */
static inline uint64_t get_varint(const uint8_t *from, size_t *at, size_t size)
{
	uint64_t number = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = *at < size ? from[*at] : 0;

		++*at;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number;
}

size_t codec_encode(struct codec *codec, int id, const struct observation *observation,
		    uint8_t to[RECORD_BYTES])
{
	const struct schema *schema = &schemas[id];
	const struct observation *previous = codec_last(codec, id);
	struct observation now = *previous;
	uint8_t values[RECORD_BYTES];
	uint8_t *value = values;
	uint8_t changed[MOST_SLOTS / 8] = { 0 };

	for (size_t i = 0; i < schema->count; i++) {
		const struct slot *slot = &schema->slots[i];
		const char *text = (const char *)observation + slot->offset;
		const uint8_t *before = value;

		if (slot->type != SLOT_TEXT) {
			/* Later guesses must use the value that the reader will decode. */
			store(&now, slot, load(observation, slot->offset, slot->type));

			uint64_t error =
				load(&now, slot->offset, slot->type) - guess(slot, &now, previous);

			if (error)
				value = put_varint(value, error << 1 ^ -(error >> 63));
		} else if (strncmp(text, (const char *)previous + slot->offset, slot->limit) != 0) {
			size_t length = strnlen(text, slot->limit - 1);

			value = mempcpy(put_varint(value, length), text, length);
			*(char *)mempcpy((char *)&now + slot->offset, text, length) = 0;
		}
		changed[i / 8] |= (value != before) << i % 8;
	}
	codec->last[id] = now;

	size_t map_bytes = (schema->count + 7) / 8;
	size_t length = (schema->count < 0x80 ? 1 : 2) + map_bytes + (value - values);
	uint8_t *end = put_varint(put_varint(put_varint(to, id), length), schema->count);

	return (uint8_t *)mempcpy(mempcpy(end, changed, map_bytes), values, value - values) - to;
}

/* Raw bits could be any float. */
static void check_average(struct average *average)
{
	average->known &=
		average->weight <= 100 && average->padding <= 100 && average->mean >= 0 &&
		average->deviation >= 0 && average->padded >= 0 &&
		average->mean + average->deviation + average->padded < (float)PLAUSIBLE_MAX;
}

static void check_ages(struct age_table *ages)
{
	for (int age = 1; ages->known && age < AGES; age++)
		ages->known = known(ages->bytes[age]);
}

static bool decode_fields(const struct schema *schema, struct observation *now, const uint8_t *from,
			  size_t size)
{
	struct observation previous = *now;
	size_t at = 0;
	uint64_t count = get_varint(from, &at, size);
	const uint8_t *changed = from + at;

	if (at > size || count > (size - at) * 8)
		return false;
	at += (count + 7) / 8;
	for (size_t i = 0; i < count && i < schema->count; i++) {
		const struct slot *slot = &schema->slots[i];
		bool has_changed = changed[i / 8] >> i % 8 & 1;

		if (!has_changed && slot->guess == GUESS_SAME)
			continue;

		uint64_t number = has_changed ? get_varint(from, &at, size) : 0;

		if (slot->type != SLOT_TEXT) {
			store(now, slot,
			      guess(slot, now, &previous) + (number >> 1 ^ -(number & 1)));
			continue;
		}
		if (at > size || number > size - at)
			return false;
		*(char *)mempcpy((char *)now + slot->offset, from + at,
				 min64((int64_t)number, slot->limit - 1)) = 0;
		at += number;
	}
	if (now->type == OBSERVED_GC) {
		check_average(&now->gc.average_before);
		check_average(&now->gc.average_after);
		check_ages(&now->gc.ages);
		check_ages(&now->gc.ages_before);
	}
	return at <= size;
}

int codec_decode(struct codec *codec, const uint8_t **at, const uint8_t *end)
{
	const uint8_t *from = *at;
	size_t size = end - from;
	size_t head = 0;
	uint64_t id = get_varint(from, &head, size);
	uint64_t length = get_varint(from, &head, size);

	if (head > size || length > size - head)
		return -1;
	*at += head + length;
	if (id >= SCHEMAS)
		return SCHEMAS;
	if (!decode_fields(&schemas[id], codec_last(codec, (int)id), from + head, length))
		return -1;
	return (int)id;
}
