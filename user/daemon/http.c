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

#include "model/number.h"
#include "user/daemon/descriptors.h"
#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/units.h"

#define MOST_HEADER_BYTES (8 * KB)
#define TIMEOUT_S 10

/* libevent 2.1 would send a body in reply to HEAD too, and leaves out its length. */
static void reply(struct evhttp_request *request, int status, const char *type, const char *text,
		  size_t size)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
		evhttp_add_header(headers, "Content-Length", label_id((int64_t)size).text);
	else if (evbuffer_add(evhttp_request_get_output_buffer(request), text, size))
		status = HTTP_SERVUNAVAIL;
	evhttp_add_header(headers, "Content-Type", type);
	evhttp_send_reply(request, status, NULL, NULL);
}

static void reply_plainly(struct evhttp_request *request, int status, const char *text)
{
	reply(request, status, "text/plain", text, strlen(text));
}

static void on_metrics(struct evhttp_request *request, void *context)
{
	struct http *http = context;
	char *text = NULL;
	size_t size = 0;

	clients_trim(&http->clients, MOST_CLIENTS);

	FILE *out = open_memstream(&text, &size);
	bool is_whole = out && http->write_metrics(http->context, out) && !ferror(out);

	if (out && !fclose(out) && is_whole)
		reply(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text, size);
	else
		reply_plainly(request, HTTP_SERVUNAVAIL, "out of memory\n");
	free(text);
}

static void on_health(struct evhttp_request *request, void *context)
{
	(void)context;
	reply_plainly(request, HTTP_OK, "ok\n");
}

static void on_other(struct evhttp_request *request, void *context)
{
	(void)context;
	reply_plainly(request, HTTP_NOTFOUND, "not found: there are /metrics and /healthz\n");
}

static void resume(evutil_socket_t fd, short what, void *listener)
{
	(void)fd, (void)what;
	evconnlistener_enable(listener);
}

/* The connection stays in the backlog, and would wake the loop again at once. */
static void on_accept_error(struct evconnlistener *listener, void *server)
{
	(void)server;
	evconnlistener_disable(listener);
}

/* Holds a spare descriptor, and closes it while accept() would otherwise fail with EMFILE. */
static void keep_one_free(struct http *http)
{
	int listening = evconnlistener_get_fd(http->listener);

	if (http->spare_fd < 0)
		http->spare_fd = fcntl(listening, F_DUPFD_CLOEXEC, 0);

	int other = fcntl(listening, F_DUPFD_CLOEXEC, 0);

	close_fd(other < 0 ? &http->spare_fd : &other);
}

void http_tend(struct http *http)
{
	clients_trim(&http->clients, descriptors_for_clients(descriptors_limit()));
	keep_one_free(http);
	evconnlistener_enable(http->listener);
}

static struct bufferevent *on_client(struct event_base *base, void *context)
{
	struct http *http = context;
	struct bufferevent *client = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);

	clients_trim(&http->clients, descriptors_for_clients(descriptors_limit()) - 1);
	if (client) {
		bufferevent_setwatermark(client, EV_READ, 0, 2 * MOST_HEADER_BYTES);
		clients_add(&http->clients, client);
	}
	/* Accept one client per loop iteration, so that others are served or closed between. */
	evconnlistener_disable(http->listener);
	event_active(http->resume, 0, 0);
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

	http->spare_fd = -1;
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
	http->resume = http->listener ? event_new(base, -1, 0, resume, http->listener) : NULL;
	if (!http->resume || !evhttp_bind_listener(http->server, http->listener) ||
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
	evhttp_set_gencb(http->server, on_other, http);
	evconnlistener_set_error_cb(http->listener, on_accept_error);
	keep_one_free(http);
	return 0;
}

void http_close(struct http *http)
{
	clients_trim(&http->clients, 0);
	if (http->resume)
		event_free(http->resume);
	if (http->server)
		evhttp_free(http->server);
	close_fd(&http->spare_fd);
}
