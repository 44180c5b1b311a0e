// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>

#include "user/cmd/command.h"
#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/output/json.h"
#include "user/store/dump_files.h"

static struct value date(const void *time_ns)
{
	static struct label label;

	label = label_date(*(const int64_t *)time_ns);
	return (struct value){ .pointer = label.text };
}

GETTER(trigger_word, struct observation, pointer,
       at->type == OBSERVED_TRIGGER ? trigger_name(at->trigger) : NULL)
GETTER(ending_word, struct ending, pointer,
       at->out_of_memory ? "oom_exit"
       : at->crashed	 ? "crashed"
			 : ending_name(at->kind))

static const struct field dump_fields[] = {
	{ NULL, UNIT_WORD, MEMBER(dump, trigger.time_ns), date,
	  COLUMN("TIME", -19, "of the trigger") },
	{ "application", UNIT_TEXT, MEMBER(dump, jvm.main),
	  COLUMN("APPLICATION", -20, "the main class or jar") },
	{ "pid", UNIT_ID, MEMBER(dump, jvm.pid) },
	{ "", UNIT_OBJECT, MEMBER(dump, jvm.place), .members = place_fields },
	{ "trigger", UNIT_WORD, MEMBER(dump, trigger), trigger_word,
	  COLUMN("TRIGGER", -17, "why it was set aside") },
	{ NULL, UNIT_WORD, MEMBER(dump, end), ending_word,
	  COLUMN("ENDING", -10, "of the JVM, if that is in the dump") },
	{ "", UNIT_OBJECT, MEMBER(dump, end), .members = ending_fields },
	{ "bytes", UNIT_BYTES, MEMBER(dump, bytes) },
	{ "file", UNIT_TEXT, MEMBER(dump, path),
	  COLUMN("FILE", REST, "for report, watch and the rest") },
	{ 0 },
};

struct printer {
	struct page page;
	bool json;
	int64_t rows;
};

static void print(void *context, const struct dump *dump)
{
	struct printer *printer = context;
	struct row row = { { dump } };

	if (printer->json) {
		json_record(printer->page.out, "dump", dump->trigger.time_ns,
			    dump->trigger.uptime_ns, dump_fields, row);
		return;
	}
	if (!printer->rows++)
		table_heading(&printer->page, dump_fields);
	table_row(&printer->page, TONE_PLAIN, dump_fields, row);
}

static int run(const struct options *options, FILE *out, struct fault *fault)
{
	struct printer printer = { page_for(out), options->json };
	const char *folder = options->operand_count ? options->operands[0] : ".";

	if (options->operand_count > 1 || options->launch)
		return fail(fault, EUSAGE, "give one folder at most");

	int error = dump_files_each(folder, print, &printer, fault);

	if (!error && !options->operand_count && !access(USUAL_FOLDER, F_OK))
		error = dump_files_each(USUAL_FOLDER, print, &printer, fault);
	if (!error && !printer.json && !printer.rows)
		page_note(&printer.page, TONE_PLAIN, NULL, "No dumps in %s%s.", folder,
			  options->operand_count ? "" : " or " USUAL_FOLDER);
	return error;
}

const struct command dumps_command = {
	.name = "dumps",
	.purpose = "list the flight recorder's dumps",
	.operands = "[DIR]",
	.details = "Without DIR: those in the current folder and in " USUAL_FOLDER ".\n",
	.options = TAKES(JSON) | TAKES(OUTPUT) | TAKES(FORCE),
	.columns = dump_fields,
	.run = run,
};
