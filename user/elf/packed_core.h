/* SPDX-License-Identifier: MIT */
/* Core files that must be unpacked first, as systemd-coredump and apport store them. */
#pragma once

struct core_packing {
	const char *what;
	const char *command; /* that unpacks it, up to the file's name */
	const char *ending;  /* the rest of that command */
};

/* NULL if the file holds no packed core. */
const struct core_packing *packed_core_find(int fd);
