/* SPDX-License-Identifier: MIT */
#pragma once

#include "user/collect/class_lookup.h"

#define class_histogram_find class_lookup
#define class_histogram_send(table, ...) class_histogram_send_scaled(table, NULL, __VA_ARGS__)
