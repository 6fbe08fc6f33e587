import java.util.function.DoubleSupplier;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Two kernels of vectors.sj on Java's Vector API, with the data of bench.c. */
public class VectorApi {
    static final VectorSpecies<Float> SPECIES = FloatVector.SPECIES_256;
    static final int COUNT = 1000, REPEATS = 100;
    static final long NANOSECONDS = 3_000_000_000L;
    static double sink;

    static float dot(float[] a, float[] b, int n) {
        FloatVector sum = FloatVector.zero(SPECIES);
        for (int i = 0; i < n; i += 8) {
            sum = sum.add(FloatVector.fromArray(SPECIES, a, i).mul(FloatVector.fromArray(SPECIES, b, i)));
        }
        return sum.reduceLanes(VectorOperators.ADD);
    }

    static FloatVector addPeaks(FloatVector sum, float[] s, float level, int n) {
        for (int i = 0; i < n; i += 8) {
            FloatVector v = FloatVector.fromArray(SPECIES, s, i);
            if (FloatVector.broadcast(SPECIES, level).lt(v).anyTrue()) sum = sum.add(v);
        }
        return sum;
    }

    /** The best time comes long after C2 has compiled the kernel. */
    static void time(String job, DoubleSupplier kernel) {
        long best = Long.MAX_VALUE;
        for (long end = System.nanoTime() + NANOSECONDS, start; (start = System.nanoTime()) < end; ) {
            for (int i = 0; i < REPEATS; i++) sink += kernel.getAsDouble();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.printf("%-11s  %10s %7.1f ns%n", job, "Java", (double) best / REPEATS);
    }

    public static void main(String[] args) {
        float[] a = new float[COUNT], b = new float[COUNT];
        for (int i = 0; i < COUNT; i++) {
            a[i] = i % 10;
            b[i] = i % 7;
        }
        FloatVector zero = FloatVector.zero(SPECIES);
        time("dot", () -> dot(a, b, a.length));
        time("add_peaks", () -> addPeaks(zero, a, 8, a.length).lane(0));
    }
}
