/* SPDX-License-Identifier: MIT */
/*
 * As much of a JVM as an unwinder reads, in this process's memory: vmStructs, methods, a code cache
 * and one stack. For the unit tests and the fuzzers.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "user/unwind/unwind.h"
#include "user/util/system.h"

/* Fixed, so that a fuzzer's input means the same in every run. */
#define MOCK_ADDRESS 0x20000000
#define MOCK_BLOBS 16
#define MOCK_SEGMENT_SHIFT 8
#define MOCK_SEGMENTS_PER_BLOB 4
#define MOCK_IN_JAVA 8
#define MOCK_THREAD 0x7000
#define MOCK_STACK 0x100000
#define MOCK_STACK_WORDS 16384
#define MOCK_FRAME_WORDS 4
/* Offsets in compiled code: after a call from the method itself, and from what it has inlined. */
#define MOCK_OWN_CALL 128
#define MOCK_INLINED_CALL 160
#define MOCK_DEOPT_HANDLER 224

enum {
	MOCK_RUN,
	MOCK_OUTER,
	MOCK_INNER,
	MOCK_METHODS
};
enum {
	MOCK_INTERPRETER,
	MOCK_CALL_STUB,
	MOCK_ADAPTERS,
	MOCK_COMPILED
};

struct mock_symbol {
	uint16_t length;
	char body[30];
};

/* Bytecode 0 is on line 1, bytecode 4 on line 3, and bytecode 8 on line 6. */
struct mock_method {
	uint64_t const_method;
	struct mock_const_method {
		uint64_t constants;
		uint32_t words;
		uint16_t code_size, flags, name_index;
	} constant;
	uint8_t bytecodes[16];
	uint8_t lines[8];
	uint64_t pool_holder;
	uint64_t pool_slot;
	uint64_t class_name;
	struct mock_symbol symbols[2];
};

struct mock_blob {
	uint64_t name;
	uint64_t method;
	uint64_t entry;
	uint64_t immutable_data;
	uint64_t mutable_data;
	int32_t size, frame_words, complete_offset, code_offset, entry_offset, compile_id;
	int32_t metadata_offset, scopes_offset, pc_descs_offset, dependencies_offset;
	int32_t deopt_offset, original_pc_offset, immutable_size, mutable_size;
	char text[24];
	uint8_t code[256];
	uint64_t metadata[2];
	/* JDK 25 has its points before its scopes, and JDK 8 after them. */
	struct pc_desc early_pc_descs[2];
	uint8_t scopes[16];
	struct pc_desc late_pc_descs[2];
};

struct mock_block {
	uint64_t length;
	uint64_t used;
	struct mock_blob blob;
} __attribute__((aligned(MOCK_SEGMENTS_PER_BLOB << MOCK_SEGMENT_SHIFT)));

struct mock_memory {
	uint64_t heap;
	uint64_t call_stub_return;
	uint64_t low, high, map_low, shift;
	uint8_t map[MOCK_BLOBS * MOCK_SEGMENTS_PER_BLOB];
	struct mock_method methods[MOCK_METHODS];
	struct mock_block blocks[MOCK_BLOBS];
};

struct mock {
	struct mock_memory *memory;
	bool is_compact; /* laid out as by JDK 25, and not JDK 8 */
	struct jvm jvm;
	struct unwinder unwinder;
	/* A stack is built from its outermost frame, as a thread builds it. */
	uint64_t words[MOCK_STACK_WORDS];
	size_t top;
	struct jgc_stack_head head;
	uint64_t native[JGC_NATIVE_FRAMES];
	struct frame frames[MOST_FRAMES];
};

/* As HotSpot's VMStructEntry. */
struct mock_field {
	const char *class, *name, *type;
	uint64_t is_static, offset, address;
};

#define MOCK_FIELD(class, name, type, member)                                                      \
	{                                                                                          \
		class, name, "", 0, offsetof(struct type, member)                                  \
	}
#define MOCK_STATIC(class, name, member)                                                           \
	{                                                                                          \
		class, name, "", 1, 0, MOCK_ADDRESS + offsetof(struct mock_memory, member)         \
	}

static const struct mock_field mock_fields[] = {
	MOCK_STATIC("CodeCache", "_heap", heap),
	MOCK_STATIC("StubRoutines", "_call_stub_return_address", call_stub_return),
	MOCK_FIELD("CodeHeap", "_memory", mock_memory, low),
	MOCK_FIELD("CodeHeap", "_segmap", mock_memory, map_low),
	MOCK_FIELD("CodeHeap", "_log2_segment_size", mock_memory, shift),
	{ "VirtualSpace", "_low", "", 0, 0 },
	{ "VirtualSpace", "_high_boundary", "", 0, WORD },
	MOCK_FIELD("HeapBlock::Header", "_used", mock_block, used),
	MOCK_FIELD("CodeBlob", "_name", mock_blob, name),
	MOCK_FIELD("CodeBlob", "_size", mock_blob, size),
	MOCK_FIELD("CodeBlob", "_frame_size", mock_blob, frame_words),
	MOCK_FIELD("CodeBlob", "_frame_complete_offset", mock_blob, complete_offset),
	MOCK_FIELD("CodeBlob", "_code_offset", mock_blob, code_offset),
	MOCK_FIELD("nmethod", "_method", mock_blob, method),
	MOCK_FIELD("nmethod", "_compile_id", mock_blob, compile_id),
	MOCK_FIELD("nmethod", "_scopes_data_offset", mock_blob, scopes_offset),
	MOCK_FIELD("nmethod", "_scopes_pcs_offset", mock_blob, pc_descs_offset),
	MOCK_FIELD("nmethod", "_deopt_handler_offset", mock_blob, deopt_offset),
	MOCK_FIELD("nmethod", "_orig_pc_offset", mock_blob, original_pc_offset),
	MOCK_FIELD("Method", "_constMethod", mock_method, const_method),
	MOCK_FIELD("ConstMethod", "_constants", mock_const_method, constants),
	MOCK_FIELD("ConstMethod", "_constMethod_size", mock_const_method, words),
	MOCK_FIELD("ConstMethod", "_code_size", mock_const_method, code_size),
	MOCK_FIELD("ConstMethod", "_flags", mock_const_method, flags),
	MOCK_FIELD("ConstMethod", "_name_index", mock_const_method, name_index),
	{ "ConstantPool", "_pool_holder", "", 0, 0 },
	{ "Klass", "_name", "", 0, 0 },
	MOCK_FIELD("Symbol", "_length", mock_symbol, length),
	MOCK_FIELD("Symbol", "_body", mock_symbol, body),
	{ "JavaCallWrapper", "_anchor", "", 0, WORD },
	{ "JavaFrameAnchor", "_last_Java_sp", "", 0, 0 },
	{ "JavaFrameAnchor", "_last_Java_pc", "", 0, WORD },
	{ "JavaFrameAnchor", "_last_Java_fp", "", 0, 2 * WORD },
};

static const struct mock_field mock_release_fields[2][5] = {
	{ MOCK_FIELD("nmethod", "_verified_entry_point", mock_blob, entry),
	  MOCK_FIELD("nmethod", "_metadata_offset", mock_blob, metadata_offset),
	  MOCK_FIELD("nmethod", "_dependencies_offset", mock_blob, dependencies_offset) },
	{ MOCK_FIELD("nmethod", "_verified_entry_offset", mock_blob, entry_offset),
	  MOCK_FIELD("nmethod", "_immutable_data", mock_blob, immutable_data),
	  MOCK_FIELD("nmethod", "_immutable_data_size", mock_blob, immutable_size),
	  MOCK_FIELD("CodeBlob", "_mutable_data", mock_blob, mutable_data),
	  MOCK_FIELD("CodeBlob", "_mutable_data_size", mock_blob, mutable_size) },
};

/* Fields, types and constants. Both arrays must last until the tables have been read. */
static inline void mock_export_tables(struct jvm *jvm, const void *const tables[3],
				      const uint64_t strides[3])
{
	uint64_t *at = jvm->symbols.addresses;

	at[SYMBOL_VM_STRUCTS] = (uint64_t)&tables[0];
	at[SYMBOL_VM_TYPES] = (uint64_t)&tables[1];
	at[SYMBOL_VM_CONSTANTS] = (uint64_t)&tables[2];
	at[SYMBOL_VM_STRUCT_STRIDE] = (uint64_t)&strides[0];
	at[SYMBOL_VM_TYPE_STRIDE] = (uint64_t)&strides[1];
	at[SYMBOL_VM_CONSTANT_STRIDE] = (uint64_t)&strides[2];
}

static inline void mock_read_vmstructs(struct mock *mock)
{
	/* The reader takes many entries at once, so each table has room to spare. */
	struct mock_field fields[128] = { 0 };
	const uint64_t types[64][5] = {
		{ (uint64_t) "HeapBlock", [4] = offsetof(struct mock_block, blob) },
		{ (uint64_t) "ConstMethod", [4] = sizeof(struct mock_const_method) },
		{ (uint64_t) "ConstantPool", [4] = WORD },
		{ (uint64_t) "ImmutableOopMap", [4] = 4 },
		{ mock->is_compact ? (uint64_t) "ImmutableOopMapSet" : 0 },
	};
	const uint64_t constants[64][2] = { { (uint64_t) "_thread_in_Java", MOCK_IN_JAVA } };
	const void *const tables[] = { fields, types, constants };
	const uint64_t strides[] = { sizeof(*fields), sizeof(*types), sizeof(*constants) };

	memcpy(mempcpy(fields, mock_fields, sizeof(mock_fields)),
	       mock_release_fields[mock->is_compact], sizeof(*mock_release_fields));
	mock_export_tables(&mock->jvm, tables, strides);
	if (vmstructs_read(&mock->jvm.vmstructs, mock->jvm.memory, &mock->jvm.symbols))
		abort();
	memset(&mock->jvm.symbols, 0, sizeof(mock->jvm.symbols));
	mock->jvm.vmstructs.unsigned5_bias = mock->is_compact;
}

static inline void mock_define(struct mock_method *method, const char *class, const char *name)
{
	*method = (struct mock_method){
		.const_method = (uint64_t)&method->constant,
		.constant = { (uint64_t)&method->pool_holder, sizeof(method->constant) / WORD + 3,
			      sizeof(method->bytecodes), 1 },
		.lines = { 1, 4 << 3 | 2, 4 << 3 | 3 },
		.pool_holder = (uint64_t)&method->class_name,
		.pool_slot = (uint64_t)&method->symbols[1],
		.class_name = (uint64_t)&method->symbols[0],
	};
	for (struct mock_symbol *symbol = method->symbols; symbol < method->symbols + 2; symbol++)
		symbol->length = snprintf(symbol->body, sizeof(symbol->body), "%s",
					  symbol == method->symbols ? class : name);
}

static inline struct mock_blob *mock_blob(const struct mock *mock, int index)
{
	return &mock->memory->blocks[index].blob;
}

static inline uint64_t mock_pc(const struct mock *mock, int blob, int offset)
{
	return (uint64_t)mock_blob(mock, blob)->code + offset;
}

/* Compiled code is that of outer(), which calls at bytecode 4, and has inner() inlined at 8. */
static inline void mock_emit(struct mock *mock, int index, const char *name)
{
	/* push rbp; sub rsp, 16. Later, add rsp, 16; pop rbp; ret. */
	static const uint8_t prologue[] = { 0x55, 0x48, 0x83, 0xec, 0x10 };
	static const uint8_t epilogue[] = { 0x48, 0x83, 0xc4, 0x10, 0x5d, 0xc3 };
	/* Each has its caller's offset, its method's number, and its bytecode index plus one. */
	static const uint8_t scopes[] = { 0, 0, 1, 5, 0, 1, 9, 4, 2, 1 };
	const struct pc_desc pc_descs[] = { { MOCK_OWN_CALL, 1 }, { MOCK_INLINED_CALL, 7 } };
	struct mock_blob *blob = mock_blob(mock, index);
	const struct mock_method *methods = mock->memory->methods;
	int32_t base = mock->is_compact ? offsetof(struct mock_blob, early_pc_descs) : 0;

	*blob = (struct mock_blob){
		.name = (uint64_t)blob->text,
		.method = (uint64_t)&methods[MOCK_OUTER],
		.entry = (uint64_t)blob->code,
		.immutable_data = (uint64_t)blob->early_pc_descs,
		.mutable_data = (uint64_t)blob->metadata,
		.size = sizeof(*blob),
		.frame_words = index >= MOCK_COMPILED ? MOCK_FRAME_WORDS : 0,
		.code_offset = offsetof(struct mock_blob, code),
		.compile_id = index,
		.metadata_offset = offsetof(struct mock_blob, metadata),
		.scopes_offset = (int32_t)offsetof(struct mock_blob, scopes) - base,
		.pc_descs_offset = mock->is_compact ? 0 : offsetof(struct mock_blob, late_pc_descs),
		.dependencies_offset = sizeof(*blob),
		.deopt_offset = offsetof(struct mock_blob, code) + MOCK_DEOPT_HANDLER,
		.immutable_size = sizeof(blob->early_pc_descs) + sizeof(blob->scopes),
		.mutable_size = sizeof(blob->metadata),
		.metadata = { (uint64_t)&methods[MOCK_OUTER], (uint64_t)&methods[MOCK_INNER] },
	};
	snprintf(blob->text, sizeof(blob->text), "%s", name);
	memcpy(blob->code, prologue, sizeof(prologue));
	memcpy(blob->code + 192, epilogue, sizeof(epilogue));
	blob->code[MOCK_OWN_CALL - 5] = blob->code[MOCK_INLINED_CALL - 5] = 0xe8;
	memcpy(mock->is_compact ? blob->early_pc_descs : blob->late_pc_descs, pc_descs,
	       sizeof(pc_descs));
	for (size_t i = 0; i < sizeof(scopes); i++)
		blob->scopes[i] = scopes[i] + mock->is_compact;
	mock->memory->blocks[index].used = true;
	memcpy(mock->memory->map + (size_t)index * MOCK_SEGMENTS_PER_BLOB,
	       (uint8_t[]){ 0, 1, 1, 2 }, MOCK_SEGMENTS_PER_BLOB);
}

static inline uint64_t mock_push(struct mock *mock, uint64_t word)
{
	mock->words[--mock->top] = word;
	return mock->head.registers.sp = MOCK_STACK + mock->top * WORD;
}

/* The JVM calls Java code, at the start of a thread or from the frames that are there so far. */
static inline void mock_enter(struct mock *mock)
{
	struct jgc_frame earlier = mock->head.registers;

	mock_push(mock, earlier.fp);
	mock_push(mock, earlier.pc);
	mock_push(mock, earlier.sp);

	uint64_t wrapper = mock_push(mock, MOCK_THREAD);

	mock->head.registers.fp = mock_push(mock, 0);
	for (int slot = 1; slot <= 6; slot++)
		mock_push(mock, slot == 6 ? wrapper : 0);
	mock->head.registers.pc = mock->memory->call_stub_return;
}

static inline void mock_call_interpreted(struct mock *mock, int index, int bytecode)
{
	const struct mock_method *method = &mock->memory->methods[index];
	struct jgc_frame caller = mock->head.registers;

	mock_push(mock, caller.pc);
	mock->head.registers.fp = mock_push(mock, caller.fp);
	mock_push(mock, caller.sp);
	mock_push(mock, 0);
	mock_push(mock, (uint64_t)method);
	/* From JDK 9 there is one more, for the class's mirror. */
	for (int slot = 0; slot < 3 + mock->is_compact; slot++)
		mock_push(mock, 0);
	mock_push(mock, (uint64_t)&method->bytecodes[bytecode]);
	mock_push(mock, 0);
	mock->head.registers.pc = mock_pc(mock, MOCK_INTERPRETER, MOCK_OWN_CALL);
}

/* With so many words of its frame built. */
static inline void mock_call_compiled(struct mock *mock, int offset, int words)
{
	const uint64_t frame[] = { mock->head.registers.pc, mock->head.registers.fp, 0, 0 };

	for (int i = 0; i < words; i++)
		mock_push(mock, frame[i]);
	if (words == MOCK_FRAME_WORDS)
		mock->head.registers.fp = 0xbad;
	mock->head.registers.pc = mock_pc(mock, MOCK_COMPILED, offset);
}

/* A thread in Thread.run(), and nothing else yet. */
static inline void mock_restart(struct mock *mock)
{
	mock->top = MOCK_STACK_WORDS;
	mock->head = (struct jgc_stack_head){ .thread = MOCK_THREAD, .state = MOCK_IN_JAVA };
	memset(mock->native, 0, sizeof(mock->native));
	mock_enter(mock);
	mock_call_interpreted(mock, MOCK_RUN, 0);
}

/* Undoes every change to the memory and the stack. */
static inline void mock_reset(struct mock *mock)
{
	static const char *const stubs[] = { "Interpreter", "StubRoutines", "I2C/C2I adapters" };
	struct mock_memory *memory = mock->memory;

	*memory = (struct mock_memory){
		.heap = (uint64_t)memory,
		.call_stub_return = mock_pc(mock, MOCK_CALL_STUB, MOCK_OWN_CALL),
		.low = (uint64_t)memory->blocks,
		.high = (uint64_t)(memory->blocks + MOCK_BLOBS),
		.map_low = (uint64_t)memory->map,
		.shift = MOCK_SEGMENT_SHIFT,
	};
	mock_define(&memory->methods[MOCK_RUN], "java/lang/Thread", "run");
	mock_define(&memory->methods[MOCK_OUTER], "a/Shop", "outer");
	mock_define(&memory->methods[MOCK_INNER], "a/Shop", "inner");
	for (int i = 0; i < MOCK_BLOBS; i++)
		mock_emit(mock, i, i < MOCK_COMPILED ? stubs[i] : "nmethod");
	mock_restart(mock);
}

/* Frees what the unwinder has learned, and starts it on the memory as it is now. */
static inline void mock_attach(struct mock *mock)
{
	struct fault fault;

	unwinder_free(&mock->unwinder);
	if (unwinder_init(&mock->unwinder, &mock->jvm, &fault))
		abort();
	unwinder_refresh(&mock->unwinder);
}

/* All of them share one memory. */
static inline struct mock *mock_open(bool is_compact)
{
	static struct mock_memory *memory;
	struct mock *mock = calloc(1, sizeof(*mock));
	struct fault fault;

	if (!memory)
		memory = mmap((void *)MOCK_ADDRESS, 2 * sizeof(*memory), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	if (!mock || memory == MAP_FAILED || process_open(&mock->jvm.process, getpid(), &fault))
		abort();
	mock->memory = memory;
	mock->is_compact = is_compact;
	mock->jvm.depth = DEPTH_VMSTRUCTS;
	mock->jvm.identity.jdk = is_compact ? 25 : 8;
	mock->jvm.processor = &processor_x86_64;
	mock->jvm.memory = &mock->jvm.process.memory;
	mock->jvm.perfdata = (struct perfdata){ .memory = mock->jvm.memory, .file = -1 };
	mock_read_vmstructs(mock);
	mock_reset(mock);
	mock_attach(mock);
	return mock;
}

static inline void mock_close(struct mock *mock)
{
	unwinder_free(&mock->unwinder);
	vmstructs_free(&mock->jvm.vmstructs);
	process_close(&mock->jvm.process);
	free(mock);
}

/* The copy has no byte to spare, so a sanitizer sees any read past it. */
static inline struct jgc_stack *mock_copy_stack(const struct mock *mock)
{
	size_t length = (MOCK_STACK_WORDS - mock->top) * WORD;
	struct jgc_stack *stack = malloc(sizeof(*stack) + length);

	if (!stack)
		abort();
	stack->head = mock->head;
	stack->head.time_ns = mock->head.time_ns ?: (uint64_t)clock_ns(CLOCK_MONOTONIC);
	stack->head.start = MOCK_STACK + mock->top * WORD;
	stack->head.length = length;
	memcpy(stack->native, mock->native, sizeof(stack->native));
	memcpy(stack->bytes, mock->words + mock->top, length);
	return stack;
}

static inline struct trace mock_unwind(struct mock *mock)
{
	struct jgc_stack *stack = mock_copy_stack(mock);
	struct trace trace = { mock->frames };

	unwind(&mock->unwinder, stack, &trace);
	free(stack);
	return trace;
}
