// SPDX-License-Identifier: MIT
#include "user/collect/vm_operations.h"

#include <ctype.h>
#include <stddef.h>

static const struct pause_operation operations[] = {
	{ "CMS_Initial_Mark", "Initial Mark", GC_PAUSE, false },
	{ "CMS_Final_Remark", "Remark", GC_PAUSE, false },
	{ "CGC_Operation", "Remark or Cleanup", GC_PAUSE, false },
	{ "ConcurrentGC", "Remark or Cleanup", GC_PAUSE, false },
	{ "G1Concurrent", "Remark or Cleanup", GC_PAUSE, false },
	{ "G1PauseRemark", "Remark", GC_PAUSE, false },
	{ "G1PauseCleanup", "Cleanup", GC_PAUSE, false },
	{ "ZOperation", "Mark or Relocate", GC_PAUSE, false },
	{ "ZMarkStart", "Mark Start", GC_PAUSE, false },
	{ "XMarkStart", "Mark Start", GC_PAUSE, false },
	{ "ZMarkEnd", "Mark End", GC_PAUSE, false },
	{ "XMarkEnd", "Mark End", GC_PAUSE, false },
	{ "ZRelocateStart", "Relocate Start", GC_PAUSE, false },
	{ "XRelocateStart", "Relocate Start", GC_PAUSE, false },
	{ "ShenandoahInitMark", "Init Mark", GC_PAUSE, false },
	{ "ShenandoahFinalMark", "Final Mark", GC_PAUSE, false },
	{ "ShenandoahFinalEvac", "Final Evac", GC_PAUSE, false },
	{ "ShenandoahFinalRoots", "Final Roots", GC_PAUSE, false },
	{ "ShenandoahInitUpdateRef", "Init Update Refs", GC_PAUSE, false },
	{ "ShenandoahFinalUpdateRef", "Final Update Refs", GC_PAUSE, false },
	{ "ShenandoahDegeneratedGC", "Degenerated GC", GC_PAUSE, true },
	{ "ShenandoahFullGC", "", GC_FULL, true },
};

/* An operation goes by its class, ShenandoahFullGC, or by its own words: Shenandoah Full GC. */
static bool is_named(const char *name, const char *prefix)
{
	for (; *prefix; name++)
		if (*name != ' ' && tolower((unsigned char)*name) != tolower(*prefix++))
			return false;
	return true;
}

const struct pause_operation *vm_operations_find(const char *name)
{
	for (size_t i = 0; i < COUNT(operations); i++)
		if (is_named(name, operations[i].prefix))
			return &operations[i];
	return NULL;
}
