// SPDX-License-Identifier: MIT
/* Any bytes, as a recording or as a block's records, give a report and no undefined behaviour. */
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"
#include "user/output/html/report_html.h"
#include "user/store/recording_reader.h"
#include "user/store/recording_writer.h"

static FILE *out;
static struct report_html *html;
static bool in_run;

static void take(void *report, const struct observation *observation)
{
	if (in_run == (observation->type == OBSERVED_JVM))
		abort();
	in_run = observation->type != OBSERVED_END;
	run_report_take(report, observation);
	report_html_take(html, report, observation, out);
	if (in_run)
		return;
	run_report_print(report, &(struct page){ out });
	run_report_json(report, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct recording_writer writer;
	static struct run_report *report;
	int fd = fuzz_file("", 0);
	struct recording_reader *reader;
	struct fault fault;

	if (!report) {
		report = run_report_create();
		html = report_html_create();
		out = fopen("/dev/null", "w");
	}
	/* The checksum would keep the fuzzer from the records, so the writer frames them. */
	recording_writer_open(&writer, fd);
	writer.pending_bytes = min64((int64_t)size, BLOCK_RAW_BYTES);
	memcpy(writer.pending, data, writer.pending_bytes);
	recording_writer_flush(&writer);
	if (write(fd, data, size) >= 0 &&
	    !recording_reader_open(&reader, fd, "", (struct sink){ take, report }, &fault)) {
		while (recording_reader_pump(reader))
			;
		recording_reader_close(reader);
	}
	if (in_run)
		abort();
	recording_writer_close(&writer);
	close(fd);
	return 0;
}
