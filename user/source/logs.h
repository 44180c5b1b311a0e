/* SPDX-License-Identifier: MIT */
/* GC logs as a source: a file, the files or folder of a rotated set, or standard input. */
#pragma once

#include "user/source/source.h"

source_opener logs_open;
