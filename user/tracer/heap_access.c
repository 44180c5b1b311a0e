// SPDX-License-Identifier: MIT
#include "user/tracer/heap_access.h"

void heap_access_init(struct heap_access *access, const struct jvm *jvm, struct heap_moves *moves)
{
	*access = (struct heap_access){ jvm, moves, { UNKNOWN, UNKNOWN }, { .pagemap = -1 } };
}

void heap_access_close(struct heap_access *access)
{
	pagemap_close(&access->pages);
}

void heap_access_notice_swap(struct heap_access *access)
{
	const struct process *process = &access->jvm->process;
	struct process_status status;

	if (!process->pid || access->pages.pagemap >= 0)
		return;
	process_status(process, &status);
	if (status.swapped > 0)
		pagemap_open(&access->pages, process);
}

bool heap_access_holds(const struct heap_access *access)
{
	return heap_moves_hold(access->moves, access->jvm->memory, &access->epoch);
}

static bool is_swapped(const struct heap_access *access, uint64_t address, size_t bytes)
{
	return access->pages.pagemap >= 0 && pagemap_has_swapped(&access->pages, address, bytes);
}

static uint64_t viewed(const struct heap_access *access, uint64_t address)
{
	return access->moves->view ? access->moves->view(access->moves, address) : address;
}

int heap_access_read_pieces(struct heap_access *access, struct iovec *local,
			    const struct iovec *remote, size_t count)
{
	struct iovec places[MOST_ACCESS_PIECES];

	for (size_t i = 0; i < count; i++) {
		uint64_t address = viewed(access, (uint64_t)remote[i].iov_base);

		if (is_swapped(access, address, remote[i].iov_len))
			local[i].iov_len = 0;
		places[i] = (struct iovec){ (void *)address, local[i].iov_len };
	}
	memory_read_pieces(access->jvm->memory, local, places, count);
	return access->defers_check || heap_access_holds(access) ? 0 : -EAGAIN;
}

int heap_access_read(struct heap_access *access, uint64_t address, void *to, size_t bytes)
{
	address = viewed(access, address);
	if (is_swapped(access, address, bytes)) {
		access->met_swap = true;
		return -EFAULT;
	}

	bool is_read = memory_read(access->jvm->memory, address, to, bytes);

	if (!access->defers_check && !heap_access_holds(access))
		return -EAGAIN;
	if (!is_read)
		access->met_hole = true;
	return is_read ? 0 : -EFAULT;
}
