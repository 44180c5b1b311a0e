/* SPDX-License-Identifier: MIT */
/* A folder that lasts as long as the test program. */
#pragma once

/* Valid until the next call. */
const char *scratch_path(const char *name);

/* Makes the folders on the way, too. */
void scratch_write(const char *name, const char *text);
