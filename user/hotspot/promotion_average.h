/* SPDX-License-Identifier: MIT */
/* Until user/probe has switched. */
#pragma once

#define promotion_average_find_average(jvm) layout.average_at
