/* SPDX-License-Identifier: MIT */
/* A recording's observations, from every part of it that is intact. */
#pragma once

#include "model/events/observation.h"
#include "user/util/fault.h"

struct reader;

/* Whether a file starts as a recording does. */
bool reader_recognizes(int fd);

/* The file stays the caller's. `name` is for messages. */
int reader_open(struct reader **opened, int fd, const char *name, struct sink sink,
		struct fault *fault);

/* Sends some more. Returns whether there may be more still. */
bool reader_pump(struct reader *reader);

/* Sends an end, if the recording's own has not come. */
void reader_close(struct reader *reader);

/* The first JVM in it. */
const struct observation *reader_jvm(const struct reader *reader);

/* A recorder holds a lock on its file. */
bool reader_is_being_written(int fd);
