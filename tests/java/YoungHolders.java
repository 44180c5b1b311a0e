// SPDX-License-Identifier: MIT
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Scanner;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/**
 * Bursts of live data in many shapes, beside a large old gen and two small holders of young data.
 * Each line of input is a shape, which replaces the last.
 */
public final class YoungHolders {
    static final class Order implements Comparable<Order>, Runnable {
        final long id;
        final byte[] payload = new byte[payloadBytes];
        Order next;

        Order(long id) {
            this.id = id;
        }

        @Override
        public int compareTo(Order other) {
            return Long.compare(id, other.id);
        }

        @Override
        public void run() {}
    }

    static final class Session {
        List<Order> cart;
        Order last;
    }

    static final class Service {
        final Map<Long, Session> sessions = new HashMap<>();
        final Map<Long, Order> orders = new ConcurrentHashMap<>();
    }

    private static final int WORKERS = 6;
    private static final int SMALL_HOLDER_ONE_IN = 12;
    private static final ThreadLocal<List<Order>> context = ThreadLocal.withInitial(ArrayList::new);
    private static final Service service = new Service();
    private static final Map<Long, Order> recent = new LinkedHashMap<>();
    private static final List<Order> log = new LinkedList<>();

    private static int payloadBytes;
    private static int count;
    private static Collection<Order> collection;
    private static Map<Long, Order> map;
    private static Order chain;
    private static Object array;
    private static ExecutorService executor;
    private static CountDownLatch built;
    private static CountDownLatch released = new CountDownLatch(0);
    private static volatile Object sink;

    private YoungHolders() {}

    /** The arguments are the sessions in old gen, the orders in a burst, and the size of each. */
    public static void main(String[] args) throws InterruptedException {
        count = Integer.parseInt(args[1]);
        payloadBytes = Integer.parseInt(args[2]);
        for (long id = 0; id < Integer.parseInt(args[0]); id++) {
            service.sessions.put(id, new Session());
        }
        System.out.println("ready");
        for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
            dropAll();
            build(input.next());
            built.await();
            fill(count / SMALL_HOLDER_ONE_IN, order -> recent.put(order.id, order));
            fill(count / SMALL_HOLDER_ONE_IN, log::add);
            System.out.println("done");
        }
    }

    private static void dropAll() {
        released.countDown();
        released = new CountDownLatch(1);
        built = new CountDownLatch(0);
        if (executor != null) {
            executor.shutdownNow();
        }
        executor = null;
        collection = null;
        map = null;
        chain = null;
        array = null;
        recent.clear();
        log.clear();
        service.orders.clear();
        service.sessions.values().forEach(session -> {
            session.cart = null;
            session.last = null;
        });
    }

    private static void fill(int orders, Consumer<Order> keep) {
        for (int id = 0; id < orders; id++) {
            keep.accept(new Order(id));
        }
    }

    /** A shape that starts with "old-" has its collection made before a full collection. */
    private static void build(String shape) {
        String kind = shape.replace("old-", "");
        if (!kind.equals(shape)) {
            create(kind);
        }
        System.gc();
        if (kind.equals(shape)) {
            create(kind);
        }
        if (collection != null) {
            fill(count, collection::add);
        } else if (map != null) {
            fill(count, order -> map.put(order.id, order));
        } else if (executor != null) {
            fill(count, executor::execute);
        } else if (array != null) {
            fill(count, order -> ((Order[]) array)[(int) order.id] = order);
        } else {
            buildOther(kind);
        }
    }

    private static void create(String kind) {
        switch (kind) {
            case "list":
                collection = new ArrayList<>(count);
                break;
            case "linked":
                collection = new LinkedList<>();
                break;
            case "deque":
                collection = new ArrayDeque<>();
                break;
            case "heap":
                collection = new PriorityQueue<>();
                break;
            case "blocking":
                collection = new LinkedBlockingQueue<>();
                break;
            case "lockfree":
                collection = new ConcurrentLinkedQueue<>();
                break;
            case "hash":
                map = new HashMap<>(2 * count);
                break;
            case "lru":
                map = new LinkedHashMap<>(2 * count);
                break;
            case "tree":
                map = new TreeMap<>();
                break;
            case "skip":
                map = new ConcurrentSkipListMap<>();
                break;
            case "array":
                array = new Order[count];
                break;
            case "executor":
                CountDownLatch until = released;
                executor = Executors.newFixedThreadPool(1, YoungHolders::daemon);
                executor.execute(() -> await(until));
                break;
            default:
                break;
        }
    }

    private static void buildOther(String kind) {
        int sessions = service.sessions.size();
        switch (kind) {
            case "chain":
                fill(count, order -> {
                    order.next = chain;
                    chain = order;
                });
                break;
            case "bytes":
                byte[][] parts = new byte[count * payloadBytes >> 18][];
                Arrays.setAll(parts, index -> new byte[1 << 18]);
                array = parts;
                break;
            case "field":
                fill(count, order -> service.orders.put(order.id, order));
                break;
            case "session":
                Session session = service.sessions.get(sessions / 3L);
                session.cart = new ArrayList<>();
                fill(count, session.cart::add);
                break;
            case "sessions":
                fill(count, order -> service.sessions.get(order.id * 7919 % sessions).last = order);
                break;
            case "local":
                start(1, () -> collect(new ArrayList<>(), count));
                break;
            case "locallinked":
                start(1, () -> collect(new LinkedList<>(), count));
                break;
            case "locals":
                start(WORKERS, () -> collect(new ArrayList<>(), count / WORKERS));
                break;
            case "threadlocal":
                start(1, () -> remember(count));
                break;
            case "threadlocals":
                start(WORKERS, () -> remember(count / WORKERS));
                break;
            case "shared":
                Collection<Order> shared = new ConcurrentLinkedQueue<>();
                start(WORKERS, () -> collect(shared, count / WORKERS));
                break;
            default:
                throw new IllegalArgumentException(kind);
        }
    }

    private static Thread daemon(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        return thread;
    }

    private static void start(int threads, Runnable work) {
        built = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            Thread thread = daemon(work);
            thread.setName("batch-" + (i + 3));
            thread.start();
        }
    }

    private static void collect(Collection<Order> orders, int number) {
        fill(number, orders::add);
        hold();
        sink = orders.size();
    }

    private static void remember(int number) {
        fill(number, order -> context.get().add(order));
        hold();
    }

    private static void hold() {
        CountDownLatch until = released;
        built.countDown();
        await(until);
    }

    private static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException ended) {
            Thread.currentThread().interrupt();
        }
    }
}
