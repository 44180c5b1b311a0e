// SPDX-License-Identifier: MIT
#include "user/tracer/field_search.h"

#include <string.h>

#include "user/util/system.h"

#define MOST_NODES (1 << 19)
#define BATCH 128
#define PIECE_BYTES 192
/* A field that leads to a wanted class gets so many times the turns. */
#define FAVOUR 256
/* A prime above any count of chunks: its multiples visit each chunk once, far apart. */
#define CHUNK_STRIDE 2654435761ULL
/* The key of the queue of objects that are near a sought one. No group has it. */
#define NEAR_KEY UINT32_MAX

void field_search_free(struct field_search *search)
{
	free(search->nodes.items);
	free(search->fields.items);
	free(search->runnable.items);
	free(search->by_address.slots);
	free(search->by_key.slots);
	*search = (struct field_search){ 0 };
}

uint32_t field_search_find(const struct field_search *search, uint64_t address)
{
	uint32_t node = key_table_get(&search->by_address, address);

	return field_search_is_current(search, node) ? node : NO_INDEX;
}

double field_search_scale(const struct field_search *search, uint32_t index)
{
	const struct search_field *field = &search->fields.items[index];
	double scale = field->read ? (double)field->found / field->read : 1;

	return field->slots_read ? scale * (double)field->slots / (double)field->slots_read : scale;
}

static bool has_turn(const struct field_search *search, const struct search_field *field)
{
	return field->first != NO_INDEX &&
	       ((field->unlimited_from && search->allowance >= field->unlimited_from) ||
		field->turns < (uint64_t)search->allowance * (field->is_favoured ? FAVOUR : 1));
}

static int offer_turn(struct field_search *search, uint32_t index)
{
	struct search_field *field = &search->fields.items[index];

	if (field->is_runnable || !has_turn(search, field))
		return 0;
	field->is_runnable = true;
	return ARRAY_PUSH(&search->runnable, index) ? 0 : -ENOMEM;
}

/* What is new in this round goes before what earlier ones have left. */
static int enqueue(struct field_search *search, uint32_t index, uint32_t node)
{
	struct search_field *field = &search->fields.items[index];
	struct search_node *nodes = search->nodes.items;

	if (nodes[node].is_queued)
		return 0;
	nodes[node].is_queued = true;
	nodes[node].next = NO_INDEX;
	if (field->first == NO_INDEX) {
		field->first = field->last = node;
	} else if (nodes[field->first].round != search->round) {
		nodes[node].next = field->first;
		field->first = node;
	} else {
		nodes[field->last].next = node;
		field->last = node;
	}
	return offer_turn(search, index);
}

/* NO_INDEX without memory. An `owner` of NO_INDEX makes the field its own. */
static uint32_t field_of(struct field_search *search, uint64_t key, uint32_t parent, uint32_t owner)
{
	uint32_t index = key_table_get(&search->by_key, key);

	if (index != NO_INDEX)
		return index;
	index = search->fields.count;
	if (!ARRAY_PUSH(&search->fields,
			(struct search_field){ parent, owner == NO_INDEX ? index : owner, NO_CLASS,
					       NO_INDEX, NO_INDEX }) ||
	    key_table_put(&search->by_key, key, index))
		return NO_INDEX;
	return index;
}

static uint32_t field_below(struct field_search *search, uint32_t from, uint32_t slot)
{
	const struct search_node *node = &search->nodes.items[from];
	const struct java_class *class = heap_view_class(search->heap, node->class);
	bool is_static = class->kind == CLASS_MIRROR && slot >= class->fields.count;
	bool is_array = class->kind == CLASS_ARRAY;
	uint32_t owner = is_static || (class->loader && !is_array)
				 ? NO_INDEX
				 : search->fields.items[node->field].owner;
	uint64_t key = key_of_pair(is_static ? ~node->length : node->class, is_array ? 0 : slot);

	return field_of(search, key * 0x9e3779b97f4a7c15 + owner, node->field, owner);
}

static int enqueue_near(struct field_search *search, uint32_t node)
{
	uint32_t queue = field_of(search, NEAR_KEY, NO_INDEX, NO_INDEX);

	if (queue == NO_INDEX)
		return -ENOMEM;
	search->fields.items[queue].unlimited_from = 1;
	return enqueue(search, queue, node);
}

static int add_node(struct field_search *search, uint64_t address, uint32_t field,
		    struct referrer parent, bool is_inner_link)
{
	uint32_t node = search->nodes.count;
	struct search_node added = {
		.address = address,
		.class = NO_CLASS,
		.field = field,
		.round = search->round,
		.referent = NO_INDEX,
		.referrers = { parent, { NO_INDEX }, { NO_INDEX } },
		.is_young = heap_ranges_have(&search->heap->ranges->young, address),
		.is_near = sought_objects_are_near(&search->sought, address),
		.is_inner_link = is_inner_link,
	};

	if (node == MOST_NODES)
		return 0;
	if (!ARRAY_PUSH(&search->nodes, added) || key_table_put(&search->by_address, address, node))
		return -ENOMEM;
	search->fields.items[field].found++;
	return added.is_near ? enqueue_near(search, node) : enqueue(search, field, node);
}

int field_search_start(struct field_search *search, uint64_t address, uint32_t group,
		       uint32_t unlimited_from)
{
	if (!address || field_search_find(search, address) != NO_INDEX)
		return 0;

	uint32_t field = field_of(search, group, NO_INDEX, NO_INDEX);

	if (field == NO_INDEX)
		return -ENOMEM;
	search->fields.items[field].unlimited_from = unlimited_from;
	return add_node(search, address, field, (struct referrer){ NO_INDEX }, false);
}

static void add_referrer(struct field_search *search, uint32_t node, struct referrer added)
{
	struct search_node *nodes = search->nodes.items;
	struct referrer *vacant = NULL;

	for (int i = REFERRERS; i--;) {
		struct referrer *referrer = &nodes[node].referrers[i];

		if (field_search_is_current(search, referrer->node)) {
			if (nodes[referrer->node].field == nodes[added.node].field)
				return;
		} else if (i || referrer->node != NO_INDEX) {
			vacant = referrer;
		}
	}
	if (vacant && node != added.node)
		*vacant = added;
}

static int follow(struct field_search *search, uint32_t from, struct graph_edge edge)
{
	uint32_t node = field_search_find(search, edge.target);
	struct referrer parent = { from, edge.slot };

	if (node != NO_INDEX) {
		add_referrer(search, node, parent);
		return 0;
	}

	uint32_t field = field_below(search, from, edge.slot);
	const struct search_node *above = &search->nodes.items[from];

	if (field == NO_INDEX)
		return -ENOMEM;

	bool is_inner_link = field == above->field && above->referrers[0].node != NO_INDEX;

	search->fields.items[field].is_recursive |= is_inner_link;
	/* A path in old must not rest on a link in young, which the next collection moves. */
	if (is_inner_link && above->is_inner_link &&
	    search->nodes.items[above->referrers[0].node].is_young == above->is_young)
		parent = above->referrers[0];
	return add_node(search, edge.target, field, parent, is_inner_link);
}

/* Those that the parser has. */
static int follow_edges(struct field_search *search, uint32_t from)
{
	const struct object_parser *parser = search->heap->parser;
	const struct java_class *class =
		heap_view_class(search->heap, search->nodes.items[from].class);
	int error = 0;

	for (size_t i = 0; i < parser->edges.count && !error; i++) {
		struct graph_edge edge = parser->edges.items[i];
		bool is_young = heap_ranges_have(&search->heap->ranges->young, edge.target);
		bool is_referent =
			class->strength != STRENGTH_STRONG && edge.slot == class->referent;

		if (is_young || is_referent || !search->stays_in_young)
			error = follow(search, from, edge);
		search->nodes.items[from].is_changing |= is_young;
		if (is_referent)
			search->nodes.items[from].referent = field_search_find(search, edge.target);
	}
	return error;
}

/* A long array waits in the queue of its elements, and has one chunk read at each turn. */
static int read_chunk(struct field_search *search, uint32_t index)
{
	uint32_t field = field_below(search, index, 0);
	struct search_node *node = &search->nodes.items[index];
	struct graph_object array = { node->address, node->class, node->length };
	uint32_t count = divide_up(array.length, SHORT_ARRAY_ELEMENTS);
	uint32_t first = node->chunks++ * CHUNK_STRIDE % count * SHORT_ARRAY_ELEMENTS;
	bool is_last = node->chunks == count;

	if (field == NO_INDEX)
		return -ENOMEM;
	search->fields.items[field].slots += first ? 0 : array.length;
	search->fields.items[field].slots_read += min64(array.length - first, SHORT_ARRAY_ELEMENTS);

	int error = heap_view_read_elements(search->heap, &array, first, SHORT_ARRAY_ELEMENTS)
			    ?: follow_edges(search, index);

	return error || is_last ? error : enqueue(search, field, index);
}

static int visit(struct field_search *search, uint32_t index, const char *copy, int64_t available)
{
	struct search_node *node = &search->nodes.items[index];
	struct search_field *field = &search->fields.items[node->field];
	struct parsed_object parsed;

	if (node->is_long)
		return read_chunk(search, index);

	int error = heap_view_parse(search->heap, node->address, copy, available, &parsed);

	if (error)
		return error;
	field->read += node->class == NO_CLASS;
	field->class = node->class = parsed.object.class;
	node->length = parsed.object.length;
	node->round = search->round;
	node->is_changing = false;
	if (search->stays_in_young ? !node->is_young
				   : !strcmp(parsed.class->name, "java.lang.String"))
		return 0;
	if (!parsed.is_long)
		return follow_edges(search, index);
	node->is_long = true;
	if (node->referrers[0].node != NO_INDEX)
		search->nodes.items[node->referrers[0].node].is_changing = true;
	return read_chunk(search, index);
}

static size_t take_batch(struct field_search *search, uint32_t batch[BATCH])
{
	size_t count = 0;

	while (count < BATCH && search->served < search->runnable.count) {
		struct search_field *field =
			&search->fields.items[search->runnable.items[search->served]];

		if (!has_turn(search, field)) {
			field->is_runnable = false;
			search->served++;
			continue;
		}

		uint32_t node = field->first;

		field->first = search->nodes.items[node].next;
		search->nodes.items[node].is_queued = false;
		if (field_search_is_current(search, node)) {
			batch[count++] = node;
			field->turns++;
		}
	}
	if (search->served == search->runnable.count)
		search->served = search->runnable.count = 0;
	return count;
}

static int visit_batch(struct field_search *search, const uint32_t *batch, size_t count)
{
	char copies[BATCH][PIECE_BYTES + PARSER_SLACK_BYTES];
	struct iovec local[BATCH];
	struct iovec remote[BATCH];

	for (size_t i = 0; i < count; i++) {
		const struct search_node *node = &search->nodes.items[batch[i]];
		size_t bytes = min64(heap_view_room(search->heap, node->address), PIECE_BYTES);

		local[i] = (struct iovec){ copies[i], bytes };
		remote[i] = (struct iovec){ (void *)node->address, bytes };
	}

	int error = count ? heap_access_read_pieces(search->heap->access, local, remote, count) : 0;

	for (size_t i = 0; i < count && !error; i++) {
		error = visit(search, batch[i], copies[i], (int64_t)local[i].iov_len);
		error = error == -EFAULT ? 0 : error;
	}
	/* The next round takes them up. */
	for (size_t i = 0; i < count && error; i++)
		search->nodes.items[batch[i]].is_changing = true;
	return error;
}

int field_search_run(struct field_search *search, int64_t deadline_ns)
{
	uint32_t batch[BATCH];
	int error = 0;

	while (!error && search->runnable.count) {
		if (clock_ns(CLOCK_THREAD_CPUTIME_ID) >= deadline_ns)
			return -ETIMEDOUT;
		error = visit_batch(search, batch, take_batch(search, batch));
	}
	return error;
}

static void favour_wanted(struct field_search *search)
{
	struct search_field *fields = search->fields.items;

	for (size_t i = 0; i < search->fields.count; i++)
		fields[i].is_favoured = false;
	/* A parent is an earlier field. */
	for (size_t i = search->fields.count; i--;) {
		for (size_t j = 0; j < search->wanted_count; j++)
			fields[i].is_favoured |= fields[i].class == search->wanted[j];
		if (fields[i].is_favoured && fields[i].parent != NO_INDEX)
			fields[fields[i].parent].is_favoured = true;
	}
}

static int offer_turns(struct field_search *search)
{
	int error = 0;

	favour_wanted(search);
	for (size_t i = 0; i < search->fields.count && !error; i++)
		error = offer_turn(search, i);
	return error;
}

int field_search_widen(struct field_search *search)
{
	while (search->nodes.count < MOST_NODES && search->allowance < MOST_NODES) {
		search->allowance *= 2;

		int error = offer_turns(search);

		if (error || search->runnable.count)
			return error;
	}
	return -ENOENT;
}

static int scan_array(struct field_search *search, uint32_t index, int64_t deadline_ns)
{
	const struct object_parser *parser = search->heap->parser;
	struct search_node *node = &search->nodes.items[index];
	struct graph_object array = { node->address, node->class, node->length };
	int error = 0;

	node->scanned_round = search->round;
	for (int64_t left = array.length; left > 0 && !error; left -= MOST_READ_ELEMENTS) {
		uint32_t first = search->nodes.items[index].scanned;

		if (clock_ns(CLOCK_THREAD_CPUTIME_ID) >= deadline_ns)
			return -ETIMEDOUT;
		search->nodes.items[index].scanned =
			array.length - first > MOST_READ_ELEMENTS ? first + MOST_READ_ELEMENTS : 0;
		error = heap_view_read_elements(search->heap, &array, first, MOST_READ_ELEMENTS);
		for (size_t i = 0; i < parser->edges.count && !error; i++)
			if (sought_objects_are_near(&search->sought, parser->edges.items[i].target))
				error = follow(search, index, parser->edges.items[i]);
	}
	return error == -EFAULT ? 0 : error;
}

int field_search_seek(struct field_search *search, int64_t deadline_ns)
{
	int error = 0;

	for (size_t i = 0; i < search->nodes.count && search->sought.count && !error; i++) {
		const struct search_node *node = &search->nodes.items[i];

		if (node->is_long && node->scanned_round != search->round &&
		    field_search_is_current(search, i) &&
		    search->fields.items[node->field].is_favoured)
			error = scan_array(search, i, deadline_ns);
	}
	return error;
}

int field_search_begin_round(struct field_search *search, const struct heap_view *heap)
{
	int64_t moves = heap->access->epoch.moves;
	int error = 0;

	search->heap = heap;
	search->round++;
	if (!search->young_round || !known(moves) || moves != search->moves)
		search->young_round = search->round;
	search->moves = moves;
	search->allowance = 1;
	search->wanted_count = 0;
	search->sought = (struct sought_objects){ 0 };
	for (size_t i = 0; i < search->fields.count; i++)
		search->fields.items[i].turns = 0;
	for (size_t i = 0; i < search->nodes.count && !error; i++) {
		struct search_node *node = &search->nodes.items[i];

		if (node->is_changing && !node->is_long && field_search_is_current(search, i) &&
		    !(node->is_young && node->is_inner_link))
			error = enqueue(search, node->field, i);
	}
	return error ?: offer_turns(search);
}
