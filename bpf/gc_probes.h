/* SPDX-License-Identifier: MIT */
/* What the GC probes and user space share: one JVM's config, and the events that come back. */
#pragma once

#include "bpf/probes.h"

#define JGC_RING_BYTES (512 * 1024)
#define JGC_NAME_WORDS 4
#define JGC_TEXT 48
#define JGC_AGES 16
#define JGC_STALL_NAME_BYTES 16
#define JGC_PATH 1024
/* A cookie holds its site's index, and above that the class that JGC_EXCEPTION looks for. */
#define JGC_COOKIE_SITE_BITS 8

/* What a site does. The first group also names the event that it sends. */
enum jgc_kind {
	JGC_SAFEPOINT_BEGIN, /* args: -, and on ZGC and Shenandoah the parts of the heap's use */
	JGC_SAFEPOINT_END,
	JGC_OPERATION,	   /* args: name (the event's text), or the operation's vtable */
	JGC_WORK_BEGIN,	   /* gc__begin */
	JGC_WORK_END,	   /* gc__end, or the end of the VM operation */
	JGC_PHASE,	   /* args: -, enum jgc_phase */
	JGC_AGE_TABLE,	   /* args: -, table, survivor size in words */
	JGC_FAILURE,	   /* args: -, words, objects, words of the first object */
	JGC_PAUSE_TYPE,	   /* args: -, G1GCPauseType */
	JGC_MODE_FAILURE,  /* concurrent mode failure */
	JGC_OUT_OF_MEMORY, /* args: message */
	JGC_GENERATION,	   /* a cycle of Shenandoah begins. args: -, its generation's vtable */
	JGC_PAUSE_END,	   /* of G1 with region pinning. args: -, whether an allocation failed */
	JGC_DIRECT_RETRY,  /* a direct buffer does not fit under the limit yet */
	/* These three replace their arguments by enum jgc_stall_arg. */
	JGC_STALL,	 /* args: name, start, end; or none, if its end cannot be probed */
	JGC_STALL_BEGIN, /* args: -, 0 if the thread will not wait */
	JGC_STALL_END,
	/* These two send the thread's id as their second argument. */
	JGC_THREAD_FAILED, /* a JavaThread is freed. args: -, its OSThread; sent if it has none */
	JGC_EXCEPTION,	   /* args: -, object, and its class's offset, unused high bits and shift */

	/* Put together from several hits. args: enum jgc_collection_arg */
	JGC_BEGIN,
	JGC_END,

	/* Sites that send nothing of their own. */
	JGC_POOL_BEGIN,	   /* args: pool name, manager name, used, committed, max */
	JGC_POOL_END,	   /* the same */
	JGC_MANAGER_BEGIN, /* args: -, manager, records usage */
	JGC_MANAGER_END,   /* args: statistics, manager, records usage, cause code, all pools */
	JGC_STATS_READY,   /* the manager has filled in its statistics */
	JGC_FATAL_ERROR,   /* args: the error file's path, its descriptor */
};

enum jgc_collection_arg {
	JGC_ARG_THREAD,
	JGC_ARG_MANAGER,
	JGC_ARG_ROLE,
	JGC_ARG_CAUSE_CODE,
	JGC_ARG_ALL_POOLS,
};

enum jgc_stall_arg {
	JGC_STALL_TID, /* in the JVM's pid namespace */
	JGC_STALL_START,
	JGC_STALL_FINISH,
	JGC_STALL_NAME, /* and the next: the kernel's name of the thread */
};

enum jgc_phase {
	JGC_PHASE_REMARK,
	JGC_PHASE_CLEANUP,
};

struct jgc_usage {
	__u64 used;
	__u64 committed;
	__u64 max;
};

union jgc_name {
	char text[JGC_NAME_WORDS * 8];
	__u64 words[JGC_NAME_WORDS];
};

/* The pool probes that one thread fires in a row. */
struct jgc_burst {
	__u64 thread;
	__u64 kind;
	__u64 time_ns;
	__u64 pools_seen;
	struct jgc_usage usage[JGC_POOLS];
};

/* One memory manager. The VM thread and one other may run it at the same time. */
struct jgc_manager {
	union jgc_name name;
	__u64 address;
	__u64 role;
	/* Kept by the program */
	__u64 ending_thread;
	__u64 stats;
	__u64 cause_code;
	__u64 all_pools;
	struct jgc_burst bursts[2];
};

/* What may explain the JVM's end. It is kept outside the ring, which may be full. */
struct jgc_fatal {
	__u64 ran_out_of_memory;
	__u64 crashed;
	char error_file[JGC_PATH];
};

/* The config for one JVM, and what the program keeps between hits. */
struct jgc_gc_config {
	struct jgc_site sites[JGC_SITES];
	struct jgc_manager managers[JGC_MANAGERS];
	union jgc_name pool_names[JGC_POOLS];
	__u64 pool_indexes[JGC_POOLS]; /* in the JVM's own list of pools */
	__u64 pools_wanted;	       /* a bit for each enum jgc_pool */
	struct jgc_fetch values[JGC_VALUES];
	__u64 cause_at;
	__u64 ages_at; /* configured, or learned at JGC_AGE_TABLE */
	__u64 average_at;
	struct jgc_pid_namespace pid_namespace;
	/* Kept by the program */
	__u64 at_safepoint;
	__u64 vm_thread;
	__u64 in_phase;
	__u64 lost;
	__u64 lost_ends;
	__u64 direct_retry_ns; /* when the latest was sent */
	struct jgc_fatal fatal;
};

struct jgc_event {
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u32 kind;
	__u32 has_heap; /* this is the head of a struct jgc_heap_event */
	__u32 lost;	/* running totals: a rise marks the gap before this event */
	__u32 lost_ends;
	__u64 args[JGC_ARGS];
	char text[JGC_TEXT]; /* the string at args[0]; with a heap, the cause */
};

struct jgc_heap_event {
	struct jgc_event head;
	struct jgc_usage before[JGC_POOLS]; /* in JGC_BEGIN with USDT probes, else in JGC_END */
	struct jgc_usage after[JGC_POOLS];
	__u64 values[JGC_VALUES];
	__u64 age_words[JGC_AGES]; /* the first is JGC_UNREAD when not read */
	struct jgc_average average;
};

_Static_assert(sizeof(struct jgc_event) == 112, "no hidden padding");
_Static_assert(sizeof(struct jgc_heap_event) == 624, "no hidden padding");
