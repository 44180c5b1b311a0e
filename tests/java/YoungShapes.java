// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Semaphore;

/**
 * Puts data of many shapes in young gen, among garbage. Each line on stdin is "SHAPE ROWS",
 * "threads COUNT", "refill ROWS" for each of those threads, "drop", "full" or "young", and
 * is answered by "ready".
 */
public class YoungShapes {
    static final List<Object> KEPT = new ArrayList<>();
    static final Object[] OLD = new Object[20_000];
    static final Random RANDOM = new Random(1);
    static final Semaphore STARTED = new Semaphore(0);
    static final Semaphore WAKES = new Semaphore(0, true);
    static final List<GarbageCollectorMXBean> BEANS =
            ManagementFactory.getGarbageCollectorMXBeans();
    static volatile Object garbage;
    static Object[] doomed = new Object[1];
    static volatile int refill;
    static int threads;

    static class Row {
        final byte[] payload = new byte[16 + RANDOM.nextInt(64)];
        Row next;

        Row() {
            garbage = new byte[32];
        }
    }

    static class Finalized extends Row {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            garbage = null;
        }
    }

    static Object fill(Collection<Row> rows, int count) {
        for (int i = 0; i < count; i++) {
            rows.add(new Row());
        }
        return rows;
    }

    static Object fill(Map<Long, Row> rows, int count) {
        for (int i = 0; i < count; i++) {
            rows.put(RANDOM.nextLong(), new Row());
        }
        return rows;
    }

    static Object groups(int count) {
        List<Object> groups = new ArrayList<>();
        for (int i = 0; i < count; i += 200) {
            groups.add(fill(new ArrayList<>(), 200));
        }
        return groups;
    }

    /** A list, and a tree of the same rows. */
    static Object indexed(int count) {
        List<Row> rows = new ArrayList<>();
        Map<Long, Row> index = new TreeMap<>();
        fill(rows, count);
        for (Row row : rows) {
            index.put(RANDOM.nextLong(), row);
        }
        return new Object[] {rows, index};
    }

    /** The rows all lead to one list, which is a quarter of the whole. */
    static Object shared(int count) {
        Row head = null;
        for (int i = 0; i < count / 4; i++) {
            Row row = new Row();
            row.next = head;
            head = row;
        }
        List<Row> rows = new ArrayList<>();
        fill(rows, count - count / 4);
        for (Row row : rows) {
            row.next = head;
        }
        return rows;
    }

    /** Nothing but a frame of a new thread holds the rows, and a stale slot those before them. */
    static void hold(int count, boolean spins) {
        Thread thread = new Thread(() -> {
            {
                long first = 0;
                long second = 0;
                Object stale = fill(new ArrayList<>(), count + (int) (first + second));
                garbage = stale;
            }
            Object rows = fill(new ArrayList<>(), count);
            garbage = null;
            STARTED.release();
            while (garbage != rows) {
                if (!spins) {
                    WAKES.acquireUninterruptibly();
                    rows = fill(new ArrayList<>(), refill);
                    STARTED.release();
                }
            }
        });
        thread.setDaemon(true);
        thread.start();
        STARTED.acquireUninterruptibly();
    }

    /** The thread is unmounted, so its frames are in the heap. */
    static void holdVirtually(int count) throws ReflectiveOperationException {
        Runnable task = () -> {
            Object rows = fill(new ArrayList<>(), count);
            new Semaphore(0).acquireUninterruptibly();
            garbage = rows;
        };
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
                .invoke(null, task);
        while (thread.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
    }

    static long collections() {
        long count = 0;
        for (int i = 0; i < BEANS.size(); i++) {
            count += BEANS.get(i).getCollectionCount();
        }
        return count;
    }

    static void run(String command, int count) throws ReflectiveOperationException {
        switch (command) {
            case "list": KEPT.add(fill(new ArrayList<>(), count)); break;
            case "linked": KEPT.add(fill(new LinkedList<>(), count)); break;
            case "hash": KEPT.add(fill(new HashMap<>(), count)); break;
            case "linkedhash": KEPT.add(fill(new LinkedHashMap<>(), count)); break;
            case "tree": KEPT.add(fill(new TreeMap<>(), count)); break;
            case "skiplist": KEPT.add(fill(new ConcurrentSkipListMap<>(), count)); break;
            case "indexed": KEPT.add(indexed(count)); break;
            case "groups": KEPT.add(groups(count)); break;
            case "shared": KEPT.add(shared(count)); break;
            case "soft": KEPT.add(new SoftReference<>(fill(new ArrayList<>(), count))); break;
            case "weak": KEPT.add(new WeakReference<>(fill(new ArrayList<>(), count))); break;
            case "parked": hold(count, false); break;
            case "spinning": hold(count, true); break;
            case "finalized":
                for (int i = 0; i < count; i++) {
                    garbage = new Finalized();
                }
                break;
            case "virtual": holdVirtually(count); break;
            case "dead":
                doomed[0] = fill(new ArrayList<>(), count);
                doomed = new Object[1];
                break;
            case "garbage":
                for (int i = 0; i < count; i++) {
                    garbage = new Row();
                }
                break;
            case "old":
                for (int i = 0; i < count; i++) {
                    OLD[RANDOM.nextInt(OLD.length)] = new Row();
                }
                break;
            case "threads":
                for (int i = 0; i < count; i++) {
                    hold(1, false);
                }
                threads += count;
                break;
            case "refill":
                refill = count;
                WAKES.release(threads);
                STARTED.acquireUninterruptibly(threads);
                break;
            case "drop": KEPT.clear(); break;
            case "full": System.gc(); break;
            case "young":
                for (long before = collections(); collections() == before;) {
                    garbage = new byte[16_000];
                }
                break;
            default: throw new IllegalArgumentException(command);
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ");
            run(words[0], words.length > 1 ? Integer.parseInt(words[1]) : 0);
            System.out.println("ready");
        }
    }
}
