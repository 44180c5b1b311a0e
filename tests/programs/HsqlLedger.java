// SPDX-License-Identifier: MIT
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;

/** Books entries in an in-memory HSQLDB, sums the latest, and deletes the oldest. */
public final class HsqlLedger {
    private static final int ENTRIES = 40000 * Load.SCALE;
    private static final int[] SUMMED = {20, 60, 400};

    private HsqlLedger() {}

    public static void main(String[] args) throws SQLException {
        Load load = new Load(args);
        try (Connection db = DriverManager.getConnection("jdbc:hsqldb:mem:ledger");
             Statement setup = db.createStatement()) {
            setup.execute("create table entries(id int primary key, account int, "
                    + "amount decimal(12, 2), note varchar(200))");
            PreparedStatement book = db.prepareStatement("insert into entries values(?, ?, ?, ?)");
            PreparedStatement expire = db.prepareStatement("delete from entries where id = ?");
            PreparedStatement sum = db.prepareStatement("select account, sum(amount) from entries "
                    + "where id > ? group by account order by 2");
            for (int id = 0; load.goesOn(); id++) {
                book.setInt(1, id);
                book.setInt(2, load.random.nextInt(500));
                book.setDouble(3, load.random.nextInt(100000) / 100.0);
                book.setString(4, load.words(15));
                book.execute();
                expire.setInt(1, id - ENTRIES);
                expire.execute();
                if (id % 8 == 0) {
                    sum.setInt(1, id - SUMMED[load.weight()]);
                    sum.executeQuery().close();
                }
            }
        }
    }
}
