/* segjit.compile and segjit.explain. Their second upvalue is a weak table, from each stand-in to its Compiled. */
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

enum { MAX_INSTRUCTIONS = 10000 };
enum { KEEPS_ENGINE = 1, KEEPS_LINES, KEEPS_CONSTANTS, KEEPS_DUMP };

/* Another finalizer may still call the function, which then runs in Lua. */
static int free_compiled(lua_State *L) {
    Compiled *compiled = lua_touserdata(L, 1);
    while (compiled->specialization_count) {
        Specialization *last = compiled->specializations[--compiled->specialization_count];
        free_specialization(last, compiled->engine->context);
        free(last);
    }
    free(compiled->points);
    compiled->points = NULL;
    return 0;
}

/* The buffer starts only once lua_dump has taken the function from the top of the stack. */
static int write_dump(lua_State *L, const void *bytes, size_t size, void *user) {
    luaL_Buffer *dump = user;
    if (!dump->L) luaL_buffinit(L, dump);
    luaL_addlstring(dump, bytes, size);
    return 0;
}

static Compiled *push_compiled(lua_State *L, int function) {
    Compiled *compiled = lua_newuserdatauv(L, sizeof *compiled, KEEPS_DUMP);
    int index = lua_gettop(L);
    *compiled = (Compiled){.engine = engine_of(L)};
    if (luaL_newmetatable(L, "segjit.compiled")) {
        lua_pushcfunction(L, free_compiled);
        lua_setfield(L, -2, "__gc");
    }
    lua_setmetatable(L, index);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_setiuservalue(L, index, KEEPS_ENGINE);

    luaL_Buffer dump = {.L = NULL};
    lua_pushvalue(L, function);
    lua_dump(L, write_dump, &dump, false);
    luaL_pushresult(&dump);
    read_proto(L, &compiled->proto, lua_tostring(L, -1));
    for (int kept = KEEPS_LINES; kept <= KEEPS_DUMP; kept++) lua_setiuservalue(L, index, kept);
    lua_settop(L, index);
    return compiled;
}

/* Why no types could make it translatable, or null. */
static const char *find_obstacle(const Proto *proto) {
    if (proto->is_vararg) return "it takes a variable number of arguments";
    if (proto->parameter_count > MAX_INPUTS) return "it has more than 63 parameters";
    if (proto->code_size > MAX_INSTRUCTIONS) return "it has more than 10,000 instructions";
    return NULL;
}

/* The string constants, by their numbers, so that a call need not make any to look fields up. */
static void push_strings(lua_State *L, const Proto *proto) {
    lua_createtable(L, proto->constant_count, 0);
    for (int k = 0; k < proto->constant_count; k++) {
        const Constant *constant = &proto->constants[k];
        if (constant->kind != CONSTANT_SHORT_STRING) continue;
        Bytes string = constant->string;
        lua_pushlstring(L, (const char *)string.start, (size_t)(string.end - string.start));
        lua_rawseti(L, -2, k + 1);
    }
}

/* Whether the function names `error`, as a global or an upvalue. Its strings are on top of the stack. */
static bool mentions_error(lua_State *L, int function, const Proto *proto) {
    bool is_found = false;
    for (int k = 1; k <= proto->constant_count; k++, lua_pop(L, 1))
        is_found |= lua_rawgeti(L, -1, k) == LUA_TSTRING && strcmp(lua_tostring(L, -1), "error") == 0;
    const char *name;
    for (int n = 1; (name = lua_getupvalue(L, function, n)); n++, lua_pop(L, 1)) is_found |= strcmp(name, "error") == 0;
    return is_found;
}

/* error(message, 2) blames the caller, so no frame may come between. Only Lua can make the tail calls for that. */
static void wrap_in_tail_calls(lua_State *L) {
    static const char source[] = "local start = ...\n"
                                 "local function finish(rest, ...) if rest then return rest(...) end return ... end\n"
                                 "return function(...) return finish(start(...)) end";
    if (luaL_loadbufferx(L, source, sizeof source - 1, "=segjit", "t") != LUA_OK) lua_error(L);
    lua_insert(L, -2);
    lua_call(L, 1, 1);
}

static int give_back(lua_State *L, const char *reason) {
    lua_settop(L, 1);
    lua_pushstring(L, reason);
    return 2;
}

/* segjit.compile(f) */
static int compile(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    if (lua_iscfunction(L, 1)) return give_back(L, "it is not a Lua function");
    lua_settop(L, 1);
    Compiled *compiled = push_compiled(L, 1);
    const Proto *proto = &compiled->proto;
    const char *obstacle = find_obstacle(proto);
    if (obstacle) return give_back(L, obstacle);
    if (!(compiled->points = analyze_flow(proto))) return luaL_error(L, "not enough memory");
    for (int k = 0; k < proto->parameter_count; k++) compiled->sources.sources[k] = (Source){ARGUMENT, k};
    compiled->sources.count = proto->parameter_count;

    lua_pushvalue(L, 2);
    lua_pushvalue(L, 1);
    push_strings(L, proto);
    bool may_blame_caller = mentions_error(L, 1, proto);
    lua_newtable(L);
    lua_pushcclosure(L, may_blame_caller ? start_compiled : call_compiled, UP_COUNT);
    if (may_blame_caller) wrap_in_tail_calls(L);

    lua_pushvalue(L, -1);
    lua_pushvalue(L, 2);
    lua_rawset(L, lua_upvalueindex(2));
    return 1;
}

static void push_argument_types(lua_State *L, const Specialization *specialization, int count) {
    static const char *const names[TAG_BUFFER] = {
        [TAG_NIL] = "nil",     [TAG_BOOLEAN] = "boolean", [TAG_INTEGER] = "integer",
        [TAG_FLOAT] = "float", [TAG_OTHER] = "object",    [TAG_TABLE] = "table",
    };
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (int k = 0; k < count; k++) {
        Tag tag = specialization->tags[k];
        if (k) luaL_addstring(&text, ", ");
        if (is_buffer(tag)) luaL_addstring(&text, elements[tag - TAG_BUFFER].name);
        luaL_addstring(&text, tag < TAG_BUFFER ? names[tag] : is_buffer(tag) ? " buffer" : "function");
    }
    luaL_pushresult(&text);
}

static void push_remarks(lua_State *L, const Specialization *specialization, const Proto *proto) {
    lua_newtable(L);
    if (!specialization->function) return;
    lua_Integer count = 0;
    sj_remark remark;
    for (size_t k = 0; sj_function_remark(specialization->function, k, &remark); k++) {
        lua_pushfstring(L, "line %d: %s", (int)remark.site, remark.text);
        lua_rawseti(L, -2, ++count);
    }
    for (int k = 0; k < specialization->exit_count; k++) {
        const Exit *exit = &specialization->exits[k];
        if (!exit->reason) continue;
        lua_pushfstring(L, "line %d: goes on in Lua: %s", line_at(proto, exit->pc), exit->reason);
        lua_rawseti(L, -2, ++count);
    }
}

/* segjit.explain(g) */
static int explain(lua_State *L) {
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    luaL_argexpected(L, lua_rawget(L, lua_upvalueindex(2)) == LUA_TUSERDATA, 1, "compiled function");
    const Compiled *compiled = lua_touserdata(L, 2);
    lua_newtable(L);
    lua_pushinteger(L, compiled->resumptions);
    lua_setfield(L, -2, "resumptions");
    lua_pushinteger(L, compiled->plain_calls);
    lua_setfield(L, -2, "plain_calls");
    for (int k = 0; k < compiled->specialization_count; k++) {
        const Specialization *specialization = compiled->specializations[k];
        lua_newtable(L);
        push_argument_types(L, specialization, compiled->proto.parameter_count);
        lua_setfield(L, -2, "types");
        lua_pushstring(L, specialization->function ? NULL : specialization->refusal);
        lua_setfield(L, -2, "reason");
        push_remarks(L, specialization, &compiled->proto);
        lua_setfield(L, -2, "remarks");
        lua_rawseti(L, -2, k + 1);
    }
    return 1;
}

void open_compiler(lua_State *L) {
    static const luaL_Reg functions[] = {{"compile", compile}, {"explain", explain}, {0}};
    lua_pushvalue(L, -2);
    lua_newtable(L);
    lua_newtable(L);
    lua_pushliteral(L, "kv"); /* a weak value is gone before its finalizer can run */
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    luaL_setfuncs(L, functions, 2);
}
