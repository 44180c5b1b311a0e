// SPDX-License-Identifier: MIT
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPOutputStream;

/**
 * NativeLeaks' modes in another shape, kept aside while `memory` was developed. Four threads leak
 * under a megabyte a second in all, in mixed sizes, beside a busy heap. What `serve` opens, another
 * thread closes up to 200 ms later. What `retry` opens, a twentieth as often, stays open.
 */
public final class NativeService {
    private static final int WORKERS = 4;
    private static final int SERVED_PER_RETRY = 20;
    private static final int LONGEST_USE_MILLIS = 200;
    private static final int WARM_UP_MILLIS = 4000;
    private static final int LIFE_MILLIS = 120_000;
    private static final int ROW_BYTES = 16 << 10;
    private static final int FRAGMENTS_PER_WORKER = 6000;

    private static final byte[][] ROWS = new byte[40_000][];
    private static final Queue<Action> FORGOTTEN = new ConcurrentLinkedQueue<>();
    private static final ScheduledExecutorService WORK = Executors.newScheduledThreadPool(WORKERS);
    private static final ScheduledExecutorService CLOSER = Executors.newScheduledThreadPool(1);
    private static volatile byte[] garbage;

    private interface Action {
        void run() throws Throwable;
    }

    private interface Opener {
        /** Returns what closes the resource. */
        Action open() throws Throwable;
    }

    private NativeService() {}

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < ROWS.length; i++) {
            ROWS[i] = new byte[ROW_BYTES];
        }
        every(10_000, NativeService::fillEden);
        String mode = args[0];
        if (mode.equals("fragmentation")) {
            for (int i = 0; i < WORKERS; i++) {
                WORK.execute(NativeService::fragment);
            }
        }
        open(mode, "deflaters", 5, NativeService::archive);
        open(mode, "direct", 20, NativeService::buffer);
        open(mode, "unsafe", 800, NativeService::record);
        open(mode, "jni", 12, NativeService::image);
        open(mode, "threads", 5, NativeService::executor);
        open(mode, "loaders", 16, NativeService::script);
        Thread.sleep(WARM_UP_MILLIS);
        System.out.println("ready");
        for (int millis = 0; millis < LIFE_MILLIS; millis += 2000) {
            // With -XX:+ExplicitGCInvokesConcurrent, a marking cycle, which unloads classes
            System.gc();
            Thread.sleep(2000);
        }
        System.exit(0);
    }

    /** Every kind of resource is in use in every mode, and the mode's own kind leaks too. */
    private static void open(String mode, String kind, int retriesPerSecond, Opener opener) {
        boolean leaks = mode.equals(kind);
        long period = 1_000_000 / retriesPerSecond;
        every(leaks ? period / SERVED_PER_RETRY : period, () -> serve(opener));
        if (leaks) {
            every(period, () -> retry(opener));
        }
    }

    private static void serve(Opener opener) throws Throwable {
        Action closing = opener.open();
        CLOSER.schedule(orExit(closing), random().nextInt(LONGEST_USE_MILLIS), TimeUnit.MILLISECONDS);
    }

    private static void retry(Opener opener) throws Throwable {
        FORGOTTEN.add(opener.open());
    }

    private static Action archive() throws Throwable {
        OutputStream out = new GZIPOutputStream(new ByteArrayOutputStream());
        out.write(new byte[size(500, 20_000)]);
        return out::close;
    }

    private static Action buffer() {
        ByteBuffer buffer = ByteBuffer.allocateDirect(size(1 << 10, 200 << 10));
        return () -> NativeUnsafe.release(buffer);
    }

    private static Action record() throws Throwable {
        long bytes = size(48, 4000);
        long address = (long) NativeUnsafe.ALLOCATE.invokeExact(bytes);
        NativeUnsafe.SET.invokeExact(address, bytes, (byte) 1);
        return () -> {
            NativeUnsafe.FREE.invokeExact(address);
        };
    }

    private static Action image() {
        long address = NativeBlocks.allocate(size(2000, 400_000));
        return () -> NativeBlocks.free(address);
    }

    private static Action executor() {
        ExecutorService executor = Executors.newFixedThreadPool(1);
        executor.execute(Thread::yield);
        return executor::shutdown;
    }

    private static Action script() throws Throwable {
        return new NativePlugin().define(NativePlugin.classFile(size(10, 80)))::getName;
    }

    private static void fillEden() {
        for (int i = 0; i < 100; i++) {
            garbage = new byte[ROW_BYTES];
        }
        ROWS[random().nextInt(ROWS.length)] = garbage;
    }

    private static void fragment() {
        long[] blocks = new long[FRAGMENTS_PER_WORKER];
        for (int i = 0; i < blocks.length; i++) {
            blocks[i] = NativeBlocks.allocate(size(200, 100_000));
        }
        for (long block : blocks) {
            if (random().nextInt(10) != 0) {
                NativeBlocks.free(block);
            }
        }
    }

    /** Log-uniform. */
    private static int size(int least, int most) {
        return (int) (least * Math.pow((double) most / least, random().nextDouble()));
    }

    private static ThreadLocalRandom random() {
        return ThreadLocalRandom.current();
    }

    private static void every(long micros, Action action) {
        WORK.scheduleAtFixedRate(orExit(action), 0, micros, TimeUnit.MICROSECONDS);
    }

    /** An executor would hide the failure. */
    private static Runnable orExit(Action action) {
        return () -> {
            try {
                action.run();
            } catch (Throwable e) {
                e.printStackTrace();
                System.exit(1);
            }
        };
    }
}
