// SPDX-License-Identifier: MIT
#include "user/probe/probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

#include "probes.skel.h"
#include "user/base/system.h"
#include "user/probe/link.h"

#define DRAIN_INTERVAL_NS (50 * MILLISECOND)
#define LEAST_INTERVAL_NS (2 * MILLISECOND)
/* One drain hands out about a ring's worth at most, so that a storm cannot hold up the caller. */
#define EVENTS_PER_DRAIN ((int)(JGC_RING_BYTES / sizeof(struct jgc_event)))

struct probes {
	struct bpf_object *object;
	struct bpf_program *program;
	struct bpf_map *jvms;
	struct ring_buffer *ring;
	int timer;
	int64_t interval_ns;
	int64_t hurried_ns; /* when a short interval was last asked for */
	int fd;
	enum route route;
	__u32 last_slot; /* never reused, so a late event cannot reach another JVM */
	int budget;
	struct attachment *attachments;
};

struct attachment {
	struct probes *probes;
	struct listener listener;
	__u32 slot;
	int link;
	int perf_count;
	struct bpf_link *perf[JGC_SITES];
	struct attachment *next;
};

static int hand_out(void *context, void *data, size_t size)
{
	struct probes *probes = context;
	struct jgc_heap_event event;
	struct attachment *attachment;

	memcpy(&event, data, min64(size, sizeof(event)));
	LL_SEARCH_SCALAR(probes->attachments, attachment, slot, event.head.slot);
	if (attachment)
		attachment->listener.take(attachment->listener.context, &event.head);
	return --probes->budget > 0 ? 0 : -EAGAIN;
}

static int explain_load(int error, struct fault *fault)
{
	if (error == -EPERM || (error == -EACCES && geteuid()))
		return fail(
			fault, EPERM,
			"no privilege to load BPF programs: run as root (sudo), or with CAP_BPF "
			"and CAP_PERFMON");
	if (error == -ENOSYS)
		return fail(fault, ENOSYS,
			    "this kernel has no BPF: use one built with CONFIG_BPF_SYSCALL");
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_get_attach_cookie, NULL) != 1)
		return fail(fault, ENOSYS,
			    "this kernel is too old for BPF probes with cookies: use Linux 5.15 or "
			    "later");
	return fail(fault, -error,
		    "the kernel refused the BPF program: %s; JGCTOP_DEBUG=1 shows why",
		    strerror(-error));
}

static int load(struct probes *probes, int most_jvms)
{
	size_t size;
	const void *bytes = probes_bpf__elf_bytes(&size);

	probes->object = bpf_object__open_mem(bytes, size, NULL);
	if (!probes->object)
		return -errno;
	probes->program = bpf_object__find_program_by_name(probes->object, "on_probe");
	probes->jvms = bpf_object__find_map_by_name(probes->object, "jvms");
	bpf_map__set_max_entries(probes->jvms, most_jvms);
	if (probes->route == ROUTE_LINK)
		bpf_program__set_expected_attach_type(probes->program, LINK_ATTACH_TYPE);

	int error = bpf_object__load(probes->object);

	if (error)
		return error;
	int ring = bpf_object__find_map_fd_by_name(probes->object, "ring");

	probes->ring = ring_buffer__new(ring, hand_out, probes, NULL);
	probes->interval_ns = DRAIN_INTERVAL_NS;
	probes->timer = ticker_open(probes->interval_ns);
	if (!probes->ring || probes->timer < 0 || wait_also(&probes->fd, ring) ||
	    wait_also(&probes->fd, probes->timer))
		return -errno;
	return 0;
}

int probes_open(struct probes **opened, enum route route, int most_jvms, struct fault *fault)
{
	struct probes *probes = calloc(1, sizeof(*probes));

	*opened = NULL;
	if (!probes)
		return fail(fault, ENOMEM, "out of memory");
	probes->fd = probes->timer = -1;
	if (!getenv("JGCTOP_DEBUG"))
		libbpf_set_print(NULL);
	probes->route = route != ROUTE_PERF && link_is_usable() ? ROUTE_LINK : ROUTE_PERF;

	int error = load(probes, most_jvms);

	if (error)
		error = explain_load(error, fault);
	else if (route == ROUTE_LINK && probes->route != ROUTE_LINK)
		error = fail(fault, ENOSYS,
			     "this kernel is too old for uprobe_multi links: leave out --attach");
	if (error)
		probes_close(probes);
	else
		*opened = probes;
	return error;
}

void probes_close(struct probes *probes)
{
	if (!probes)
		return;
	close_fd(&probes->fd);
	close_fd(&probes->timer);
	ring_buffer__free(probes->ring);
	bpf_object__close(probes->object);
	free(probes);
}

const char *probes_route_name(const struct probes *probes)
{
	return probes->route == ROUTE_LINK ? "link" : "perf";
}

int probes_fd(const struct probes *probes)
{
	return probes->fd;
}

static void set_interval(struct probes *probes, int64_t interval_ns)
{
	probes->interval_ns = interval_ns;
	ticker_set(probes->timer, interval_ns);
}

void probes_drain_within(struct attachment *attachment, int64_t interval_ns)
{
	struct probes *probes = attachment->probes;

	interval_ns = max64(interval_ns, LEAST_INTERVAL_NS);
	if (interval_ns < probes->interval_ns)
		set_interval(probes, interval_ns);
	if (interval_ns < 2 * probes->interval_ns)
		probes->hurried_ns = clock_ns(CLOCK_MONOTONIC);
}

void probes_drain(struct probes *probes)
{
	ticker_clear(probes->timer);
	if (probes->interval_ns < DRAIN_INTERVAL_NS &&
	    clock_ns(CLOCK_MONOTONIC) > probes->hurried_ns + SECOND)
		set_interval(probes, DRAIN_INTERVAL_NS);
	probes->budget = EVENTS_PER_DRAIN;
	ring_buffer__consume(probes->ring);
}

static int plant(struct attachment *attachment, const struct jvm *jvm, const struct plan *plan)
{
	struct bpf_program *program = attachment->probes->program;
	struct fd_path path = fd_path(jvm->library.image.fd);
	__u64 cookies[JGC_SITES];

	for (int i = 0; i < plan->site_count; i++)
		cookies[i] = jgc_cookie(attachment->slot, i);
	if (attachment->probes->route == ROUTE_LINK) {
		attachment->link =
			link_create(bpf_program__fd(program), path.text, jvm->process.pid,
				    plan->offsets, cookies, plan->site_count);
		return attachment->link < 0 ? attachment->link : 0;
	}
	for (int i = 0; i < plan->site_count; i++) {
		struct bpf_uprobe_opts options = { .sz = sizeof(options),
						   .bpf_cookie = cookies[i] };

		attachment->perf[i] = bpf_program__attach_uprobe_opts(
			program, jvm->process.pid, path.text, plan->offsets[i], &options);
		if (!attachment->perf[i])
			return -errno;
		attachment->perf_count++;
	}
	return 0;
}

static void discard(struct attachment *attachment)
{
	close_fd(&attachment->link);
	while (attachment->perf_count)
		bpf_link__destroy(attachment->perf[--attachment->perf_count]);
	LL_DELETE(attachment->probes->attachments, attachment);
	free(attachment);
}

int probes_attach(struct probes *probes, const struct jvm *jvm, const struct plan *plan,
		  struct listener listener, struct attachment **attached, struct fault *fault)
{
	struct attachment *attachment = malloc(sizeof(*attachment));

	if (!attachment)
		return fail(fault, ENOMEM, "out of memory");
	*attachment = (struct attachment){
		.probes = probes,
		.listener = listener,
		.slot = ++probes->last_slot,
		.link = -1,
	};
	LL_PREPEND(probes->attachments, attachment);

	int error = plant(attachment, jvm, plan);

	/* Sites are planted one by one, and do nothing until their plan is in the map. */
	if (!error && process_ended(&jvm->process))
		error = -ESRCH;
	if (!error)
		error = bpf_map_update_elem(bpf_map__fd(probes->jvms), &attachment->slot,
					    &plan->kernel, BPF_NOEXIST);
	if (!error) {
		*attached = attachment;
		return 0;
	}
	discard(attachment);
	if (error == -EACCES || error == -EPERM)
		return fail(
			fault, EPERM,
			"no privilege to attach probes to JVM %d: run as root (sudo), or with %s",
			jvm->process.pid,
			probes->route == ROUTE_LINK ? "CAP_PERFMON" : "CAP_SYS_ADMIN");
	return fail(fault, -error, "cannot attach probes to JVM %d: %s", jvm->process.pid,
		    strerror(-error));
}

void probes_detach(struct attachment *attachment, struct jgc_event *last)
{
	struct probes *probes = attachment->probes;
	struct jgc_jvm state = { 0 };

	bpf_map_lookup_and_delete_elem(bpf_map__fd(probes->jvms), &attachment->slot, &state);
	probes_drain(probes);
	*last = (struct jgc_event){
		.time_ns = clock_ns(CLOCK_MONOTONIC),
		.lost = state.lost,
		.lost_ends = state.lost_ends,
	};
	discard(attachment);
}
