// SPDX-License-Identifier: MIT
/*
 * Any bytes, as what JVMs say of themselves, give metrics that Prometheus can parse and no series
 * twice. As a request, they leave the server with no descriptor more.
 */
#include <arpa/inet.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "user/daemon/descriptors.h"
#include "user/daemon/http.h"
#include "user/daemon/registry.h"
#include "user/hotspot/collector_names.h"
#include "user/util/system.h"
#include "user/util/text.h"
#include "user/util/units.h"

#define JVMS 3
#define MOST_STEPS 100
#define MOST_SAMPLES 16384
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz_"

struct input {
	const uint8_t *at;
	const uint8_t *end;
};

struct run {
	struct registry_entry *entry;
	struct analysis analysis;
};

static struct registry registry;

static uint8_t next_byte(struct input *input)
{
	return input->at < input->end ? *input->at++ : 0;
}

static void next_text(struct input *input, char *to, size_t size)
{
	while (--size && (*to = (char)next_byte(input)))
		to++;
	*to = 0;
}

static void take(struct run *run, const struct observation *observation)
{
	analysis_take(&run->analysis, observation);
	registry_take(run->entry, observation, &run->analysis);
}

static void start(struct run *run, struct input *input)
{
	struct observation first = { OBSERVED_JVM };
	struct jvm_identity *jvm = &first.jvm;

	jvm_identity_init(jvm);
	jvm->pid = 1;
	jvm->jdk = next_byte(input) % 32;
	jvm->collector = next_byte(input) % COLLECTORS;
	jvm->origin = next_byte(input) % ORIGIN_LOG;
	jvm->unseen_events = next_byte(input);
	collector_names_of_beans(&jvm->beans, jvm->collector, NULL);
	next_text(input, jvm->main, sizeof(jvm->main));
	next_text(input, jvm->version, sizeof(jvm->version));
	next_text(input, jvm->place.unit, sizeof(jvm->place.unit));
	next_text(input, jvm->place.pod, sizeof(jvm->place.pod));
	run->entry = registry_claim(&registry, jvm);
	take(run, &first);
}

static void collect(struct run *run, struct input *input)
{
	struct observation observation = { OBSERVED_GC, 10 * SECOND * next_byte(input) };
	struct collection *gc = &observation.gc;

	collection_init(gc, next_byte(input) % GC_KINDS);
	gc->outcome = next_byte(input) % (OUTCOME_REFUSED + 1);
	gc->generation = next_byte(input) % GENERATIONS;
	gc->pause_ns = gc->duration_ns = plausible(1ULL << next_byte(input) % 64);
	next_text(input, gc->cause, sizeof(gc->cause));
	next_text(input, gc->phase, sizeof(gc->phase));
	take(run, &observation);
}

static void end(struct run *run, uint8_t choice)
{
	if (run->entry)
		take(run,
		     &(struct observation){ OBSERVED_END, .end = { choice % ENDINGS, choice } });
	run->entry = NULL;
}

/* Returns the end of name="value". */
static const char *skip_label(const char *at)
{
	at += strspn(at, NAME_CHARACTERS);
	if (!text_starts(at, "=\""))
		abort();
	for (at += 2; *at != '"'; at++)
		if ((unsigned char)*at < ' ' || (*at == '\\' && *++at != '"' && *at != '\\'))
			abort();
	return at + 1;
}

/* Cuts off the value, and leaves the series. */
static void check_sample(char *line)
{
	const char *at = line + strspn(line, NAME_CHARACTERS);
	char *rest;

	if (*at == '{') {
		do
			at = skip_label(at + 1);
		while (*at == ',');
		if (*at++ != '}')
			abort();
	}
	if (*at != ' ' || strtod(at, &rest) < 0 || rest == at || *rest)
		abort();
	line[at - line] = 0;
}

static int compare_series(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void check_text(char *text)
{
	static char *series[MOST_SAMPLES];
	size_t count = 0;

	for (char *line; count < MOST_SAMPLES && *(line = strsep(&text, "\n"));)
		if (*line != '#')
			check_sample(series[count++] = line);
	qsort(series, count, sizeof(*series), compare_series);
	for (size_t i = 1; i < count; i++)
		if (!strcmp(series[i - 1], series[i]))
			abort();
}

static bool write_metrics(void *context, FILE *out)
{
	size_t count;
	struct application *applications = registry_snapshot(&registry, &count);
	bool is_whole =
		metrics_write(out, applications, count, &(struct self_metrics){ 0 }, context);

	free(applications);
	return is_whole;
}

static void fuzz_metrics(struct input *input)
{
	static struct run runs[JVMS];
	char *text;
	size_t size;

	for (int step = 0; step < MOST_STEPS && input->at < input->end; step++) {
		uint8_t choice = next_byte(input);
		struct run *run = &runs[choice % JVMS];

		if (!run->entry)
			start(run, input);
		else if (choice < 224)
			collect(run, input);
		else
			end(run, choice);
	}

	FILE *out = open_memstream(&text, &size);

	write_metrics(&registry, out);
	fclose(out);
	check_text(text);
	free(text);
	for (int i = 0; i < JVMS; i++)
		end(&runs[i], 0);
	registry_free(&registry);
}

static void fuzz_request(struct input *input)
{
	static const char *const starts[] = { "", "GET /metrics", "HEAD /healthz HTTP/1.1\r\n" };
	static struct http http = { write_metrics };
	static struct event_base *base;
	const char *start = starts[next_byte(input) % COUNT(starts)];
	struct fault fault;

	if (!base && http_open(&http, base = event_base_new(), "127.0.0.1:0", &fault))
		abort();

	int64_t open_before = descriptors_open();
	int client = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr_in address = { AF_INET,
				       htons(parse_count(strchr(http.address, ':') + 1)),
				       { htonl(INADDR_LOOPBACK) } };

	/* A reset leaves no port waiting. */
	setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	if (connect(client, (struct sockaddr *)&address, sizeof(address)))
		abort();
	send(client, start, strlen(start), MSG_MORE);
	send(client, input->at, input->end - input->at, MSG_DONTWAIT);
	for (int i = 0; i < 8; i++)
		event_base_loop(base, EVLOOP_NONBLOCK);
	close(client);
	/* One that is never closed ends as a timeout of the fuzzer's. */
	do {
		http_tend(&http);
		event_base_loop(base, EVLOOP_NONBLOCK);
	} while (descriptors_open() > open_before);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, data + size };

	setlocale(LC_CTYPE, "C.UTF-8");
	signal(SIGPIPE, SIG_IGN);
	(next_byte(&input) & 1 ? fuzz_request : fuzz_metrics)(&input);
	return 0;
}
