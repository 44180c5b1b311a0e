// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/unit/scratch.h"
#include "user/linux/cgroup.h"
#include "user/linux/container.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UID "11111111-2222-3333-4444-555555555555"

static struct cgroup cgroup_of(const char *groups, const char *root, const char *type)
{
	char line[512];
	struct cgroup cgroup;

	snprintf(line, sizeof(line), "30 20 0:27 %s %s rw shared:4 - %s\n", root, scratch_path(""),
		 type);

	FILE *mounts = fmemopen(line, strlen(line), "r");

	cgroup_locate(&cgroup, groups, mounts);
	fclose(mounts);
	return cgroup;
}

static struct limits limits_of(const char *groups, const char *root, const char *type)
{
	struct cgroup cgroup = cgroup_of(groups, root, type);
	struct limits limits;

	cgroup_read(&cgroup, &limits);
	return limits;
}

TEST(version_2_takes_the_tightest_limit_on_the_way_up)
{
	scratch_write("pod/memory.max", "1048576\n");
	scratch_write("pod/memory.current", "4096\n");
	scratch_write("pod/cpu.max", "max 100000\n");
	scratch_write("pod/app/memory.max", "max\n");
	scratch_write("pod/app/memory.events", "low 0\noom 4\noom_kill 2\noom_group_kill 0\n");
	scratch_write("pod/app/cpu.max", "150000 100000\n");
	scratch_write("pod/app/cpu.stat",
		      "usage_usec 9\nnr_periods 8\nnr_throttled 3\nthrottled_usec 7\n");

	struct limits limits = limits_of("0::/pod/app\n", "/", "cgroup2 cgroup2 rw");

	assert_int_equal(limits.memory_limit, 1048576);
	assert_int_equal(limits.memory_charged, 4096);
	assert_int_equal(limits.oom_kills, 2);
	assert_true(limits.cpu_quota == 1.5);
	assert_int_equal(limits.throttled_periods, 3);
	assert_int_equal(limits.throttled_ns, 7000);
}

TEST(version_1_without_a_limit_is_unknown_and_follows_the_mounts_root)
{
	const char *groups = "4:cpu,cpuacct:/docker/one\n3:memory:/docker/one\n0::/other\n";

	scratch_write("one/memory.limit_in_bytes", "9223372036854771712\n");
	scratch_write("one/cpu.cfs_quota_us", "50000\n");
	scratch_write("one/cpu.cfs_period_us", "100000\n");
	assert_int_equal(limits_of(groups, "/docker", "cgroup cgroup rw,memory").memory_limit,
			 UNKNOWN);
	assert_true(limits_of(groups, "/docker", "cgroup cgroup rw,cpu,cpuacct").cpu_quota == 0.5);
	assert_true(isnan(limits_of(groups, "/dock", "cgroup cgroup rw,cpu,cpuacct").cpu_quota));
	assert_true(isnan(limits_of(groups, "/docker", "cgroup cgroup rw,cpuset").cpu_quota));
}

TEST(spare_memory_is_that_of_the_fullest_group_and_counts_inactive_page_cache)
{
	struct cgroup cgroup = cgroup_of("0::/node/tool\n", "/", "cgroup2 cgroup2 rw");

	assert_int_equal(cgroup_spare_memory(&cgroup), UNKNOWN);
	scratch_write("node/tool/memory.max", "1000\n");
	scratch_write("node/tool/memory.current", "900\n");
	scratch_write("node/tool/memory.stat", "anon 1\nactive_file 7\ninactive_file 300\n");
	assert_int_equal(cgroup_spare_memory(&cgroup), 400);
	scratch_write("node/memory.max", "5000\n");
	scratch_write("node/memory.current", "4950\n");
	assert_int_equal(cgroup_spare_memory(&cgroup), 50);
}

TEST(from_a_container_the_hosts_mount_leads_to_another_pods_group)
{
	scratch_write("kubepods/burstable/pod7/app/memory.max", "2048\n");
	assert_int_equal(limits_of("0::/../../pod7/app\n", "/../../../..", "cgroup2 cgroup2 rw")
				 .memory_limit,
			 2048);
	assert_int_equal(limits_of("0::/../../pod7/app\n", "/", "cgroup2 cgroup2 rw").memory_limit,
			 UNKNOWN);
}

static struct container_memory container_of(const char *groups, const char *type, bool is_whole)
{
	struct cgroup cgroup = cgroup_of(groups, "/", type);
	struct memory_parts memory;

	memory_parts_init(&memory);
	cgroup_read_memory(&cgroup, is_whole, &memory.container);
	return memory.container;
}

TEST(a_pods_charge_is_split_where_its_limit_is_set)
{
	const char *type = "cgroup2 cgroup2 rw";

	scratch_write("shop/memory.max", "9000\n");
	scratch_write("shop/memory.current", "8000\n");
	scratch_write("shop/memory.stat", "anon 4000\nfile 3000\nkernel 900\nkernel_stack 1\n"
					  "sock 100\nshmem 1200\ninactive_anon 7\n");
	scratch_write("shop/cgroup.procs", "");
	scratch_write("shop/app/memory.max", "max\n");
	scratch_write("shop/app/cgroup.procs", "10\n11\n");
	scratch_write("shop/sidecar/cgroup.procs", "12\n");

	struct container_memory container = container_of("0::/shop/app\n", type, true);

	assert_int_equal(container.limit, 9000);
	assert_int_equal(container.charged, 8000);
	assert_int_equal(container.anonymous, 4000);
	assert_int_equal(container.page_cache, 1800);
	assert_int_equal(container.tmpfs, 1200);
	assert_int_equal(container.kernel, 1000);
	assert_int_equal(container.other_processes, 2);
	assert_int_equal(container_of("0::/shop/app\n", type, false).other_processes, UNKNOWN);

	/* As before Linux 5.18 */
	scratch_write("shop/memory.stat", "anon 1\nkernel_stack 16\npagetables 32\npercpu 4\n"
					  "sock 2\nslab_reclaimable 60\nslab 64\n");
	container = container_of("0::/shop/app\n", type, true);
	assert_int_equal(container.kernel, 118);
	assert_int_equal(container.page_cache, UNKNOWN);
}

TEST(version_1_without_a_limit_is_split_only_when_all_is_asked_for)
{
	const char *type = "cgroup cgroup rw,memory";

	scratch_write("free/memory.limit_in_bytes", "9223372036854771712\n");
	scratch_write("free/memory.usage_in_bytes", "700\n");
	scratch_write("free/memory.kmem.usage_in_bytes", "50\n");
	scratch_write("free/memory.stat", "cache 1\nrss 2\nshmem 1\ntotal_cache 250\n"
					  "total_rss 400\ntotal_rss_huge 0\ntotal_shmem 30\n");

	struct container_memory container = container_of("3:memory:/free\n", type, true);

	assert_int_equal(container.limit, UNKNOWN);
	assert_int_equal(container.charged, 700);
	assert_int_equal(container.anonymous, 400);
	assert_int_equal(container.page_cache, 220);
	assert_int_equal(container.tmpfs, 30);
	assert_int_equal(container.kernel, 50);
	assert_int_equal(container_of("3:memory:/free\n", type, false).charged, UNKNOWN);
}

TEST(each_runtimes_spelling_is_understood)
{
	static const char *const cases[][4] = {
		{ "0::/system.slice/kafka.service\n", "kafka.service", "", "" },
		{ "0::/user.slice/user@1000.service/app.slice/a.scope\n", "", "", "" },
		{ "3:memory:/docker/" ID "\n0::/system.slice/containerd.service\n", "",
		  "0123456789ab", "" },
		{ "0::/system.slice/docker-" ID ".scope\n", "", "0123456789ab", "" },
		{ "0::/machine.slice/libpod-" ID ".scope/container\n", "", "0123456789ab", "" },
		{ "0::/lxc.payload.web\n", "", "web", "" },
		{ "3:memory:/kubepods/burstable/pod" UID "/" ID "\n", "", "0123456789ab",
		  "cart-0" },
		{ "0::/kubepods.slice/kubepods-pod11111111_2222_3333_4444_555555555555.slice/"
		  "crio-" ID ".scope\n",
		  "", "0123456789ab", "cart-0" },
	};

	scratch_write("pods/shop_cart-0_" UID "/app", "");
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct place place = { "" };

		container_from_groups(&place, cases[i][0], scratch_path(""));
		assert_string_equal(place.unit, cases[i][1]);
		assert_string_equal(place.container, cases[i][2]);
		assert_string_equal(place.pod, cases[i][3]);
	}
}
