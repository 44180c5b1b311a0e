// SPDX-License-Identifier: MIT
#include "user/daemon/registry.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "user/util/system.h"

struct registry_entry {
	struct registry_entry *next;
	char identity[LABELS_BYTES];
	_Atomic int64_t ended_ns; /* 0 while a JVM has it */
	pthread_mutex_t lock;
	struct application application;
};

static struct registry_entry *find(struct registry *registry, const char *identity, int twin)
{
	struct registry_entry *entry = registry->entries;

	while (entry && (entry->application.twin != twin || strcmp(entry->identity, identity) != 0))
		entry = entry->next;
	return entry;
}

struct registry_entry *registry_claim(struct registry *registry, const struct jvm_identity *jvm)
{
	char identity[LABELS_BYTES];
	struct registry_entry *entry;
	int twin = 1;

	metrics_identity(identity, jvm);
	pthread_mutex_lock(&registry->lock);
	while ((entry = find(registry, identity, twin)) && !entry->ended_ns)
		twin++;
	if (!entry && (entry = calloc(1, sizeof(*entry)))) {
		memcpy(entry->identity, identity, sizeof(identity));
		entry->application.twin = twin;
		LL_APPEND(registry->entries, entry);
	}
	if (entry)
		entry->ended_ns = 0;
	pthread_mutex_unlock(&registry->lock);
	return entry;
}

void registry_take(struct registry_entry *entry, const struct observation *observation,
		   const struct analysis *analysis)
{
	pthread_mutex_lock(&entry->lock);
	metrics_state_take(&entry->application.metrics, observation, analysis);
	pthread_mutex_unlock(&entry->lock);
	if (observation->type == OBSERVED_END)
		entry->ended_ns = clock_ns(CLOCK_MONOTONIC);
}

void registry_expire(struct registry *registry, int64_t now_ns)
{
	struct registry_entry *entry;
	int lingering = 0;

	pthread_mutex_lock(&registry->lock);
	for (entry = registry->entries; entry; entry = entry->next)
		lingering += entry->ended_ns != 0;
	for (struct registry_entry **link = &registry->entries; (entry = *link);) {
		int64_t ended_ns = entry->ended_ns;

		if (ended_ns && (now_ns - ended_ns > LINGER_NS || lingering > MOST_LINGERING)) {
			*link = entry->next;
			free(entry);
			lingering--;
		} else {
			link = &entry->next;
		}
	}
	pthread_mutex_unlock(&registry->lock);
}

void registry_free(struct registry *registry)
{
	registry_expire(registry, INT64_MAX);
}

struct application *registry_snapshot(struct registry *registry, size_t *count)
{
	struct registry_entry *entry;
	size_t room;

	pthread_mutex_lock(&registry->lock);
	LL_COUNT(registry->entries, entry, room);

	struct application *copies = malloc((room + 1) * sizeof(*copies));

	*count = 0;
	for (entry = registry->entries; copies && entry; entry = entry->next) {
		pthread_mutex_lock(&entry->lock);
		copies[*count] = entry->application;
		pthread_mutex_unlock(&entry->lock);
		/* It may be claimed, and have had no observation yet. */
		*count += copies[*count].metrics.jvm.pid > 0;
	}
	pthread_mutex_unlock(&registry->lock);
	return copies;
}
