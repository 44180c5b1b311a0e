/* SPDX-License-Identifier: MIT */
/* What a source can see of a JVM. Observations hold facts only; conclusions are in analysis.h.
 * Recordings hold the values of these enums, so new ones go at the end. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/number.h"
#include "model/policy/average.h"

/* Ages run from 1 to 15. Tables are indexed by age, so their first entry is unused. */
#define AGES 16
#define MAX_AGE (AGES - 1)

enum collector {
	COLLECTOR_UNKNOWN,
	COLLECTOR_SERIAL,
	COLLECTOR_CMS,
	COLLECTOR_PARALLEL,
	COLLECTOR_G1,
	COLLECTOR_ZGC,
	COLLECTOR_SHENANDOAH,
	COLLECTOR_EPSILON,
	COLLECTORS,
};

enum origin {
	ORIGIN_USDT,
	ORIGIN_UPROBE,
	ORIGIN_COUNTERS,
	ORIGIN_LOG,
	ORIGIN_SCENARIO,
};

enum gc_kind {
	GC_YOUNG,
	GC_MIXED,
	GC_FULL,
	GC_PAUSE,
	GC_CYCLE,
	GC_KINDS,
};

enum gc_outcome {
	OUTCOME_NONE,
	OUTCOME_OK,
	OUTCOME_FAILED,
	OUTCOME_REFUSED,
};

/* Whose a JVM is and where it runs. What does not apply is empty. */
struct place {
	char user[32];
	char unit[96]; /* of systemd */
	char container[64];
	char namespace[64];
	char pod[128];
};

/* What the JVM's management beans are called. Recordings leave these out. */
struct bean_names {
	char pools[4][24]; /* eden, survivor, old, metaspace */
	char managers[GC_KINDS][24];
	char minor_managers[GC_KINDS][24]; /* generational ZGC */
};

/* Events that some sources cannot see. A count of them is then unknown, and not zero. */
enum event_kind {
	EVENT_COLLECTION,
	EVENT_FAILURE,	     /* promotion and evacuation failures */
	EVENT_OUT_OF_MEMORY, /* OutOfMemoryErrors */
	EVENT_STALL,	     /* allocation stalls */
	EVENT_SAFEPOINT,     /* those that are not collections */
	EVENT_KINDS,
};

#define EVENT_BIT(kind) (1LL << (kind))

struct jvm_identity {
	int64_t pid;
	struct place place;
	struct bean_names beans;
	int64_t jdk;
	enum collector collector;
	enum origin origin;
	char version[32];
	char attach[8];	    /* how the probes are attached, if there are any */
	char main[128];	    /* the main class, or the jar's name */
	char blind_to[160]; /* what this source cannot see */
	char remark[256];   /* what the source had to assume or choose */
	bool from_start;    /* no collection came before the first observation */
	int64_t max_heap;
	int64_t region;	       /* G1 */
	int64_t max_threshold; /* MaxTenuringThreshold */
	int64_t target_survivor_percent;
	int64_t average_weight; /* of the promotion average */
	int64_t average_padding;
	int64_t pretenure;
	int64_t adaptive;	  /* UseAdaptiveSizePolicy: 1, 0 or UNKNOWN */
	int64_t full_after_young; /* the same: this update has PARALLEL_FULL_AFTER_YOUNG */
	bool never_tenure;
	int64_t survivor_ratio;
	int64_t unseen_events; /* an EVENT_BIT() for each kind that this source cannot see */
};

static inline bool source_sees(const struct jvm_identity *jvm, enum event_kind kind)
{
	return !(jvm->unseen_events & EVENT_BIT(kind));
}

/* Bytes. A heap without generations is all "old"; a young generation without survivors, "eden". */
struct spaces {
	int64_t eden;
	int64_t survivor;
	int64_t old;
	int64_t metaspace;
	int64_t humongous; /* G1: a part of old */
	int64_t free;	   /* G1: committed regions that hold nothing */
	int64_t heap;
};

struct age_table {
	bool known;
	int64_t bytes[AGES];
};

struct collection {
	enum gc_kind kind;
	enum gc_outcome outcome;
	bool follows;		      /* in the same stop as the collection before it */
	bool concurrent_mode_failure; /* it took over from a concurrent cycle */
	bool pinned;		      /* G1 left regions in place only because they were pinned */
	bool young_only;	      /* a minor cycle of ZGC, or one of its pauses */
	char cause[48];
	char phase[32];	    /* the name of a GC_PAUSE */
	char operation[48]; /* the VM operation that it ran in */
	int64_t pause_ns;
	int64_t duration_ns;
	struct spaces before;
	struct spaces after;
	struct spaces capacity; /* committed, afterwards */
	int64_t next_survivor;	/* Parallel: the capacity of the other survivor space */
	int64_t old_max;
	int64_t old_largest_free; /* CMS: its largest free chunk afterwards */
	int64_t grain; /* `promoted` is only known to within this many bytes; 0: exactly */
	int64_t promoted;
	int64_t promoted_by_age; /* only a simulation knows */
	int64_t failed_bytes;
	int64_t failed_objects;
	int64_t threshold;
	struct age_table ages;
	bool ages_sampled; /* read from the objects afterwards, and not counted by the JVM */

	/* The JVM's own counts afterwards, by which a later reading of its heap knows itself
	 * current. */
	int64_t number;
	int64_t full_number;

	/* What the JVM's own decisions were made from. */
	int64_t old_capacity_before;
	int64_t to_space_before;
	int64_t desired_survivor;
	struct age_table ages_before; /* G1 sets its threshold from these, at the start */
	struct average average_before;
	struct average average_after;
};

/* A stop is worth telling of when it takes this much longer than its collections. */
#define LONG_STOP_NS (10 * MILLISECOND)

struct safepoint {
	char operation[48];
	int64_t reach_ns;
	int64_t stopped_ns; /* all of it: reach, collections and the rest */
	int64_t gc_ns;	    /* the part that collections account for */
};

/* A thread that had to wait for a concurrent collector to free memory. */
struct stall {
	int64_t stalled_ns;
};

struct out_of_memory {
	char message[48];
};

struct loss {
	int64_t events;
	int64_t collections;
	int64_t pause_ns; /* of those collections together */
	char why[80];	  /* where that is known */
};

struct occupancy {
	struct spaces used;
	struct spaces capacity; /* committed */
	struct spaces max;
};

/* A control group's limits, and its running totals. */
struct limits {
	int64_t memory_limit;
	int64_t memory_charged; /* against that limit: all its processes, and their page cache */
	int64_t oom_kills;
	double cpu_quota; /* in cores */
	int64_t periods;
	int64_t throttled_periods;
	int64_t throttled_ns;
};

enum thread_role {
	ROLE_APP,
	ROLE_GC,
	ROLE_JIT,
	ROLE_VM,
	ROLES,
};

enum thread_state {
	STATE_UNKNOWN,
	STATE_RUNNABLE,
	STATE_BLOCKED,
	STATE_WAITING,
	STATE_TIMED_WAITING,
};

/* The JVM between collections, at regular intervals. */
struct sample {
	int64_t interval_ns; /* since the sample before */
	struct occupancy occupancy;
	int64_t resident;
	int64_t resident_heap;
	int64_t swapped;
	int64_t major_faults; /* so far */
	int64_t threads;
	int64_t classes;       /* that are loaded now */
	int64_t cpu_ns[ROLES]; /* in the interval */
	struct limits limits;
};

#define THREAD_NAME_BYTES 512

/* One thread over an interval. The interval's sample follows its threads. */
struct thread_sample {
	int64_t tid;
	int64_t inner_tid; /* as the JVM knows it, in its own pid namespace */
	enum thread_role role;
	enum thread_state state;
	int64_t interval_ns;
	int64_t cpu_ns;
	int64_t total_cpu_ns;
	int64_t allocated;
	char name[THREAD_NAME_BYTES];
};

enum share_kind {
	SHARE_CLASS,
	SHARE_THREAD,
	/* Allocations that are listed apart, by class; they count under SHARE_CLASS too. */
	SHARE_STRAIGHT_TO_OLD,
	SHARE_HUMONGOUS,
	SHARE_FORCED_GC,
	SHARE_PROMOTED,
	SHARE_CPU, /* a thread's, with nanoseconds in place of bytes */
	SHARE_KINDS,
};

/* One class's or thread's part in an interval's allocation, or in a collection's promotion. */
struct share {
	enum share_kind kind;
	int64_t tid;
	int64_t bytes;
	int64_t objects;
	int64_t largest;
	char name[THREAD_NAME_BYTES];
};

enum method {
	/* Of promotion */
	METHOD_READ,
	METHOD_READ_IN_PART,
	METHOD_OVERTAKEN,
	METHOD_SKIPPED,
	/* Of allocation */
	METHOD_THREADS,
	METHOD_SAMPLED,
	METHOD_THROTTLED, /* sampled, with gaps */
	METHOD_COUNTED,
	METHODS,
};

/* How the shares before it were come by. */
struct reading {
	enum method method;
	int64_t interval_ns;
	int64_t bytes; /* as the JVM counts them */
	int64_t filler;
	int64_t samples;
	int64_t lost;
	bool may_miss; /* some objects are allocated unseen */
};

static inline bool reading_is_of_promotion(const struct reading *reading)
{
	return reading->method < METHOD_THREADS;
}

/* In HotSpot's order. */
enum flag_origin {
	FROM_DEFAULT,
	FROM_COMMAND_LINE,
	FROM_ENVIRONMENT,
	FROM_FILE,
	FROM_MANAGEMENT,
	FROM_ERGONOMICS,
	FROM_ATTACH,
	FROM_INTERNAL,
	FROM_IMAGE,
	FLAG_ORIGINS,
};

/* Far more than any JVM has away from their defaults. */
#define MOST_RECORDED_FLAGS 256

#define FLAG_NAME_BYTES 64

struct setting {
	char name[FLAG_NAME_BYTES];
	char value[256];
	bool is_text; /* and so may be a secret */
	bool masked;
	enum flag_origin origin;
};

enum frame_kind {
	FRAME_JAVA,
	FRAME_NATIVE,
	FRAME_THREAD,
	FRAME_CUT,   /* stands for the callers that could not be read */
	FRAME_CLASS, /* that was allocated */
	FRAME_KINDS,
};

enum profile {
	PROFILE_CPU,
	PROFILE_ALLOCATION,
	PROFILES,
};

/* A node of an interval's tree of calls, which come in preorder. Its roots are threads. */
struct call {
	enum profile profile;
	enum frame_kind kind;
	int64_t depth;
	int64_t line;	 /* of a thread: its id */
	int64_t samples; /* that end here */
	int64_t bytes;
	char name[THREAD_NAME_BYTES];
	/* On an interval's first call: samples that were not unwound, for which others stand. */
	int64_t estimated;
};

enum ending_kind {
	ENDING_UNKNOWN, /* the source does not say */
	ENDING_RUNNING,
	ENDING_EXITED,
	ENDING_SIGNALLED,
	ENDING_OOM_KILLED,
	ENDING_GONE,	/* it ended, and its parent was told how before we could look */
	ENDING_CUT_OFF, /* a recording stops without saying */
	ENDINGS,
};

struct ending {
	enum ending_kind kind;
	int64_t status; /* of the exit, or the signal's number */

	bool crashed;	      /* HotSpot's fatal error handler ended it */
	bool out_of_memory;   /* it ended itself on an OutOfMemoryError, as a flag told it to */
	char error_file[256]; /* the path of its hs_err file, as the JVM saw it; or empty */
};

/* Why a flight recorder set a dump aside. */
enum trigger {
	TRIGGER_SIGNAL,
	TRIGGER_FAILURE,
	TRIGGER_LONG_PAUSE,
	TRIGGER_OUT_OF_MEMORY,
	TRIGGER_DEATH,
	TRIGGERS,
};

/* The rule behind a move of the reference heap. */
enum move_rule {
	MOVE_NONE,
	/* In a young collection. `figure`: the threshold, the room left, or the desired size */
	MOVE_AGED,
	MOVE_TENURED,
	MOVE_OVERFLOWED,
	MOVE_STUCK,
	MOVE_THRESHOLD_LOWERED,
	/* Allocation straight into old. `figure`: the limit that it passed */
	MOVE_PRETENURED,
	MOVE_OVER_EDEN,
	MOVE_HALF_EDEN,
	MOVE_HEAP_TIGHT,
	MOVE_HUMONGOUS,
	/* In a full collection */
	MOVE_COMPACTED,
	MOVE_LEFT_YOUNG,
	MOVE_DEAD_FILLER,
	/* Concurrent work. `bytes`: old's occupancy; `figure`: the percentage that it passed */
	MOVE_CMS_OCCUPANCY,
	MOVE_CMS_BOOTSTRAP,
	MOVE_CMS_UNSAFE,
	MOVE_CMS_ENDLESS,
	MOVE_G1_MARKING,
	MOVE_G1_MIXED,
	MOVE_RULES,
};

struct move {
	enum move_rule rule;
	char name[32]; /* of the objects, in the scenario */
	int64_t bytes;
	int64_t objects;
	int64_t figure;
};

enum observation_type {
	OBSERVED_JVM,
	OBSERVED_GC,
	OBSERVED_SAFEPOINT,
	OBSERVED_STALL,
	OBSERVED_OUT_OF_MEMORY,
	OBSERVED_LOSS,
	OBSERVED_MOVE,
	OBSERVED_THREAD,
	OBSERVED_SAMPLE,
	OBSERVED_SHARE,
	OBSERVED_READING,
	OBSERVED_FLAG,
	OBSERVED_TRIGGER,
	OBSERVED_CALL,
	OBSERVED_END, /* of the JVM, or of our watching it */
};

struct observation {
	enum observation_type type;
	/* When a stop began; for anything else, when it was over. */
	int64_t time_ns; /* since 1970 */
	int64_t uptime_ns;
	int64_t line;	 /* of a scenario; 0 elsewhere */
	bool is_prelude; /* before the time that was asked for: for the model alone */
	union {
		struct jvm_identity jvm;
		struct collection gc;
		struct safepoint safepoint;
		struct stall stall;
		struct out_of_memory out_of_memory;
		struct loss loss;
		struct move move;
		struct thread_sample thread;
		struct sample sample;
		struct share share;
		struct reading reading;
		struct setting flag;
		struct ending end;
		enum trigger trigger;
		struct call call;
	};
};

/* Where observations go. */
struct sink {
	void (*take)(void *context, const struct observation *observation);
	void *context;
};

extern const struct spaces unknown_spaces;
extern const struct limits no_limits;

/* These start with every number unknown. */
void jvm_identity_init(struct jvm_identity *jvm);
void collection_init(struct collection *gc, enum gc_kind kind);

/* The words of the JSON output. NULL stands for unknown or none. */
const char *collector_name(enum collector collector);
const char *origin_name(enum origin origin);
const char *gc_kind_name(enum gc_kind kind);
const char *gc_outcome_name(enum gc_outcome outcome);
const char *ending_name(enum ending_kind kind);
const char *trigger_name(enum trigger trigger);
const char *thread_role_name(enum thread_role role);
const char *thread_state_name(enum thread_state state);

/* Anything but a clean exit or an orderly shutdown. */
bool ending_is_death(const struct ending *ending);

/* Whether it copies young objects in stop-the-world collections, which is what the model covers. */
bool collector_is_modelled(enum collector collector);

static inline bool gc_copies_young(const struct collection *gc)
{
	return gc->kind == GC_YOUNG || gc->kind == GC_MIXED;
}

static inline int64_t spaces_young(const struct spaces *spaces)
{
	return known_sum(spaces->eden, spaces->survivor);
}

/* Bytes of the given age and older. */
int64_t ages_from(const struct age_table *ages, int64_t age);

/* The most that a young collection could leave in the survivor space. */
int64_t gc_survivor_limit(const struct jvm_identity *jvm, const struct collection *gc);

/* How much more old could take after a collection, growth included. */
int64_t gc_headroom(const struct jvm_identity *jvm, const struct collection *gc);
