/* SPDX-License-Identifier: MIT */
/* /metrics and /healthz. */
#pragma once

#include <event2/event.h>
#include <stdio.h>

#include "user/base/fault.h"

struct http {
	void (*write_metrics)(void *context, FILE *out);
	void *context;
	char address[64]; /* as bound */
	struct evhttp *server;
	struct evconnlistener *listener;
	int most_fd;
};

/* Set the first two fields, and the rest to zero. `address` is ADDR:PORT, and port 0 is any. */
int http_open(struct http *http, struct event_base *base, const char *address, struct fault *fault);
void http_close(struct http *http);

/* Call now and then. Clients may only use the descriptors beyond those that the daemon needs. */
void http_allow(struct http *http, int needed_fds);
