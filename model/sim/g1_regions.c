// SPDX-License-Identifier: MIT
#include "model/sim/g1_regions.h"

#include "model/policy/release.h"

#define FIRST_SURVIVOR_BUFFER (32 * KB)
#define FIRST_OLD_BUFFER (8 * KB)
#define LEAST_BUFFER (2 * KB)
/* A buffer is given up for an object only if that wastes under a tenth of it. */
#define DIRECT_DIVISOR 10
/* The last buffer is expected to stay half empty, and that may waste a tenth of what is copied. */
#define BUFFERS_PER_PAUSE 5
#define BUFFER_SAMPLE_WEIGHT 0.75
#define REFILLS_TO_DOUBLE 7

bool regions_init(struct sim_regions *regions, int64_t total, int64_t size)
{
	*regions = (struct sim_regions){ calloc(total, sizeof(*regions->at)), (int32_t)total, size,
					 .count[REGION_FREE] = total,
					 .highest_free = (int32_t)total - 1 };
	return regions->at;
}

void regions_set_kind(struct sim_regions *regions, int32_t index, enum region_kind kind)
{
	struct sim_region *region = &regions->at[index];

	regions->count[region->kind]--;
	regions->used[region->kind] -= region->used;
	region->kind = kind;
	regions->count[kind]++;
	regions->used[kind] += region->used;
}

static void occupy(struct sim_regions *regions, int32_t index, int64_t bytes)
{
	regions->at[index].used += bytes;
	regions->used[regions->at[index].kind] += bytes;
}

void regions_release(struct sim_regions *regions, int32_t index)
{
	occupy(regions, index, -regions->at[index].used);
	regions_set_kind(regions, index, REGION_FREE);
	regions->at[index] = (struct sim_region){ 0 };
	regions->lowest_free = (int32_t)min64(regions->lowest_free, index);
	regions->highest_free = (int32_t)max64(regions->highest_free, index);
}

struct g1_occupancy regions_occupancy(const struct sim_regions *regions)
{
	return (struct g1_occupancy){ regions->count[REGION_EDEN], regions->count[REGION_SURVIVOR],
				      regions->count[REGION_OLD],
				      regions->count[REGION_HUMONGOUS] };
}

/* Old regions come from the bottom of the heap, and young ones from the top. */
static int32_t take_free(struct sim_regions *regions, enum region_kind kind)
{
	int32_t *index = kind == REGION_OLD ? &regions->lowest_free : &regions->highest_free;

	while (regions->at[*index].kind != REGION_FREE)
		*index += kind == REGION_OLD ? 1 : -1;
	regions->at[*index].eden_index = (int32_t)regions->count[REGION_EDEN];
	regions_set_kind(regions, *index, kind);
	return *index;
}

/* The room in the cursor's region, once that has at least `bytes`; or 0. */
static int64_t make_room(struct sim_regions *regions, struct region_cursor *cursor, int64_t bytes)
{
	int64_t room =
		cursor->region == NO_REGION ? 0 : regions->size - regions->at[cursor->region].used;

	if (room >= bytes)
		return room;
	if (cursor->may_take <= 0 || !regions->count[REGION_FREE])
		return 0;
	if (room)
		occupy(regions, cursor->region, room);
	cursor->may_take--;
	cursor->region = take_free(regions, cursor->kind);
	return regions->size;
}

struct placed regions_place(struct sim_regions *regions, struct region_cursor *cursor,
			    struct batch batch)
{
	int64_t count =
		rule_fitting(batch.size, batch.count, make_room(regions, cursor, batch.size));

	if (count)
		occupy(regions, cursor->region, count * batch.size);
	return (struct placed){ count, cursor->region };
}

int32_t regions_place_humongous(struct sim_regions *regions, int64_t size)
{
	int64_t wanted = divide_up(size, regions->size);
	int32_t first = regions->lowest_free;
	int32_t end = first;

	for (; end - first < wanted && end < regions->total; end++)
		if (regions->at[end].kind != REGION_FREE)
			first = end + 1;
	if (end - first < wanted)
		return NO_REGION;
	for (int32_t i = first; i < end; i++) {
		regions_set_kind(regions, i, REGION_HUMONGOUS);
		occupy(regions, i, regions->size);
	}
	return first;
}

struct copy_buffer buffer_start(enum region_kind kind)
{
	return (struct copy_buffer){
		.cursor = { kind, NO_REGION },
		.desired_size = kind == REGION_OLD ? FIRST_OLD_BUFFER : FIRST_SURVIVOR_BUFFER,
	};
}

void buffer_begin_pause(struct copy_buffer *buffer, const struct sim_regions *regions,
			int64_t may_take)
{
	int32_t last = buffer->cursor.region;

	/* Promotion goes on in the last pause's region, if that is still there. */
	if (last != NO_REGION && (regions->at[last].kind != REGION_OLD ||
				  buffer->cursor.kind != REGION_OLD || regions->at[last].is_chosen))
		buffer->cursor.region = NO_REGION;
	buffer->cursor.may_take = may_take;
	buffer->size = min64(round_up(max64((int64_t)buffer->desired_size, LEAST_BUFFER), WORD),
			     regions->size / 2);
	buffer->left = buffer->claimed = buffer->filled = buffer->refills = 0;
	buffer->is_closed = false;
}

static void refill(struct copy_buffer *buffer, struct sim_regions *regions, int64_t jdk,
		   int64_t least)
{
	if (release_has(jdk, G1_DOUBLES_BUFFERS) && ++buffer->refills % REFILLS_TO_DOUBLE == 0)
		buffer->size = min64(2 * buffer->size, regions->size / 2);
	if (release_has(jdk, G1_FIRST_POLICY))
		least = buffer->size;
	buffer->left = min64(make_room(regions, &buffer->cursor, least), buffer->size);
	buffer->region = buffer->cursor.region;
	buffer->is_closed = !buffer->left;
	buffer->claimed += buffer->left;
	if (buffer->left)
		occupy(regions, buffer->region, buffer->left);
}

struct placed buffer_copy(struct copy_buffer *buffer, struct sim_regions *regions, int64_t jdk,
			  struct batch batch)
{
	int64_t waste = release_has(jdk, G1_TESTS_BUFFER_REST) ? buffer->left : batch.size;

	if (buffer->left < batch.size && batch.size <= buffer->size &&
	    waste * DIRECT_DIVISOR < buffer->size && !buffer->is_closed)
		refill(buffer, regions, jdk, batch.size);

	int64_t count = rule_fitting(batch.size, batch.count, buffer->left);

	if (!count)
		return buffer->is_closed ? (struct placed){ 0 }
					 : regions_place(regions, &buffer->cursor, batch);
	buffer->left -= count * batch.size;
	buffer->filled += count * batch.size;
	return (struct placed){ count, buffer->region };
}

void buffer_end_pause(struct copy_buffer *buffer)
{
	double weight = buffer->pauses++ ? BUFFER_SAMPLE_WEIGHT : 1;

	buffer->desired_size +=
		weight * ((double)buffer->filled / BUFFERS_PER_PAUSE - buffer->desired_size);
}
