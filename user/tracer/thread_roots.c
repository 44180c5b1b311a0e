// SPDX-License-Identifier: MIT
#include "user/tracer/thread_roots.h"

#include <errno.h>

#include "model/text.h"
#include "user/threads/threads.h"

struct thread_roots {
	struct threads *threads;
};

int thread_roots_open(struct thread_roots **reader, struct jvm *jvm, struct references *references,
		      const struct class_table *classes, struct fault *fault)
{
	(void)references, (void)classes;
	*reader = calloc(1, sizeof(**reader));
	if (*reader)
		(*reader)->threads = threads_open(jvm, false);
	return *reader && (*reader)->threads ? 0
					     : fail(fault, ESRCH, "JVM %s has ended", jvm->name);
}

void thread_roots_close(struct thread_roots *reader)
{
	if (reader)
		threads_close(reader->threads);
	free(reader);
}

int thread_roots_read(struct thread_roots *reader, const struct heap_ranges *ranges,
		      struct roots *roots, struct fault *fault)
{
	const struct tasks *tasks = &reader->threads->tasks;

	(void)ranges;
	if (threads_refresh(reader->threads))
		return fail(fault, ESRCH, "JVM %s has ended", reader->threads->jvm->name);
	for (size_t i = 0; i < tasks->count; i++) {
		const struct thread *thread = tasks->list[i].detail;

		if (!thread->address)
			continue;

		struct root_thread *added = ARRAY_APPEND(&roots->threads);
		uint64_t object =
			threads_object(reader->threads, thread->address, "JavaThread::_threadObj");

		if (!added ||
		    !roots_add(roots, (struct root){ object, ROOT_THREAD, roots->threads.count - 1,
						     NO_FRAME }))
			return fail(fault, ENOMEM, "out of memory");
		*added = (struct root_thread){ object };
		TEXT_COPY(added->name, thread->name);
	}
	return 0;
}

void thread_roots_of_chunk(struct thread_roots *reader, uint64_t address, const char *chunk,
			   size_t bytes, void (*found)(void *context, uint64_t target),
			   void *context)
{
	(void)reader, (void)address, (void)chunk, (void)bytes, (void)found, (void)context;
}
