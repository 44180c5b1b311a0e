// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** One line of a scenario, with its repeats unrolled. */
final class Step {
    private static final int GARBAGE_OBJECT = 64;
    /** Without thread buffers, objects of 64 bytes are too slow to keep to a rate. */
    private static final int PACED_GARBAGE_OBJECT = 1024;

    enum Verb { KEEP, GARBAGE, DROP, GC }

    Verb verb;
    int owner;
    int size;
    long count;
    /** Bytes a second; 0: as fast as it can. */
    long rate;

    private static long size(String text) {
        int unit = "KMG".indexOf(text.charAt(text.length() - 1)) + 1;
        return Long.parseLong(text.substring(0, text.length() - Math.min(unit, 1))) << 10 * unit;
    }

    static Step[] read(String path) throws IOException {
        List<Step> steps = new ArrayList<>();
        List<String> names = new ArrayList<>();
        Deque<int[]> repeats = new ArrayDeque<>();
        long rate = 0;
        for (String line : Files.readAllLines(Paths.get(path))) {
            String[] words = line.replaceAll("#.*", "").trim().split(" +");
            Step step = new Step();
            switch (words[0]) {
                case "rate":
                    rate = size(words[1]);
                    continue;
                case "repeat":
                    repeats.push(new int[] {steps.size(), Integer.parseInt(words[1])});
                    continue;
                case "end":
                    int[] repeat = repeats.pop();
                    List<Step> body = new ArrayList<>(steps.subList(repeat[0], steps.size()));
                    for (int round = 1; round < repeat[1]; round++) {
                        steps.addAll(body);
                    }
                    continue;
                case "keep":
                    step.verb = Verb.KEEP;
                    step.size = (int) size(words[2]);
                    step.count = words.length > 3 ? Long.parseLong(words[3].substring(1)) : 1;
                    break;
                case "garbage":
                    step.verb = Verb.GARBAGE;
                    step.size = rate > 0 ? PACED_GARBAGE_OBJECT : GARBAGE_OBJECT;
                    step.count = size(words[1]) / step.size;
                    break;
                case "drop":
                    step.verb = Verb.DROP;
                    break;
                case "gc":
                    step.verb = Verb.GC;
                    break;
                default:
                    continue;
            }
            if (step.verb == Verb.KEEP || step.verb == Verb.DROP) {
                if (!names.contains(words[1])) {
                    names.add(words[1]);
                }
                step.owner = names.indexOf(words[1]);
            }
            step.rate = rate;
            steps.add(step);
        }
        return steps.toArray(new Step[0]);
    }
}
