// SPDX-License-Identifier: MIT
/**
 * Allocates two gigabytes. Shares of it stay alive for windows of allocation of three lengths. With
 * an argument, it asks for a full collection near its end.
 */
public final class Windows {
    private static final int OBJECT_BYTES = 1024;
    private static final int OBJECTS = 2_000_000;
    private static final int[] ONE_IN = {16, 128, 1024};
    private static final int[] LIFETIME_OBJECTS = {6_000, 60_000, 2_000_000};

    static volatile Object sink;

    private Windows() {}

    public static void main(String[] args) {
        Object[][] rings = new Object[ONE_IN.length][];
        for (int ring = 0; ring < rings.length; ring++) {
            rings[ring] = new Object[LIFETIME_OBJECTS[ring] / ONE_IN[ring]];
        }
        for (int i = 0; i < OBJECTS; i++) {
            Object object = new byte[OBJECT_BYTES - 16];
            sink = object;
            if (args.length > 0 && i == OBJECTS * 9 / 10) {
                System.gc();
            }
            for (int ring = 0; ring < rings.length; ring++) {
                if (i % ONE_IN[ring] == ring) {
                    rings[ring][i / ONE_IN[ring] % rings[ring].length] = object;
                }
            }
        }
    }
}
