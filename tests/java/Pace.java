// SPDX-License-Identifier: MIT

/** Hands out work at a given rate, and sleeps in between. Work that is late is dropped. */
final class Pace {
    private static final double MOST_LATE_S = 0.03;
    private final long began = System.nanoTime();
    private double last;

    double seconds() {
        return (System.nanoTime() - began) / 1e9;
    }

    /** Sleeps for a moment, and returns how much has become due. */
    double due(double perSecond) throws InterruptedException {
        Thread.sleep(4);
        double before = last;
        last = seconds();
        return Math.min(last - before, MOST_LATE_S) * perSecond;
    }
}
