/* SPDX-License-Identifier: MIT */
/* One run of a JVM as a part of the report's page. */
#pragma once

#include "user/output/run_report.h"

void report_html_write(struct report *report, FILE *out);
