/* SPDX-License-Identifier: MIT */
/* The heap flags of a JVM's command line, and the machine that it runs on. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"

/* Numbers and switches are UNKNOWN until a flag sets them. */
struct settings {
	int64_t jdk;
	int64_t cpus;
	int64_t memory;
	int64_t allocation_rate; /* of a scenario, in bytes a second */
	int64_t use_serial;
	int64_t use_parnew;
	int64_t use_cms;
	int64_t use_parallel;
	int64_t use_g1;
	int64_t max_heap;
	int64_t initial_heap;
	int64_t young; /* -Xmn */
	int64_t initial_young;
	int64_t max_young;
	int64_t new_ratio;
	int64_t survivor_ratio;
	int64_t target_survivor_percent;
	int64_t max_threshold;
	int64_t initial_threshold;
	int64_t always_tenure;
	int64_t never_tenure;
	int64_t pretenure;
	int64_t use_tlab;
	int64_t adaptive;
	int64_t gc_threads;
	int64_t dead_percent; /* MarkSweepDeadRatio */
	int64_t cms_percent;
	int64_t cms_occupancy_only;
	int64_t g1_percent;
	int64_t g1_adaptive_percent;
	int64_t region;
	int64_t pause_goal_ms;
	int64_t gc_time_ratio;
	int64_t g1_reserve_percent;
	int64_t g1_new_percent;
	int64_t g1_max_new_percent;
	int64_t g1_waste_percent;
	int64_t g1_live_percent;
	int64_t g1_mixed_count;
	int64_t g1_preventive;
};

#define SETTING(member) offsetof(struct settings, member)

static inline int64_t *settings_at(struct settings *settings, size_t offset)
{
	return (int64_t *)((char *)settings + offset);
}

void settings_init(struct settings *settings);

struct settings settings_overlay(struct settings settings, struct settings changes);

/* Takes one flag as java would. Returns NULL, or what was expected in its place. */
const char *settings_take(struct settings *settings, const char *flag);

/* Takes a running JVM's flag, unless the JVM chose its value itself. */
void settings_take_chosen(struct settings *settings, const struct setting *flag);

/* Of the setting that a flag names, or UNKNOWN. */
int64_t settings_offset_of(const char *flag);

/* Logging, system properties and the like, which a command line has beside its heap flags. */
bool settings_is_unrelated(const char *flag);

/* The flags that set what is known of `settings`, as java takes them. */
void settings_print(char *text, size_t size, struct settings settings);

/* 64, 528K, 1.5m, 2GB, in either case; or UNKNOWN. */
int64_t settings_parse_size(const char *text);
