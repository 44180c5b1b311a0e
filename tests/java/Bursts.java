// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/**
 * A service that allocates at a steady pace, with bursts of live data at random times.
 * It says "ready" and starts on a line of input. Each burst prints "burst HOLDER SIZE" and
 * "dropped HOLDER", after the time in milliseconds.
 *
 * Properties, in megabytes and seconds: eden, its size; fill, the time that the service takes to
 * fill it; ballast, which stays in old; least and most, a burst's size; gap, the mean time between
 * bursts, in fills; speed, the most that a burst allocates, in multiples of the pace; hold, the
 * longest that a finished burst is kept, in fills, or 0 for until two collections have passed;
 * seconds; seed; and object, the bytes of each object in a burst, if not to be chosen at random.
 */
public final class Bursts {
    private static final int MB = 1 << 20;
    private static final int REQUEST_BYTES = 4096;
    private static final int BALLAST_BYTES = 16384;
    private static final int[] OBJECT_BYTES = {96, 400, 2000, 16000, 100000};
    private static final long TICK_NANOS = 2_000_000;

    private static final double EDEN = number("eden", 64) * MB;
    private static final double FILL = number("fill", 0.5);
    private static final Random RANDOM = new Random((long) number("seed", 1));
    private static final List<byte[]> BALLAST = new ArrayList<>();
    private static final Inbox INBOX = new Inbox();

    private static Map<Integer, byte[]> cache;

    private Bursts() {}

    private static final class Inbox {
        private Message newest;
    }

    private static final class Message {
        private final Message previous;
        private final byte[] body;

        Message(Message previous, byte[] body) {
            this.previous = previous;
            this.body = body;
        }
    }

    /** Sleeps as much as keeps allocation at a rate. */
    private static final class Pace {
        private final double nanosPerByte;
        private double due = System.nanoTime();

        Pace(double bytesPerSecond) {
            nanosPerByte = 1e9 / bytesPerSecond;
        }

        byte[] allocate(int bytes) {
            long now = System.nanoTime();
            // Time that a pause took is not made up for.
            due = Math.max(due, now - 2 * TICK_NANOS) + bytes * nanosPerByte;
            if (due > now + TICK_NANOS) {
                LockSupport.parkNanos((long) due - now);
            }
            return new byte[bytes - 16];
        }
    }

    private static final class Burst {
        private final int objectBytes =
                (int) number("object", OBJECT_BYTES[RANDOM.nextInt(OBJECT_BYTES.length)]);
        private final double bytes = between(number("least", 4), number("most", 48)) * MB;
        private final double holdSeconds = between(0.1, 1) * number("hold", 2) * FILL;
        private final Pace pace = new Pace(EDEN / FILL * Math.pow(number("speed", 6), between(0, 1)));
        /** What a holder adds to each object is about 32 bytes. */
        private final int count = (int) (bytes / (objectBytes + 32));

        byte[] next() {
            return pace.allocate(objectBytes);
        }

        void hold() {
            long goal = Mutator.collections() + 2;
            sleep(holdSeconds);
            while (holdSeconds == 0 && Mutator.collections() < goal) {
                sleep(0.05);
            }
        }
    }

    private static double number(String name, double otherwise) {
        return Double.parseDouble(System.getProperty(name, String.valueOf(otherwise)));
    }

    private static double between(double least, double most) {
        return least + (most - least) * RANDOM.nextDouble();
    }

    private static void sleep(double seconds) {
        long end = System.nanoTime() + (long) (seconds * 1e9);
        for (long left = end - System.nanoTime(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private static void say(String what) {
        System.out.println(System.currentTimeMillis() + " " + what);
    }

    /** The latest requests stay live, which is a working set of 2% of eden. */
    private static void serve() {
        ArrayDeque<byte[]> inFlight = new ArrayDeque<>();
        Pace pace = new Pace(EDEN / FILL);
        while (true) {
            inFlight.add(pace.allocate(REQUEST_BYTES));
            if (inFlight.size() > EDEN / 50 / REQUEST_BYTES) {
                inFlight.remove();
            }
        }
    }

    private static int export(Burst burst) {
        List<byte[]> rows = new ArrayList<>();
        for (int i = 0; i < burst.count; i++) {
            rows.add(burst.next());
        }
        burst.hold();
        return rows.size();
    }

    private static void fillCache(Burst burst) {
        cache = new HashMap<>();
        for (int i = 0; i < burst.count; i++) {
            cache.put(i, burst.next());
        }
        burst.hold();
        cache = null;
    }

    private static void receive(Burst burst) {
        for (int i = 0; i < burst.count; i++) {
            INBOX.newest = new Message(INBOX.newest, burst.next());
        }
        burst.hold();
        INBOX.newest = null;
    }

    private static void burstForever() {
        String[] holders = {"Bursts.export", "Bursts.cache", "Bursts.INBOX"};
        while (true) {
            sleep(-Math.log(1 - RANDOM.nextDouble()) * number("gap", 2) * FILL);
            Burst burst = new Burst();
            int kind = RANDOM.nextInt(holders.length);
            say("burst " + holders[kind] + " " + (long) burst.bytes);
            if (kind == 0) {
                Mutator.sink = export(burst);
            } else if (kind == 1) {
                fillCache(burst);
            } else {
                receive(burst);
            }
            say("dropped " + holders[kind]);
        }
    }

    private static void start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws IOException {
        // In small steps, or the promotion average would have the JVM refuse young collections.
        for (int i = 1; i <= number("ballast", 0) * MB / BALLAST_BYTES; i++) {
            BALLAST.add(new byte[BALLAST_BYTES - 16]);
            if (i % (int) (EDEN / 16 / BALLAST_BYTES) == 0) {
                System.gc();
            }
        }
        System.gc();
        System.out.println("ready");
        if (System.in.read() < 0) {
            return;
        }
        start("service", Bursts::serve);
        start("batch", Bursts::burstForever);
        sleep(number("seconds", 30));
    }
}
