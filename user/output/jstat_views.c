// SPDX-License-Identifier: MIT
#include "user/output/jstat_views.h"

#include <stddef.h>

#define YOUNG "sun.gc.generation.0."
#define OLD "sun.gc.generation.1."
#define EDEN YOUNG "space.0."
#define S0 YOUNG "space.1."
#define S1 YOUNG "space.2."
#define META "sun.gc.metaspace."
#define CLASS "sun.gc.compressedclassspace."
#define COLLECTOR "sun.gc.collector."

#define K(name, counter) name, VALUE_KILOBYTES, .counters = { counter }
#define PERCENT(name, space) name, VALUE_PERCENT, .counters = { space "capacity", space "used" }
#define NUMBER(name, counter) name, VALUE_COUNT, .counters = { counter }
#define TEXT(name, counter) name, VALUE_TEXT, .counters = { counter }

const struct jstat_column jstat_columns[] = {
	{ K("S0C", S0 "capacity") },
	{ K("S1C", S1 "capacity") },
	{ K("S0U", S0 "used") },
	{ K("S1U", S1 "used") },
	{ K("S0CMX", S0 "maxCapacity") },
	{ K("S1CMX", S1 "maxCapacity") },
	{ K("EC", EDEN "capacity") },
	{ K("EU", EDEN "used") },
	{ K("ECMX", EDEN "maxCapacity") },
	{ K("OC", OLD "space.0.capacity") },
	{ K("OU", OLD "space.0.used") },
	{ K("NGCMN", YOUNG "minCapacity") },
	{ K("NGCMX", YOUNG "maxCapacity") },
	{ K("NGC", YOUNG "capacity") },
	{ K("OGCMN", OLD "minCapacity") },
	{ K("OGCMX", OLD "maxCapacity") },
	{ K("OGC", OLD "capacity") },
	{ K("MC", META "capacity") },
	{ K("MU", META "used") },
	{ K("MCMN", META "minCapacity") },
	{ K("MCMX", META "maxCapacity") },
	{ K("CCSC", CLASS "capacity") },
	{ K("CCSU", CLASS "used") },
	{ K("CCSMN", CLASS "minCapacity") },
	{ K("CCSMX", CLASS "maxCapacity") },
	{ K("DSS", "sun.gc.policy.desiredSurvivorSize") },
	{ PERCENT("S0", S0) },
	{ PERCENT("S1", S1) },
	{ PERCENT("E", EDEN) },
	{ PERCENT("O", OLD "space.0.") },
	{ PERCENT("M", META) },
	{ PERCENT("CCS", CLASS) },
	{ NUMBER("TT", "sun.gc.policy.tenuringThreshold") },
	{ NUMBER("MTT", "sun.gc.policy.maxTenuringThreshold") },
	{ NUMBER("YGC", COLLECTOR "0.invocations") },
	{ NUMBER("FGC", COLLECTOR "1.invocations") },
	{ NUMBER("CGC", COLLECTOR "2.invocations"), .is_concurrent = true },
	{ "YGCT", VALUE_SECONDS, { COLLECTOR "0.time" } },
	{ "FGCT", VALUE_SECONDS, { COLLECTOR "1.time" } },
	{ "CGCT", VALUE_SECONDS, { COLLECTOR "2.time" }, .is_concurrent = true },
	{ "GCT",
	  VALUE_TOTAL_SECONDS,
	  { COLLECTOR "0.time", COLLECTOR "1.time", COLLECTOR "2.time" } },
	{ TEXT("LGCC", "sun.gc.lastCause") },
	{ TEXT("GCC", "sun.gc.cause") },
	{ "Loaded", VALUE_COUNT, { "java.cls.loadedClasses", "java.cls.sharedLoadedClasses" } },
	{ "Unloaded",
	  VALUE_COUNT,
	  { "java.cls.unloadedClasses", "java.cls.sharedUnloadedClasses" } },
	{ "LoadedBytes",
	  VALUE_KILOBYTES,
	  { "sun.cls.loadedBytes", "sun.cls.sharedLoadedBytes" },
	  "Bytes" },
	{ "UnloadedBytes",
	  VALUE_KILOBYTES,
	  { "sun.cls.unloadedBytes", "sun.cls.sharedUnloadedBytes" },
	  "Bytes" },
	{ "LoadTime", VALUE_COARSE_SECONDS, { "sun.cls.time" }, "Time" },
	{ "CompileTime", VALUE_COARSE_SECONDS, { "java.ci.totalTime" }, "Time" },
	{ NUMBER("Compiled", "sun.ci.totalCompiles") },
	{ NUMBER("Failed", "sun.ci.totalBailouts") },
	{ NUMBER("Invalid", "sun.ci.totalInvalidates") },
	{ NUMBER("FailedType", "sun.ci.lastFailedType") },
	{ TEXT("FailedMethod", "sun.ci.lastFailedMethod") },
	{ NUMBER("Size", "sun.ci.lastSize") },
	{ NUMBER("Type", "sun.ci.lastType") },
	{ TEXT("Method", "sun.ci.lastMethod") },
	{ NULL },
};

#define AFTER_YOUNG "FGC:5:5 FGCT:8:9 CGC:5:5 CGCT:8:9 GCT:8:9"
#define UTILISATION "S0:6:6 S1:6:6 E:6:6 O:6:6 M:6:6 CCS:6:6 YGC:6:6 YGCT:8:9 " AFTER_YOUNG

const struct jstat_view jstat_views[] = {
	{ "-class", "Loaded:5:5 LoadedBytes:7:7 Unloaded:5:5 UnloadedBytes:7:7 LoadTime:10:10" },
	{ "-compiler", "Compiled:6:6 Failed:6:6 Invalid:6:6 CompileTime:8:8 FailedType:4:4 "
		       "FailedMethod:1:1<" },
	{ "-gc", "S0C:6:11^ S1C:6:11^ S0U:6:11^ S1U:6:11^ EC:8:12^ EU:8:12^ OC:10:12^ OU:10:12^ "
		 "MC:6:10^ MU:6:10^ CCSC:6:9^ CCSU:6:9^ YGC:6:6 YGCT:8:9 FGC:5:5^ FGCT:8:9 "
		 "CGC:5:5^ CGCT:8:9 GCT:8:9" },
	{ "-gccapacity", "NGCMN:8:12 NGCMX:8:12 NGC:8:12 S0C:6:11 S1C:6:11< EC:8:12 OGCMN:10:12 "
			 "OGCMX:10:12 OGC:10:12 OC:10:12 MCMN:8:10 MCMX:8:10 MC:8:10 CCSMN:8:9 "
			 "CCSMX:8:9 CCSC:8:9 YGC:6:6 FGC:5:5 CGC:5:5" },
	{ "-gccause", UTILISATION " LGCC:20:20< GCC:20:20<" },
	{ "-gcmetacapacity", "MCMN:10:10 MCMX:10:10 MC:10:10 CCSMN:10:9 CCSMX:10:9 CCSC:10:9 "
			     "YGC:5:6 " AFTER_YOUNG },
	{ "-gcnew", "S0C:6:11 S1C:6:11 S0U:6:11 S1U:6:11 TT:2:2 MTT:2:2 DSS:6:11 EC:8:12 EU:8:12 "
		    "YGC:6:6 YGCT:8:9" },
	{ "-gcnewcapacity", "NGCMN:10:12 NGCMX:10:12 NGC:10:12 S0CMX:8:11 S0C:8:11 S1CMX:8:11 "
			    "S1C:8:11 ECMX:10:12 EC:10:12 YGC:5:6 FGC:5:5 CGC:5:5" },
	{ "-gcold", "MC:8:10 MU:8:10 CCSC:8:9 CCSU:8:9 OC:11:12 OU:11:12 YGC:6:6 " AFTER_YOUNG },
	{ "-gcoldcapacity", "OGCMN:11:12 OGCMX:11:12 OGC:11:12 OC:11:12 YGC:5:6 " AFTER_YOUNG },
	{ "-gcutil", UTILISATION },
	{ "-printcompilation", "Compiled:6:6 Size:6:6 Type:4:4 Method:1:1<" },
	{ NULL },
};
