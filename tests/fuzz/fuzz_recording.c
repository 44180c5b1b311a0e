// SPDX-License-Identifier: MIT
/* Any bytes as a recording, or as the records of an intact block, give a report and no undefined
 * act. */
#include <endian.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"
#include "user/output/html/report_html.h"
#include "user/store/recording_reader.h"
#include "user/store/recording_writer.h"

static FILE *out;
static bool in_run;

static void take(void *report, const struct observation *observation)
{
	if (in_run == (observation->type == OBSERVED_JVM))
		abort();
	in_run = observation->type != OBSERVED_END;
	report_take(report, observation);
	if (in_run)
		return;
	report_print(report, &(struct page){ out });
	report_json(report, out);
	report_html_write(report, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct recording_writer writer;
	static struct report *report;
	int fd = fuzz_file("", 0);
	struct recording_reader *reader;
	struct fault fault;

	if (!report) {
		report = report_create(true);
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
