// SPDX-License-Identifier: MIT
#include "user/output/jvm_info_text.h"

#include <math.h>

#include "user/output/explain.h"
#include "user/output/field_macros.h"
#include "user/output/gc_fields.h"
#include "user/output/json.h"
#include "user/output/sample_fields.h"

static const char *const origins[FLAG_ORIGINS] = {
	[FROM_DEFAULT] = "default",
	[FROM_COMMAND_LINE] = "command line",
	[FROM_ENVIRONMENT] = "environment",
	[FROM_FILE] = "file",
	[FROM_MANAGEMENT] = "management",
	[FROM_ERGONOMICS] = "ergonomic",
	[FROM_ATTACH] = "attach",
	[FROM_INTERNAL] = "internal",
	[FROM_IMAGE] = "image",
};

GETTER(origin_word, enum flag_origin, pointer, origins[*at])

const struct field setting_fields[] = {
	{ "name", UNIT_TEXT, MEMBER(setting, name), COLUMN("FLAG", -46, "") },
	{ "origin", UNIT_WORD, MEMBER(setting, origin), origin_word, COLUMN("ORIGIN", -12, "") },
	{ "value", UNIT_TEXT, MEMBER(setting, value), COLUMN("VALUE", REST, "") },
	{ "masked", UNIT_BOOL, MEMBER(setting, masked) },
	{ 0 },
};

static const struct field jvm_info_fields[] = {
	{ "command", UNIT_TEXT, MEMBER(jvm_info, command) },
	{ "", UNIT_OBJECT, MEMBER(jvm_info, occupancy), .members = occupancy_fields },
	{ "", UNIT_OBJECT, MEMBER(jvm_info, limits), .members = limit_fields },
	{ "why_collector", UNIT_TEXT, MEMBER(jvm_info, why_collector) },
	{ "to_unlock", UNIT_TEXT, MEMBER(jvm_info, to_unlock) },
	{ 0 },
};

static const struct field space_fields[] = {
	{ NULL, UNIT_TEXT, MEMBER(gauge, name), COLUMN("SPACE", -12, "") },
	{ NULL, UNIT_BYTES, MEMBER(gauge, used), COLUMN("USED", 9, "") },
	{ NULL, UNIT_BYTES, MEMBER(gauge, capacity), COLUMN("COMMITTED", 9, "") },
	{ NULL, UNIT_BYTES, MEMBER(gauge, max), COLUMN("MAX", 9, "") },
	{ 0 },
};

static void print_place(const struct page *page, const struct jvm_info *info)
{
	const struct place *place = &info->jvm.jvm.place;
	const struct limits *limits = &info->limits;

	page_note(page, TONE_PLAIN, "Command", "%s", info->command);
	if (known(info->jvm.uptime_ns) || *place->user)
		page_note(page, TONE_PLAIN, "Running", "for %s%s%s", DURATION(info->jvm.uptime_ns),
			  *place->user ? ", as " : "", place->user);
	page_note(page, TONE_PLAIN, "Unit", "%s", place->unit);
	page_note(page, TONE_PLAIN, "Pod", "%s%s%s", place->namespace, *place->namespace ? "/" : "",
		  place->pod);
	page_note(page, TONE_PLAIN, "Container", "%s", place->container);
	if (known(limits->memory_limit))
		page_note(page, TONE_PLAIN, "Memory limit",
			  known(limits->memory_charged) ? "%s, of which the cgroup uses %s" : "%s",
			  BYTES(limits->memory_limit), BYTES(limits->memory_charged));
	if (!isnan(limits->cpu_quota))
		page_note(page, TONE_PLAIN, "CPU quota", "%s cores",
			  label_real(limits->cpu_quota).text);
}

void jvm_info_print(const struct page *page, const struct jvm_info *info, bool with_defaults)
{
	const struct jvm_identity *jvm = &info->jvm.jvm;
	struct gauge gauges[MOST_GAUGES];
	int count = space_gauges(gauges, jvm, &info->occupancy, true);
	size_t shown = 0;

	page_note(page, TONE_HEADING, NULL, "%s", explain_jvm(jvm).text);
	print_place(page, info);
	page_note(page, TONE_PLAIN, "Collector", "%s", info->why_collector);
	page_note(page, TONE_PLAIN, "Data source", "%s: %s%s", origin_names[jvm->origin],
		  *jvm->blind_to ? "cannot see " : "sees every collection, exactly", jvm->blind_to);
	page_note(page, TONE_WARNING, "To see more", "%s", info->to_unlock);
	page_line(page, TONE_PLAIN, "");
	table_heading(page, space_fields);
	for (int i = 0; i < count; i++)
		table_row(page, TONE_PLAIN, space_fields, (struct row){ { &gauges[i] } });
	page_line(page, TONE_PLAIN, "");
	if (!info->setting_count) {
		page_note(page, TONE_WARNING, NULL,
			  "The flags are unknown: they are read from the JVM's memory.");
		return;
	}
	table_heading(page, setting_fields);
	for (; shown < info->setting_count && (with_defaults || info->settings[shown].origin);
	     shown++)
		table_row(page, info->settings[shown].origin ? TONE_PLAIN : TONE_QUIET,
			  setting_fields, (struct row){ { &info->settings[shown] } });
	if (shown < info->setting_count)
		page_note(page, TONE_QUIET, NULL,
			  "--all adds the %s flags that are at their defaults.",
			  COUNTED(info->setting_count - shown));
}

void jvm_info_json(FILE *out, const struct jvm_info *info)
{
	const struct observation *jvm = &info->jvm;

	JSON_RECORD_AT(out, "jvm", jvm, jvm_fields, jvm);
	JSON_RECORD_AT(out, "info", jvm, jvm_info_fields, info);
	for (size_t i = 0; i < info->setting_count; i++)
		JSON_RECORD_AT(out, "flag", jvm, setting_fields, &info->settings[i]);
}
