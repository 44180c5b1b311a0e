// SPDX-License-Identifier: MIT
/* A child's malloc, read from outside, against what mallinfo() and malloc_trim() tell the child. */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/unit.h"
#include "user/linux/mappings.h"
#include "user/native/malloc_reader.h"

/* glibc's own, which a sanitizer does not replace. NOLINTBEGIN(bugprone-reserved-identifier) */
void *__libc_malloc(size_t size);
void __libc_free(void *block);
struct mallinfo __libc_mallinfo(void);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Each of the threads, and the main one, allocates blocks and then keeps one in `keeps`. */
struct plan {
	int threads;
	int blocks;
	int least_bytes;
	int most_bytes;
	int keeps;
	bool blocks_sbrk;
};

struct result {
	struct malloc_state found;
	int64_t allocated;
	int64_t retained;
	int64_t mmapped;
	int64_t trimmed;
};

static pthread_barrier_t barrier;

static void allocate(const struct plan *plan)
{
	void **blocks = __libc_malloc(plan->blocks * sizeof(*blocks));
	uint64_t seed = 1;

	for (int i = 0; i < plan->blocks; i++) {
		size_t size = plan->least_bytes +
			      next_random(&seed) % (plan->most_bytes - plan->least_bytes + 1);

		blocks[i] = memset(__libc_malloc(size), 7, size);
	}
	for (int i = 0; i < plan->blocks; i++)
		if ((i + 1) % plan->keeps)
			__libc_free(blocks[i]);
	pthread_barrier_wait(&barrier);
}

static void *run_thread(void *plan)
{
	allocate(plan);
	pause();
	return NULL;
}

static void run_child(const struct plan *plan, struct mallinfo *info)
{
	pthread_t thread;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	__libc_free(__libc_malloc(1));
	if (plan->blocks_sbrk && mmap((char *)sbrk(0) + MB, 1, PROT_NONE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		_exit(1);
	pthread_barrier_init(&barrier, NULL, plan->threads + 1);
	for (int i = 0; i < plan->threads; i++)
		pthread_create(&thread, NULL, run_thread, (void *)plan);
	allocate(plan);
	*info = __libc_mallinfo();
	raise(SIGSTOP);
	malloc_trim(0);
	raise(SIGSTOP);
	_exit(0);
}

/* Without a sanitizer's shadow memory. */
static bool add_if_anonymous(void *ranges, const struct vma *vma)
{
	return strncmp(vma->permissions, "rw-p", 4) != 0 || *vma->path == '/' ||
	       vma->end - vma->start > 200 * MB || range_list_add(ranges, vma->start, vma->end);
}

static struct malloc_state read_malloc(struct process *process)
{
	struct malloc_reader reader = { 0 };
	struct range_list anonymous = { 0 };
	struct pagemap pages;

	assert_true(pagemap_open(&pages, process));
	assert_true(mappings_each_vma(process, add_if_anonymous, &anonymous));
	/* The second reading starts from what the first has left. */
	for (int i = 0; i < 2; i++) {
		malloc_find(&reader, process, &pages, anonymous.items, anonymous.count);
		assert_int_equal(reader.state.free, UNKNOWN);
	}
	malloc_measure(&reader, process, &pages);

	struct malloc_state found = reader.state;

	malloc_reader_free(&reader);
	pagemap_close(&pages);
	free(anonymous.items);
	return found;
}

static int64_t anonymous_once_stopped(const struct process *process)
{
	struct process_status status;
	int how;

	assert_int_equal(waitpid(process->pid, &how, WUNTRACED), process->pid);
	assert_true(WIFSTOPPED(how));
	process_status(process, &status);
	return status.anonymous;
}

static struct result run(struct plan plan)
{
	struct mallinfo *info = mmap(NULL, sizeof(*info), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct process process;
	struct fault fault;
	pid_t child = fork();

	if (!child)
		run_child(&plan, info);
	assert_int_equal(process_open(&process, child, &fault), 0);

	int64_t before = anonymous_once_stopped(&process);
	struct result result = { read_malloc(&process), (int64_t)info->uordblks + info->hblkhd,
				 info->fordblks, info->hblkhd };

	kill(child, SIGCONT);
	result.trimmed = before - anonymous_once_stopped(&process);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	process_close(&process);
	munmap(info, sizeof(*info));
	return result;
}

static void assert_near(int64_t value, int64_t expected, int percent)
{
	assert_in_range(value, expected * (100 - percent) / 100, expected * (100 + percent) / 100);
}

static void assert_exact(const struct result *result)
{
	assert_int_equal(result->found.allocator, ALLOCATOR_GLIBC);
	assert_int_equal(result->found.allocated, result->allocated);
	assert_int_equal(result->found.retained, result->retained);
	assert_int_equal(result->found.mmapped, result->mmapped);
	assert_false(result->found.is_estimate);
}

TEST(fragmented_arenas_equal_mallinfo_and_give_back_what_was_foretold)
{
	struct result result = run((struct plan){ 3, 2000, 16, 20000, 4 });

	assert_exact(&result);
	assert_int_equal(result.found.arenas, 4);
	assert_near(result.found.trimmable, result.trimmed, 5);
	assert_near(result.found.in_extra_arenas, result.found.free / 2, 10);
}

TEST(arena_of_several_heaps_is_followed_to_its_first)
{
	struct result result = run((struct plan){ 1, 800, 90000, 100000, 2 });

	assert_exact(&result);
	assert_near(result.found.free, result.retained, 5);
}

TEST(short_fastbins_are_walked)
{
	struct result result = run((struct plan){ 1, 1500, 16, 100, 4 });

	assert_exact(&result);
}

TEST(neighbouring_mmapped_chunks_are_all_found)
{
	struct result result = run((struct plan){ 0, 100, 300000, 400000, 2 });

	assert_exact(&result);
	assert_true(result.mmapped > 10 * MB);
	assert_near(result.found.used, result.allocated, 3);
}

TEST(bin_too_long_to_walk_is_scanned_exactly)
{
	struct result result = run((struct plan){ 1, 100000, 130, 300, 2 });

	assert_exact(&result);
	assert_true(result.found.trimmable < result.found.free / 20);
}

TEST(dense_fragmentation_of_a_large_arena_is_sampled)
{
	struct result result = run((struct plan){ 0, 300000, 200, 800, 2 });

	assert_near(result.found.retained, result.retained, 2);
	assert_true(result.found.is_estimate);
}

TEST(fastbins_too_long_to_walk_are_estimated_and_merge_into_whole_pages)
{
	struct result result = run((struct plan){ 0, 500000, 16, 100, 1000 });

	assert_near(result.found.retained, result.retained, 2);
	assert_near(result.found.trimmable, result.trimmed, 10);
	assert_true(result.found.is_estimate);
}

TEST(main_arena_is_found_after_sbrk_has_failed)
{
	struct result result = run((struct plan){ 0, 5000, 16, 8000, 4, .blocks_sbrk = true });

	assert_near(result.found.retained, result.retained, 5);
	assert_near(result.found.allocated, result.allocated, 5);
}
