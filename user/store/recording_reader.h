/* SPDX-License-Identifier: MIT */
/* Reads a recording's observations, from every part of it that is intact. */
#pragma once

#include "model/events/observation.h"
#include "user/util/fault.h"

struct recording_reader;

/* Whether a file starts as a recording does. */
bool recording_reader_recognizes(int fd);

/* The file stays the caller's. `name` is for messages. */
int recording_reader_open(struct recording_reader **opened, int fd, const char *name,
			  struct sink sink, struct fault *fault);

/* Sends some more. Returns whether there may be more still. */
bool recording_reader_pump(struct recording_reader *reader);

/* Sends an end, if the recording's own has not come. */
void recording_reader_close(struct recording_reader *reader);

/* The first JVM in it. */
const struct observation *recording_reader_jvm(const struct recording_reader *reader);

/* A recorder holds a lock on its file. */
bool recording_reader_is_being_written(int fd);
