/* Lua 5.4's bytecode, as lua_dump writes it. Lua installs no header for it. */
#ifndef BYTECODE_H
#define BYTECODE_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if LUA_VERSION_NUM != 504 || LUA_MAXINTEGER != INT64_MAX || LUA_FLOAT_TYPE != LUA_FLOAT_DOUBLE
#error "this module needs Lua 5.4 with 64-bit numbers"
#endif

typedef enum {
    OP_MOVE, OP_LOADI, OP_LOADF, OP_LOADK, OP_LOADKX, OP_LOADFALSE, OP_LFALSESKIP, OP_LOADTRUE, OP_LOADNIL,
    OP_GETUPVAL, OP_SETUPVAL, OP_GETTABUP, OP_GETTABLE, OP_GETI, OP_GETFIELD,
    OP_SETTABUP, OP_SETTABLE, OP_SETI, OP_SETFIELD, OP_NEWTABLE, OP_SELF,
    OP_ADDI, OP_ADDK, OP_SUBK, OP_MULK, OP_MODK, OP_POWK, OP_DIVK, OP_IDIVK, OP_BANDK, OP_BORK, OP_BXORK,
    OP_SHRI, OP_SHLI,
    OP_ADD, OP_SUB, OP_MUL, OP_MOD, OP_POW, OP_DIV, OP_IDIV, OP_BAND, OP_BOR, OP_BXOR, OP_SHL, OP_SHR,
    OP_MMBIN, OP_MMBINI, OP_MMBINK, OP_UNM, OP_BNOT, OP_NOT, OP_LEN, OP_CONCAT, OP_CLOSE, OP_TBC, OP_JMP,
    OP_EQ, OP_LT, OP_LE, OP_EQK, OP_EQI, OP_LTI, OP_LEI, OP_GTI, OP_GEI, OP_TEST, OP_TESTSET,
    OP_CALL, OP_TAILCALL, OP_RETURN, OP_RETURN0, OP_RETURN1, OP_FORLOOP, OP_FORPREP,
    OP_TFORPREP, OP_TFORCALL, OP_TFORLOOP, OP_SETLIST, OP_CLOSURE, OP_VARARG, OP_VARARGPREP, OP_EXTRAARG
} Opcode;

/* Every reading of an instruction's bits. The opcode says which of them mean something. */
typedef struct {
    Opcode op;
    int a, b, c, bx, signed_b, signed_c, signed_bx, jump;
    bool k;
} Instruction;

typedef struct {
    const uint8_t *start, *end;
} Bytes;

typedef struct {
    enum { CONSTANT_NIL = 0, CONSTANT_FALSE = 1, CONSTANT_TRUE = 17, CONSTANT_INTEGER = 3, CONSTANT_FLOAT = 19,
           CONSTANT_SHORT_STRING = 4, CONSTANT_LONG_STRING = 20 } kind;
    union {
        int64_t integer;
        double number;
        Bytes string;
    };
} Constant;

enum { MAX_REGISTERS = 256 };

/* A function's prototype. Its Bytes point into the dump, which must outlive it. */
typedef struct {
    int parameter_count, register_count, code_size, constant_count, first_line;
    bool is_vararg;
    Constant *constants;
    int *lines; /* of each instruction; null if the function was stripped */
    Bytes preamble, code, tables, locals, upvalue_names;
} Proto;

/* Pushes two userdata, which hold the constants and the lines, and must outlive the Proto too. */
void read_proto(lua_State *L, Proto *proto, const char *dump);

Instruction instruction_at(const Proto *proto, int pc);
/* 0 if it is not known. */
int line_at(const Proto *proto, int pc);

/* Pushes a copy of the function that takes all its registers as parameters, and starts at `pc`. Until it next notes
 * where it is, Lua takes it to be on `noted_line`. */
void push_resumption(lua_State *L, const Proto *proto, int pc, int noted_line);

#endif
