// SPDX-License-Identifier: MIT
import java.io.StringReader;
import java.io.StringWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import javax.xml.transform.Templates;
import javax.xml.transform.TransformerException;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;

/** Turns lists of orders into sorted pages with the JDK's Xalan, and keeps the latest pages. */
public final class XalanReports {
    private static final int[] MOST_ORDERS = {500, 3000, 12000};
    private static final int KEPT_PAGES = 150;
    private static final String STYLE = String.join("\n",
            "<stylesheet version='1.0' xmlns='http://www.w3.org/1999/XSL/Transform'>",
            "<template match='/orders'><element name='table'>",
            "  <for-each select='order'><sort select='@price' data-type='number'/>",
            "    <element name='tr'>",
            "      <value-of select=\"concat(@price, ': ', translate(., 'abc', 'ABC'))\"/>",
            "    </element>",
            "  </for-each>",
            "</element></template></stylesheet>");

    private XalanReports() {}

    public static void main(String[] args) throws TransformerException {
        Load load = new Load(args);
        Templates style = TransformerFactory.newDefaultInstance()
                .newTemplates(new StreamSource(new StringReader(STYLE)));
        Deque<String> pages = new ArrayDeque<>();
        while (load.goesOn()) {
            StringBuilder orders = new StringBuilder("<orders>");
            for (int left = load.random.nextInt(MOST_ORDERS[load.weight()]); left >= 0; left--) {
                orders.append("<order price='").append(load.random.nextInt(9999)).append("'>")
                        .append(load.words(10)).append("</order>");
            }
            StringWriter page = new StringWriter();
            style.newTransformer().transform(
                    new StreamSource(new StringReader(orders + "</orders>")),
                    new StreamResult(page));
            pages.add(page.toString());
            if (pages.size() > KEPT_PAGES) {
                pages.remove();
            }
        }
    }
}
