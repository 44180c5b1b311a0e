// SPDX-License-Identifier: MIT
import java.io.IOException;

/**
 * Plays a scenario file on a real JVM. It reads the file, calls System.gc() twice to put its own
 * objects in old, and from then on allocates nothing but what the scenario says. It holds no
 * string constant, since the JIT would allocate it.
 */
public final class ScenarioPlayer {
    private static final int ARRAY_HEADER = 16;
    private static final int SETTLE_MILLIS = 30;
    private static final int TOUCH_BYTES = 128 << 10;
    private static final int SLOTS_PER_CARD = 64;

    static volatile Object sink;

    /** In the order of allocation and without gaps, so that a collector meets them in that order. */
    private final Object[] held;
    private final short[] owners;
    private int length;
    private long sinceSleep;

    private ScenarioPlayer(int slots) {
        held = new Object[slots];
        owners = new short[slots];
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Step[] steps = Step.read(args[0]);
        ScenarioPlayer player = new ScenarioPlayer(Integer.parseInt(args[1]));
        System.gc();
        // Cleaners run after the first, and allocate as they go back to waiting.
        Thread.sleep(SETTLE_MILLIS);
        System.gc();
        for (Step step : steps) {
            player.play(step);
        }
        // For concurrent work to show.
        Thread.sleep(Long.parseLong(args[2]));
        sink = player;
        Runtime.getRuntime().halt(0);
    }

    private void play(Step step) throws InterruptedException {
        int earlier = length;
        for (long i = 0; i < step.count; i++) {
            if (i * step.size % TOUCH_BYTES < step.size) {
                touchCards();
            }
            if (step.verb == Step.Verb.KEEP) {
                owners[length] = (short) step.owner;
                held[length] = new byte[step.size - ARRAY_HEADER];
                length++;
            } else {
                sink = new byte[step.size - ARRAY_HEADER];
                sink = null;
            }
            if (step.rate > 0) {
                pace(step);
            }
        }
        if (step.verb == Step.Verb.KEEP || step.verb == Step.Verb.DROP) {
            drop(step.owner, earlier);
        } else if (step.verb == Step.Verb.GC) {
            System.gc();
        }
    }

    /** It never catches up, so that a busy machine slows it as it slows concurrent marking. */
    private void pace(Step step) throws InterruptedException {
        long perMilli = Math.max(step.rate / 1000, 1);
        sinceSleep += step.size;
        if (sinceSleep >= perMilli) {
            Thread.sleep(sinceSleep / perMilli);
            sinceSleep %= perMilli;
        }
    }

    /** A collector takes separate stretches of dirty cards in reverse, so there must be just one. */
    private void touchCards() {
        for (int i = 0; i < length; i += SLOTS_PER_CARD) {
            sink = held[i];
            held[i] = sink;
        }
        sink = null;
    }

    private void drop(int owner, int before) {
        int kept = 0;
        for (int i = 0; i < length; i++) {
            if (i >= before || owners[i] != owner) {
                owners[kept] = owners[i];
                held[kept++] = held[i];
            }
        }
        while (length > kept) {
            held[--length] = null;
        }
    }
}
