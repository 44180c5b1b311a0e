// SPDX-License-Identifier: MIT
#include "user/output/tui/list.h"

#include <math.h>
#include <string.h>

void list_sort_by(struct list *list, const char *title)
{
	for (const struct field *field = list->fields; field_exists(field); field++)
		if (field->title && !strcmp(field->title, title))
			list->sort = field;
	list->reversed = false;
	list->chosen = 0;
}

void list_init(struct list *list, const struct field *fields, const char *sort)
{
	*list = (struct list){ .fields = fields };
	list_sort_by(list, sort);
}

void list_sort_step(struct list *list, int step)
{
	if (!list->sort)
		return;
	for (ptrdiff_t i = list->sort - list->fields + step;
	     i >= 0 && field_exists(&list->fields[i]); i += step) {
		if (list->fields[i].title) {
			list_sort_by(list, list->fields[i].title);
			return;
		}
	}
}

static bool is_word(const struct field *field)
{
	return field->unit == UNIT_WORD || field->unit == UNIT_LABEL;
}

static bool matches(const struct list *list, const void *item)
{
	for (const struct field *field = list->fields; field_exists(field); field++) {
		if (!field->title ||
		    !(is_word(field) || field->unit == UNIT_TEXT || field->unit == UNIT_ID))
			continue;

		struct value value = field_value(field, (struct row){ { item } });

		if (strcasestr(field->unit == UNIT_TEXT ? value.pointer
							: field_label(field, value).text,
			       list->filter))
			return true;
	}
	return false;
}

/* Names and ids ascend, and amounts descend. The sort is stable. */
static int compare(const void *a, const void *b, void *context)
{
	const struct list *list = context;
	const struct field *field = list->sort;
	const void *items[] = { *(const void *const *)a, *(const void *const *)b };
	struct value left = field_value(field, (struct row){ { items[0] } });
	struct label word = is_word(field) ? field_label(field, left) : (struct label){ "" };
	struct value right = field_value(field, (struct row){ { items[1] } });
	int order;

	if (field->unit == UNIT_TEXT)
		order = strverscmp(left.pointer, right.pointer);
	else if (is_word(field))
		order = strcmp(word.text, field_label(field, right).text);
	else if (field->unit == UNIT_REAL || field->unit == UNIT_PERCENT)
		order = (fmax(left.real, -1) < fmax(right.real, -1)) -
			(fmax(left.real, -1) > fmax(right.real, -1));
	else
		order = ((left.number < right.number) - (left.number > right.number)) *
			(field->unit == UNIT_ID ? -1 : 1);
	return order ? order * (list->reversed ? -1 : 1)
		     : (items[0] > items[1]) - (items[0] < items[1]);
}

void list_arrange(struct list *list, const void *items, size_t count, size_t size)
{
	list->count = 0;
	if (!ARRAY_RESERVE(list, count))
		return;
	for (size_t i = 0; i < count; i++) {
		const void *item = (const char *)items + i * size;

		if (!list->filter[0] || matches(list, item))
			list->items[list->count++] = item;
	}
	if (list->count && list->sort)
		qsort_r(list->items, list->count, sizeof(*list->items), compare, list);
}

void list_draw(struct list *list, const struct page *page, int height)
{
	size_t visible = height ? (size_t)max64(height - 1, 1) : list->count;

	list->chosen = max64(min64((int64_t)list->chosen, (int64_t)list->count - 1), 0);
	list->first = min64((int64_t)list->first, (int64_t)list->chosen);
	list->first = max64((int64_t)list->first, (int64_t)(list->chosen + 1 - visible));
	table_heading(page, list->fields);
	for (size_t i = list->first; i < list->count && i < list->first + visible; i++)
		table_row(page, height && i == list->chosen ? TONE_CHOSEN : TONE_PLAIN,
			  list->fields, (struct row){ { list->items[i] } });
}

const void *list_chosen(const struct list *list)
{
	return list->chosen < list->count ? list->items[list->chosen] : NULL;
}
