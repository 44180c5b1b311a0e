// SPDX-License-Identifier: MIT
#include "user/hotspot/symbols.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/number.h"
#include "user/util/text.h"

/* A vtable symbol points at two words of header. */
#define VTABLE_HEADER 16
/* How much of a name the filter hashes. A shorter prefix must be the whole name. */
#define FILTER_BYTES 15
#define FILTER_BITS 12

/* The start of a mangled name: enough to tell it apart, less the arguments that vary by JDK. */
static const struct mangled_name {
	const char *prefix;
	enum symbol symbol;
} mangled_names[] = {
	{ "gHotSpotVMStructs", SYMBOL_VM_STRUCTS },
	{ "gHotSpotVMTypes", SYMBOL_VM_TYPES },
	{ "gHotSpotVMStructEntryArrayStride", SYMBOL_VM_STRUCT_STRIDE },
	{ "gHotSpotVMTypeEntryArrayStride", SYMBOL_VM_TYPE_STRIDE },
	{ "gHotSpotVMIntConstants", SYMBOL_VM_CONSTANTS },
	{ "gHotSpotVMIntConstantEntryArrayStride", SYMBOL_VM_CONSTANT_STRIDE },
	{ "_ZL18initial_time_count", SYMBOL_START_TIME },
	{ "_ZN13MemoryService11_pools_listE", SYMBOL_POOLS },
	{ "_ZN13MemoryService14_managers_listE", SYMBOL_MANAGERS },
	{ "_ZN10PSScavenge19_tenuring_thresholdE", SYMBOL_PARALLEL_THRESHOLD },
	{ "_ZN20ParallelScavengeHeap12_size_policyE", SYMBOL_PARALLEL_POLICY },
	{ "_ZN12MetaspaceAux11_used_wordsE", SYMBOL_METASPACE_WORDS },
	{ "_ZN14MetaspaceUtils11_used_wordsE", SYMBOL_METASPACE_WORDS },
	{ "_ZN9metaspace15RunningCounters22_used_nonclass_counterE", SYMBOL_METASPACE_WORDS },
	{ "_ZN9metaspace15RunningCounters19_used_class_counterE", SYMBOL_CLASS_SPACE_WORDS },
	{ "_ZN9metaspace16MetaspaceContext23_nonclass_space_contextE", SYMBOL_METASPACE_CONTEXT },
	{ "_ZN9metaspace16MetaspaceContext20_class_space_contextE", SYMBOL_CLASS_SPACE_CONTEXT },
	{ "_ZN9Metaspace11_space_listE", SYMBOL_METASPACE_LIST },
	{ "_ZN9Metaspace17_class_space_listE", SYMBOL_CLASS_SPACE_LIST },
	{ "_ZN17PSParallelCompact12_mark_bitmapE", SYMBOL_PARALLEL_BITMAP },
	{ "_ZN17PSParallelCompact13_summary_dataE", SYMBOL_PARALLEL_SUMMARY },
	{ "_ZN15G1FromCardCache6_cacheE", SYMBOL_G1_FROM_CARD_CACHE },
	{ "_ZN2os31_initial_active_processor_countE", SYMBOL_PROCESSORS },
	{ "_ZN20ClassLoaderDataGraph21_num_instance_classesE", SYMBOL_INSTANCE_CLASSES },
	{ "_ZN20PSAdaptiveSizePolicy14should_full_GCEm", SYMBOL_PARALLEL_FOLLOWUP },
	{ "_ZN14RuntimeService22record_safepoint_beginE", SYMBOL_SAFEPOINT_BEGIN },
	{ "_ZN14RuntimeService20record_safepoint_endE", SYMBOL_SAFEPOINT_END },
	{ "_ZN12VM_Operation8evaluateEv", SYMBOL_OPERATION },
	{ "_ZN20SafepointSynchronize3endEv", SYMBOL_OPERATIONS_DONE },
	{ "_ZN15GCMemoryManager8gc_beginEbbb", SYMBOL_MANAGER_BEGIN },
	{ "_ZN15GCMemoryManager6gc_endEbbbbN7GCCause5CauseEb", SYMBOL_MANAGER_END },
	{ "_ZN17LowMemoryDetector22detect_after_gc_memoryE", SYMBOL_STATS_READY },
	{ "_ZN8ageTable26compute_tenuring_thresholdEm", SYMBOL_AGE_TABLE },
	{ "_ZN8AgeTable26compute_tenuring_thresholdEm", SYMBOL_AGE_TABLE },
	{ "_ZN13YoungGCTracer23report_promotion_failedE", SYMBOL_PROMOTION_FAILED },
	{ "_ZNK13YoungGCTracer23report_promotion_failedE", SYMBOL_PROMOTION_FAILED },
	{ "_ZN11G1NewTracer24report_evacuation_failedE", SYMBOL_EVACUATION_FAILED },
	{ "_ZN11OldGCTracer30report_concurrent_mode_failureEv", SYMBOL_MODE_FAILURE },
	{ "_Z25report_java_out_of_memoryPKc", SYMBOL_OUT_OF_MEMORY },
	{ "_ZN11G1NewTracer21report_young_gc_pauseE", SYMBOL_G1_PAUSE_TYPE },
	{ "_ZN14ConcurrentMark20checkpointRootsFinalEb", SYMBOL_G1_REMARK },
	{ "_ZN16G1ConcurrentMark6remarkEv", SYMBOL_G1_REMARK },
	{ "_ZN14ConcurrentMark7cleanupEv", SYMBOL_G1_CLEANUP },
	{ "_ZN16G1ConcurrentMark7cleanupEv", SYMBOL_G1_CLEANUP },
	{ "_ZNK18ZStatCriticalPhase12register_endERK", SYMBOL_Z_STALL },
	{ "_ZNK18ZStatCriticalPhase12register_endEP17", SYMBOL_Z_STALL_WITH_TIMER },
	{ "_ZNK18XStatCriticalPhase12register_endERK", SYMBOL_X_STALL },
	{ "_ZN23ShenandoahControlThread20handle_alloc_failureE", SYMBOL_SHENANDOAH_STALL },
	{ "_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP", SYMBOL_NEW_TLAB },
	{ "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP", SYMBOL_NEW_TLAB },
	{ "_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP", SYMBOL_OUTSIDE_TLAB },
	{ "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP",
	  SYMBOL_OUTSIDE_TLAB },
	{ "_ZN11AllocTracer34send_allocation_requiring_gc_eventEm", SYMBOL_NEEDS_GC },
	{ "_ZN13SharedRuntime24dtrace_object_alloc_baseEP6ThreadP7oopDesci",
	  SYMBOL_EACH_OBJECT_OF_THREAD },
	{ "_ZN13SharedRuntime19dtrace_object_allocEP7oopDesci", SYMBOL_EACH_OBJECT },
	{ "_ZN10JavaThread4exitEbNS_8ExitTypeE", SYMBOL_THREAD_EXIT },
	{ "_ZN20ShenandoahController20handle_alloc_failureE", SYMBOL_SHENANDOAH_MAY_STALL },
	{ "_ZN14ShenandoahHeap15allocate_memoryE", SYMBOL_SHENANDOAH_ALLOCATE },
	{ "_ZN19ShenandoahGCSessionC1EN7GCCause5CauseEP20", SYMBOL_SHENANDOAH_CYCLE },
	{ "_ZN10JavaThreadD0Ev", SYMBOL_THREAD_FREED },
	{ "_ZN8G1Policy27record_young_collection_endEbb", SYMBOL_G1_PAUSE_END },
	{ "_ZN7VMError6reportEP12outputStream", SYMBOL_ERROR_REPORT },
	{ "_ZN7VMError3logE", SYMBOL_ERROR_STREAM },
	{ "_ZN16SystemDictionary19_well_known_klassesE", SYMBOL_VM_CLASSES },
	{ "_ZN9vmClasses8_klassesE", SYMBOL_VM_CLASSES },
	{ "_ZN19DerivedPointerTable7_activeE", SYMBOL_DERIVED_POINTERS_ACTIVE },
	{ "_ZN10MemTracker15_tracking_levelE", SYMBOL_NMT_LEVEL },
	{ "_ZN19MallocMemorySummary9_snapshotE", SYMBOL_NMT_MALLOC },
	{ "_ZN20VirtualMemorySummary9_snapshotE", SYMBOL_NMT_MMAP },
	{ "_ZN7NMTUtil18_memory_type_namesE", SYMBOL_NMT_NAMES },
	{ "_ZN7NMTUtil8_stringsE", SYMBOL_NMT_NAME_PAIRS },
	{ "JVM_GC", SYMBOL_SYSTEM_GC },
	{ "JVM_HasReferencePendingList", SYMBOL_PENDING_REFERENCES },
	{ "JVM_FillInStackTrace", SYMBOL_FILL_IN_STACK_TRACE },
	{ "JVM_StartThread", SYMBOL_START_THREAD },
	{ "_ZN15ClassLoaderData9add_classEP5Klass", SYMBOL_ADD_CLASS },
	/* The static variables of this function: see take_error_variable(). */
	{ "_ZZN7VMError14report_and_dieE", SYMBOL_ERROR_BUFFER },
};

struct symbol_search {
	struct symbols *symbols;
	uint64_t bias;
	struct mangled_name sorted[COUNT(mangled_names)];
	bool filter[1 << FILTER_BITS]; /* a Bloom filter, which rejects most of 60,000 symbols */
};

static size_t filter_index(const char *name)
{
	uint64_t words[2] = { 0 };
	size_t length = strnlen(name, FILTER_BYTES);

	/* Nearly all are long, and a copy of a fixed size takes no call. */
	if (length == FILTER_BYTES)
		memcpy(words, name, FILTER_BYTES);
	else
		memcpy(words, name, length);
	return (words[0] * 31 + words[1]) * 0x9e3779b97f4a7c15ULL >> (64 - FILTER_BITS);
}

static int compare_prefixes(const void *a, const void *b)
{
	return strcmp(((const struct mangled_name *)a)->prefix,
		      ((const struct mangled_name *)b)->prefix);
}

static int compare_name(const void *name, const void *mangled_name)
{
	const char *prefix = ((const struct mangled_name *)mangled_name)->prefix;

	return strncmp(name, prefix, strlen(prefix));
}

static void take_vtable(struct symbols *symbols, const char *name, uint64_t address)
{
	name += strspn(name, "0123456789");
	if (symbols->vtable_count == MAX_VTABLES ||
	    !(text_starts(name, "VM_") || text_ends(name, "MemoryManager") ||
	      text_ends(name, "Generation")))
		return;

	struct vtable *vtable = &symbols->vtables[symbols->vtable_count++];

	vtable->address = address + VTABLE_HEADER;
	TEXT_COPY(vtable->class_name, name);
}

/* A static variable's own name follows its function's arguments. */
static void take_error_variable(struct symbols *symbols, const char *name, uint64_t address)
{
	if (text_ends(name, "E6buffer"))
		symbols->addresses[SYMBOL_ERROR_BUFFER] = address;
	else if (text_ends(name, "E6fd_log"))
		symbols->addresses[SYMBOL_ERROR_FILE_FD] = address;
}

static void take_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
	struct symbol_search *search = context;

	if (text_starts(name, "_ZTV")) {
		take_vtable(search->symbols, name + strlen("_ZTV"), address + search->bias);
		return;
	}
	if (!search->filter[filter_index(name)])
		return;

	const struct mangled_name *found =
		bsearch(name, search->sorted, COUNT(mangled_names), sizeof(*found), compare_name);

	/* The compiler's fragments (.cold, .part.0) are not the function's entry. */
	if (!found || strchr(name, '.'))
		return;
	search->symbols->sizes[found->symbol] = size;
	if (found->symbol == SYMBOL_ERROR_BUFFER)
		take_error_variable(search->symbols, name, address + search->bias);
	else
		search->symbols->addresses[found->symbol] = address + search->bias;
}

int symbols_read(struct symbols *symbols, const struct libjvm *library, bool all)
{
	struct symbol_search search = { .symbols = symbols, .bias = library->bias };

	memcpy(search.sorted, mangled_names, sizeof(mangled_names));
	qsort(search.sorted, COUNT(mangled_names), sizeof(*mangled_names), compare_prefixes);
	for (size_t i = 0; i < COUNT(mangled_names); i++)
		search.filter[filter_index(mangled_names[i].prefix)] = true;
	symbols->vtable_count = 0;

	int error =
		all ? image_each_symbol(&library->image, ".symtab", take_symbol, &search) : -ENOENT;

	symbols->stripped = !symbols->addresses[SYMBOL_MANAGER_END];
	return error == -ENOENT
		       ? image_each_symbol(&library->image, ".dynsym", take_symbol, &search)
		       : error;
}

const char *symbols_class(const struct symbols *symbols, uint64_t vtable)
{
	for (int i = 0; i < symbols->vtable_count; i++)
		if (symbols->vtables[i].address == vtable)
			return symbols->vtables[i].class_name;
	return "";
}
