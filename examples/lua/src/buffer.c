#include "buffer.h"

#include <lauxlib.h>
#include <string.h>

/* segjit needs no alignment, but a vector that stays within a cache line is faster. */
enum { ALIGNMENT = 64 };

const Element elements[ELEMENT_COUNT] = {
    {"i8", SJ_I8, 1},   {"u8", SJ_U8, 1},   {"i16", SJ_I16, 2}, {"u16", SJ_U16, 2}, {"i32", SJ_I32, 4},
    {"u32", SJ_U32, 4}, {"i64", SJ_I64, 8}, {"f32", SJ_F32, 4}, {"f64", SJ_F64, 8},
};

Buffer *identify_buffer(lua_State *L, Engine *engine, int index) {
    if (!lua_getmetatable(L, index)) return NULL;
    Buffer *buffer = lua_topointer(L, -1) == engine->buffer_metatable ? lua_touserdata(L, index) : NULL;
    lua_pop(L, 1);
    if (buffer && buffer->segment) *recent_slot(engine, buffer) = buffer;
    return buffer;
}

/* Only the debug library can hand the metamethods anything else: the metatable is hidden. */
static Buffer *self(lua_State *L) {
    Buffer *buffer = to_buffer(L, engine_of(L), 1);
    luaL_argexpected(L, buffer, 1, "buffer");
    return buffer;
}

static lua_Number check_number(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TNUMBER)
        luaL_error(L, "buffer %s is a %s, not a number", what, luaL_typename(L, index));
    return lua_tonumber(L, index);
}

static lua_Integer check_integer(lua_State *L, int index, const char *what) {
    int is_integer;
    lua_Number number = check_number(L, index, what);
    lua_Integer integer = lua_tointegerx(L, index, &is_integer);
    if (!is_integer)
        luaL_error(L, number == number ? "buffer %s %f is not an integer" : "buffer %s is NaN", what, number);
    return integer;
}

static void *check_element(lua_State *L, const Buffer *buffer, lua_Integer index) {
    if (index < 1 || index > buffer->length) luaL_error(L, "buffer index %I is outside 1..%I", index, buffer->length);
    return buffer->data + (size_t)(index - 1) * elements[buffer->element].size;
}

static int get_element(lua_State *L) {
    const Buffer *buffer = self(L);
    const void *at = check_element(L, buffer, check_integer(L, 2, "index"));
    switch (elements[buffer->element].type) {
    case SJ_I8: lua_pushinteger(L, *(const int8_t *)at); break;
    case SJ_U8: lua_pushinteger(L, *(const uint8_t *)at); break;
    case SJ_I16: lua_pushinteger(L, *(const int16_t *)at); break;
    case SJ_U16: lua_pushinteger(L, *(const uint16_t *)at); break;
    case SJ_I32: lua_pushinteger(L, *(const int32_t *)at); break;
    case SJ_U32: lua_pushinteger(L, *(const uint32_t *)at); break;
    case SJ_I64: lua_pushinteger(L, *(const int64_t *)at); break;
    case SJ_F32: lua_pushnumber(L, *(const float *)at); break;
    default: lua_pushnumber(L, *(const double *)at); break;
    }
    return 1;
}

/* Stores the value on top of the stack. An integer keeps its low bytes, which come first wherever segjit runs. */
static void store(lua_State *L, const Buffer *buffer, lua_Integer index) {
    const Element *element = &elements[buffer->element];
    void *at = check_element(L, buffer, index);
    if (element->type == SJ_F32) *(float *)at = (float)check_number(L, -1, "element");
    else if (element->type == SJ_F64) *(double *)at = check_number(L, -1, "element");
    else memcpy(at, &(int64_t){check_integer(L, -1, "element")}, element->size);
}

static int set_element(lua_State *L) {
    store(L, self(L), check_integer(L, 2, "index"));
    return 0;
}

static int get_length(lua_State *L) {
    lua_pushinteger(L, self(L)->length);
    return 1;
}

/* A finalizer may still use the buffer afterwards. The handle is then refused, and the function runs in Lua. */
static int close_segment(lua_State *L) {
    Buffer *buffer = self(L);
    sj_segment_close(engine_of(L)->context, buffer->segment);
    buffer->segment = 0;
    *recent_slot(engine_of(L), buffer) = NULL;
    return 0;
}

static int check_element_type(lua_State *L, int index) {
    const char *name = luaL_checkstring(L, index);
    for (int element = 0; element < ELEMENT_COUNT; element++)
        if (strcmp(name, elements[element].name) == 0) return element;
    return luaL_argerror(L, index, "expected i8, u8, i16, u16, i32, u32, i64, f32 or f64");
}

/* segjit.buffer(type, length or list). The second upvalue is the metatable. */
static int new_buffer(lua_State *L) {
    int element = check_element_type(L, 1);
    bool has_list = lua_istable(L, 2);
    lua_Integer length = has_list ? luaL_len(L, 2) : luaL_checkinteger(L, 2);
    luaL_argcheck(L, length >= 0 && length <= PTRDIFF_MAX / 16, 2, "length out of range");
    size_t size = (size_t)length * elements[element].size;

    /* Lua never moves a userdata, so the elements can live in it, where the collector counts them. */
    Buffer *buffer = lua_newuserdatauv(L, sizeof *buffer + ALIGNMENT + size, 0);
    char *data = (char *)(buffer + 1);
    data += -(uintptr_t)data % ALIGNMENT;
    *buffer = (Buffer){.element = element, .length = length, .data = memset(data, 0, size)};
    sj_status status = sj_segment_register(engine_of(L)->context, data, size, 0, &buffer->segment);
    if (status != SJ_OK) return luaL_error(L, "cannot register a buffer: %s", sj_status_name(status));
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_setmetatable(L, -2);

    for (lua_Integer index = 1; has_list && index <= length; index++) {
        lua_geti(L, 2, index);
        store(L, buffer, index);
        lua_pop(L, 1);
    }
    return 1;
}

void open_buffers(lua_State *L, Engine *engine) {
    static const luaL_Reg metamethods[] = {
        {"__index", get_element}, {"__newindex", set_element}, {"__len", get_length}, {"__gc", close_segment}, {0},
    };
    lua_pushvalue(L, -2);
    lua_newtable(L);
    engine->buffer_metatable = lua_topointer(L, -1);
    lua_pushvalue(L, -2);
    luaL_setfuncs(L, metamethods, 1);
    lua_pushliteral(L, "buffer");
    lua_setfield(L, -2, "__name");
    lua_pushliteral(L, "buffer");
    lua_setfield(L, -2, "__metatable");
    lua_pushcclosure(L, new_buffer, 2);
    lua_setfield(L, -2, "buffer");
}
