// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.Random;

/**
 * Stores young objects into old ones of each shape, and speaks as Workload does.
 * Its argument is the number of old nodes.
 */
public final class OldToYoung {
    static final class Young {
        long value;
    }

    static final class Node {
        Object value;
        byte[] padding;
    }

    private static final int ROW_LENGTH = 3000;
    private static final Random RANDOM = new Random(1);
    private static Node[] nodes;
    private static Object[][] rows;
    private static byte[][] buffers;
    private static Object[] table;
    private static Object single;

    private OldToYoung() {}

    public static void main(String[] args) throws Exception {
        build(Integer.parseInt(args[0]));
        System.out.println("ready " + new File("/proc/self").getCanonicalFile().getName());
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String command = in.readLine(); command != null; command = in.readLine()) {
            System.out.println("done " + run(command.split(" ")));
        }
    }

    private static void build(int count) {
        nodes = new Node[count];
        rows = new Object[count / ROW_LENGTH][ROW_LENGTH];
        for (int i = 0; i < count; i++) {
            nodes[i] = new Node();
            nodes[i].padding = new byte[i % 5000 == 0 ? 100_000 : RANDOM.nextInt(300)];
            if (i % 16 == 0) {
                RANDOM.nextBytes(nodes[i].padding);
            }
        }
        // A long array after a run of shorter ones is the hardest to find the start of.
        buffers = new byte[count / 1000][Integer.getInteger("buffer", 30_000)];
        System.gc();
        table = new Object[4 * count];
        System.gc();
    }

    /** Returns the number of young objects that it stored, or else the collections so far. */
    private static long run(String[] words) {
        int count = Integer.parseInt(words[1]);
        switch (words[0]) {
            case "store":
                return store(count);
            case "churn":
                Mutator.churn(count);
                break;
            case "garbage":
                Mutator.garbage(count);
                break;
            default:
                throw new IllegalArgumentException("unknown command: " + words[0]);
        }
        return Mutator.collections();
    }

    /** Into that many places of each shape, and a static field. Returns all that are held. */
    private static long store(int count) {
        single = new Young();
        for (int i = 0; i < count; i++) {
            nodes[RANDOM.nextInt(nodes.length)].value = new Young();
            rows[RANDOM.nextInt(rows.length)][RANDOM.nextInt(ROW_LENGTH)] = new Young();
            table[RANDOM.nextInt(table.length)] = new Young();
        }
        long held = 1 + filled(table);
        for (Node node : nodes) {
            held += node.value == null ? 0 : 1;
        }
        for (Object[] row : rows) {
            held += filled(row);
        }
        return held;
    }

    private static long filled(Object[] array) {
        long count = 0;
        for (Object element : array) {
            count += element == null ? 0 : 1;
        }
        return count;
    }
}
