// SPDX-License-Identifier: MIT
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** How hard a program is driven, moment by moment. Arguments: steady, phased or bursty; seconds. */
final class Load {
    private static final long PHASE_MILLIS = 1300;

    final Random random = new Random(42);
    private final String shape;
    private final long start = System.currentTimeMillis();
    private final long millis;
    private long burstEnd;
    private long nextBurst = 1000;

    Load(String[] args) {
        shape = args[0];
        millis = Long.parseLong(args[1]) * 1000;
    }

    /** With -Dhold=true, the program stands still at its end, and keeps what it has in use. */
    boolean goesOn() {
        boolean goesOn = System.currentTimeMillis() - start < millis;
        if (!goesOn && Boolean.getBoolean("hold")) {
            hold();
        }
        return goesOn;
    }

    static void hold() {
        System.out.println("ready");
        while (true) {
            LockSupport.park();
        }
    }

    /** From 0, the lightest kind of work, to 2, which holds on to the most. */
    int weight() {
        Pace.keep();
        long now = System.currentTimeMillis() - start;
        if (shape.equals("phased")) {
            return (int) (now / PHASE_MILLIS % 3);
        }
        if (shape.equals("steady")) {
            return 1;
        }
        if (now >= nextBurst) {
            burstEnd = now + 100 + random.nextInt(300);
            nextBurst = burstEnd + 300 + random.nextInt(1500);
        }
        return now < burstEnd ? 2 : 0;
    }

    /** Words with a long tail, as in natural text. */
    String words(int count) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < count; i++) {
            text.append(Integer.toString((int) Math.pow(200000, random.nextDouble()), 36)).append(' ');
        }
        return text.toString();
    }
}
