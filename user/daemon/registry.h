/* SPDX-License-Identifier: MIT */
/* Every application's metrics, shared between the JVMs' threads and the one that serves them. */
#pragma once

#include <pthread.h>

#include "user/output/metrics.h"

/* An ended JVM's series stay this long, so that its end is scraped and a restart continues them. */
#define LINGER_NS (300 * SECOND)
#define MOST_LINGERING 512

struct registry_entry;

/* Start it zeroed. */
struct registry {
	pthread_mutex_t lock;
	struct registry_entry *entries;
};

/* The entry of an ended JVM with the same labels, or else a new one. NULL without memory. */
struct registry_entry *registry_claim(struct registry *registry, const struct jvm_identity *jvm);

/* The entry is the caller's until it has been given the JVM's end. */
void registry_take(struct registry_entry *entry, const struct observation *observation,
		   const struct analysis *analysis);

void registry_expire(struct registry *registry, int64_t now_ns);
void registry_free(struct registry *registry);

/* A copy, so that no JVM waits for a scrape. free() it. */
struct application *registry_snapshot(struct registry *registry, size_t *count);
