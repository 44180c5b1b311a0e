// SPDX-License-Identifier: MIT
#include "user/hprof/object_sizes.h"

#include <errno.h>
#include <string.h>

#include "user/hprof/catalog.h"

#define MOST_ALIGNMENT 256
/* Fewer addresses could share a larger alignment by chance. */
#define LEAST_ALIGNMENT_SAMPLES 32
/* A gap between two objects is common, and an overlap is impossible. */
#define OVERLAP_PENALTY 16
#define CONTENDED_PADDING 128
#define ANY_JDK 99
/* From this release, a field goes into any gap, a superclass's too. */
#define FILLS_GAPS_JDK 15

static const struct layout {
	uint32_t header_bytes;
	uint32_t array_header_bytes; /* before the elements are aligned */
	uint32_t reference_bytes;
} layouts[] = {
	{ 12, 16, 4 }, { 12, 16, 8 }, { 8, 12, 4 },  { 8, 12, 8 },
	{ 16, 24, 8 }, { 16, 24, 4 }, { 16, 20, 8 }, { 16, 20, 4 },
};

/* The boot classes whose objects are larger than their fields in a dump. */
static const struct exception {
	const char *class;
	int first_jdk; /* as structural_jdk() tells it */
	int last_jdk;
	/* By the JVM, as signatures, with W for a native pointer. */
	const char *injected;
	const char *contended_fields;
	bool is_contended;
	const char *unless_field; /* where an update, and not a release, made the change */
} exceptions[] = {
	{ "java.lang.Class", 8, 18, "WWIILLL" },
	{ "java.lang.Class", 19, 23, "WWIILLLL" },
	{ "java.lang.Class", 24, ANY_JDK, "WWIILL" },
	{ "java.lang.ClassLoader", 8, ANY_JDK, "W" },
	{ "java.lang.Module", 9, ANY_JDK, "W" },
	{ "java.lang.InternalError", 15, ANY_JDK, "Z" },
	{ "java.lang.StackFrameInfo", 9, ANY_JDK, "S" },
	{ "java.lang.Thread", 8, 18, "",
	  " threadLocalRandomSeed threadLocalRandomProbe threadLocalRandomSecondarySeed " },
	{ "java.lang.Thread", 19, ANY_JDK, "WISZ" },
	{ "java.lang.VirtualThread", 24, ANY_JDK, "W" },
	{ "java.lang.invoke.CallSite", 19, ANY_JDK, "WJ", .unless_field = "context" },
	{ "java.lang.invoke.MemberName", 8, 8, "WWL" },
	{ "java.lang.invoke.MemberName", 9, ANY_JDK, "W" },
	{ "java.lang.invoke.MethodHandleNatives$CallSiteContext", 9, 14, "W" },
	{ "java.lang.invoke.MethodHandleNatives$CallSiteContext", 15, ANY_JDK, "WJ" },
	{ "java.lang.invoke.ResolvedMethodName", 9, 23, "WL" },
	{ "java.lang.invoke.ResolvedMethodName", 24, ANY_JDK, "W" },
	{ "jdk.internal.vm.StackChunk", 19, ANY_JDK, "WLIBB" },
	{ "java.util.concurrent.ConcurrentHashMap$CounterCell", 8, ANY_JDK, "", NULL, true },
	{ "java.util.concurrent.Exchanger$Node", 8, 23, "", NULL, true },
	{ "java.util.concurrent.Exchanger$Slot", 24, ANY_JDK, "", NULL, true },
	{ "java.util.concurrent.ForkJoinPool", 8, 8, "", NULL, true },
	{ "java.util.concurrent.ForkJoinPool", 9, ANY_JDK, "", " ctl parallelism " },
	{ "java.util.concurrent.ForkJoinPool$WorkQueue", 8, 14, "", NULL, true },
	{ "java.util.concurrent.ForkJoinPool$WorkQueue", 15, 18, "", " top source nsteals " },
	{ "java.util.concurrent.ForkJoinPool$WorkQueue", 19, 23, "",
	  " top access phase source nsteals " },
	{ "java.util.concurrent.ForkJoinPool$WorkQueue", 24, ANY_JDK, "",
	  " top phase stackPred source nsteals parking " },
	{ "java.util.concurrent.SubmissionPublisher$BufferedSubscription", 9, ANY_JDK, "",
	  " demand waiting ", true },
	{ "java.util.concurrent.atomic.Striped64$Cell", 8, ANY_JDK, "", NULL, true },
};

/* Before JDK 15, these have their references first, and no field in a gap. */
static const char fixed_classes[] =
	" java.lang.AssertionStatusDirectives java.lang.Class java.lang.ClassLoader"
	" java.lang.ref.Reference java.lang.ref.SoftReference java.lang.StackTraceElement"
	" java.lang.String java.lang.Throwable ";

/* How many fields there are of 1, 2, 4 and 8 bytes, and how many references. */
struct field_counts {
	uint32_t primitives[4];
	uint32_t references;
};

/* What a class declares, and how far its fields reach under the layout that is being tried. */
struct packing {
	struct field_counts fields;
	struct field_counts contended;
	struct field_counts statics;
	bool is_contended;
	bool has_contended_fields;
	bool is_fixed;

	bool follows_padding; /* it or a superclass is padded */
	uint32_t end;
	uint32_t gaps; /* there is at most one each of 1, 2 and 4 bytes: their sum */
};

struct inference {
	struct java_classes *classes;
	struct packing *packings;
	int jdk;
	uint32_t id_bytes;
	struct layout layout;
};

/* The first release whose core classes have the fields that these have. */
static int structural_jdk(const struct java_classes *classes)
{
	static const struct {
		int jdk;
		const char *class;
		const char *field;
	} signs[] = {
		{ 24, "java.lang.Class", "signers" },
		{ 19, "java.lang.Thread", "holder" },
		{ 15, "java.lang.Class", "classData" },
		{ 9, "java.lang.Class", "module" },
	};

	for (size_t i = 0; i < COUNT(signs); i++) {
		uint32_t class = hprof_boot_class(classes, signs[i].class);
		const struct java_field *field = hprof_field(classes, class, signs[i].field);

		if (field && !field->is_injected)
			return signs[i].jdk;
	}
	return 8;
}

static bool lists(const char *words, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = words; length && at && (at = strstr(at + 1, word));)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static void count_field(struct field_counts *counts, enum java_type type)
{
	if (type == JAVA_REFERENCE)
		counts->references++;
	else
		counts->primitives[__builtin_ctz(hprof_type_bytes(type, 0))]++;
}

static enum java_type injected_type(char signature, uint32_t id_bytes)
{
	static const char signatures[] = HPROF_SIGNATURES;

	if (signature == 'W')
		return id_bytes == WORD ? JAVA_LONG : JAVA_INT;
	return JAVA_BOOLEAN + (strchr(signatures, signature) - signatures);
}

static void count_fields(struct inference *inference, uint32_t index)
{
	const struct java_class *class = &inference->classes->list.items[index];
	struct packing *packing = &inference->packings[index];
	struct exception exception = { .injected = "" };

	for (size_t i = 0; i < COUNT(exceptions) && !class->loader; i++)
		if (inference->jdk >= exceptions[i].first_jdk &&
		    inference->jdk <= exceptions[i].last_jdk &&
		    !strcmp(class->name, exceptions[i].class))
			exception = exceptions[i];
	if (exception.unless_field &&
	    hprof_field(inference->classes, index, exception.unless_field))
		exception.injected = "";
	packing->is_contended = exception.is_contended;
	packing->has_contended_fields = exception.contended_fields;
	packing->is_fixed = !class->loader && lists(fixed_classes, class->name);
	for (const char *signature = exception.injected; *signature; signature++)
		count_field(&packing->fields, injected_type(*signature, inference->id_bytes));
	for (size_t i = 0; i < class->fields.count; i++) {
		const struct java_field *field = &class->fields.items[i];

		if (field->declarer == index && !field->is_injected)
			count_field(lists(exception.contended_fields, field->name)
					    ? &packing->contended
					    : &packing->fields,
				    field->type);
	}
	for (size_t i = 0; i < class->statics.count; i++)
		count_field(&packing->statics, class->statics.items[i].type);
}

static void place(struct packing *packing, uint32_t bytes, uint32_t count, bool fills_gaps)
{
	for (; count && fills_gaps && packing->gaps >= bytes; count--)
		packing->gaps -= bytes;
	if (!count)
		return;

	uint32_t gap = -packing->end & (bytes - 1);

	packing->gaps += gap;
	packing->end += gap + count * bytes;
}

static void place_primitives(struct packing *packing, const struct field_counts *counts,
			     bool fills_gaps)
{
	for (int shift = COUNT(counts->primitives) - 1; shift >= 0; shift--)
		place(packing, 1U << shift, counts->primitives[shift], fills_gaps);
}

static void place_all(const struct inference *inference, struct packing *packing,
		      const struct field_counts *counts, bool fills_gaps)
{
	place_primitives(packing, counts, fills_gaps);
	place(packing, inference->layout.reference_bytes, counts->references, fills_gaps);
}

static void pack_declared(const struct inference *inference, struct packing *packing)
{
	uint32_t reference_bytes = inference->layout.reference_bytes;

	if (inference->jdk >= FILLS_GAPS_JDK) {
		place_all(inference, packing, &packing->fields, !packing->follows_padding);
	} else if (packing->is_fixed) {
		place(packing, reference_bytes, packing->fields.references, false);
		place_primitives(packing, &packing->fields, false);
	} else {
		/* Only the gap before the first long is filled. */
		packing->gaps = 0;
		place_primitives(packing, &packing->fields, true);
		place(packing, reference_bytes, packing->fields.references, true);
	}
}

/* Returns the size of an instance, before it is aligned. */
static uint32_t pack_fields(const struct inference *inference, uint32_t index)
{
	uint32_t super = inference->classes->list.items[index].super;
	struct packing *packing = &inference->packings[index];
	struct packing base = { .end = inference->layout.header_bytes };
	bool is_padded = packing->is_contended || packing->has_contended_fields;

	if (super != NO_CLASS)
		base = inference->packings[super];
	packing->follows_padding = base.follows_padding || packing->is_contended;
	packing->gaps = base.gaps;
	packing->end =
		base.end + (base.follows_padding + packing->is_contended) * CONTENDED_PADDING;

	uint32_t start = packing->end;

	pack_declared(inference, packing);
	if (packing->has_contended_fields) {
		packing->end += CONTENDED_PADDING;
		place_all(inference, packing, &packing->contended, false);
	}
	if (inference->jdk < FILLS_GAPS_JDK) {
		packing->follows_padding = false;
		packing->end +=
			(packing->is_contended + packing->has_contended_fields) * CONTENDED_PADDING;
		packing->end = round_up(packing->end, inference->layout.reference_bytes);
		return packing->end;
	}

	uint32_t bytes = packing->end + is_padded * CONTENDED_PADDING;

	/* A subclass starts from the last field, wherever that is, and has padding of its own. */
	packing->follows_padding |= is_padded;
	if (packing->end == start)
		packing->end = base.end;
	return bytes;
}

static uint32_t pack_statics(const struct inference *inference, uint32_t index, uint32_t start)
{
	const struct field_counts *statics = &inference->packings[index].statics;
	struct packing packing = { .end = start };

	place(&packing, inference->layout.reference_bytes, statics->references, false);
	place_primitives(&packing, statics, false);
	return round_up(packing.end, inference->classes->alignment);
}

static void apply(struct inference *inference, struct layout layout)
{
	struct java_classes *classes = inference->classes;
	uint32_t mirror_bytes = 0;

	inference->layout = layout;
	for (uint32_t i = 0; i < classes->list.count; i++) {
		struct java_class *class = &classes->list.items[i];

		class->base_bytes = round_up(pack_fields(inference, i), classes->alignment);
		if (class->kind == CLASS_ARRAY) {
			class->element_bytes =
				hprof_type_bytes(class->element_type, layout.reference_bytes);
			class->base_bytes =
				round_up(layout.array_header_bytes, class->element_bytes);
		} else if (class->kind == CLASS_STACK_CHUNK) {
			class->element_bytes = WORD;
		} else if (class->kind == CLASS_MIRROR) {
			mirror_bytes = class->base_bytes;
		}
	}
	for (uint32_t i = 0; i < classes->list.count; i++)
		classes->list.items[i].mirror_bytes = pack_statics(inference, i, mirror_bytes);
}

static int64_t score(const struct java_classes *classes, const struct graph_object *samples,
		     size_t count)
{
	int64_t points = 0;

	for (size_t i = 0; i + 1 < count; i++) {
		uint64_t distance = samples[i + 1].address - samples[i].address;
		uint64_t bytes = java_classes_size(classes, samples[i].class, samples[i].length);

		points += bytes > distance ? -OVERLAP_PENALTY : bytes == distance;
	}
	return points;
}

static int by_address(const void *left, const void *right)
{
	const struct graph_object *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static uint32_t alignment_of(const struct graph_object *samples, size_t count)
{
	uint64_t bits = count < LEAST_ALIGNMENT_SAMPLES ? WORD : MOST_ALIGNMENT;

	for (size_t i = 0; i < count; i++)
		bits |= samples[i].address;
	return max64((int64_t)(bits & -bits), WORD);
}

int hprof_infer_sizes(struct java_classes *classes, struct graph_object *samples, size_t count,
		      uint32_t id_bytes)
{
	struct inference inference = {
		.classes = classes,
		.packings = calloc(classes->list.count, sizeof(struct packing)),
		.jdk = structural_jdk(classes),
		.id_bytes = id_bytes,
	};
	struct layout best = { 8, 12, 4 }; /* a 32-bit JVM's */
	int64_t best_points = INT64_MIN;

	if (!inference.packings)
		return -ENOMEM;
	if (count)
		qsort(samples, count, sizeof(*samples), by_address);
	classes->alignment = alignment_of(samples, count);
	for (uint32_t i = 0; i < classes->list.count; i++)
		count_fields(&inference, i);
	for (size_t i = 0; i < COUNT(layouts) && id_bytes == WORD; i++) {
		apply(&inference, layouts[i]);

		int64_t points = score(classes, samples, count);

		if (points > best_points) {
			best = layouts[i];
			best_points = points;
		}
	}
	apply(&inference, best);
	free(inference.packings);
	return (int)best.reference_bytes;
}
