/* Reads a dumped function, and writes the copies that resume it. The dump is lua_dump's own, so it is trusted. */
#include "bytecode.h"

#include <lauxlib.h>
#include <string.h>

enum { HEADER_SIZE = 32, UPVALUE_SIZE = 3, ABSOLUTE_LINE = -128, JUMP_BIAS = (1 << 24) - 1, ADDED_INSTRUCTIONS = 3 };

static Bytes read_bytes(const uint8_t **at, size_t count) {
    *at += count;
    return (Bytes){*at - count, *at};
}

/* Seven bits a byte, highest first. The last byte has its top bit set. */
static size_t read_size(const uint8_t **at) {
    size_t size = 0;
    do size = size << 7 | (**at & 0x7f);
    while (*(*at)++ < 0x80);
    return size;
}

static Bytes read_string(const uint8_t **at) {
    size_t size = read_size(at);
    return read_bytes(at, size ? size - 1 : 0);
}

static Constant read_constant(const uint8_t **at) {
    Constant constant = {.kind = *(*at)++};
    if (constant.kind == CONSTANT_INTEGER || constant.kind == CONSTANT_FLOAT)
        memcpy(&constant.integer, read_bytes(at, 8).start, 8);
    if (constant.kind == CONSTANT_SHORT_STRING || constant.kind == CONSTANT_LONG_STRING)
        constant.string = read_string(at);
    return constant;
}

/* Each instruction has its distance from the last one's line, or else an entry in a second list. */
static void read_lines(lua_State *L, const uint8_t **at, Proto *proto) {
    int line = proto->first_line;
    size_t count = read_size(at);
    const int8_t *distances = (const int8_t *)read_bytes(at, count).start;
    int *lines = lua_newuserdatauv(L, count * sizeof(int), 0);
    proto->lines = count ? lines : NULL;
    read_size(at);
    for (size_t pc = 0; pc < count; pc++) {
        if (distances[pc] == ABSOLUTE_LINE) {
            read_size(at);
            line = (int)read_size(at);
        } else {
            line += distances[pc];
        }
        lines[pc] = line;
    }
}

static void read_names(const uint8_t **at, Proto *proto) {
    proto->locals.start = *at;
    for (size_t left = read_size(at); left; left--) {
        read_string(at);
        read_size(at);
        read_size(at);
    }
    proto->locals.end = proto->upvalue_names.start = *at;
    for (size_t left = read_size(at); left; left--) read_string(at);
    proto->upvalue_names.end = *at;
}

static void read_function(lua_State *L, const uint8_t **at, Proto *proto) {
    luaL_checkstack(L, 2, NULL);
    read_string(at);
    proto->first_line = (int)read_size(at);
    read_size(at);
    proto->preamble.end = *at;
    proto->parameter_count = *(*at)++;
    proto->is_vararg = *(*at)++;
    proto->register_count = *(*at)++;
    proto->code_size = (int)read_size(at);
    proto->code = read_bytes(at, sizeof(uint32_t) * (size_t)proto->code_size);

    proto->tables.start = *at;
    proto->constant_count = (int)read_size(at);
    proto->constants = lua_newuserdatauv(L, (size_t)proto->constant_count * sizeof(Constant), 0);
    for (int k = 0; k < proto->constant_count; k++) proto->constants[k] = read_constant(at);
    read_bytes(at, UPVALUE_SIZE * read_size(at));
    for (size_t left = read_size(at); left; left--) {
        read_function(L, at, &(Proto){0});
        lua_pop(L, 2);
    }
    proto->tables.end = *at;

    read_lines(L, at, proto);
    read_names(at, proto);
}

void read_proto(lua_State *L, Proto *proto, const char *dump) {
    *proto = (Proto){.preamble.start = (const uint8_t *)dump};
    const uint8_t *at = proto->preamble.start + HEADER_SIZE;
    read_function(L, &at, proto);
}

Instruction instruction_at(const Proto *proto, int pc) {
    uint32_t word;
    memcpy(&word, proto->code.start + sizeof word * (size_t)pc, sizeof word);
    int b = word >> 16 & 0xff, c = (int)(word >> 24), bx = (int)(word >> 15);
    return (Instruction){.op = word & 0x7f, .a = word >> 7 & 0xff, .k = bx & 1, .b = b, .c = c, .bx = bx,
                         .signed_b = b - 127, .signed_c = c - 127, .signed_bx = bx - 0xffff,
                         .jump = (int)(word >> 7) - JUMP_BIAS};
}

int line_at(const Proto *proto, int pc) { return proto->lines ? proto->lines[pc] : 0; }

static void write_byte(luaL_Buffer *out, int byte) { luaL_addchar(out, (char)byte); }

static void write_bytes(luaL_Buffer *out, Bytes bytes) {
    luaL_addlstring(out, (const char *)bytes.start, (size_t)(bytes.end - bytes.start));
}

static void write_size(luaL_Buffer *out, size_t size) {
    int shift = 0;
    while (size >> shift > 0x7f) shift += 7;
    for (; shift; shift -= 7) write_byte(out, size >> shift & 0x7f);
    write_byte(out, (size & 0x7f) | 0x80);
}

static void write_instruction(luaL_Buffer *out, uint32_t word) {
    luaL_addlstring(out, (const char *)&word, sizeof word);
}

static void write_jump(luaL_Buffer *out, int from, int to) {
    write_instruction(out, OP_JMP | (uint32_t)(to - from - 1 + JUMP_BIAS) << 7);
}

/* The copy jumps to its end, and from there back to `pc`. A single jump would spoil error messages: Lua finds the
 * name in "bad argument #1 to 'floor'" by reading the code so far, and distrusts what a jump into that code skips. */
static void write_code(luaL_Buffer *out, const Proto *proto, int pc) {
    int end = proto->code_size + 1;
    write_size(out, (size_t)proto->code_size + ADDED_INSTRUCTIONS);
    write_jump(out, 0, end);
    write_bytes(out, proto->code);
    write_instruction(out, OP_CLOSE); /* with nothing open, it only makes Lua note the line */
    write_jump(out, end + 1, pc + 1);
}

/* Lua relies on how far apart the absolute lines are at most, which a shift would break. So all become absolute. */
static void write_lines(luaL_Buffer *out, const Proto *proto, int noted_line) {
    int count = proto->lines ? proto->code_size + ADDED_INSTRUCTIONS : 0;
    write_size(out, (size_t)count);
    for (int i = 0; i < count; i++) write_byte(out, ABSOLUTE_LINE);
    write_size(out, (size_t)count);
    for (int i = 0; i < count; i++) {
        write_size(out, (size_t)i);
        write_size(out, (size_t)(i >= 1 && i <= proto->code_size ? proto->lines[i - 1] : noted_line));
    }
}

static void write_locals(luaL_Buffer *out, const Proto *proto) {
    const uint8_t *at = proto->locals.start;
    size_t count = read_size(&at);
    write_size(out, count);
    while (count--) {
        const uint8_t *name = at;
        write_bytes(out, (Bytes){name, read_string(&at).end});
        write_size(out, read_size(&at) + 1);
        write_size(out, read_size(&at) + 1);
    }
}

void push_resumption(lua_State *L, const Proto *proto, int pc, int noted_line) {
    luaL_Buffer out;
    luaL_buffinit(L, &out);
    write_bytes(&out, proto->preamble);
    write_byte(&out, proto->register_count); /* as the number of parameters */
    write_byte(&out, proto->is_vararg);
    write_byte(&out, proto->register_count);
    write_code(&out, proto, pc);
    write_bytes(&out, proto->tables);
    write_lines(&out, proto, noted_line);
    write_locals(&out, proto);
    write_bytes(&out, proto->upvalue_names);
    luaL_pushresult(&out);

    size_t size;
    const char *chunk = lua_tolstring(L, -1, &size);
    if (luaL_loadbufferx(L, chunk, size, "=resumption", "b") != LUA_OK) lua_error(L);
    lua_remove(L, -2);
}
