// SPDX-License-Identifier: MIT
#include "user/unwind/frame_maps.h"

#include "user/unwind/method_code.h"

#define MOST_MAP_BYTES (64 * MB)
#define MOST_SCOPES 256
/* Of one compiled frame, and of the safepoints that are consulted for one at no safepoint. */
#define MOST_OOP_SLOTS 4096
#define MOST_CONSULTED 512

struct code_entry {
	UT_hash_handle hh;
	const void *code;
	void *contents; /* NULL if they could not be had */
};

/* A map that is being built. */
struct draft {
	bool is_precise;
	struct frame_scope scopes[MOST_SCOPES];
	int64_t scope_offsets[MOST_SCOPES];
	size_t scope_count;
	size_t holder; /* the scope whose values are being visited */
	ARRAY(struct frame_slot) slots;
};

void frame_maps_init(struct frame_maps *maps, struct unwinder *unwinder)
{
	*maps = (struct frame_maps){ unwinder };
	oop_format_read(&maps->format, &unwinder->jvm->vmstructs);
}

void frame_maps_forget(struct frame_maps *maps)
{
	for (struct code_entry *entry = maps->code; entry; entry = entry->hh.next)
		free(entry->contents);
	HASH_FREE_ALL(maps->code);
	HASH_FREE_ALL(maps->table);
	maps->bytes = 0;
}

void frame_maps_refresh(struct frame_maps *maps)
{
	unwinder_refresh(maps->unwinder);
	/* No stack has been copied yet, so none can hold a method that is gone. */
	maps->unwinder->may_be_unloaded = false;
	if (maps->learned_ns != maps->unwinder->learned_ns || maps->bytes >= MOST_MAP_BYTES)
		frame_maps_forget(maps);
	maps->learned_ns = maps->unwinder->learned_ns;
}

/* The type flow of an interpreted frame's method, or the OopMaps of any other frame's blob. */
static void *contents_of(struct frame_maps *maps, const struct physical_frame *frame)
{
	const struct vmstructs *vmstructs = &maps->unwinder->jvm->vmstructs;
	const void *code = frame->method ?: (const void *)frame->blob;
	struct code_entry *entry;
	size_t bytes = 0;

	HASH_FIND_PTR(maps->code, &code, entry);
	if (entry)
		return entry->contents;
	entry = calloc(1, sizeof(*entry));
	if (!entry)
		return NULL;
	entry->code = code;
	entry->contents = frame->method
				  ? method_code_solve(vmstructs, frame->method->address, &bytes)
				  : (void *)oop_maps_read(vmstructs, frame->blob, &bytes);
	HASH_ADD_PTR(maps->code, code, entry);
	maps->bytes += (int64_t)(sizeof(*entry) + bytes);
	return entry->contents;
}

static void add_slot(struct draft *draft, struct frame_slot slot)
{
	struct frame_slot *added = ARRAY_APPEND(&draft->slots);

	if (added)
		*added = slot;
	draft->is_precise &= added != NULL;
}

static void add_scope(struct draft *draft, const struct java_method *method, int64_t bci,
		      int64_t offset)
{
	if (!method || draft->scope_count == MOST_SCOPES)
		return;
	draft->scope_offsets[draft->scope_count] = offset;
	draft->scopes[draft->scope_count++] =
		(struct frame_scope){ method, methods_line(method, bci) };
}

static void draft_interpreted(struct frame_maps *maps, const struct physical_frame *frame,
			      struct draft *draft)
{
	struct type_flow *flow = contents_of(maps, frame);
	struct slot_types types;

	add_scope(draft, frame->method, frame->bci, 0);
	if (!flow || !type_flow_at(flow, frame->bci, &types))
		return;
	draft->is_precise = true;
	for (int i = 0; i < types.locals + types.depth; i++) {
		int operand = i - types.locals;

		if (types.slots[i] == SLOT_REFERENCE)
			add_slot(draft, (struct frame_slot){
						operand < 0 ? i : operand,
						.place = operand < 0 ? IN_LOCAL
							 : operand < types.depth - types.arguments
								 ? IN_OPERAND
								 : IN_ARGUMENT });
	}
}

static void draft_scopes(struct frame_maps *maps, const struct blob *blob, int32_t offset,
			 struct draft *draft)
{
	struct unwinder *unwinder = maps->unwinder;
	const struct vmstructs *vmstructs = &unwinder->jvm->vmstructs;
	const struct pc_desc *pc_desc = code_cache_pc_desc(blob, blob->code + offset, true);
	uint64_t method;
	int64_t bci;

	if (!pc_desc && blob->kind == BLOB_COMPILED)
		add_scope(draft, methods_find(&unwinder->methods, vmstructs, blob->method), UNKNOWN,
			  0);
	for (int64_t scope = pc_desc ? pc_desc->scope : 0, next = scope;
	     code_cache_next_scope(blob, &next, &method, &bci); scope = next)
		add_scope(draft, methods_find(&unwinder->methods, vmstructs, method), bci, scope);
}

static struct frame_slot *slot_at(const struct draft *draft, enum slot_place place, int32_t number)
{
	for (size_t i = 0; i < draft->slots.count; i++)
		if (draft->slots.items[i].place == place && draft->slots.items[i].number == number)
			return &draft->slots.items[i];
	return NULL;
}

static enum slot_place place_of(struct location location)
{
	return location.is_register ? IN_REGISTER : IN_FRAME;
}

static void note_holder(void *context, struct location location)
{
	struct draft *draft = context;
	struct frame_slot *slot = slot_at(draft, place_of(location), location.number);

	if (slot)
		slot->scope = draft->holder;
}

static void draft_safepoint(struct frame_maps *maps, const struct physical_frame *frame,
			    int32_t offset, struct draft *draft)
{
	const struct oop_map *found = oop_maps_find(contents_of(maps, frame), offset);
	struct oop_map map = found ? *found : (struct oop_map){ 0 };
	struct oop_entry entry;

	draft->is_precise = found ? map.count <= MOST_OOP_SLOTS : !frame->blob->oop_maps;
	while (draft->is_precise && oop_map_next(&maps->format, &map, &entry))
		if (entry.kind != OOP_OTHER)
			add_slot(draft,
				 (struct frame_slot){ entry.location.number, entry.saved,
						      .place = entry.kind == OOP_SAVED_REGISTER
								       ? SAVED_REGISTER
								       : place_of(entry.location),
						      .is_narrow = entry.kind == OOP_NARROW });
	for (draft->holder = 1; draft->holder < draft->scope_count; draft->holder++)
		oop_maps_visit_scope(frame->blob, draft->scope_offsets[draft->holder], note_holder,
				     draft);
}

static struct frame_map *find_kept(const struct frame_maps *maps, struct frame_key key)
{
	struct frame_map *map;

	HASH_FIND(hh, maps->table, &key, sizeof(key), map);
	return map;
}

static int compare_slots(const void *left, const void *right)
{
	return ((const struct frame_slot *)right)->scope - ((const struct frame_slot *)left)->scope;
}

/* Frees the draft's slots. */
static struct frame_map *keep(struct frame_maps *maps, struct frame_key key, struct draft *draft)
{
	size_t scope_bytes = draft->scope_count * sizeof(struct frame_scope);
	size_t slot_bytes = draft->slots.count * sizeof(struct frame_slot);
	struct frame_map *map = malloc(sizeof(*map) + scope_bytes + slot_bytes);

	if (map) {
		*map = (struct frame_map){ .key = key,
					   .is_precise = draft->is_precise,
					   .scopes = (void *)(map + 1),
					   .scope_count = draft->scope_count,
					   .slot_count = draft->slots.count };
		map->slots = mempcpy(map->scopes, draft->scopes, scope_bytes);
		if (slot_bytes)
			qsort(memcpy(map->slots, draft->slots.items, slot_bytes), map->slot_count,
			      sizeof(struct frame_slot), compare_slots);
		HASH_ADD(hh, maps->table, key, sizeof(key), map);
		maps->bytes += (int64_t)(sizeof(*map) + scope_bytes + slot_bytes);
	}
	free(draft->slots.items);
	return map;
}

static struct frame_map *find_exact(struct frame_maps *maps, const struct physical_frame *frame,
				    int32_t offset)
{
	struct frame_key key = { frame->method ?: (const void *)frame->blob, offset };
	struct frame_map *map = find_kept(maps, key);

	if (map || maps->bytes >= MOST_MAP_BYTES)
		return map;

	struct draft draft = { 0 };

	if (frame->method) {
		draft_interpreted(maps, frame, &draft);
	} else {
		draft_scopes(maps, frame->blob, offset, &draft);
		draft_safepoint(maps, frame, offset, &draft);
	}
	return keep(maps, key, &draft);
}

/* How many scopes, from the outermost, the two have in common. */
static size_t shared_scopes(const struct draft *draft, const struct frame_map *map)
{
	size_t count = 0;

	while (count < draft->scope_count && count < map->scope_count) {
		struct frame_scope ours = draft->scopes[draft->scope_count - 1 - count];
		struct frame_scope theirs = map->scopes[map->scope_count - 1 - count];

		count += ours.method == theirs.method;
		if (ours.method != theirs.method || ours.line != theirs.line)
			break;
	}
	return count;
}

/* A slot takes its scope from the safepoint that shares the most scopes; `saved` is that number. */
static void consult(struct draft *draft, const struct frame_map *map)
{
	int32_t shared = (int32_t)shared_scopes(draft, map);

	for (size_t i = 0; i < map->slot_count && draft->slots.count < MOST_OOP_SLOTS; i++) {
		struct frame_slot slot = map->slots[i];
		struct frame_slot *known_slot = slot_at(draft, slot.place, slot.number);
		int64_t depth = (int64_t)map->scope_count - slot.scope;

		slot.scope = depth && depth <= shared ? draft->scope_count - depth : 0;
		slot.saved = shared;
		if (!known_slot)
			add_slot(draft, slot);
		else if (shared > known_slot->saved ||
			 (shared == known_slot->saved && slot.scope > known_slot->scope))
			*known_slot = slot;
	}
}

static struct frame_map *find_approximate(struct frame_maps *maps,
					  const struct physical_frame *frame)
{
	const struct pc_desc *next =
		code_cache_pc_desc(frame->blob, frame->at.pc + frame->is_interrupted, false);
	struct frame_key key = { frame->blob, next ? next->offset : UNKNOWN, true };
	struct frame_map *map = find_kept(maps, key);

	if (map || maps->bytes >= MOST_MAP_BYTES)
		return map;

	const struct oop_maps *all = contents_of(maps, frame);
	struct draft draft = { 0 };
	size_t stride = all ? divide_up((int64_t)all->count, MOST_CONSULTED) : 0;

	draft_scopes(maps, frame->blob, key.offset, &draft);
	for (size_t i = 0; all && i < all->count; i += stride) {
		map = find_exact(maps, frame, (int32_t)all->maps[i].pc_offset);
		if (map)
			consult(&draft, map);
	}
	return keep(maps, key, &draft);
}

struct frame_map *frame_maps_find(struct frame_maps *maps, const struct physical_frame *frame)
{
	if (frame->method)
		return find_exact(maps, frame, (int32_t)frame->bci);
	if (!frame->blob)
		return NULL;
	return frame->is_approximate
		       ? find_approximate(maps, frame)
		       : find_exact(maps, frame, (int32_t)(frame->at.pc - frame->blob->code));
}
