/* Calls of Lua's math functions. Those that are no machine operation call the C library, as Lua does. */
#include <math.h>
#include <string.h>

#include "translator.h"

#include <lualib.h>

typedef struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} CFunction;

static double lua_power(double x, double y) { return y == 2 ? x * x : pow(x, y); }

static double log_in_base(double x, double base) {
    return base == 2 ? log2(x) : base == 10 ? log10(x) : log(x) / log(base);
}

static const CFunction c_functions[] = {
    {"sin", sin, NULL}, {"cos", cos, NULL}, {"tan", tan, NULL},    {"asin", asin, NULL}, {"acos", acos, NULL},
    {"exp", exp, NULL}, {"log", log, NULL}, {"atan", NULL, atan2}, {"pow", NULL, lua_power},
    {"log_in_base", NULL, log_in_base},
};

static sj_status run_c_function(sj_context *caller, void *user, const sj_value *args, sj_value *result) {
    (void)caller;
    const CFunction *function = user;
    result->f64 = function->of_one ? function->of_one(args[0].f64) : function->of_two(args[0].f64, args[1].f64);
    return SJ_OK;
}

sj_ref call_c(Translator *t, const char *name, sj_ref x, sj_ref y) {
    size_t count = y ? 2 : 1;
    /* It cannot fail, but segjit would keep the values of earlier states alive for it. */
    need_state(t);
    sj_callee callee = sj_build_extern_function(t->b, name, (sj_type[]){SJ_F64, SJ_F64}, count, SJ_F64, SJ_PURE);
    return sj_build_call(t->b, callee, (sj_ref[]){x, y}, count);
}

/* A call whose arguments are all numbers. */
typedef struct {
    const char *name;
    Instruction instruction;
    int count;
    Value x, y; /* the first two arguments */
} Call;

static void set_result(Translator *t, Instruction call, Value result) {
    set_register(t, call.a, result);
    for (int k = 1; k < call.c - 1; k++) set_register(t, call.a + k, nil_value());
}

static Value build_c(Translator *t, const Call *call) {
    return float_value(call_c(t, call->name, to_float(t, call->x), 0));
}

static Value build_atan(Translator *t, const Call *call) {
    return float_value(call_c(t, "atan", to_float(t, call->x), call->count > 1 ? to_float(t, call->y) : f64(t, 1)));
}

static Value build_log(Translator *t, const Call *call) {
    if (call->count == 1) return build_c(t, call);
    return float_value(call_c(t, "log_in_base", to_float(t, call->x), to_float(t, call->y)));
}

static Value build_sqrt(Translator *t, const Call *call) {
    return float_value(unary(t, SJ_OP_SQRT, to_float(t, call->x)));
}

static Value build_abs(Translator *t, const Call *call) {
    return (Value){.tag = call->x.tag, .ref = unary(t, SJ_OP_ABS, call->x.ref)};
}

/* A result beyond the integers stays a float in Lua. That is left to the interpreter. */
static Value round_to_integer(Translator *t, sj_op op, Value x) {
    return x.tag == TAG_INTEGER ? x : whole_to_integer(t, unary(t, op, x.ref));
}

static Value build_floor(Translator *t, const Call *call) { return round_to_integer(t, SJ_OP_FLOOR, call->x); }
static Value build_ceil(Translator *t, const Call *call) { return round_to_integer(t, SJ_OP_CEIL, call->x); }

static Value build_fmod(Translator *t, const Call *call) {
    if (call->x.tag == TAG_FLOAT || call->y.tag == TAG_FLOAT) return float_value(float_remainder(t, call->x, call->y));
    need_state(t);
    return integer_value(binary(t, SJ_OP_REM, call->x.ref, call->y.ref));
}

static Value build_ult(Translator *t, const Call *call) {
    sj_ref x = cast(t, to_integer(t, call->x).ref, SJ_U64), y = cast(t, to_integer(t, call->y).ref, SJ_U64);
    return boolean_value(binary(t, SJ_OP_LT, x, y));
}

/* The first of the greatest or least of `best` and the arguments from register `next` on. The winner keeps its type,
 * so between an integer and a float the code must branch, and the rest of the block is translated for each. */
static Value build_extreme(Translator *t, Instruction call, bool is_max, Value best, int next) {
    for (int end = list_end(t->proto, t->pc); next < end; next++) {
        Value other = get_register(t, next);
        sj_ref is_better = compare(t, SJ_OP_LT, is_max ? best : other, is_max ? other : best);
        if (other.tag == best.tag) {
            best = (Value){.tag = best.tag, .ref = choose(t, is_better, other.ref, best.ref)};
            continue;
        }
        sj_block replace = sj_build_block(t->b), keep = sj_build_block(t->b);
        sj_build_branch(t->b, is_better, replace, keep);
        sj_build_switch_to(t->b, replace);
        Value registers[MAX_REGISTERS];
        memcpy(registers, t->registers, sizeof registers);
        set_result(t, call, build_extreme(t, call, is_max, other, next + 1));
        sj_build_jump(t->b, block_for(t, t->pc + 1));
        memcpy(t->registers, registers, sizeof registers);
        sj_build_switch_to(t->b, keep);
    }
    return best;
}

static Value build_min(Translator *t, const Call *call) {
    return build_extreme(t, call->instruction, false, call->x, call->instruction.a + 2);
}

static Value build_max(Translator *t, const Call *call) {
    return build_extreme(t, call->instruction, true, call->x, call->instruction.a + 2);
}

/* build_extreme's branches double with each argument, at worst. */
enum { MAX_ARGUMENTS = 8 };

static const struct {
    const char *name;
    int least_arguments;
    Value (*build)(Translator *, const Call *);
} builtins[] = {
    {"floor", 1, build_floor}, {"abs", 1, build_abs},   {"min", 1, build_min},   {"max", 1, build_max},
    {"sqrt", 1, build_sqrt},   {"ceil", 1, build_ceil}, {"fmod", 2, build_fmod}, {"ult", 2, build_ult},
    {"sin", 1, build_c},       {"cos", 1, build_c},     {"tan", 1, build_c},     {"asin", 1, build_c},
    {"acos", 1, build_c},      {"atan", 1, build_atan}, {"exp", 1, build_c},     {"log", 1, build_log},
};
_Static_assert(sizeof builtins / sizeof *builtins == BUILTIN_COUNT, "BUILTIN_COUNT is out of date");

static bool are_numbers(const Translator *t, int first, int count) {
    for (int r = first; r < first + count; r++)
        if (!is_number(t->registers[r].tag)) return false;
    return true;
}

/* A tail call is followed by a return of all its results, so it needs no case of its own. */
void translate_call(Translator *t, Instruction i) {
    int builtin = t->registers[i.a].tag - TAG_BUILTIN, count = list_end(t->proto, t->pc) - i.a - 1;
    if (builtin < 0) {
        leave(t, "a call of a function that is not a known math function");
    } else if (count < builtins[builtin].least_arguments || count > MAX_ARGUMENTS || !are_numbers(t, i.a + 1, count)) {
        leave(t, "a math function with unusual arguments");
    } else {
        if (i.c == 0) need_state(t);
        Call call = {builtins[builtin].name, i, count, get_register(t, i.a + 1), nil_value()};
        if (count > 1) call.y = get_register(t, i.a + 2);
        set_result(t, i, builtins[builtin].build(t, &call));
    }
}

sj_status open_math(lua_State *L, Engine *engine) {
    lua_pushcfunction(L, luaopen_math);
    lua_call(L, 0, 1);
    for (int k = 0; k < BUILTIN_COUNT; k++) {
        lua_getfield(L, -1, builtins[k].name);
        engine->builtins[k] = lua_tocfunction(L, -1);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);

    sj_status status = SJ_OK;
    for (size_t k = 0; k < sizeof c_functions / sizeof *c_functions && status == SJ_OK; k++)
        status = sj_bind_function(engine->context, c_functions[k].name, run_c_function, (void *)&c_functions[k]);
    return status;
}
