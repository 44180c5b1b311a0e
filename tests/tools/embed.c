// SPDX-License-Identifier: MIT
/*
 * embed wait|leave LIBJVM OPTION...: runs Workload in an embedded JVM. The first thread leaves at
 * once, or at SIGUSR1. JNI's few types are spelled out, so that this builds without a JDK.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define JNI_1_8 0x10008
#define MOST_OPTIONS 32

/* Places in JNI's table of functions */
enum {
	FIND_CLASS = 6,
	GET_STATIC_METHOD = 113,
	CALL_STATIC_VOID = 141,
	NEW_OBJECT_ARRAY = 172,
};

typedef void *jni_function(void *env, ...);

static void *run(void *words)
{
	char **argv = words;
	struct {
		char *text;
		void *extra;
	} options[MOST_OPTIONS] = { 0 };
	struct {
		int version;
		int count;
		void *options;
		char lenient;
	} arguments = { JNI_1_8, 0, options, 0 };
	void *library = dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL);
	int (*create)(void **, void *, void *) =
		library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
	jni_function ***env;
	void *vm;

	for (; argv[3 + arguments.count] && arguments.count < MOST_OPTIONS; arguments.count++)
		options[arguments.count].text = argv[3 + arguments.count];
	if (!create || create(&vm, &env, &arguments))
		exit(1);

	jni_function **jni = *env;
	void *class = jni[FIND_CLASS](env, "Workload");

	jni[CALL_STATIC_VOID](
		env, class, jni[GET_STATIC_METHOD](env, class, "main", "([Ljava/lang/String;)V"),
		jni[NEW_OBJECT_ARRAY](env, 0, jni[FIND_CLASS](env, "java/lang/String"), NULL));
	exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;
	sigset_t set;
	int number;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	if (argc < 3 || pthread_create(&thread, NULL, run, argv))
		return 2;
	if (!strcmp(argv[1], "wait"))
		sigwait(&set, &number);
	pthread_exit(NULL);
}
