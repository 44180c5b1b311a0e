/* SPDX-License-Identifier: MIT */
/* Keeps SIGTERM working while a command is blocked on output that nobody reads. */
#pragma once

/* Call it once SIGTERM is blocked. If standard output is a pipe, starts a thread that ends the
 * process when a SIGTERM has stayed pending for some seconds and the pipe is still full. */
void watchdog_start(void);
