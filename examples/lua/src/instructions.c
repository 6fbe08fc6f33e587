/* One instruction at a time. Whatever is not understood, type errors included, is left to the interpreter. */
#include "translator.h"

/* A string comes out as TAG_UNKNOWN. */
static Value get_constant(Translator *t, int k) {
    Constant constant = t->proto->constants[k];
    switch (constant.kind) {
    case CONSTANT_NIL: return nil_value();
    case CONSTANT_FALSE: case CONSTANT_TRUE: return boolean_constant(t, constant.kind == CONSTANT_TRUE);
    case CONSTANT_INTEGER: return integer_constant(t, constant.integer);
    case CONSTANT_FLOAT: return float_constant(t, constant.number);
    default: return (Value){.tag = TAG_UNKNOWN};
    }
}

static void load_constant(Translator *t, int r, int k) {
    Value constant = get_constant(t, k);
    if (constant.tag == TAG_UNKNOWN) leave(t, "a string");
    else set_register(t, r, constant);
}

static Value get_input(Translator *t, int parent, int key) {
    int input = find_input(t->inputs, (Source){parent, key});
    if (input >= 0) return input_value(t, input);
    t->failure = "it has more than 63 arguments, upvalues, globals and fields";
    return nil_value();
}

static void load_field(Translator *t, int r, Value table, int key) {
    Value field = table.tag == TAG_TABLE ? get_input(t, table.detail, key) : (Value){.tag = TAG_UNKNOWN};
    if (field.tag == TAG_NIL) note_line(t, line_at(t->proto, t->pc));
    if (field.tag == TAG_UNKNOWN) leave(t, "a field that is not plainly in a table");
    else set_register(t, r, field);
}

static sj_type element_type(Value buffer) { return elements[buffer.tag - TAG_BUFFER].type; }

static bool holds_floats(Value buffer) { return element_type(buffer) == SJ_F32 || element_type(buffer) == SJ_F64; }

/* Segments count from 0. The bounds check is segjit's. */
static sj_ref element_index(Translator *t, Value key) {
    need_state(t);
    return binary(t, SJ_OP_SUB, to_integer(t, key).ref, i64(t, 1));
}

static void load_element(Translator *t, int r, Value buffer, Value key) {
    if (!is_buffer(buffer.tag) || !is_number(key.tag)) {
        leave(t, "indexing other than of a buffer by a number");
        return;
    }
    sj_type type = element_type(buffer);
    sj_ref element = sj_build_load(t->b, type, buffer.ref, element_index(t, key));
    Tag tag = holds_floats(buffer) ? TAG_FLOAT : TAG_INTEGER;
    bool is_small = tag == TAG_INTEGER && type != SJ_I64;
    set_register(t, r, (Value){.tag = tag, .ref = cast(t, element, machine_type(tag)), .is_small = is_small});
}

static void store_element(Translator *t, Instruction i, Value key) {
    Value buffer = get_register(t, i.a), value = i.k ? get_constant(t, i.c) : get_register(t, i.c);
    if (!is_buffer(buffer.tag) || !is_number(key.tag) || !is_number(value.tag)) {
        leave(t, "a store other than of a number to a buffer");
        return;
    }
    sj_ref index = element_index(t, key);
    sj_type type = element_type(buffer);
    sj_ref element = holds_floats(buffer) ? cast(t, to_float(t, value), type) : to_element(t, value, type);
    sj_build_store(t->b, buffer.ref, index, element);
    t->has_state = false;
}

static void load_length(Translator *t, int r, Value x) {
    if (is_buffer(x.tag)) set_register(t, r, integer_value(sj_build_element_count(t->b, element_type(x), x.ref)));
    else leave(t, "the length of what is not a buffer");
}

static const char not_a_number[] = "an operator on what is not a number";

static void calculate(Translator *t, int r, Opcode op, Value x, Value y) {
    if (is_number(x.tag) && is_number(y.tag)) set_register(t, r, arithmetic(t, op, x, y));
    else leave(t, not_a_number);
}

static void negate(Translator *t, int r, Value x) {
    if (is_number(x.tag)) set_register(t, r, (Value){.tag = x.tag, .ref = unary(t, SJ_OP_NEG, x.ref)});
    else leave(t, not_a_number);
}

static sj_ref truth(Translator *t, Value x) {
    return x.tag == TAG_BOOLEAN ? x.ref : boolean_constant(t, x.tag != TAG_NIL).ref;
}

/* A test is followed by a jump, which is taken if the outcome equals k. */
static int test_target(const Translator *t, Instruction i, bool outcome) {
    return t->pc + 2 + (outcome == i.k ? instruction_at(t->proto, t->pc + 1).jump : 0);
}

static void test(Translator *t, Instruction i, sj_ref condition) {
    sj_block then = block_for(t, test_target(t, i, true));
    branch(t, condition, then, block_for(t, test_target(t, i, false)));
}

static void test_order(Translator *t, Instruction i, sj_op op, Value x, Value y) {
    if (is_number(x.tag) && is_number(y.tag)) test(t, i, compare(t, op, x, y));
    else leave(t, not_a_number);
}

static void test_equality(Translator *t, Instruction i, Value x, Value y) {
    if (is_number(x.tag) && is_number(y.tag)) test(t, i, compare(t, SJ_OP_EQ, x, y));
    else if (x.tag == TAG_BOOLEAN && y.tag == TAG_BOOLEAN) test(t, i, binary(t, SJ_OP_EQ, x.ref, y.ref));
    else if (is_object(x.tag) && (is_object(y.tag) || y.tag == TAG_UNKNOWN)) leave(t, "a comparison of objects");
    else jump(t, test_target(t, i, x.tag == y.tag));
}

static void test_truth(Translator *t, Instruction i, Value x) {
    if (x.tag == TAG_BOOLEAN) test(t, i, x.ref);
    else jump(t, test_target(t, i, x.tag != TAG_NIL));
}

/* `and` and `or`: the value is copied only if the jump is taken. */
static void test_and_copy(Translator *t, Instruction i, Value x) {
    if (x.tag == TAG_BOOLEAN) {
        sj_block copy = sj_build_block(t->b);
        sj_build_branch(t->b, i.k ? x.ref : unary(t, SJ_OP_NOT, x.ref), copy, block_for(t, t->pc + 2));
        sj_build_switch_to(t->b, copy);
    } else if ((x.tag != TAG_NIL) != i.k) {
        jump(t, t->pc + 2);
        return;
    }
    set_register(t, i.a, x);
    jump(t, test_target(t, i, i.k));
}

static const char *untranslated(Opcode op) {
    switch (op) {
    case OP_SETUPVAL: return "an assignment to an upvalue";
    case OP_SETTABUP: case OP_SETFIELD: return "an assignment to a global or a field";
    case OP_NEWTABLE: return "a table constructor";
    case OP_SELF: return "a method call";
    case OP_CONCAT: return "a concatenation";
    case OP_TBC: return "a variable to be closed";
    case OP_TFORPREP: return "a generic `for`";
    case OP_CLOSURE: return "a nested function";
    default: return "a rare instruction";
    }
}

/* Those at which the interpreter prepares for a call or an error, given the operands that are translated. */
static bool notes_line(Opcode op) {
    return op == OP_GETTABLE || op == OP_GETI || op == OP_SETTABLE || op == OP_SETI || op == OP_LEN || op == OP_EQ ||
           op == OP_CALL || op == OP_FORPREP || op == OP_CLOSE;
}

void translate_instruction(Translator *t, Instruction i) {
    if (notes_line(i.op)) note_line(t, line_at(t->proto, t->pc));
#define A get_register(t, i.a)
#define B get_register(t, i.b)
#define C get_register(t, i.c)
    switch (i.op) {
    case OP_MOVE: set_register(t, i.a, B); break;
    case OP_LOADI: set_register(t, i.a, integer_constant(t, i.signed_bx)); break;
    case OP_LOADF: set_register(t, i.a, float_constant(t, i.signed_bx)); break;
    case OP_LOADK: load_constant(t, i.a, i.bx); break;
    case OP_LOADFALSE: case OP_LOADTRUE: set_register(t, i.a, boolean_constant(t, i.op == OP_LOADTRUE)); break;
    case OP_LFALSESKIP:
        set_register(t, i.a, boolean_constant(t, false));
        jump(t, t->pc + 2);
        break;
    case OP_LOADNIL:
        for (int r = i.a; r <= i.a + i.b; r++) set_register(t, r, nil_value());
        break;

    case OP_GETUPVAL: set_register(t, i.a, get_input(t, UPVALUE, i.b)); break;
    case OP_GETTABUP: load_field(t, i.a, get_input(t, UPVALUE, i.b), i.c); break;
    case OP_GETFIELD: load_field(t, i.a, B, i.c); break;
    case OP_GETTABLE: load_element(t, i.a, B, C); break;
    case OP_GETI: load_element(t, i.a, B, integer_constant(t, i.c)); break;
    case OP_SETTABLE: store_element(t, i, B); break;
    case OP_SETI: store_element(t, i, integer_constant(t, i.b)); break;
    case OP_LEN: load_length(t, i.a, B); break;

    case OP_ADD: case OP_SUB: case OP_MUL: case OP_MOD: case OP_POW: case OP_DIV: case OP_IDIV:
    case OP_BAND: case OP_BOR: case OP_BXOR: case OP_SHL: case OP_SHR:
        calculate(t, i.a, i.op, B, C);
        break;
    case OP_ADDK: case OP_SUBK: case OP_MULK: case OP_MODK: case OP_POWK: case OP_DIVK: case OP_IDIVK:
    case OP_BANDK: case OP_BORK: case OP_BXORK:
        calculate(t, i.a, i.op - OP_ADDK + OP_ADD, B, get_constant(t, i.c));
        break;
    case OP_ADDI: calculate(t, i.a, OP_ADD, B, integer_constant(t, i.signed_c)); break;
    case OP_SHRI: calculate(t, i.a, OP_SHR, B, integer_constant(t, i.signed_c)); break;
    case OP_SHLI: calculate(t, i.a, OP_SHL, integer_constant(t, i.signed_c), B); break;
    case OP_BNOT: calculate(t, i.a, OP_BXOR, B, integer_constant(t, -1)); break;
    case OP_UNM: negate(t, i.a, B); break;
    case OP_NOT: set_register(t, i.a, boolean_value(unary(t, SJ_OP_NOT, truth(t, B)))); break;
    /* Numbers have skipped the metamethod, and compiled code has opened nothing that must be closed. */
    case OP_MMBIN: case OP_MMBINI: case OP_MMBINK: case OP_CLOSE: break;

    case OP_JMP: jump(t, t->pc + 1 + i.jump); break;
    case OP_EQ: test_equality(t, i, A, B); break;
    case OP_EQK: test_equality(t, i, A, get_constant(t, i.b)); break;
    case OP_EQI: test_equality(t, i, A, integer_constant(t, i.signed_b)); break;
    case OP_LT: test_order(t, i, SJ_OP_LT, A, B); break;
    case OP_LE: test_order(t, i, SJ_OP_LE, A, B); break;
    case OP_LTI: test_order(t, i, SJ_OP_LT, A, integer_constant(t, i.signed_b)); break;
    case OP_LEI: test_order(t, i, SJ_OP_LE, A, integer_constant(t, i.signed_b)); break;
    case OP_GTI: test_order(t, i, SJ_OP_LT, integer_constant(t, i.signed_b), A); break;
    case OP_GEI: test_order(t, i, SJ_OP_LE, integer_constant(t, i.signed_b), A); break;
    case OP_TEST: test_truth(t, i, A); break;
    case OP_TESTSET: test_and_copy(t, i, B); break;

    case OP_FORPREP: translate_for_prepare(t, i); break;
    case OP_FORLOOP: translate_for_loop(t, i); break;
    case OP_CALL: case OP_TAILCALL: translate_call(t, i); break;
    case OP_RETURN: case OP_RETURN0: case OP_RETURN1: return_registers(t, i.a, list_end(t->proto, t->pc)); break;
    default: leave(t, untranslated(i.op)); break;
    }
#undef A
#undef B
#undef C
}
