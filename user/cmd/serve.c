// SPDX-License-Identifier: MIT
/* jgctop serve: the daemon. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <unistd.h>

#include "user/cmd/record.h"
#include "user/daemon/daemon.h"
#include "user/daemon/descriptors.h"
#include "user/daemon/http.h"
#include "user/probe/closer.h"
#include "user/probe/uprobe_multi.h"
#include "user/store/history.h"
#include "user/util/event_loop.h"
#include "user/util/privilege.h"
#include "user/util/system.h"

#define DEFAULT_ADDRESS "127.0.0.1:9477"
#define DEFAULT_BUDGET (256 * MB)
#define SCAN_INTERVAL_US 500000
#define RING_BYTES (128 * KB)
/* Counted from the signal. The kernel needs the rest of two seconds to end the process. */
#define WATCHERS_TIMEOUT_NS (1500 * MILLISECOND)
#define CLOSER_TIMEOUT_NS (500 * MILLISECOND)
#define DRY_RUN_TIMEOUT_NS (10 * SECOND)

struct serve_options {
	struct record_options record;
	const char *matches[MOST_REPEATS + 1];
	const char *excludes[MOST_REPEATS + 1];
	int64_t min_age_ns;
	const char *listen;
	bool micrometer;
	bool dry_run;
};

#define AT(member) offsetof(struct serve_options, member)

struct server {
	struct daemon daemon;
	struct http http;
	struct event_base *base;
	struct process self;
	bool micrometer;
	int64_t scan_errors;
	bool cannot_scan;
};

static bool write_metrics(void *context, FILE *out)
{
	struct server *server = context;
	struct daemon *daemon = &server->daemon;
	struct process_status status;
	size_t count;
	struct application *applications = registry_snapshot(&daemon->registry, &count);

	process_status(&server->self, &status);

	struct self_metrics own = {
		.now_ns = clock_ns(CLOCK_REALTIME),
		.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) + daemon->look_budget.children_cpu_ns,
		.resident = status.resident,
		.watched = daemon->watched,
		.waiting = daemon->waiting + daemon->blocked,
		.unwatched = daemon->unwatched,
		.watch_errors = daemon->watch_errors,
		.scan_errors = server->scan_errors,
		.recording_errors = daemon->recording_errors,
		.lost_log_lines = daemon->log.lost_lines,
	};
	bool is_whole =
		applications && metrics_write(out, applications, count, &own, server->micrometer);

	free(applications);
	daemon->has_freed_memory = true;
	return is_whole;
}

static void scan(evutil_socket_t fd, short what, void *context)
{
	struct server *server = context;
	struct daemon *daemon = &server->daemon;
	struct fault fault;

	(void)fd, (void)what;
	http_tend(&server->http);
	daemon->clients = server->http.clients.count;

	int error = daemon_scan(daemon, &fault);

	if (error && !server->cannot_scan)
		daemon_log(&daemon->log, TONE_WARNING,
			   "not finding new JVMs: %s; it will be tried again", fault.text);
	server->cannot_scan = error;
	server->scan_errors += server->cannot_scan;
}

static void stop(evutil_socket_t fd, short what, void *base)
{
	(void)fd, (void)what;
	event_base_loopbreak(base);
}

static int open_folders(struct daemon *daemon, const char *path, struct fault *fault)
{
	struct recorder_options *plan = &daemon->plan;

	plan->dumps.folder = output_file_folder(AT_FDCWD, path, fault);
	plan->folder = plan->dumps.folder < 0
			       ? plan->dumps.folder
			       : output_file_folder(plan->dumps.folder, HISTORY_FOLDER, fault);
	if (plan->folder < 0)
		return plan->folder;
	if (flock(plan->folder, LOCK_EX | LOCK_NB))
		return fail(fault, EBUSY, "another jgctop serves from %s: choose another --dir",
			    path);
	plan->dumps.max_bytes = history_dumps_share(daemon->budget);
	output_file_remove_drafts(plan->folder);
	history_prune(plan->folder, daemon->budget);
	return 0;
}

static int drop_privilege(const struct source_request *request, struct fault *fault)
{
	uint64_t kept = CAPABILITIES_TO_READ;

	if (request->source_kind != SOURCE_COUNTERS)
		kept |= CAPABILITY(BPF) | CAPABILITY(PERFMON);
	if (request->source_kind != SOURCE_COUNTERS &&
	    (request->attach_method == ATTACH_PERF || !uprobe_multi_is_usable()))
		kept |= CAPABILITY(SYS_ADMIN);
	return privilege_keep_only(kept)
		       ? fail(fault, errno, "cannot drop capabilities: %s", strerror(errno))
		       : 0;
}

/* evhttp needs libevent, so this thread waits there, on the signals of an event_loop. */
static int serve(struct server *server, const struct serve_options *options, struct fault *fault)
{
	struct daemon *daemon = &server->daemon;
	const char *dir = options->record.common.dir ?: DEFAULT_FOLDER;
	int64_t duration_ns = options->record.common.duration_ns;
	struct event_loop loop;
	int no_signals = event_loop_open(&loop, false, fault);
	struct event *ending = event_new(server->base, loop.stop_fd, EV_READ, stop, server->base);
	struct event *scanning = event_new(server->base, -1, EV_PERSIST, scan, server);
	int error =
		http_open(&server->http, server->base, options->listen ?: DEFAULT_ADDRESS, fault)
			?: no_signals;

	if (!error && (daemon->stop < 0 || !ending || !scanning))
		error = fail(fault, errno, "cannot wait for events: %s", strerror(errno));
	if (!error)
		error = open_folders(daemon, dir, fault) ?: drop_privilege(&daemon->request, fault);
	if (!error) {
		daemon->own_descriptors = descriptors_open();
		daemon_log(&daemon->log, TONE_PLAIN, "serving http://%s/metrics, recording in %s",
			   server->http.address, dir);
		event_add(ending, known(duration_ns)
					  ? &(struct timeval){ duration_ns / SECOND,
							       duration_ns % SECOND / MICROSECOND }
					  : NULL);
		event_add(scanning, &(struct timeval){ 0, SCAN_INTERVAL_US });
		/* The first scan is at once. With EV_TIMEOUT, libevent would delay the second. */
		event_active(scanning, EV_READ, 0);
		event_base_dispatch(server->base);
	}
	event_free(scanning);
	event_free(ending);
	http_close(&server->http);
	event_loop_close(&loop);
	return error;
}

/* Returns whether every watcher has ended. */
static bool finish(struct daemon *daemon)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	bool has_ended = daemon_finish(
		daemon, now_ns + (daemon->dry_run ? DRY_RUN_TIMEOUT_NS : WATCHERS_TIMEOUT_NS));

	/* The next daemon may start before the closer's child has closed its copy. */
	flock(daemon->plan.folder, LOCK_UN);
	if (!daemon->dry_run)
		closer_finish(now_ns + CLOSER_TIMEOUT_NS, !has_ended);
	return has_ended;
}

static int run(void *parsed, struct fault *fault)
{
	struct serve_options *options = parsed;
	const struct common_options *common = parsed;
	int64_t max_bytes = options->record.plan.max_bytes;
	/* A watcher that is blocked on its JVM may outlive this function. */
	static struct server server;
	struct daemon *daemon = &server.daemon;

	if (common->source.operand_count || common->source.launch)
		return fail(fault, EUSAGE, "serve takes no pid: choose JVMs with --match");
	if (max_bytes && max_bytes < LEAST_BUDGET)
		return fail(fault, EUSAGE, "--max-size must be at least %s", BYTES(LEAST_BUDGET));
	record_apply_defaults(&options->record);
	server = (struct server){
		.daemon = {
			.selection = { options->matches, options->excludes, options->min_age_ns },
			.request = common->source,
			.plan = options->record.plan,
			.budget = max_bytes ?: DEFAULT_BUDGET,
			.log = { { .out = common->out, .columns = LINE_BYTES / 2 }, options->dry_run },
			.dry_run = options->dry_run,
			.stop = eventfd(0, EFD_CLOEXEC),
		},
		.http = { write_metrics, &server },
		.self = { .pidfd = -1, .directory = -1 },
		.base = event_base_new(),
		.micrometer = options->micrometer,
	};
	daemon->request.drain_ns = SECOND;
	daemon->request.ring_bytes = RING_BYTES;
	daemon->request.poll_ns = 50 * MILLISECOND;
	look_budget_init(&daemon->look_budget, daemon->request.lookahead, true,
			 clock_ns(CLOCK_MONOTONIC));
	daemon->request.look_budget = &daemon->look_budget;
	/* An arena for each thread would keep what each has ever used. */
	mallopt(M_ARENA_MAX, 1);
	/* In a block from mmap(), only the pages that are touched are resident. */
	mallopt(M_MMAP_THRESHOLD, 16 * KB);
	mallopt(M_TOP_PAD, 0);
	allow_many_fds();
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);

	int error = server.base ? process_open(&server.self, getpid(), fault)
				: fail(fault, ENOMEM, "out of memory");

	if (!error)
		error = daemon->dry_run ? daemon_scan(daemon, fault)
					: serve(&server, options, fault);
	if (!finish(daemon))
		_exit(0);
	/* Lines that could not be written were counted. */
	if (!daemon->dry_run)
		clearerr(common->out);
	process_close(&server.self);
	if (server.base)
		event_base_free(server.base);
	return error;
}

const struct command serve_command = {
	.name = "serve",
	.purpose = "watch every JVM on the host: metrics, and a flight recorder for each",
	.operands = "",
	.details = "It listens on " DEFAULT_ADDRESS ", and keeps at most 256M under " DEFAULT_FOLDER
		   ".\n\n"
		   "Examples:\n"
		   "  sudo jgctop serve --dry-run --match shop.jar --min-age 30s\n"
		   "  sudo jgctop serve --listen :9477 --max-size 1G\n",
	OPTION_TABLE(struct serve_options,
		     OPTION("listen", ARG_TEXT, AT(listen), "ADDR:PORT", "serve the metrics here"),
		     OPTION("micrometer", ARG_NONE, AT(micrometer), NULL,
			    "use Micrometer's jvm_ names where it has the metric"),
		     OPTION("match", ARG_TEXTS, AT(matches), "TEXT",
			    "only JVMs with this in their command line; repeatable"),
		     OPTION("exclude", ARG_TEXTS, AT(excludes), "TEXT",
			    "skip JVMs with this there; repeatable"),
		     OPTION("min-age", ARG_SECONDS_OR_ZERO, AT(min_age_ns), "TIME",
			    "do not attach to a JVM before this uptime"),
		     OPTION("dry-run", ARG_NONE, AT(dry_run), NULL,
			    "list the JVMs that would be watched, and exit"),
		     OPTIONS_RETENTION, OPTION_DIR, OPTION_INTERVAL, OPTION_DURATION,
		     OPTION_LOOKAHEAD, OPTION_SOURCE, OPTION_ATTACH),
	.run = run,
};
