// SPDX-License-Identifier: MIT
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** A build server: javac compiles one generated project after another. */
public final class JavacBuilds {
    private static final int[] CLASSES = {10, 30, 90};
    private static final int METHODS = 12;

    private JavacBuilds() {}

    public static void main(String[] args) throws IOException {
        Load load = new Load(args);
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null)) {
            while (load.goesOn()) {
                List<JavaFileObject> sources = new ArrayList<>();
                for (int i = CLASSES[load.weight()]; i > 0; i--) {
                    sources.add(source(load, "Part" + i));
                }
                StringWriter errors = new StringWriter();
                List<String> options = List.of("-d", "out", "-proc:none", "-cp", "out");
                if (!compiler.getTask(errors, files, null, options, null, sources).call()) {
                    throw new IllegalStateException(errors.toString());
                }
            }
        }
    }

    private static JavaFileObject source(Load load, String name) {
        StringBuilder text = new StringBuilder("import java.util.*; class " + name + " {");
        for (int i = 0; i < METHODS; i++) {
            text.append("int count").append(i).append("(Map<String, List<Integer>> map) {")
                    .append("int sum = 0; for (String key : \"").append(load.words(8))
                    .append("\".split(\" \")) { map.computeIfAbsent(key, k -> new ArrayList<>())")
                    .append(".add(sum); sum += map.get(key).size(); } return sum; }");
        }
        return new SimpleJavaFileObject(java.net.URI.create("string:///" + name + ".java"),
                JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoresErrors) {
                return text + "}";
            }
        };
    }
}
