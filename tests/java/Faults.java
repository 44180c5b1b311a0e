// SPDX-License-Identifier: MIT
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Timer;

/** Has the fault that its argument names. */
public final class Faults {
    private static final List<Object> KEPT = new ArrayList<>();

    private Faults() {}

    /** Objects that live while so many more kilobytes are allocated. */
    private static void cycle(int kilobytesInFlight, int megabytes) throws InterruptedException {
        byte[][] ring = new byte[kilobytesInFlight][];
        for (int i = 0; i < megabytes << 10; i++) {
            ring[i % ring.length] = new byte[1008];
            if (i % 512 == 0) {
                Thread.sleep(1);
            }
        }
    }

    private static void keepSmall(int megabytes) {
        Mix.hoard((megabytes << 20) / 24, 0);
    }

    /** Leaves old full of small holes, then promotes objects that fit none of them. */
    private static void fragment() throws InterruptedException {
        Object[] small = new Object[110_000];
        for (int i = 0; i < small.length; i++) {
            small[i] = new byte[400];
        }
        Mutator.churn(2);
        Random random = new Random(1);
        for (int i = 0; i < small.length; i++) {
            small[i] = random.nextInt(3) == 0 ? small[i] : null;
        }
        System.gc();
        for (int i = 0; i < 40; i++) {
            KEPT.add(new byte[300_000]);
            Mutator.churn(1);
        }
        KEPT.add(small);
    }

    private static void loadClasses(int count) throws ClassNotFoundException {
        URL[] path = {Faults.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int i = 0; i < count; i++) {
            KEPT.add(new URLClassLoader(path, null).loadClass("Workload"));
        }
    }

    /** Gains a thread and some class loaders every few milliseconds, for six seconds. */
    private static void grow() throws Exception {
        for (long end = System.nanoTime() + 6_000_000_000L; System.nanoTime() < end;) {
            KEPT.add(new Timer(true));
            loadClasses(40);
            Thread.sleep(25);
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "premature":
                cycle(1000, 600);
                break;
            case "overflow":
                cycle(4000, 400);
                break;
            case "tight":
                keepSmall(43);
                cycle(3000, 200);
                break;
            case "thrash":
                keepSmall(50);
                cycle(1000, 150);
                break;
            case "humongous":
                for (int i = 0; i < 500; i++) {
                    Crew.sink = new byte[700_000];
                    Thread.sleep(1);
                }
                break;
            case "system-gc":
                for (int i = 0; i < 3; i++) {
                    System.gc();
                }
                break;
            case "metaspace":
                loadClasses(Integer.MAX_VALUE);
                break;
            case "grow":
                grow();
                break;
            case "copy":
                for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end;) {
                    KEPT.clear();
                    for (int i = 0; i < 200_000; i++) {
                        KEPT.add(new int[2]);
                    }
                }
                break;
            case "fragment":
                fragment();
                break;
            case "safepoints":
                Stops.collectBehindCountedLoop(6);
                break;
            case "busy":
                keepSmall(30);
                for (long end = System.nanoTime() + 2_500_000_000L; System.nanoTime() < end;) {
                    System.gc();
                }
                break;
            case "native":
                for (int i = 0; i < Integer.parseInt(args[1]); i++) {
                    KEPT.add(ByteBuffer.allocateDirect(1 << 20));
                    Thread.sleep(10);
                }
                break;
            default:
                cycle(10, 200);
        }
    }
}
