/* Host functions, re-entry, polls and boxes. */
#include "check.h"

#include <signal.h>
#include <sys/time.h>

static uint8_t bytes[64];
static sj_function *outer, *inner;
static sj_segment argument, bound, addressable, bystander;
static int calls;

static sj_status add(sj_context *caller, void *user, const sj_value *args, sj_value *result) {
    CHECK(caller == cx);
    memset(result, 0xa5, sizeof *result);
    result->f32 = (float)args[0].i8 + (float)args[1].f64 + args[2].u8;
    return *(sj_status *)user;
}

static void a_host_function_that_fails_ends_the_call(void) {
    static const char source[] = "extern fn add(a: i8, b: f64, c: bool) -> f32;\n"
                                 "fn f(s: seg) -> f32 { s.u8[0] = 1; state(4, 11);\n"
                                 "    let x = add(-3, 0.5, true); s.u8[1] = 1; return x; }";
    sj_status status = SJ_OK, unused = SJ_BUSY;
    sj_value result;
    EQUAL(try_compile(cx, source, &outer), SJ_INVALID_PROGRAM);
    CHECK(strstr(sj_last_error(cx)->message, "`add`"));
    OK(sj_bind_function(cx, "add", add, &status));
    outer = compile(source);
    OK(sj_bind_function(cx, "add", add, &unused));
    OK(CALL(outer, &result, segment(bytes, 2, 0)));
    CHECK(result.f32 == -1.5f);
    for (status = -1; status < 20; status += status == -1 ? 2 : 1) {
        bytes[0] = bytes[1] = 0;
        EQUAL(CALL(outer, &result, segment(bytes, 2, 0)), SJ_HOST_ERROR);
        const sj_error *error = sj_last_error(cx);
        CHECK(bytes[0] == 1 && bytes[1] == 0 && error->site == 3 && error->state_id == 4 && error->state[0].i64 == 11);
    }
}

static void a_segment_and_a_function_may_be_bound_to_one_name(void) {
    static const char loads[] = "extern seg both; fn f() -> i64 { return both.len; }";
    static const char calls[] = "extern fn both(a: i8, b: f64, c: bool) -> f32;\n"
                                "fn f() -> f32 { return both(1, 2.0, true); }";
    sj_status status = SJ_OK;
    sj_value result;
    OK(sj_bind_segment(cx, "both", segment(bytes, 2, 0)));
    EQUAL(try_compile(cx, calls, &outer), SJ_INVALID_PROGRAM);
    OK(sj_bind_function(cx, "both", add, &status));
    OK(sj_call(cx, compile(loads), NULL, 0, &result));
    EQUAL(result.i64, 2);
    OK(sj_call(cx, compile(calls), NULL, 0, &result));
    CHECK(result.f32 == 4);
}

/* Tries to take away what the outer call uses: before an inner call, during it, and after it. */
static sj_status meddle(sj_context *caller, void *uses_raw, const sj_value *args, sj_value *result) {
    (void)result;
    for (int round = 0; round < 2; round++) {
        EQUAL(sj_segment_close(caller, argument), SJ_BUSY);
        EQUAL(sj_segment_close(caller, bound), SJ_BUSY);
        if (uses_raw) EQUAL(sj_segment_close(caller, addressable), SJ_BUSY);
        EQUAL(sj_function_free(caller, outer), SJ_BUSY);
        EQUAL(sj_context_free(caller), SJ_BUSY);
        EQUAL(sj_runtime_free(runtime), SJ_BUSY);
        EQUAL(sj_set_box_allocator(caller, NULL, NULL, 0), SJ_BUSY);
        if (args[0].i64 == 1) {
            EQUAL(sj_segment_close(caller, bystander), SJ_BUSY);
            EQUAL(sj_function_free(caller, inner), SJ_BUSY);
        } else if (round == 0) {
            for (int k = 0; k < 100; k++) bystander = segment(bytes, 8, 0);
            inner = compile("extern fn meddle(depth: i64); fn f(s: seg) { meddle(1); s.u8[8] = 0; }");
            EQUAL(CALL(inner, NULL, bystander), SJ_OUT_OF_BOUNDS);
            OK(sj_function_free(caller, inner));
            OK(sj_segment_close(caller, bystander));
        }
    }
    if (!uses_raw && args[0].i64 == 0) OK(sj_segment_close(caller, addressable));
    calls++;
    return SJ_OK;
}

static void what_a_running_call_uses_is_busy(void) {
    for (int kind = 0; kind < 32; kind++) {
        char source[256];
        bool uses_raw = kind & 8;
        argument = segment(bytes, 8, SJ_SEGMENT_READ_ONLY | (kind & 1 ? SJ_SEGMENT_SHARED : 0));
        bound = segment(bytes, 8, kind & 2 ? SJ_SEGMENT_SHARED : 0);
        addressable = segment(bytes, 8, SJ_SEGMENT_ADDRESSABLE | (kind & 4 ? SJ_SEGMENT_SHARED : 0));
        OK(sj_set_option(cx, "raw", kind & 16 ? "unchecked" : "checked"));
        OK(sj_bind_segment(cx, "table", bound));
        OK(sj_bind_function(cx, "meddle", meddle, uses_raw ? bytes : NULL));
        sprintf(
            source,
            "extern seg table; extern fn meddle(depth: i64); fn f(s: seg) { meddle(0); s.u8[0] = table.u8[0] + %s; }",
            uses_raw ? "raw.u8@[s.address]" : "1");
        outer = compile(source);
        calls = 0;
        EQUAL(CALL(outer, NULL, argument), SJ_READ_ONLY);
        EQUAL(calls, 2);
        OK(sj_segment_close(cx, argument));
        OK(sj_segment_close(cx, bound));
        EQUAL(sj_segment_close(cx, addressable), uses_raw ? SJ_OK : SJ_CLOSED);
        OK(sj_function_free(cx, outer));
    }
}

static sj_value reused[2];

static sj_status recurse(sj_context *caller, void *user, const sj_value *args, sj_value *result) {
    (void)user;
    sj_segment mine = reused[0].segment, theirs = reused[0].segment = segment(bytes, (size_t)args[0].i64, 0);
    reused[1] = args[0];
    sj_status status = sj_call(caller, outer, reused, 2, result);
    EQUAL(sj_segment_close(caller, mine), SJ_BUSY);
    OK(sj_segment_close(caller, theirs));
    return status;
}

static void a_function_may_call_itself_through_the_host_with_one_array_of_arguments(void) {
    sj_value result;
    OK(sj_bind_function(cx, "again", recurse, NULL));
    outer = compile("extern fn again(n: i64) -> i64;"
                    "fn f(s: seg, n: i64) -> i64 { if n == 0 { return 0; } return again(n - 1) + s.len + n; }");
    reused[0].segment = segment(bytes, 50, 0), reused[1].i64 = 50;
    OK(sj_call(cx, outer, reused, 2, &result));
    EQUAL(result.i64, 50 * 51);
}

static sj_status lend(sj_context *caller, void *flags, const sj_value *args, sj_value *result) {
    (void)args;
    sj_context *other = new_context(runtime);
    addressable = segment(bytes, 8, *(uint32_t *)flags);
    EQUAL(sj_segment_close(*(uint32_t *)flags & SJ_SEGMENT_SHARED ? other : caller, addressable), SJ_BUSY);
    result->box = bytes;
    return sj_context_free(other);
}

static void a_host_function_may_make_memory_addressable(void) {
    uint32_t flags;
    OK(sj_bind_function(cx, "lend", lend, &flags));
    outer = compile("extern fn lend() -> i64; fn f(x: u8) { raw.u8@[lend()] = x; }");
    for (uint8_t round = 0; round < 6; round++) {
        flags = SJ_SEGMENT_ADDRESSABLE | (round % 3 ? SJ_SEGMENT_SHARED : 0);
        OK(CALL(outer, NULL, round));
        EQUAL(bytes[0], round);
        OK(sj_segment_close(cx, addressable));
    }
}

static const char COUNT_UP[] = "fn f(s: seg, n: i64) -> i64 { let t = 0; let x = 0.5;"
                               "    for i in 0..n { state(3, i, t); t += i; x += 1.0; } return t + x as i64; }";

static void a_request_stays_pending_until_a_poll_takes_it(void) {
    sj_function *count = compile(COUNT_UP);
    sj_segment s = segment(bytes, 1, 0);
    sj_interrupt(cx);
    OK(sj_call(cx, compile("fn f() {}"), NULL, 0, NULL));
    EQUAL(CALL(count, NULL, s, INT64_MAX), SJ_INTERRUPTED);
    const sj_error *error = sj_last_error(cx);
    EQUAL(error->state_id, 3);
    EQUAL(error->state[1].i64, error->state[0].i64 * (error->state[0].i64 - 1) / 2);
    CHECK(!sj_clear_interrupt(cx));
    sj_interrupt(cx);
    CHECK(sj_clear_interrupt(cx));
    OK(CALL(count, NULL, s, 1000));
}

/* Calls the same function again, so that registers and the context's notes are all disturbed. */
static sj_status on_poll(sj_context *caller, void *limit) {
    EQUAL(sj_segment_close(caller, argument), SJ_BUSY);
    OK(CALL_ON(caller, outer, NULL, segment(bytes, 1, 0), 10));
    if (++calls < 3) sj_interrupt(caller);
    return calls == *(int *)limit ? SJ_INTERRUPTED : SJ_OK;
}

static void the_poll_handler_lets_a_call_go_on_or_ends_it(void) {
    const int64_t n = is_interpreted() ? 1000 : 5000000;
    int limit = 0;
    sj_value result;
    outer = compile(COUNT_UP);
    argument = segment(bytes, 1, 0);
    OK(sj_set_poll_handler(cx, on_poll, &limit));
    calls = 0, sj_interrupt(cx);
    OK(CALL(outer, &result, argument, n));
    CHECK(calls == 3 && result.i64 == n * (n - 1) / 2 + n);
    calls = 0, limit = 3, sj_interrupt(cx);
    EQUAL(CALL(outer, &result, argument, INT64_MAX), SJ_HOST_ERROR);
    EQUAL(sj_last_error(cx)->state_id, 3);
}

static sj_status count_poll(sj_context *caller, void *polled) {
    CHECK(caller == polled);
    calls++;
    return SJ_OK;
}

static void polls_use_the_calling_context(void) {
    sj_context *compiler = new_context(runtime);
    OK(sj_set_poll_handler(compiler, count_poll, compiler));
    sj_function *count = compile_on(compiler, COUNT_UP);
    sj_segment s = segment(bytes, 1, 0);
    calls = 0, sj_interrupt(compiler);
    OK(CALL(count, NULL, s, 100));
    sj_interrupt(cx);
    EQUAL(CALL(count, NULL, s, 100), SJ_INTERRUPTED);
    OK(sj_set_poll_handler(cx, count_poll, cx));
    sj_interrupt(cx);
    OK(CALL(count, NULL, s, 100));
    CHECK(calls == 1 && sj_clear_interrupt(compiler));
    OK(sj_context_free(compiler));
}

static sj_status retire_argument(sj_context *caller, void *user, const sj_value *args, sj_value *result) {
    (void)user, (void)args, (void)result;
    EQUAL(sj_segment_close(caller, argument), SJ_BUSY);
    OK(CALL(inner, NULL, argument));
    OK(sj_segment_retire(caller, argument));
    EQUAL(CALL(inner, NULL, argument), SJ_CLOSED);
    EQUAL(sj_segment_close(caller, argument), SJ_BUSY);
    return SJ_OK;
}

static void busy_changes_nothing_and_retiring_spares_a_running_call(void) {
    OK(sj_bind_function(cx, "retire", retire_argument, NULL));
    inner = compile("fn f(s: seg) {}");
    bytes[0] = 0, argument = segment(bytes, 1, SJ_SEGMENT_SHARED);
    OK(CALL(compile("extern fn retire(); fn f(s: seg) { retire(); s.u8[0] = 8; }"), NULL, argument));
    EQUAL(bytes[0], 8);
    OK(sj_segment_close(cx, argument));
}

static sj_status spin_inside(sj_context *caller, void *user, const sj_value *args, sj_value *result) {
    (void)user, (void)args;
    sj_interrupt(caller);
    result->i32 = sj_call(caller, inner, NULL, 0, NULL);
    return SJ_OK;
}

static void an_interrupt_ends_only_the_innermost_call(void) {
    sj_value result;
    inner = compile("fn f() { while true {} }");
    OK(sj_bind_function(cx, "spin", spin_inside, NULL));
    OK(CALL(
        compile(
            "extern fn spin() -> i32; fn f(n: i64) -> i32 { let t = 0i32; for i in 0..n { t += spin(); } return t; }"),
        &result, 3));
    EQUAL(result.i32, 3 * SJ_INTERRUPTED);
}

static void on_alarm(int number) { (void)number, sj_interrupt(cx); }

static void a_signal_handler_may_interrupt(void) {
    struct itimerval soon = {.it_value.tv_usec = 2000};
    outer = compile("fn f(s: seg) { while true { for i in 0..s.len { s.u8[i] += 1; } } }");
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &soon, NULL);
    EQUAL(CALL(outer, NULL, segment(bytes, sizeof bytes, 0)), SJ_INTERRUPTED);
}

typedef struct {
    uint8_t objects[8][80];
    size_t used, capacity;
} heap;

static void *allocate_box(void *user, uint32_t vector_type, size_t payload_size) {
    heap *boxes = user;
    CHECK(vector_type == SJ_VECTOR(SJ_I32, 16) && payload_size == 64);
    EQUAL(CALL(inner, NULL, 0), SJ_GUARD_FAILED);
    return boxes->used < boxes->capacity ? boxes->objects[boxes->used++] : NULL;
}

static int32_t last_lane(const void *box, size_t payload_offset) {
    int32_t lane;
    memcpy(&lane, (const uint8_t *)box + payload_offset + 60, 4);
    return lane;
}

static void boxes_come_from_the_calling_context(void) {
    heap boxes = {.capacity = 8};
    sj_value first, second;
    sj_context *compiler = new_context(runtime);
    sj_function *make = compile_on(compiler, "fn f(x: i32) -> box<i32x16> { return box(i32x16(x)); }");
    sj_function *twice =
        compile_on(compiler, "fn f(b: box<i32x16>) -> box<i32x16> { return box(unbox(b) + unbox(b)); }");
    OK(sj_context_free(compiler));
    inner = compile("fn f(x: i64) { state(1, 8, 8, 8); guard(x == 1); }");
    EQUAL(CALL(make, &first, 1), SJ_OUT_OF_MEMORY);
    for (size_t offset = 0; offset < 16; offset += 13) {
        OK(sj_set_box_allocator(cx, allocate_box, &boxes, offset));
        OK(CALL(make, &first, 21));
        OK(sj_call(cx, twice, &first, 1, &second));
        EQUAL(last_lane(second.box, offset), 42);
    }
}

static void an_exit_makes_the_boxes_of_its_state(void) {
    heap boxes = {.capacity = 1};
    inner = compile("fn f(x: i64) { state(1, 8, 8, 8); guard(x == 1); }");
    outer = compile("fn f(s: seg, x: i32) { s.u8[0] = 5; let b = box(i32x16(x)); state(2, x, b, b); guard(x == 0); }");
    OK(sj_set_box_allocator(cx, allocate_box, &boxes, 3));
    EQUAL(CALL(outer, NULL, segment(bytes, 1, 0), 6), SJ_GUARD_FAILED);
    const sj_error *error = sj_last_error(cx);
    CHECK(error->state_id == 2 && error->state_count == 3 && error->state[0].i32 == 6);
    CHECK(error->state[1].box == error->state[2].box && last_lane(error->state[1].box, 3) == 6);
    bytes[0] = 0;
    EQUAL(CALL(outer, NULL, segment(bytes, 1, 0), 6), SJ_OUT_OF_MEMORY);
    EQUAL(bytes[0], 5);
}

int main(void) {
    RUN(a_host_function_that_fails_ends_the_call);
    RUN(a_segment_and_a_function_may_be_bound_to_one_name);
    RUN(what_a_running_call_uses_is_busy);
    RUN(a_function_may_call_itself_through_the_host_with_one_array_of_arguments);
    RUN(a_host_function_may_make_memory_addressable);
    RUN(a_request_stays_pending_until_a_poll_takes_it);
    RUN(the_poll_handler_lets_a_call_go_on_or_ends_it);
    RUN(polls_use_the_calling_context);
    RUN(busy_changes_nothing_and_retiring_spares_a_running_call);
    RUN(an_interrupt_ends_only_the_innermost_call);
    RUN(a_signal_handler_may_interrupt);
    RUN(boxes_come_from_the_calling_context);
    RUN(an_exit_makes_the_boxes_of_its_state);
}
