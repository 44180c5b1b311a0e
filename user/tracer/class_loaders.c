// SPDX-License-Identifier: MIT
#include "user/tracer/class_loaders.h"

#include <string.h>

#define MOST_LOADERS (1 << 22)
#define MOST_CHUNKS (1 << 20)
#define MOST_DATA_BYTES 256
#define BATCH 128
#define TRIES 8

bool class_loaders_init(struct class_loaders *loaders, const struct references *references)
{
	const struct vmstructs *vmstructs = &references->objects.jvm->vmstructs;
	int64_t jdk = references->objects.jvm->identity.jdk;
	int64_t next = vmstructs_find(vmstructs, "ClassLoaderData::_next");
	/* What vmStructs lacks is placed by its neighbours. */
	int64_t classes =
		known_or(vmstructs_find(vmstructs, "ClassLoaderData::_klasses"), next - 4 * WORD);
	int64_t of_one_class =
		vmstructs_find(vmstructs, "ClassLoaderData::_has_class_mirror_holder|"
					  "ClassLoaderData::_is_unsafe_anonymous|"
					  "ClassLoaderData::_is_anonymous");

	*loaders = (struct class_loaders){ references };
	loaders->has_mirror_handles = jdk >= 10;
	loaders->has_loader_handles = jdk >= 11;
	loaders->at.size = round_up(vmstructs_find(vmstructs, "ClassLoaderData"), WORD);
	loaders->at.loader = vmstructs_find(vmstructs, "ClassLoaderData::_class_loader");
	loaders->at.next = next;
	loaders->at.classes = classes;
	loaders->at.of_one_class = known_or(of_one_class, classes - 6);
	loaders->at.unloading = round_down(loaders->at.of_one_class, WORD);
	loaders->at.handles = classes + (jdk > 8 ? -WORD : WORD);
	loaders->at.dependencies = loaders->at.loader + WORD;

	const int64_t offsets[] = { loaders->at.loader,	 loaders->at.dependencies, next, classes,
				    loaders->at.handles, loaders->at.of_one_class };

	for (size_t i = 0; i < COUNT(offsets); i++)
		if (!known(offsets[i]) || offsets[i] >= loaders->at.size)
			return false;
	return loaders->at.size <= MOST_DATA_BYTES;
}

static void free_data(struct loader_data *data)
{
	free(data->chunks.items);
	free(data->unfinished.items);
	free(data);
}

void class_loaders_free(struct class_loaders *loaders)
{
	for (size_t i = 0; i < loaders->list.count; i++)
		free_data(loaders->list.items[i]);
	free(loaders->list.items);
	address_map_free(&loaders->by_address);
}

/* One walk of the JVM's list. Those that the last walk met are read ahead, a batch at a time. */
struct list_walk {
	struct class_loaders *loaders;
	struct memory *memory;
	typeof(((struct class_loaders *)0)->list) met;
	size_t expected; /* in the old list */
	size_t batch_start;
	size_t batch_end;
	uint64_t batch[BATCH * MOST_DATA_BYTES / WORD];
	uint64_t single[MOST_DATA_BYTES / WORD];
};

static const uint64_t *read_data(struct list_walk *walk, uint64_t address, bool is_known)
{
	const struct class_loaders *loaders = walk->loaders;
	size_t size = loaders->at.size;

	while (is_known && walk->expected < loaders->list.count &&
	       loaders->list.items[walk->expected]->address != address)
		walk->expected++;
	if (!is_known || walk->expected == loaders->list.count)
		return memory_read(walk->memory, address, walk->single, size) ? walk->single : NULL;
	if (walk->expected >= walk->batch_end) {
		size_t count = min64(BATCH, (int64_t)(loaders->list.count - walk->expected));
		uint64_t addresses[BATCH];

		for (size_t i = 0; i < count; i++)
			addresses[i] = loaders->list.items[walk->expected + i]->address;
		memory_gather(walk->memory, addresses, 0, size, walk->batch, count);
		walk->batch_start = walk->expected;
		walk->batch_end = walk->expected + count;
	}
	return walk->batch + (walk->expected - walk->batch_start) * (size / WORD);
}

static struct loader_data *add_data(struct class_loaders *loaders, uint64_t address)
{
	struct loader_data *data = calloc(1, sizeof(*data));

	if (!data)
		return NULL;
	data->address = address;
	if (ARRAY_RESERVE(&loaders->list, loaders->list.count + 1) &&
	    address_map_put(&loaders->by_address, &data->address))
		return loaders->list.items[loaders->list.count++] = data;
	free(data);
	return NULL;
}

static int walk_list(struct list_walk *walk)
{
	struct class_loaders *loaders = walk->loaders;
	struct loader_data *data = NULL;
	uint64_t address = vmstructs_follow_static(&loaders->references->objects.jvm->vmstructs,
						   "ClassLoaderDataGraph::_head");

	walk->met.count = walk->expected = walk->batch_end = 0;
	for (size_t i = 0; i < loaders->list.count; i++)
		loaders->list.items[i]->is_listed = false;
	while (address) {
		data = RECORD_OF(address_map_find(&loaders->by_address, address),
				 struct loader_data, address);

		const uint64_t *words = read_data(walk, address, data);
		const uint8_t *bytes = (const uint8_t *)words;

		/* One that is being unloaded may already link to the others that are. */
		if (!words || bytes[loaders->at.unloading] || bytes[loaders->at.of_one_class] > 1 ||
		    (data && data->is_listed) || loaders->list.count == MOST_LOADERS)
			return -EAGAIN;
		data = data ?: add_data(loaders, address);
		if (!data || !ARRAY_RESERVE(&walk->met, walk->met.count + 1))
			return -ENOMEM;
		walk->met.items[walk->met.count++] = data;
		data->is_listed = true;
		data->loader = words[loaders->at.loader / WORD];
		data->is_of_one_class = bytes[loaders->at.of_one_class];
		data->newest_class = words[loaders->at.classes / WORD];
		data->newest_chunk = words[loaders->at.handles / WORD];
		data->dependencies =
			loaders->has_loader_handles ? 0 : words[loaders->at.dependencies / WORD];
		address = words[loaders->at.next / WORD];
	}
	return data && !data->loader && !data->is_of_one_class && data->newest_class ? 0 : -EAGAIN;
}

/* Turns each `loader` from what the JVM has stored into the object's address. */
static void decode_loaders(struct class_loaders *loaders)
{
	const struct references *references = loaders->references;

	for (size_t first = 0; first < loaders->list.count; first += BATCH) {
		struct loader_data **batch = loaders->list.items + first;
		size_t count = min64(BATCH, (int64_t)(loaders->list.count - first));
		uint64_t words[BATCH];

		for (size_t i = 0; i < count; i++)
			words[i] = batch[i]->loader;
		if (loaders->has_loader_handles)
			memory_gather(references->objects.jvm->memory, words, 0, WORD, words,
				      count);
		for (size_t i = 0; i < count; i++)
			batch[i]->loader = references_decode(references, words[i], WORD);
	}
}

int class_loaders_refresh(struct class_loaders *loaders,
			  void (*gone)(void *context, struct loader_data *data), void *context)
{
	struct list_walk walk = { loaders, loaders->references->objects.jvm->memory };
	int error = -EAGAIN;

	for (int try = 0; try < TRIES && error == -EAGAIN; try++)
		error = walk_list(&walk);
	if (error) {
		free(walk.met.items);
		return error;
	}
	for (size_t i = 0; i < loaders->list.count; i++) {
		struct loader_data *data = loaders->list.items[i];

		if (data->is_listed)
			continue;
		gone(context, data);
		address_map_remove(&loaders->by_address, &data->address);
		free_data(data);
	}
	free(loaders->list.items);
	loaders->list = walk.met;
	decode_loaders(loaders);
	return 0;
}

/* New chunks are put before the old ones, which stay until the loader is unloaded. */
static int find_chunks(struct class_loaders *loaders, struct loader_data *data, size_t *budget)
{
	struct memory *memory = loaders->references->objects.jvm->memory;
	size_t old = data->chunks.count;
	uint64_t newest_known = old ? data->chunks.items[old - 1] : 0;
	uint64_t chunk = data->newest_chunk;

	for (; chunk && chunk != newest_known && *budget; --*budget) {
		if (!ARRAY_RESERVE(&data->chunks, data->chunks.count + 1))
			return -ENOMEM;
		data->chunks.items[data->chunks.count++] = chunk;
		chunk = memory_pointer(memory, chunk + offsetof(struct handle_chunk, next));
	}
	if (chunk && chunk != newest_known) {
		loaders->unread++;
		data->chunks.count = 0;
		return 0;
	}

	uint64_t *items = data->chunks.items;
	size_t count = data->chunks.count;

	/* Without the known ones, this is another loader at the same address. */
	for (size_t low = chunk ? old : 0, high = count; low + 1 < high; low++, high--) {
		uint64_t swapped = items[low];

		items[low] = items[high - 1];
		items[high - 1] = swapped;
	}
	data->chunks.count -= chunk ? 0 : old;
	return 0;
}

struct chunk_batch {
	int (*found)(void *context, struct loader_data *data, uint64_t handle, uint64_t object);
	void *context;
	size_t count;
	struct loader_data *owners[BATCH];
	uint64_t addresses[BATCH];
	uint64_t nexts[BATCH]; /* what each linked to when it was found */
	struct handle_chunk chunks[BATCH];
};

static int read_chunks(struct class_loaders *loaders, struct chunk_batch *batch)
{
	const struct references *references = loaders->references;
	int error = 0;

	memory_gather(references->objects.jvm->memory, batch->addresses, 0, sizeof(*batch->chunks),
		      (uint64_t *)batch->chunks, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		const struct handle_chunk *chunk = &batch->chunks[i];

		if (chunk->count > HANDLES_PER_CHUNK || chunk->next != batch->nexts[i]) {
			batch->owners[i]->chunks.count = 0;
			loaders->unread++;
			continue;
		}
		for (size_t slot = 0; slot < chunk->count && !error; slot++)
			error = batch->found(
				batch->context, batch->owners[i], batch->addresses[i] + slot * WORD,
				references_decode(references, chunk->handles[slot], WORD));
	}
	batch->count = 0;
	return error;
}

int class_loaders_each_handle(struct class_loaders *loaders,
			      int (*found)(void *context, struct loader_data *data, uint64_t handle,
					   uint64_t object),
			      void *context)
{
	struct chunk_batch batch = { found, context };
	size_t budget = MOST_CHUNKS;
	int error = 0;

	loaders->unread = 0;
	for (size_t i = 0; i < loaders->list.count && !error; i++) {
		struct loader_data *data = loaders->list.items[i];

		error = find_chunks(loaders, data, &budget);
		if (!error && data->dependencies)
			error = found(context, data, 0, data->dependencies);
		for (size_t j = 0; j < data->chunks.count && !error; j++) {
			batch.owners[batch.count] = data;
			batch.nexts[batch.count] = j ? data->chunks.items[j - 1] : 0;
			batch.addresses[batch.count++] = data->chunks.items[j];
			if (batch.count == BATCH)
				error = read_chunks(loaders, &batch);
		}
	}
	return error ?: read_chunks(loaders, &batch);
}
