/* The numeric `for`. From register A on, Lua keeps an index, a count of the iterations left (for floats, the limit),
 * the step, and the program's copy of the index.
 *
 * Unless an integer loop assigns to its variable, that variable serves as the index too (TAG_COUNTER). If the step is
 * also constant (TAG_STEP), it is compared with the limit (TAG_LIMIT), and the count is worked out only at an exit. So
 * segjit sees one counter with known bounds. Other loops do what Lua does. */
#include <stdlib.h>

#include "translator.h"

static void enter_if(Translator *t, Instruction prepare, sj_ref runs) {
    sj_block body = block_for(t, t->pc + 1);
    branch(t, runs, body, block_for(t, t->pc + prepare.bx + 2));
}

/* Whether x comes before y in the direction of the step; with SJ_OP_LE, or is equal. */
static sj_ref precedes(Translator *t, sj_op op, sj_ref ascends, sj_ref x, sj_ref y) {
    return choose(t, ascends, binary(t, op, x, y), binary(t, op, y, x));
}

static sj_ref distance(Translator *t, sj_ref ascends, sj_ref from, sj_ref to) {
    return cast(t, choose(t, ascends, binary(t, SJ_OP_SUB, to, from), binary(t, SJ_OP_SUB, from, to)), SJ_U64);
}

/* A float limit is rounded toward the start, and saturates. NaN, and one beyond the wrong end, are left to Lua. */
static sj_ref integer_limit(Translator *t, Value limit, sj_ref ascends) {
    if (limit.tag == TAG_INTEGER) return limit.ref;
    guard(t, precedes(t, SJ_OP_LT, ascends, choose(t, ascends, f64(t, -0x1p63), f64(t, 0x1p63)), limit.ref));
    return cast(t, choose(t, ascends, unary(t, SJ_OP_FLOOR, limit.ref), unary(t, SJ_OP_CEIL, limit.ref)), SJ_I64);
}

static void prepare_integers(Translator *t, Instruction i, Value start, Value end, Value step) {
    need_state(t);
    if (!step.is_constant || step.integer == 0) guard(t, binary(t, SJ_OP_NE, step.ref, i64(t, 0)));
    sj_ref ascends = binary(t, SJ_OP_GT, step.ref, i64(t, 0)), limit = integer_limit(t, end, ascends);
    bool has_short_step = step.is_constant && step.integer && step.integer >= -INT16_MAX && step.integer <= INT16_MAX;
    bool keeps_variable = !assigns_loop_variable(t->proto, t->pc);
    if (keeps_variable) set_register(t, i.a, (Value){.tag = TAG_COUNTER});
    if (keeps_variable && has_short_step) {
        set_register(t, i.a + 1, (Value){.tag = TAG_LIMIT, .ref = limit});
        set_register(t, i.a + 2, (Value){.tag = TAG_STEP, .detail = (int16_t)step.integer});
    } else {
        sj_ref stride = cast(t, unary(t, SJ_OP_ABS, step.ref), SJ_U64);
        sj_ref count = binary(t, SJ_OP_DIV, distance(t, ascends, start.ref, limit), stride);
        set_register(t, i.a + 1, integer_value(cast(t, count, SJ_I64)));
    }
    set_register(t, i.a + 3, start);
    enter_if(t, i, precedes(t, SJ_OP_LE, ascends, start.ref, limit));
}

static void prepare_floats(Translator *t, Instruction i, sj_ref start, sj_ref limit, sj_ref step) {
    guard(t, binary(t, SJ_OP_NE, step, f64(t, 0)));
    const sj_ref values[] = {start, limit, step, start};
    for (int k = 0; k < 4; k++) set_register(t, i.a + k, float_value(values[k]));
    sj_ref is_skipped = precedes(t, SJ_OP_LT, binary(t, SJ_OP_GT, step, f64(t, 0)), limit, start);
    enter_if(t, i, unary(t, SJ_OP_NOT, is_skipped));
}

void translate_for_prepare(Translator *t, Instruction i) {
    Value start = get_register(t, i.a), end = get_register(t, i.a + 1), step = get_register(t, i.a + 2);
    if (!is_number(start.tag) || !is_number(end.tag) || !is_number(step.tag)) leave(t, "a `for` without numbers");
    else if (start.tag == TAG_INTEGER && step.tag == TAG_INTEGER) prepare_integers(t, i, start, end, step);
    else prepare_floats(t, i, to_float(t, start), to_float(t, end), to_float(t, step));
}

void translate_for_loop(Translator *t, Instruction i) {
    Value index = get_register(t, i.a), bound = get_register(t, i.a + 1), step = get_register(t, i.a + 2);
    Value next = {.tag = index.tag, .ref = binary(t, SJ_OP_ADD, index.ref, step.ref)};
    sj_ref goes_on;
    if (bound.tag == TAG_LIMIT) {
        sj_ref left = distance(t, boolean_constant(t, step.integer > 0).ref, index.ref, bound.ref);
        goes_on = binary(t, SJ_OP_GT, left, u64(t, llabs(step.integer) - 1));
    } else if (bound.tag == TAG_INTEGER) {
        goes_on = binary(t, SJ_OP_NE, bound.ref, i64(t, 0));
        set_register(t, i.a + 1, integer_value(binary(t, SJ_OP_SUB, bound.ref, i64(t, 1))));
    } else {
        goes_on = precedes(t, SJ_OP_LE, binary(t, SJ_OP_GT, step.ref, f64(t, 0)), next.ref, bound.ref);
    }
    if (t->registers[i.a].tag != TAG_COUNTER) set_register(t, i.a, next);
    set_register(t, i.a + 3, next);
    sj_block body = block_for(t, t->pc + 1 - i.bx);
    branch(t, goes_on, body, block_for(t, t->pc + 1));
}
