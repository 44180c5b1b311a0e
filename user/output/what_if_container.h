/* SPDX-License-Identifier: MIT */
/* A what-if in a container's terms. */
#pragma once

#include "user/output/what_if_row.h"

/* Fills in the row's limit, shares and note. `flags` are the ones that it stands for. */
void what_if_container(struct what_if_row *row, const struct what_if_basis *basis,
		       struct settings flags);
