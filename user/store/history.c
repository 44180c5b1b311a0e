// SPDX-License-Identifier: MIT
#include "user/store/history.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/store/recorder.h"
#include "user/store/recording_reader.h"
#include "user/util/listing.h"
#include "user/util/system.h"

#define MOST_SHARE (8 * MB)
/* A restart of the daemon ends the history of every JVM that it watches. */
#define MOST_ENDED 1024

int history_create(int folder, char name[HISTORY_NAME_BYTES], const struct observation *jvm,
		   struct fault *fault)
{
	snprintf(name, HISTORY_NAME_BYTES, "%013lld-%d.jgc", jvm->time_ns / MILLISECOND,
		 (int)jvm->jvm.pid);

	int fd = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? fail(fault, errno, "cannot create %s: %s", name, strerror(errno)) : fd;
}

/* Running JVMs get a quarter, ended ones a quarter, and files being rewritten an eighth. */
int64_t history_share(int64_t budget, int64_t jvms)
{
	return max64(min64(budget / 4 / max64(jvms, 4), MOST_SHARE), LEAST_RECORDING_BYTES);
}

int64_t history_dumps_share(int64_t budget)
{
	return budget / 8 * 3;
}

static int is_history(const struct dirent *entry)
{
	return !fnmatch("[0-9]*-[0-9]*.jgc", entry->d_name, 0);
}

void history_prune(int folder, int64_t budget)
{
	struct listing listing = listing_of(folder, is_history);
	int64_t bytes = 0;
	int ended = 0;

	for (int i = listing.count - 1; i >= 0; i--) {
		const char *name = listing.entries[i]->d_name;
		int fd = open_regular(folder, name, O_NOFOLLOW);

		/* An empty one is about to be locked. */
		if (fd >= 0 && listing_size(folder, name) &&
		    !recording_reader_is_being_written(fd)) {
			bytes += listing_size(folder, name);
			if (++ended > MOST_ENDED || bytes > budget / 4)
				unlinkat(folder, name, 0);
		}
		close_fd(&fd);
	}
	listing_free(listing);
}

bool history_find(char *path, size_t size, const char *folder,
		  bool (*wanted)(const void *context, const struct observation *jvm),
		  const void *context)
{
	snprintf(path, size, "%s/" HISTORY_FOLDER, folder);

	int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct listing listing = listing_of(directory, is_history);
	bool found = false;

	for (int i = listing.count - 1; i >= 0 && !found; i--) {
		int fd = open_regular(directory, listing.entries[i]->d_name, O_NOFOLLOW);
		struct recording_reader *reader;
		struct fault ignored;

		if (fd >= 0 &&
		    !recording_reader_open(&reader, fd, "", (struct sink){ 0 }, &ignored)) {
			found = wanted(context, recording_reader_jvm(reader));
			recording_reader_close(reader);
		}
		close_fd(&fd);
		snprintf(path, size, "%s/" HISTORY_FOLDER "/%s", folder,
			 listing.entries[i]->d_name);
	}
	listing_free(listing);
	close_fd(&directory);
	return found;
}
