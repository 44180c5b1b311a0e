// SPDX-License-Identifier: MIT
#include "user/util/output_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/util/listing.h"
#include "user/util/path.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define PRIVATE 0600
#define PRIVATE_FOLDER 0700

int output_file_begin(struct output_file *output)
{
	int error = output->has_begun || !output->is_regular ? 0
		    : output->is_draft ? output_file_publish(output->folder, output->name, 0)
				       : ftruncate(output->fd, 0);

	output->has_begun |= !error;
	return error ? -1 : output->fd;
}

static ssize_t write_stream(void *output, const char *bytes, size_t size)
{
	int fd = output_file_begin(output);

	return fd < 0 || write_all(fd, bytes, size) ? 0 : (ssize_t)size;
}

/* In a user namespace, a world-writable device such as /dev/null is owned by `nobody`. */
static bool is_foreign(const struct stat *status)
{
	return !path_trusts(status->st_uid) &&
	       !(S_ISCHR(status->st_mode) && status->st_mode & S_IWOTH);
}

static int check_existing(const char *path, const struct stat *status, bool force,
			  struct fault *fault)
{
	bool is_regular = S_ISREG(status->st_mode);

	if (S_ISLNK(status->st_mode))
		return fail(fault, ELOOP, "%s is a symbolic link: name the file itself", path);
	if (is_foreign(status) && !(is_regular && force))
		return fail(fault, EACCES, "%s belongs to another user: choose another name", path);
	if (is_regular && status->st_size && !force)
		return fail(fault, EEXIST, "%s exists: choose another name, or add --force", path);
	return 0;
}

/* Others may have it open already, or know it by another name. chmod() would change neither. */
static bool is_shared(const struct stat *status)
{
	return is_foreign(status) || status->st_mode & (S_IRWXG | S_IRWXO) || status->st_nlink > 1;
}

static int open_existing(struct output_file *output, int handle, const struct stat *status)
{
	output->is_regular = S_ISREG(status->st_mode);
	output->is_draft = output->is_regular && is_shared(status);
	if (!output->is_draft)
		return open(fd_path(handle).text,
			    (output->is_regular ? O_RDWR : O_WRONLY) | O_CLOEXEC | O_NOCTTY);

	int fd = output_file_draft(output->folder, output->name);

	/* A file that sudo's caller made for this stays theirs. */
	if (fd >= 0 && status->st_uid && !is_foreign(status) && fchown(fd, status->st_uid, -1))
		close_fd(&fd);
	return fd;
}

static int open_file(struct output_file *output, const char *path, bool force, struct fault *fault)
{
	struct stat status;
	int handle = openat(output->folder, output->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	int error = 0;

	if (handle < 0 && errno == ENOENT) {
		/* A recorder reads its own file, to make dumps. */
		output->fd = openat(output->folder, output->name,
				    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE);
		output->is_new = output->is_regular = output->fd >= 0;
	} else if (handle >= 0 && !fstat(handle, &status)) {
		error = check_existing(path, &status, force, fault);
		output->fd = error ? -1 : open_existing(output, handle, &status);
	}
	if (output->fd >= 0)
		output->stream =
			fopencookie(output, "w", (cookie_io_functions_t){ .write = write_stream });
	if (!error && !output->stream)
		error = fail(fault, errno, "cannot write %s: %s", path, strerror(errno));
	close_fd(&handle);
	return error;
}

int output_file_open(struct output_file *output, const char *path, bool force, struct fault *fault)
{
	*output = (struct output_file){ .fd = -1 };
	if (text_ends(path, "/"))
		return fail(fault, EISDIR, "cannot write %s: %s", path, strerror(EISDIR));
	output->folder = path_open_parent(AT_FDCWD, path, output->name, fault);

	int error = output->folder < 0 ? output->folder : open_file(output, path, force, fault);

	if (error)
		output_file_close(output, true);
	return error;
}

void output_file_close(struct output_file *output, bool has_failed)
{
	if (!has_failed)
		output_file_begin(output);
	else if (output->is_new && !output->has_begun)
		unlinkat(output->folder, output->name, 0);
	else if (output->is_draft && !output->has_begun)
		output_file_publish(output->folder, output->name, -ECANCELED);
	close_fd(&output->fd);
	close_fd(&output->folder);
}

int output_file_folder(int start, const char *path, struct fault *fault)
{
	char name[NAME_MAX + 1];
	struct stat status;
	int parent = path_open_parent(start, path, name, fault);
	int error = 0;

	if (parent < 0)
		return parent;

	int folder =
		mkdirat(parent, name, PRIVATE_FOLDER) && errno != EEXIST
			? -1
			: openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (folder < 0 && errno == ENOTDIR)
		error = fail(fault, ENOTDIR, "%s is a link or a file: name a folder itself", path);
	else if (folder < 0 || fstat(folder, &status))
		error = fail(fault, errno, "cannot use the folder %s: %s", path, strerror(errno));
	else if (is_foreign(&status))
		error = fail(fault, EACCES,
			     "the folder %s belongs to another user: choose another --dir", path);
	if (error)
		close_fd(&folder);
	close_fd(&parent);
	return error ?: folder;
}

struct draft {
	char name[NAME_MAX + 1];
};

static struct draft draft_of(const char *name)
{
	struct draft draft;

	snprintf(draft.name, sizeof(draft.name), ".%.240s.draft", name);
	return draft;
}

int output_file_draft(int folder, const char *name)
{
	/* A writer that was killed may have left one. */
	unlinkat(folder, draft_of(name).name, 0);

	int fd =
		openat(folder, draft_of(name).name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE);

	return fd < 0 ? -errno : fd;
}

int output_file_publish(int folder, const char *name, int error)
{
	if (!error && renameat(folder, draft_of(name).name, folder, name))
		error = -errno;
	if (error)
		unlinkat(folder, draft_of(name).name, 0);
	return error;
}

static int is_draft(const struct dirent *entry)
{
	return *entry->d_name == '.' && text_ends(entry->d_name, ".draft");
}

void output_file_remove_drafts(int folder)
{
	struct listing listing = listing_of(folder, is_draft);

	for (int i = 0; i < listing.count; i++)
		unlinkat(folder, listing.entries[i]->d_name, 0);
	listing_free(listing);
}
