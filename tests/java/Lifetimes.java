// SPDX-License-Identifier: MIT
import java.util.concurrent.locks.LockSupport;

/**
 * Small trees of which one part lives for ever, and another for a fixed time. Each millisecond
 * replaces the same number of the latter, and makes garbage that dies at once.
 */
public final class Lifetimes {
    private static final int LEAVES = 8;
    private static final int LEAF_BYTES = 104;
    private static final long MILLISECOND = 1_000_000;

    private static Object[][] lasting;
    private static Object[][] passing;
    private static volatile Object sink;

    private Lifetimes() {}

    /**
     * The arguments are the lasting kilobytes, the lifetime in milliseconds, and the kilobytes a
     * millisecond that have that lifetime and that are garbage.
     */
    public static void main(String[] args) {
        int lifetime = Integer.parseInt(args[1]);
        int rate = Integer.parseInt(args[2]);
        int garbage = Integer.parseInt(args[3]);
        lasting = new Object[Integer.parseInt(args[0]) / 1024][];
        for (int i = 0; i < lasting.length; i++) {
            lasting[i] = kilobytes(1024);
        }
        passing = new Object[lifetime][];
        for (int i = 0; i < lifetime; i++) {
            passing[i] = kilobytes(rate);
        }
        System.out.println("ready");
        long start = System.nanoTime();
        for (long tick = 0; ; tick++) {
            LockSupport.parkNanos(start + tick * MILLISECOND - System.nanoTime());
            passing[(int) (tick % lifetime)] = kilobytes(rate);
            for (int i = 0; i < garbage; i++) {
                sink = new byte[1008];
            }
        }
    }

    private static Object[] kilobytes(int count) {
        Object[] trees = new Object[count];
        for (int i = 0; i < count; i++) {
            Object[] leaves = new Object[LEAVES];
            for (int j = 0; j < LEAVES; j++) {
                leaves[j] = new byte[LEAF_BYTES];
            }
            trees[i] = leaves;
        }
        return trees;
    }
}
