/* The translation from bytecode to the builder. No builder call is checked: its first error sticks until sj_compile. */
#ifndef TRANSLATOR_H
#define TRANSLATOR_H

#include "specialization.h"

typedef struct {
    Tag tag;
    int16_t detail; /* as in Type */
    sj_ref ref;
    sj_ref whole; /* the float that this integer was made from in this block, or 0 */
    bool is_constant;
    bool is_small; /* an integer known to be below 2^53 in magnitude, so that a float holds it */
    union {
        int64_t integer;
        double number;
    };
} Value;

/* A block, as translated for one list of register types. */
typedef struct Version {
    int pc;
    const struct Version *loop; /* the header of the loop around it, or null */
    struct Version *next, *next_at_pc;
    sj_block block, entrance; /* they differ if a dispatcher stands before the block */
    Type types[];
} Version;

typedef struct {
    sj_builder *b;
    const Proto *proto;
    const Point *points;
    Inputs *inputs;
    Specialization *out;
    sj_ref results, input_refs[MAX_INPUTS];
    sj_variable variables[MAX_REGISTERS][TAG_FLOAT + 1], noted_line;

    Version *first_version, *last_version, **versions_at;
    int version_count;
    bool dispatches;     /* loops are entered through dispatchers */
    const char *failure; /* why the whole translation is void */
    bool is_worthwhile;  /* it has reached a return, or the end of a loop */

    /* Where the translation stands. */
    int pc;
    const Version *loop;
    Value registers[MAX_REGISTERS];
    bool has_state; /* one has run in this block, and no store since */
    bool has_ended;
} Translator;

/* frame.c: registers, blocks and exits */
Value input_value(Translator *t, int input);
Value get_register(Translator *t, int r);
void set_register(Translator *t, int r, Value value);
/* The block for going to `pc` with the registers as they are now. */
sj_block block_for(Translator *t, int pc);
void build_dispatchers(Translator *t);
void begin_block(Translator *t, const Version *version);
void jump(Translator *t, int pc);
void branch(Translator *t, sj_ref condition, sj_block then, sj_block otherwise);
/* Must precede whatever may trap, and come before the instruction changes a register. */
void need_state(Translator *t);
/* Marks an instruction at which the interpreter notes its line. */
void note_line(Translator *t, int line);
void guard(Translator *t, sj_ref condition);
/* Ends the block by leaving this instruction to the interpreter. */
void leave(Translator *t, const char *reason);
void return_registers(Translator *t, int first, int end);

/* numbers.c: Lua's arithmetic, on values that are numbers */
Value integer_constant(Translator *t, int64_t integer);
Value float_constant(Translator *t, double number);
Value boolean_constant(Translator *t, bool truth);
sj_ref to_float(Translator *t, Value x);
/* Leaves unless the number is exactly an integer. */
Value to_integer(Translator *t, Value x);
/* Leaves unless this float, which has no fraction, is in the range of the integers. */
Value whole_to_integer(Translator *t, sj_ref whole);
/* A number as an element of an integer buffer. */
sj_ref to_element(Translator *t, Value x, sj_type type);
/* C's fmod. */
sj_ref float_remainder(Translator *t, Value x, Value y);
/* `op` is from OP_ADD to OP_SHR. */
Value arithmetic(Translator *t, Opcode op, Value x, Value y);
/* `op` is SJ_OP_EQ, SJ_OP_LT or SJ_OP_LE. */
sj_ref compare(Translator *t, sj_op op, Value x, Value y);

/* mathlib.c */
/* Calls a function that open_math has bound. For one of a single argument, `y` is 0. */
sj_ref call_c(Translator *t, const char *name, sj_ref x, sj_ref y);
void translate_call(Translator *t, Instruction i);

/* loops.c */
void translate_for_prepare(Translator *t, Instruction i);
void translate_for_loop(Translator *t, Instruction i);

/* instructions.c */
void translate_instruction(Translator *t, Instruction i);

static inline Value nil_value(void) { return (Value){.tag = TAG_NIL}; }
static inline Value boolean_value(sj_ref ref) { return (Value){.tag = TAG_BOOLEAN, .ref = ref}; }
static inline Value integer_value(sj_ref ref) { return (Value){.tag = TAG_INTEGER, .ref = ref}; }
static inline Value float_value(sj_ref ref) { return (Value){.tag = TAG_FLOAT, .ref = ref}; }

static inline sj_type machine_type(Tag tag) {
    return is_buffer(tag) ? SJ_SEG : tag == TAG_BOOLEAN ? SJ_BOOL : tag == TAG_FLOAT ? SJ_F64 : SJ_I64;
}

static inline sj_ref i64(Translator *t, int64_t x) { return sj_build_int(t->b, SJ_I64, x); }
static inline sj_ref u64(Translator *t, int64_t x) { return sj_build_int(t->b, SJ_U64, x); }
static inline sj_ref f64(Translator *t, double x) { return sj_build_float(t->b, SJ_F64, &x); }
static inline sj_ref cast(Translator *t, sj_ref x, sj_type type) { return sj_build_cast(t->b, x, type); }
static inline sj_ref unary(Translator *t, sj_op op, sj_ref x) { return sj_build_unary(t->b, op, x); }
static inline sj_ref binary(Translator *t, sj_op op, sj_ref x, sj_ref y) { return sj_build_binary(t->b, op, x, y); }
static inline sj_ref choose(Translator *t, sj_ref condition, sj_ref then, sj_ref otherwise) {
    return sj_build_ternary(t->b, SJ_OP_SELECT, condition, then, otherwise);
}

#endif
