import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Scanner;

/** Does for the Java twins what driver.c does for those in C. */
final class Driver {
    /** The loop that is timed. An argument is a {@code MemorySegment}, or a scalar's bits in a {@code Long}. */
    interface Caller {
        void call(Object[] args, int[] lengths, long repeats, long[] results, int stride);
    }

    private static final int PAGE = 4096;
    private static final int CHECKED_CALLS = 200;

    private final Arena arena = Arena.ofConfined();
    private final Caller caller;
    private final Object[] args;
    private final int[] lengths;
    private final MemorySegment image;
    private final MemorySegment memory;

    private Driver(String kernel) throws IOException {
        caller = Twins.caller(kernel);
        MemorySegment file;
        try (FileChannel channel = FileChannel.open(Path.of("workload"))) {
            file = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
        }
        args = new Object[(int) word(file, 0)];
        long lengthsAt = 8 * (4 + 2L * args.length);
        lengths = file.asSlice(lengthsAt, 4 * word(file, 2)).toArray(ValueLayout.JAVA_INT);
        image = file.asSlice(lengthsAt + 4L * lengths.length);
        memory = arena.allocate(image.byteSize(), PAGE).copyFrom(image);
        for (int k = 0; k < args.length; k++) {
            long bits = word(file, 4 + 2 * k);
            long len = word(file, 5 + 2 * k);
            args[k] = len < 0 ? Long.valueOf(bits) : memory.asSlice(bits, len);
        }
    }

    private static long word(MemorySegment file, int position) {
        return file.getAtIndex(ValueLayout.JAVA_LONG, position);
    }

    private void answer() throws IOException {
        long[] results = new long[CHECKED_CALLS];
        memory.copyFrom(image);
        caller.call(args, java.util.Arrays.copyOf(lengths, Math.min(lengths.length, CHECKED_CALLS)), 1, results, 1);
        Files.write(Path.of("answer"), MemorySegment.ofArray(results).toArray(ValueLayout.JAVA_BYTE));
        Files.write(Path.of("answer"), memory.toArray(ValueLayout.JAVA_BYTE), StandardOpenOption.APPEND);
    }

    private double time(long repeats) {
        long[] result = new long[1];
        long start = System.nanoTime();
        caller.call(args, lengths, repeats, result, 0);
        return (System.nanoTime() - start) / (double) (repeats * lengths.length);
    }

    public static void main(String[] unused) throws IOException {
        Scanner commands = new Scanner(System.in);
        Driver driver = null;
        while (commands.hasNext()) {
            String command = commands.next();
            String name = commands.next();
            long repeats = commands.nextLong();
            double nanoseconds = 0;
            switch (command) {
                case "load" -> {
                    if (driver != null) {
                        driver.arena.close();
                    }
                    driver = new Driver(name);
                }
                case "answer" -> driver.answer();
                default -> nanoseconds = driver.time(repeats);
            }
            System.out.println(nanoseconds);
        }
    }
}
