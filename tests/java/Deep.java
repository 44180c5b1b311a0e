// SPDX-License-Identifier: MIT
import java.io.File;
import java.util.concurrent.ThreadLocalRandom;

/** Threads whose stacks are hard on a profiler. Each argument starts one, and is its name. */
public final class Deep {
    private static volatile long sink;

    private Deep() {}

    private static void spin() {
        long value = sink;
        for (int i = 0; i < 20_000; i++) {
            value = value * 31 + i;
        }
        sink = value;
    }

    private static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        }
        while (true) {
            spin();
        }
    }

    /** Hardly any two samples have the same stack. */
    private static void branch(int depth) {
        if (depth == 0) {
            spin();
        } else if (ThreadLocalRandom.current().nextBoolean()) {
            left(depth - 1);
        } else {
            right(depth - 1);
        }
    }

    private static void left(int depth) {
        branch(depth);
    }

    private static void right(int depth) {
        branch(depth);
    }

    private static native void recurse(int depth);

    private static void run(String kind, int depth) {
        while (true) {
            switch (kind) {
                case "descend":
                    descend(depth);
                    break;
                case "branch":
                    branch(depth);
                    break;
                default:
                    recurse(depth);
            }
        }
    }

    /** An argument is a kind and a depth, such as descend-1500. */
    public static void main(String[] args) throws Exception {
        if (System.getProperty("library") != null) {
            System.load(System.getProperty("library"));
        }
        for (String name : args) {
            String[] words = name.split("-");
            new Thread(null, () -> run(words[0], Integer.parseInt(words[1])), name, 16 << 20).start();
        }
        System.out.println("ready " + new File("/proc/self").getCanonicalFile().getName());
    }
}
