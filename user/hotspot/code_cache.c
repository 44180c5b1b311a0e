// SPDX-License-Identifier: MIT
#include "user/hotspot/code_cache.h"

#include "user/util/text.h"

#define MOST_HEADER_BYTES 512
#define MOST_HOPS 4096
#define FREE_SEGMENT 0xff
/* The largest methods have some hundreds of kilobytes of each. */
#define MOST_TABLE_BYTES (8 * MB)

struct pc_entry {
	UT_hash_handle hh;
	uint64_t pc;
	struct blob *blob;
};

/* A copy of a heap block's header, with that of the blob behind it. */
struct blob_header {
	const struct vmstructs *vmstructs;
	uint64_t address;
	int64_t skipped;
	char bytes[MOST_HEADER_BYTES];
};

void code_cache_init(struct code_cache *code, const struct vmstructs *vmstructs)
{
	uint64_t list = vmstructs_follow_static(vmstructs, "CodeCache::_heaps");
	uint64_t heaps[CODE_HEAPS] = { vmstructs_follow_static(vmstructs, "CodeCache::_heap") };

	*code = (struct code_cache){ vmstructs };
	if (list)
		vmstructs_list(vmstructs, list, heaps, CODE_HEAPS);
	for (int i = 0; i < CODE_HEAPS; i++) {
		uint64_t space = vmstructs_member(vmstructs, heaps[i], "CodeHeap::_memory");
		uint64_t map = vmstructs_member(vmstructs, heaps[i], "CodeHeap::_segmap");

		code->heaps[i] = (struct code_heap){
			vmstructs_follow(vmstructs, space, "VirtualSpace::_low"),
			vmstructs_follow(vmstructs, space, "VirtualSpace::_high_boundary"),
			vmstructs_follow(vmstructs, map, "VirtualSpace::_low"),
			vmstructs_number(vmstructs, heaps[i], "CodeHeap::_log2_segment_size", 4) &
				31,
		};
	}
}

bool code_cache_is_full(const struct code_cache *code)
{
	return code->bytes >= MOST_CODE_BYTES;
}

static void *allocate(struct code_cache *code, size_t size)
{
	if (code_cache_is_full(code))
		return NULL;
	code->bytes += (int64_t)size;
	return calloc(1, size);
}

void code_cache_forget(struct code_cache *code)
{
	code->bytes = 0;
	HASH_FREE_ALL(code->places);
	HASH_FREE_ALL(code->blobs);
	while (code->retired) {
		struct blob *next = code->retired->hh.next;

		free(code->retired);
		code->retired = next;
	}
}

static const struct code_heap *heap_of(const struct code_cache *code, uint64_t pc)
{
	for (const struct code_heap *heap = code->heaps; heap < code->heaps + CODE_HEAPS; heap++)
		if (pc >= heap->low && pc < heap->high)
			return heap;
	return NULL;
}

bool code_cache_contains(const struct code_cache *code, uint64_t pc)
{
	return heap_of(code, pc);
}

/* Each segment's byte in the map says how far to step back towards the start of its block. */
static uint64_t blob_address(const struct code_cache *code, const struct code_heap *heap,
			     uint64_t pc)
{
	int64_t segment = (int64_t)((pc - heap->low) >> heap->shift);

	for (int hops = 0; hops < MOST_HOPS && segment >= 0; hops++) {
		int64_t step = memory_number(code->vmstructs->memory, heap->map + segment, 1);

		if (!step)
			return heap->low + ((uint64_t)segment << heap->shift) +
			       vmstructs_find(code->vmstructs, "HeapBlock");
		if (!known(step) || step == FREE_SEGMENT)
			break;
		segment -= step;
	}
	return 0;
}

/* 0 for a field that this JDK lacks. */
static uint64_t field(const struct blob_header *header, const char *name, size_t size)
{
	int64_t offset = known_sum(vmstructs_find(header->vmstructs, name), header->skipped);
	uint64_t value = 0;

	if (known(offset) && offset + size <= sizeof(header->bytes))
		memcpy(&value, header->bytes + offset, size);
	return size == 4 ? (uint64_t)(int32_t)value : value;
}

/* Returns whether a blob is there. */
static bool read_header(struct blob_header *header, const struct vmstructs *vmstructs,
			uint64_t address)
{
	header->vmstructs = vmstructs;
	header->address = address;
	header->skipped = 0;
	if (!address ||
	    !memory_read(vmstructs->memory, address - vmstructs_find(vmstructs, "HeapBlock"),
			 header->bytes, sizeof(header->bytes)) ||
	    !field(header, "HeapBlock::Header::_used", 1))
		return false;
	header->skipped = vmstructs_find(vmstructs, "HeapBlock");
	return true;
}

/* An address that some JDKs store as a pointer, and others as an offset from `base`. */
static uint64_t address_field(const struct blob_header *header, const char *pointer, uint64_t base,
			      const char *offset, size_t size)
{
	return field(header, pointer, WORD) ?: base + field(header, offset, size);
}

/* From JDK 23, many of a header's offsets have 16 bits. */
static bool is_compact(const struct blob_header *header)
{
	return known(vmstructs_find(header->vmstructs, "nmethod::_immutable_data"));
}

struct code_span {
	uint64_t start;
	uint64_t end;
};

/* From JDK 23 the metadata is the last part of the blob. In JDK 25 it is allocated apart. */
static struct code_span find_metadata(const struct blob_header *header, uint64_t scopes)
{
	uint64_t mutable = field(header, "CodeBlob::_mutable_data", WORD);
	uint64_t blob = header->address;

	if (mutable)
		return (struct code_span){ mutable + field(header, "CodeBlob::_relocation_size", 4),
					   mutable + field(header, "CodeBlob::_mutable_data_size",
							   4) };
	if (is_compact(header))
		return (struct code_span){ blob + field(header, "CodeBlob::_data_offset", 4) +
						   field(header, "nmethod::_metadata_offset", 2),
					   blob + field(header, "CodeBlob::_size", 4) };
	return (struct code_span){ blob + field(header, "nmethod::_metadata_offset", 4), scopes };
}

/* PcDescs, metadata, scopes. From JDK 23 the first and the last lie outside the blob. */
static void find_tables(const struct blob_header *header, struct code_span tables[3])
{
	uint64_t immutable = field(header, "nmethod::_immutable_data", WORD);
	uint64_t base = immutable ? immutable : header->address;
	uint64_t pc_descs = base + field(header, "nmethod::_scopes_pcs_offset", 4);
	uint64_t scopes = address_field(header, "CompiledMethod::_scopes_data_begin", base,
					"nmethod::_scopes_data_offset", 4);

	tables[0] = (struct code_span){
		pc_descs,
		immutable ? scopes : base + field(header, "nmethod::_dependencies_offset", 4)
	};
	tables[1] = find_metadata(header, scopes);
	tables[2] = (struct code_span){
		scopes,
		immutable ? base + field(header, "nmethod::_immutable_data_size", 4) : pc_descs
	};
}

/* They lie before the metadata. In JDK 25 that is allocated apart, and they end the blob. */
static void find_oops(const struct blob_header *header, uint64_t metadata, struct blob *blob)
{
	uint64_t end = field(header, "CodeBlob::_mutable_data", WORD) ? blob->end : metadata;

	blob->oops =
		header->address + field(header, "nmethod::_oops_offset|CodeBlob::_data_offset", 4);
	blob->oop_count = end - blob->oops <= MOST_TABLE_BYTES ? (end - blob->oops) / WORD : 0;
}

static struct blob *read_compiled(struct code_cache *code, const struct blob_header *header,
				  const struct blob *common)
{
	struct code_span tables[3];
	size_t sizes[3];

	find_tables(header, tables);
	for (int i = 0; i < 3; i++)
		sizes[i] = tables[i].end - tables[i].start <= MOST_TABLE_BYTES
				   ? tables[i].end - tables[i].start
				   : 0;
	sizes[0] = round_down((int64_t)sizes[0], sizeof(struct pc_desc));
	sizes[1] = round_down((int64_t)sizes[1], WORD);

	struct blob *blob = allocate(code, sizeof(*blob) + sizes[0] + sizes[1] + sizes[2]);

	if (!blob)
		return NULL;

	uint8_t *copies = (uint8_t *)blob->copies;
	uint64_t origin = header->address;

	*blob = *common;
	blob->kind = BLOB_COMPILED;
	blob->method = field(header, "CompiledMethod::_method|nmethod::_method", WORD);
	blob->entry = address_field(header, "nmethod::_verified_entry_point", blob->code,
				    "nmethod::_verified_entry_offset", 2);
	blob->deopt_handlers[0] =
		address_field(header, "CompiledMethod::_deopt_handler_begin", origin,
			      "nmethod::_deopt_handler_offset|nmethod::_deoptimize_offset", 4);
	blob->deopt_handlers[1] = address_field(
		header, "CompiledMethod::_deopt_mh_handler_begin", origin,
		"nmethod::_deopt_mh_handler_offset|nmethod::_deoptimize_mh_offset", 4);
	blob->original_pc_offset = (int64_t)field(header, "nmethod::_orig_pc_offset", 4);
	find_oops(header, tables[1].start, blob);
	blob->pc_descs = (const struct pc_desc *)blob->copies;
	blob->pc_desc_count = sizes[0] / sizeof(struct pc_desc);
	blob->metadata = blob->copies + sizes[0] / WORD;
	blob->metadata_count = sizes[1] / WORD;
	blob->scopes = (struct unsigned5){ copies + sizes[0] + sizes[1],
					   copies + sizes[0] + sizes[1] + sizes[2],
					   header->vmstructs->unsigned5_bias };
	for (int i = 0; i < 3; copies += sizes[i++])
		if (sizes[i] &&
		    !memory_read(header->vmstructs->memory, tables[i].start, copies, sizes[i]))
			blob->is_gone = true;
	return blob;
}

static struct blob *read_blob(struct code_cache *code, const struct blob_header *header)
{
	bool is_short = is_compact(header);
	uint64_t complete = field(header, "CodeBlob::_frame_complete_offset", is_short ? 2 : 4);
	struct blob common = {
		.address = header->address,
		.code = address_field(header, "CodeBlob::_code_begin", header->address,
				      "CodeBlob::_code_offset", 4),
		.end = header->address + field(header, "CodeBlob::_size", 4),
		.frame_bytes = max64((int64_t)field(header, "CodeBlob::_frame_size", 4), 0) * WORD,
		.complete_offset = is_short ? (int16_t)complete : (int64_t)complete,
		.oop_maps = field(header, "CodeBlob::_oop_maps", WORD),
		.compile_id = (int64_t)field(header, "nmethod::_compile_id", 4),
	};

	memory_string(header->vmstructs->memory, field(header, "CodeBlob::_name", WORD),
		      common.name, sizeof(common.name));
	if (text_ends(common.name, "nmethod"))
		return read_compiled(code, header, &common);

	struct blob *blob = allocate(code, sizeof(*blob));

	common.kind = strcmp(common.name, "Interpreter") ? BLOB_STUB : BLOB_INTERPRETER;
	common.holds_arguments =
		common.oop_maps &&
		field(header,
		      "RuntimeStub::_caller_must_gc_arguments|CodeBlob::_caller_must_gc_arguments",
		      1);
	if (blob)
		*blob = common;
	return blob;
}

/* Each compilation has a number of its own, so a successor at the same address is told apart. */
static bool is_current(struct code_cache *code, struct blob *blob)
{
	struct blob_header header;

	if (!blob->is_gone && blob->checked != code->round && blob->kind != BLOB_INTERPRETER)
		blob->is_gone =
			!read_header(&header, code->vmstructs, blob->address) ||
			header.address + field(&header, "CodeBlob::_size", 4) != blob->end ||
			(blob->kind == BLOB_COMPILED &&
			 (int64_t)field(&header, "nmethod::_compile_id", 4) != blob->compile_id);
	blob->checked = code->round;
	return !blob->is_gone;
}

static struct blob *look_up(struct code_cache *code, uint64_t address)
{
	struct blob_header header;
	struct blob *blob;

	HASH_FIND(hh, code->blobs, &address, sizeof(address), blob);
	if (blob && is_current(code, blob))
		return blob;
	if (blob) {
		HASH_DEL(code->blobs, blob);
		blob->hh.next = code->retired;
		code->retired = blob;
	}
	blob = read_header(&header, code->vmstructs, address) ? read_blob(code, &header) : NULL;
	if (blob) {
		blob->checked = code->round;
		HASH_ADD(hh, code->blobs, address, sizeof(address), blob);
	}
	return blob;
}

const struct blob *code_cache_find(struct code_cache *code, uint64_t pc)
{
	const struct code_heap *heap = heap_of(code, pc);
	struct pc_entry *entry;

	if (!heap)
		return NULL;
	HASH_FIND(hh, code->places, &pc, sizeof(pc), entry);
	if (entry && is_current(code, entry->blob))
		return entry->blob;

	struct blob *blob = look_up(code, blob_address(code, heap, pc));

	if (!blob || blob->is_gone || pc < blob->code || pc >= blob->end)
		return NULL;
	if (!entry && (entry = allocate(code, sizeof(*entry)))) {
		entry->pc = pc;
		HASH_ADD(hh, code->places, pc, sizeof(pc), entry);
	}
	if (entry)
		entry->blob = blob;
	return blob;
}

const struct pc_desc *code_cache_pc_desc(const struct blob *blob, uint64_t pc, bool exactly)
{
	int64_t offset = (int64_t)(pc - blob->code);
	size_t low = 0;

	for (size_t high = blob->pc_desc_count; low < high;) {
		size_t middle = (low + high) / 2;

		if (blob->pc_descs[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	while (low < blob->pc_desc_count && !blob->pc_descs[low].scope)
		low++;
	return low < blob->pc_desc_count && (!exactly || blob->pc_descs[low].offset == offset)
		       ? &blob->pc_descs[low]
		       : NULL;
}

bool code_cache_next_scope(const struct blob *blob, int64_t *scope, uint64_t *method,
			   int64_t *index)
{
	struct unsigned5 stream = blob->scopes;

	if (*scope <= 0 || *scope >= stream.end - stream.at)
		return false;
	stream.at += *scope;

	int64_t caller = unsigned5_next(&stream);
	int64_t number = unsigned5_next(&stream);

	/* The index is stored plus one, and -1 is the method's entry. */
	*index = max64(unsigned5_next(&stream) - 1, 0);
	if (caller >= *scope || number < 1 || number > (int64_t)blob->metadata_count)
		return false;
	*scope = caller;
	*method = blob->metadata[number - 1];
	return known(caller);
}
