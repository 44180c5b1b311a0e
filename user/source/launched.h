/* SPDX-License-Identifier: MIT */
/* A JVM that jgctop starts, and so sees from its first collection, as a source. */
#pragma once

#include "user/source/source.h"

int launched_open(struct source **source, const struct source_request *request, struct sink sink,
		  struct fault *fault);
