/* SPDX-License-Identifier: MIT */
/* The references in one physical frame. */
#pragma once

#include "user/tracer/root_scan.h"

/*
 * Reports those of the frame at `index`, whose map may be NULL. With `is_running`, the innermost
 * frame also gets the registers and what lies below it. The last frame reaches to the copy's end.
 */
void frame_roots_scan(struct root_scan *scan, const struct physical_frames *frames, size_t index,
		      const struct frame_map *map, bool is_running);

/* What running code keeps alive: its methods' mirrors, and its nmethod's constants. */
void frame_roots_scan_mirrors(struct root_scan *scan, const struct frame_map *map);
void frame_roots_scan_constants(struct root_scan *scan, const struct blob *blob);
