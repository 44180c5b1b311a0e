/* SPDX-License-Identifier: MIT */
/* The flight recorder's dumps in their folder: their names, their bounds, and what each holds. */
#pragma once

#include "model/events/observation.h"
#include "user/util/fault.h"

#define DUMP_NAME_BYTES 200
#define DEFAULT_FOLDER "/var/lib/jgctop"

struct dump_policy {
	int folder;
	int64_t most_each; /* for one application */
	int64_t max_bytes; /* for all together, or 0 */
};

/* TIME_TRIGGER_APPLICATION.jgc, with a mark on the first of its kind in an hour. */
void dump_files_name(char name[DUMP_NAME_BYTES], const struct dump_policy *policy,
		     const struct jvm_identity *jvm, const struct observation *trigger);

/* Removes the oldest that are over the bounds, and the marked ones last. */
void dump_files_prune(const struct dump_policy *policy, const struct jvm_identity *jvm);

struct dump {
	char path[4096];
	int64_t bytes;
	struct observation trigger;
	struct jvm_identity jvm;
	struct ending end;
	struct held held; /* before the last failure up to the trigger */
};

/* The oldest first. */
int dump_files_each(const char *folder, void (*each)(void *context, const struct dump *dump),
		    void *context, struct fault *fault);
