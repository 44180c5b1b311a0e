/* SPDX-License-Identifier: MIT */
/*
 * The HTTP server's connections, on which libevent sets no limit. New ones evict the oldest,
 * so clients that send or read slowly cannot keep others out.
 */
#pragma once

#include <event2/bufferevent.h>

#include "model/number.h"

#define MOST_CLIENTS 256
#define MOST_UNSENT_BYTES (32 * MB)

/* Start it zeroed. */
struct clients {
	struct bufferevent *list[MOST_CLIENTS]; /* the oldest first */
	int count;
};

/* Disconnects the oldest until at most `most` are left, with MOST_UNSENT_BYTES between them. */
void clients_trim(struct clients *clients, int most);

/* There must be room for it. */
void clients_add(struct clients *clients, struct bufferevent *client);
