// SPDX-License-Identifier: MIT
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.SplittableRandom;

/** Allocation and promotion of known classes in known shares. */
final class Mix {
    /** 24 bytes, or 16 with a compact header. */
    static final class Small {
        long value;
    }

    /** 80 bytes. */
    static final class Wide {
        long a, b, c, d, e, f, g, h;
    }

    static final class Kept {
        Kept next;
        long value;
    }

    private static final int[] SIZES = {24, 80, 1024, 40 * 1024};
    private static final double[] SHARES = {0.4, 0.3, 0.2, 0.1};
    private static final SplittableRandom RANDOM = new SplittableRandom(1);

    private static Kept kept;

    private Mix() {}

    private static Object make(int kind) {
        switch (kind) {
            case 0:
                return new Small();
            case 1:
                return new Wide();
            case 2:
                return new byte[SIZES[2] - 16];
            default:
                return new long[(SIZES[3] - 16) / 8];
        }
    }

    private static void allocate(long bytes) {
        double[] limits = new double[SIZES.length];
        double sum = 0;
        for (int kind = 0; kind < SIZES.length; kind++) {
            sum += SHARES[kind] / SIZES[kind];
            limits[kind] = sum;
        }
        while (bytes > 0) {
            double draw = RANDOM.nextDouble() * sum;
            int kind = 0;
            while (draw > limits[kind]) {
                kind++;
            }
            Crew.sink = make(kind);
            bytes -= SIZES[kind];
        }
    }

    /** The same shares in a fixed order, which can end every buffer on the same object. */
    static void loop(String name, long bytes) throws InterruptedException {
        int[] counts = new int[SIZES.length];
        int round = 10 * SIZES[2];
        for (int kind = 0; kind < 3; kind++) {
            counts[kind] = (int) Math.round(SHARES[kind] * round / SIZES[kind]);
        }
        Crew.start(name, () -> {
            for (long left = bytes; left > 0; left -= round) {
                for (int kind = 0; kind < 3; kind++) {
                    for (int i = 0; i < counts[kind]; i++) {
                        Crew.sink = make(kind);
                    }
                }
                Crew.sink = new long[(SIZES[2] - 16) / 8];
            }
        }).join();
    }

    /** Returns the JVM's own count of the bytes, or with `timed` the nanoseconds. */
    static long run(String name, long bytes, boolean timed) throws InterruptedException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long[] result = new long[1];
        Crew.start(name, () -> {
            long began = System.nanoTime();
            allocate(bytes);
            result[0] = timed ? System.nanoTime() - began
                    : threads.getThreadAllocatedBytes(idOf(Thread.currentThread()));
        }).join();
        return result[0];
    }

    @SuppressWarnings("deprecation")
    private static long idOf(Thread thread) {
        return thread.getId();
    }

    static void objects(int count) {
        for (int i = 0; i < count; i++) {
            Crew.sink = new Wide();
            Crew.sink = new short[i % 2 * 8][];
        }
    }

    /** Keeps this many objects, with so many bytes of garbage for each. */
    static void hoard(int count, int garbage) {
        for (int i = 0; i < count; i++) {
            Kept next = new Kept();
            next.next = kept;
            kept = next;
            if (garbage > 0) {
                Crew.sink = new byte[garbage - 16];
            }
        }
    }
}
