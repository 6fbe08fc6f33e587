#include "inputs.h"

static Tag function_tag(const Engine *engine, lua_CFunction function) {
    for (int builtin = 0; builtin < BUILTIN_COUNT; builtin++)
        if (function == engine->builtins[builtin]) return (Tag)(TAG_BUILTIN + builtin);
    return TAG_OTHER;
}

static Tag classify(lua_State *L, Engine *engine, int index, sj_value *value) {
    const Buffer *buffer = to_buffer(L, engine, index);
    if (buffer) {
        value->segment = buffer->segment;
        return (Tag)(TAG_BUFFER + buffer->element);
    }
    if (lua_isinteger(L, index)) {
        value->i64 = lua_tointeger(L, index);
        return TAG_INTEGER;
    }
    switch (lua_type(L, index)) {
    case LUA_TNUMBER: value->f64 = lua_tonumber(L, index); return TAG_FLOAT;
    case LUA_TBOOLEAN: value->u64 = (uint64_t)lua_toboolean(L, index); return TAG_BOOLEAN;
    case LUA_TNIL: return TAG_NIL;
    case LUA_TTABLE: return TAG_TABLE;
    case LUA_TFUNCTION: return function_tag(engine, lua_tocfunction(L, index));
    default: return TAG_OTHER;
    }
}

/* Pushes a field, and tells whether that is what indexing would give. */
static bool push_field(const Inputs *inputs, Source source) {
    lua_State *L = inputs->L;
    if (inputs->tags[source.parent] != TAG_TABLE) {
        lua_pushnil(L);
        return false;
    }
    lua_rawgeti(L, lua_upvalueindex(UP_STRINGS), source.key + 1);
    if (lua_rawget(L, source.parent + 1) != LUA_TNIL || !lua_getmetatable(L, source.parent + 1)) return true;
    lua_pop(L, 1);
    return false;
}

void fetch_inputs(Inputs *inputs) {
    lua_State *L = inputs->L;
    int count = inputs->sources->count;
    sj_value *argument = &inputs->arguments[inputs->argument_count];
    for (int k = inputs->count; k < count; k++) {
        Source source = inputs->sources->sources[k];
        if (source.parent == UPVALUE) lua_getupvalue(L, lua_upvalueindex(UP_FUNCTION), source.key + 1);
        bool is_known = source.parent < 0 || push_field(inputs, source);
        Tag tag = is_known ? classify(L, inputs->engine, k + 1, argument) : TAG_UNKNOWN;
        inputs->tags[k] = tag;
        argument += is_passed(tag);
    }
    inputs->count = count;
    inputs->argument_count = (size_t)(argument - inputs->arguments);
}

int find_input(Inputs *inputs, Source source) {
    Sources *known = inputs->sources;
    for (int k = 0; k < known->count; k++)
        if (known->sources[k].parent == source.parent && known->sources[k].key == source.key) return k;
    if (known->count == MAX_INPUTS) return -1;
    known->sources[known->count++] = source;
    fetch_inputs(inputs);
    return known->count - 1;
}
