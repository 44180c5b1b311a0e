// SPDX-License-Identifier: MIT
#include "user/unwind/unwind.h"

#include <fcntl.h>

#include "model/policy/release.h"
#include "user/threads/threads.h"
#include "user/unwind/native_frames.h"
#include "user/util/system.h"
#include "user/util/text.h"

/* Redefined methods are freed without any sign, so nothing is cached for longer. */
#define CACHE_LIFETIME_NS (10 * SECOND)
#define CACHE_LIFETIME_WITHOUT_PERFDATA_NS (100 * MILLISECOND)
#define STALE_NS (500 * MILLISECOND)
#define MOST_STUB_FRAME_BYTES (4 * KB)
#define MOST_PREVIOUS_METHODS 16384
#define STEPS_PER_CLOCK_READ 16
/* Between a continuation's first frame and its caller's lie arguments and a ContinuationEntry. */
#define MOST_ENTRY_BYTES (4 * KB)
/* No frame has as many words, and no stack lies as low. */
#define MOST_RELATIVE_WORDS (256 * KB)

/* In words from a frame pointer. */
#define RETURN_SLOT 1

struct stack_walk {
	struct unwinder *unwinder;
	const struct frame_ops *ops;
	const struct jgc_stack *stack;
	struct trace *trace; /* one of these two is filled in */
	struct physical_frames *frames;
	const struct native_frames *natives; /* NULL without a trace */
	struct jgc_frame at;
	bool is_top;	     /* `at` is where the thread was interrupted */
	bool is_approximate; /* `at` may have no PcDesc */
	bool is_anchored;
	bool is_finished;
	uint64_t fp_address; /* where `at.fp` was saved, if it was */
};

void unwinder_prepare(struct unwinder *unwinder, struct jvm *jvm)
{
	char limit[32];

	*unwinder = (struct unwinder){ jvm, .unloaded = UNKNOWN };
	code_cache_init(&unwinder->code, &jvm->vmstructs);
	unwinder->in_java = vmstructs_find(&jvm->vmstructs, "_thread_in_Java");
	read_text(AT_FDCWD, "/proc/sys/kernel/perf_event_max_stack", limit, sizeof(limit));
	unwinder->most_natives =
		min64(known_or(text_number(limit, ""), INT64_MAX), JGC_NATIVE_FRAMES);
}

int unwinder_init(struct unwinder *unwinder, struct jvm *jvm, struct fault *fault)
{
	*unwinder = (struct unwinder){ jvm };
	if (jvm->depth == DEPTH_PERFDATA)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);
	if (!jvm->processor->frames)
		return fail(fault, ENOTSUP, "stacks can only be read on x86-64");
	unwinder_prepare(unwinder, jvm);
	return 0;
}

void unwinder_free(struct unwinder *unwinder)
{
	code_cache_forget(&unwinder->code);
	methods_forget(&unwinder->methods);
	methods_forget(&unwinder->previous);
	native_symbols_free(&unwinder->natives);
}

void unwinder_refresh(struct unwinder *unwinder)
{
	struct jvm *jvm = unwinder->jvm;
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	/* Once the JVM has ended, the last count stands, so that the caches serve its last stacks.
	 */
	int64_t unloaded = known_or(jvm_unloaded_classes(jvm), unwinder->unloaded);
	bool is_full = code_cache_is_full(&unwinder->code) || methods_are_full(&unwinder->methods);

	unwinder->code.round++;
	if (unloaded == unwinder->unloaded && !unwinder->may_be_unloaded && !is_full &&
	    now_ns < unwinder->learned_ns + (known(unloaded) ? CACHE_LIFETIME_NS
							     : CACHE_LIFETIME_WITHOUT_PERFDATA_NS))
		return;
	code_cache_forget(&unwinder->code);
	unwinder->may_be_unloaded = unwinder->learned_ns && unloaded != unwinder->unloaded;
	if (HASH_COUNT(unwinder->previous.table) > MOST_PREVIOUS_METHODS ||
	    methods_are_full(&unwinder->previous))
		methods_forget(&unwinder->previous);
	methods_move(&unwinder->previous, &unwinder->methods);
	unwinder->call_stub_return =
		vmstructs_follow_static(&jvm->vmstructs, "StubRoutines::_call_stub_return_address");
	unwinder->unloaded = unloaded;
	unwinder->learned_ns = now_ns;
}

struct jgc_stack_plan unwind_thread_offsets(const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	int64_t anchor = vmstructs_find(vmstructs, "JavaThread::_anchor");

	return (struct jgc_stack_plan){
		anchor + vmstructs_find(vmstructs, "JavaFrameAnchor::_last_Java_sp"),
		anchor + vmstructs_find(vmstructs, "JavaFrameAnchor::_last_Java_fp"),
		anchor + vmstructs_find(vmstructs, "JavaFrameAnchor::_last_Java_pc"),
		vmstructs_find(vmstructs, "JavaThread::_stack_base"),
		vmstructs_find(vmstructs, "JavaThread::_thread_state"),
		threads_any_pthread(jvm),
	};
}

static uint64_t slot(const struct stack_walk *walk, uint64_t base, int64_t index)
{
	return stack_word(walk->stack, base, index);
}

static bool add(struct stack_walk *walk, struct frame frame)
{
	struct trace *trace = walk->trace;

	if (trace && trace->count == MOST_FRAMES)
		return false;
	if (trace)
		trace->frames[trace->count++] = frame;
	return true;
}

static struct physical_frame frame_here(const struct stack_walk *walk, const struct blob *blob)
{
	return (struct physical_frame){ blob, walk->at, walk->is_top, walk->is_approximate,
					walk->is_anchored };
}

static bool add_physical(struct stack_walk *walk, struct physical_frame frame)
{
	struct physical_frame *added = walk->frames ? ARRAY_APPEND(&walk->frames->list) : NULL;

	if (added)
		*added = frame;
	return added || !walk->frames;
}

static uint64_t absolute(uint64_t value, uint64_t base)
{
	return value + MOST_RELATIVE_WORDS < 2 * MOST_RELATIVE_WORDS ? base + value * WORD : value;
}

int unwind_slot_index(const struct jvm *jvm, int index)
{
	return index + release_has(jvm->identity.jdk, FRAME_LACKS_MIRROR);
}

uint64_t unwind_frame_address(const struct jgc_stack *stack, uint64_t fp, int index)
{
	return absolute(stack_word(stack, fp, index), fp);
}

/* After class unloading, a Method address is trusted only if its name has not changed. */
static const struct java_method *method_at(struct stack_walk *walk, uint64_t address)
{
	struct unwinder *unwinder = walk->unwinder;
	const struct java_method *method =
		methods_find(&unwinder->methods, &unwinder->jvm->vmstructs, address);
	const struct java_method *previous;

	if (!method || !unwinder->may_be_unloaded)
		return method;
	HASH_FIND(hh, unwinder->previous.table, &address, sizeof(address), previous);
	return previous && !strcmp(previous->name, method->name) ? method : NULL;
}

static bool add_method(struct stack_walk *walk, const struct java_method *method, int64_t index)
{
	return method && (!walk->trace ||
			  add(walk, (struct frame){ FRAME_JAVA, method->name,
						    methods_line(method, index), method->file }));
}

/* Stacks only grow one way, which bounds the walk. */
static bool step_to(struct stack_walk *walk, struct jgc_frame caller, bool is_approximate)
{
	bool is_above = caller.sp > walk->at.sp;

	walk->at = caller;
	walk->is_top = walk->is_anchored = false;
	walk->fp_address = caller.sp - 2 * WORD;
	walk->is_approximate = is_approximate;
	return is_above;
}

static bool step_by_size(struct stack_walk *walk, int64_t bytes, bool is_approximate)
{
	return step_to(walk, stack_frame_above(walk->stack, walk->at.sp + bytes), is_approximate);
}

static bool step_by_fp(struct stack_walk *walk)
{
	uint64_t fp = walk->at.fp;

	return step_to(
		walk,
		(struct jgc_frame){ slot(walk, fp, RETURN_SLOT), fp + 2 * WORD, slot(walk, fp, 0) },
		true);
}

static bool step_to_anchor(struct stack_walk *walk, struct jgc_frame anchor)
{
	anchor.pc = anchor.pc ? anchor.pc : slot(walk, anchor.sp, -1);
	walk->is_anchored = step_to(walk, anchor, false);
	return walk->is_anchored;
}

static bool leave_interpreted(struct stack_walk *walk, const struct blob *blob)
{
	/* In a StackChunk, a frame pointer counts from where it is saved. */
	uint64_t fp = absolute(walk->at.fp, walk->fp_address);
	struct physical_frame frame = frame_here(walk, blob);
	struct jgc_frame caller = {
		slot(walk, fp, RETURN_SLOT),
		unwind_frame_address(walk->stack, fp, walk->ops->sender_sp_slot), slot(walk, fp, 0)
	};
	int bcp_slot = unwind_slot_index(walk->unwinder->jvm, walk->ops->bcp_slot);

	/* The frame is still being filled in, so its method has not begun. */
	if (walk->is_top && walk->at.sp > fp + bcp_slot * WORD && walk->at.sp <= fp) {
		caller.sp = walk->at.sp == fp ? walk->stack->head.bytecode : caller.sp;
		return step_to(walk, caller, false);
	}

	const struct java_method *method =
		fp > walk->at.sp ? method_at(walk, slot(walk, fp, walk->ops->method_slot)) : NULL;

	if (!method)
		return false;

	uint64_t live = walk->stack->head.bytecode - method->bytecodes;
	uint64_t saved = slot(walk, fp, bcp_slot) - method->bytecodes;
	bool is_live = walk->is_top && live < (uint64_t)method->bytecode_count;
	uint64_t index = is_live ? live : saved;

	frame.at.fp = fp;
	frame.method = method;
	frame.bci = method->bytecode_count ? (int64_t)index : 0;
	frame.is_approximate &= !is_live;
	/* A frame that points outside its own method is none. A native method has no bytecodes. */
	if ((method->bytecode_count && index >= (uint64_t)method->bytecode_count) ||
	    !add_method(walk, method, (int64_t)index) || !add_physical(walk, frame) ||
	    !step_to(walk, caller, false))
		return false;
	walk->fp_address = fp;
	return true;
}

static bool leave_compiled(struct stack_walk *walk, const struct blob *blob)
{
	uint64_t pc = walk->at.pc;
	struct jgc_frame caller;
	bool is_partial =
		walk->is_top && walk->ops->leave_partial_frame(walk->unwinder->jvm->memory, blob,
							       walk->stack, &caller);

	if (pc == blob->deopt_handlers[0] || pc == blob->deopt_handlers[1])
		pc = slot(walk, walk->at.sp + blob->original_pc_offset, 0);

	/* A PcDesc describes the code that leads up to it. */
	const struct pc_desc *pc_desc =
		is_partial ? NULL
			   : code_cache_pc_desc(blob, pc + walk->is_top, !walk->is_approximate);
	uint64_t method;
	int64_t index;

	/* The wrapper of a native method has no PcDescs. */
	if (!pc_desc && ((!walk->is_approximate && blob->pc_desc_count) ||
			 !add_method(walk, method_at(walk, blob->method), UNKNOWN)))
		return false;
	for (int64_t scope = pc_desc && walk->trace ? pc_desc->scope : 0; scope;)
		if (!code_cache_next_scope(blob, &scope, &method, &index) ||
		    !add_method(walk, method_at(walk, method), index))
			return false;
	if (is_partial)
		return step_to(walk, caller, false);

	struct physical_frame frame = frame_here(walk, blob);
	int64_t bytes = blob->frame_bytes;

	frame.at.pc = pc;
	while (walk->is_top && bytes < blob->frame_bytes + walk->ops->most_scratch_bytes &&
	       !code_cache_contains(&walk->unwinder->code, slot(walk, walk->at.sp + bytes, -1)))
		bytes += WORD;
	return add_physical(walk, frame) && step_by_size(walk, bytes, false);
}

static bool is_return_address(const struct stack_walk *walk, uint64_t pc)
{
	return code_cache_contains(&walk->unwinder->code, pc) &&
	       walk->ops->follows_call(walk->unwinder->jvm->memory, pc);
}

static uint64_t innermost_method(struct stack_walk *walk, struct jgc_frame frame)
{
	const struct blob *blob = code_cache_find(&walk->unwinder->code, frame.pc);
	const struct pc_desc *pc_desc = blob ? code_cache_pc_desc(blob, frame.pc, true) : NULL;
	int64_t scope = pc_desc ? pc_desc->scope : 0;
	uint64_t method;
	int64_t index;

	if (blob && blob->kind == BLOB_INTERPRETER)
		return slot(walk, frame.fp, walk->ops->method_slot);
	return scope && code_cache_next_scope(blob, &scope, &method, &index) ? method : 0;
}

/*
 * A virtual thread's frames return to a barrier while their callers are still in a StackChunk. The
 * next Java frame on the stack is the one that runs the continuation.
 */
static bool leave_return_barrier(struct stack_walk *walk)
{
	for (int64_t bytes = WORD; bytes < MOST_ENTRY_BYTES; bytes += WORD) {
		const struct java_method *method = method_at(
			walk, innermost_method(
				      walk, stack_frame_above(walk->stack, walk->at.sp + bytes)));

		if (method && !strcmp(method->name, CONTINUATION_RUN))
			return step_by_size(walk, bytes, false);
	}
	return false;
}

/* A stub that the JVM cannot walk has a frame pointer, or no frame at all. */
static bool leave_stub(struct stack_walk *walk, const struct blob *blob)
{
	const struct jgc_frame *at = &walk->at;
	bool is_innermost = walk->is_top;
	struct jgc_frame caller = walk->ops->frameless_caller(walk->stack);

	if (is_innermost && !add(walk, (struct frame){ FRAME_NATIVE, blob->name, UNKNOWN }))
		return false;
	if (is_innermost && !strcmp(blob->name, "I2C/C2I adapters"))
		return walk->ops->leave_adapter(walk->unwinder->jvm->memory, blob, walk->stack,
						&caller) &&
		       step_to(walk, caller, false);
	if (blob->frame_bytes &&
	    (!is_innermost || (blob->complete_offset >= 0 &&
			       (int64_t)(at->pc - blob->code) >= blob->complete_offset)))
		return add_physical(walk, frame_here(walk, blob)) &&
		       step_by_size(walk, blob->frame_bytes, walk->is_approximate);
	/* A trace would lack the frames in the chunk, so it ends here. */
	if (!walk->is_approximate)
		return walk->frames && strstr(blob->name, "continuation") &&
		       leave_return_barrier(walk);
	if (is_innermost && is_return_address(walk, caller.pc) && at->fp != at->sp)
		return step_to(walk, caller, true);
	if (at->fp - at->sp < MOST_STUB_FRAME_BYTES &&
	    is_return_address(walk, slot(walk, at->fp, RETURN_SLOT)))
		return step_by_fp(walk);
	return is_innermost && is_return_address(walk, slot(walk, at->sp, 1)) &&
	       step_by_size(walk, 2 * WORD, true);
}

/* The JVM called Java code here, either to start the thread or from an earlier Java frame. */
static bool leave_entry(struct stack_walk *walk)
{
	const struct vmstructs *vmstructs = &walk->unwinder->jvm->vmstructs;
	uint64_t wrapper = slot(walk, walk->at.fp, walk->ops->call_wrapper_slot);
	uint64_t anchor = vmstructs_member(vmstructs, wrapper, "JavaCallWrapper::_anchor");
	struct jgc_frame earlier = {
		slot(walk, vmstructs_member(vmstructs, anchor, "JavaFrameAnchor::_last_Java_pc"),
		     0),
		slot(walk, vmstructs_member(vmstructs, anchor, "JavaFrameAnchor::_last_Java_sp"),
		     0),
		slot(walk, vmstructs_member(vmstructs, anchor, "JavaFrameAnchor::_last_Java_fp"),
		     0),
	};

	/* The wrapper lies on the stack, and starts with its thread or the vtable before that. */
	if (wrapper <= walk->at.fp ||
	    anchor + 3 * WORD > walk->stack->head.start + walk->stack->head.length ||
	    (walk->stack->head.thread && slot(walk, wrapper, 0) != walk->stack->head.thread &&
	     slot(walk, wrapper, 1) != walk->stack->head.thread))
		return false;
	if (!add_physical(walk, (struct physical_frame){ .at = walk->at, .anchor = anchor }))
		return false;
	walk->is_finished = !earlier.sp;
	return earlier.sp && step_to_anchor(walk, earlier);
}

static bool step(struct stack_walk *walk)
{
	if (walk->at.pc == walk->unwinder->call_stub_return)
		return leave_entry(walk);

	const struct blob *blob = code_cache_find(&walk->unwinder->code, walk->at.pc);

	if (!blob)
		return false;
	if (blob->kind == BLOB_INTERPRETER)
		return leave_interpreted(walk, blob);
	return blob->kind == BLOB_COMPILED ? leave_compiled(walk, blob) : leave_stub(walk, blob);
}

/* Java code calls short native functions without setting its anchor. */
static bool leave_leaf(struct stack_walk *walk)
{
	struct jgc_frame caller = walk->ops->frameless_caller(walk->stack);

	if (is_return_address(walk, caller.pc))
		return step_to(walk, caller, true);
	if (slot(walk, walk->at.sp, 0) == walk->at.fp &&
	    is_return_address(walk, slot(walk, walk->at.sp, 1)))
		return step_by_size(walk, 2 * WORD, true);
	while (step_by_fp(walk) && walk->at.pc)
		if (code_cache_contains(&walk->unwinder->code, walk->at.pc))
			return is_return_address(walk, walk->at.pc);
	return false;
}

/* The kernel follows frame pointers, and needs no copy of the frames. */
static int count_kernel_natives(const struct stack_walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;
	const __u64 *pcs = walk->stack->native;
	int count = 0;

	while (count < unwinder->most_natives && pcs[count] &&
	       !code_cache_contains(&unwinder->code, pcs[count]) &&
	       native_symbols_name(&unwinder->natives, &unwinder->jvm->process,
				   pcs[count] - !!count))
		count++;
	return count;
}

/* Returns false if a limit on their number was reached, so that callers may be missing. */
static bool add_natives(struct stack_walk *walk, struct native_frames *natives)
{
	struct unwinder *unwinder = walk->unwinder;
	const struct process *process = &unwinder->jvm->process;
	int64_t most = MOST_NATIVE_FRAMES;

	native_frames_walk(
		(struct native_walker){ &unwinder->natives, process, &unwinder->code, walk->ops },
		walk->stack, natives);

	bool is_whole = natives->end == NATIVES_OUTERMOST || natives->end == NATIVES_CALLED_BY_JAVA;
	int from_kernel = is_whole ? 0 : count_kernel_natives(walk);

	if (from_kernel > natives->count) {
		most = unwinder->most_natives;
		natives->count = from_kernel;
		for (int i = 0; i < from_kernel; i++)
			natives->pcs[i] = walk->stack->native[i] - !!i;
	}
	for (int i = 0; i < natives->count; i++)
		add(walk, (struct frame){
				  FRAME_NATIVE,
				  native_symbols_name(&unwinder->natives, process, natives->pcs[i]),
				  UNKNOWN });
	return natives->count < most;
}

/* Returns whether there is a Java frame to start from. */
static bool find_first(struct stack_walk *walk)
{
	const struct jgc_stack_head *head = &walk->stack->head;
	bool is_in_code = code_cache_contains(&walk->unwinder->code, head->registers.pc);
	bool is_in_java = (int64_t)head->state == walk->unwinder->in_java;
	enum native_end end = walk->natives ? walk->natives->end : NATIVES_NOT_COPIED;
	const struct blob *blob =
		is_in_java ? NULL : code_cache_find(&walk->unwinder->code, head->registers.pc);

	/* The JVM's own code calls stubs too. */
	if (blob && blob->kind == BLOB_STUB)
		is_in_code = !add(walk, (struct frame){ FRAME_NATIVE, blob->name, UNKNOWN });

	if (head->anchor.sp && (!is_in_code || head->anchor.pc)) {
		walk->at.sp = 0;
		return step_to_anchor(walk, head->anchor);
	}
	if (is_in_code)
		return true;
	if (end == NATIVES_CALLED_BY_JAVA && walk->natives->count && (is_in_java || !head->thread))
		return step_to(walk, walk->natives->caller, true);
	walk->is_finished =
		head->thread ? !is_in_java : end == NATIVES_OUTERMOST || end == NATIVES_NOT_COPIED;
	return !walk->is_finished && head->registers.pc && leave_leaf(walk);
}

bool unwind_is_stale(const struct jgc_stack *stack)
{
	return clock_ns(CLOCK_MONOTONIC) - (int64_t)stack->head.time_ns >= STALE_NS;
}

static struct stack_walk begin_walk(struct unwinder *unwinder, const struct jgc_stack *stack)
{
	return (struct stack_walk){ unwinder,	    unwinder->jvm->processor->frames,
				    stack,	    .at = stack->head.registers,
				    .is_top = true, .is_approximate = true };
}

void unwind(struct unwinder *unwinder, const struct jgc_stack *stack, struct trace *trace)
{
	struct stack_walk walk = begin_walk(unwinder, stack);
	struct native_frames natives;

	walk.trace = trace;
	walk.natives = &natives;
	trace->count = 0;

	bool has_all_natives = add_natives(&walk, &natives);
	bool goes_on = !unwind_is_stale(stack) && find_first(&walk);

	for (int steps = 1; goes_on; steps++)
		goes_on = step(&walk) && (steps % STEPS_PER_CLOCK_READ || !unwind_is_stale(stack));
	trace->truncated = !walk.is_finished || !has_all_natives;
}

bool unwind_frames(struct unwinder *unwinder, const struct jgc_stack *stack,
		   const struct jgc_frame *first, struct physical_frames *frames)
{
	struct stack_walk walk = begin_walk(unwinder, stack);

	walk.frames = frames;
	frames->list.count = 0;
	if (first)
		step_to(&walk, *first, false);
	for (bool goes_on = first || find_first(&walk); goes_on;)
		goes_on = step(&walk);
	return walk.is_finished;
}
