/* SPDX-License-Identifier: MIT */
/* The sentences that several of the answers in memory_advice.c share. */
#pragma once

#include "model/text.h"
#include "user/output/memory_advice.h"
#include "user/util/units.h"

#define TITLE(...) TEXT_ADD(words->out.title, __VA_ARGS__)
#define SAY(...) TEXT_ADD(words->out.evidence, __VA_ARGS__)
#define ADVISE(...) TEXT_ADD(words->out.advice, __VA_ARGS__)

/* One finding being worded. */
struct memory_words {
	const struct memory_finding *finding;
	const struct memory_trends *trends;
	const struct memory_parts *last;
	const struct native_holders *holders;
	bool has_sites;
	const struct jvm_identity *jvm;
	struct label pid; /* for a command line */
	struct memory_advice out;
};

struct label words_period(const struct memory_words *words);
void words_say_rise(struct memory_words *words, int gauge);
void words_say_culprit(struct memory_words *words, const char *verb);
/* At the rate at which the part grew, if the container has a limit. */
void words_say_time_left(struct memory_words *words, enum memory_part part);
void words_say_holder(struct memory_words *words);
void words_advise_watching(struct memory_words *words, const char *shows);
/* For a size that is not growth. */
void words_say_whether_it_grows(struct memory_words *words);
void words_advise_on_owner(struct memory_words *words);
void words_advise_on_classes(struct memory_words *words);
