// SPDX-License-Identifier: MIT
import java.util.Random;
import java.util.TreeMap;

/**
 * Three threads search and update an index of a fixed size, under traffic that rises and falls in
 * waves of random height and length. Usage: Tides calm|troubled SECONDS SEED
 */
public final class Tides {
    private static final int THREADS = 3;
    private static final int ENTRY_BYTES = 300;
    private static final int PAGE_BYTES = 32 << 10;
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    static volatile Object page;

    private static void serve(boolean isCalm, double seconds, long seed)
            throws InterruptedException {
        TreeMap<Integer, byte[]> index = new TreeMap<>();
        int entries = (int) ((isCalm ? 0.2 : 0.55) * HEAP / ENTRY_BYTES / THREADS);
        for (int i = 0; i < entries; i++) {
            index.put(i, new byte[208]);
        }
        Random waves = new Random(seed);
        Random keys = new Random();
        for (Pace pace = new Pace(); pace.seconds() < seconds;) {
            double began = pace.seconds();
            double length = 6 + 4 * waves.nextDouble();
            double height = (isCalm ? 0.2 : 2) * (1 + waves.nextDouble());
            for (double now = began; now < Math.min(began + length, seconds); now = pace.seconds()) {
                double rate = 0.2 + height * Math.pow(Math.sin(Math.PI * (now - began) / length), 4);
                for (double n = pace.due(rate * HEAP / PAGE_BYTES / THREADS); n > 0; n--) {
                    page = new byte[PAGE_BYTES];
                    index.put(keys.nextInt(entries), new byte[208]);
                }
            }
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < THREADS; i++) {
            new Thread(() -> {
                try {
                    serve(args[0].equals("calm"), Double.parseDouble(args[1]),
                            Long.parseLong(args[2]));
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                }
            }).start();
        }
    }
}
