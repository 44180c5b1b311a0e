/* SPDX-License-Identifier: MIT */
/* How a probed process ended, from the kernel's own record, even after its parent has reaped it. */
#pragma once

#include "user/linux/exit_status.h"

/* Around any reads. The program is loaded when it is first needed, and kept while it is held. */
void exit_probe_hold(void);
void exit_probe_release(void);

/*
 * `link` is one of the process's uprobe links. The first call reads the kernel's BTF, which takes
 * tens of milliseconds. Without BTF the status is UNKNOWN.
 */
struct exit_code exit_probe_read(int link);
