/* SPDX-License-Identifier: MIT */
/* What the functions that put findings into words share. */
#pragma once

#include "user/output/diagnosis.h"
#include "user/util/text.h"

/* One finding being worded. Its title is set already; a function may replace it. */
struct wording {
	struct diagnosis_finding *finding;
	const struct assessment *assessment;
	const struct diagnosis_inputs *inputs;
	const struct evidence *evidence;
	const struct analysis *analysis;
	const struct jvm_identity *jvm;
	const struct totals *totals;
	bool heap_is_short;  /* some finding asks for a larger heap, so none may advise a smaller */
	char next_step[256]; /* a command to run; it follows the advice */
	struct needs needs;  /* set where the advice asks for other sizes */
};

/* The evidence is one sentence, without its capital and its full stop. */
#define SAY(...) TEXT_ADD(wording->finding->evidence, __VA_ARGS__)
#define ADVISE(...) TEXT_ADD(wording->finding->advice, __VA_ARGS__)
#define PERCENT(part, whole) label_whole(samples_percent(part, whole)).text

/* A date and time; where those are not known, the uptime. */
struct label wording_instant(struct instant instant);

/* Advises `sudo jgctop COMMAND PID`, which "shows ...", or a recording if the JVM is gone. */
void wording_advise_command(struct wording *wording, const char *command, const char *recording,
			    const char *shows);

/* "Raise -Xmx", with what else that takes, as the start of a sentence. */
void wording_advise_larger_heap(struct wording *wording);

/* How to give objects more time in young, on this collector and with these flags. */
void wording_advise_larger_young(struct wording *wording);

/* wording_memory.c: deaths, and memory that grows or runs out */
void word_crashed(struct wording *wording);
void word_killed(struct wording *wording);
void word_cut_off(struct wording *wording);
void word_out_of_memory(struct wording *wording);
void word_leak(struct wording *wording);
void word_thread_growth(struct wording *wording);
void word_class_growth(struct wording *wording);
void word_native_growth(struct wording *wording);
void word_over_limit(struct wording *wording);
void word_metaspace(struct wording *wording);

/* wording_sizes.c: a heap or a generation that is too small */
void word_thrashing(struct wording *wording);
void word_old_too_small(struct wording *wording);
void word_fragmentation(struct wording *wording);
void word_failures(struct wording *wording);
void word_full_gc(struct wording *wording);
void word_degenerated(struct wording *wording);
void word_stalls(struct wording *wording);
void word_humongous(struct wording *wording);
void word_overflow(struct wording *wording);
void word_premature(struct wording *wording);

/* wording_pauses.c: pauses, and what lengthens them */
void word_long_pause(struct wording *wording);
void word_gc_overhead(struct wording *wording);
void word_system_gc(struct wording *wording);
void word_throttling(struct wording *wording);
void word_swap(struct wording *wording);
void word_cpu_starved(struct wording *wording);
void word_slow_safepoints(struct wording *wording);
void word_serial_by_accident(struct wording *wording);
