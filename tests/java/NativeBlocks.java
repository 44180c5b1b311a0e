// SPDX-License-Identifier: MIT

/** A JNI library's malloc and free. -Dlibrary=PATH names the build of native_blocks.c. */
final class NativeBlocks {
    static {
        System.load(System.getProperty("library"));
    }

    private NativeBlocks() {}

    /** Writes to every byte. */
    static native long allocate(int bytes);

    static native void free(long address);
}
