import java.math.BigDecimal;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.util.List;

/** Uses the JDBC driver on its defaults. The argument is the database's URL. */
final class JdbcClient {
    private static final int ROWS = 1000;
    private static final Timestamp WHEN = new Timestamp(1_767_225_600_123L);

    private JdbcClient() {}

    public static void main(String[] args) throws SQLException {
        try (Connection conn = DriverManager.getConnection(args[0]);
                Statement plain = conn.createStatement()) {
            plain.execute("CREATE TABLE every (a int PRIMARY KEY, b text, c numeric(8,2), d timestamptz)");
            try (ResultSet noon = plain.executeQuery("SELECT timestamptz '2026-01-01 12:00'")) {
                noon.next();
                expect(noon.getTimestamp(1), Timestamp.valueOf("2026-01-01 12:00:00")); // in the JVM's zone
            }
            conn.setAutoCommit(false);
            insertBatch(conn, 0, ROWS);
            conn.commit();
            try {
                insertBatch(conn, -5, 5);
                throw new AssertionError("a duplicate key went in");
            } catch (BatchUpdateException e) {
                expect(e.getSQLState(), "23505");
            }
            conn.rollback();
            // After five runs the driver prepares the query, and asks for binary results.
            for (int run = 0; run < 7; run++) {
                readInPieces(conn);
            }
            copyWhileReading(conn);
            conn.commit();
        }
    }

    private static void insertBatch(Connection conn, int from, int to) throws SQLException {
        try (PreparedStatement insert = conn.prepareStatement("INSERT INTO every VALUES (?, ?, ?, ?)")) {
            for (int i = from; i < to; i++) {
                insert.setInt(1, i);
                insert.setString(2, "row " + i);
                insert.setBigDecimal(3, BigDecimal.valueOf(i, 2));
                insert.setTimestamp(4, WHEN);
                insert.addBatch();
            }
            expect(insert.executeBatch().length, to - from);
        }
    }

    private static void readInPieces(Connection conn) throws SQLException {
        try (PreparedStatement select = conn.prepareStatement("SELECT * FROM every WHERE a < ?")) {
            select.setInt(1, 50);
            select.setFetchSize(7);
            int i = 0;
            for (ResultSet rows = select.executeQuery(); rows.next(); i++) {
                expect(List.of(rows.getInt(1), rows.getString(2), rows.getBigDecimal(3), rows.getTimestamp(4)),
                        List.of(i, "row " + i, BigDecimal.valueOf(i, 2), WHEN));
            }
            expect(i, 50);
        }
    }

    private static void copyWhileReading(Connection conn) throws SQLException {
        try (Statement select = conn.createStatement();
                PreparedStatement insert = conn.prepareStatement("INSERT INTO t VALUES (?)")) {
            select.setFetchSize(300);
            for (ResultSet rows = select.executeQuery("SELECT a FROM every"); rows.next();) {
                insert.setInt(1, rows.getInt(1));
                expect(insert.executeUpdate(), 1);
            }
        }
    }

    private static void expect(Object got, Object want) {
        if (!got.equals(want)) {
            throw new AssertionError("got " + got + ", want " + want);
        }
    }
}
