/* SPDX-License-Identifier: MIT */
/* A recording as a source. */
#pragma once

#include "user/source/source.h"

bool recorded_is(const char *path);
source_opener recorded_open;
