// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Timer;
import java.util.TimerTask;

/**
 * A JVM that does what it is told: first each argument, then each line of standard input.
 * It prints "ready PID" between the two, and answers each line with "done RESULT".
 */
public final class Workload {
    private final Mutator mutator = new Mutator();
    private BeanRecorder beans;

    private Workload() {}

    public static void main(String[] args) throws Exception {
        Workload workload = new Workload();
        for (String command : args) {
            workload.run(command);
        }
        System.out.println("ready " + new File("/proc/self").getCanonicalFile().getName());
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String command = in.readLine(); command != null; command = in.readLine()) {
            System.out.println("done " + workload.run(command));
        }
    }

    /** Returns the command's measurement if it has one, or else the collections so far. */
    private long run(String command) throws Exception {
        String[] words = command.split(" ");
        switch (words[0]) {
            case "count":
                break;
            case "keep":
                mutator.keep(words[1], Integer.parseInt(words[2]));
                break;
            case "drop":
                mutator.drop(words[1]);
                break;
            case "thin":
                mutator.thin(words[1]);
                break;
            case "garbage":
                Mutator.garbage(Integer.parseInt(words[1]));
                break;
            case "churn":
                Mutator.churn(Integer.parseInt(words[1]));
                break;
            case "churn-every":
                churnInBackground(Integer.parseInt(words[1]));
                break;
            case "gc":
                System.gc();
                break;
            case "counted-loop":
                Stops.collectBehindCountedLoop(Integer.parseInt(words[1]));
                break;
            case "dump-threads":
                Stops.dumpThreads();
                break;
            case "record-beans":
                beans = BeanRecorder.start(command.substring(words[0].length() + 1));
                break;
            case "drain-beans":
                beans.drain();
                break;
            case "park":
                Crew.park(Integer.parseInt(words[1]), Crew.name(words[2]));
                break;
            case "spin":
                Crew.spin(Integer.parseInt(words[1]), Crew.name(words[2]));
                break;
            case "allocate":
                Crew.allocate(Integer.parseInt(words[1]), Crew.name(words[2]));
                break;
            case "mix":
                return Mix.run(words[1], Long.parseLong(words[2]) << 20, words.length > 3);
            case "objects":
                Mix.objects(Integer.parseInt(words[1]));
                break;
            case "large":
                Crew.sink = new long[Integer.parseInt(words[1]) * 128];
                break;
            case "hoard":
                Mix.hoard(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
                break;
            case "pools":
            case "managers":
                System.out.println("text " + Crew.beanNames(words[0].equals("pools")));
                break;
            case "burn":
                Crew.start("burner", Hot::burn);
                break;
            case "park-compiled":
                Crew.awaitLasting(Crew.start("compiled", Hot::parkInCompiledCode));
                break;
            case "loop":
                Mix.loop(words[1], Long.parseLong(words[2]) << 20);
                break;
            case "relay":
                Hot.relay(Integer.parseInt(words[1]));
                break;
            case "reload":
                Hot.reload(Integer.parseInt(words[1]));
                break;
            case "virtual":
                Virtual.spin(words[1]);
                break;
            case "contend":
                Crew.contend();
                break;
            case "metaspace":
                return Crew.metaspace();
            case "time":
                return medianCollectionNanos(Integer.parseInt(words[1]));
            case "exit":
                System.exit(Integer.parseInt(words[1]));
                break;
            default:
                throw new IllegalArgumentException("unknown command: " + command);
        }
        return Mutator.collections();
    }

    private static void churnInBackground(int periodMillis) {
        new Timer(true).scheduleAtFixedRate(new TimerTask() {
            @Override
            public void run() {
                Mutator.churn(1);
            }
        }, 0, periodMillis);
    }

    /** Times filling eden and collecting it, as the application feels it. */
    private static long medianCollectionNanos(int collections) {
        long[] nanos = new long[collections];
        for (int i = 0; i < collections; i++) {
            long start = System.nanoTime();
            Mutator.churn(1);
            nanos[i] = System.nanoTime() - start;
        }
        Arrays.sort(nanos);
        return nanos[collections / 2];
    }
}
