/* SPDX-License-Identifier: MIT */
/* What the exit_code program returns: 0 if it cannot tell, or else these bits. */
#pragma once

#define JGC_EXIT_WAIT_STATUS 0xffff
#define JGC_EXIT_KNOWN (1 << 16)
#define JGC_EXIT_OOM_VICTIM (1 << 17)
