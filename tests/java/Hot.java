// SPDX-License-Identifier: MIT
import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.locks.LockSupport;

/** Code whose stacks and shares of CPU time are known. */
public final class Hot {
    private static volatile long sink;

    private Hot() {}

    private static long mix(long value, int rounds) {
        for (int i = 0; i < rounds; i++) {
            value = value * 6364136223846793005L ^ i;
        }
        return value;
    }

    private static void three() {
        sink = mix(sink, 300_000);
    }

    private static void one() {
        sink = mix(sink, 100_000);
    }

    static void burn() {
        while (true) {
            three();
            one();
        }
    }

    private static void inner(boolean stays) {
        while (stays) {
            LockSupport.park();
        }
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
    }

    private static void outer(boolean stays, int depth) {
        if (depth > 0) {
            outer(stays, depth - 1);
        } else {
            inner(stays);
        }
    }

    /** Parks for good under frames that have been compiled, inlined, and some then deoptimized. */
    static void parkInCompiledCode() {
        for (int i = 0; i < 40_000; i++) {
            outer(false, 3);
        }
        outer(true, 3);
    }

    /** Runs two classes in turn, each loaded afresh and then unloaded, in a thread named after it. */
    static void reload(int rounds) throws ReflectiveOperationException, InterruptedException {
        URL[] path = {Hot.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int i = 0; i < rounds; i++) {
            String name = i % 2 == 0 ? "Left" : "Right";
            Crew.start(name, (Runnable) new URLClassLoader(path, null).loadClass("Hot$" + name)
                    .getConstructor().newInstance()).join();
            System.gc();
        }
    }

    /** Each thread starts as the one before it ends, and so may get its address. */
    static void relay(int legs) throws InterruptedException {
        for (int i = 0; i < legs; i++) {
            Crew.start("leg" + i, new Left()).join();
            Thread.sleep(1);
        }
    }

    public static final class Left implements Runnable {
        @Override
        public void run() {
            for (long end = System.nanoTime() + 80_000_000; System.nanoTime() < end;) {
                sink = mix(sink, 1000);
            }
        }
    }

    public static final class Right implements Runnable {
        @Override
        public void run() {
            for (long end = System.nanoTime() + 80_000_000; System.nanoTime() < end;) {
                sink = mix(sink, 1001);
            }
        }
    }
}
