// SPDX-License-Identifier: MIT
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;

/**
 * A leak beside a larger cache that turns over, with entries of one class. Each line of input is
 * "gc", or a number of requests: each replaces an entry of the cache, and every tenth leaks one.
 */
public final class Turnover {
    private static final int PAYLOAD = 1000;

    private static final List<byte[]> audit = new ArrayList<>();
    private static Map<Long, byte[]> cache;
    private static volatile Object sink;
    private static long requests;

    private Turnover() {}

    /** The arguments are the cache's entries, and the kilobytes of garbage for each request. */
    public static void main(String[] args) {
        int entries = Integer.parseInt(args[0]);
        int garbage = Integer.parseInt(args[1]);
        cache = new LinkedHashMap<>();
        System.out.println("ready");
        for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
            String command = input.next();
            if (command.equals("gc")) {
                System.gc();
            } else {
                serve(Long.parseLong(command), entries, garbage);
            }
            System.out.println("done");
        }
    }

    private static void serve(long count, int entries, int garbage) {
        for (long end = requests + count; requests < end; requests++) {
            cache.put(requests, new byte[PAYLOAD]);
            cache.remove(requests - entries);
            if (requests % 10 == 0) {
                audit.add(new byte[PAYLOAD]);
            }
            for (int i = 0; i < garbage; i++) {
                sink = new byte[1008];
            }
        }
    }
}
