// SPDX-License-Identifier: MIT
import java.util.LinkedHashMap;
import java.util.Map;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;

/** Parses pages with jsoup, through a cache of the most recently used ones, and lists their links. */
public final class JsoupCrawler {
    private static final int[] PARAGRAPHS = {10, 25, 80};
    private static final int PAGES = 50000 * Load.SCALE;
    private static final int CACHED = 900 * Load.SCALE;

    static volatile Object sink;

    private JsoupCrawler() {}

    public static void main(String[] args) {
        Load load = new Load(args);
        Map<Integer, Document> cache = new LinkedHashMap<>(16, 0.75f, true);
        while (load.goesOn()) {
            int paragraphs = PARAGRAPHS[load.weight()];
            Document page = cache.computeIfAbsent(
                    (int) Math.pow(PAGES, load.random.nextDouble()), id -> fetch(load, paragraphs));
            sink = page.select("p > a[href]").eachAttr("abs:href");
            sink = page.outerHtml();
            if (cache.size() > CACHED) {
                cache.remove(cache.keySet().iterator().next());
            }
        }
    }

    private static Document fetch(Load load, int paragraphs) {
        StringBuilder html = new StringBuilder();
        for (int i = 0; i < paragraphs; i++) {
            html.append("<p>").append(load.words(20)).append("<a href='/").append(i).append("'>")
                    .append(load.words(3)).append("</a>");
        }
        return Jsoup.parse(html.toString(), "https://shop.example/");
    }
}
