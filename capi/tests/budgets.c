/* The limits admit large sources, and the compiler and a call keep within their stated stack. The arguments are files
 * of kernels. */
#include "check.h"

#include <pthread.h>

enum { STACK = 1 << 20, PAINT = 0x5a };

static char source[5 << 20], **kernel_files;
static void (*measured)(void);
static sj_function *function;

static void *run_measured(void *unused) {
    (void)unused;
    measured();
    return __builtin_frame_address(0);
}

static size_t stack_of(void (*job)(void)) {
    uint8_t *stack = memset(map(STACK), PAINT, STACK), *lowest = stack;
    pthread_attr_t attributes;
    pthread_t thread;
    void *top;
    measured = job;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, STACK) == 0);
    CHECK(pthread_create(&thread, &attributes, run_measured, NULL) == 0 && pthread_join(thread, &top) == 0);
    while (*lowest == PAINT) lowest++;
    munmap(stack, STACK);
    return (size_t)((uint8_t *)top - lowest);
}

static void check_stack(void (*job)(void), size_t budget) {
    size_t used = stack_of(job);
    if (used > budget) EQUAL(used, budget);
}

static char *repeat(char *end, const char *text, int count) {
    for (int k = 0; k < count; k++) end = stpcpy(end, text);
    return end;
}

static void compile_source(void) { function = compile(source); }

/* `open` and `close` stand `count` times each, around `middle`, and the result must be `expected`. */
static void check_admitted(const char *open, int count, const char *middle, const char *close, int64_t expected) {
    int64_t cell = 1;
    sj_value result;
    char *end = stpcpy(source, "fn f(s: seg, n: i64) -> i64 { let x = 0;\n");
    stpcpy(repeat(stpcpy(repeat(end, open, count), middle), close, count), "\nreturn x; }");
    check_stack(compile_source, 64 << 10);
    OK(CALL(function, &result, segment(&cell, sizeof cell, 0), 1));
    EQUAL(result.i64, expected);
}

static void the_limits_admit_what_they_promise(void) {
    check_admitted("for i in 0..n { x += s.i64[i]; }\n", 1000, "", "", 1000);
    check_admitted("for i in 0..n {\n", 256, "x += s.i64[i];", "} x += 0;", 1);
    check_admitted("if s.i64[0] > x {\n", 256, "x += 1;", "} x += 1;", 257);
    check_admitted("x = x + s.i64[0] * n; // one line of a megabyte\n", 22000, "", "", 22000);
}

static void what_is_past_a_limit_is_refused(void) {
    repeat(stpcpy(source, "fn f() {"), "if true {", 100000);
    EQUAL(try_compile(cx, source, &function), SJ_LIMIT_EXCEEDED);
    repeat(stpcpy(source, "fn f() {}"), "\n", (4 << 20) + 1);
    EQUAL(try_compile(cx, source, &function), SJ_LIMIT_EXCEEDED);
}

static void compile_kernel(const char *text, const char *name) {
    sj_compile_source(cx, text, strlen(text), name, &function);
    OK(sj_function_free(cx, function));
}

static void compile_kernels(void) { for_each_kernel(kernel_files, compile_kernel); }

static void every_kernel_compiles_within_the_stack_budget(void) { check_stack(compile_kernels, 64 << 10); }

static void *allocate_box(void *user, uint32_t vector_type, size_t payload_size) {
    (void)vector_type, (void)payload_size;
    return user;
}

static void trap_on_the_slow_path(void) {
    EQUAL(CALL(function, NULL, segment(NULL, 0, SJ_SEGMENT_SHARED)), SJ_OUT_OF_BOUNDS);
}

static void a_call_keeps_within_the_stack_budget(void) {
    OK(sj_set_box_allocator(cx, allocate_box, source, 0));
    function = compile("fn f(s: seg) { state(1, box(i64x8(s.len))); s.u8[0] = 1; }");
    trap_on_the_slow_path();
    check_stack(trap_on_the_slow_path, describe(function).stack_size + (16 << 10));
}

int main(int argc, char **argv) {
    (void)argc;
    kernel_files = argv + 1;
    RUN(what_is_past_a_limit_is_refused);
    RUN(a_call_keeps_within_the_stack_budget);
    RUN(every_kernel_compiles_within_the_stack_budget);
    RUN(the_limits_admit_what_they_promise);
}
