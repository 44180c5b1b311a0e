/* SPDX-License-Identifier: MIT */
/* Until user/collect has switched. */
#pragma once

#define slowpath_return processor_x86_64.frames->slow_path_return
