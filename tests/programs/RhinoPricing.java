// SPDX-License-Identifier: MIT
import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

/** Prices shopping carts with a script in Rhino. A cart stays open for some thousand visits. */
public final class RhinoPricing {
    private static final int[] ITEMS = {5, 12, 40};
    private static final String SCRIPT = String.join("\n",
            "var carts = [];",
            "function visit(id, words) {",
            "  var items = words.trim().split(' ').map(function (name) {",
            "    return {name: name, price: parseInt(name, 36) % 900 / 10};",
            "  });",
            "  items.sort(function (a, b) { return a.price - b.price; });",
            "  carts[id] = {items: items, receipt: JSON.stringify(items)};",
            "  return JSON.parse(carts[id].receipt).reduce(function (sum, item) {",
            "    return sum + item.price;",
            "  }, 0);",
            "}");
    private static final int CARTS = 600 * Load.SCALE;

    private RhinoPricing() {}

    public static void main(String[] args) {
        Load load = new Load(args);
        try (Context context = Context.enter()) {
            Scriptable scope = context.initStandardObjects();
            context.evaluateString(scope, SCRIPT, "pricing.js", 1, null);
            Function visit = (Function) scope.get("visit", scope);
            while (load.goesOn()) {
                visit.call(context, scope, scope, new Object[] {
                    load.random.nextInt(CARTS), load.words(ITEMS[load.weight()])});
            }
        }
    }
}
