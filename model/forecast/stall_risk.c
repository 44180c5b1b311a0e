// SPDX-License-Identifier: MIT
#include "model/forecast/stall_risk.h"

bool stall_forecaster_take(struct stall_forecaster *forecaster, const struct jvm_identity *jvm,
			   const struct observation *observation, struct stall_risk *next)
{
	const struct collection *gc = &observation->gc;

	if (!traits_of(jvm)->compacts_concurrently || observation->type != OBSERVED_GC ||
	    gc->kind != GC_CYCLE || !known(gc->after.heap))
		return false;

	int64_t began_ns = known_excess(observation->uptime_ns, gc->duration_ns);

	*next = (struct stall_risk){
		.p_stall = NAN,
		.free = known_excess(jvm->max_heap, gc->after.heap),
		.alloc_rate = per_second(known_excess(gc->before.heap, forecaster->left),
					 known_excess(began_ns, forecaster->left_ns)),
		.cycle_ns = gc->duration_ns,
	};
	forecaster->left = gc->after.heap;
	forecaster->left_ns = observation->uptime_ns;
	return true;
}
