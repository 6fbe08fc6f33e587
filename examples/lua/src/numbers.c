/* Lua's arithmetic in terms of the machine's. Where Lua has an error, the code traps and the interpreter raises it. */
#include <math.h>

#include "translator.h"

Value integer_constant(Translator *t, int64_t integer) {
    const int64_t exact = INT64_C(1) << 53;
    return (Value){.tag = TAG_INTEGER, .ref = i64(t, integer), .is_constant = true, .integer = integer,
                   .is_small = integer > -exact && integer < exact};
}

Value float_constant(Translator *t, double number) {
    return (Value){.tag = TAG_FLOAT, .ref = f64(t, number), .is_constant = true, .number = number};
}

Value boolean_constant(Translator *t, bool truth) { return boolean_value(sj_build_int(t->b, SJ_BOOL, truth)); }

sj_ref to_float(Translator *t, Value x) { return x.tag == TAG_FLOAT ? x.ref : cast(t, x.ref, SJ_F64); }

/* Of the integers, only -2^63 fails this test, and the interpreter then converts it. */
Value whole_to_integer(Translator *t, sj_ref whole) {
    guard(t, binary(t, SJ_OP_LT, unary(t, SJ_OP_ABS, whole), f64(t, 0x1p63)));
    return (Value){.tag = TAG_INTEGER, .ref = cast(t, whole, SJ_I64), .whole = whole};
}

Value to_integer(Translator *t, Value x) {
    if (x.tag == TAG_INTEGER) return x;
    guard(t, binary(t, SJ_OP_EQ, unary(t, SJ_OP_FLOOR, x.ref), x.ref));
    return whole_to_integer(t, x.ref);
}

/* AVX2 converts floats only to 32-bit integers. A float too large for that would wrap in such a buffer, which is rare
 * enough to leave to the interpreter. */
sj_ref to_element(Translator *t, Value x, sj_type type) {
    x = to_integer(t, x);
    if (!x.whole || type == SJ_I64 || type == SJ_U32) return cast(t, x.ref, type);
    guard(t, binary(t, SJ_OP_LT, unary(t, SJ_OP_ABS, x.whole), f64(t, 0x1p31)));
    return cast(t, cast(t, x.whole, SJ_I32), type);
}

/* k if the integer is the constant 2^k, else -1. */
static int exact_log2(Value x) {
    bool is_power = x.is_constant && x.integer > 0 && (x.integer & (x.integer - 1)) == 0;
    return is_power ? __builtin_ctzll((uint64_t)x.integer) : -1;
}

/* Whether truncating has rounded a quotient up: its remainder is not 0, and differs in sign from the divisor. */
static sj_ref was_rounded_up(Translator *t, sj_ref remainder, Value divisor) {
    if (divisor.is_constant) return binary(t, divisor.integer > 0 ? SJ_OP_LT : SJ_OP_GT, remainder, i64(t, 0));
    sj_ref signs_differ = binary(t, SJ_OP_LT, binary(t, SJ_OP_XOR, remainder, divisor.ref), i64(t, 0));
    return binary(t, SJ_OP_AND, binary(t, SJ_OP_NE, remainder, i64(t, 0)), signs_differ);
}

/* Floats divide faster than integers, and in vectors. x / y is at least 1 / |y| from a whole number that it is not, and
 * for |x| < 2^53 rounding moves it by less. A y that a float cannot hold exceeds |x|, so only its sign matters. */
static sj_ref divide_as_floats(Translator *t, Value x, Value y) {
    guard(t, binary(t, SJ_OP_NE, y.ref, i64(t, 0)));
    return cast(t, unary(t, SJ_OP_FLOOR, binary(t, SJ_OP_DIV, to_float(t, x), to_float(t, y))), SJ_I64);
}

static sj_ref floor_divide(Translator *t, Value x, Value y) {
    if (exact_log2(y) >= 0) return binary(t, SJ_OP_SHR, x.ref, i64(t, exact_log2(y)));
    need_state(t);
    if (x.is_small && !y.is_constant) return divide_as_floats(t, x, y);
    sj_ref quotient = binary(t, SJ_OP_DIV, x.ref, y.ref);
    sj_ref remainder = y.is_constant ? binary(t, SJ_OP_REM, x.ref, y.ref)
                                     : binary(t, SJ_OP_SUB, x.ref, binary(t, SJ_OP_MUL, quotient, y.ref));
    return binary(t, SJ_OP_SUB, quotient, cast(t, was_rounded_up(t, remainder, y), SJ_I64));
}

static sj_ref floor_modulo(Translator *t, Value x, Value y) {
    if (exact_log2(y) >= 0) return binary(t, SJ_OP_AND, x.ref, i64(t, y.integer - 1));
    need_state(t);
    if (x.is_small && !y.is_constant)
        return binary(t, SJ_OP_SUB, x.ref, binary(t, SJ_OP_MUL, divide_as_floats(t, x, y), y.ref));
    sj_ref remainder = binary(t, SJ_OP_REM, x.ref, y.ref);
    return choose(t, was_rounded_up(t, remainder, y), binary(t, SJ_OP_ADD, remainder, y.ref), remainder);
}

/* Take a = |x| and b = |y|. Below 2^53, floor(a / b) is the true quotient, or one more if the division rounded up to a
 * whole number. Either way a - quotient * b is a float, so the fused form and its correction are exact. Larger
 * quotients and an infinite b are left to the interpreter. The result has the sign of x, even if it is zero. */
sj_ref float_remainder(Translator *t, Value x, Value y) {
    sj_ref dividend = to_float(t, x), zero = f64(t, 0);
    sj_ref a = unary(t, SJ_OP_ABS, dividend), b = unary(t, SJ_OP_ABS, to_float(t, y));
    sj_ref quotient = unary(t, SJ_OP_FLOOR, binary(t, SJ_OP_DIV, a, b));
    guard(t, binary(t, SJ_OP_NE, b, f64(t, INFINITY)));
    guard(t, unary(t, SJ_OP_NOT, binary(t, SJ_OP_GE, quotient, f64(t, 0x1p53))));
    sj_ref left = sj_build_ternary(t->b, SJ_OP_FMA, unary(t, SJ_OP_NEG, quotient), b, a);
    left = choose(t, binary(t, SJ_OP_LT, left, zero), binary(t, SJ_OP_ADD, left, b), left);
    left = choose(t, binary(t, SJ_OP_LT, dividend, zero), unary(t, SJ_OP_NEG, left), left);
    return choose(t, binary(t, SJ_OP_EQ, left, zero), binary(t, SJ_OP_MUL, dividend, zero), left);
}

static sj_ref float_modulo(Translator *t, Value x, Value y) {
    sj_ref remainder = float_remainder(t, x, y), divisor = to_float(t, y), zero = f64(t, 0);
    sj_ref signs_differ = choose(t, binary(t, SJ_OP_LT, divisor, zero), binary(t, SJ_OP_GT, remainder, zero),
                                 binary(t, SJ_OP_LT, remainder, zero));
    return choose(t, signs_differ, binary(t, SJ_OP_ADD, remainder, divisor), remainder);
}

static sj_ref power(Translator *t, Value x, Value y) {
    sj_ref base = to_float(t, x);
    bool is_square = y.is_constant && (y.tag == TAG_FLOAT ? y.number == 2 : y.integer == 2);
    return is_square ? binary(t, SJ_OP_MUL, base, base) : call_c(t, "pow", base, to_float(t, y));
}

/* A logical shift of a u64, which gives 0 unless 0 <= count < 64. */
static sj_ref shift_one_way(Translator *t, sj_op op, sj_ref bits, sj_ref count) {
    return choose(t, binary(t, SJ_OP_LT, cast(t, count, SJ_U64), u64(t, 64)), binary(t, op, bits, count), u64(t, 0));
}

/* A negative count shifts the other way. segjit folds all but one shift away if the count is constant. */
static sj_ref shift(Translator *t, bool is_left, sj_ref x, sj_ref count) {
    sj_ref bits = cast(t, x, SJ_U64);
    sj_ref forward = shift_one_way(t, is_left ? SJ_OP_SHL : SJ_OP_SHR, bits, count);
    sj_ref backward = shift_one_way(t, is_left ? SJ_OP_SHR : SJ_OP_SHL, bits, unary(t, SJ_OP_NEG, count));
    return cast(t, choose(t, binary(t, SJ_OP_LT, count, i64(t, 0)), backward, forward), SJ_I64);
}

static const sj_op machine_ops[] = {
    [OP_ADD] = SJ_OP_ADD,  [OP_SUB] = SJ_OP_SUB, [OP_MUL] = SJ_OP_MUL,  [OP_DIV] = SJ_OP_DIV,
    [OP_BAND] = SJ_OP_AND, [OP_BOR] = SJ_OP_OR,  [OP_BXOR] = SJ_OP_XOR,
};

static sj_ref integer_arithmetic(Translator *t, Opcode op, Value x, Value y) {
    switch (op) {
    case OP_MOD: return floor_modulo(t, x, y);
    case OP_IDIV: return floor_divide(t, x, y);
    case OP_SHL: case OP_SHR: return shift(t, op == OP_SHL, x.ref, y.ref);
    default: return binary(t, machine_ops[op], x.ref, y.ref);
    }
}

static sj_ref float_arithmetic(Translator *t, Opcode op, Value x, Value y) {
    switch (op) {
    case OP_MOD: return float_modulo(t, x, y);
    case OP_IDIV: return unary(t, SJ_OP_FLOOR, float_arithmetic(t, OP_DIV, x, y));
    case OP_POW: return power(t, x, y);
    default: return binary(t, machine_ops[op], to_float(t, x), to_float(t, y));
    }
}

Value arithmetic(Translator *t, Opcode op, Value x, Value y) {
    if (op >= OP_BAND) {
        x = to_integer(t, x);
        y = to_integer(t, y);
    }
    bool is_integral = x.tag == TAG_INTEGER && y.tag == TAG_INTEGER && op != OP_DIV && op != OP_POW;
    return is_integral ? integer_value(integer_arithmetic(t, op, x, y)) : float_value(float_arithmetic(t, op, x, y));
}

/* Lua compares an integer with a float exactly. Rounding keeps order, so the floats decide unless they are equal. The
 * float is then whole, and either converts exactly or is 2^63, which is above every integer. */
sj_ref compare(Translator *t, sj_op op, Value x, Value y) {
    if (x.tag == y.tag) return binary(t, op, x.ref, y.ref);
    sj_ref left = to_float(t, x), right = to_float(t, y), as_floats = binary(t, op, left, right);
    if (x.is_small || y.is_small) return as_floats;
    sj_ref as_integers = binary(t, op, cast(t, x.ref, SJ_I64), cast(t, y.ref, SJ_I64));
    sj_ref is_beyond = binary(t, SJ_OP_EQ, x.tag == TAG_FLOAT ? left : right, f64(t, 0x1p63));
    sj_ref if_beyond = boolean_constant(t, op != SJ_OP_EQ && y.tag == TAG_FLOAT).ref;
    return choose(t, binary(t, SJ_OP_EQ, left, right), choose(t, is_beyond, if_beyond, as_integers), as_floats);
}
