// SPDX-License-Identifier: MIT
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** How hard a program is driven, moment by moment. Arguments: steady, phased or bursty; seconds. */
final class Load {
    /** With -Dscale=N, a program keeps N times as much data. */
    static final int SCALE = Integer.getInteger("scale", 1);
    /** With -Dsteps=N, a second passes with each N steps, so that every run does the same work. */
    static final long STEPS_PER_SECOND = Long.getLong("steps", 0);
    private static final long PHASE_MILLIS = 1300;

    final Random random = new Random(42);
    private final String shape;
    private final long start = System.currentTimeMillis();
    private final long millis;
    private final AtomicLong steps = new AtomicLong();
    private long burstEnd;
    private long nextBurst = 1000;

    Load(String[] args) {
        shape = args[0];
        millis = Long.parseLong(args[1]) * 1000;
    }

    /** With -Dhold=true, the program stands still at its end, and keeps what it has in use. */
    boolean goesOn() {
        boolean goesOn = elapsedMillis() < millis;
        if (!goesOn && Boolean.getBoolean("hold")) {
            hold();
        }
        return goesOn;
    }

    private long elapsedMillis() {
        return STEPS_PER_SECOND == 0 ? System.currentTimeMillis() - start
                : steps.get() * 1000 / STEPS_PER_SECOND;
    }

    static void hold() {
        System.out.println("ready");
        while (true) {
            LockSupport.park();
        }
    }

    /** The next step's kind of work: from 0, the lightest, to 2, which holds on to the most. */
    int weight() {
        Pace.keep();
        steps.incrementAndGet();
        long now = elapsedMillis();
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
