// SPDX-License-Identifier: MIT
#include "user/output/field.h"

#include <string.h>

#include "user/util/text.h"

struct value field_value(const struct field *field, struct row row)
{
	const void *at = (const char *)row.parts[field->part] + field->offset;

	if (field->get)
		return field->get(at, row);
	switch (field->unit) {
	case UNIT_COUNT:
	case UNIT_ID:
	case UNIT_BYTES:
	case UNIT_GROWTH:
	case UNIT_NS:
	case UNIT_TIME:
	case UNIT_MAYBE:
		return (struct value){ .number = *(const int64_t *)at };
	case UNIT_REAL:
	case UNIT_PERCENT:
		return (struct value){ .real = *(const double *)at };
	case UNIT_BOOL:
		return (struct value){ .number = *(const bool *)at };
	default:
		return (struct value){ .pointer = at };
	}
}

struct label field_label(const struct field *field, struct value value)
{
	struct label label = { "-" };

	switch (field->unit) {
	case UNIT_COUNT:
		return label_count(value.number);
	case UNIT_ID:
		return label_id(value.number);
	case UNIT_PERCENT:
		return label_percent(value.real);
	case UNIT_BYTES:
		return label_bytes(value.number);
	case UNIT_GROWTH:
		return label_growth(value.number);
	case UNIT_NS:
		return label_duration(value.number);
	case UNIT_TIME:
		return label_clock(value.number);
	case UNIT_REAL:
		return label_real(value.real);
	case UNIT_LABEL:
		return *value.label.text ? value.label : label;
	case UNIT_CHANGE:
		label = label_bytes(value.number);
		if (known(value.number) || known(value.after))
			text_copy(stpcpy(strchr(label.text, 0), ">"), 8,
				  label_bytes(value.after).text);
		break;
	case UNIT_MAYBE:
	case UNIT_BOOL:
		if (known(value.number))
			TEXT_COPY(label.text, value.number ? "yes" : "no");
		break;
	case UNIT_WORD:
		if (value.pointer)
			TEXT_COPY(label.text, value.pointer);
		break;
	default:
		break;
	}
	return label;
}
