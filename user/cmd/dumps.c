// SPDX-License-Identifier: MIT
/* jgctop dumps: lists the flight recorder's dumps. */
#include <unistd.h>

#include "user/cmd/command.h"
#include "user/output/explain.h"
#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/output/json.h"
#include "user/store/dump_files.h"

GETTER(trigger_word, struct observation, pointer,
       at->type == OBSERVED_TRIGGER ? trigger_names[at->trigger] : NULL)
GETTER(ending_word, struct ending, pointer,
       at->out_of_memory ? "oom_exit"
       : at->crashed	 ? "crashed"
			 : ending_names[at->kind])

static const struct field dump_fields[] = {
	{ NULL, UNIT_TEXT, .part = 1, COLUMN("TIME", -19, "of the trigger") },
	{ "application", UNIT_TEXT, MEMBER(dump, jvm.main),
	  COLUMN("APPLICATION", -20, "the main class or jar") },
	{ "pid", UNIT_ID, MEMBER(dump, jvm.pid) },
	{ "", UNIT_OBJECT, MEMBER(dump, jvm.place), .members = place_fields },
	{ "trigger", UNIT_WORD, MEMBER(dump, trigger), trigger_word,
	  COLUMN("TRIGGER", -17, "why it was written") },
	{ NULL, UNIT_WORD, MEMBER(dump, end), ending_word,
	  COLUMN("ENDING", -10, "of the JVM, if that is in the dump") },
	{ "", UNIT_OBJECT, MEMBER(dump, end), .members = ending_fields },
	{ "holder", UNIT_PATH, MEMBER(dump, held.path) },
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
	struct label date = label_date(dump->trigger.time_ns);
	struct row row = { { dump, date.text } };

	if (printer->json) {
		json_record(printer->page.out, "dump", dump->trigger.time_ns,
			    dump->trigger.uptime_ns, dump_fields, row);
		return;
	}
	if (!printer->rows++)
		table_heading(&printer->page, dump_fields);
	table_row(&printer->page, TONE_PLAIN, dump_fields, row);
	if (*dump->held.path)
		page_note(&printer->page, TONE_QUIET, "", "live before the failure: %s",
			  explain_holder(&dump->held).text);
}

static int run(void *parsed, struct fault *fault)
{
	const struct common_options *options = parsed;
	const struct source_request *source = &options->source;
	struct printer printer = { page_for(options->out), options->json };
	const char *folder = source->operand_count ? source->operands[0] : ".";

	if (source->operand_count > 1 || source->launch)
		return fail(fault, EUSAGE, "give one folder at most");

	int error = dump_files_each(folder, print, &printer, fault);

	if (!error && !source->operand_count && !access(DEFAULT_FOLDER, F_OK))
		error = dump_files_each(DEFAULT_FOLDER, print, &printer, fault);
	if (!error && !printer.json && !printer.rows)
		page_note(&printer.page, TONE_PLAIN, NULL, "No dumps in %s%s.", folder,
			  source->operand_count ? "" : " or " DEFAULT_FOLDER);
	return error;
}

const struct command dumps_command = {
	.name = "dumps",
	.purpose = "list the flight recorder's dumps",
	.operands = "[DIR]",
	.details = "Without DIR: those in the current directory and in " DEFAULT_FOLDER ".\n",
	OPTION_TABLE(struct common_options, OPTION_JSON, OPTIONS_OUTPUT),
	.columns = dump_fields,
	.run = run,
};
