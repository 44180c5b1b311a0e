// SPDX-License-Identifier: MIT
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;

/** The methods of sun.misc.Unsafe, which javac hides under --release 8. */
final class NativeUnsafe {
    static final MethodHandle ALLOCATE = find("allocateMemory", long.class);
    static final MethodHandle SET = find("setMemory", long.class, long.class, byte.class);
    static final MethodHandle FREE = find("freeMemory", long.class);
    private static final MethodHandle CLEAN =
            System.getProperty("java.specification.version").equals("1.8")
                    ? null : find("invokeCleaner", ByteBuffer.class);

    private NativeUnsafe() {}

    private static MethodHandle find(String name, Class<?>... parameters) {
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field instance = type.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            return MethodHandles.lookup().unreflect(type.getMethod(name, parameters))
                    .bindTo(instance.get(null));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Frees a direct buffer's memory without waiting for a collection. */
    static void release(ByteBuffer buffer) throws Throwable {
        if (CLEAN != null) {
            CLEAN.invokeExact(buffer);
            return;
        }
        Method getter = buffer.getClass().getMethod("cleaner");
        getter.setAccessible(true);
        Object cleaner = getter.invoke(buffer);
        cleaner.getClass().getMethod("clean").invoke(cleaner);
    }
}
