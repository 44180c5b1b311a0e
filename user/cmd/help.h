/* SPDX-License-Identifier: MIT */
/* --help, the manual page and shell completion, all from the commands' own tables. */
#pragma once

#include "user/cmd/command.h"

#define VERSION "0.1.0"

/* NULL if there is none. */
const struct command *command_named(const char *name);

/* A command's name, "man" or "bash". Any other topic gives the list of commands. */
void help_topic(FILE *out, const char *topic);
