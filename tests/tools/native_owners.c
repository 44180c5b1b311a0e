// SPDX-License-Identifier: MIT
/*
 * native_owners PID: answers each line of its input, which is `whole`, `cheap`, `nmt` or `holders`,
 * with rows of tab-separated values, and then `done` and the nanoseconds that it took.
 */
#include <inttypes.h>
#include <stdio.h>

#include "model/text.h"
#include "user/collect/owner_counts.h"
#include "user/collect/owner_search.h"
#include "user/native/nmt.h"
#include "user/util/system.h"

#define NUMBER "\t%" PRId64

static const char *const kinds[OWNER_KINDS] = { "direct", "mapped", "netty", "inflater",
						"deflater" };

static void print_counts(struct owner_counts *counts, bool is_whole)
{
	struct native_owners owners;

	(is_whole ? owner_counts_read_whole : owner_counts_read)(counts, &owners);
	printf("direct" NUMBER NUMBER NUMBER "\n", owners.direct.bytes, owners.direct.count,
	       owners.direct.limit);
	printf("netty" NUMBER NUMBER NUMBER NUMBER "\n", owners.netty.copies, owners.netty.bytes,
	       owners.netty.limited_bytes, owners.netty.limit);
}

static void print_nmt(const struct jvm *jvm)
{
	static const char *const states[] = { "unread", "off", "hidden", "read" };
	struct nmt_summary nmt;

	nmt_read(jvm, &nmt);
	printf("state\t%s\n", states[nmt.state]);
	for (const struct nmt_category *at = nmt.categories; at < nmt.categories + nmt.count; at++)
		printf("%s" NUMBER NUMBER NUMBER "\n", at->name, at->malloc, at->mmap_reserved,
		       at->mmap_committed);
}

static int print_holders(const struct jvm *jvm, struct fault *fault)
{
	struct native_holders found;
	char step[PATH_BYTES];
	int error = owner_search_run(&found, jvm, &(struct workspace_request){ 0 }, fault);

	if (error)
		return error;
	printf("quality\t%s\n", heap_quality_names[found.reading.quality]);
	for (int i = 0; i < OWNER_KINDS; i++)
		printf("%s" NUMBER NUMBER NUMBER NUMBER "\n", kinds[i],
		       found.totals[i].held.objects, found.totals[i].held.bytes,
		       found.totals[i].waiting.objects, found.totals[i].waiting.bytes);
	for (const struct native_holder *at = found.holders; at < found.holders + found.count;
	     at++) {
		printf("holder\t%s" NUMBER NUMBER, kinds[at->kind], at->owned.objects,
		       at->owned.bytes);
		for (const char *rest = at->path; *rest; printf("\t%s", step))
			rest = path_step(step, rest);
		putchar('\n');
	}
	return 0;
}

static int answer(const struct jvm *jvm, struct fault *fault)
{
	struct owner_counts *counts = owner_counts_open(jvm);
	int error = counts ? 0 : fail(fault, ENOMEM, "out of memory");
	char line[16];

	while (!error && fgets(line, sizeof(line), stdin)) {
		int64_t start_ns = clock_ns(CLOCK_MONOTONIC);

		if (text_starts(line, "holders"))
			error = print_holders(jvm, fault);
		else if (text_starts(line, "nmt"))
			print_nmt(jvm);
		else
			print_counts(counts, text_starts(line, "whole"));
		printf("done" NUMBER "\n", clock_ns(CLOCK_MONOTONIC) - start_ns);
		fflush(stdout);
	}
	owner_counts_close(counts);
	return error;
}

int main(int argc, char **argv)
{
	struct fault fault = { "usage: native_owners PID" };
	struct jvm *jvm;

	if (argc == 2 && !strcmp(argv[1], OWNER_SEARCH_COMMAND))
		return owner_search_work(&fault) != 0;
	if (argc == 2 && !jvm_open(&jvm, (pid_t)strtol(argv[1], NULL, 10), DEPTH_SYMBOLS, &fault) &&
	    !answer(jvm, &fault))
		return 0;
	fprintf(stderr, "%s\n", fault.text);
	return 1;
}
