// SPDX-License-Identifier: MIT
import java.util.ArrayList;
import java.util.List;

/**
 * Serves a steady load whose objects reach old and die there, beside data that it keeps.
 * Arguments: how that grows (leak, late-leak, cache, waves or steady), and the seconds to run.
 * A leak is paced to exhaust a 64 MB heap in about that time.
 */
public final class Leaker {
    private static final int HEAP_KB = 50 << 10;
    private static final int IN_FLIGHT_KB = 3 << 10;
    private static final int KB_PER_MILLI = 200;

    private Leaker() {}

    /** The share of the heap to hold, at a share of the time. */
    private static double held(String shape, double time) {
        switch (shape) {
            case "leak":
                return time;
            case "late-leak":
                return Math.max(0.2, 1.6 * time - 0.6);
            case "cache":
                return 0.4 * (1 - Math.exp(-12 * time));
            case "waves":
                return 0.25 + 0.15 * Math.sin(60 * time);
            default:
                return 0.3;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        List<byte[]> kept = new ArrayList<>();
        byte[][] inFlight = new byte[IN_FLIGHT_KB][];
        double nanos = Double.parseDouble(args[1]) * 1e9;
        long start = System.nanoTime();
        for (int next = 0; args[0].endsWith("leak") || System.nanoTime() - start < nanos;) {
            int goal = (int) (HEAP_KB * held(args[0], (System.nanoTime() - start) / nanos));
            while (kept.size() < goal) {
                kept.add(new byte[1000]);
            }
            kept.subList(goal, kept.size()).clear();
            for (int i = 0; i < KB_PER_MILLI; i++) {
                inFlight[next++ % IN_FLIGHT_KB] = new byte[1000];
            }
            Thread.sleep(1);
        }
    }
}
