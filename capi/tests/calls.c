/* Arguments, options, the error record, what a function says of itself, and fork. */
#include "check.h"

#include <fenv.h>
#include <sys/wait.h>

static const char SUM[] =
    "fn f(s: seg, n: i64) -> i32 {\n let t = 0i32;\n for i in 0..n {\n t += s.i32[i];\n }\n return t;\n}";
static int32_t numbers[1000];

static void null_and_miscounted_arguments_are_refused(void) {
    sj_function *f = compile("fn f(x: i64) -> i64 { return x; }"), *out = f;
    sj_value x = {.i64 = 5};
    EQUAL(sj_call(NULL, f, &x, 1, &x), SJ_INVALID_ARGUMENT);
    EQUAL(sj_call(cx, NULL, &x, 1, &x), SJ_INVALID_ARGUMENT);
    EQUAL(sj_call(cx, f, NULL, 1, &x), SJ_INVALID_ARGUMENT);
    EQUAL(sj_call(cx, f, &x, 0, &x), SJ_INVALID_ARGUMENT);
    EQUAL(sj_call(cx, f, &x, SIZE_MAX, &x), SJ_INVALID_ARGUMENT);
    OK(sj_call(cx, f, &x, 1, NULL));
    OK(sj_call(cx, f, &x, 1, &x));
    EQUAL(x.i64, 5);
    EQUAL(sj_compile_source(cx, NULL, 1, "f", &out), SJ_INVALID_ARGUMENT);
    CHECK(out == NULL);
    EQUAL(sj_compile_source(cx, NULL, 0, "f", &out), SJ_INVALID_PROGRAM);
    EQUAL(sj_compile_source(cx, SUM, strlen(SUM), NULL, &out), SJ_INVALID_ARGUMENT);
    EQUAL(sj_compile_source(cx, SUM, strlen(SUM), "f", NULL), SJ_INVALID_ARGUMENT);
    EQUAL(sj_bind_function(cx, "g", NULL, NULL), SJ_INVALID_ARGUMENT);
    EQUAL(sj_runtime_new(NULL, NULL), SJ_INVALID_ARGUMENT);
    EQUAL(sj_context_new(runtime, NULL), SJ_INVALID_ARGUMENT);
    EQUAL(sj_last_error(NULL)->status, SJ_INVALID_ARGUMENT);
    sj_interrupt(NULL);
    sj_builder_free(NULL);
    OK(sj_function_free(cx, NULL));
    OK(sj_context_free(NULL));
    OK(sj_runtime_free(NULL));
    EQUAL(sj_runtime_free(runtime), SJ_BUSY);
}

static void narrow_arguments_ignore_their_other_bytes(void) {
    sj_function *f = compile("fn f(a: i8, b: u16, c: i32, d: bool, e: bool, g: f32) -> i64 {"
                             "    return a as i64 + b as i64 + c as i64 + d as i64 + 10 * e as i64 + g as i64; }");
    sj_value args[6], result;
    memset(args, 0xa5, sizeof args);
    args[0].i8 = -1, args[1].u16 = 60000, args[2].i32 = -100, args[3].u8 = 0, args[4].u8 = 2, args[5].f32 = 1000;
    OK(sj_call(cx, f, args, 6, &result));
    EQUAL(result.i64, -1 + 60000 - 100 + 10 + 1000);
}

static void every_parameter_may_be_a_segment(void) {
    char source[4096] = "fn f(", *end = source + 5;
    sj_value args[SJ_MAX_PARAMETERS], total;
    for (int k = 0; k < SJ_MAX_PARAMETERS; k++) end += sprintf(end, "s%d: seg, ", k);
    end += sprintf(end, ") -> i64 { s63.u8[0] = 0; return 0");
    for (int k = 0; k < SJ_MAX_PARAMETERS; k++) end += sprintf(end, " + s%d.len", k);
    strcpy(end, "; }");
    sj_function *f = compile(source);
    for (uint32_t flags = 0; flags <= (SJ_SEGMENT_READ_ONLY | SJ_SEGMENT_SHARED); flags++) {
        for (size_t k = 0; k < COUNT(args); k++) args[k].segment = segment(numbers, k, flags);
        total.i64 = 0;
        EQUAL(sj_call(cx, f, args, COUNT(args), &total), flags & SJ_SEGMENT_READ_ONLY ? SJ_READ_ONLY : SJ_OK);
        EQUAL(total.i64, flags & SJ_SEGMENT_READ_ONLY ? 0 : 63 * 64 / 2);
    }
}

static void options_are_checked_and_are_those_at_compile_time(void) {
    static const char *const valid[][2] = {{"opt", "scalar"},      {"opt", "none"},        {"vector_bits", "128"},
                                           {"vector_bits", "256"}, {"vector_bits", "512"}, {"alias", "speculate"},
                                           {"alias", "never"},     {"raw", "unchecked"},   {"verify", "on"}};
    sj_function *before = compile(SUM);
    for (size_t k = 0; k < COUNT(valid); k++) OK(sj_set_option(cx, valid[k][0], valid[k][1]));
    EQUAL(sj_set_option(cx, "opt", "fast"), SJ_INVALID_ARGUMENT);
    EQUAL(sj_set_option(cx, "speed", "full"), SJ_INVALID_ARGUMENT);
    EQUAL(sj_set_option(cx, "opt", NULL), SJ_INVALID_ARGUMENT);
#ifdef __aarch64__
    EQUAL(sj_set_option(cx, "isa", "avx2"), SJ_UNSUPPORTED);
#else
    EQUAL(sj_set_option(cx, "isa", "neon"), SJ_UNSUPPORTED);
#endif
    EQUAL(describe(compile(SUM)).isa, describe(before).isa);
    OK(sj_set_option(cx, "isa", "interpreter"));
    EQUAL(describe(compile(SUM)).isa, SJ_ISA_INTERPRETER);
    EQUAL(describe(before).isa == SJ_ISA_INTERPRETER, is_interpreted());
}

static void the_error_record_lasts_until_the_next_call_or_compilation(void) {
    sj_function *f = compile("fn f(s: seg) {\n for i in 0..100 {\n state(9, i, 0.5, i < 3);\n s.i32[i] = 1;\n }\n}");
    const sj_error *error = sj_last_error(cx);
    EQUAL(error->status, SJ_OK);
    EQUAL(CALL(f, NULL, segment(numbers, 43, 0)), SJ_OUT_OF_BOUNDS);
    EQUAL(error->status, SJ_OUT_OF_BOUNDS);
    CHECK(strstr(error->message, "bounds"));
    EQUAL(sj_segment_close(cx, 0), SJ_CLOSED);
    OK(sj_function_free(cx, f));
    EQUAL(error->status, SJ_CLOSED);
    CHECK(strstr(error->message, "closed"));
    CHECK(error->site == 4 && error->index == 10 && error->limit == 10 && error->state_id == 9 &&
          error->state_count == 3);
    CHECK(error->state[0].i64 == 10 && error->state[1].f64 == 0.5 && error->state[2].u8 == 0);
    EQUAL(try_compile(cx, "fn f() {\n  let x = y;\n}", &f), SJ_INVALID_PROGRAM);
    CHECK(error->site == 2 && error->index == 0 && error->state_id == 0 && error->state_count == 0);
    CHECK(strncmp(error->message, "2:11: ", 6) == 0);
}

static void each_trap_has_its_status(void) {
    sj_function *f = compile("fn f(a: i32, b: i32) -> i32 { guard(a != 1); return checked_add(a, b) / b; }");
    EQUAL(CALL(f, NULL, 1, 1), SJ_GUARD_FAILED);
    EQUAL(CALL(f, NULL, 2, 0), SJ_DIVIDE_BY_ZERO);
    EQUAL(CALL(f, NULL, 2, INT32_MAX), SJ_OVERFLOW);
    EQUAL(sj_last_error(cx)->state_id, 0);
    CHECK(strcmp(sj_status_name(SJ_OVERFLOW), "SJ_OVERFLOW") == 0 && sj_status_name(-1));
}

static void a_function_outlives_the_context_that_compiled_it(void) {
    sj_context *other = new_context(runtime);
    sj_function *sum = compile_on(other, SUM);
    sj_value total;
    OK(sj_context_free(other));
    numbers[0] = 3, numbers[1] = 4;
    OK(CALL(sum, &total, segment(numbers, 8, 0), 2));
    EQUAL(total.i32, 7);
    OK(sj_function_free(cx, sum));
}

static void note_code(void *user, const char *name, const void *code, size_t size) {
    sprintf(user, "%p %zu %s", code, size, name);
}

static void a_function_explains_itself(void) {
    char noted[64] = "", expected[64] = "";
    bool is_vectorized = false, is_hoisted = false;
    sj_remark remark;
    size_t count = 0;
    OK(sj_set_code_hook(cx, note_code, noted));
    sj_function *sum = compile(SUM);
    sj_function_info info = describe(sum);
    CHECK(info.parameter_count == 2 && info.result == SJ_I32 && info.compilations == 1);
    CHECK(sj_function_parameter(sum, 0) == SJ_SEG && sj_function_parameter(sum, 2) == SJ_VOID);
    CHECK(info.peak_arena > 0 && info.total_size > info.code_size && (info.code == NULL) == is_interpreted());
    if (info.code) note_code(expected, "f", info.code, info.code_size);
    CHECK(strcmp(noted, expected) == 0);
    for (; sj_function_remark(sum, count, &remark); count++) {
        is_vectorized |= remark.kind == SJ_REMARK_VECTORIZED && remark.site == 3 && remark.count >= 4;
        is_hoisted |= remark.kind == SJ_REMARK_CHECK_HOISTED && remark.site == 4 && strstr(remark.text, "once");
    }
    EQUAL(count, info.remark_count);
    CHECK(is_interpreted() || (is_vectorized && is_hoisted));
}

static void a_failed_speculation_compiles_the_function_again(void) {
    OK(sj_set_option(cx, "alias", "speculate"));
    OK(sj_set_option(cx, "verify", "on"));
    sj_function *add = compile("fn f(to: seg, from: seg) { for i in 0..to.i32.len { to.i32[i] = from.i32[i] + 1; } }");
    sj_segment all = segment(numbers, 2000, 0), behind = segment(numbers + 1, 1600, 0);
    OK(CALL(add, NULL, segment(numbers + 500, 2000, 0), all));
    CHECK(is_interpreted() || sj_counter(cx, SJ_COUNTER_VECTOR_STRIPS) > 0);
    for (size_t call = 0; call < 3; call++) {
        memset(numbers, 0, sizeof numbers);
        OK(CALL(add, NULL, behind, all));
        EQUAL(numbers[400], 400);
        EQUAL(describe(add).compilations, call == 0 || is_interpreted() ? 1 : 2);
    }
}

static void the_float_control_register_is_left_alone(void) {
    sj_function *f = compile("fn f(x: f64) -> f64 { return floor(x) + ceil(x) + round(x) + x as i32 as f64; }");
    volatile double tiny = 1e-308;
    sj_value x = {.f64 = 2.5};
    OK(sj_call(cx, f, &x, 1, &x));
    CHECK(x.f64 == 2 + 3 + 2 + 2 && fegetround() == FE_TONEAREST && tiny / 16 > 0);
}

static void code_is_never_writable(void) {
    char line[512], rights[8];
    uintptr_t code = (uintptr_t)describe(compile(SUM)).code;
    unsigned long start, end;
    int holders = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        if (sscanf(line, "%lx-%lx %7s", &start, &end, rights) != 3 || code < start || code >= end) continue;
        CHECK(rights[1] == '-' && rights[3] == 'p');
        holders++;
    }
    fclose(maps);
    EQUAL(holders, !is_interpreted());
}

static void a_forked_child_has_a_runtime_of_its_own(void) {
    sj_function *one = compile("fn f() -> i32 { return 1; }");
    sj_value result;
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        OK(sj_call(cx, one, NULL, 0, &result));
        OK(sj_function_free(cx, one));
        OK(sj_call(cx, compile("fn f() -> i32 { return 2; }"), NULL, 0, &result));
        _exit(result.i32 != 2);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    OK(sj_call(cx, one, NULL, 0, &result));
    EQUAL(result.i32, 1);
}

int main(void) {
    CHECK(strcmp(sj_version(), SJ_VERSION) == 0);
    RUN(null_and_miscounted_arguments_are_refused);
    RUN(narrow_arguments_ignore_their_other_bytes);
    RUN(every_parameter_may_be_a_segment);
    RUN(options_are_checked_and_are_those_at_compile_time);
    RUN(the_error_record_lasts_until_the_next_call_or_compilation);
    RUN(each_trap_has_its_status);
    RUN(a_function_outlives_the_context_that_compiled_it);
    RUN(the_float_control_register_is_left_alone);
    RUN(code_is_never_writable);
    RUN(a_forked_child_has_a_runtime_of_its_own);
    RUN(a_function_explains_itself);
    RUN(a_failed_speculation_compiles_the_function_again);
}
