// SPDX-License-Identifier: MIT
#include "user/store/dump_files.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/analysis/last_holder.h"
#include "user/store/recording_reader.h"
#include "user/util/listing.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define STAMP_BYTES sizeof("20240131T120000.000Z")
#define FIRST "+first"
/* After so long without one, a dump is the first of a new incident. */
#define INCIDENT_GAP_NS (3600 * SECOND)

static int is_dump(const struct dirent *entry)
{
	return !fnmatch("[0-9]???????T??????.???Z_?*_*.jgc", entry->d_name, 0);
}

static void stamp(char to[STAMP_BYTES], int64_t time_ns)
{
	time_t seconds = max64(time_ns, 0) / SECOND;
	struct tm utc;

	strftime(to, STAMP_BYTES, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
	text_add(to, STAMP_BYTES, ".%03dZ", (int)(max64(time_ns, 0) % SECOND / MILLISECOND));
}

/* The end of a name. It stays the same when the application is restarted. */
static void application(char *to, size_t size, const struct jvm_identity *jvm)
{
	const struct place *place = &jvm->place;
	const char *where = place->pod[0] ? place->pod : place->unit;

	snprintf(to, size, "_%.60s%s%.63s", *jvm->main ? jvm->main : "java", *where ? "@" : "",
		 where);
	for (char *at = to + 1; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(".@", *at))
			*at = '-';
	text_add(to, size, ".jgc");
}

void dump_files_name(char name[DUMP_NAME_BYTES], const struct dump_policy *policy,
		     const struct jvm_identity *jvm, const struct observation *trigger)
{
	const char *kind = trigger_names[trigger->trigger];
	struct listing listing = listing_of(policy->folder, is_dump);
	char ending[DUMP_NAME_BYTES];
	char since[STAMP_BYTES];
	bool is_first = true;

	application(ending, sizeof(ending), jvm);
	stamp(since, trigger->time_ns - INCIDENT_GAP_NS);
	for (int i = 0; i < listing.count; i++) {
		const char *other = listing.entries[i]->d_name;

		is_first &= strcmp(other, since) < 0 || !text_ends(other, ending) ||
			    !text_starts(other + STAMP_BYTES, kind);
	}
	listing_free(listing);
	for (int64_t time_ns = trigger->time_ns;; time_ns += MILLISECOND) {
		stamp(name, time_ns);
		text_add(name, DUMP_NAME_BYTES, "_%s%s%s", kind, is_first ? FIRST : "", ending);
		if (faccessat(policy->folder, name, F_OK, AT_SYMLINK_NOFOLLOW))
			return;
	}
}

/* Whether a later dump is the first of a new incident of the same kind. */
static bool is_superseded(struct listing listing, int index)
{
	const char *name = listing.entries[index]->d_name;

	for (int i = index + 1; i < listing.count; i++)
		if (!strcmp(listing.entries[i]->d_name + STAMP_BYTES, name + STAMP_BYTES))
			return true;
	return false;
}

void dump_files_prune(const struct dump_policy *policy, const struct jvm_identity *jvm)
{
	struct listing listing = listing_of(policy->folder, is_dump);
	char ending[DUMP_NAME_BYTES];
	int64_t too_many = -policy->most_each;
	int64_t too_much = policy->max_bytes ? -policy->max_bytes : INT64_MIN;

	application(ending, sizeof(ending), jvm);
	for (int i = 0; i < listing.count; i++) {
		too_many += text_ends(listing.entries[i]->d_name, ending);
		too_much += listing_size(policy->folder, listing.entries[i]->d_name);
	}
	/* Only round 1, for space, removes an incident's first dump. The newest always stays. */
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < listing.count - 1; i++) {
			char *name = listing.entries[i]->d_name;
			bool is_ours = text_ends(name, ending);
			bool is_spared = strstr(name, FIRST) && !is_superseded(listing, i);
			int64_t bytes = listing_size(policy->folder, name);

			if ((round ? too_much > 0
				   : !is_spared && (too_much > 0 || (too_many > 0 && is_ours))) &&
			    !unlinkat(policy->folder, name, 0)) {
				too_many -= is_ours;
				too_much -= bytes;
			}
		}
	}
	listing_free(listing);
}

struct dump_reading {
	struct dump *dump;
	struct last_holder holder;
};

static void take_collection(struct dump_reading *reading, const struct observation *observation)
{
	struct dump *dump = reading->dump;

	last_holder_take_collection(&reading->holder, &observation->gc);
	if (observation->gc.outcome == OUTCOME_FAILED &&
	    observation->uptime_ns <= known_or(dump->trigger.uptime_ns, INT64_MAX))
		dump->held = reading->holder.held;
}

static void take(void *context, const struct observation *observation)
{
	struct dump_reading *reading = context;
	struct dump *dump = reading->dump;

	if (observation->type == OBSERVED_JVM)
		dump->jvm = observation->jvm;
	if (observation->type == OBSERVED_LOOKAHEAD)
		last_holder_take_look(&reading->holder, &observation->lookahead, false);
	if (observation->type == OBSERVED_GC && !gc_kind_is_concurrent(observation->gc.kind))
		take_collection(reading, observation);
	if (observation->type == OBSERVED_TRIGGER)
		dump->trigger = *observation;
	if (observation->type == OBSERVED_END)
		dump->end = observation->end;
}

int dump_files_each(const char *folder, void (*each)(void *context, const struct dump *dump),
		    void *context, struct fault *fault)
{
	int directory = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int error = directory < 0
			    ? fail(fault, errno, "cannot list %s: %s", folder, strerror(errno))
			    : 0;
	struct listing listing = listing_of(directory, is_dump);

	for (int i = 0; i < listing.count; i++) {
		const char *name = listing.entries[i]->d_name;
		struct dump dump = { .bytes = listing_size(directory, name),
				     .trigger = { 0, UNKNOWN, UNKNOWN },
				     .end.status = UNKNOWN };
		int fd = open_regular(directory, name, O_NOFOLLOW);
		struct recording_reader *reader;
		struct dump_reading reading = { &dump, no_last_holder };
		struct fault ignored;

		jvm_identity_init(&dump.jvm);
		snprintf(dump.path, sizeof(dump.path), "%s/%s", folder, name);
		if (fd >= 0 && !recording_reader_open(&reader, fd, name,
						      (struct sink){ take, &reading }, &ignored)) {
			while (recording_reader_pump(reader))
				;
			recording_reader_close(reader);
		}
		close_fd(&fd);
		each(context, &dump);
	}
	listing_free(listing);
	close_fd(&directory);
	return error;
}
