/* SPDX-License-Identifier: MIT */
/* Starts a search from a heap's roots, the likeliest holders first. */
#pragma once

#include "user/tracer/field_search.h"

int search_roots_start(struct field_search *search);
