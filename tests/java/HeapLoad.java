// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds known objects while its threads keep the collector busy. Each argument is MODE=COUNT, as
 * begin() tells. It prints "ready" once all have begun, and takes more from each line of
 * standard input, until that ends.
 */
public final class HeapLoad {
    static final Map<Integer, Mapped> map = new HashMap<>();
    static final ArrayList<Listed> list = new ArrayList<>();
    static final LinkedBlockingQueue<Queued> queue = new LinkedBlockingQueue<>();
    static volatile int burst = 10;
    static Link chain;
    static Leaked leak;
    static Object[] turnover;
    static volatile Object sink;

    static final class Mapped {
        final byte[] payload = new byte[64];
    }

    static final class Listed {
        final long[] payload = new long[4];
    }

    static final class Queued {
        final int[] payload = new int[8];
    }

    static final class Link {
        Link next;
    }

    static final class Leaked {
        final Leaked next = leak;
        final char[] payload;

        Leaked(int length) {
            payload = new char[length];
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        try {
            for (String line = String.join(" ", arguments); line != null; line = input.readLine()) {
                for (String argument : line.split(" ")) {
                    String[] parts = argument.split("=");
                    begin(parts[0], Integer.parseInt(parts[1]));
                }
                System.out.println("ready");
            }
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    static void begin(String mode, int count) {
        Random random = new Random(count);
        switch (mode) {
        case "map":
            while (map.size() < count) {
                map.put(random.nextInt(), new Mapped());
            }
            break;
        case "list":
            while (list.size() < count) {
                list.add(new Listed());
            }
            break;
        case "chain": // in the order of allocation
            for (int i = 0; i < count; i++) {
                link(new Link());
            }
            break;
        case "scattered": // the same in a random order, which lasts if it is linked in old
            scatter(count, random);
            break;
        case "garbage": // megabytes a second
            repeat(10, () -> {
                for (int i = 0; i < count * 10; i++) {
                    sink = new byte[1000];
                }
            });
            break;
        case "turnover": // slots of a table, whose objects grow old and are then replaced
            turnover = new Object[count];
            repeat(10, () -> {
                for (int i = 0; i < count / 100; i++) {
                    turnover[random.nextInt(count)] = new short[100];
                }
            });
            break;
        case "grow": // the map, by this many entries a millisecond, so that it is resized
            repeat(1, () -> {
                for (int i = 0; i < count && map.size() < 2_000_000; i++) {
                    map.put(random.nextInt(), null);
                }
            });
            break;
        case "regrow": // the list's array is replaced, with this many milliseconds between
            repeat(count, () -> {
                list.trimToSize();
                list.ensureCapacity(list.size() + 1);
            });
            break;
        case "queue": // a steady backlog, which is taken from and added to all the time
            while (queue.size() < count) {
                queue.add(new Queued());
            }
            repeat(0, () -> {
                for (int i = 0; i < burst; i++) {
                    queue.add(new Queued());
                    queue.remove();
                }
            });
            break;
        case "burst": // of the queue's traffic, with about 60 microseconds between
            burst = count;
            break;
        case "full": // collections, with this many milliseconds between
            repeat(count, System::gc);
            break;
        case "exhaust": // a leak fills the heap, but for about this many kilobytes
            exhaust(count, random);
            break;
        default:
            throw new IllegalArgumentException(mode);
        }
    }

    static void link(Link link) {
        link.next = chain;
        chain = link;
    }

    static void scatter(int count, Random random) {
        List<Link> links = new ArrayList<>();
        while (links.size() < count) {
            links.add(new Link());
        }
        System.gc();
        Collections.shuffle(links, random);
        links.forEach(HeapLoad::link);
    }

    static void exhaust(int kilobytes, Random random) {
        Thread allocator = new Thread(() -> {
            while (true) {
                try {
                    sink = new byte[1000];
                } catch (OutOfMemoryError e) {
                    leak = leak.next;
                }
            }
        });
        try {
            while (true) {
                leak = new Leaked(40 + random.nextInt(100));
            }
        } catch (OutOfMemoryError e) {
            for (int i = 0; i < kilobytes * 5; i++) {
                leak = leak.next;
            }
        }
        allocator.start();
    }

    static void repeat(int milliseconds, Runnable step) {
        new Thread(() -> {
            while (true) {
                step.run();
                LockSupport.parkNanos(milliseconds * 1_000_000L + 1);
            }
        }).start();
    }
}
