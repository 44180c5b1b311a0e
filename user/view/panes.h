/* SPDX-License-Identifier: MIT */
/* The lower part of top's screen for one JVM: its threads, its allocation or its promotion. */
#pragma once

#include "user/view/controls.h"
#include "user/view/explain.h"
#include "user/view/ledger.h"
#include "user/view/scene.h"

struct panes {
	struct list lists[PANES];
	struct thread_rows pools;
	struct ledger_rows shares;
	struct sentence sentence;
	struct ledger ledger;
};

void panes_init(struct panes *panes);
void panes_free(struct panes *panes);

/* Forgets what was allocated and promoted. */
void panes_reset(struct panes *panes);

void panes_draw(struct panes *panes, const struct controls *controls, const struct scene *scene,
		struct screen *screen);
