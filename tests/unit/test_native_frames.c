// SPDX-License-Identifier: MIT
/* Unwinding by .eh_frame: this process's own stacks, and tables that no compiler would write. */
#include "tests/unit/unit.h"

#include <dwarf.h>
#include <pthread.h>
#include <signal.h>
#include <ucontext.h>
#include <zlib.h>

#include "tests/unit/mock_jvm.h"
#include "user/unwind/native_frames.h"
#include "user/util/text.h"

#ifdef __x86_64__

#define COPY_BYTES (64 * KB)

static struct mock *mock;
static size_t most_copied;
static char names[4096];

/* Innermost first, each after a space. */
static void describe(const struct trace *trace)
{
	names[0] = 0;
	for (size_t i = 0; i < trace->count; i++)
		TEXT_ADD(names, " %s", trace->frames[i].name);
	TEXT_ADD(names, "%s", trace->truncated ? "..." : "");
}

static uint64_t stack_end(void)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &low, &size);
	pthread_attr_destroy(&attributes);
	return (uint64_t)low + size;
}

/* As a probe does for a thread whose JavaThread it does not know. */
__attribute__((noinline)) static void unwind_here(void)
{
	static ucontext_t context;
	const greg_t *at = context.uc_mcontext.gregs;
	struct jgc_stack *stack = calloc(1, sizeof(*stack) + COPY_BYTES);
	struct trace trace = { mock->frames };

	getcontext(&context);
	stack->head = (struct jgc_stack_head){
		clock_ns(CLOCK_MONOTONIC), .registers = { at[REG_RIP], at[REG_RSP], at[REG_RBP] },
		.start = at[REG_RSP],
		.length = min64((int64_t)(stack_end() - at[REG_RSP]), (int64_t)most_copied)
	};
	memory_read(mock->jvm.memory, stack->head.start, stack->bytes, stack->head.length);
	unwind(&mock->unwinder, stack, &trace);
	describe(&trace);
	free(stack);
}

static void run_on_thread(void *(*body)(void *), size_t copied)
{
	pthread_t thread;

	mock = mock_open(true);
	most_copied = copied;
	assert_int_equal(pthread_create(&thread, NULL, body, NULL), 0);
	pthread_join(thread, NULL);
	mock_close(mock);
}

static void assert_in_order(const char *const *wanted)
{
	for (const char *at = names; at && *wanted; wanted++) {
		at = strstr(at, *wanted);
		if (!at)
			assert_string_equal(names, *wanted);
	}
}

static void *refuse_to_allocate(void *opaque, unsigned int count, unsigned int size)
{
	(void)opaque, (void)count, (void)size;
	unwind_here();
	return NULL;
}

static void *call_zlib(void *unused)
{
	z_stream stream = { .zalloc = refuse_to_allocate };

	return deflateInit(&stream, 1) == Z_OK ? names : unused;
}

TEST(a_stack_is_followed_through_zlib_to_the_start_of_its_thread)
{
	run_on_thread(call_zlib, COPY_BYTES);
	assert_in_order((const char *[]){ " unwind_here refuse_to_allocate deflateInit",
					  " call_zlib ", NULL });
	assert_false(text_ends(names, "..."));
}

TEST(a_copy_that_ends_too_soon_is_marked_as_cut_short)
{
	run_on_thread(call_zlib, 2UL * WORD);
	assert_string_equal(names, " unwind_here...");
}

static void on_signal(int number)
{
	(void)number;
	unwind_here();
	__asm__ volatile(""); /* no tail call */
}

static void *raise_signal(void *unused)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND };

	sigaction(SIGUSR1, &action, NULL);
	return raise(SIGUSR1) ? names : unused;
}

TEST(a_stack_is_followed_through_a_signal_frame)
{
	run_on_thread(raise_signal, COPY_BYTES);
	assert_in_order((const char *[]){ " on_signal ", " raise_signal ", NULL });
	assert_false(text_ends(names, "..."));
}

/* Never run. It uses the frame pointer as any other register. */
__asm__(".pushsection .text\n"
	".type no_frame_pointer, @function\n"
	"no_frame_pointer: .cfi_startproc\n"
	"push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset rbp, -16\n"
	"push %rax; .cfi_adjust_cfa_offset 8\n"
	"in_body: pop %rax; .cfi_adjust_cfa_offset -8\n"
	"pop %rbp; .cfi_adjust_cfa_offset -8\n"
	"at_return: ret; .cfi_endproc\n"
	".size no_frame_pointer, . - no_frame_pointer\n"
	".popsection");
extern const char in_body[], at_return[];

static void call_from_java(const char *pc)
{
	mock = mock_open(true);
	mock_call_interpreted(mock, MOCK_INNER, 4);
	mock_push(mock, mock->head.registers.pc);
	if (pc == in_body) {
		mock_push(mock, mock->head.registers.fp);
		mock_push(mock, 0);
		mock->head.registers.fp = 0xbad;
	}
	mock->head.registers.pc = (uint64_t)pc;
	mock->head.thread = mock->head.state = 0;

	struct trace trace = mock_unwind(mock);

	describe(&trace);
	mock_close(mock);
}

TEST(java_frames_are_reached_without_a_java_thread_or_a_frame_pointer)
{
	call_from_java(in_body);
	assert_string_equal(names, " no_frame_pointer a.Shop.inner java.lang.Thread.run");
}

TEST(a_register_that_an_epilogue_has_popped_keeps_its_value)
{
	call_from_java(at_return);
	assert_string_equal(names, " no_frame_pointer a.Shop.inner java.lang.Thread.run");
}

#endif

#define SECTION_NAMES "\0.eh_frame"
#define FUNCTION 0x1000

/* A library with one function, whose FDE ends with these instructions. */
static struct cfi *open_table(const uint8_t *instructions, size_t count, int64_t room)
{
	static const uint8_t cie[] = { 16,
				       0,
				       0,
				       0,
				       0,
				       0,
				       0,
				       0,
				       1,
				       0,
				       1,
				       0x78,
				       16,
				       DW_CFA_def_cfa,
				       7,
				       8,
				       DW_CFA_offset + 16,
				       1,
				       0,
				       0 };
	struct {
		uint32_t length, cie;
		uint64_t start, bytes;
	} fde = { sizeof(fde) - 4 + count, sizeof(cie) + 4, FUNCTION, 16 };
	struct head {
		Elf64_Ehdr file;
		Elf64_Shdr sections[3];
		char names[16];
	} head = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		  ET_DYN,
		  EM_X86_64,
		  EV_CURRENT,
		  .e_shoff = sizeof(Elf64_Ehdr),
		  .e_shentsize = sizeof(Elf64_Shdr),
		  .e_shnum = 3,
		  .e_shstrndx = 1 },
		{ { 0 },
		  { 0, SHT_STRTAB, .sh_offset = offsetof(struct head, names),
		    .sh_size = sizeof(SECTION_NAMES) },
		  { 1, SHT_PROGBITS, .sh_offset = sizeof(head),
		    .sh_size = sizeof(cie) + sizeof(fde) + count } },
		SECTION_NAMES,
	};
	int fd = memfd_create("library", 0);
	struct image image;

	assert_false(write_all(fd, &head, sizeof(head)) || write_all(fd, cie, sizeof(cie)) ||
		     write_all(fd, &fde, sizeof(fde)) || write_all(fd, instructions, count));
	assert_int_equal(image_open(&image, fd), 0);
	return cfi_open(&image, room);
}

TEST(a_rule_may_load_the_frame_address_from_a_realigned_stack)
{
	static const uint8_t code[] = { DW_CFA_advance_loc + 4,
					DW_CFA_def_cfa_expression,
					5,
					DW_OP_breg7,
					40,
					DW_OP_deref,
					DW_OP_plus_uconst,
					8 };
	struct cfi *cfi = open_table(code, sizeof(code), MB);

	assert_non_null(cfi);
	assert_memory_equal(&cfi_rule_at(cfi, FUNCTION + 3)->frame_address,
			    (&(struct cfi_value){ 8, 0, 7, false }), sizeof(struct cfi_value));
	assert_memory_equal(&cfi_rule_at(cfi, FUNCTION + 4)->frame_address,
			    (&(struct cfi_value){ 40, 8, 7, true }), sizeof(struct cfi_value));
	assert_null(cfi_rule_at(cfi, FUNCTION + 16));
	cfi_close(cfi);
}

TEST(a_table_that_is_too_large_or_would_make_libdw_allocate_much_is_refused)
{
	static const uint8_t huge_register[] = { DW_CFA_undefined, 0xff, 0xff, 0xff, 0x3f };
	static uint8_t remembering[8192];

	memset(remembering, DW_CFA_remember_state, sizeof(remembering));
	assert_null(open_table(huge_register, sizeof(huge_register), MB));
	assert_null(open_table(remembering, sizeof(remembering), MB));
	assert_null(open_table(remembering, 4, 16));

	struct cfi *modest = open_table(remembering, 4, MB);

	assert_non_null(modest);
	cfi_close(modest);
}
