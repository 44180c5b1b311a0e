// SPDX-License-Identifier: MIT
import com.sun.source.util.JavacTask;
import com.sun.source.util.TaskEvent;
import com.sun.source.util.TaskListener;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/**
 * javac at a {@link Pace}, on a module of the JDK. Arguments: its folder, then its files.
 * With -Dseconds=N it gives up after that long.
 */
public final class PacedCompiler {
    private PacedCompiler() {}

    public static void main(String[] args) {
        CompletableFuture.delayedExecutor(Long.getLong("seconds", 3600), TimeUnit.SECONDS)
                .execute(() -> System.exit(0));
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        JavacTask task = (JavacTask) compiler.getTask(null, null, diagnostic -> {},
                List.of("-d", "out", "--patch-module", args[0] + "=" + args[0]), null,
                compiler.getStandardFileManager(null, null, null)
                        .getJavaFileObjectsFromStrings(List.of(args).subList(1, args.length)));
        task.addTaskListener(new TaskListener() {
            @Override
            public void finished(TaskEvent event) {
                Pace.keep();
            }
        });
        System.exit(task.call() ? 0 : 1);
    }
}
