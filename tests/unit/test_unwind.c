// SPDX-License-Identifier: MIT
/* The unwinder and the code cache's reader, on a mock JVM in the layouts of JDK 8 and JDK 25. */
#include "tests/unit/unit.h"

#include "tests/unit/mock_jvm.h"
#include "user/elf/demangle.h"
#include "user/unwind/stack_search.h"
#include "user/util/text.h"

#define RUN "java.lang.Thread.run:1"

#define EACH_LAYOUT(name)                                                                          \
	static void name##_on(struct mock *mock);                                                  \
	TEST(name)                                                                                 \
	{                                                                                          \
		for (int is_compact = 0; is_compact < 2; is_compact++) {                           \
			struct mock *mock = mock_open(is_compact);                                 \
                                                                                                   \
			name##_on(mock);                                                           \
			mock_close(mock);                                                          \
		}                                                                                  \
	}                                                                                          \
	static void name##_on(struct mock *mock)

/* Innermost first. */
static const char *unwound(struct mock *mock)
{
	static char text[1024];
	struct trace trace = mock_unwind(mock);

	text[0] = 0;
	for (size_t i = 0; i < trace.count; i++) {
		TEXT_ADD(text, "%s%s", i ? " " : "", trace.frames[i].name);
		if (known(trace.frames[i].line))
			TEXT_ADD(text, ":%d", (int)trace.frames[i].line);
	}
	TEXT_ADD(text, "%s", trace.truncated ? "..." : "");
	return text;
}

/* Its symbol demangles to "_Z3foov", which would demangle again. */
void twice_mangled(void) __asm__("_Z7_Z3foovv");
__attribute__((noinline)) void twice_mangled(void)
{
	__asm__ volatile("nop; nop");
}

static void run_native(struct mock *mock, int frames)
{
	mock->head.anchor = mock->head.registers;
	mock->head.state = 0;
	mock->head.registers.pc = (uint64_t)twice_mangled + 1;
	for (int i = 0; i < frames; i++)
		mock->native[i] = mock->head.registers.pc;
}

EACH_LAYOUT(interpreted_compiled_and_inlined_frames_have_their_lines)
{
	mock_call_compiled(mock, MOCK_OWN_CALL, MOCK_FRAME_WORDS);
	mock_call_compiled(mock, MOCK_INLINED_CALL, MOCK_FRAME_WORDS);
	mock_call_interpreted(mock, MOCK_INNER, 9);
	assert_string_equal(unwound(mock),
			    "a.Shop.inner:6 a.Shop.inner:1 a.Shop.outer:6 a.Shop.outer:3 " RUN);
	mock->head.bytecode = (uint64_t)&mock->memory->methods[MOCK_INNER].bytecodes[5];
	assert_true(text_starts(unwound(mock), "a.Shop.inner:3 "));
}

EACH_LAYOUT(a_frame_that_is_half_built_has_its_caller)
{
	static const int places[][2] = { { 0, 1 }, { 1, 2 }, { 196, 2 }, { 197, 1 } };

	for (size_t i = 0; i < COUNT(places); i++) {
		mock_restart(mock);
		mock_call_compiled(mock, places[i][0], places[i][1]);
		assert_string_equal(unwound(mock), "a.Shop.outer " RUN);
	}
}

EACH_LAYOUT(a_deoptimized_frame_is_read_at_its_original_address)
{
	mock_call_compiled(mock, MOCK_DEOPT_HANDLER, MOCK_FRAME_WORDS);
	mock->words[mock->top] = mock_pc(mock, MOCK_COMPILED, MOCK_OWN_CALL);
	mock_call_interpreted(mock, MOCK_INNER, 0);
	assert_string_equal(unwound(mock), "a.Shop.inner:1 a.Shop.outer:3 " RUN);
}

EACH_LAYOUT(the_walk_goes_on_through_a_call_from_the_jvm)
{
	mock_call_compiled(mock, MOCK_OWN_CALL, MOCK_FRAME_WORDS);
	mock_enter(mock);
	mock_call_interpreted(mock, MOCK_INNER, 4);
	assert_string_equal(unwound(mock), "a.Shop.inner:3 a.Shop.outer:3 " RUN);
}

EACH_LAYOUT(a_return_address_after_no_call_cuts_the_stack_short)
{
	mock_call_compiled(mock, MOCK_OWN_CALL + 1, MOCK_FRAME_WORDS);
	mock_call_interpreted(mock, MOCK_INNER, 0);
	assert_string_equal(unwound(mock), "a.Shop.inner:1...");
}

EACH_LAYOUT(a_frame_that_is_its_own_caller_ends_the_walk)
{
	mock_call_interpreted(mock, MOCK_INNER, 0);

	size_t fp = (mock->head.registers.fp - MOCK_STACK) / WORD;

	mock->words[fp] = mock->head.registers.fp;
	mock->words[fp - 1] = mock->head.registers.sp;
	assert_string_equal(unwound(mock), "a.Shop.inner:1...");
}

EACH_LAYOUT(a_scope_that_is_its_own_caller_ends_the_walk)
{
	mock_blob(mock, MOCK_COMPILED)->scopes[1] += 1;
	mock_call_compiled(mock, MOCK_OWN_CALL, MOCK_FRAME_WORDS);
	mock_call_interpreted(mock, MOCK_INNER, 0);
	assert_string_equal(unwound(mock), "a.Shop.inner:1...");
}

EACH_LAYOUT(a_stack_past_the_limit_keeps_its_innermost_frames)
{
	for (int i = 0; i < MOST_FRAMES; i++)
		mock_call_compiled(mock, MOCK_OWN_CALL, MOCK_FRAME_WORDS);
	mock_call_interpreted(mock, MOCK_INNER, 0);

	struct trace trace = mock_unwind(mock);

	assert_true(trace.truncated);
	assert_int_equal(trace.count, MOST_FRAMES);
	assert_string_equal(trace.frames[0].name, "a.Shop.inner");
}

EACH_LAYOUT(an_old_sample_gets_no_java_frames)
{
	mock->head.time_ns = clock_ns(CLOCK_MONOTONIC) - SECOND;
	assert_string_equal(unwound(mock), "...");
}

EACH_LAYOUT(a_successor_at_the_same_address_has_its_own_name)
{
	struct mock_blob *blob = mock_blob(mock, MOCK_COMPILED);

	mock_call_compiled(mock, 0, 1);
	assert_string_equal(unwound(mock), "a.Shop.outer " RUN);
	blob->method = (uint64_t)&mock->memory->methods[MOCK_INNER];
	blob->compile_id++;
	mock->unwinder.code.round++;
	assert_string_equal(unwound(mock), "a.Shop.inner " RUN);
	mock->memory->blocks[MOCK_COMPILED].used = false;
	mock->unwinder.code.round++;
	assert_string_equal(unwound(mock), "...");
}

EACH_LAYOUT(only_addresses_in_a_blobs_code_find_it)
{
	struct code_cache *code = &mock->unwinder.code;
	uint64_t start = (uint64_t)mock_blob(mock, MOCK_COMPILED);
	uint64_t end = start + sizeof(struct mock_blob);

	assert_int_equal(code_cache_find(code, end - 1)->address, start);
	assert_null(code_cache_find(code, end));
	assert_null(code_cache_find(code, mock_pc(mock, MOCK_COMPILED, -1)));
	assert_null(code_cache_find(code, mock->memory->high));
	memset(mock->memory->map, 0xff, sizeof(mock->memory->map));
	assert_null(code_cache_find(code, mock_pc(mock, MOCK_COMPILED + 1, 0)));
}

TEST(copies_of_huge_blobs_stop_at_the_cap_until_the_next_refresh)
{
	struct mock *mock = mock_open(true);
	void *tables = calloc(1, 8 * MB);
	int64_t copied = 0;

	for (int i = MOCK_COMPILED; i < MOCK_BLOBS; i++) {
		mock_blob(mock, i)->immutable_data = (uint64_t)tables;
		mock_blob(mock, i)->immutable_size = 8 * MB;
		copied += code_cache_find(&mock->unwinder.code, mock_pc(mock, i, 0)) ? 8 * MB : 0;
	}
	assert_int_equal(copied, MOST_CODE_BYTES);
	unwinder_refresh(&mock->unwinder);
	assert_non_null(code_cache_find(&mock->unwinder.code, mock_pc(mock, MOCK_BLOBS - 1, 0)));
	free(tables);
	mock_close(mock);
}

TEST(copies_of_huge_line_tables_stop_at_the_cap)
{
	struct mock *mock = mock_open(true);
	struct mock_method *method = &mock->memory->methods[MOCK_OUTER];
	uint64_t aliases[1000];
	int64_t copied = 0;

	method->constant.words = 1 << 20;
	for (size_t i = 0; i < COUNT(aliases); i++) {
		aliases[i] = method->const_method;
		copied += methods_find(&mock->unwinder.methods, &mock->jvm.vmstructs,
				       (uint64_t)&aliases[i])
				  ? 64 * KB
				  : 0;
	}
	assert_in_range(copied, MOST_METHOD_BYTES / 2, MOST_METHOD_BYTES);
	unwinder_refresh(&mock->unwinder);
	assert_string_equal(unwound(mock), RUN);
	mock_close(mock);
}

EACH_LAYOUT(a_symbol_is_demangled_only_once)
{
	run_native(mock, 2);
	assert_string_equal(unwound(mock), "_Z3foov _Z3foov " RUN);
}

EACH_LAYOUT(native_frames_up_to_the_kernels_limit_are_whole)
{
	mock->unwinder.most_natives = JGC_NATIVE_FRAMES;
	for (int frames = JGC_NATIVE_FRAMES - 1; frames <= JGC_NATIVE_FRAMES; frames++) {
		run_native(mock, frames);

		struct trace trace = mock_unwind(mock);

		assert_int_equal(trace.count, frames + 1);
		assert_int_equal(trace.truncated, frames == JGC_NATIVE_FRAMES);
		mock_restart(mock);
	}
}

EACH_LAYOUT(physical_frames_go_past_the_limit_of_a_trace)
{
	struct physical_frames frames = { 0 };

	for (int i = 0; i < MOST_FRAMES + 100; i++)
		mock_call_compiled(mock, MOCK_INLINED_CALL, MOCK_FRAME_WORDS);
	run_native(mock, 0);

	struct jgc_stack *stack = mock_copy_stack(mock);

	assert_true(unwind_frames(&mock->unwinder, stack, NULL, &frames));
	assert_int_equal(frames.list.count, MOST_FRAMES + 102);
	assert_true(frames.list.items[0].is_anchored);
	assert_false(frames.list.items[1].is_anchored || frames.list.items[1].is_approximate);
	assert_string_equal(frames.list.items[MOST_FRAMES + 100].method->name,
			    "java.lang.Thread.run");
	assert_int_not_equal(frames.list.items[MOST_FRAMES + 101].anchor, 0);
	free(frames.list.items);
	free(stack);
}

EACH_LAYOUT(frames_are_found_without_registers_above_a_stale_return_address)
{
	struct physical_frames frames = { 0 };

	mock_call_compiled(mock, MOCK_OWN_CALL, MOCK_FRAME_WORDS);
	mock_call_interpreted(mock, MOCK_INNER, 9);
	for (int i = 0; i < 2 * MOCK_FRAME_WORDS; i++)
		mock_push(mock,
			  i == MOCK_FRAME_WORDS ? mock_pc(mock, MOCK_COMPILED, MOCK_OWN_CALL) : 0);

	struct jgc_stack *stack = mock_copy_stack(mock);

	assert_true(stack_search_frames(&mock->unwinder, stack, stack->head.start, &frames));
	assert_int_equal(frames.list.count, 4);
	assert_string_equal(frames.list.items[0].method->name, "a.Shop.inner");
	assert_int_equal(frames.list.items[1].at.pc, mock_pc(mock, MOCK_COMPILED, MOCK_OWN_CALL));
	assert_true(frames.list.items[2].is_approximate);
	free(frames.list.items);
	free(stack);
}

/* Each type is a pair of the one before it, so the name doubles in length. */
static char *demangle_doublings(int count)
{
	char symbol[1024] = "_Z1fI1P1AS0_IS1_S1_E";

	for (int i = 2; i <= count; i++) {
		char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];

		TEXT_ADD(symbol, "S0_IS%c_S%c_E", digit, digit);
	}
	TEXT_ADD(symbol, "Evv");
	return demangle(symbol);
}

TEST(a_name_that_doubles_again_and_again_is_cut_or_left_mangled)
{
	char *plain = demangle("_ZN9G1CardSet3addEm");
	char *cut = demangle_doublings(10);

	assert_string_equal(plain, "G1CardSet::add");
	assert_true(text_starts(cut, "void f<P, A, P<A, A>, P<P<A, A>, P<A, A> >, "));
	assert_in_range(strlen(cut), 256, 512);
	assert_null(demangle_doublings(35));
	assert_null(demangle("memcpy"));
	free(plain);
	free(cut);
}
