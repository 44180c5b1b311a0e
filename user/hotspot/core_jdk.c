// SPDX-License-Identifier: MIT
#include "user/hotspot/core_jdk.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/util/system.h"
#include "user/util/text.h"

#define PAGE_BYTES 4096
#define MOST_DYNAMIC_ENTRIES 128

#define VERSION_KEY "java.vm.version"
#define VERSION_BYTES 64
#define VERSION_DISTANCE 128
/* The system properties are among the first things that the JVM allocates. */
#define SEARCHED_BYTES (256 * KB)
#define MOST_SEARCHED_EXTENTS 8192

#define ARCHIVE_MAGIC 0xf00baba2
#define ARCHIVE_INFO_SYMBOL "_ZN11FileMapInfo13_current_infoE"
#define ARCHIVE_INFO_WORDS 16

struct search {
	bool (*matches)(const void *context, int fd);
	const void *context;
	bool saw_other; /* a file of that name which does not match */
};

/* Takes over the descriptor. The files of /proc and /sys, where a read may act, are small. */
static int keep_if_matching(struct search *search, int fd)
{
	struct stat status;

	if (fd < 0)
		return -ENOENT;
	if (!fstat(fd, &status) && status.st_size > PAGE_BYTES &&
	    search->matches(search->context, fd))
		return fd;
	search->saw_other = true;
	close_fd(&fd);
	return -ENOENT;
}

/* An absolute link leads into a container's root, but out of a JDK's folder. */
static int try_below(struct search *search, int folder, const char *path)
{
	int handle = process_find_file(folder, path, true);
	int fd = handle < 0 ? open_regular(folder, path, 0)
			    : open_regular(AT_FDCWD, fd_path(handle).text, 0);

	close_fd(&handle);
	return keep_if_matching(search, fd);
}

/* Below `jdk`, tries each ending of the path, longest first, and then in a JDK 8's jre folder. */
static int find_file(struct search *search, const char *jdk, const char *mapped)
{
	char path[PATH_MAX];
	char in_jre[PATH_MAX + sizeof("jre/")];
	int fd = -ENOENT;

	TEXT_COPY(path, mapped);
	if (text_ends(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = 0;
	if (!jdk)
		return keep_if_matching(search, open_regular(AT_FDCWD, path, 0));

	int folder = open(jdk, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -errno;
	for (const char *slash = strchr(path, '/'); slash && fd < 0;
	     slash = strchr(slash + 1, '/')) {
		snprintf(in_jre, sizeof(in_jre), "jre%s", slash);
		fd = try_below(search, folder, slash + strspn(slash, "/"));
		fd = fd < 0 ? try_below(search, folder, in_jre) : fd;
	}
	close_fd(&folder);
	return fd;
}

struct loaded_library {
	struct memory *memory;
	uint64_t address;
};

/*
 * The first page has the program headers and the build id. Stripping changes only the ELF header,
 * which is skipped. A core lacks this page if its coredump_filter says so.
 */
static bool first_page_differs(const struct loaded_library *loaded, int fd)
{
	char dumped[PAGE_BYTES - sizeof(Elf64_Ehdr)];
	char stored[sizeof(dumped)];

	return memory_read(loaded->memory, loaded->address + sizeof(Elf64_Ehdr), dumped,
			   sizeof(dumped)) &&
	       (pread(fd, stored, sizeof(stored), sizeof(Elf64_Ehdr)) != sizeof(stored) ||
		memcmp(dumped, stored, sizeof(dumped)) != 0);
}

/* Every core has the dynamic section, whose addresses and sizes change with any code. */
static bool dynamic_section_matches(const struct loaded_library *loaded, const struct image *image)
{
	Elf64_Dyn dumped[MOST_DYNAMIC_ENTRIES];
	Elf64_Dyn stored[MOST_DYNAMIC_ENTRIES];
	GElf_Phdr segment = { 0 };
	uint64_t bias;

	for (int i = 0; segment.p_type != PT_DYNAMIC; i++)
		if (!gelf_getphdr(image->elf, i, &segment))
			return false;

	ssize_t size = min64(known_or(plausible(segment.p_filesz), 0), sizeof(stored));

	if (!size || !image_load_bias(image, loaded->address, 0, &bias) ||
	    pread(image->fd, stored, size, (off_t)segment.p_offset) != size ||
	    !memory_read(loaded->memory, bias + segment.p_vaddr, dumped, size))
		return false;
	/* glibc's loader adds the bias to some addresses. */
	for (size_t i = 0; i < size / sizeof(*stored); i++)
		if (dumped[i].d_tag != stored[i].d_tag ||
		    (dumped[i].d_un.d_val != stored[i].d_un.d_val &&
		     dumped[i].d_un.d_val != stored[i].d_un.d_val + bias))
			return false;
	return true;
}

static bool is_same_library(const void *context, int fd)
{
	struct image image;
	bool is_same = !image_open(&image, fcntl(fd, F_DUPFD_CLOEXEC, 0)) &&
		       image.header.e_type == ET_DYN && !first_page_differs(context, fd) &&
		       dynamic_section_matches(context, &image);

	image_close(&image);
	return is_same;
}

/* JDK 8 calls itself by HotSpot's old number, 25.472-b08; later ones say 17.0.15+6. */
static bool take_version(const char *text, char version[VERSION_BYTES])
{
	size_t length = strnlen(text, VERSION_BYTES);

	if (length == VERSION_BYTES || length != strspn(text, "0123456789.+-_~"
							      "abcdefghijklmnopqrstuvwxyz"
							      "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
		return false;
	if (!fnmatch("25.[0-9]*-b[0-9]*", text, 0) && !strchr(text, '+'))
		snprintf(version, VERSION_BYTES, "1.8.0_%s", text + strlen("25."));
	else if (!fnmatch("[1-9]*+[0-9]*", text, 0))
		text_copy(version, VERSION_BYTES, text);
	return *version;
}

/* In the performance counters and in the C heap, the property's value lies close to its name. */
static bool find_version_in(const char *bytes, size_t size, char version[VERSION_BYTES])
{
	const char *end = bytes + size;

	for (const char *key = bytes;
	     (key = memmem(key, end - key, VERSION_KEY, sizeof(VERSION_KEY))); key++)
		for (const char *at = key - min64(key - bytes, VERSION_DISTANCE) + 1;
		     at < key + min64(end - key, VERSION_DISTANCE); at++)
			if (!at[-1] && take_version(at, version))
				return true;
	return false;
}

/* Without the right libjvm, no table of the JVM can be read. Empty if it is not found. */
static void find_version(struct core_file *core, char version[VERSION_BYTES])
{
	char *bytes = malloc(SEARCHED_BYTES + 1);

	*version = 0;
	for (size_t i = 0; bytes && i < core->dumped.count && i < MOST_SEARCHED_EXTENTS; i++) {
		const struct core_extent *extent = &core->dumped.items[i];
		size_t size = min64((int64_t)(extent->end - extent->start), SEARCHED_BYTES);

		bytes[size] = 0;
		if (memory_read(&core->memory, extent->start, bytes, size) &&
		    find_version_in(bytes, size, version))
			break;
	}
	free(bytes);
}

int core_jdk_open_libjvm(struct core_file *core, const struct core_mapping *library,
			 const char *jdk, const char *name, struct fault *fault)
{
	struct loaded_library loaded = { &core->memory, library->start };
	struct search search = { is_same_library, &loaded };
	int fd = find_file(&search, jdk, library->path);
	char version[VERSION_BYTES];
	char path[160];

	if (fd >= 0)
		return fd;
	if (jdk && (fd != -ENOENT || access(jdk, F_OK)))
		return fail(fault, -fd, "cannot open --jdk %s: %s", jdk, strerror(-fd));
	find_version(core, version);
	text_inert(path, sizeof(path), library->path, sizeof(path));
	return fail(fault, ENOENT,
		    "%s needs the libjvm.so of %s%s, which was %s; %s %s. "
		    "Give --jdk with that same build, or with its container's root",
		    name, *version ? "JDK " : "its own JDK", version, path, jdk ?: "this machine",
		    search.saw_other ? "has another build" : "lacks it");
}

/* How an archive starts. The checksum covers those of all its regions. */
struct archive_header {
	uint32_t magic;
	uint32_t checksum;
	uint32_t version;
};

static bool is_same_archive(const void *context, int fd)
{
	struct archive_header header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
	       !memcmp(&header, context, sizeof(header));
}

static void take_archive_info(void *context, const char *name, uint64_t address, uint64_t size)
{
	(void)size;
	if (!strcmp(name, ARCHIVE_INFO_SYMBOL))
		*(uint64_t *)context = address;
}

/* A member of FileMapInfo points to its copy of the header, which in JDK 8 follows a vtable. */
static bool read_archive_header(const struct jvm *jvm, struct archive_header *header)
{
	uint64_t info = vmstructs_follow_static(&jvm->vmstructs, "FileMapInfo::_current_info");
	uint64_t symbol = 0;

	if (!info && !image_each_symbol(&jvm->library.image, ".symtab", take_archive_info, &symbol))
		info = symbol ? memory_pointer(jvm->memory, symbol + jvm->library.bias) : 0;
	for (int word = 0; info && word < ARCHIVE_INFO_WORDS; word++) {
		uint64_t member = memory_pointer(jvm->memory, info + word * WORD);

		for (int skipped = 0; member && skipped <= WORD; skipped += WORD)
			if (memory_read(jvm->memory, member + skipped, header, sizeof(*header)) &&
			    header->magic == ARCHIVE_MAGIC)
				return true;
	}
	return false;
}

static const struct core_mapping *find_missing_archive(const struct core_file *core)
{
	for (size_t i = 0; i < core->mappings.count; i++) {
		const struct core_mapping *mapping = &core->mappings.items[i];

		if ((mapping_has_name(mapping->path, ".jsa") ||
		     mapping_has_name(mapping->path, ".aot")) &&
		    core_file_leaves_out(core, mapping->start))
			return mapping;
	}
	return NULL;
}

int core_jdk_fill_archive(struct jvm *jvm, const char *jdk, struct fault *fault)
{
	const struct core_mapping *archive = find_missing_archive(jvm->core);
	struct archive_header header;
	struct search search = { is_same_archive, &header };
	char path[160];

	if (!archive)
		return 0;

	int fd = read_archive_header(jvm, &header) ? find_file(&search, jdk, archive->path)
						   : -ENOENT;

	if (fd >= 0)
		return core_file_fill(jvm->core, archive->path, fd)
			       ? fail(fault, ENOMEM, "out of memory")
			       : 0;
	text_inert(path, sizeof(path), archive->path, sizeof(path));
	return fail(fault, ENOENT,
		    "%s leaves out the names of classes, which were in the CDS archive %s; %s %s. "
		    "Give --jdk with a JDK that has that same file",
		    jvm->name, path, jdk ?: "this machine",
		    search.saw_other ? "has another archive" : "lacks it");
}
