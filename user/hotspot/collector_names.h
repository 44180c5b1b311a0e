/* SPDX-License-Identifier: MIT */
/*
 * The names by which each collector is recognised: its flag, its memory pools and their managers.
 */
#pragma once

#include "model/events/observation.h"
#include "user/hotspot/flags.h"
#include "user/hotspot/gc_layout.h"
#include "user/hotspot/perfdata.h"

struct manager_name {
	const char *name;
	enum jgc_role role;
	const char *jdk8_class; /* JDK 8 keeps the name behind a virtual call */
};

struct collector_names {
	enum collector collector;
	const char *flag;
	bool (*applies)(const struct flags *flags, int64_t jdk); /* tells variants apart */
	const char *pools[JGC_POOLS];
	struct manager_name managers[JGC_MANAGERS];
	const char *weight_flag; /* of its promotion average; NULL: AdaptiveSizePolicyWeight */
};

const struct collector_names *collector_names_identify(const struct flags *flags, int64_t jdk);

/* `names` may be NULL, which stands for the collector's commonest form. */
void collector_names_of_beans(struct bean_names *beans, enum collector collector,
			      const struct collector_names *names);

enum collector collector_names_from_perfdata(const struct perfdata *perfdata);

/* The cause of a generational ZGC cycle from its GCCause code, since no counter names it. */
const char *collector_names_z_cause(int64_t jdk, uint64_t code);
