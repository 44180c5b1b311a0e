// SPDX-License-Identifier: MIT
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * A message broker whose consumer is away at random times, so that messages queue up, and then
 * catches up. Usage: Backlog calm|troubled SECONDS SEED
 */
public final class Backlog {
    private static final int MESSAGE_BYTES = 2300;
    private static final int SCRATCH_BYTES = 12 << 10;
    private static final long HEAP = Runtime.getRuntime().maxMemory();
    private static final int CAPACITY = (int) (0.78 * HEAP / MESSAGE_BYTES);
    private static final double RATE = CAPACITY / 5.0; // messages a second

    static volatile Object scratch;

    private static Map<Integer, List<long[]>> message() {
        Map<Integer, List<long[]>> fields = new HashMap<>();
        for (int i = 0; i < 6; i++) {
            List<long[]> values = new ArrayList<>(2);
            values.add(new long[12]);
            values.add(new long[12]);
            fields.put(i, values);
        }
        scratch = new byte[SCRATCH_BYTES];
        return fields;
    }

    private static void consume(BlockingQueue<?> queue, Random random, double longestAway) {
        Pace pace = new Pace();
        try {
            while (true) {
                double until = pace.seconds() + 4 + 2 * random.nextDouble();
                while (pace.seconds() < until) {
                    for (double n = pace.due(3 * RATE); n > 0 && queue.poll() != null; n--) {
                        scratch = new byte[SCRATCH_BYTES / 4];
                    }
                }
                Thread.sleep((long) (1000 * longestAway * (0.5 + random.nextDouble() / 2)));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        BlockingQueue<Object> queue = new LinkedBlockingQueue<>(CAPACITY);
        Random random = new Random(Long.parseLong(args[2]));
        Thread consumer = new Thread(() -> consume(queue, random, args[0].equals("calm") ? 0.5 : 7));
        consumer.setDaemon(true);
        consumer.start();
        for (Pace pace = new Pace(); pace.seconds() < Double.parseDouble(args[1]);) {
            for (double n = pace.due(RATE); n > 0; n--) {
                queue.offer(message());
            }
        }
    }
}
