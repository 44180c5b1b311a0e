// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Keeps objects in each way that the JVM itself has. Its argument is the library built from
 * global_reference.c. It prints "ready" at first, and after each line of input: "drop" lets go of
 * one class loader, and "churn" starts a thread that loads classes and lets go of them.
 */
public final class Roots {
    static final List<Object> kept = new ArrayList<>();
    static final ReferenceQueue<Object> queue = new ReferenceQueue<>();
    static Object dropped;

    public static final class Global {
        final byte[] payload = new byte[2_000_000];
    }

    /** Each loader that lives has one, in a static field of its own Plugin. */
    public static final class Token {}

    public interface Service {}

    public static class Plugin implements Service {
        static final Token TOKEN = new Token();
    }

    public static final class Extension extends Plugin {}

    static class Base<T> {
        static long wide = 1;
        static Object[] names = {"a constant"};
        boolean flag;
        T generic;
        long number;
        char letter;
    }

    static final class Derived extends Base<List<String>> {
        byte small;
        double real;
        int[][] table = new int[3][5];
        Object generic = new Object();
    }

    /** Its fields hide those of Reference. */
    static final class Shadow extends WeakReference<Object> {
        final Object referent = new Derived();
        final Object discovered = new Derived();

        Shadow(Object target) {
            super(target);
        }
    }

    /** It defines one class, and asks a loader that is not its parent for Plugin. */
    static final class Loader extends ClassLoader {
        ClassLoader peer;

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return peer != null && name.equals("Roots$Plugin")
                    ? peer.loadClass(name) : super.loadClass(name, resolve);
        }

        Class<?> define(String name) throws IOException, ClassNotFoundException {
            ByteArrayOutputStream code = new ByteArrayOutputStream();
            try (InputStream in = Roots.class.getResourceAsStream(name + ".class")) {
                for (int next = in.read(); next >= 0; next = in.read()) {
                    code.write(next);
                }
            }
            defineClass(name, code.toByteArray(), 0, code.size());
            peer = null;
            return Class.forName(name, true, this);
        }
    }

    private Roots() {}

    static native void keep(Object object);

    /** Up to JDK 14, the monitor alone keeps the object. */
    static native void lock(Object object);

    static Class<?> plugin() throws Exception {
        return new Loader().define("Roots$Plugin");
    }

    /** Five loaders have a Token, and each is kept in one way only. */
    static void keepLoaders() throws Exception {
        kept.add(plugin().getConstructor().newInstance());
        Object array = Array.newInstance(plugin(), 1, 0);
        kept.add(array);
        if (Boolean.getBoolean("keepArrayClass")) {
            kept.add(array.getClass());
        }
        kept.add(plugin().getClassLoader());
        Loader extending = new Loader();
        extending.peer = plugin().getClassLoader();
        kept.add(extending.define("Roots$Extension"));
        dropped = plugin();
    }

    static void keepOthers() throws Throwable {
        Object target = new Derived();
        kept.add(target);
        kept.add(new Shadow(target));
        kept.add(new SoftReference<>(new Derived()));
        kept.add(new PhantomReference<>(target, queue));
        kept.add(new WeakReference<>(new Object(), queue));
        kept.add((Supplier<Object>) () -> target);
        kept.add(Proxy.newProxyInstance(new Loader(), new Class<?>[] {Service.class},
                (proxy, method, arguments) -> null));
        kept.add((int) MethodHandles.lookup()
                .findVirtual(String.class, "length", MethodType.methodType(int.class))
                .invokeExact("five"));
        kept.add(new IllegalStateException());
        ManagementFactory.getMemoryPoolMXBeans();
        ManagementFactory.getGarbageCollectorMXBeans();
    }

    static void churn() {
        try {
            for (int i = 1; ; i++) {
                plugin();
                if (i % 100 == 0) {
                    System.gc();
                }
                Thread.sleep(1);
            }
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }

    @SuppressWarnings("all")
    public static void main(String[] args) throws Throwable {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.load(args[0]);
        keep(new Global());
        lock(new Derived());
        keepLoaders();
        keepOthers();
        // The first collections clear references, and cleaners then change what is left.
        for (int i = 0; i < 3; i++) {
            System.gc();
            Thread.sleep(10);
        }
        for (String line = ""; line != null; line = in.readLine()) {
            if (line.equals("drop")) {
                dropped = null;
            } else if (line.equals("churn")) {
                Holders.daemon("churn", Roots::churn).start();
            }
            System.out.println("ready");
        }
    }
}
