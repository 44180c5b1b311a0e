// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps objects between fillers, so that once those are dropped a concurrent collector relocates
 * the objects and leaves stale references behind. Its arguments, and then each line of input, are
 * commands, which it answers with "ready": keep=N, sleeper=N (held by a thread's frames alone),
 * virtual=N (the same in a virtual thread, if the JDK has them), drop, gc, churn=KB a second, and
 * cycles=MS between calls of System.gc().
 */
public class Scattered {
    static final class Kept {
        Kept next;
        final Leaf leaf = new Leaf();
    }

    static final class Leaf {
        long value;
    }

    static final class Local {
        Local next;
    }

    static final class Filler {
        Filler next;
        long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t;
    }

    static final int CHAIN = 16;
    static final int FRAMES = 20;

    static Kept[] kept;
    static Filler fillers;
    static Object virtual;
    static volatile int pauseMs;
    static volatile Object sink;
    static final Object[] recent = new Object[4096];

    static void fill() {
        Filler filler = new Filler();
        filler.next = fillers;
        fillers = filler;
    }

    static void keep(int count) {
        // One array that is large enough for a page or regions of its own.
        Kept[] chains = new Kept[Math.max(count / CHAIN, 600_000)];

        for (int i = 0; i < count; i++) {
            Kept item = new Kept();
            item.next = chains[i / CHAIN];
            chains[i / CHAIN] = item;
            fill();
        }
        kept = chains;
    }

    static void sleep(int frames, int count, CountDownLatch asleep) {
        Local local = null;

        for (int i = 0; i < count; i++) {
            Local link = new Local();
            link.next = local;
            local = link;
            fill();
        }
        if (frames > 1) {
            sleep(frames - 1, count, asleep);
        } else {
            asleep.countDown();
            while (!Thread.interrupted()) {
                LockSupport.park();
            }
        }
        sink = local;
    }

    static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    static boolean startVirtual(Runnable work) {
        try {
            virtual = Thread.class.getMethod("startVirtualThread", Runnable.class)
                    .invoke(null, work);
            return true;
        } catch (ReflectiveOperationException absent) {
            return false;
        }
    }

    static void churn(int kilobytesPerSecond) {
        for (int turn = 0; ; turn++) {
            for (int i = 0; i < kilobytesPerSecond / 100; i++) {
                sink = new byte[1000];
            }
            // A class to unload, and a reference to clear.
            ClassLoader loader = new ClassLoader() { };
            recent[turn % recent.length] = new WeakReference<>(Proxy.newProxyInstance(
                    loader, new Class<?>[] {Runnable.class}, (a, b, c) -> a));
            LockSupport.parkNanos(10_000_000);
        }
    }

    static void collect() {
        while (true) {
            System.gc();
            LockSupport.parkNanos(pauseMs * 1_000_000L);
        }
    }

    static void obey(String[] commands) throws InterruptedException {
        for (String command : commands) {
            String[] parts = command.split("=");
            int number = parts.length > 1 ? Integer.parseInt(parts[1]) : 0;

            switch (parts[0]) {
                case "keep":
                    keep(number);
                    break;
                case "sleeper":
                case "virtual":
                    CountDownLatch asleep = new CountDownLatch(1);
                    Runnable work = () -> sleep(FRAMES, number / FRAMES, asleep);
                    if (parts[0].equals("sleeper") || !startVirtual(work)) {
                        start("a sleeper among garbage", work);
                    }
                    asleep.await();
                    break;
                case "drop":
                    fillers = null;
                    break;
                case "gc":
                    System.gc();
                    break;
                case "churn":
                    start("churn", () -> churn(number));
                    break;
                case "cycles":
                    boolean isFirst = pauseMs == 0;
                    pauseMs = number;
                    if (isFirst) {
                        start("cycles", Scattered::collect);
                    }
                    break;
                default:
                    throw new IllegalArgumentException(command);
            }
        }
        System.out.println("ready");
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));

        obey(arguments);
        for (String line; (line = input.readLine()) != null; ) {
            obey(line.split(" "));
        }
    }
}
