/* SPDX-License-Identifier: MIT */
/* A JVM's threads: the kernel's list, with what the JVM knows of each. */
#pragma once

#include "user/heap/references.h"
#include "user/linux/tasks.h"

#define STACK_BASE_FIELD "JavaThread::_stack_base"
#define STACK_SIZE_FIELD "JavaThread::_stack_size"
#define OS_THREAD "JavaThread::_osthread|Thread::_osthread"

/* The detail of a task. */
struct thread {
	uint64_t address; /* of its JavaThread; 0 for any other */
	char name[THREAD_NAME_BYTES];
	bool named; /* by the JVM, and not by the kernel's 15 bytes */
	int searches;
	enum thread_role role;
	enum thread_state state;
	int64_t allocated;
	int64_t allocated_lately;	  /* between the last two refreshes */
	int64_t only_old_at_ns;		  /* its CPU time when it had no root in young gen; or 0 */
	const struct core_thread *dumped; /* its registers in a core file, or NULL */
};

struct threads {
	const struct jvm *jvm;
	struct tasks tasks;
	bool readable;
	struct references references;
	uint64_t list_version; /* changes with the JVM's list */
	/* Learned from the first java.lang.Thread */
	int64_t name_offset;
	int64_t self_offset;
	int64_t holder_offset;
	int64_t status_offset;
	/* The last monitor looked up since the refresh, and its owner or NULL */
	uint64_t last_monitor;
	const struct task *last_owner;
};

/* NULL if the process is gone. A core file has only Java threads. See tasks_open() for `keep_open`.
 */
struct threads *threads_open(const struct jvm *jvm, bool keep_open);
void threads_close(struct threads *threads);

/* Afterwards every task has its detail. */
int threads_refresh(struct threads *threads);

/* The Java object in an oop or OopHandle field of a VM object such as a JavaThread; or 0. */
uint64_t threads_object(const struct threads *threads, uint64_t thread, const char *field);

/* The pthread_t of some thread that the JVM has started, or 0. */
uint64_t threads_any_pthread(const struct jvm *jvm);

/* Whether any has come or gone since the last refresh. This is cheap. */
bool threads_have_changed(const struct threads *threads);

/* Finds a thread by its id on this host, or else by its id in the JVM's pid namespace. */
int threads_choose(const struct threads *threads, int64_t tid, const struct task **task,
		   struct fault *fault);
