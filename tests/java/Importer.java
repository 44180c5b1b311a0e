// SPDX-License-Identifier: MIT
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Document;
import org.w3c.dom.Element;

/**
 * A service with accounts and sessions, in which imports of 15M to 80M come at random times.
 * Arguments: the kind of import (document, index or backlog), and a seed. It starts on a line of
 * input.
 */
public final class Importer {
    static final int ACCOUNTS = 300_000;
    static final int SESSIONS = 4_000;
    static final int STEPS = 40;

    static final Map<Integer, byte[]> accounts = new ConcurrentHashMap<>();
    static final Deque<String[]> sessions = new ArrayDeque<>();
    static final Map<UUID, String> index = new ConcurrentSkipListMap<>();
    static final ThreadPoolExecutor mailer =
            new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
    static volatile Object sink;

    private Importer() {}

    static void pause(double seconds) {
        LockSupport.parkNanos((long) (seconds * 1e9));
    }

    static String text(Random random, int length) {
        char[] letters = new char[length];
        letters[0] = (char) ('a' + random.nextInt(26));
        return new String(letters);
    }

    static void serve(Random random) {
        while (true) {
            for (int i = 0; i < 60; i++) {
                sink = text(random, 1000 + random.nextInt(4000));
            }
            sessions.add(new String[] {text(random, 40), text(random, 300)});
            if (sessions.size() > SESSIONS) {
                sessions.remove();
            }
            pause(0.01);
        }
    }

    static void readDocument(Random random, int bytes, double step, double hold) throws Exception {
        Document document = DocumentBuilderFactory.newInstance().newDocumentBuilder().newDocument();
        document.appendChild(document.createElement("orders"));
        for (int i = 0; i < STEPS; i++, pause(step)) {
            Element page = document.createElement("page");
            document.getDocumentElement().appendChild(page);
            for (int left = bytes / STEPS; left > 0; left -= 400) {
                Element order = document.createElement("order");
                order.setAttribute("note", UUID.randomUUID().toString().concat(text(random, 60)));
                page.appendChild(order);
            }
        }
        pause(hold);
        sink = document.getDocumentElement().getTagName();
    }

    static void buildIndex(Random random, int bytes, double step, double hold) {
        String line = text(random, 400);
        for (int i = 0; i < STEPS; i++, pause(step)) {
            for (int left = bytes / STEPS; left > 0; left -= 500) {
                index.put(new UUID(random.nextLong(), 0), line.substring(1));
            }
        }
        pause(hold);
        index.clear();
    }

    static void sendMail(Random random, int bytes, double step, double hold) {
        mailer.execute(() -> pause(STEPS * step + hold));
        for (int i = 0; i < STEPS; i++, pause(step)) {
            for (int left = bytes / STEPS; left > 0; left -= 3000) {
                byte[] letter = new byte[1000 + random.nextInt(4000)];
                mailer.execute(() -> sink = letter.length);
            }
        }
        pause(hold);
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(Long.parseLong(args[1]));
        for (int i = 1; i <= ACCOUNTS; i++) {
            accounts.put(i, new byte[320]);
            // Young collections would raise the promotion average, and then be skipped for good.
            if (i % (ACCOUNTS / 3) == 0) {
                System.gc();
            }
        }
        System.out.println("ready");
        System.in.read();
        new Thread(() -> serve(new Random(1)), "http-1").start();
        Thread.currentThread().setName("import-1");
        for (pause(5);; pause(1 + 7 * random.nextDouble())) {
            int bytes = (15 + random.nextInt(65)) << 20;
            double step = (0.2 + 0.6 * random.nextDouble()) / STEPS;
            double hold = 0.2 + random.nextDouble();
            if (args[0].equals("document")) {
                readDocument(random, bytes, step, hold);
            } else if (args[0].equals("index")) {
                buildIndex(random, bytes, step, hold);
            } else {
                sendMail(random, bytes, step, hold);
            }
        }
    }
}
