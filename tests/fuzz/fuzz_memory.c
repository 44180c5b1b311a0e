// SPDX-License-Identifier: MIT
/* Any bytes as a JVM's memory: its vmStructs, and a heap to walk. The memory is this process's. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/mock_jvm.h"
#include "user/heap/walk.h"
#include "user/hotspot/klass.h"

#define ARENA 0x10000000
#define ARENA_BYTES (64 * KB)
#define FIELD_WORDS 6

/* So that the heap can be read at all, the table starts with the fields that tell its classes. */
static const char *const names[][2] = {
	{ "Klass", "_layout_helper" }, { "Klass", "_name" },  { "Symbol", "_length" },
	{ "Symbol", "_body" },	       { "Klass", "_super" },
};

static void visit(void *context, uint64_t address, const struct object *object, bool follows)
{
	const struct jvm *jvm = context;
	char name[CLASS_NAME_BYTES];

	if (address < ARENA || object->size <= 0 || (follows && address == ARENA))
		abort();
	klass_name(&jvm->vmstructs, object->class, name, sizeof(name));
}

/* Two bytes make a word: a number or, with the top bit, an address in the arena. */
static void fill(uint64_t *arena, const uint8_t *data, size_t size)
{
	memset(arena, 0, ARENA_BYTES);
	for (size_t i = 0; i < size / 2 && i < ARENA_BYTES / WORD / 2; i++) {
		uint64_t value = data[2 * i] | (data[2 * i + 1] & 0x3f) << 8;

		arena[i] = data[2 * i + 1] & 0x80   ? ARENA + value * WORD
			   : data[2 * i + 1] & 0x40 ? -value << (value & 31)
						    : value;
	}
}

static void read_vmstructs(struct jvm *jvm, const uint64_t *arena)
{
	static uint64_t table[256 * FIELD_WORDS];
	static const uint64_t strides[] = { FIELD_WORDS * WORD, 5 * WORD, 2 * WORD };
	const void *const tables[] = { table, arena + 64, arena + 128 };

	for (size_t i = 0; i < COUNT(names); i++)
		memcpy(table + i * FIELD_WORDS,
		       (uint64_t[]){ (uint64_t)names[i][0], (uint64_t)names[i][1], 0, 0, i * WORD,
				     0 },
		       sizeof(uint64_t[FIELD_WORDS]));
	memcpy(table + COUNT(names) * FIELD_WORDS, arena, sizeof(uint64_t[8 * FIELD_WORDS]));
	mock_export_tables(jvm, tables, strides);
	jvm->memory = &jvm->process.memory;
	if (vmstructs_read(&jvm->vmstructs, jvm->memory, &jvm->symbols) == -ENOMEM)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct jvm jvm;
	static struct walker walker;
	static uint64_t *arena;
	struct fault fault;

	if (!arena) {
		arena = mmap((void *)ARENA, ARENA_BYTES, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
		if (arena == MAP_FAILED || process_open(&jvm.process, getpid(), &fault))
			abort();
	}
	fill(arena, data, size);
	read_vmstructs(&jvm, arena);
	walker_init(&walker, &jvm, 100, SECOND);
	walker.credit_ns = SECOND;
	walker.objects.alignment = WORD;
	walker.objects.class_shift = 0;
	walker.objects.narrow_classes = size % 2;
	walker_walk(&walker, &(struct address_range){ ARENA, ARENA + size / 2 * WORD }, 1,
		    (struct visitor){ visit, &jvm });
	vmstructs_free(&jvm.vmstructs);
	return 0;
}
