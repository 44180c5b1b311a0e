// SPDX-License-Identifier: MIT
/* The native methods of Roots.java. JNI's table is spelled out, so that this builds without a JDK.
 */

#define NEW_GLOBAL_REFERENCE 21
#define MONITOR_ENTER 217

typedef void *jni_function(void *env, void *object);

void Java_Roots_keep(jni_function ***env, void *class, void *object);
void Java_Roots_lock(jni_function ***env, void *class, void *object);

void Java_Roots_keep(jni_function ***env, void *class, void *object)
{
	(void)class;
	(*env)[NEW_GLOBAL_REFERENCE](env, object);
}

void Java_Roots_lock(jni_function ***env, void *class, void *object)
{
	(void)class;
	(*env)[MONITOR_ENTER](env, object);
}
