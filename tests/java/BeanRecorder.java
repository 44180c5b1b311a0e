// SPDX-License-Identifier: MIT
import com.sun.management.GarbageCollectionNotificationInfo;
import java.io.FileNotFoundException;
import java.io.PrintStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;
import java.util.Map;
import java.util.StringJoiner;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.openmbean.CompositeData;

/** Writes what the management beans say about each collection, as one JSON object a line. */
final class BeanRecorder implements NotificationListener {
    private final PrintStream out;
    private long accounted;

    private BeanRecorder(String path) throws FileNotFoundException {
        out = new PrintStream(path);
    }

    /** Call this while no collection can run, or the count that drain() waits for is off. */
    static BeanRecorder start(String path) throws FileNotFoundException {
        BeanRecorder recorder = new BeanRecorder(path);
        recorder.accounted = Mutator.collections();
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            ((NotificationEmitter) bean).addNotificationListener(recorder, null, null);
        }
        return recorder;
    }

    /** Waits for the notifications that are still on their way. */
    synchronized void drain() throws InterruptedException {
        // Generational Shenandoah may count a cycle that it never announces.
        long deadline = System.nanoTime() + 5_000_000_000L;
        while (accounted < Mutator.collections() && System.nanoTime() < deadline) {
            wait(50);
        }
    }

    @Override
    public synchronized void handleNotification(Notification notification, Object unused) {
        GarbageCollectionNotificationInfo info =
                GarbageCollectionNotificationInfo.from((CompositeData) notification.getUserData());
        out.println("{\"manager\":\"" + info.getGcName()
                + "\",\"action\":\"" + info.getGcAction()
                + "\",\"cause\":\"" + info.getGcCause()
                + "\",\"before\":" + pools(info.getGcInfo().getMemoryUsageBeforeGc())
                + ",\"after\":" + pools(info.getGcInfo().getMemoryUsageAfterGc()) + "}");
        accounted++;
        notifyAll();
    }

    private static String pools(Map<String, MemoryUsage> pools) {
        StringJoiner json = new StringJoiner(",", "{", "}");
        for (Map.Entry<String, MemoryUsage> pool : pools.entrySet()) {
            json.add("\"" + pool.getKey() + "\":{\"used\":" + pool.getValue().getUsed()
                    + ",\"committed\":" + pool.getValue().getCommitted() + "}");
        }
        return json.toString();
    }
}
