/* SPDX-License-Identifier: MIT */
/* Finding the host's JVMs. */
#pragma once

#include "user/hotspot/jvm.h"

struct process_entry;

/* Remembers which processes it has dealt with. Start it zeroed. */
struct jvm_discovery {
	struct process_entry *entries;
	int64_t scans;
	int64_t last_pid;     /* that the kernel had given out at the last scan */
	int64_t new_pid_scan; /* the last scan at which that had changed */
};

/* What became of a process that may be a JVM. */
enum next_offer {
	OFFER_WHEN_CHANGED, /* ask again when it has changed */
	OFFER_AT_NEXT_SCAN, /* ask again at the next scan */
	OFFER_NO_MORE,
};

/*
 * Offers each process with enough threads to be a JVM, at first by rising pid. One that is finished
 * with may be offered again after the kernel has dropped its inode cache.
 */
int jvm_discovery_scan(struct jvm_discovery *discovery,
		       enum next_offer (*offer)(void *context, pid_t pid), void *context,
		       struct fault *fault);
void jvm_discovery_free(struct jvm_discovery *discovery);

/* The one JVM of a pod, given as NAMESPACE/NAME or NAMESPACE/NAME/CONTAINER. */
int jvm_discovery_find_pod(const char *wanted, pid_t *pid, struct fault *fault);

bool jvm_discovery_is_pod(const struct place *place, const char *wanted);
