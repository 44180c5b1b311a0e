// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;

/** Runs into errors and ends badly on command. It converses as Workload does. */
public final class Alarms {
    private static final int KB = 1024;
    private static final int MB = KB * KB;
    private static final List<Object> HELD = new ArrayList<>();

    private Alarms() {}

    public static void main(String[] args) throws Exception {
        System.out.println("ready " + new File("/proc/self").getCanonicalFile().getName());
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String command = in.readLine(); command != null; command = in.readLine()) {
            String[] words = command.split(" ");
            int number = words.length > 1 ? Integer.parseInt(words[1]) : 0;
            System.out.println("done " + run(words[0], number));
        }
    }

    private static long run(String command, int number) throws Exception {
        switch (command) {
            case "direct":
                return errorsOf(() -> HELD.add(ByteBuffer.allocateDirect(number * MB)));
            case "direct-garbage":
                return errorsOf(() -> Crew.sink = ByteBuffer.allocateDirect(number * MB).limit());
            case "huge-stack":
                return errorsOf(() -> new Thread(null, () -> { }, "huge", 1L << 57).start());
            case "exhaust":
                return errorsOf(() -> hold(Long.MAX_VALUE, number));
            case "hold":
                return errorsOf(() -> hold((long) number * MB, 600));
            case "threads":
                startAndJoin(number);
                break;
            case "exceptions":
                for (int i = 0; i < number; i++) {
                    Crew.sink = new IllegalStateException();
                }
                break;
            case "deflate":
                Crew.start("deflater", Alarms::deflateForEver);
                break;
            case "churn":
                Mutator.churn(number);
                break;
            case "gc":
                System.gc();
                break;
            case "classes":
                return ManagementFactory.getClassLoadingMXBean().getLoadedClassCount();
            case "crash":
                writeToNull();
                break;
            case "exit":
                System.exit(number);
                break;
            default:
                throw new IllegalArgumentException("unknown command: " + command);
        }
        return 0;
    }

    private static int errorsOf(Runnable work) {
        try {
            work.run();
            return 0;
        } catch (OutOfMemoryError error) {
            HELD.clear();
            return 1;
        }
    }

    private static void hold(long bytes, int kilobytesEach) {
        for (long held = 0; held < bytes; held += kilobytesEach * KB) {
            HELD.add(new byte[kilobytesEach * KB]);
        }
    }

    private static void startAndJoin(int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            Crew.start("brief", () -> { }).join();
        }
    }

    /** zlib works on the array in place, so G1 pins its region. A new array is in eden. */
    private static void deflateForEver() {
        byte[] noise = new byte[128 * KB];
        byte[] packed = new byte[2 * noise.length];
        Deflater deflater = new Deflater();
        new Random(1).nextBytes(noise);
        while (true) {
            deflater.reset();
            deflater.setInput(noise.clone());
            deflater.finish();
            deflater.deflate(packed);
        }
    }

    private static void writeToNull() throws ReflectiveOperationException {
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field instance = unsafe.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        unsafe.getMethod("putAddress", long.class, long.class).invoke(instance.get(null), 0L, 0L);
    }
}
