// SPDX-License-Identifier: MIT
#include "model/tune/deployment.h"

#include <stdio.h>
#include <stdlib.h>

#include "model/policy/settings.h"
#include "model/text.h"

/* MaxHeapSize's default. MinRAMPercentage decides where it gives less, and else this is a floor. */
#define SMALL_HEAP (96 * MB * 13 / 10)
#define MAX_RAM "-XX:MaxRAM="

static const struct {
	const char *flag;
	const char *fraction; /* its older form, which divides */
	double by_default;
} shares[RAM_SHARES] = {
	[RAM_INITIAL] = { "-XX:InitialRAMPercentage=", "InitialRAMFraction", 100.0 / 64 },
	[RAM_MIN] = { "-XX:MinRAMPercentage=", "MinRAMFraction", 50 },
	[RAM_MAX] = { "-XX:MaxRAMPercentage=", "MaxRAMFraction", 25 },
};

const struct ram_flags no_ram_flags = { { NAN, NAN, NAN }, UNKNOWN };

/* RAM_SHARES for another flag. */
static enum ram_share share_of(const char *flag)
{
	enum ram_share share = 0;

	while (share < RAM_SHARES && !text_starts(flag, shares[share].flag))
		share++;
	return share;
}

bool ram_flags_has_name(const char *flag)
{
	return share_of(flag) < RAM_SHARES || text_starts(flag, MAX_RAM);
}

const char *ram_flags_take(struct ram_flags *flags, const char *flag)
{
	enum ram_share share = share_of(flag);
	const char *value = flag + strcspn(flag, "=") + 1;
	char *end;

	if (share == RAM_SHARES) {
		int64_t bytes = settings_parse_size(value);

		if (bytes < 8 * MB)
			return "a size of at least 8M";
		flags->max_ram = bytes;
		return NULL;
	}

	double percent = strtod(value, &end);

	if (end == value || *end || !(percent >= 0 && percent <= 100))
		return "a percentage from 0 to 100";
	flags->percents[share] = percent;
	return NULL;
}

struct ram_flags ram_flags_overlay(struct ram_flags flags, struct ram_flags changes)
{
	for (enum ram_share share = 0; share < RAM_SHARES; share++)
		if (!isnan(changes.percents[share]))
			flags.percents[share] = changes.percents[share];
	flags.max_ram = known_or(changes.max_ram, flags.max_ram);
	return flags;
}

void ram_flags_print(char *text, size_t size, const struct ram_flags *flags)
{
	if (known(flags->max_ram))
		text_add(text, size, "%s" MAX_RAM "%lldm", *text ? " " : "", flags->max_ram / MB);
	for (enum ram_share share = 0; share < RAM_SHARES; share++) {
		double percent = flags->percents[share];

		/* JDK 8 refuses a percentage without a decimal point. */
		if (!isnan(percent))
			text_add(text, size, "%s%s%g%s", *text ? " " : "", shares[share].flag,
				 percent, percent > floor(percent) ? "" : ".0");
	}
}

static int64_t bytes_of(const struct ram_flags *flags, enum ram_share share, int64_t memory)
{
	double percent = flags->percents[share];

	return (int64_t)((double)memory * (isnan(percent) ? shares[share].by_default : percent) /
			 100);
}

int64_t ram_flags_heap(const struct ram_flags *flags, int64_t memory)
{
	int64_t small = bytes_of(flags, RAM_MIN, memory);

	return small < SMALL_HEAP ? small : max64(bytes_of(flags, RAM_MAX, memory), SMALL_HEAP);
}

static void take_flag(struct deployment *deployment, const struct setting *flag)
{
	struct ram_flags *ram = &deployment->ram;
	int64_t number = settings_parse_size(flag->value);
	char text[sizeof(*flag) + 8];

	deployment->has_flags = true;
	if (flag->origin == FROM_DEFAULT || flag->origin == FROM_ERGONOMICS)
		return;
	snprintf(text, sizeof(text), "-XX:%s=%s", flag->name, flag->value);
	deployment->ignores_limits |= !strcmp(text, "-XX:UseContainerSupport=false");
	if (ram_flags_has_name(text))
		ram_flags_take(ram, text);
	for (enum ram_share share = 0; share < RAM_SHARES; share++)
		if (!strcmp(flag->name, shares[share].fraction) && number > 0 &&
		    isnan(ram->percents[share]))
			ram->percents[share] = 100 / (double)number;
}

void deployment_take(struct deployment *deployment, const struct observation *observation)
{
	const struct sample *sample = &observation->sample;

	if (observation->type == OBSERVED_JVM) {
		*deployment = (struct deployment){ .ram = no_ram_flags,
						   .memory_limit = UNKNOWN,
						   .cpu_quota = NAN,
						   .outside = UNKNOWN };
	} else if (observation->type == OBSERVED_FLAG) {
		take_flag(deployment, &observation->flag);
	} else if (observation->type == OBSERVED_SAMPLE) {
		deployment->outside = max64(deployment->outside,
					    known_excess(sample->resident, sample->resident_heap));
		deployment->memory_limit = sample->limits.memory_limit;
		deployment->cpu_quota = sample->limits.cpu_quota;
	}
}
