// SPDX-License-Identifier: MIT
#include "user/cmd/jvm_operand.h"

#include <stdio.h>

#include "user/hotspot/core_jvm.h"

bool jvm_operand_is(const struct source_request *source)
{
	return source->pid || (source->operand_count && core_jvm_is(source->operands[0]));
}

int jvm_operand_open(struct jvm **jvm, const struct source_request *source, enum depth depth,
		     struct fault *fault)
{
	*jvm = NULL;
	if (source->pid && source->jdk)
		return fail(fault, EUSAGE, "--jdk is for a core file, not for a running JVM");
	if (source->pid)
		return jvm_open_started(jvm, source->pid, depth, fault);
	if (source->operand_count > 1 || source->from || source->to)
		return fail(fault, EUSAGE,
			    "a core file shows one moment: give it alone, without --from or --to");

	int error = core_jvm_open(jvm, source->operands[0], source->jdk, fault);

	if (!error && (*jvm)->core->cut_bytes)
		fprintf(stderr, "jgctop: %s\n", (*jvm)->identity.remark);
	return error;
}
