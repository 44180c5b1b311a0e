// SPDX-License-Identifier: MIT

/** Spins in a class whose source file has another class's name. */
public final class TwoClasses {
    private TwoClasses() {}

    public static void main(String[] arguments) {
        SecondClass.Nested.spin();
    }
}

final class SecondClass {
    private SecondClass() {}

    static final class Nested {
        private static volatile long turns;

        static void spin() {
            System.out.println("ready");
            while (true) {
                turns++;
            }
        }
    }
}
