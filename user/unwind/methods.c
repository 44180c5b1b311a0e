// SPDX-License-Identifier: MIT
#include "user/unwind/methods.h"

#include "model/number.h"

#define HAS_LINES 1
#define MOST_LINE_BYTES (64 * KB)
#define LONG_STEP 0xff

bool methods_are_full(const struct methods *methods)
{
	return methods->bytes >= MOST_METHOD_BYTES;
}

/* From JDK 15, its index is in the constant pool and not in the class. */
static void read_source_file(const struct vmstructs *vmstructs, uint64_t class, uint64_t pool,
			     char *to, size_t size)
{
	int64_t index = known_or(
		vmstructs_number(vmstructs, pool, "ConstantPool::_source_file_name_index", 2),
		vmstructs_number(vmstructs, class, "InstanceKlass::_source_file_name_index", 2));

	klass_symbol(vmstructs, index ? klass_constant(vmstructs, pool, index) : 0, to, size);
}

static struct java_method *read_method(const struct vmstructs *vmstructs, uint64_t address)
{
	char name[2 * CLASS_NAME_BYTES];
	char file[CLASS_NAME_BYTES];
	uint64_t constant = vmstructs_follow(vmstructs, address, "Method::_constMethod");
	uint64_t pool = vmstructs_follow(vmstructs, constant, "ConstMethod::_constants");
	uint64_t class = vmstructs_follow(vmstructs, pool, "ConstantPool::_pool_holder");

	klass_name(vmstructs, class, name, CLASS_NAME_BYTES);
	if (!*name)
		return NULL;

	char *own = stpcpy(strchr(name, 0), ".");
	int64_t head = vmstructs_find(vmstructs, "ConstMethod");
	int64_t code = vmstructs_number(vmstructs, constant, "ConstMethod::_code_size", 2);
	int64_t flags = vmstructs_number(vmstructs, constant, CONST_METHOD_FLAGS, 2);
	int64_t rest =
		known_excess(known_product(vmstructs_number(vmstructs, constant,
							    "ConstMethod::_constMethod_size", 4),
					   WORD),
			     head + code);

	klass_symbol(vmstructs,
		     klass_constant(
			     vmstructs, pool,
			     vmstructs_number(vmstructs, constant, "ConstMethod::_name_index", 2)),
		     own, CLASS_NAME_BYTES);
	read_source_file(vmstructs, class, pool, file, sizeof(file));
	rest = flags & HAS_LINES ? min64(max64(rest, 0), MOST_LINE_BYTES) : 0;

	int64_t bytes =
		(int64_t)(sizeof(struct java_method) + strlen(name) + strlen(file) + 2) + rest;
	struct java_method *method = *own ? malloc(bytes) : NULL;

	if (!method)
		return NULL;
	*method = (struct java_method){ .bytes = bytes,
					.address = address,
					.class = class,
					.bytecodes = constant + head,
					.bytecode_count = code };
	method->file = stpcpy(method->name, name) + 1;

	uint8_t *lines = mempcpy(method->file, file, strlen(file) + 1);

	if (rest && memory_read(vmstructs->memory, method->bytecodes + code, lines, rest))
		method->lines =
			(struct unsigned5){ lines, lines + rest, vmstructs->unsigned5_bias };
	return method;
}

const struct java_method *methods_find(struct methods *methods, const struct vmstructs *vmstructs,
				       uint64_t address)
{
	struct java_method *method;
	struct page_cache cache;

	HASH_FIND(hh, methods->table, &address, sizeof(address), method);
	if (method || methods_are_full(methods))
		return method;
	memory_cache_begin(vmstructs->memory, &cache);
	method = read_method(vmstructs, address);
	if (!memory_cache_end(vmstructs->memory) || !method) {
		free(method);
		return NULL;
	}
	HASH_ADD(hh, methods->table, address, sizeof(address), method);
	methods->bytes += method->bytes;
	return method;
}

void methods_forget(struct methods *methods)
{
	HASH_FREE_ALL(methods->table);
	methods->bytes = 0;
}

void methods_move(struct methods *to, struct methods *from)
{
	struct java_method *method = from->table;

	HASH_CLEAR(hh, from->table);
	from->bytes = 0;
	for (struct java_method *next, *replaced; method; method = next) {
		next = method->hh.next;
		HASH_REPLACE(hh, to->table, address, sizeof(method->address), method, replaced);
		to->bytes += method->bytes - (replaced ? replaced->bytes : 0);
		free(replaced);
	}
}

static int64_t next_signed(struct unsigned5 *stream)
{
	int64_t number = unsigned5_next(stream);

	return number >> 1 ^ -(number & 1);
}

/*
 * A CompressedLineNumberTable: deltas of five bits for the bci and three for the line, or two
 * numbers.
 */
int64_t methods_line(const struct java_method *method, int64_t bytecode_index)
{
	struct unsigned5 steps = method->lines;
	int64_t index = 0;
	int64_t line = 0;
	int64_t best_index = 0;
	int64_t best = UNKNOWN;

	while (known(bytecode_index) && steps.at != steps.end && *steps.at) {
		uint8_t step = *steps.at++;

		index += step == LONG_STEP ? next_signed(&steps) : step >> 3;
		line += step == LONG_STEP ? next_signed(&steps) : step & 7;
		if (index == bytecode_index)
			return plausible(line);
		if (index < bytecode_index && index >= best_index) {
			best_index = index;
			best = plausible(line);
		}
	}
	return best;
}
