/* A C host: it compiles a kernel, calls it on its own arrays, and handles a trap.
 *
 *     capi/install ~/.local
 *     cc examples/c/host.c -I ~/.local/include ~/.local/lib/libsegjit.a -o host && ./host
 */
#include <inttypes.h>
#include <segjit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SOURCE[] = "fn saxpy(y: seg, x: seg, a: f32, n: i64) {\n"
                             "    for i in 0..n {\n"
                             "        y.f32[i] += a * x.f32[i];\n"
                             "    }\n"
                             "}\n";

static sj_context *cx;

static void check(sj_status status) {
    if (status == SJ_OK) return;
    fprintf(stderr, "%s: %s\n", sj_status_name(status), sj_last_error(cx)->message);
    exit(1);
}

int main(void) {
    static float x[1000], y[1000];
    sj_runtime *runtime;
    sj_function *saxpy;
    sj_remark remark;
    sj_value args[4];

    check(sj_runtime_new(NULL, &runtime));
    check(sj_context_new(runtime, &cx));
    check(sj_compile_source(cx, SOURCE, strlen(SOURCE), "saxpy", &saxpy));
    for (size_t k = 0; sj_function_remark(saxpy, k, &remark); k++) {
        printf("line %" PRIu32 ": %s\n", remark.site, remark.text);
    }

    for (int i = 0; i < 1000; i++) x[i] = (float)i;
    check(sj_segment_register(cx, y, sizeof y, 0, &args[0].segment));
    check(sj_segment_register(cx, x, sizeof x, SJ_SEGMENT_READ_ONLY, &args[1].segment));
    args[2].f32 = 2;
    args[3].i64 = 1000;
    check(sj_call(cx, saxpy, args, 4, NULL));
    printf("y[999] = %g\n", y[999]);

    /* One element too many: the first thousand are stored, and then it traps. */
    args[3].i64 = 1001;
    if (sj_call(cx, saxpy, args, 4, NULL) == SJ_OUT_OF_BOUNDS) {
        const sj_error *error = sj_last_error(cx);
        printf("trap at line %" PRIu32 ": index %" PRId64 ", limit %" PRId64 "; y[999] = %g\n", error->site,
               error->index, error->limit, y[999]);
    }

    check(sj_function_free(cx, saxpy));
    check(sj_context_free(cx));
    return sj_runtime_free(runtime);
}
