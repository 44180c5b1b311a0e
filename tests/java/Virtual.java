// SPDX-License-Identifier: MIT
import java.lang.reflect.Method;

/** Starts a virtual thread on the JDKs that have them. */
final class Virtual {
    private Virtual() {}

    static void spin(String name) throws ReflectiveOperationException {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        Runnable work = () -> {
            Thread.currentThread().setName(name);
            Hot.burn();
        };
        start.invoke(null, work);
    }
}
