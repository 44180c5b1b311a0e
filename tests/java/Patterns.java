// SPDX-License-Identifier: MIT
import java.io.File;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** Allocates for ever in the pattern that its argument names, after printing "ready PID". */
public final class Patterns {
    private static final long MILLISECOND = 1_000_000;
    private static final int ARRAY_HEADER = 16;
    private static final int WARM_UP_BATCHES = 200;
    private static final int WORKERS = 1000;

    /** Both have 24 bytes. */
    static final class First {
        long value;
    }

    static final class Second {
        long value;
    }

    private Patterns() {}

    private static void most(int bytes) {
        Crew.sink = bytes == 0 ? new First() : new byte[bytes - ARRAY_HEADER];
    }

    private static void rest(int bytes) {
        Crew.sink = bytes == 0 ? new First() : new byte[bytes - ARRAY_HEADER];
    }

    private static void rest() {
        Crew.sink = new Second();
    }

    /** Three quarters of the bytes come from most(), and the others from rest(). */
    private static void batch(String pattern) {
        if (pattern.equals("sizes")) {
            for (int i = 0; i < 64; i++) {
                most(3072);
                rest(1024);
            }
        } else if (pattern.equals("alike")) {
            for (int i = 0; i < 2048; i++) {
                most(0);
                most(0);
                most(0);
                rest(0);
            }
        } else {
            for (int i = 0; i < 8000; i++) {
                if (i % 1000 < 750) {
                    most(0);
                } else {
                    rest();
                }
            }
        }
    }

    private static void work() {
        while (true) {
            for (int i = 0; i < 64; i++) {
                Crew.sink = new int[60];
            }
            LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(800 * MILLISECOND));
        }
    }

    /** A second argument adds a pool of threads that allocate int[] in small bursts. */
    public static void main(String[] args) throws Exception {
        for (int i = 0; args.length > 1 && i < WORKERS; i++) {
            Crew.start("worker-" + i, Patterns::work);
        }
        for (int batches = 0;; batches++) {
            batch(args[0]);
            if (batches == WARM_UP_BATCHES) {
                System.out.println("ready " + new File("/proc/self").getCanonicalFile().getName());
            }
            LockSupport.parkNanos(MILLISECOND);
        }
    }
}
