/* SPDX-License-Identifier: MIT */
/* --help, the manual page and shell completion, all from the commands' own tables. */
#pragma once

#include "user/cmd/command.h"

#define VERSION "0.1.0"

/* It ends with NULL. */
extern const struct command *const commands[];

void help_overview(FILE *out);
void help_command(FILE *out, const struct command *command);
void help_manual(FILE *out);
void help_completion(FILE *out);
