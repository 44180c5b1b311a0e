// SPDX-License-Identifier: MIT
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/**
 * Leaks memory outside the heap: NativeLeaks MODE [SECONDS]. Each method leakX runs in random turn
 * with a method useX, which allocates twenty times as much in the same way, and frees it. The modes
 * `healthy` and `fragmentation` run every useX and no leakX. It prints "ready" after a second.
 */
public final class NativeLeaks {
    private static final int USES_PER_LEAK = 20;
    private static final long SECOND = 1_000_000_000;
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int UNSAFE_BYTES = 32 << 10;
    private static final int BLOCK_BYTES = 8 << 10;
    private static final int CLASS_KILOBYTES = 100;
    private static final int LOADERS_PER_COLLECTION = 40;
    private static final int MOST_RUNNING = 8;
    private static final int STACK_DEPTH = 3000;
    private static final int FRAGMENTED_BYTES = 256 << 20;
    private static final int BLOCKS_PER_SURVIVOR = 32;

    private static final List<Object> KEPT = new ArrayList<>();
    private static final List<Thread> RUNNING = new ArrayList<>();
    private static final Random RANDOM = new Random(1);
    private static final byte[] TEXT = new byte[2000];
    private static final byte[] PACKED = new byte[2000];
    private static byte[] classFile;
    private static int loaders;

    private interface Step {
        void run() throws Throwable;
    }

    private NativeLeaks() {}

    public static void main(String[] args) throws Throwable {
        int seconds = args.length > 1 ? Integer.parseInt(args[1]) : 60;
        classFile = NativePlugin.classFile(CLASS_KILOBYTES);
        switch (args[0]) {
            case "deflaters":
                run(seconds, 40, NativeLeaks::leakDeflater, NativeLeaks::useDeflater);
                break;
            case "direct":
                run(seconds, 80, NativeLeaks::leakBuffer, NativeLeaks::useBuffer);
                break;
            case "unsafe":
                run(seconds, 160, NativeLeaks::leakUnsafe, NativeLeaks::useUnsafe);
                break;
            case "jni":
                run(seconds, 640, NativeLeaks::leakBlock, NativeLeaks::useBlock);
                break;
            case "threads":
                run(seconds, 20, NativeLeaks::leakThread, NativeLeaks::useThread);
                break;
            case "loaders":
                run(seconds, 20, NativeLeaks::leakLoader, NativeLeaks::useLoader);
                break;
            case "fragmentation":
                fragment();
                run(seconds, 2, NativeLeaks::useEverything, NativeLeaks::useEverything);
                break;
            case "healthy":
                run(seconds, 2, NativeLeaks::useEverything, NativeLeaks::useEverything);
                break;
            default:
                throw new IllegalArgumentException("no mode " + args[0]);
        }
    }

    private static void run(int seconds, int leaksPerSecond, Step leak, Step use) throws Throwable {
        int perSecond = leaksPerSecond * (USES_PER_LEAK + 1);
        long start = System.nanoTime();
        for (long i = 0; i < (long) seconds * perSecond; i++) {
            if (i == perSecond) {
                System.out.println("ready");
            }
            long early = start + i * SECOND / perSecond - System.nanoTime();
            if (early > SECOND / 200) {
                LockSupport.parkNanos(early);
            }
            (RANDOM.nextInt(USES_PER_LEAK + 1) == 0 ? leak : use).run();
        }
    }

    private static void leakDeflater() {
        Deflater deflater = new Deflater();
        compress(deflater);
        KEPT.add(deflater);
    }

    private static void useDeflater() {
        Deflater deflater = new Deflater();
        compress(deflater);
        deflater.end();
    }

    private static void compress(Deflater deflater) {
        deflater.setInput(TEXT);
        deflater.finish();
        deflater.deflate(PACKED);
    }

    private static void leakBuffer() {
        KEPT.add(ByteBuffer.allocateDirect(BUFFER_BYTES));
    }

    private static void useBuffer() throws Throwable {
        NativeUnsafe.release(ByteBuffer.allocateDirect(BUFFER_BYTES));
    }

    private static void leakUnsafe() throws Throwable {
        long address = (long) NativeUnsafe.ALLOCATE.invokeExact((long) UNSAFE_BYTES);
        NativeUnsafe.SET.invokeExact(address, (long) UNSAFE_BYTES, (byte) 1);
    }

    private static void useUnsafe() throws Throwable {
        long address = (long) NativeUnsafe.ALLOCATE.invokeExact((long) UNSAFE_BYTES);
        NativeUnsafe.SET.invokeExact(address, (long) UNSAFE_BYTES, (byte) 1);
        NativeUnsafe.FREE.invokeExact(address);
    }

    private static void leakBlock() {
        NativeBlocks.allocate(BLOCK_BYTES);
    }

    private static void useBlock() {
        NativeBlocks.free(NativeBlocks.allocate(BLOCK_BYTES));
    }

    private static void leakThread() {
        worker(true).start();
    }

    /** On a loaded machine, threads that wait for a CPU would pile up without a bound. */
    private static void useThread() throws InterruptedException {
        Thread thread = worker(false);
        thread.start();
        RUNNING.add(thread);
        if (RUNNING.size() > MOST_RUNNING) {
            RUNNING.remove(0).join();
        }
    }

    private static Thread worker(boolean stays) {
        Thread thread = new Thread(() -> {
            descend(STACK_DEPTH);
            while (stays) {
                LockSupport.park();
            }
        });
        thread.setDaemon(true);
        return thread;
    }

    private static int descend(int depth) {
        return depth == 0 ? 0 : 1 + descend(depth - 1);
    }

    private static void leakLoader() {
        KEPT.add(new NativePlugin().define(classFile));
    }

    private static void useLoader() {
        new NativePlugin().define(classFile);
        // Only a collection of the whole heap unloads classes.
        if (++loaders % LOADERS_PER_COLLECTION == 0) {
            System.gc();
        }
    }

    private static void useEverything() throws Throwable {
        useDeflater();
        useBuffer();
        useUnsafe();
        useBlock();
        useThread();
        useLoader();
    }

    /** Frees most of many blocks. The few that stay keep malloc from shrinking its heaps. */
    private static void fragment() {
        long[] blocks = new long[FRAGMENTED_BYTES / BLOCK_BYTES];
        for (int i = 0; i < blocks.length; i++) {
            blocks[i] = NativeBlocks.allocate(BLOCK_BYTES);
        }
        for (int i = 0; i < blocks.length; i++) {
            if ((i + 1) % BLOCKS_PER_SURVIVOR != 0) {
                NativeBlocks.free(blocks[i]);
            }
        }
    }
}
