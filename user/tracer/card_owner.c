// SPDX-License-Identifier: MIT
/*
 * Searches from both sides in turn. Backwards it reads every word, which soon finds the header of
 * an array of kilobytes. Forwards it passes a long array in one read and small objects by probes,
 * which soon finds that of an array of many megabytes.
 */
#include "user/tracer/card_owner.h"

#define HEADER_BYTES (2 * WORD)
#define FIRST_WINDOW_BYTES (8 * KB)
#define PROBES 8
#define PROBE_BYTES (4 * KB)
#define LEAST_PROBED_BYTES ((PROBES + 1) * PROBE_BYTES)

struct owner_search {
	struct object_search *search;
	struct heap_window window;
	char *copy;
	uint64_t address;
	uint64_t floor;	  /* an object starts here */
	uint64_t ceiling; /* a probe found no start here */
	uint64_t high;	  /* none starts after this, up to the address */
	struct parsed_object *owner;
};

static bool load(struct owner_search *state, uint64_t start, uint64_t end)
{
	struct heap_window *window = &state->window;

	window->start = start;
	window->end = min64((int64_t)end, (int64_t)window->range->end);
	window->copy = state->copy;
	return object_search_read(state->search, start, state->copy, window->end - start);
}

/* Raises the floor past the window's objects from `at` on. Returns whether the last is the owner.
 */
static bool walk(struct owner_search *state, uint64_t at)
{
	struct parsed_object *found = state->owner;

	while (at < state->window.end &&
	       ((at == state->floor &&
		 object_search_measure(state->search, &state->window, at, found)) ||
		object_search_first(state->search, &state->window, at, found)) &&
	       found->object.address <= state->address) {
		at = state->floor = found->object.address + found->size;
		if (at > state->address)
			return true;
	}
	return false;
}

/* Raises the floor to the last of some evenly spaced probes that has an object. */
static void probe(struct owner_search *state)
{
	uint64_t step = (state->ceiling - state->floor) / (PROBES + 1) / WORD * WORD;
	struct object_search *search = state->search;
	struct iovec local[PROBES];
	struct iovec remote[PROBES];
	struct parsed_object found;

	for (size_t i = 0; i < PROBES; i++) {
		local[i] = (struct iovec){ state->copy + i * PROBE_BYTES, PROBE_BYTES };
		remote[i] = (struct iovec){ (void *)(state->floor + (i + 1) * step), PROBE_BYTES };
	}
	search->reads++;
	search->error = heap_access_read_pieces(search->access, local, remote, PROBES);
	for (int i = PROBES - 1; i >= 0 && !search->error; i--) {
		uint64_t start = (uint64_t)remote[i].iov_base;
		struct heap_window window = { start, start + local[i].iov_len, local[i].iov_base,
					      state->window.range };

		if (object_search_first(search, &window, start, &found)) {
			state->floor = found.object.address;
			return;
		}
		state->ceiling = start;
	}
}

bool card_owner_find(struct object_search *search, struct card_owner_buffer *buffer,
		     const struct address_range *range, uint64_t floor, uint64_t address,
		     int64_t most_reads, struct parsed_object *owner)
{
	struct owner_search state = { search, { .range = range }, buffer->copy, address, floor };

	state.high = address - address % WORD;
	state.owner = owner;
	for (int64_t bytes = FIRST_WINDOW_BYTES; !search->error && search->reads < most_reads;
	     bytes = min64(4 * bytes, MOST_OWNER_WINDOW_BYTES)) {
		uint64_t end = state.high + HEADER_BYTES;

		state.high = max64((int64_t)end - bytes, (int64_t)state.floor);
		if (!load(&state, state.high, end))
			return false;
		if (walk(&state, state.high))
			return true;
		/* The address follows an object, so it is in one of a class that is not known. */
		if (state.floor >= state.high)
			return false;
		if (!load(&state, state.floor, state.floor + FIRST_WINDOW_BYTES))
			return false;
		if (walk(&state, state.floor))
			return true;
		if (state.floor > state.high)
			return false;
		/* Among long objects a probe seldom finds one, so the ceiling may be too low. */
		if (state.ceiling < state.floor + LEAST_PROBED_BYTES || state.ceiling > state.high)
			state.ceiling = state.high;
		if (state.ceiling >= state.floor + LEAST_PROBED_BYTES && !search->error)
			probe(&state);
	}
	search->has_lost = true;
	return false;
}
