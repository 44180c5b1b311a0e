// SPDX-License-Identifier: MIT
#include "user/hotspot/core_jdk.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/hotspot/core_version.h"
#include "user/util/system.h"
#include "user/util/text.h"

#define SHOWN_PATH_BYTES 160
#define PAGE_BYTES 4096
#define MOST_DYNAMIC_ENTRIES 128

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

int core_jdk_open_libjvm(struct core_file *core, const struct core_mapping *library,
			 const char *jdk, const char *name, struct fault *fault)
{
	struct loaded_library loaded = { &core->memory, library->start };
	struct search search = { is_same_library, &loaded };
	int fd = find_file(&search, jdk, library->path);
	char version[CORE_VERSION_BYTES];
	char path[SHOWN_PATH_BYTES];

	if (fd >= 0)
		return fd;
	if (jdk && (fd != -ENOENT || access(jdk, F_OK)))
		return fail(fault, -fd, "cannot open --jdk %s: %s", jdk, strerror(-fd));
	core_version_find(core, library->path, version);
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

/* A JVM maps a static archive, and perhaps a dynamic one on top of it. */
static const struct {
	uint32_t magic;
	const char *symbol; /* of the pointer to its FileMapInfo */
} archive_kinds[] = {
	{ 0xf00baba2, "_ZN11FileMapInfo13_current_infoE" },
	{ 0xf00baba8, "_ZN11FileMapInfo21_dynamic_archive_infoE" },
};

/* By kind. A header whose magic is 0 was not found. */
struct archives {
	const struct jvm *jvm;
	struct archive_header headers[COUNT(archive_kinds)];
};

static bool is_same_archive(const void *context, int fd)
{
	const struct archives *archives = context;
	struct archive_header header = { 0 };

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return false;
	for (size_t kind = 0; header.magic && kind < COUNT(archive_kinds); kind++)
		if (!memcmp(&header, &archives->headers[kind], sizeof(header)))
			return true;
	return false;
}

/* A member of FileMapInfo points to its copy of the header, which in JDK 8 follows a vtable. */
static void read_header(struct archives *archives, size_t kind, uint64_t info)
{
	struct memory *memory = archives->jvm->memory;
	struct archive_header header;

	for (int word = 0; info && word < ARCHIVE_INFO_WORDS; word++) {
		uint64_t member = memory_pointer(memory, info + word * WORD);

		for (int skipped = 0; member && skipped <= WORD; skipped += WORD)
			if (memory_read(memory, member + skipped, &header, sizeof(header)) &&
			    header.magic == archive_kinds[kind].magic)
				archives->headers[kind] = header;
	}
}

static void take_symbol(void *context, const char *name, uint64_t address, uint64_t size)
{
	struct archives *archives = context;
	const struct jvm *jvm = archives->jvm;

	(void)size;
	for (size_t kind = 0; kind < COUNT(archive_kinds); kind++)
		if (!strcmp(name, archive_kinds[kind].symbol))
			read_header(archives, kind,
				    memory_pointer(jvm->memory, address + jvm->library.bias));
}

static const struct core_mapping *find_missing_archive(const struct jvm *jvm)
{
	const struct core_file *core = jvm->core;
	const struct core_mapping *first =
		flags_number(&jvm->flags, "UseSharedSpaces")
			? core_file_mapping_at(core, flags_number(&jvm->flags, "SharedBaseAddress"))
			: NULL;

	for (size_t i = 0; i < core->mappings.count; i++) {
		const struct core_mapping *mapping = &core->mappings.items[i];
		bool is_archive = (first && !strcmp(mapping->path, first->path)) ||
				  mapping_has_name(mapping->path, ".jsa") ||
				  mapping_has_name(mapping->path, ".aot");

		if (is_archive && core_file_leaves_out(core, mapping->start) &&
		    !core_file_holds(core, mapping->start, 1))
			return mapping;
	}
	return NULL;
}

int core_jdk_fill_archives(struct jvm *jvm, const char *jdk, struct fault *fault)
{
	const struct core_mapping *missing = find_missing_archive(jvm);
	struct archives archives = { jvm };
	struct search search = { is_same_archive, &archives };
	char path[SHOWN_PATH_BYTES];

	if (!missing)
		return 0;
	/* A stripped libjvm has only this. */
	read_header(&archives, 0,
		    vmstructs_follow_static(&jvm->vmstructs, "FileMapInfo::_current_info"));
	image_each_symbol(&jvm->library.image, ".symtab", take_symbol, &archives);
	for (size_t i = 0; missing && i < COUNT(archive_kinds); i++) {
		int fd = find_file(&search, jdk, missing->path);

		/* An application's archive lies outside its JDK. */
		if (fd < 0 && jdk)
			fd = find_file(&search, NULL, missing->path);
		if (fd < 0)
			break;
		if (core_file_fill(jvm->core, missing->path, fd))
			return fail(fault, ENOMEM, "out of memory");
		missing = find_missing_archive(jvm);
	}
	if (!missing)
		return 0;
	text_inert(path, sizeof(path), missing->path, sizeof(path));
	return fail(fault, ENOENT,
		    "%s leaves out the classes that were in the CDS archive %s; %s %s. "
		    "Give --jdk with a folder that has that same file",
		    jvm->name, path, jdk ?: "this machine",
		    search.saw_other ? "has another archive" : "lacks it");
}
