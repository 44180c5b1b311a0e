// SPDX-License-Identifier: MIT
#include "user/gclog/rotation.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/array.h"
#include "user/gclog/input.h"

static void note_first(void *context, const struct observation *observation)
{
	struct log_file *file = context;

	if (file->has_collection)
		return;
	if (observation->type == OBSERVED_JVM)
		file->from_start = observation->jvm.from_start;
	if (observation->type == OBSERVED_GC) {
		file->has_collection = true;
		file->first = (struct stamp){ observation->time_ns, observation->uptime_ns };
	}
}

static int read_start(struct log_file *file, struct input *input, struct fault *fault)
{
	struct gclog *log = gclog_create((struct sink){ note_first, file });
	int more;

	if (!log)
		return fail(fault, ENOMEM, "out of memory");
	do
		more = input_feed(input, log, fault);
	while (more > 0 && !file->has_collection);
	gclog_close(log);
	return more < 0 ? more : 0;
}

static int append(struct rotation *rotation, struct log_file file, const char *path,
		  const char *name, struct fault *fault)
{
	rotation->files =
		array_grow(rotation->files, &rotation->capacity, rotation->count + 1, sizeof(file));
	if (rotation->count == rotation->capacity)
		return fail(fault, ENOMEM, "out of memory");
	file.path = strdup(path);
	file.name = strdup(name);
	rotation->files[rotation->count++] = file;
	return file.path && file.name ? 0 : fail(fault, ENOMEM, "out of memory");
}

static int add_members(struct rotation *rotation, struct input *input, const char *path,
		       const char *name, struct fault *fault)
{
	size_t before = rotation->count;
	int more = 1;

	for (int member = 0; more > 0; member++) {
		struct log_file file = { .member = member,
					 .first = UNKNOWN_STAMP,
					 .modified_ns = input->member.modified_ns };
		/* A damaged header ends the archive. It is listed so that it counts as a loss. */
		bool is_last = !input->member.name;
		int error = read_start(&file, input, fault)
				    ?: append(rotation, file, path, name, fault);

		if (error && error != -ENOMSG)
			return error;
		more = is_last ? 0 : input_open(input, path, name, member + 1, fault);
	}
	return more || rotation->count > before ? more
						: fail(fault, ENOMSG, "%s holds no GC log", name);
}

/* Without `status`, the file is the only one, and its place in the order need not be found. */
static int add(struct rotation *rotation, const char *path, const char *name,
	       const struct stat *status, struct fault *fault)
{
	struct log_file file = { .first = UNKNOWN_STAMP };
	struct input input = INPUT_CLOSED;
	int error = (int)min64(input_open(&input, path, name, 0, fault), 0);

	if (status)
		file.modified_ns = status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec;
	if (!error && input.member.name)
		error = add_members(rotation, &input, path, name, fault);
	else if (!error)
		error = (status ? read_start(&file, &input, fault) : 0)
				?: append(rotation, file, path, name, fault);
	input_close(&input);
	return error;
}

static int add_folder(struct rotation *rotation, const char *folder, struct fault *fault)
{
	DIR *entries = opendir(folder);
	size_t before = rotation->count;
	int error = 0;

	if (!entries)
		return fail(fault, errno, "cannot open %s: %s", folder, strerror(errno));
	for (struct dirent *entry; !error && (entry = readdir(entries));) {
		char path[PATH_MAX + NAME_MAX + 2];
		struct stat status;

		snprintf(path, sizeof(path), "%s/%s", folder, entry->d_name);
		if (entry->d_name[0] != '.' && !stat(path, &status) && S_ISREG(status.st_mode))
			error = add(rotation, path, path, &status, fault);
		if (error == -ENOMSG)
			error = 0;
	}
	closedir(entries);
	return error || rotation->count > before
		       ? error
		       : fail(fault, ENOMSG, "%s holds no GC log", folder);
}

static int compare(const void *left, const void *right)
{
	const struct log_file *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return strverscmp(a->path, b->path) ?: a->member - b->member;
}

/* Names wrap around and copying resets a file's time, so what is in the files comes first. */
static int sort(struct rotation *rotation)
{
	bool by_date = true, by_uptime = true;
	int starts = 0;

	for (size_t i = 0; i < rotation->count; i++) {
		const struct log_file *file = &rotation->files[i];

		by_date &= !file->has_collection || known(file->first.time_ns);
		by_uptime &= !file->has_collection || known(file->first.uptime_ns);
		starts += file->from_start;
	}
	for (size_t i = 0; i < rotation->count; i++) {
		struct log_file *file = &rotation->files[i];

		file->rank = by_date		       ? file->first.time_ns
			     : by_uptime && starts < 2 ? file->first.uptime_ns
						       : file->modified_ns;
		file->rank = known_or(file->rank, INT64_MAX);
	}
	if (rotation->count)
		qsort(rotation->files, rotation->count, sizeof(*rotation->files), compare);
	return 0;
}

int rotation_list(struct rotation *rotation, char *const *operands, int count, struct fault *fault)
{
	int error = 0;

	for (int i = 0; !error && i < count; i++) {
		const char *path = operands[i];
		bool is_stdin = !strcmp(path, "-");
		const char *name = is_stdin ? "standard input" : path;
		struct stat status;

		if (is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status))
			error = fail(fault, errno, "cannot open %s: %s", name, strerror(errno));
		else if (S_ISDIR(status.st_mode))
			error = add_folder(rotation, path, fault);
		else if (count == 1 && S_ISREG(status.st_mode))
			error = add(rotation, path, name, NULL, fault);
		else if (count == 1)
			error = append(rotation, (struct log_file){ 0 }, path, name, fault);
		else if (is_stdin || !S_ISREG(status.st_mode))
			error = fail(fault, EINVAL, "%s is not a file, so it must be the only log",
				     path);
		else if (status.st_size || (i == count - 1 && !rotation->count))
			error = add(rotation, path, name, &status, fault);
	}
	return error ?: sort(rotation);
}

int rotation_list_file(struct rotation *rotation, const char *path, const char *name,
		       struct fault *fault)
{
	return add(rotation, path, name, NULL, fault) ?: sort(rotation);
}

void rotation_free(struct rotation *rotation)
{
	for (size_t i = 0; i < rotation->count; i++) {
		free(rotation->files[i].path);
		free(rotation->files[i].name);
	}
	free(rotation->files);
	*rotation = (struct rotation){ 0 };
}
