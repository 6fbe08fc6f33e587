/* Runs the kernels of vectors.sj, and counts the objects that each makes. */
#include <stdio.h>

#include "vm.h"

enum { COUNT = 1000, COLUMNS = 72, ROWS = 23, LIMIT = 50 };

static vm host;

static void report_allocations(void) {
    printf("  objects made: %zu\n", host.allocations);
    host.allocations = 0;
}

static void dot(sj_value numbers) {
    sj_value args[] = {numbers, numbers, {.i64 = COUNT}};
    printf("dot: %g\n", vm_call(&host, vm_compile(&host, "vectors.sj", "dot"), args, 3).f32);
    report_allocations();
}

static void add_peaks(sj_value numbers, float level) {
    vector_object zero = {0};
    sj_value args[] = {{.box = &zero}, numbers, {.f32 = level}, {.i64 = COUNT}};
    vector_object *sum = vm_call(&host, vm_compile(&host, "vectors.sj", "add_peaks"), args, 4).box;
    printf("add_peaks above %g: lane 0 is %g, in %s\n", level, sum->lanes[0], sum == &zero ? "the argument" : "a new object");
    report_allocations();
}

static void mandelbrot(void) {
    static float xs[COLUMNS], steps[COLUMNS];
    for (int column = 0; column < COLUMNS; column++) xs[column] = -2.1f + 2.8f * column / COLUMNS;
    sj_function *row_of_steps = vm_compile(&host, "vectors.sj", "mandelbrot");
    sj_value out = vm_segment(&host, steps, sizeof steps), in = vm_segment(&host, xs, sizeof xs);
    for (int row = 0; row < ROWS; row++) {
        sj_value args[] = {out, in, {.f32 = 0.1f * (row - ROWS / 2)}, {.i32 = LIMIT}, {.i64 = COLUMNS}};
        vm_call(&host, row_of_steps, args, 5);
        for (int column = 0; column < COLUMNS; column++)
            putchar(steps[column] == LIMIT ? '#' : steps[column] > 10 ? '+' : steps[column] > 5 ? '-' : '.');
        putchar('\n');
    }
    report_allocations();
}

int main(int argc, char **argv) {
    static float numbers[COUNT];
    for (int i = 0; i < COUNT; i++) numbers[i] = i % 10;
    vm_open(&host, argc - 1, argv + 1);
    sj_value segment = vm_segment(&host, numbers, sizeof numbers);
    dot(segment);
    add_peaks(segment, 8);
    add_peaks(segment, 9);
    mandelbrot();
}
