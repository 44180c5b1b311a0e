// SPDX-License-Identifier: MIT
#include "user/daemon/clients.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <string.h>

/* evhttp does not say when it frees a connection, but that clears its callbacks. */
static bool is_connected(struct bufferevent *client)
{
	bufferevent_event_cb on_event;

	bufferevent_getcb(client, NULL, NULL, &on_event, NULL);
	return on_event;
}

void clients_trim(struct clients *clients, int most)
{
	int64_t unsent = 0;
	int kept = 0;

	for (int i = clients->count - 1; i >= 0; i--) {
		struct bufferevent *client = clients->list[i];
		int64_t bytes = (int64_t)evbuffer_get_length(bufferevent_get_output(client));
		bool stays = kept < most && (!bytes || unsent < MOST_UNSENT_BYTES);

		if (stays && is_connected(client)) {
			clients->list[clients->count - ++kept] = client;
			unsent += bytes;
			continue;
		}
		/* evhttp closes a connection that has timed out. */
		bufferevent_trigger_event(client, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
		bufferevent_decref(client);
	}
	memmove(clients->list, clients->list + clients->count - kept,
		kept * sizeof(struct bufferevent *));
	clients->count = kept;
}

void clients_add(struct clients *clients, struct bufferevent *client)
{
	bufferevent_incref(client);
	clients->list[clients->count++] = client;
}
