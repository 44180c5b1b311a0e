// SPDX-License-Identifier: MIT
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;

/** Stops the world for long, in ways that a collection's own pause does not show. */
final class Stops {
    private static final int THREADS = 100;
    private static final int FRAMES = 3000;

    private static volatile boolean spinning;
    private static volatile long sink;

    private Stops() {}

    /**
     * Collects while a thread is in a loop with no safepoint poll. Needs -Xbatch,
     * -XX:-TieredCompilation and -XX:-UseCountedLoopSafepoints.
     */
    static void collectBehindCountedLoop(int collections) throws InterruptedException {
        for (int i = 0; i < 20_000; i++) {
            sink = countedLoop(100);
        }
        spinning = true;
        Thread spinner = new Thread(() -> {
            while (spinning) {
                sink = countedLoop(150_000_000);
            }
        });
        spinner.start();
        Mutator.churn(collections);
        spinning = false;
        spinner.join();
    }

    /** Dumps many deep stacks, which is one long VM operation. */
    static void dumpThreads() throws InterruptedException {
        CountDownLatch parked = new CountDownLatch(THREADS);
        CountDownLatch release = new CountDownLatch(1);
        for (int i = 0; i < THREADS; i++) {
            new Thread(() -> descend(FRAMES, parked, release)).start();
        }
        parked.await();
        ManagementFactory.getThreadMXBean().dumpAllThreads(true, true);
        release.countDown();
    }

    private static long countedLoop(int rounds) {
        long value = 1;
        for (int i = 0; i < rounds; i++) {
            value = value * 6364136223846793005L ^ i;
        }
        return value;
    }

    private static void descend(int frames, CountDownLatch parked, CountDownLatch release) {
        if (frames > 0) {
            descend(frames - 1, parked, release);
            return;
        }
        parked.countDown();
        try {
            release.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
