// SPDX-License-Identifier: MIT
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Allocates garbage, and named groups of objects that stay live until they are dropped. */
final class Mutator {
    private static final int KILOBYTE_PAYLOAD = 1024 - 16;
    private static final List<GarbageCollectorMXBean> COLLECTORS =
            ManagementFactory.getGarbageCollectorMXBeans();

    /** Volatile, so that the compiler cannot remove an allocation. */
    static volatile Object sink;

    private final Map<String, List<byte[]>> groups = new HashMap<>();

    /** Returns how many collections have ended, of every kind. */
    static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean collector : COLLECTORS) {
            count += collector.getCollectionCount();
        }
        return count;
    }

    static void garbage(int kilobytes) {
        for (int i = 0; i < kilobytes; i++) {
            sink = new byte[KILOBYTE_PAYLOAD];
        }
    }

    /** Allocates garbage until it has caused this many collections. */
    static void churn(int count) {
        long goal = collections() + count;
        while (collections() < goal) {
            garbage(64);
        }
    }

    void keep(String name, int kilobytes) {
        // No lambda: linking the first one would leave the JDK's own objects in the heap.
        groups.putIfAbsent(name, new ArrayList<byte[]>());
        List<byte[]> group = groups.get(name);
        for (int i = 0; i < kilobytes; i++) {
            group.add(new byte[KILOBYTE_PAYLOAD]);
        }
    }

    void drop(String name) {
        groups.remove(name);
    }

    /** Drops every other object, which leaves regions that only a copy can reclaim. */
    void thin(String name) {
        List<byte[]> group = groups.get(name);
        for (int i = 0; i < group.size(); i += 2) {
            group.set(i, null);
        }
    }
}
