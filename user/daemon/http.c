// SPDX-License-Identifier: MIT
#include "user/daemon/http.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/number.h"
#include "user/base/text.h"
#include "user/base/units.h"

#define MOST_HEADER_BYTES (8 * KB)
#define TIMEOUT_S 10
#define MOST_CLIENTS 256

static void reply(struct evhttp_request *request, const char *type, const char *text, size_t size)
{
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
	evbuffer_add(evhttp_request_get_output_buffer(request), text, size);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_metrics(struct evhttp_request *request, void *context)
{
	struct http *http = context;
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (out)
		http->write_metrics(http->context, out);
	if (out && !fclose(out))
		reply(request, "text/plain; version=0.0.4; charset=utf-8", text, size);
	else
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
	free(text);
}

static void on_health(struct evhttp_request *request, void *context)
{
	(void)context;
	reply(request, "text/plain", "ok\n", 3);
}

/* libevent sets no limit on connections. The lowest free descriptor tells how many there are. */
static void check_clients(struct http *http)
{
	int lowest = fcntl(evconnlistener_get_fd(http->listener), F_DUPFD_CLOEXEC, 0);

	if (lowest >= 0)
		close(lowest);
	(lowest < 0 || lowest > http->most_fd ? evconnlistener_disable
					      : evconnlistener_enable)(http->listener);
}

void http_allow(struct http *http, int needed_fds)
{
	http->most_fd = needed_fds + MOST_CLIENTS;
	check_clients(http);
}

static struct bufferevent *on_client(struct event_base *base, void *context)
{
	struct bufferevent *client = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

	if (client)
		bufferevent_setwatermark(client, EV_READ, 0, 2 * MOST_HEADER_BYTES);
	check_clients(context);
	return client;
}

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static bool parse_address(union address *address, const char *text)
{
	const char *colon = strrchr(text, ':');
	int64_t port = colon ? parse_count(colon + 1) : UNKNOWN;
	bool is_v6 = *text == '[';
	char host[64];

	memset(address, 0, sizeof(*address));
	if (!known(port) || port > UINT16_MAX)
		return false;
	text_copy(host, min64(colon - text + 1 - 2 * is_v6, sizeof(host)) ?: 1, text + is_v6);
	address->any.sa_family = is_v6 ? AF_INET6 : AF_INET;
	/* Both kinds have their port in the same place. */
	address->v4.sin_port = htons((uint16_t)port);
	if (is_v6)
		return inet_pton(AF_INET6, host, &address->v6.sin6_addr) == 1;
	return inet_pton(AF_INET,
			 !*host			     ? "0.0.0.0"
			 : strcmp(host, "localhost") ? host
						     : "127.0.0.1",
			 &address->v4.sin_addr) == 1;
}

int http_open(struct http *http, struct event_base *base, const char *address, struct fault *fault)
{
	union address bound;
	socklen_t size = sizeof(bound);

	if (!parse_address(&bound, address))
		return fail(fault, EUSAGE,
			    "--listen takes a numeric ADDR:PORT, such as 127.0.0.1:9477, not '%s'",
			    address);
	http->server = evhttp_new(base);
	http->listener = http->server ? evconnlistener_new_bind(base, NULL, NULL,
								LEV_OPT_CLOSE_ON_FREE |
									LEV_OPT_CLOSE_ON_EXEC |
									LEV_OPT_REUSEABLE,
								-1, &bound.any, (int)size)
				      : NULL;
	if (!http->listener || !evhttp_bind_listener(http->server, http->listener) ||
	    getsockname(evconnlistener_get_fd(http->listener), &bound.any, &size))
		return fail(fault, errno, "cannot listen on %s: %s; choose another with --listen",
			    address, strerror(errno));
	snprintf(http->address, sizeof(http->address), "%.*s:%d",
		 (int)(strrchr(address, ':') - address), address, ntohs(bound.v4.sin_port));
	evhttp_set_allowed_methods(http->server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http->server, MOST_HEADER_BYTES);
	evhttp_set_max_body_size(http->server, 0);
	evhttp_set_timeout(http->server, TIMEOUT_S);
	evhttp_set_bevcb(http->server, on_client, http);
	evhttp_set_cb(http->server, "/metrics", on_metrics, http);
	evhttp_set_cb(http->server, "/healthz", on_health, http);
	return 0;
}

void http_close(struct http *http)
{
	if (http->server)
		evhttp_free(http->server);
}
