// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads that hold objects in their frames, and leave others in stale slots. Each argument, and
 * each word of a line on stdin, is one of: a way to wait, which starts a thread of that name;
 * deep-WAY; virtual-WAY; batch; warm; deoptimize; gc. Each line is answered by "ready".
 */
public class Locals {
    static final int PAYLOAD_BYTES = 200_000;
    static final int DEPTH = 10_000;
    static final Object MONITOR = new Object();
    static final Semaphore WAITING = new Semaphore(0);
    static volatile boolean stays = true;
    static int payloadBytes = PAYLOAD_BYTES;

    enum Way { none, parked, sleeping, blocked, reading, spinning }

    /** Read again after the wait. */
    static class Live {
        final byte[] payload = new byte[payloadBytes];

        int size() {
            return payload.length;
        }
    }

    /** Loading it deoptimizes the frames of hold(), which has inlined size(). */
    static class Empty extends Live {
        @Override
        int size() {
            return 0;
        }
    }

    /** In scope but never read again: only an interpreted frame keeps it. */
    static class Unread { }

    /** In a slot that is a reference on one path only. */
    static class Stale { }

    /** On the operand stack during the wait. */
    static class Operand { }

    /** Held by nothing but its monitor's slots. */
    static class Locked { }

    static class Row {
        long first, second;
    }

    /** It is not inlined, so what is passed here must be allocated. */
    static <T> T pass(T object) {
        return object;
    }

    static int await(Way way) throws InterruptedException, IOException {
        if (way == Way.none) return 0;
        Pipe pipe = Pipe.open();
        WAITING.release();
        // A call into the JVM overwrites the registers that held the stale objects.
        Thread.yield();
        while (stays) {
            if (way == Way.parked) LockSupport.park();
            else if (way == Way.sleeping) Thread.sleep(Long.MAX_VALUE);
            else if (way == Way.reading) pipe.source().read(ByteBuffer.allocate(1));
            else if (way == Way.blocked) synchronized (MONITOR) { stays = true; }
        }
        return pipe.hashCode();
    }

    static int combine(Operand operand, int number) {
        return pass(operand) == null ? 0 : number;
    }

    static int hold(Way way) throws InterruptedException, IOException {
        Live live = pass(new Live());
        Unread unread = pass(new Unread());
        int result;
        synchronized (pass(new Locked())) {
            if (stays) {
                Stale stale = pass(new Stale());
                pass(unread);
                pass(stale);
            }
            result = combine(pass(new Operand()), await(way));
        }
        return result + pass(live).size();
    }

    /** A compiler inlines hold() here. */
    static int enter(Way way) throws InterruptedException, IOException {
        return hold(way);
    }

    static int descend(int depth, Way way) throws InterruptedException, IOException {
        Live live = depth == DEPTH ? new Live() : null;
        int result = depth == 0 ? await(way) : descend(depth - 1, way);
        return pass(live) == null ? result : 0;
    }

    static class Export {
        /** Fills a list, and then keeps replacing its rows. */
        static int collect(int count) {
            List<Row> rows = new ArrayList<>();
            for (long i = 0; stays; i++) {
                if (rows.size() < count) rows.add(new Row());
                else if (i % 4096 == 0) rows.set((int) (i / 4096 % count), new Row());
                else rows.get((int) (i % count)).first += i;
                if (i == 20L * count) WAITING.release();
            }
            return rows.size();
        }
    }

    interface Work {
        int run() throws InterruptedException, IOException;
    }

    static void start(String name, boolean isVirtual, Work work) throws Exception {
        Runnable task = () -> {
            try {
                work.run();
            } catch (InterruptedException | IOException e) {
                throw new IllegalStateException(e);
            }
        };
        Thread thread = new Thread(null, task, name, 16 << 20);
        if (isVirtual) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            thread = (Thread) Class.forName("java.lang.Thread$Builder")
                .getMethod("unstarted", Runnable.class).invoke(builder, task);
            thread.setName(name);
        }
        thread.setDaemon(true);
        thread.start();
        WAITING.acquire();
        boolean runs = name.matches(".*(reading|spinning|batch.*)");
        while (!runs && thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
    }

    static void act(String word) throws Exception {
        String[] parts = word.split("-");
        if (word.equals("gc")) {
            System.gc();
        } else if (word.equals("deoptimize")) {
            Class.forName("Locals$Empty");
        } else if (word.equals("warm")) {
            payloadBytes = 0;
            for (int i = 0; i < 20_000; i++) enter(Way.none);
            payloadBytes = PAYLOAD_BYTES;
        } else if (word.equals("batch")) {
            start("batch-3", false, () -> Export.collect(100_000));
        } else {
            Way way = Way.valueOf(parts[parts.length - 1]);
            start(word, parts[0].equals("virtual"),
                  () -> parts[0].equals("deep") ? descend(DEPTH, way) : enter(way));
        }
    }

    public static void main(String[] words) throws Exception {
        java.util.Scanner lines = new java.util.Scanner(System.in);
        synchronized (MONITOR) {
            for (;; words = lines.nextLine().split(" ")) {
                for (String word : words) act(word);
                System.out.println("ready");
                if (!lines.hasNextLine()) return;
            }
        }
    }
}
