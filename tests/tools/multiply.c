// SPDX-License-Identifier: MIT
/* multiply IN OUT N: a recording's collections over and over, N in all, one with a 9 s pause. */
#include <fcntl.h>
#include <stdlib.h>

#include "user/store/recording_reader.h"
#include "user/store/recording_writer.h"

static struct recording_writer writer;
static int64_t wanted;
static int64_t shift_ns;
static struct observation last;

static void take(void *context, const struct observation *observation)
{
	struct observation copy = *observation;

	(void)context;
	copy.uptime_ns += shift_ns;
	copy.time_ns += shift_ns;
	if (copy.type == OBSERVED_GC && writer.collections == wanted / 3)
		copy.gc.pause_ns = 9 * SECOND;
	if (copy.type == OBSERVED_GC ? writer.collections < wanted
				     : copy.type == OBSERVED_JVM && !shift_ns)
		recording_writer_take(&writer, &copy);
	last = copy;
}

int main(int argc, char **argv)
{
	struct fault fault;
	struct recording_reader *reader;

	if (argc != 4 || recording_writer_open(&writer, creat(argv[2], 0600)))
		return 2;

	int in = open(argv[1], O_RDONLY);

	for (wanted = strtoll(argv[3], NULL, 10); writer.collections < wanted;
	     shift_ns = last.uptime_ns) {
		if (recording_reader_open(&reader, in, argv[1], (struct sink){ take, NULL },
					  &fault))
			return 1;
		while (recording_reader_pump(reader))
			;
		recording_reader_close(reader);
	}
	recording_writer_take(&writer, &last);
	return recording_writer_flush(&writer) != 0;
}
