// SPDX-License-Identifier: MIT
import java.io.UnsupportedEncodingException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.net.URLDecoder;
import java.util.StringJoiner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Threads that do one known thing for ever. */
final class Crew {
    private static final long MILLISECOND = 1_000_000;
    private static final int STACK_BYTES = 256 * 1024;

    static volatile Object sink;

    private Crew() {}

    static String name(String encoded) throws UnsupportedEncodingException {
        return URLDecoder.decode(encoded, "UTF-8");
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(null, work, name, STACK_BYTES);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** A star in the name stands for each thread's number. */
    static void park(int count, String name) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            start(name.replace("*", Integer.toString(i)), () -> {
                started.countDown();
                while (true) {
                    LockSupport.park();
                }
            });
        }
        started.await();
    }

    static void spin(int percent, String name) {
        start(name, () -> {
            while (true) {
                long end = System.nanoTime() + percent * MILLISECOND / 10;
                while (System.nanoTime() < end) {
                    sink = null;
                }
                LockSupport.parkNanos((100 - percent) * MILLISECOND / 10);
            }
        });
    }

    static void allocate(int megabytesPerSecond, String name) {
        start(name, () -> {
            long began = System.nanoTime();
            for (long kilobytes = 0;; LockSupport.parkNanos(MILLISECOND)) {
                long due = (System.nanoTime() - began) / 1000 * megabytesPerSecond * 1024 / 1000000;
                for (; kilobytes < due; kilobytes++) {
                    sink = new byte[1024 - 16];
                }
            }
        });
    }

    /** Leaves "holder" asleep in a monitor that "contender" waits for. */
    static void contend() throws InterruptedException {
        Object lock = new StringBuilder();
        Runnable hold = () -> {
            synchronized (lock) {
                while (true) {
                    LockSupport.parkNanos(Long.MAX_VALUE / 2);
                }
            }
        };
        await(start("holder", hold), Thread.State.TIMED_WAITING);
        await(start("contender", hold), Thread.State.BLOCKED);
    }

    private static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    /** Until it has been waiting for a while, and not only in passing. */
    static void awaitLasting(Thread thread) throws InterruptedException {
        for (int seen = 0; seen < 30; Thread.sleep(1)) {
            seen = thread.getState() == Thread.State.WAITING ? seen + 1 : 0;
        }
    }

    static String beanNames(boolean ofPools) {
        StringJoiner names = new StringJoiner(",");
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            for (String name : ofPools ? collector.getMemoryPoolNames()
                    : new String[] {collector.getName()}) {
                names.add(name);
            }
        }
        return names.toString();
    }

    static long metaspace() {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals("Metaspace")) {
                return pool.getUsage().getUsed();
            }
        }
        return -1;
    }
}
