// SPDX-License-Identifier: MIT
/* Any bytes, read as a GC log and analysed, give observations in order and no undefined act. */
#include <stdlib.h>
#include <string.h>

#include "model/analysis/analysis.h"
#include "tests/fuzz/fuzz.h"
#include "user/gclog/reader.h"

/* A byte from 0x80 up stands for one of these, so that the fuzzer starts with whole records. */
static const char *const phrases[] = {
	"OpenJDK 64-Bit Server VM (25.1) for linux JRE (1.8.0_1-b1)\n",
	"CommandLine flags: -XX:MaxHeapSize=99999999 ",
	"-XX:+UseG1GC -XX:G1HeapRegionSize=",
	"-XX:SurvivorRatio=",
	"2024-01-31 12:00:00 GC log file created gc.log.1\n",
	"2024-01-31T12:00:00.123+0100: 1.500: ",
	"[GC (Allocation Failure) ",
	"[Full GC (Ergonomics) ",
	"[GC pause (young)",
	"[GC (CMS Final Remark) ",
	"[ParNew: 900K->90K(1000K), 0.01 secs]",
	"[PSYoungGen: 900K->90K(1000K)]",
	"[CMS: 900K->90K(1000K), 0.01 secs]",
	"[1 CMS-initial-mark: 9K(90K)] 10K(99K)",
	"[CMS-concurrent-sweep: 0.1/0.2 secs]",
	" (promotion failed)",
	" 1900K->1090K(3000K)",
	", 0.02 secs]\n",
	"   [Eden: 8M(8M)->0B(9M) Survivors: 1M->2M Heap: 20M(64M)->14.5M(64M)]\n",
	"Desired survivor size 1024 bytes, new threshold 2 (max 15)\n",
	"- age   1: 4096 bytes\n",
	"{Heap before GC\n from space 8K, 5% used [0x1000, 0x1100, 0x3000)\n",
	"Heap after GC\n garbage-first heap total 9K, used 5K [0x1000, 0x1100, 0x3000)\n",
	"Total time for which application threads were stopped: 0.5 seconds\n",
	"[2024-01-31T12:00:00.123+0100][1.500s][info][gc] ",
	"Using G1\n",
	"Using Shenandoah\n",
	"GC(1) ",
	"GC(2) ",
	"Pause Young (Allocation Failure)",
	"Pause Full (Allocation Failure)",
	"Pause Initial Mark",
	"Concurrent Sweep",
	"Garbage Collection (Warmup)",
	" 60M->20M(64M) 1.5ms\n",
	"DefNew: 9K(9K)->1K(9K) Eden: 8K(8K)->0K(8K) From: 1K(1K)->1K(1K)\n",
	"Tenured: 9K->10K(90K)\n",
	"GC(1) Eden regions: 9->0(9)\nGC(1) Survivor regions: 1->2(2)\nGC(1) Old regions: 3->4\n",
	"GC(1) Humongous regions: 1->1\nGC(1) Age table\n",
	"Allocation Stall (main) 1.5ms\n",
	"[Pause Init Mark",
	"[Pause Degenerated GC (Mark)",
	"[Concurrent cleanup",
	", start]\n",
	" 60M->20M(64M), 1.5 ms]\n",
	"Trigger: GC request (System.gc())\n",
	"2024-01-31T12:00:00.123456789Z ",
	"stdout P ",
	"stderr F ",
	"Jan 31 12:00:00",
	"Wed 2024-01-31 12:00:00 UTC",
	"1706702400.123456 ",
	"<14>1 ",
	" host java[1]: ",
	"[pod/a/b] ",
	"\033[36mshop-1  | ",
	"{\"log\":\"",
	"\\n\",\"time\":\"2024-01-31T12:00:00Z\"}\n",
	"99999999",
	"9007199254740991",
};

struct checker {
	struct analysis analysis;
	bool in_run;
};

static void check(void *context, const struct observation *observation)
{
	struct checker *checker = context;

	if (checker->in_run == (observation->type == OBSERVED_JVM))
		abort();
	checker->in_run = observation->type != OBSERVED_END;
	analysis_take(&checker->analysis, observation);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct checker checker;
	struct fault fault;
	struct gclog *log = gclog_create((struct sink){ check, &checker });

	if (!log)
		return 0;
	do {
		for (size_t i = 0; i < size; i++) {
			const char *phrase = phrases[data[i] % 0x80 % COUNT(phrases)];

			if (data[i] < 0x80)
				gclog_feed(log, (const char *)data + i, 1, &fault);
			else
				gclog_feed(log, phrase, strlen(phrase), &fault);
		}
	} while (gclog_end_pass(log, &fault) > 0);
	gclog_close(log);
	if (checker.in_run)
		abort();
	return 0;
}
