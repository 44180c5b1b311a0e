// SPDX-License-Identifier: MIT
#include "user/hotspot/hs_err.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/util/system.h"
#include "user/util/text.h"

#define DEFAULT_NAME "hs_err_pid%p.log"
/* Of a crash under -XX:-CreateCoredumpOnCrash. */
#define NO_CORE_STATUS 1

/* In a pattern, %p is the pid and %% a percent sign. */
static void expand(char *to, size_t size, const char *folder, const char *pattern, pid_t pid)
{
	if (*pattern && *pattern != '/')
		text_add(to, size, "%s/", strcmp(folder, "/") ? folder : "");
	for (const char *at = pattern; *at; at++) {
		if (text_starts(at, "%p"))
			text_add(to, size, "%d", pid);
		else
			text_add(to, size, "%c", *at);
		at += text_starts(at, "%p") || text_starts(at, "%%");
	}
}

struct hs_err *hs_err_open(const struct jvm *jvm)
{
	const struct process *process = &jvm->process;
	struct hs_err *file = calloc(1, sizeof(*file));
	struct process_status status;
	char folder[sizeof(file->paths[0])] = "";
	char pattern[sizeof(file->paths[0])];

	if (!file)
		return NULL;
	file->root = openat(process->directory, "root", O_PATH | O_CLOEXEC);
	file->opened = time(NULL);
	if (file->root < 0 ||
	    readlinkat(process->directory, "cwd", folder, sizeof(folder) - 1) < 0) {
		hs_err_close(file);
		return NULL;
	}
	process_status(process, &status);
	flags_string(&jvm->flags, "ErrorFile", pattern, sizeof(pattern));
	expand(file->paths[0], sizeof(pattern), folder, pattern, status.inner_pid);
	expand(file->paths[1], sizeof(pattern), folder, DEFAULT_NAME, status.inner_pid);
	expand(file->paths[2], sizeof(pattern), "/tmp", DEFAULT_NAME, status.inner_pid);
	return file;
}

void hs_err_close(struct hs_err *file)
{
	if (file)
		close_fd(&file->root);
	free(file);
}

static bool is_new(const struct hs_err *file, const char *path)
{
	int handle = process_find_file(file->root, path, true);
	struct stat status;
	bool is_written = !fstat(handle, &status) && S_ISREG(status.st_mode) &&
			  status.st_mtime >= file->opened;

	close_fd(&handle);
	return is_written;
}

void hs_err_check(const struct hs_err *file, struct ending *ending)
{
	bool may_be_crash = ending->kind == ENDING_GONE ||
			    (ending->kind == ENDING_SIGNALLED && ending->status == SIGABRT) ||
			    (ending->kind == ENDING_EXITED && ending->status == NO_CORE_STATUS);

	for (int i = 0; file && may_be_crash && !ending->crashed && i < ERROR_FILE_PLACES; i++) {
		ending->crashed = is_new(file, file->paths[i]);
		if (ending->crashed)
			TEXT_COPY(ending->error_file, file->paths[i]);
	}
}
