// SPDX-License-Identifier: MIT
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;

/** With -Dpace=N, holds a program's threads to N megabytes of allocation a second between them. */
final class Pace {
    private static final long SLACK_NANOS = 3_000_000;
    /** A step that has filled eden more than once is not made up for. */
    private static final long LONGEST_NANOS = 400_000_000;
    private static final double MB_PER_SECOND = Double.parseDouble(System.getProperty("pace", "0"));
    private static final ThreadLocal<long[]> COUNTED = ThreadLocal.withInitial(() -> new long[1]);

    private static long due = System.nanoTime();

    private Pace() {}

    /** Sleeps for as long as this thread's allocation since its last call has to take. */
    static void keep() {
        if (MB_PER_SECOND == 0) {
            return;
        }
        long allocated = Threads.BEAN.getThreadAllocatedBytes(Thread.currentThread().getId());
        long[] counted = COUNTED.get();
        long wait = book(allocated - counted[0]);
        counted[0] = allocated;
        if (wait > SLACK_NANOS) {
            LockSupport.parkNanos(wait);
        }
    }

    private static synchronized long book(long bytes) {
        long now = System.nanoTime();
        long nanos = (long) (bytes * 1e9 / MB_PER_SECOND / (1 << 20));
        due = Math.max(due, now - SLACK_NANOS) + Math.min(nanos, LONGEST_NANOS);
        return due - now;
    }

    /** Loaded only in a paced run. */
    private static final class Threads {
        static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    }
}
