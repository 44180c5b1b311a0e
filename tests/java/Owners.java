// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.RandomAccessFile;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import javax.management.ObjectName;

/** Keeps and drops objects that own native memory. It answers each line of its input with one. */
public class Owners {
    static final int KB = 1024;
    static final int MB = 1024 * KB;

    static final List<ByteBuffer> buffers = new ArrayList<>();
    static final Map<Integer, ByteBuffer> slices = new HashMap<>();
    static final List<ByteBuffer> files = new ArrayList<>();
    static final List<Deflater> deflaters = new ArrayList<>();
    static final List<Inflater> inflaters = new ArrayList<>();
    static final List<Object> ended = new ArrayList<>();
    static final List<Object> messages = new ArrayList<>();
    static final List<Netty> copies = new ArrayList<>();
    static volatile Object garbage;

    /** A copy of Netty under another package name, which is as long as "io.netty". */
    static class Netty extends URLClassLoader {
        final String prefix;

        Netty(String prefix) throws IOException {
            super(new URL[] {jar("netty-common"), jar("netty-buffer")}, null);
            this.prefix = prefix;
        }

        static URL jar(String name) throws IOException {
            return new File("/usr/share/java", name + ".jar").toURI().toURL();
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            String path = name.replace(prefix, "io.netty").replace('.', '/') + ".class";
            ByteArrayOutputStream code = new ByteArrayOutputStream();
            try (InputStream in = getResourceAsStream(path)) {
                if (in == null) {
                    throw new ClassNotFoundException(name);
                }
                byte[] piece = new byte[8 * KB];
                for (int length; (length = in.read(piece)) > 0; ) {
                    code.write(piece, 0, length);
                }
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
            byte[] shaded = new String(code.toByteArray(), StandardCharsets.ISO_8859_1)
                    .replace("io/netty", prefix.replace('.', '/')).replace("io.netty", prefix)
                    .getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(name, shaded, 0, shaded.length);
        }

        Object allocate(String allocator, int bytes) throws ReflectiveOperationException {
            Class<?> type = loadClass(prefix + ".buffer." + allocator);
            return type.getMethod("directBuffer", int.class)
                    .invoke(type.getField("DEFAULT").get(null), bytes);
        }

        Object ask(String method) throws ReflectiveOperationException {
            return loadClass(prefix + ".util.internal.PlatformDependent").getMethod(method)
                    .invoke(null);
        }
    }

    static Inflater usedInflater() throws Exception {
        Inflater inflater = new Inflater(true);
        inflater.setInput(new byte[] {0, 1, 0, -2, -1, 42}); // a stored block of one byte
        inflater.inflate(new byte[1]);
        return inflater;
    }

    static void keep() throws Exception {
        for (int i = 0; i < 40; i++) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(100 * KB);
            buffers.add(buffer);
            buffers.add(buffer.duplicate());
            slices.put(i, ByteBuffer.allocateDirect(50 * KB).slice().asReadOnlyBuffer());
            deflaters.add(new Deflater());
            inflaters.add(usedInflater());
        }
        for (int i = 0; i < 10; i++) {
            Deflater deflater = new Deflater();
            deflater.end();
            ended.add(deflater);
        }
        File file = File.createTempFile("owners", null);
        try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
            for (int i = 0; i < 8; i++) {
                files.add(open.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, MB));
            }
        }
        file.delete();
    }

    static void drop() {
        for (int i = 0; i < 20; i++) {
            garbage = ByteBuffer.allocateDirect(10 * KB);
            garbage = new Deflater();
        }
        garbage = null;
    }

    static void loadNetty(String prefix) throws Exception {
        Netty netty = new Netty(prefix);
        copies.add(netty);
        for (int i = 0; i < 8 * copies.size(); i++) {
            messages.add(netty.allocate("UnpooledByteBufAllocator", MB));
        }
        messages.add(netty.allocate("PooledByteBufAllocator", MB));
    }

    static String counts() throws Exception {
        BufferPoolMXBean pool = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)
                .stream().filter(each -> each.getName().equals("direct")).findAny().get();
        String text = pool.getTotalCapacity() + " " + pool.getCount();
        for (Netty netty : copies) {
            text += " " + netty.ask("usedDirectMemory") + " " + netty.ask("maxDirectMemory");
        }
        return text;
    }

    /** What jcmd VM.native_memory prints, without a second JVM. */
    static String nmt() throws Exception {
        return ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmNativeMemory",
                new Object[] {new String[] {"summary"}}, new String[] {String[].class.getName()})
                .toString().replace('\n', ' ');
    }

    static String run(String[] words) throws Exception {
        switch (words[0]) {
            case "keep": keep(); break;
            case "drop": drop(); break;
            case "netty": loadNetty(words[1]); break;
            case "gc": System.gc(); break;
            case "counts": return counts();
            case "nmt": return nmt();
            default: break;
        }
        return "";
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println("done " + run(line.split(" ")));
        }
    }
}
