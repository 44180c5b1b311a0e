// SPDX-License-Identifier: MIT
/*
 * A buffer is counted at its Cleaner, which slices and duplicates lack, and which outlives it until
 * the memory is freed.
 */
#include "model/graph/owner_objects.h"

#include "model/graph/graph_walk.h"
#include "model/text.h"

/* With the window of 32K and the memory level of 8 that the JDK always asks zlib for. */
#define DEFLATER_BYTES (256 * KB + 6 * KB)
#define INFLATER_BYTES (7 * KB)
#define INFLATER_WINDOW_BYTES (32 * KB) /* allocated with the first output */
#define MOST_ANCESTORS 64

enum role {
	ROLE_NONE,
	ROLE_BUFFER,
	ROLE_BUFFER_CLEANER,
	ROLE_DEALLOCATOR,
	ROLE_UNMAPPER,
	ROLE_CLEANABLE,
	ROLE_INFLATER,
	ROLE_DEFLATER,
	ROLE_STREAM, /* JDK 8's, of either */
	ROLE_INFLATER_STREAM,
	ROLE_DEFLATER_STREAM,
	ROLE_NETTY_CHUNK,
	ROLE_NETTY_BUFFER,
};

/* A name that starts with a dot is the end of one, as Netty may be shaded. */
static const struct known_class {
	const char *name;
	enum role role;
	const char *number; /* the field that is needed */
} known_classes[] = {
	{ "java.nio.DirectByteBuffer", ROLE_BUFFER, "capacity" },
	{ "sun.misc.Cleaner", ROLE_BUFFER_CLEANER },
	{ "jdk.internal.ref.Cleaner", ROLE_BUFFER_CLEANER },
	{ "java.nio.DirectByteBuffer$Deallocator", ROLE_DEALLOCATOR, "capacity" },
	{ "sun.nio.ch.FileChannelImpl$Unmapper", ROLE_UNMAPPER, "size" },
	{ "jdk.internal.ref.CleanerImpl$PhantomCleanableRef", ROLE_CLEANABLE },
	{ "java.util.zip.Inflater", ROLE_INFLATER, "bytesWritten" },
	{ "java.util.zip.Deflater", ROLE_DEFLATER },
	{ "java.util.zip.ZStreamRef", ROLE_STREAM, "address" },
	{ "java.util.zip.Inflater$InflaterZStreamRef", ROLE_INFLATER_STREAM, "address" },
	{ "java.util.zip.Deflater$DeflaterZStreamRef", ROLE_DEFLATER_STREAM, "address" },
	{ ".buffer.PoolChunk", ROLE_NETTY_CHUNK },
	{ ".buffer.UnpooledUnsafeNoCleanerDirectByteBuf", ROLE_NETTY_BUFFER },
};

struct finder {
	const struct graph *graph;
	uint8_t *roles; /* by class */
};

/* That of the class or of its nearest superclass; or NULL. */
static const struct known_class *recognize(const struct java_classes *classes,
					   const struct java_class *class)
{
	for (int depth = 0; class && depth < MOST_ANCESTORS; depth++) {
		const char *name = class->name ?: "";

		for (size_t i = 0; i < COUNT(known_classes); i++)
			if (known_classes[i].name[0] == '.' ? text_ends(name, known_classes[i].name)
							    : !strcmp(name, known_classes[i].name))
				return &known_classes[i];
		class = class->super < classes->list.count ? &classes->list.items[class->super]
							   : NULL;
	}
	return NULL;
}

const struct java_field *owner_objects_choose_number(const struct java_classes *classes,
						     const struct java_class *class)
{
	const struct known_class *known = recognize(classes, class);

	for (size_t i = 0; known && known->number && i < class->fields.count; i++) {
		const struct java_field *field = &class->fields.items[i];

		if ((field->type == JAVA_INT || field->type == JAVA_LONG) &&
		    !strcmp(field->name ?: "", known->number))
			return field;
	}
	return NULL;
}

struct examined {
	enum role role;
	uint64_t number;
};

static struct examined examine(const struct finder *finder, uint32_t node)
{
	struct graph_cursor cursor;

	if (node == NO_NODE)
		return (struct examined){ ROLE_NONE };
	graph_peek(finder->graph, node, &cursor);
	return (struct examined){ finder->roles[cursor.object.class], cursor.object.number };
}

/* The `find_` functions leave `bytes` 0 if the object owns nothing. */

static void find_buffer(const struct finder *finder, struct owner_object *owner)
{
	const struct graph *graph = finder->graph;
	uint32_t cleaner = owner->witness;
	struct examined thunk = examine(finder, graph_follow(graph, cleaner, "thunk"));

	/* A Cleaner that has run links to itself. */
	if ((thunk.role != ROLE_DEALLOCATOR && thunk.role != ROLE_UNMAPPER) ||
	    graph_follow(graph, cleaner, "prev") == cleaner)
		return;
	owner->kind = thunk.role == ROLE_UNMAPPER ? OWNER_MAPPED_BUFFER : OWNER_DIRECT_BUFFER;
	owner->node = graph_follow(graph, cleaner, "referent");
	owner->bytes = plausible(thunk.number);
}

static void find_zlib(const struct finder *finder, struct examined object,
		      struct owner_object *owner)
{
	/* end() clears the stream's address. */
	if (!examine(finder, graph_follow(finder->graph, owner->node, "zsRef")).number)
		return;
	owner->kind = object.role == ROLE_DEFLATER ? OWNER_DEFLATER : OWNER_INFLATER;
	owner->bytes = object.role == ROLE_DEFLATER
			       ? DEFLATER_BYTES
			       : INFLATER_BYTES + (object.number ? INFLATER_WINDOW_BYTES : 0);
}

/* After JDK 8, the stream outlives its inflater or deflater until the Cleaner's thread ends it. */
static void find_dead_zlib(const struct finder *finder, struct owner_object *owner)
{
	const struct graph *graph = finder->graph;
	struct examined stream = examine(finder, graph_follow(graph, owner->witness, "action"));

	if ((stream.role != ROLE_INFLATER_STREAM && stream.role != ROLE_DEFLATER_STREAM) ||
	    !stream.number || graph_follow(graph, owner->witness, "referent") != NO_NODE)
		return;
	owner->kind = stream.role == ROLE_DEFLATER_STREAM ? OWNER_DEFLATER : OWNER_INFLATER;
	owner->node = NO_NODE;
	owner->bytes = stream.role == ROLE_DEFLATER_STREAM ? DEFLATER_BYTES
							   : INFLATER_BYTES + INFLATER_WINDOW_BYTES;
}

/* Where Netty aligns its memory, it keeps a slice, whose `att` is the buffer that it allocated. */
static void find_netty(const struct finder *finder, const char *field, struct owner_object *owner)
{
	const struct graph *graph = finder->graph;
	uint32_t buffer = graph_follow(graph, owner->node, field);
	uint32_t whole = graph_follow(graph, buffer, "att");

	buffer = whole == NO_NODE ? buffer : whole;

	struct examined found = examine(finder, buffer);

	if (found.role != ROLE_BUFFER || graph_follow(graph, buffer, "cleaner") != NO_NODE)
		return;
	owner->kind = OWNER_NETTY_MEMORY;
	owner->bytes = plausible(found.number);
}

static struct owner_object find_owner(const struct finder *finder, uint32_t node)
{
	struct examined object = examine(finder, node);
	struct owner_object owner = { .node = node, .witness = node };

	if (object.role == ROLE_BUFFER_CLEANER)
		find_buffer(finder, &owner);
	else if (object.role == ROLE_INFLATER || object.role == ROLE_DEFLATER)
		find_zlib(finder, object, &owner);
	else if (object.role == ROLE_CLEANABLE)
		find_dead_zlib(finder, &owner);
	else if (object.role == ROLE_NETTY_CHUNK || object.role == ROLE_NETTY_BUFFER)
		find_netty(finder, object.role == ROLE_NETTY_CHUNK ? "memory" : "buffer", &owner);
	return owner;
}

int owner_objects_list(const struct graph *graph, struct number_list *list)
{
	const struct java_classes *classes = &graph->classes;
	struct finder finder = { graph, calloc(classes->list.count + 1, sizeof(*finder.roles)) };
	int64_t total = 0;
	int error = finder.roles ? 0 : -ENOMEM;

	for (size_t i = 0; i < classes->list.count && !error; i++) {
		const struct known_class *known = recognize(classes, &classes->list.items[i]);

		finder.roles[i] = known ? known->role : ROLE_NONE;
	}
	for (uint32_t node = 0; node < graph->node_count && !error; node++) {
		struct owner_object owner = find_owner(&finder, node);

		error = graph_walk_report(graph, "finding native memory's owners", node);
		if (owner.bytes <= 0 || total + owner.bytes >= PLAUSIBLE_MAX)
			continue;
		total += owner.bytes;
		number_list_add(list, owner.kind);
		number_list_add(list, owner.node);
		number_list_add(list, owner.witness);
		number_list_add(list, owner.bytes);
	}
	free(finder.roles);
	return error ?: list->has_failed ? -ENOMEM : 0;
}

bool owner_objects_next(struct number_reader *reader, struct owner_object *owner)
{
	owner->kind = number_list_read(reader);
	owner->node = number_list_read(reader);
	owner->witness = number_list_read(reader);
	owner->bytes = (int64_t)number_list_read(reader);
	return owner->bytes;
}
