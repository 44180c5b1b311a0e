// SPDX-License-Identifier: MIT
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** A class loader for one generated class, whose size in metaspace is the caller's choice. */
final class NativePlugin extends ClassLoader {
    private static final int CODE_BYTES = 1000;
    private static final int UTF8 = 1;
    private static final int CLASS = 7;
    private static final int PUBLIC = 1;
    private static final int STATIC = 8;
    private static final int RETURN = 0xb1;
    private static final int FIRST_METHOD_NAME = 7;

    Class<?> define(byte[] file) {
        return defineClass("Plugin", file, 0, file.length);
    }

    /** The class file of `Plugin`, with a static method of nops for each kilobyte. */
    static byte[] classFile(int kilobytes) throws IOException {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(file);
        out.writeInt(0xcafebabe);
        shorts(out, 0, 52, FIRST_METHOD_NAME + kilobytes);
        for (String name : new String[] {"Plugin", "java/lang/Object", "Code", "()V"}) {
            out.write(UTF8);
            out.writeUTF(name);
        }
        for (int name = 1; name <= 2; name++) {
            out.write(CLASS);
            out.writeShort(name);
        }
        for (int i = 0; i < kilobytes; i++) {
            out.write(UTF8);
            out.writeUTF("step" + i);
        }
        // This class, its superclass, no interfaces, no fields
        shorts(out, PUBLIC, 5, 6, 0, 0, kilobytes);
        for (int i = 0; i < kilobytes; i++) {
            // The name, "()V", and one attribute: "Code"
            shorts(out, PUBLIC | STATIC, FIRST_METHOD_NAME + i, 4, 1, 3);
            out.writeInt(12 + CODE_BYTES);
            shorts(out, 0, 0);
            out.writeInt(CODE_BYTES);
            out.write(new byte[CODE_BYTES - 1]);
            out.write(RETURN);
            shorts(out, 0, 0);
        }
        shorts(out, 0);
        return file.toByteArray();
    }

    private static void shorts(DataOutputStream out, int... values) throws IOException {
        for (int value : values) {
            out.writeShort(value);
        }
    }
}
