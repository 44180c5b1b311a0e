// SPDX-License-Identifier: MIT
/*
 * read_core CORE LIBJVM LOAD_ADDRESS: opens the JVM in an ELF core file, and prints its identity,
 * occupancy, flags, one counter, and the objects of its old generation.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "user/heap/g1_regions.h"
#include "user/heap/layout.h"
#include "user/heap/occupancy.h"

struct core {
	struct memory memory;
	struct image image;
};

/* A piece may span neighbouring segments, which are sorted by address. */
static size_t read_piece(const struct image *image, char *to, uint64_t address, size_t size)
{
	GElf_Phdr segment;
	size_t done = 0;

	for (int i = 0; done < size && gelf_getphdr(image->elf, i, &segment); i++) {
		uint64_t offset = address + done - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && offset < segment.p_filesz)
			done += max64(pread(image->fd, to + done,
					    min64(size - done, segment.p_filesz - offset),
					    (off_t)(segment.p_offset + offset)),
				      0);
	}
	return done;
}

static ssize_t read_core(const struct memory *memory, const struct iovec *local,
			 const struct iovec *remote, size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		size_t done = read_piece(&((const struct core *)memory)->image, local[i].iov_base,
					 (uint64_t)remote[i].iov_base, remote[i].iov_len);

		total += done;
		if (done < remote[i].iov_len)
			break;
	}
	return (ssize_t)total;
}

static void print_object(void *jvm, uint64_t address, const struct object *object, bool follows)
{
	char name[CLASS_NAME_BYTES];

	(void)address, (void)follows;
	klass_name(&((const struct jvm *)jvm)->vmstructs, object->class, name, sizeof(name));
	printf("object %s %" PRId64 "\n", name, object->size);
}

static void print_old(struct jvm *jvm)
{
	static struct walker walker;
	struct g1_regions regions = { 0 };
	struct extent old = heap_layout_extent(jvm, heap_layout_spaces(jvm).old);
	struct visitor visitor = { print_object, jvm };

	walker_init(&walker, jvm, 100, 60 * SECOND);
	if (traits_of(&jvm->identity)->shares_regions && g1_regions_read(&regions, jvm))
		g1_regions_accept(&regions, jvm);
	walker_walk(&walker, regions.filled, regions.filled_count, visitor);
	walker_walk(&walker, &(struct address_range){ old.bottom, old.top }, 1, visitor);
	g1_regions_free(&regions);
}

int main(int argc, char **argv)
{
	struct core core = { { read_core } };
	struct fault fault = { "usage: read_core CORE LIBJVM LOAD_ADDRESS" };
	struct occupancy occupancy;
	struct setting setting;
	struct jvm *jvm;

	if (argc != 4 || image_open(&core.image, open(argv[1], O_RDONLY)) ||
	    jvm_open_memory(&jvm, &core.memory, open(argv[2], O_RDONLY), strtoull(argv[3], NULL, 0),
			    argv[1], &fault)) {
		fprintf(stderr, "%s\n", fault.text);
		return 1;
	}
	printf("jvm %s %s %s\n", traits_of(&jvm->identity)->name, jvm->identity.version,
	       jvm->identity.main);
	printf("classes %" PRId64 "\n", occupancy_classes(jvm));
	occupancy_read(&occupancy, jvm);
	for (int i = 0; i < 2; i++) {
		const struct spaces *spaces = i ? &occupancy.capacity : &occupancy.used;

		printf("%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
		       i ? "capacity" : "used", spaces->eden, spaces->survivor, spaces->old,
		       spaces->heap, spaces->metaspace);
	}
	for (size_t i = 0; i < jvm->flags.count; i++) {
		flags_describe(&jvm->flags, &jvm->flags.list[i], &setting);
		printf("flag %s %s\n", setting.name, setting.value);
	}
	print_old(jvm);
	jvm_close(jvm);
	return 0;
}
