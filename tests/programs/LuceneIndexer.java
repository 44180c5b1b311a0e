// SPDX-License-Identifier: MIT
import java.io.IOException;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.store.ByteBuffersDirectory;

/** Keeps re-indexing a set of documents in memory. */
public final class LuceneIndexer {
    private static final int DOCUMENTS = 20000;
    private static final int[] WORDS = {10, 80, 300};

    private LuceneIndexer() {}

    public static void main(String[] args) throws IOException {
        Load load = new Load(args);
        IndexWriterConfig config = new IndexWriterConfig(new StandardAnalyzer());
        try (IndexWriter writer = new IndexWriter(new ByteBuffersDirectory(), config)) {
            while (load.goesOn()) {
                String id = "d" + load.random.nextInt(DOCUMENTS);
                Document document = new Document();
                document.add(new TextField("id", id, Field.Store.YES));
                document.add(new TextField("body", load.words(WORDS[load.weight()]), Field.Store.YES));
                writer.updateDocument(new Term("id", id), document);
            }
        }
    }
}
