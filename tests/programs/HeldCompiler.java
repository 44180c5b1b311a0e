// SPDX-License-Identifier: MIT
import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.util.List;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** javac, held after it has analysed a module of the JDK. Arguments: its folder, then its files. */
public final class HeldCompiler {
    private static JavacTask task;

    private HeldCompiler() {}

    public static void main(String[] args) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
        task = (JavacTask) compiler.getTask(null, files, diagnostic -> {},
                List.of("--patch-module", args[0] + "=" + args[0]), null,
                files.getJavaFileObjectsFromStrings(List.of(args).subList(1, args.length)));
        task.analyze();
        Load.hold();
    }
}
