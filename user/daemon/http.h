/* SPDX-License-Identifier: MIT */
/* /metrics and /healthz. */
#pragma once

#include <event2/event.h>
#include <stdio.h>

#include "user/daemon/clients.h"
#include "user/util/fault.h"

struct http {
	bool (*write_metrics)(void *context, FILE *out); /* false: out of memory */
	void *context;
	char address[64]; /* as bound */
	struct evhttp *server;
	struct evconnlistener *listener;
	struct event *resume; /* accepting */
	struct clients clients;
	int spare_fd; /* is given up when the process has no other for a client */
};

/* Set the first two fields, and the rest to zero. `address` is ADDR:PORT, and port 0 is any. */
int http_open(struct http *http, struct event_base *base, const char *address, struct fault *fault);
void http_close(struct http *http);

/* Call now and then: it frees what closed connections hold, and accepts again after an error. */
void http_tend(struct http *http);
