// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;

/**
 * Keeps old nearly full with a changing load, so that the JVM's safety test and its tenuring
 * threshold both stay in play. Arguments: the most to keep, in KB; the collections to run for.
 */
public final class TightHeap {
    private TightHeap() {}

    public static void main(String[] args) throws IOException {
        byte[][] held = new byte[Integer.parseInt(args[0]) / 4][];
        Random random = new Random(1);
        long goal = Long.MAX_VALUE;
        boolean announced = false;
        while (Mutator.collections() < goal) {
            if (random.nextInt(12) == 0) {
                Arrays.fill(held, null);
            }
            int keepOneIn = 1 << random.nextInt(6);
            int span = 1 + random.nextInt(held.length);
            for (int i = random.nextInt(4000); i > 0; i--) {
                byte[] object = new byte[random.nextInt(8000)];
                Mutator.sink = object;
                if (random.nextInt(keepOneIn) == 0) {
                    held[random.nextInt(span)] = object;
                }
            }
            // A line of input says that the watcher is there.
            if (goal == Long.MAX_VALUE && System.in.available() > 0) {
                goal = Mutator.collections() + Long.parseLong(args[1]);
            }
            if (!announced && Mutator.collections() > 20) {
                System.out.println("running");
                announced = true;
            }
        }
    }
}
