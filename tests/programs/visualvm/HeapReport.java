// SPDX-License-Identifier: MIT
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.graalvm.visualvm.lib.jfluid.heap.FieldValue;
import org.graalvm.visualvm.lib.jfluid.heap.GCRoot;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;
import org.graalvm.visualvm.lib.jfluid.heap.JavaFrameGCRoot;
import org.graalvm.visualvm.lib.jfluid.heap.ObjectFieldValue;
import org.graalvm.visualvm.lib.jfluid.heap.PrimitiveArrayInstance;

/**
 * Prints what VisualVM's library finds in a heap dump, in lines of tab-separated values. Arguments:
 * the file, then any of classes, retained, locals and statics=CLASS.
 */
public final class HeapReport {
    private static final int BIGGEST = 200;

    private HeapReport() {}

    private static void print(Object... values) {
        System.out.println(Stream.of(values).map(String::valueOf).collect(Collectors.joining("\t")));
    }

    private static void printRetained(Heap heap) {
        for (Instance instance : heap.getBiggestObjectsByRetainedSize(BIGGEST)) {
            print("biggest", instance.getJavaClass().getName(), instance.getRetainedSize());
        }
        for (JavaClass type : heap.getAllClasses()) {
            print("retained", type.getName(), type.getRetainedSizeByClass());
        }
    }

    private static void printLocals(Heap heap) {
        for (GCRoot root : heap.getGCRoots()) {
            if (root instanceof JavaFrameGCRoot && ((JavaFrameGCRoot) root).getFrameNumber() >= 0) {
                JavaFrameGCRoot local = (JavaFrameGCRoot) root;
                StackTraceElement frame =
                        local.getThreadGCRoot().getStackTrace()[local.getFrameNumber()];
                print("local", root.getInstance().getJavaClass().getName(),
                        frame.getClassName() + "." + frame.getMethodName());
            }
        }
    }

    /** A primitive, an array of them, or the fields of an object, which must form no cycle. */
    private static Object contents(FieldValue value) {
        if (!(value instanceof ObjectFieldValue)) {
            return value.getValue();
        }
        Instance instance = ((ObjectFieldValue) value).getInstance();
        if (instance == null) {
            return null;
        }
        if (instance instanceof PrimitiveArrayInstance) {
            return new ArrayList<>(((PrimitiveArrayInstance) instance).getValues());
        }
        List<String> fields = new ArrayList<>();
        for (FieldValue field : instance.getFieldValues()) {
            fields.add(field.getField().getName() + "=" + contents(field));
        }
        fields.sort(null);
        return fields;
    }

    private static void printStatics(JavaClass type) {
        for (FieldValue value : type.getStaticFieldValues()) {
            if (!value.getField().getName().startsWith("<")) {
                print("static", value.getField().getName(), contents(value));
            }
        }
    }

    public static void main(String[] args) throws IOException {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        for (String request : List.of(args).subList(1, args.length)) {
            if (request.equals("classes")) {
                for (JavaClass type : heap.getAllClasses()) {
                    print("class", type.getName(), type.getInstancesCount(),
                            type.getAllInstancesSize());
                }
            } else if (request.equals("retained")) {
                printRetained(heap);
            } else if (request.equals("locals")) {
                printLocals(heap);
            } else {
                printStatics(heap.getJavaClassByName(request.substring("statics=".length())));
            }
        }
    }
}
