/* SPDX-License-Identifier: MIT */
/* Finding out how a JVM is set up, and which way in there is, without attaching to it. */
#pragma once

#include "model/dossier.h"
#include "user/jvm/jvm.h"

/* free() its settings. Unless `reveal`, whatever may hold a secret is masked. */
int inspect(struct dossier *dossier, pid_t pid, bool reveal, struct fault *fault);
