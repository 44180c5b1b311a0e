// SPDX-License-Identifier: MIT
#include "user/util/privilege.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Without inheritable capabilities there are no ambient ones either. */
static int restrict_to(uint64_t kept, uint64_t inherited)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		return -1;
	for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++, kept >>= 32, inherited >>= 32) {
		sets[i].permitted &= (uint32_t)kept;
		sets[i].effective &= (uint32_t)kept;
		sets[i].inheritable &= (uint32_t)inherited;
	}
	return (int)syscall(SYS_capset, &header, sets);
}

int privilege_clear_inheritable(void)
{
	return restrict_to(UINT64_MAX, 0);
}

int privilege_keep_only(uint64_t kept)
{
	/* This needs CAP_SETPCAP. Without it, no_new_privs keeps the bounding set out of reach. */
	for (int capability = 0; capability < 64; capability++)
		if (!(kept >> capability & 1))
			prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		       ?: restrict_to(kept, kept & CAPABILITIES_TO_READ);
}
