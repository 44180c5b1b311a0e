// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * NativeMallocs ROUNDS repeats a step: that many rounds of arithmetic, a malloc of 16 bytes to 4K
 * through Unsafe, and the free of an older block. One block in a hundred leaks. It answers each line
 * of its input with the steps so far.
 */
public final class NativeMallocs {
    private static final int WARM_UP_STEPS = 50_000;
    private static final long[] BLOCKS = new long[1024];
    private static volatile long steps;
    private static long state = 1;

    private NativeMallocs() {}

    public static void main(String[] args) throws Throwable {
        int rounds = Integer.parseInt(args[0]);
        new Thread(NativeMallocs::answer).start();
        while (true) {
            step(rounds);
            if (++steps == WARM_UP_STEPS) {
                System.out.println("ready");
            }
        }
    }

    private static void step(int rounds) throws Throwable {
        long value = state;
        for (int i = 0; i < rounds; i++) {
            value = (value ^ value >>> 29) * 6364136223846793005L + 1;
        }
        state = value;
        long bytes = 16L << (value >>> 40) % 9;
        if (steps % 100 == 0) {
            leakBlock(bytes);
        } else {
            replaceBlock((int) (steps % BLOCKS.length), bytes);
        }
    }

    private static void leakBlock(long bytes) throws Throwable {
        long address = (long) NativeUnsafe.ALLOCATE.invokeExact(bytes);
        NativeUnsafe.SET.invokeExact(address, bytes, (byte) 1);
    }

    private static void replaceBlock(int index, long bytes) throws Throwable {
        NativeUnsafe.FREE.invokeExact(BLOCKS[index]);
        BLOCKS[index] = (long) NativeUnsafe.ALLOCATE.invokeExact(bytes);
    }

    private static void answer() {
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in))) {
            while (input.readLine() != null) {
                System.out.println(steps);
            }
        } catch (IOException e) {
            e.printStackTrace();
        }
        System.exit(0);
    }
}
