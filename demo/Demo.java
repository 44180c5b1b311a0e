// SPDX-License-Identifier: MIT
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;

/**
 * Walks a small heap into a promotion failure. The sizes suit the flags in demo/run:
 * eden 16 MB, survivors 8 MB each, old 32 MB, and a tenuring threshold of 3.
 */
public final class Demo {
    private static final int MB = 1024;
    private static final long BEAT_MILLIS = Long.getLong("demo.beat", 400);

    private final Mutator mutator = new Mutator();
    private final MemoryPoolMXBean old = oldPool();

    private Demo() {}

    public static void main(String[] args) throws InterruptedException {
        new Demo().play();
    }

    private void play() throws InterruptedException {
        say("1/5 Ageing: 2 MB stays live, is copied three times, and is then promoted.");
        mutator.keep("settings", 2 * MB);
        collect(5);

        say("2/5 Overflow: 10 MB of live data does not fit an 8 MB survivor space.");
        mutator.keep("batch", 10 * MB);
        collect(3);

        say("3/5 Steady promotion: a cache grows by 1 MB a collection, and old fills up.");
        // Three more megabytes are still ageing when this stops, so about 5 MB stays free.
        while (oldFreeKilobytes() > 8 * MB + MB / 2) {
            mutator.keep("cache", MB);
            collect(1);
        }
        collect(8);

        say("4/5 Risk: 6.5 MB starts to age, more than old gen has free. The JVM's average is low.");
        // Garbage in old frees nothing yet, but lets the full collection recover.
        mutator.drop("batch");
        mutator.keep("sessions", 6 * MB + MB / 2);
        collect(3);

        say("5/5 Failure: the promotion guarantee is met, and the promotion does not fit.");
        collect(3);
    }

    private long oldFreeKilobytes() {
        MemoryUsage usage = old.getUsage();
        return (usage.getMax() - usage.getUsed()) / 1024;
    }

    private static MemoryPoolMXBean oldPool() {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals("Tenured Gen")) {
                return pool;
            }
        }
        throw new IllegalStateException("the demo needs the serial collector: use demo/run");
    }

    private static void collect(int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            Mutator.churn(1);
            Thread.sleep(BEAT_MILLIS);
        }
    }

    private static void say(String line) throws InterruptedException {
        System.out.println();
        System.out.println("demo ".concat(line));
        Thread.sleep(2 * BEAT_MILLIS);
    }
}
