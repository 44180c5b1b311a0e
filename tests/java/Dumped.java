// SPDX-License-Identifier: MIT
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Exchanger;
import java.util.concurrent.ForkJoinPool;

/**
 * Holders, with objects whose layout or values a heap dump must get right. Its arguments are those
 * of Holders.
 */
public final class Dumped {
    static final int EACH = 2000;
    static final List<Object> shapes = new ArrayList<>();

    static class Small {
        byte first = -2;
    }

    static class Middle extends Small {
        long wide = 0x0102030405060708L;
        short half = 258;
    }

    static final class Large extends Middle {
        boolean flag = true;
        char letter = 'q';
        float single = 1.5f;
        double real = -2.25;
        int[] numbers = {1, -70000};
    }

    static final class Values {
        static final Large large = new Large();
        // Built at run time, so that no symbol of the JVM's holds it.
        static final String secret = new StringBuilder("drowssap-2retnuh").reverse().toString();
        static final char[] letters = {'a', 'b'};
        static long count = 1234567890123L;
    }

    static class PaddedPool extends ForkJoinPool {
        long extra;
    }

    static final class OnStack {}

    private Dumped() {}

    static void park(CountDownLatch started) {
        Object[] local = new OnStack[100_000];
        started.countDown();
        Holders.parkForever();
        Holders.sink = local;
    }

    static void startThread() throws Exception {
        CountDownLatch started = new CountDownLatch(1);
        Runnable work = () -> park(started);
        try {
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
        } catch (NoSuchMethodException beforeVirtualThreads) {
            Holders.daemon("worker \u20ac", work).start();
        }
        started.await();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < EACH; i++) {
            shapes.add(new Object[] {new Small(), new Middle(), new Large(), new Small[i % 5],
                new byte[i % 11], new long[i % 3], new short[i % 7][0]});
        }
        ForkJoinPool pool = new PaddedPool() {};
        pool.submit(() -> Values.count).get();
        shapes.add(pool);
        shapes.add(new Exchanger<>());
        shapes.add(new InternalError());
        shapes.add(new MutableCallSite(MethodType.methodType(void.class)));
        startThread();
        Holders.main(args);
    }
}
