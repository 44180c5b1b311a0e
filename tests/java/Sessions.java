// SPDX-License-Identifier: MIT
import java.util.ArrayDeque;
import java.util.Random;

/**
 * A service that keeps sessions, and whose workers make garbage for each request. Between calm spells its
 * traffic climbs, its sessions pile up, or a burst comes, in an order and at times that a seed
 * picks. A crowded one fills most of its heap with sessions, and has little traffic.
 * Usage: Sessions calm|crowded|troubled SECONDS SEED
 */
public final class Sessions {
    private static final int SESSION_BYTES = 16 << 10;
    private static final int REQUEST_BYTES = 8 << 10;
    private static final double CALM_LIVE = 0.2; // shares of the heap
    private static final double CALM_RATE = 0.3; // heaps a second

    private static final class Item {
        final Item next;
        final byte[] value = new byte[88];

        Item(Item next) {
            this.next = next;
        }
    }

    static volatile Object response;
    private final long heap = Runtime.getRuntime().maxMemory();
    private final ArrayDeque<Item> sessions = new ArrayDeque<>();
    private final Pace pace = new Pace();
    private final double end;
    private volatile double bytesPerSecond;

    private Sessions(double seconds) {
        end = seconds;
    }

    private void openSession() {
        Item items = null;
        for (int i = 0; i < SESSION_BYTES / 128; i++) {
            items = new Item(items);
        }
        sessions.add(items);
    }

    private void serve(int workers) {
        Pace requests = new Pace();
        try {
            while (requests.seconds() < end) {
                for (double n = requests.due(bytesPerSecond / workers / REQUEST_BYTES); n > 0; n--) {
                    response = new byte[REQUEST_BYTES];
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Moves evenly from the calm state to the given one, or stays in it if `isSudden`. */
    private void spell(double seconds, double live, double rate, boolean isSudden)
            throws InterruptedException {
        double began = pace.seconds();
        for (double now = began; now < Math.min(began + seconds, end); now = pace.seconds()) {
            double part = isSudden ? 1 : (now - began) / seconds;
            double wanted = (CALM_LIVE + part * (live - CALM_LIVE)) * heap / SESSION_BYTES;
            bytesPerSecond = (CALM_RATE + part * (rate - CALM_RATE)) * heap;
            for (double n = pace.due(0.2 * heap / SESSION_BYTES); n > 0; n--) {
                if (sessions.size() < wanted) {
                    openSession();
                }
            }
            while (sessions.size() > wanted) {
                sessions.remove();
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Sessions service = new Sessions(Double.parseDouble(args[1]));
        Random random = new Random(7919 * Long.parseLong(args[2]));
        int workers = 2 << Long.parseLong(args[2]) % 4;
        for (int i = 0; i < workers; i++) {
            new Thread(() -> service.serve(workers)).start();
        }
        if (args[0].equals("crowded")) {
            service.spell(8, 0.75, 0.1, false);
            service.spell(service.end, 0.75, 0.1, true);
        }
        service.spell(2, CALM_LIVE, CALM_RATE, true);
        for (int turn = random.nextInt(3); service.pace.seconds() < service.end; turn++) {
            double size = 1 + random.nextDouble();
            service.spell(1 + 2 * random.nextDouble(), CALM_LIVE, CALM_RATE * size, true);
            if (args[0].equals("calm")) {
                continue;
            }
            if (turn % 3 == 0) {
                service.spell(5, 0.7, 4 * size, false);
            } else if (turn % 3 == 1) {
                service.spell(6, 0.8 + 0.04 * size, 1.2 * size, false);
            } else {
                service.spell(0.5 + random.nextDouble(), 0.3, 1.5 * size * size, true);
            }
        }
    }
}
