// SPDX-License-Identifier: MIT
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.startup.Tomcat;

/** A Tomcat on loopback, some of whose requests open a session. It prints its port. */
public final class TomcatShop {
    private static final int[] SESSIONS_IN_100 = {1, 10, 60};
    private static final int OPEN_SESSIONS = 3000;
    private static final Deque<HttpSession> OPEN = new ArrayDeque<>();

    private TomcatShop() {}

    public static void main(String[] args) throws LifecycleException, InterruptedException {
        Load load = new Load(args);
        Tomcat tomcat = new Tomcat();
        tomcat.setSilent(true);
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getEngine().setBackgroundProcessorDelay(1);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "shop", new HttpServlet() {
            private static final long serialVersionUID = 1;

            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response)
                    throws IOException {
                String page = load.words(100);
                if (load.random.nextInt(100) < SESSIONS_IN_100[load.weight()]) {
                    request.getSession().setAttribute("cart", page);
                    expireLater(request.getSession());
                }
                response.getWriter().print(page);
            }
        });
        context.addServletMappingDecoded("/", "shop");
        tomcat.start();
        ((org.apache.catalina.session.ManagerBase) context.getManager()).setProcessExpiresFrequency(1);
        System.out.println("port " + tomcat.getConnector().getLocalPort());
        while (load.goesOn()) {
            Thread.sleep(100);
        }
        System.exit(0);
    }

    /** Where the work is fixed, a session's life does not depend on the clock either. */
    private static void expireLater(HttpSession session) {
        if (Load.STEPS_PER_SECOND == 0) {
            session.setMaxInactiveInterval(1);
            return;
        }
        synchronized (OPEN) {
            OPEN.add(session);
            if (OPEN.size() > OPEN_SESSIONS) {
                OPEN.remove().invalidate();
            }
        }
    }
}
