// SPDX-License-Identifier: MIT
#include "user/elf/core_file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/elf/image.h"
#include "user/util/system.h"

/* vm.max_map_count is 65,530 by default, and is raised to about a million for ZGC. */
#define MOST_SEGMENTS 2000000
/* A thread takes 12 KB where the processor has matrix registers. */
#define MOST_NOTE_BYTES GB
#define NOTE_OWNER "CORE"

/* NT_FILE: this, then `count` entries, then as many paths. */
struct file_note {
	uint64_t count;
	uint64_t page_bytes;
};

struct file_entry {
	uint64_t start;
	uint64_t end;
	uint64_t page;
};

static int compare_starts(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a;
	uint64_t right = *(const uint64_t *)b;

	return (left > right) - (left < right);
}

/* Extents and mappings both begin with their start. */
#define SORT_BY_START(array)                                                                       \
	((array)->count                                                                            \
		 ? qsort((array)->items, (array)->count, sizeof(*(array)->items), compare_starts)  \
		 : (void)0)

/* The first that ends above the address, or NULL. */
static const struct core_extent *extent_from(const core_extents *extents, uint64_t address)
{
	size_t low = 0;

	for (size_t high = extents->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (extents->items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low < extents->count ? &extents->items[low] : NULL;
}

/* Where the bytes from an address on are. Its end is 0 if they are nowhere. */
static struct core_extent locate(const struct core_file *core, uint64_t address)
{
	const struct core_extent *dumped = extent_from(&core->dumped, address);
	const struct core_extent *found =
		dumped && dumped->start <= address ? dumped : extent_from(&core->filled, address);

	if (!found || found->start > address)
		return (struct core_extent){ 0 };
	return (struct core_extent){ address,
				     found != dumped && dumped && dumped->start < found->end
					     ? dumped->start
					     : found->end,
				     found->offset + (address - found->start), found->fd };
}

static size_t read_piece(const struct core_file *core, char *to, uint64_t address, size_t size)
{
	size_t done = 0;

	while (done < size) {
		struct core_extent at = locate(core, address + done);
		uint64_t wanted = at.end - at.start < size - done ? at.end - at.start : size - done;
		ssize_t length = wanted ? pread(at.fd, to + done, wanted, (off_t)at.offset) : 0;

		if (length <= 0)
			break;
		done += length;
	}
	return done;
}

static ssize_t read_pieces(const struct memory *memory, const struct iovec *local,
			   const struct iovec *remote, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		size_t done = read_piece((const struct core_file *)memory, local[i].iov_base,
					 (uint64_t)remote[i].iov_base, remote[i].iov_len);

		total += done;
		if (done < remote[i].iov_len)
			break;
	}
	return (ssize_t)total;
}

bool core_file_holds(const struct core_file *core, uint64_t address, uint64_t size)
{
	while (size) {
		struct core_extent at = locate(core, address);
		uint64_t length = at.end - at.start < size ? at.end - at.start : size;
		char last;

		if (!length || pread(at.fd, &last, 1, (off_t)(at.offset + length - 1)) != 1)
			return false;
		address += length;
		size -= length;
	}
	return true;
}

bool core_file_leaves_out(const struct core_file *core, uint64_t address)
{
	const struct core_extent *dumped = extent_from(&core->dumped, address);

	return !dumped || dumped->start > address;
}

static int compare_address(const void *address, const void *item)
{
	uint64_t at = *(const uint64_t *)address;
	const struct core_mapping *mapping = item;

	return at < mapping->start ? -1 : at >= mapping->end;
}

const struct core_mapping *core_file_mapping_at(const struct core_file *core, uint64_t address)
{
	return core->mappings.count ? bsearch(&address, core->mappings.items, core->mappings.count,
					      sizeof(struct core_mapping), compare_address)
				    : NULL;
}

int core_file_fill(struct core_file *core, const char *path, int fd)
{
	int *kept = ARRAY_APPEND(&core->fill_fds);

	if (!kept) {
		close_fd(&fd);
		return -ENOMEM;
	}
	*kept = fd;
	for (size_t i = 0; i < core->mappings.count; i++) {
		const struct core_mapping *mapping = &core->mappings.items[i];

		if (strcmp(mapping->path, path) != 0)
			continue;

		struct core_extent *extent = ARRAY_APPEND(&core->filled);

		if (!extent)
			return -ENOMEM;
		*extent = (struct core_extent){ mapping->start, mapping->end, mapping->offset, fd };
	}
	SORT_BY_START(&core->filled);
	return 0;
}

static int take_mappings(struct core_file *core, const char *bytes, size_t size)
{
	struct file_note note;

	if (core->paths || size < sizeof(note))
		return -EBADMSG;
	memcpy(&note, bytes, sizeof(note));
	if (note.count > (size - sizeof(note)) / sizeof(struct file_entry))
		return -EBADMSG;

	size_t paths_at = sizeof(note) + note.count * sizeof(struct file_entry);
	size_t paths_size = size - paths_at;

	core->paths = calloc(1, paths_size + 1);
	if (!core->paths || !ARRAY_RESERVE(&core->mappings, note.count))
		return -ENOMEM;
	memcpy(core->paths, bytes + paths_at, paths_size);
	for (size_t i = 0, at = 0; i < note.count; i++, at += strlen(core->paths + at) + 1) {
		struct file_entry entry;

		memcpy(&entry, bytes + sizeof(note) + i * sizeof(entry), sizeof(entry));

		int64_t offset = known_product(plausible(entry.page), plausible(note.page_bytes));

		if (at >= paths_size || entry.start > entry.end || !known(offset))
			return -EBADMSG;
		core->mappings.items[core->mappings.count++] =
			(struct core_mapping){ entry.start, entry.end, offset, core->paths + at };
	}
	SORT_BY_START(&core->mappings);
	return 0;
}

static int take_thread(struct core_file *core, const char *bytes)
{
	struct core_thread *thread = ARRAY_APPEND(&core->threads);
	struct elf_prstatus status;

	if (!thread)
		return -ENOMEM;
	memcpy(&status, bytes, sizeof(status));
	thread->tid = status.pr_pid;
	memcpy(thread->registers, status.pr_reg, sizeof(thread->registers));
	return 0;
}

static int take_note(struct core_file *core, uint32_t type, const char *bytes, size_t size)
{
	struct elf_prpsinfo process;

	if (type == NT_FILE)
		return take_mappings(core, bytes, size);
	if (type == NT_PRSTATUS && size == sizeof(struct elf_prstatus))
		return take_thread(core, bytes);
	if (type == NT_PRPSINFO && size == sizeof(process)) {
		memcpy(&process, bytes, size);
		core->pid = (pid_t)max64(process.pr_pid, 0);
		memcpy(core->program, process.pr_fname, sizeof(process.pr_fname));
	}
	return 0;
}

static int read_notes(struct core_file *core, Elf *elf, const GElf_Phdr *segment, int64_t bytes)
{
	Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, bytes, ELF_T_NHDR);
	GElf_Nhdr note;
	size_t name_at;
	size_t body_at;
	int error = data ? 0 : -EBADMSG;

	for (size_t at = 0; !error && (at = gelf_getnote(data, at, &note, &name_at, &body_at));)
		if (note.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp((char *)data->d_buf + name_at, NOTE_OWNER, sizeof(NOTE_OWNER)))
			error = take_note(core, note.n_type, (char *)data->d_buf + body_at,
					  note.n_descsz);
	return error;
}

static int take_extent(struct core_file *core, const GElf_Phdr *segment)
{
	struct core_extent *extent = ARRAY_APPEND(&core->dumped);

	if (!extent)
		return -ENOMEM;
	*extent = (struct core_extent){ segment->p_vaddr, segment->p_vaddr + segment->p_filesz,
					segment->p_offset, core->fd };
	return extent->end > extent->start ? 0 : -EBADMSG;
}

static int read_segments(struct core_file *core, Elf *elf, const Elf64_Phdr *table, size_t count,
			 int64_t file_bytes)
{
	int64_t note_budget = min64(file_bytes, MOST_NOTE_BYTES);
	int error = 0;

	for (size_t i = 0; !error && i < count; i++) {
		Elf64_Phdr segment = table[i];

		if ((segment.p_type != PT_LOAD && segment.p_type != PT_NOTE) || !segment.p_filesz)
			continue;

		int64_t end = known_sum(plausible(segment.p_offset), plausible(segment.p_filesz));
		int64_t present = min64(end, file_bytes) - plausible(segment.p_offset);

		if (!known(end))
			return -EBADMSG;
		core->cut_bytes = max64(core->cut_bytes, end - file_bytes);
		if (segment.p_type == PT_LOAD)
			error = take_extent(core, &segment);
		else if (present > 0)
			error = (note_budget -= present) < 0
					? -EBADMSG
					: read_notes(core, elf, &segment, present);
	}
	SORT_BY_START(&core->dumped);
	for (size_t i = 1; !error && i < core->dumped.count; i++)
		if (core->dumped.items[i].start < core->dumped.items[i - 1].end)
			error = -EBADMSG;
	return error;
}

/*
 * From 65,535 on, the number is in the first section header. The kernel writes that last, so in a
 * file that is cut, count up to the notes, which follow the table. -ENODATA: that is cut too.
 */
static int64_t count_segments(int fd, const Elf64_Ehdr *header)
{
	Elf64_Shdr section;
	Elf64_Phdr notes;
	bool has_section = header->e_shoff && pread(fd, &section, sizeof(section),
						    (off_t)header->e_shoff) == sizeof(section);

	/* libelf allocates by the number of sections. */
	if (has_section && !header->e_shnum && section.sh_size > MOST_SEGMENTS)
		return -E2BIG;
	if (header->e_phnum != PN_XNUM)
		return header->e_phnum;
	if (has_section)
		return section.sh_info;
	if (pread(fd, &notes, sizeof(notes), (off_t)header->e_phoff) != sizeof(notes))
		return -ENODATA;
	return (int64_t)((notes.p_offset - header->e_phoff) / sizeof(notes));
}

static int read_contents(struct core_file *core, const Elf64_Ehdr *header, int64_t file_bytes)
{
	int64_t count = count_segments(core->fd, header);
	int64_t table_at = plausible(header->e_phoff);

	if (count < 0)
		return (int)count;
	if (!count || !known(table_at) || table_at % WORD ||
	    header->e_phentsize != sizeof(Elf64_Phdr))
		return -EBADMSG;
	if (count > file_bytes / header->e_phentsize ||
	    table_at + count * header->e_phentsize > file_bytes)
		return -ENODATA;
	if (count > MOST_SEGMENTS)
		return -E2BIG;
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(core->fd, ELF_C_READ, NULL);
	Elf_Data *table =
		elf_getdata_rawchunk(elf, table_at, count * header->e_phentsize, ELF_T_PHDR);
	int error = table ? read_segments(core, elf, table->d_buf, count, file_bytes) : -EBADMSG;

	elf_end(elf);
	return error;
}

bool core_file_starts(const void *bytes, size_t size)
{
	Elf32_Ehdr header = { 0 };

	memcpy(&header, bytes, size < sizeof(header) ? size : sizeof(header));
	return !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
	       (header.e_ident[EI_DATA] == ELFDATA2MSB ? be16toh(header.e_type)
						       : le16toh(header.e_type)) == ET_CORE;
}

static const char *machine_name(int machine)
{
	return machine == EM_X86_64 ? "x86-64" : machine == EM_AARCH64 ? "AArch64" : NULL;
}

static int read_core(struct core_file *core, const char *name, struct fault *fault)
{
	Elf64_Ehdr header;
	struct stat status;
	ssize_t length = pread(core->fd, &header, sizeof(header), 0);

	if (length < 0 || fstat(core->fd, &status))
		return fail(fault, errno, "cannot read %s: %s", name, strerror(errno));
	if (!core_file_starts(&header, length))
		return fail(fault, EINVAL, "%s is not a core file", name);
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return fail(fault, ENOTSUP,
			    "%s is the core of a 32-bit process; only 64-bit is supported", name);
	if (length == sizeof(header) && header.e_machine != image_own_machine())
		return fail(fault, ENOTSUP, "%s is a core from %s; this jgctop reads those from %s",
			    name, machine_name(header.e_machine) ?: "another processor",
			    machine_name(image_own_machine()));
	core->modified_ns = (uint64_t)status.st_mtim.tv_sec < INT64_MAX / SECOND
				    ? status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec
				    : UNKNOWN;
	core->bytes = status.st_size;

	int error =
		length == sizeof(header) ? read_contents(core, &header, status.st_size) : -ENODATA;

	if (error == -ENODATA)
		return fail(fault, ENODATA, "%s is cut short: it ends within its headers", name);
	if (error == -EBADMSG)
		return fail(fault, EBADMSG, "%s is damaged: its segments or notes are malformed",
			    name);
	if (error == -E2BIG)
		return fail(fault, E2BIG, "%s has more than %d segments, which is the limit", name,
			    MOST_SEGMENTS);
	return error ? fail(fault, -error, "cannot read %s: %s", name, strerror(-error)) : 0;
}

int core_file_open(struct core_file **opened, int fd, const char *name, struct fault *fault)
{
	struct core_file *core = *opened = calloc(1, sizeof(*core));

	if (!core) {
		close_fd(&fd);
		return fail(fault, ENOMEM, "out of memory");
	}
	core->memory.readv = read_pieces;
	core->fd = fd;

	int error = read_core(core, name, fault);

	if (error) {
		core_file_close(core);
		*opened = NULL;
	}
	return error;
}

void core_file_close(struct core_file *core)
{
	if (!core)
		return;
	for (size_t i = 0; i < core->fill_fds.count; i++)
		close_fd(&core->fill_fds.items[i]);
	close_fd(&core->fd);
	free(core->fill_fds.items);
	free(core->filled.items);
	free(core->dumped.items);
	free(core->mappings.items);
	free(core->paths);
	free(core->threads.items);
	free(core);
}
