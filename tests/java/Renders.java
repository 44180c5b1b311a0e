// SPDX-License-Identifier: MIT
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A server that renders documents. Jobs arrive at random, each on a thread of its own, and hold
 * their lines until they end. A cache keeps the latest documents. The rate of arrivals drifts at
 * random. Usage: Renders calm|troubled SECONDS SEED
 */
public final class Renders {
    private static final long HEAP = Runtime.getRuntime().maxMemory();
    private static final int LINE_BYTES = 200;
    private static final int LINES = (int) (0.02 * HEAP / LINE_BYTES);
    private static final int CACHED = 18;
    private static final int MOST_JOBS = 20;
    private static final Map<Long, List<String>> CACHE = new LinkedHashMap<>();

    static volatile Object glyphs;

    private static void render(long id, double seconds) {
        List<String> lines = new ArrayList<>();
        Pace pace = new Pace();
        try {
            while (lines.size() < LINES) {
                for (double n = pace.due(LINES / seconds); n > 0; n--) {
                    glyphs = new int[LINE_BYTES];
                    lines.add(new String(new char[140]) + lines.size());
                }
            }
        } catch (InterruptedException e) {
            return;
        }
        synchronized (CACHE) {
            CACHE.put(id, lines);
            if (CACHE.size() > CACHED) {
                CACHE.remove(CACHE.keySet().iterator().next());
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Random random = new Random(Long.parseLong(args[2]));
        double most = args[0].equals("calm") ? 2 : 16; // jobs a second
        double load = 0.2;
        long id = 0;
        for (Pace pace = new Pace(); pace.seconds() < Double.parseDouble(args[1]);) {
            double step = pace.due(1);
            load += 0.4 * Math.sqrt(step) * random.nextGaussian();
            load = Math.max(0.05, Math.min(load, 1));
            if (random.nextDouble() < load * most * step && Thread.activeCount() <= MOST_JOBS) {
                long job = id++;
                double seconds = 0.5 + random.nextDouble();
                Thread thread = new Thread(() -> render(job, seconds), "render-" + job);
                thread.setDaemon(true);
                thread.start();
            }
        }
    }
}
