/* Times boxes against bare vectors and intrinsics, loops with and without an exit, and a call of the host. */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "intrinsics.h"
#include "vm.h"

enum { COUNT = 1000, LIMIT = 50, ROUNDS = 2000, MAX_RIVALS = 3 };
static const float LEVEL = 8, ROW = 0.3f;

static vm host;
static _Alignas(64) float a[COUNT], b[COUNT], xs[COUNT], out[COUNT];

/* One way of doing a job: a compiled function, or else a C one. Its answer is its result, or is left in `out`. */
typedef struct {
    const char *label;
    sj_function *function;
    const sj_value *args;
    size_t count;
    sj_value (*native)(void);
} rival;

static sj_value run(const rival *r) {
    sj_value result = {0};
    if (r->native) return r->native();
    if (sj_call(host.context, r->function, r->args, r->count, &result)) vm_check(&host, sj_last_error(host.context)->status);
    return result;
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e9 * now.tv_sec + now.tv_nsec;
}

/* Reads the answer of a run, as a number that all rivals must agree on. */
typedef double (*reader)(sj_value result);

static double as_float(sj_value result) { return result.f32; }
static double as_integer(sj_value result) { return result.i64; }

/* For a kernel that fills `out`, or returns a box in its place. */
static double as_lanes(sj_value result) {
    if (result.box) memcpy(out, ((vector_object *)result.box)->lanes, sizeof(float[LANES]));
    double sum = 0;
    for (int i = 0; i < COUNT; i++) sum += (i + 1.0) * out[i];
    return sum;
}

/* The rivals take turns, and each keeps its best time, so that noise hits them alike. */
static void race(const char *job, reader read, int repeats, double units, const rival *rivals, int count) {
    double best[MAX_RIVALS], answers[MAX_RIVALS];
    for (int r = 0; r < count; r++) {
        memset(out, 0, sizeof out);
        answers[r] = read(run(&rivals[r]));
        best[r] = INFINITY;
        if (answers[r] != answers[0]) {
            fprintf(stderr, "%s: %s gives %g, not %g\n", job, rivals[r].label, answers[r], answers[0]);
            exit(EXIT_FAILURE);
        }
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int r = 0; r < count; r++) {
            double start = nanoseconds();
            for (int i = 0; i < repeats; i++) run(&rivals[r]);
            best[r] = fmin(best[r], (nanoseconds() - start) / repeats / units);
        }
    printf("%-11s", job);
    for (int r = 0; r < count; r++) printf("  %10s %7.1f ns %4.2fx", rivals[r].label, best[r], best[r] / best[0]);
    putchar('\n');
}

static rival compiled(const char *label, const char *path, const char *name, const sj_value *args, size_t count) {
    return (rival){label, vm_compile(&host, path, name), args, count, NULL};
}

static sj_value c_dot(void) { return (sj_value){.f32 = intrinsics_dot(a, b, COUNT)}; }

static sj_value c_add_peaks(void) {
    intrinsics_add_peaks(out, a, LEVEL, COUNT);
    return (sj_value){.box = NULL};
}

static sj_value c_mandelbrot(void) {
    intrinsics_mandelbrot(out, xs, ROW, LIMIT, COUNT);
    return (sj_value){.box = NULL};
}

static void race_boxes(const char *name, reader read, int repeats, sj_value (*native)(void), const sj_value *bare,
                       const sj_value *boxed, size_t count) {
    rival rivals[] = {{.label = "intrinsics", .native = native},
                      compiled("bare", "bench.sj", name, bare, count),
                      compiled("boxed", "vectors.sj", name, boxed, count)};
    race(name, read, repeats, 1, rivals, 3);
}

static void race_guard(const char *name, const char *guarded, reader read, const sj_value *args, size_t count) {
    rival rivals[] = {compiled("plain", "bench.sj", name, args, count), compiled("guarded", "bench.sj", guarded, args, count)};
    race(name, read, 200, 1, rivals, 2);
}

static sj_status successor(sj_context *caller, void *user, const sj_value *args, sj_value *result) {
    (void)caller, (void)user;
    result->i64 = args[0].i64 + 1;
    return SJ_OK;
}

static sj_value c_call_host(void) {
    static volatile sj_host_function callee = successor;
    sj_value x = {0}, next;
    for (int i = 0; i < COUNT && callee(host.context, NULL, &x, &next) == SJ_OK; i++) x = next;
    return x;
}

int main(int argc, char **argv) {
    for (int i = 0; i < COUNT; i++) a[i] = i % 10, b[i] = i % 7, xs[i] = -2.1f + 2.8f * i / COUNT;
    vm_open(&host, argc - 1, argv + 1);
    vm_check(&host, sj_bind_function(host.context, "successor", successor, NULL));
    sj_value in_a = vm_segment(&host, a, sizeof a), in_b = vm_segment(&host, b, sizeof b);
    sj_value in_xs = vm_segment(&host, xs, sizeof xs), to_out = vm_segment(&host, out, sizeof out);
    sj_value n = {.i64 = COUNT}, level = {.f32 = LEVEL}, zero = {.box = &(vector_object){0}};

    sj_value dot[] = {in_a, in_b, n}, row[] = {to_out, in_xs, {.f32 = ROW}, {.i32 = LIMIT}, n};
    race_boxes("dot", as_float, 100, c_dot, dot, dot, 3);
    race_boxes("add_peaks", as_lanes, 100, c_add_peaks, (sj_value[]){to_out, in_a, level, n}, (sj_value[]){zero, in_a, level, n}, 4);
    race_boxes("mandelbrot", as_lanes, 2, c_mandelbrot, row, row, 5);
    race_guard("saxpy", "saxpy_guarded", as_lanes, (sj_value[]){to_out, in_a, {.f32 = 0.5f}, n, n}, 5);
    race_guard("sum_wide", "sum_wide_guarded", as_integer, (sj_value[]){in_a, n, n}, 3);
    rival callers[] = {{.label = "from C", .native = c_call_host}, compiled("compiled", "bench.sj", "call_host", &n, 1)};
    race("host call", as_integer, 10, COUNT, callers, 2);
}
