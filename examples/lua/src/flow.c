/* Liveness covers the instructions that are never translated too: the interpreter runs them after a resumption. */
#include "flow.h"

#include <stdlib.h>
#include <string.h>

enum { READS_A = 1, READS_B = 2, READS_C = 4, READS_C_UNLESS_K = 8, WRITES_A = 16 };
enum { UNARY = WRITES_A | READS_B, BINARY = UNARY | READS_C, STORE = READS_A | READS_C_UNLESS_K };

/* Lists of registers are left to `reads` and `writes`. An OP_MMBIN reads only what the operator before it has read. */
static const uint8_t operands[OP_EXTRAARG + 1] = {
    [OP_MOVE] = UNARY, [OP_LOADI] = WRITES_A, [OP_LOADF] = WRITES_A, [OP_LOADK] = WRITES_A, [OP_LOADKX] = WRITES_A,
    [OP_LOADFALSE] = WRITES_A, [OP_LFALSESKIP] = WRITES_A, [OP_LOADTRUE] = WRITES_A,
    [OP_GETUPVAL] = WRITES_A, [OP_SETUPVAL] = READS_A,
    [OP_GETTABUP] = WRITES_A, [OP_GETTABLE] = BINARY, [OP_GETI] = UNARY, [OP_GETFIELD] = UNARY,
    [OP_SETTABUP] = READS_C_UNLESS_K, [OP_SETTABLE] = STORE | READS_B, [OP_SETI] = STORE, [OP_SETFIELD] = STORE,
    [OP_NEWTABLE] = WRITES_A, [OP_SELF] = UNARY | READS_C_UNLESS_K, [OP_CLOSURE] = WRITES_A, [OP_TBC] = READS_A,
    [OP_ADDI] = UNARY, [OP_ADDK] = UNARY, [OP_SUBK] = UNARY, [OP_MULK] = UNARY, [OP_MODK] = UNARY, [OP_POWK] = UNARY,
    [OP_DIVK] = UNARY, [OP_IDIVK] = UNARY, [OP_BANDK] = UNARY, [OP_BORK] = UNARY, [OP_BXORK] = UNARY,
    [OP_SHRI] = UNARY, [OP_SHLI] = UNARY, [OP_UNM] = UNARY, [OP_BNOT] = UNARY, [OP_NOT] = UNARY, [OP_LEN] = UNARY,
    [OP_ADD] = BINARY, [OP_SUB] = BINARY, [OP_MUL] = BINARY, [OP_MOD] = BINARY, [OP_POW] = BINARY, [OP_DIV] = BINARY,
    [OP_IDIV] = BINARY, [OP_BAND] = BINARY, [OP_BOR] = BINARY, [OP_BXOR] = BINARY, [OP_SHL] = BINARY, [OP_SHR] = BINARY,
    [OP_EQ] = READS_A | READS_B, [OP_LT] = READS_A | READS_B, [OP_LE] = READS_A | READS_B,
    [OP_EQK] = READS_A, [OP_EQI] = READS_A, [OP_LTI] = READS_A, [OP_LEI] = READS_A, [OP_GTI] = READS_A,
    [OP_GEI] = READS_A, [OP_TEST] = READS_A, [OP_TESTSET] = UNARY,
};

static Registers range(int first, int end) {
    Registers set = {0};
    for (int r = first; r < end && r < MAX_REGISTERS; r++) set.words[r / 64] |= UINT64_C(1) << r % 64;
    return set;
}

/* Adds those of `more` that are not in `except`. */
static void add_registers(Registers *set, Registers more, Registers except) {
    for (int w = 0; w < MAX_REGISTERS / 64; w++) set->words[w] |= more.words[w] & ~except.words[w];
}

bool takes_open_list(Instruction i) {
    return i.b == 0 && (i.op == OP_CALL || i.op == OP_TAILCALL || i.op == OP_RETURN || i.op == OP_SETLIST);
}

int list_end(const Proto *proto, int pc) {
    Instruction i = instruction_at(proto, pc);
    if (takes_open_list(i)) return instruction_at(proto, pc - 1).a + 1;
    switch (i.op) {
    case OP_RETURN0: return i.a;
    case OP_RETURN1: return i.a + 1;
    case OP_RETURN: return i.a + i.b - 1;
    case OP_SETLIST: return i.a + i.b + 1;
    default: return i.a + i.b;
    }
}

static Registers reads(const Proto *proto, int pc) {
    Instruction i = instruction_at(proto, pc);
    switch (i.op) {
    case OP_CALL: case OP_TAILCALL: case OP_RETURN: case OP_RETURN1: case OP_SETLIST: case OP_CONCAT:
        return range(i.a, list_end(proto, pc));
    case OP_FORPREP: return range(i.a, i.a + 3);
    case OP_FORLOOP: case OP_TFORPREP: case OP_TFORCALL: return range(i.a, i.a + 4);
    case OP_TFORLOOP: return range(i.a, i.a + 5);
    case OP_CLOSURE: return range(0, i.a); /* it may capture any local */
    default: break;
    }
    Registers set = {0}, none = {0};
    int uses = operands[i.op];
    if (uses & READS_A) add_registers(&set, range(i.a, i.a + 1), none);
    if (uses & READS_B) add_registers(&set, range(i.b, i.b + 1), none);
    if (uses & READS_C || (uses & READS_C_UNLESS_K && !i.k)) add_registers(&set, range(i.c, i.c + 1), none);
    return set;
}

static Registers writes(Instruction i) {
    switch (i.op) {
    case OP_LOADNIL: return range(i.a, i.a + i.b + 1);
    case OP_SELF: return range(i.a, i.a + 2);
    case OP_CALL: case OP_TAILCALL: return range(i.a, i.a + (i.c ? i.c - 1 : 1));
    case OP_FORPREP: return range(i.a + 3, i.a + 4);
    case OP_TFORCALL: return range(i.a + 4, i.a + 4 + i.c);
    default: return range(i.a, i.a + (operands[i.op] & WRITES_A ? 1 : 0));
    }
}

bool assigns_loop_variable(const Proto *proto, int pc) {
    Instruction prepare = instruction_at(proto, pc);
    for (int at = pc + 1; at <= pc + prepare.bx; at++) {
        Registers written = writes(instruction_at(proto, at));
        if (has_register(&written, prepare.a + 3)) return true;
    }
    return false;
}

bool may_divide_by_zero(const Proto *proto) {
    for (int pc = 0; pc < proto->code_size; pc++) {
        Instruction i = instruction_at(proto, pc);
        if (i.op == OP_MOD || i.op == OP_IDIV) return true;
        if ((i.op == OP_MODK || i.op == OP_IDIVK) && proto->constants[i.c].integer == 0) return true;
    }
    return false;
}

static bool falls_through(Opcode op) {
    return op != OP_JMP && op != OP_LFALSESKIP && op != OP_TFORPREP && (op < OP_RETURN || op > OP_RETURN1);
}

/* Where else it may go, or -1. */
static int jump_target(Instruction i, int pc) {
    switch (i.op) {
    case OP_JMP: return pc + 1 + i.jump;
    case OP_FORPREP: return pc + 2 + i.bx;
    case OP_TFORPREP: return pc + 1 + i.bx;
    case OP_FORLOOP: case OP_TFORLOOP: return pc + 1 - i.bx;
    case OP_LFALSESKIP: return pc + 2;
    default: return i.op >= OP_EQ && i.op <= OP_TESTSET ? pc + 2 : -1;
    }
}

static Registers live_before(const Proto *proto, const Point *points, int pc) {
    Instruction i = instruction_at(proto, pc);
    Registers live = reads(proto, pc), written = writes(i), none = {0};
    int target = jump_target(i, pc);
    if (falls_through(i.op)) add_registers(&live, points[pc + 1].live, written);
    if (target >= 0) add_registers(&live, points[target].live, i.op == OP_TESTSET ? none : written);
    return live;
}

static void find_blocks(const Proto *proto, Point *points) {
    for (int pc = 0; pc < proto->code_size; pc++) {
        Instruction i = instruction_at(proto, pc);
        int target = jump_target(i, pc);
        points[pc].loop_end = -1;
        /* Paths that parted over a type meet again here, so that the loop has one latch. */
        if (i.op == OP_FORLOOP) points[pc].starts_block = true;
        if (target >= 0) points[target].starts_block = true;
        if (target >= 0 && target <= pc) points[target].loop_end = pc;
    }
}

Point *analyze_flow(const Proto *proto) {
    Point *points = calloc((size_t)proto->code_size, sizeof(Point));
    if (!points) return NULL;
    find_blocks(proto, points);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int pc = proto->code_size - 1; pc >= 0; pc--) {
            Registers live = live_before(proto, points, pc);
            has_changed |= memcmp(&live, &points[pc].live, sizeof live) != 0;
            points[pc].live = live;
        }
    }
    return points;
}
