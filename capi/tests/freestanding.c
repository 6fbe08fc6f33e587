/* Links with -nostdlib. It gives segjit one fixed region, builds a loop, runs it, traps, and runs out of memory. Linux
 * is used only to make the region executable and to exit, with the number of the first step that went wrong. */
#include <segjit.h>

static _Alignas(65536) uint8_t region[256 << 10];
static int32_t numbers[100];

void *memmove(void *to, const void *from, size_t len) {
    volatile uint8_t *out = to;
    const uint8_t *in = from;
    for (size_t k = 0; k < len; k++) out[to < from ? k : len - 1 - k] = in[to < from ? k : len - 1 - k];
    return to;
}

void *memcpy(void *to, const void *from, size_t len) { return memmove(to, from, len); }

void *memset(void *to, int byte, size_t len) {
    for (volatile uint8_t *out = to; len > 0; len--) *out++ = (uint8_t)byte;
    return to;
}

#ifdef __aarch64__
enum { MPROTECT = 226, EXIT = 93 };
__asm__(".globl _start\n_start: bl start\nsystem_call: mov x8, x3\nsvc 0\nret");
#else
enum { MPROTECT = 10, EXIT = 60 };
__asm__(".globl _start\n_start: call start\nsystem_call: mov %rcx, %rax\nsyscall\nret");
#endif
long system_call(long first, long second, long third, long number);

/* fn fill(s: seg, n: i32) { for i in 0..n { s.i32[i] = i; } } */
static sj_status build_fill(sj_context *cx, sj_function **out) {
    sj_builder *b;
    sj_builder_new(cx, &b);
    sj_callee fill = sj_build_function(b, (sj_type[]){SJ_SEG, SJ_I32}, 2, SJ_VOID, 0);
    sj_build_define(b, fill);
    sj_ref s = sj_build_get(b, sj_build_parameter(b, 0)), n = sj_build_get(b, sj_build_parameter(b, 1));
    sj_for each = sj_build_for(b, sj_build_int(b, SJ_I32, 0), n, false, 1);
    sj_build_store(b, s, each.counter, each.counter);
    sj_build_end_for(b, each);
    sj_build_return(b, 0);
    sj_status status = sj_compile(cx, b, fill, "fill", out);
    sj_builder_free(b);
    return status;
}

static int run(void) {
    sj_config config = {.size = sizeof config,
                        .region = region,
                        .region_size = sizeof region,
                        .code_region = region,
                        .code_region_size = sizeof region};
    sj_runtime *runtime;
    sj_context *cx;
    sj_function *fill, *more;
    sj_function_info info;
    sj_status status;
    sj_value args[2] = {{0}, {.i32 = 100}};
    if (system_call((long)region, sizeof region, 7, MPROTECT)) return 1;
    if (sj_runtime_new(NULL, &runtime) != SJ_UNSUPPORTED) return 2;
    if (sj_runtime_new(&config, &runtime) || sj_context_new(runtime, &cx)) return 3;
    if (build_fill(cx, &fill) || sj_function_describe(fill, &info) || !info.code) return 4;
    if (sj_segment_register(cx, numbers, sizeof numbers, 0, &args[0].segment)) return 5;
    if (sj_call(cx, fill, args, 2, NULL) || numbers[99] != 99) return 6;
    while ((status = build_fill(cx, &more)) == SJ_OK) continue;
    if (status != SJ_OUT_OF_MEMORY) return 7;
    args[1].i32 = 101;
    if (sj_call(cx, fill, args, 2, NULL) != SJ_OUT_OF_BOUNDS || sj_last_error(cx)->index != 100) return 8;
    return sj_context_free(cx) || sj_runtime_free(runtime) ? 9 : 0;
}

void start(void) { system_call(run(), 0, 0, EXIT); }
