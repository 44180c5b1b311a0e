/* SPDX-License-Identifier: MIT */
/* The symbols of libjvm that jgctop uses, under one name each, however a JDK spells them. */
#pragma once

#include "user/hotspot/libjvm.h"

enum symbol {
	SYMBOL_NONE,
	/* Exported, so even a stripped libjvm has them. */
	SYMBOL_VM_STRUCTS,
	SYMBOL_VM_TYPES,
	SYMBOL_VM_STRUCT_STRIDE,
	SYMBOL_VM_TYPE_STRIDE,
	SYMBOL_VM_CONSTANTS,
	SYMBOL_VM_CONSTANT_STRIDE,
	/* Data */
	SYMBOL_START_TIME,
	SYMBOL_POOLS,
	SYMBOL_MANAGERS,
	SYMBOL_PARALLEL_THRESHOLD,
	SYMBOL_PARALLEL_POLICY,
	SYMBOL_METASPACE_WORDS,
	SYMBOL_CLASS_SPACE_WORDS,
	SYMBOL_METASPACE_CONTEXT,
	SYMBOL_CLASS_SPACE_CONTEXT,
	SYMBOL_METASPACE_LIST,
	SYMBOL_CLASS_SPACE_LIST,
	SYMBOL_PARALLEL_BITMAP,
	SYMBOL_PARALLEL_SUMMARY,
	SYMBOL_G1_FROM_CARD_CACHE,
	SYMBOL_PROCESSORS,
	SYMBOL_INSTANCE_CLASSES,
	SYMBOL_VM_CLASSES,
	SYMBOL_DERIVED_POINTERS_ACTIVE,
	SYMBOL_NMT_LEVEL,
	SYMBOL_NMT_MALLOC,
	SYMBOL_NMT_MMAP,
	SYMBOL_NMT_NAMES,
	SYMBOL_NMT_NAME_PAIRS,
	SYMBOL_ERROR_BUFFER,
	SYMBOL_ERROR_FILE_FD,
	SYMBOL_ERROR_STREAM, /* JDK 8 keeps that descriptor in here */
	/* Functions */
	SYMBOL_SAFEPOINT_BEGIN,
	SYMBOL_SAFEPOINT_END,
	SYMBOL_OPERATION,
	SYMBOL_OPERATIONS_DONE,
	SYMBOL_MANAGER_BEGIN,
	SYMBOL_MANAGER_END,
	SYMBOL_STATS_READY,
	SYMBOL_AGE_TABLE,
	SYMBOL_PARALLEL_FOLLOWUP,
	SYMBOL_PROMOTION_FAILED,
	SYMBOL_EVACUATION_FAILED,
	SYMBOL_MODE_FAILURE,
	SYMBOL_OUT_OF_MEMORY,
	SYMBOL_G1_PAUSE_TYPE,
	SYMBOL_G1_REMARK,
	SYMBOL_G1_CLEANUP,
	SYMBOL_Z_STALL,
	SYMBOL_Z_STALL_WITH_TIMER,
	SYMBOL_X_STALL,
	SYMBOL_SHENANDOAH_STALL,
	SYMBOL_SHENANDOAH_ALLOCATE,
	SYMBOL_SHENANDOAH_CYCLE,
	SYMBOL_SHENANDOAH_MAY_STALL, /* its last argument says whether it waits */
	SYMBOL_NEW_TLAB,
	SYMBOL_OUTSIDE_TLAB,
	SYMBOL_NEEDS_GC,
	SYMBOL_EACH_OBJECT,
	SYMBOL_EACH_OBJECT_OF_THREAD,
	SYMBOL_THREAD_EXIT,
	SYMBOL_THREAD_FREED,
	SYMBOL_G1_PAUSE_END,
	SYMBOL_ERROR_REPORT,
	SYMBOL_SYSTEM_GC,
	SYMBOL_PENDING_REFERENCES,
	SYMBOL_FILL_IN_STACK_TRACE,
	SYMBOL_START_THREAD,
	SYMBOL_ADD_CLASS,
	SYMBOLS,
};

#define MAX_VTABLES 256

struct vtable {
	uint64_t address; /* what an object's first word holds */
	char class_name[48];
};

struct symbols {
	uint64_t addresses[SYMBOLS]; /* in the process; 0 where absent */
	uint64_t sizes[SYMBOLS];
	bool stripped;
	/* Of VM operations, memory managers and generations: virtual calls give their names. */
	struct vtable vtables[MAX_VTABLES];
	int vtable_count;
};

/* The exported ones take a fraction of a millisecond, and all of them about seven. */
int symbols_read(struct symbols *symbols, const struct libjvm *library, bool all);

/* The C++ class of an object with this vtable, or "". */
const char *symbols_class(const struct symbols *symbols, uint64_t vtable);
