// SPDX-License-Identifier: MIT
/* Each answer of `jgctop memory`, from made-up readings. */
#include "model/text.h"
#include "tests/unit/unit.h"
#include "user/output/memory_advice.h"

#define READINGS 21
#define HOUR (3600 * SECOND)

/* A JVM's memory as it is read each second. Static, since it is large. */
static struct {
	struct memory_parts now;
	int64_t uptime_ns;
	struct jvm_identity jvm;
	bool has_ended;
	struct memory_trends trends;
	struct memory_sites sites;
	struct native_holders holders;
	struct memory_evidence evidence;
	struct memory_answer answer;
} run;

/* A healthy G1 server with a heap of 4G, in a container of 6G. */
static struct memory_parts *begin(int64_t uptime_ns)
{
	static const int64_t megabytes[] = { 3000, 120, 60, 130, 20, 150, 30, 40, 10 };
	struct memory_parts *now = &run.now;

	memory_sites_free(&run.sites);
	memset(&run, 0, sizeof(run));
	run.uptime_ns = uptime_ns;
	run.jvm = (struct jvm_identity){ 4242, .jdk = 21, .version = "21.0.5" };
	run.evidence = (struct memory_evidence){ &run.trends, &run.sites };
	memory_parts_init(now);
	for (int part = 0; part < MEMORY_PARTS; part++)
		now->parts[part] = megabytes[part] * MB;
	now->threads = 150;
	now->classes = 20000;
	now->heap_max = 4 * GB;
	now->malloc.allocated = 160 * MB;
	now->owners.direct = (struct direct_memory){ 8 * MB, 100, 4 * GB };
	now->container.limit = 6 * GB;
	return now;
}

static void take_reading(void)
{
	run.now.resident = 0;
	for (int part = 0; part < MEMORY_PARTS; part++)
		add_known(&run.now.resident, run.now.parts[part]);
	run.now.container.charged = run.now.resident;
	memory_trends_add(&run.trends, (struct instant){ run.uptime_ns, run.uptime_ns }, &run.now);
	run.uptime_ns += SECOND;
}

/* Runs the statement after each of the readings but the last. `i` counts from 0. */
#define EACH_SECOND for (int i = 0; take_reading(), i < READINGS - 1; i++)

static void allocate(int64_t bytes)
{
	run.now.parts[PART_MALLOC_USED] += bytes;
	run.now.malloc.allocated += bytes;
}

/* A stack of two Java frames, of which the inner one is the JDK's. */
static void add_site(enum memory_part part, const char *method, int64_t bytes, int64_t count)
{
	const char *names[] = { "", method, "java.util.zip.Deflater.init" };

	run.sites.coverage.has_malloc = true;
	for (int depth = 0; depth < 3; depth++) {
		struct call call = { PROFILE_NATIVE, depth ? FRAME_JAVA : FRAME_THREAD, depth,
				     .part = part };

		call.samples = depth == 2 ? count : 0;
		call.bytes = depth == 2 ? bytes : 0;
		TEXT_COPY(call.name, names[depth]);
		memory_sites_take(&run.sites, &call);
	}
}

static void add_owners(enum owner_kind kind, int64_t held, int64_t waiting)
{
	run.evidence.holders = &run.holders;
	run.holders.totals[kind] =
		(struct owner_totals){ { held / MB, held }, { waiting / MB, waiting } };
	run.holders.holders[run.holders.count++] =
		(struct native_holder){ kind, { held / MB, held }, "", "static shop.Zip.open" };
}

/* Checks the ids of all findings, and returns the first in words. */
static const char *expect(const char *ids)
{
	static char text[4096];
	char found[256] = "";

	if (!run.trends.readings)
		take_reading();
	assert_true(memory_sites_rank(&run.sites, &run.trends));
	run.answer = memory_diagnose(&run.evidence);
	text[0] = 0;
	for (int i = 0; i < run.answer.count; i++) {
		struct memory_advice advice = memory_advise(&run.answer.findings[i], &run.evidence,
							    &run.jvm, !run.has_ended);

		TEXT_ADD(found, "%s%s", i ? " " : "", advice.id);
		if (!i)
			TEXT_ADD(text, "%s. %s %s", advice.title, advice.evidence, advice.advice);
	}
	assert_string_equal(found, ids);
	return text;
}

static void assert_says(const char *text, const char *words)
{
	if (!strstr(text, words))
		assert_string_equal(text, words);
}

TEST(one_healthy_reading_lists_its_checks_and_does_not_rule_out_a_leak)
{
	begin(HOUR);

	const char *text = expect("none");

	assert_says(text, "fragmentation, threads, classes, direct buffers");
	assert_says(text, "a full heap fits the container");
	assert_says(text, "One reading cannot show a leak");
}

TEST(one_reading_of_much_malloc_is_no_leak)
{
	begin(HOUR)->parts[PART_HEAP] = GB;
	allocate(GB);
	assert_says(expect("large_part"), "--duration 2m 4242");
}

TEST(steady_malloc_is_a_leak_at_the_method_that_has_most_of_it)
{
	begin(10 * SECOND);
	EACH_SECOND
	allocate(MB);
	add_site(PART_MALLOC_USED, "shop.Log.roll", 2 * MB, 10);
	add_site(PART_MALLOC_USED, "shop.Zip.pack", 17 * MB, 70);

	const char *text = expect("leak");

	assert_says(text, "A leak of native memory, in shop.Zip.pack.");
	assert_says(text, "from 150M to 170M");
	assert_says(text, "limit of 6.00G in about 43min");
	assert_int_equal(run.sites.growth.count, 3);
	assert_int_equal(run.sites.growth.items[0].bytes, 17 * MB);
	assert_null(run.sites.growth.items[2].site);
	assert_int_equal(run.sites.growth.items[2].bytes, MB);
}

TEST(a_site_is_charged_to_the_caller_of_a_jni_method)
{
	struct frame frames[] = { { FRAME_NATIVE, "malloc", UNKNOWN },
				  { FRAME_JAVA, "org.rocksdb.Options.newOptions", UNKNOWN },
				  { FRAME_JAVA, "java.util.Optional.map", 260 },
				  { FRAME_JAVA, "shop.Store.open", 12 } };
	struct trace trace = { frames, COUNT(frames), .name = "" };
	struct call_tree *tree = &run.sites.trees[PART_MALLOC_USED];

	assert_string_equal(site_method(call_tree_add(tree, &trace))->name, "shop.Store.open");
	trace.count = 2;
	assert_string_equal(site_method(call_tree_add(tree, &trace))->name, frames[1].name);
	trace.count = 1;
	trace.name = "rocksdb:low";
	assert_string_equal(site_method(call_tree_add(tree, &trace))->name, "rocksdb:low");
	call_tree_free(tree);
}

TEST(a_leak_shows_under_churn_of_twenty_times_its_rate)
{
	begin(HOUR);
	EACH_SECOND
	allocate(MB + (i % 3 == 2 ? -40 : 20) * MB);
	expect("leak");
}

TEST(a_site_that_keeps_much_makes_up_for_an_uneven_rise)
{
	for (int has_site = 0; has_site < 2; has_site++) {
		begin(HOUR);
		EACH_SECOND
		allocate(i == 7 ? -7 * MB : MB);
		if (has_site)
			add_site(PART_MALLOC_USED, "shop.Zip.pack", 12 * MB, 70);
		expect(has_site ? "leak" : "unsteady");
	}
}

TEST(blocks_that_are_never_touched_are_a_leak_too)
{
	begin(HOUR);
	EACH_SECOND
	run.now.malloc.allocated += MB;
	assert_says(expect("leak"), "resident or not");
}

TEST(a_leak_that_begins_late_is_found)
{
	begin(HOUR);
	EACH_SECOND
	allocate(i >= 9 ? MB : 0);
	expect("leak");
}

TEST(a_young_jvm_without_one_site_may_be_warming_up)
{
	begin(10 * SECOND);
	EACH_SECOND
	{
		allocate(2 * MB);
		run.now.classes += 100;
		run.now.parts[PART_METASPACE] += MB / 2;
	}
	for (char name[] = "a.run"; name[0] < 'k'; name[0]++) {
		add_site(PART_MALLOC_USED, name, 3 * MB, 1);
		add_site(PART_METASPACE, name, MB, 200);
	}
	assert_says(expect("growing growing"), "may be warm-up");
}

TEST(a_step_a_sawtooth_and_a_levelling_curve_are_no_leak)
{
	begin(HOUR);
	EACH_SECOND
	allocate(i == 10 ? 64 * MB : 0);
	assert_says(expect("unsteady"), "not steadily");
	begin(HOUR);
	EACH_SECOND
	allocate(i % 4 == 3 ? -30 * MB : 10 * MB);
	expect("none");
	begin(HOUR);
	EACH_SECOND
	allocate((int64_t)(8.0 * MB * pow(0.8, i)));
	expect("unsteady");
}

TEST(two_readings_are_too_few_for_a_leak)
{
	begin(HOUR);
	take_reading();
	allocate(100 * MB);
	take_reading();
	assert_says(expect("unsteady"), "too short a time");
}

TEST(a_heap_that_is_touched_for_the_first_time_is_no_leak)
{
	begin(HOUR);
	EACH_SECOND
	{
		run.now.parts[PART_HEAP] += 40 * MB;
		run.now.parts[PART_GC] += MB;
		run.now.parts[PART_CODE] += MB;
	}
	assert_says(expect("none"), "+800M are pages that were touched for the first time");
}

TEST(fragmentation_is_not_a_leak)
{
	struct memory_parts *now = begin(HOUR);

	now->malloc.arenas = 64;
	now->malloc.trimmable = 500 * MB;
	now->malloc.in_extra_arenas = 400 * MB;
	EACH_SECOND
	{
		now->parts[PART_MALLOC_FREE] += 30 * MB;
		allocate(MB);
	}

	const char *text = expect("fragmentation");

	assert_says(text, "It is not a leak");
	assert_says(text, "`jcmd 4242 System.trim_native_heap` would give back about 500M");
	assert_says(text, "TrimNativeHeapInterval");
	assert_says(text, "MALLOC_ARENA_MAX=2 in place of 64 arenas could save up to 400M");
	run.has_ended = true;
	assert_says(expect("fragmentation"), "`jcmd PID System.trim_native_heap`");
}

TEST(trimming_is_advised_only_where_the_jdk_has_it)
{
	static const struct {
		int jdk;
		const char *version;
		bool has_command, has_flag;
	} jdks[] = { { 8, "1.8.0_402" },
		     { 11, "11.0.12" },
		     { 11, "11.0.22", true },
		     { 17, "17.0.5", true },
		     { 17, "17.0.13", true, true },
		     { 25, "25", true, true } };

	for (size_t i = 0; i < COUNT(jdks); i++) {
		begin(HOUR)->parts[PART_MALLOC_FREE] = 600 * MB;
		run.now.malloc.trimmable = 500 * MB;
		run.jvm.jdk = jdks[i].jdk;
		TEXT_COPY(run.jvm.version, jdks[i].version);

		const char *text = expect("fragmentation");

		assert_int_equal(!!strstr(text, "jcmd"), jdks[i].has_command);
		assert_int_equal(!!strstr(text, "TrimNativeHeapInterval"), jdks[i].has_flag);
	}
}

TEST(growth_of_an_allocator_that_is_not_split_is_not_called_a_leak)
{
	begin(HOUR)->parts[PART_MALLOC_FREE] = UNKNOWN;
	run.now.malloc = malloc_state_unknown();
	EACH_SECOND
	run.now.parts[PART_MALLOC_USED] += MB;
	assert_says(expect("growing"), "a leak, or fragmentation");
}

TEST(direct_buffers_that_are_held_leak_and_dropped_ones_wait)
{
	for (int is_held = 0; is_held < 2; is_held++) {
		begin(HOUR);
		EACH_SECOND
		{
			allocate(5 * MB);
			run.now.owners.direct.bytes += 5 * MB;
		}
		add_owners(OWNER_DIRECT_BUFFER, (is_held ? 108 : 8) * MB, (is_held ? 0 : 100) * MB);
		if (is_held)
			assert_says(expect("leak"),
				    "static shop.Zip.open holds 108 direct buffers");
		else
			assert_says(expect("waiting_owners"), "keep 100M until a collection");
	}
}

TEST(one_reading_names_the_holder_of_many_deflaters)
{
	begin(HOUR);
	allocate(GB);
	add_owners(OWNER_DEFLATER, GB, 0);

	const char *text = expect("held_owners");

	assert_says(text, "static shop.Zip.open holds 1,024 deflaters");
	assert_says(text, "cannot tell whether that is a leak");
}

TEST(threads_that_pile_up_explain_their_own_malloc)
{
	begin(10 * SECOND);
	EACH_SECOND
	{
		run.now.threads += 20;
		run.now.parts[PART_STACKS] += 2 * MB;
		allocate(300 * KB);
	}
	add_site(PART_STACKS, "shop.Mail.send", 30 * MB, 300);
	add_site(PART_STACKS, "shop.Feed.poll", 10 * MB, 100);
	assert_says(expect("thread_growth"), "started by shop.Mail.send");
}

TEST(a_steady_number_of_threads_can_be_too_many)
{
	begin(HOUR)->threads = 5000;
	assert_says(expect("many_threads"), "Too many threads: 5,000");
}

TEST(classes_pile_up_at_their_loader)
{
	begin(10 * SECOND);
	EACH_SECOND
	{
		run.now.classes += 200;
		run.now.parts[PART_METASPACE] += MB;
	}
	add_site(PART_METASPACE, "shop.Rules.compile", 20 * MB, 4000);
	assert_says(expect("class_growth"), "loaded by shop.Rules.compile");
	begin(HOUR)->parts[PART_METASPACE] = 1600 * MB;
	expect("many_classes");
}

TEST(classes_that_are_unreachable_only_wait_to_be_unloaded)
{
	begin(HOUR);
	EACH_SECOND
	{
		run.now.classes += 200;
		run.now.parts[PART_METASPACE] += MB;
	}
	run.sites.coverage.has_classes = true;
	add_site(PART_METASPACE, "shop.Rules.compile", 50 * KB, 10);
	assert_says(expect("waiting_classes"), "It is not a leak");
}

TEST(memory_that_netty_counts_and_nothing_holds_is_lost)
{
	begin(HOUR)->owners.netty.bytes = 300 * MB;
	add_owners(OWNER_NETTY_MEMORY, 100 * MB, 150 * MB);
	assert_says(expect("lost_buffers"), "200M was dropped without release()");
	begin(HOUR)->owners.netty.bytes = 300 * MB;
	add_owners(OWNER_NETTY_MEMORY, 100 * MB, 0);
	run.holders.reading.quality = HEAP_PARTIAL;
	expect("none");
}

TEST(mappings_that_grow_are_a_leak_only_with_a_site)
{
	for (int has_site = 0; has_site < 2; has_site++) {
		begin(HOUR);
		EACH_SECOND
		run.now.parts[PART_OTHER] += MB;
		if (has_site)
			add_site(PART_OTHER, "shop.Index.open", 20 * MB, 20);
		expect(has_site ? "leak" : "growing");
	}
}

TEST(a_heap_that_does_not_fit_gets_sizes_that_do)
{
	begin(HOUR)->container.limit = 4400 * MB;

	const char *text = expect("heap_over_limit");

	/* 552M are outside: 1.06 x 3496 + 1.25 x 552 = 4396, and 1.06 x 4096 + 690 = 5032. */
	assert_says(text, "Set -Xmx3496m");
	assert_says(text, "limit to 5032M");
}

TEST(mapped_files_do_not_count_against_the_heap)
{
	begin(HOUR)->parts[PART_FILES] = 2 * GB;
	expect("none");
}

TEST(tmpfs_counts_unless_it_is_the_heap)
{
	begin(HOUR)->container.tmpfs = GB;
	assert_says(expect("container"), "/dev/shm");
	begin(HOUR)->container.tmpfs = 3 * GB;
	run.now.container.own_tmpfs = 3 * GB;
	expect("none");
}

TEST(direct_memory_near_its_limit_is_named)
{
	begin(HOUR)->owners.direct = (struct direct_memory){ 62 * MB, 62, 64 * MB };
	assert_says(expect("direct_limit"), "-XX:MaxDirectMemorySize");
	begin(HOUR)->owners.direct = (struct direct_memory){ 62 * MB, 62, 64 * MB };
	add_owners(OWNER_DIRECT_BUFFER, 2 * MB, 60 * MB);
	expect("none");
}

TEST(unknown_parts_are_never_healthy_and_never_a_leak)
{
	struct memory_parts *now = begin(HOUR);

	memory_parts_init(now);
	now->parts[PART_OTHER] = GB;
	EACH_SECOND
	now->parts[PART_OTHER] += 20 * MB;
	assert_says(expect("unread"), "Not known: heap, metaspace");
}
