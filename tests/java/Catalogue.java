// SPDX-License-Identifier: MIT
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Builds about as many objects as its first argument says, in the usual collections and with
 * references between them. Then it runs the main class that follows, or says "ready" and waits.
 */
public final class Catalogue {
    static final int OBJECTS_PER_PRODUCT = 8;

    static final Map<String, Product> byName = new ConcurrentHashMap<>();
    static final Map<Long, Product> byPrice = new TreeMap<>();
    static final Map<Integer, List<Product>> baskets = new LinkedHashMap<>();
    static final List<int[]> history = new LinkedList<>();

    static final class Product {
        String name;
        Product related;
    }

    private Catalogue() {}

    static void build(int count) {
        Random random = new Random(1);
        Product[] all = new Product[count];
        for (int i = 0; i < count; i++) {
            Product product = new Product();
            all[i] = product;
            product.name = "product " + random.nextLong();
            product.related = all[random.nextInt(i + 1)];
            byName.put(product.name, product);
            if (i % 2 == 0) {
                byPrice.put((long) i, product);
                history.add(new int[random.nextInt(8)]);
            } else {
                baskets.put(i, new ArrayList<>(Arrays.asList(product, product.related)));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        build(Integer.parseInt(args[0]) / OBJECTS_PER_PRODUCT);
        if (args.length > 1) {
            Class.forName(args[1]).getMethod("main", String[].class)
                    .invoke(null, (Object) Arrays.copyOfRange(args, 2, args.length));
        }
        System.out.println("ready");
        System.in.read();
    }
}
