// SPDX-License-Identifier: MIT
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Queries and updates an in-memory H2 database of a fixed size. */
public final class H2Orders {
    private static final int ROWS = 60000;
    private static final int[] WRITES_IN_100 = {2, 15, 80};

    private H2Orders() {}

    public static void main(String[] args) throws SQLException {
        Load load = new Load(args);
        try (Connection db = DriverManager.getConnection("jdbc:h2:mem:orders");
             Statement setup = db.createStatement()) {
            setup.execute("create table orders(id int primary key, customer int, note varchar)");
            setup.execute("create index on orders(customer)");
            PreparedStatement write = db.prepareStatement("merge into orders values(?, ?, ?)");
            PreparedStatement read = db.prepareStatement(
                    "select upper(note) from orders where customer = ? order by note");
            while (load.goesOn()) {
                if (load.random.nextInt(100) < WRITES_IN_100[load.weight()]) {
                    write.setInt(1, load.random.nextInt(ROWS));
                    write.setInt(2, load.random.nextInt(ROWS / 20));
                    write.setString(3, load.words(12));
                    write.execute();
                    continue;
                }
                read.setInt(1, load.random.nextInt(ROWS / 20));
                try (ResultSet rows = read.executeQuery()) {
                    while (rows.next()) {
                        rows.getString(1);
                    }
                }
            }
        }
    }
}
