// SPDX-License-Identifier: MIT
/* The daemon's budgets, retries, log and HTTP server. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "user/daemon/descriptors.h"
#include "user/daemon/http.h"
#include "user/daemon/watcher.h"
#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/units.h"

TEST(a_jvm_needs_as_many_descriptors_as_the_others_hold)
{
	struct descriptors now = { .limit = 104, .open = 10 + 2 * 26, .own = 10, .jvms = 2 };

	assert_true(descriptors_suffice(&now, 1));
	assert_false(descriptors_suffice(&now, 2));
	now.open += 2;
	assert_false(descriptors_suffice(&now, 1));
	assert_true(descriptors_suffice(&now, 0));
	/* Clients have their share in the reserve already. */
	now.clients = 2;
	assert_true(descriptors_suffice(&now, 1));
	now = (struct descriptors){ .limit = 16, .open = 10, .own = 10 };
	assert_false(descriptors_suffice(&now, 1));
}

TEST(open_descriptors_are_counted)
{
	int64_t before = descriptors_open();
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(descriptors_open(), before + 2);
	close(ends[0]);
	close(ends[1]);
	assert_int_equal(descriptors_open(), before);
}

TEST(retries_slow_down_but_never_stop)
{
	struct retry retry = { 0 };

	for (int i = 0; i < 100; i++) {
		assert_int_equal(retry_fail(&retry, -EPERM, 0), !i);
		assert_int_equal(retry.due_ns, i < 6 ? SECOND << i : 60 * SECOND);
	}
	assert_true(retry_fail(&retry, -EMFILE, SECOND));
	assert_int_equal(retry.due_ns, 5 * SECOND);
}

TEST(a_jvm_that_fails_often_is_logged_and_counted_once)
{
	static struct daemon daemon;
	struct watcher watcher = { &daemon, 42 };
	struct fault fault = { "no room" };
	char *text;
	size_t size;

	daemon.log = (struct daemon_log){ { open_memstream(&text, &size) }, .must_wait = true };
	for (int i = 0; i < 3; i++)
		watcher_fail(&watcher, -EMFILE, &fault);
	fclose(daemon.log.page.out);
	assert_string_equal(text, "not watching pid 42: no room; it will be tried again\n");
	assert_true(daemon.unwatched == 1 && daemon.waiting == 1 && daemon.watch_errors == 3);
	watcher_stop_waiting(&watcher);
	watcher_stop_waiting(&watcher);
	assert_true(daemon.unwatched == 1 && daemon.waiting == 0);
	free(text);
}

TEST(a_try_that_is_blocked_is_counted_once)
{
	static struct daemon daemon;
	struct watcher watcher = { &daemon, 42, .try_began_ns = SECOND };

	daemon.log.page.out = fopen("/dev/null", "w");
	assert_false(watcher_is_blocked(&watcher, BLOCKED_NS));
	assert_true(watcher_is_blocked(&watcher, BLOCKED_NS + SECOND));
	assert_true(watcher_is_blocked(&watcher, 2 * BLOCKED_NS));
	assert_int_equal(daemon.watch_errors, 1);
	watcher.try_began_ns = 0;
	assert_false(watcher_is_blocked(&watcher, 2 * BLOCKED_NS));
	fclose(daemon.log.page.out);
}

TEST(a_thread_that_hangs_with_the_attach_lock_only_delays_the_next)
{
	struct attach_lock lock = { 0 };
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t hung = attach_lock_enter(&lock);
	int64_t next = attach_lock_enter(&lock);

	assert_true(hung && next && clock_ns(CLOCK_MONOTONIC) >= began_ns + ATTACH_LOCK_TIMEOUT_NS);
	attach_lock_leave(&lock, hung);
	assert_true(lock.busy_until_ns);
	attach_lock_leave(&lock, next);
	assert_false(lock.busy_until_ns);
	attach_lock_close(&lock);
	assert_int_equal(attach_lock_enter(&lock), 0);
}

TEST(a_log_that_nobody_reads_loses_lines_and_counts_them)
{
	static char text[MB];
	int ends[2];
	int lines = 0;

	assert_int_equal(pipe(ends), 0);

	struct daemon_log log = { { fdopen(ends[1], "w") } };

	for (int i = 0; i < 10000; i++)
		daemon_log(&log, TONE_PLAIN, "%60d", i);
	fclose(log.page.out);
	assert_true(read(ends[0], text, sizeof(text) - 1) > 0);
	for (const char *at = text; (at = strchr(at, '\n')); at++)
		lines++;
	assert_true(log.lost_lines > 0);
	assert_int_equal(lines + log.lost_lines, 10000);
	close(ends[0]);
}

static struct event_base *base;
static struct http http;
static int body_bytes;

static bool write_body(void *context, FILE *out)
{
	(void)context;
	fprintf(out, "%*s", body_bytes, "");
	return body_bytes;
}

static void open_server(int metrics_bytes)
{
	struct fault fault;

	base = event_base_new();
	http = (struct http){ write_body };
	body_bytes = metrics_bytes;
	assert_int_equal(http_open(&http, base, "127.0.0.1:0", &fault), 0);
}

static void close_server(void)
{
	http_close(&http);
	event_base_free(base);
}

static int send_request(int client, const char *request)
{
	struct sockaddr_in address = { AF_INET,
				       htons(parse_count(strchr(http.address, ':') + 1)),
				       { htonl(INADDR_LOOPBACK) } };

	assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(write_all(client, request, strlen(request)), 0);
	for (int i = 0; i < 4; i++)
		event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	return client;
}

static int new_client(void)
{
	return socket(AF_INET, SOCK_STREAM, 0);
}

/* Up to the server's end of the connection. */
static const char *read_reply(int client)
{
	static char reply[4096];
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + 5 * SECOND;
	size_t size = 0;

	for (ssize_t length = -1; length; size += max64(length, 0)) {
		assert_true(clock_ns(CLOCK_MONOTONIC) < deadline_ns);
		event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
		length = recv(client, reply + size, sizeof(reply) - 1 - size, MSG_DONTWAIT);
	}
	reply[size] = 0;
	close(client);
	return reply;
}

static const char *ask(const char *method_and_path)
{
	char request[128];

	snprintf(request, sizeof(request), "%s HTTP/1.1\r\nConnection: close\r\n\r\n",
		 method_and_path);
	return read_reply(send_request(new_client(), request));
}

TEST(head_has_the_length_of_get_and_no_body)
{
	open_server(100);
	assert_true(text_ends(ask("GET /healthz"), "\r\n\r\nok\n"));
	assert_true(text_ends(ask("HEAD /healthz"), "\r\n\r\n"));
	assert_true(text_ends(ask("HEAD /metrics"), "\r\n\r\n"));
	assert_true(text_ends(ask("HEAD /other"), "\r\n\r\n"));
	assert_int_equal(text_number(ask("HEAD /healthz"), "Content-Length:"), 3);
	assert_int_equal(text_number(ask("HEAD /metrics"), "Content-Length:"), 100);
	assert_true(text_starts(ask("GET /other"), "HTTP/1.1 404"));
	assert_true(text_starts(ask("POST /metrics"), "HTTP/1.1 501"));
	body_bytes = 0;
	assert_true(text_starts(ask("GET /metrics"), "HTTP/1.1 503"));
	close_server();
}

TEST(idle_clients_make_way_for_new_ones)
{
	int64_t open_before = descriptors_open();
	int idle[MOST_CLIENTS + 50];

	open_server(100);
	for (size_t i = 0; i < COUNT(idle); i++)
		idle[i] = send_request(new_client(), "GET /metrics HTTP/1.1\r\nSlow: ");
	assert_true(text_starts(ask("GET /healthz"), "HTTP/1.1 200"));
	assert_int_equal(http.clients.count, descriptors_for_clients(descriptors_limit()));
	assert_string_equal(read_reply(idle[0]), "");
	for (size_t i = 1; i < COUNT(idle); i++)
		close(idle[i]);
	close_server();
	assert_int_equal(descriptors_open(), open_before);
}

TEST(replies_that_nobody_reads_do_not_pile_up)
{
	int idle[8];

	open_server(MOST_UNSENT_BYTES / 2);
	for (size_t i = 0; i < COUNT(idle); i++)
		idle[i] = send_request(new_client(), "GET /metrics HTTP/1.1\r\n\r\n");
	assert_in_range(http.clients.count, 2, 5);
	for (size_t i = 0; i < COUNT(idle); i++)
		close(idle[i]);
	close_server();
}

TEST(a_client_is_served_when_no_descriptor_is_free)
{
	struct rlimit limit;
	int client = new_client();

	open_server(100);

	int lowest_free = dup(client);

	close(lowest_free);
	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ lowest_free, limit.rlim_max });
	send_request(client, "GET /healthz HTTP/1.0\r\n\r\n");
	assert_int_equal(http.clients.count, 0);
	http_tend(&http);
	assert_true(text_ends(read_reply(client), "ok\n"));
	setrlimit(RLIMIT_NOFILE, &limit);
	close_server();
}
