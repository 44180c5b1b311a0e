// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds memory in known places. Each argument is MODE=COUNT: that many items of about a kilobyte,
 * held as add() tells. It prints "ready" once they are built. Each line on standard input is a
 * further list of arguments, answered in the same way. It ends when standard input does.
 */
public final class Holders {
    static final int PAYLOAD_BYTES = 1000;
    static final int ITEMS_PER_LOADER = 20;

    static final Map<Integer, Item> cache = new HashMap<>();
    static final Map<Integer, Item> byId = new HashMap<>();
    static final ThreadLocal<List<Item>> context = ThreadLocal.withInitial(ArrayList::new);
    static final Bus bus = new Bus();
    static final List<Object> plugins = new ArrayList<>();
    static final List<Item> linked = new LinkedList<>();
    static final List<SoftReference<Object>> soft = new ArrayList<>();
    static final List<WeakReference<Object>> weak = new ArrayList<>();
    static final ExecutorService worker = pool("worker-1");
    static final ExecutorService executor = pool("executor-1");
    static Link chain;
    static volatile Object sink;

    static class Item {
        final byte[] payload = new byte[PAYLOAD_BYTES];
    }

    static final class Listener extends Item {
        final Bus source = bus;
    }

    static final class Task extends Item implements Runnable {
        @Override
        public void run() {
            parkForever();
        }
    }

    static final class Local extends Item {}

    static final class Softly extends Item {}

    static final class Weakly extends Item {}

    static final class Finalizable extends Item {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            parkForever();
        }
    }

    static final class Bus {
        final List<Listener> listeners = new ArrayList<>();
    }

    static final class Link {
        final Link next = chain;
    }

    /** Each PluginLoader defines this class anew. */
    public static final class Plugin {
        static final byte[][] DATA = new byte[ITEMS_PER_LOADER][PAYLOAD_BYTES];
    }

    static final class PluginLoader extends ClassLoader {
        Object newPlugin() throws IOException, ReflectiveOperationException {
            ByteArrayOutputStream code = new ByteArrayOutputStream();
            try (InputStream in = Holders.class.getResourceAsStream("Holders$Plugin.class")) {
                for (int next = in.read(); next >= 0; next = in.read()) {
                    code.write(next);
                }
            }
            return defineClass("Holders$Plugin", code.toByteArray(), 0, code.size())
                    .getConstructor().newInstance();
        }
    }

    private Holders() {}

    static void parkForever() {
        while (true) {
            LockSupport.park();
        }
    }

    static Thread daemon(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        return thread;
    }

    static ExecutorService pool(String name) {
        return Executors.newFixedThreadPool(1, work -> daemon(name, work));
    }

    static void collect(int count, CountDownLatch built) {
        List<Item> rows = new ArrayList<>();
        while (rows.size() < count) {
            rows.add(new Local());
        }
        built.countDown();
        parkForever();
        sink = rows;
    }

    static void churn(int perSecond) {
        while (true) {
            for (int i = 0; i < perSecond / 100; i++) {
                sink = new long[PAYLOAD_BYTES / 8];
            }
            LockSupport.parkNanos(10_000_000);
        }
    }

    static void fill(Collection<Item> items, int count) {
        for (int i = 0; i < count; i++) {
            items.add(new Item());
        }
    }

    static void addOne(String mode) {
        switch (mode) {
            case "cache": cache.put(cache.size(), new Item()); break;
            case "map": byId.put(byId.size(), new Item()); break;
            case "listeners": bus.listeners.add(new Listener()); break;
            case "queue": executor.execute(new Task()); break;
            case "linked": linked.add(new Item()); break;
            case "chain": chain = new Link(); break; // of 16 bytes each
            case "soft": soft.add(new SoftReference<>(new Softly())); break;
            case "weak": weak.add(new WeakReference<>(new Weakly())); break;
            case "finalizable": new Finalizable(); break;
            case "garbage": sink = new Item(); sink = null; break;
            default: throw new IllegalArgumentException(mode);
        }
    }

    static void add(String mode, int count) throws Exception {
        switch (mode) {
            case "threadlocal":
                worker.submit(() -> fill(context.get(), count)).get();
                break;
            case "local":
                CountDownLatch built = new CountDownLatch(1);
                daemon("batch-3", () -> collect(count, built)).start();
                built.await();
                break;
            case "loaders":
                for (int i = 0; i < count; i += ITEMS_PER_LOADER) {
                    plugins.add(new PluginLoader().newPlugin());
                }
                break;
            case "churn": // garbage, of that many items a second
                daemon("churn", () -> churn(count)).start();
                break;
            case "gc":
                System.gc();
                break;
            default:
                for (int i = 0; i < count; i++) {
                    addOne(mode);
                }
        }
    }

    static void build(String[] arguments) throws Exception {
        for (String argument : arguments) {
            String[] parts = argument.split("=");
            add(parts[0], parts.length > 1 ? Integer.parseInt(parts[1]) : 1);
        }
        System.out.println("ready");
    }

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        build(args);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            build(line.trim().split(" +"));
        }
    }
}
