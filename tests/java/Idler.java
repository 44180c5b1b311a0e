// SPDX-License-Identifier: MIT
import java.io.IOException;

/** The smallest JVM that stays. */
public final class Idler {
    private Idler() {}

    public static void main(String[] args) throws IOException {
        System.in.read();
    }
}
