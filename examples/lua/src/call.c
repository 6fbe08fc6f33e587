/* Runs compiled code, and hands what it has left undone to the interpreter. */
#include "call.h"

#include <lauxlib.h>
#include <stdlib.h>

static bool matches(const Specialization *specialization, const Inputs *inputs) {
    for (int k = 0; k < specialization->input_count; k++)
        if (specialization->tags[k] != inputs->tags[k]) return false;
    return true;
}

static const Specialization *find_specialization(Compiled *compiled, Inputs *inputs) {
    for (int k = 0; k < compiled->specialization_count; k++)
        if (matches(compiled->specializations[k], inputs)) return compiled->specializations[k];
    if (compiled->specialization_count == MAX_SPECIALIZATIONS || !compiled->points) return NULL;
    luaL_checkstack(inputs->L, MAX_INPUTS + MAX_REGISTERS, NULL);
    Specialization *added = malloc(sizeof *added);
    if (!added) return NULL;
    specialize(added, &compiled->proto, compiled->points, inputs);
    return compiled->specializations[compiled->specialization_count++] = added;
}

/* What Lua keeps in place of a loop's limit. The index comes just before the limit, and the step just after. */
static lua_Integer iterations_left(const sj_value *limit) {
    uint64_t index = limit[-1].u64, step = limit[1].u64;
    return (lua_Integer)(limit[1].i64 > 0 ? (limit->u64 - index) / step : (index - limit->u64) / -step);
}

/* This allocates nothing, so no finalizer can make another call and overwrite the values. */
static void push_values(lua_State *L, const Exit *exit, const sj_value *value) {
    for (const Type *type = exit->types; type < exit->types + exit->count; type++) {
        switch (type->tag) {
        case TAG_NIL: lua_pushnil(L); break;
        case TAG_BOOLEAN: lua_pushboolean(L, value++->u8); break;
        case TAG_FLOAT: lua_pushnumber(L, value++->f64); break;
        case TAG_INTEGER: case TAG_COUNTER: case TAG_STEP: lua_pushinteger(L, value++->i64); break;
        case TAG_LIMIT: lua_pushinteger(L, iterations_left(value++)); break;
        default: lua_pushvalue(L, type->detail + 1); break;
        }
    }
}

/* Pushes the copy of the function that starts at `pc`, sharing the upvalues of the original. */
static void push_cached_resumption(lua_State *L, const Proto *proto, int pc, int noted_line) {
    lua_Integer key = (lua_Integer)noted_line << 32 | pc;
    if (lua_rawgeti(L, lua_upvalueindex(UP_RESUMPTIONS), key) == LUA_TNIL) {
        lua_pop(L, 1);
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        push_resumption(L, proto, pc, noted_line);
        lua_pushvalue(L, -1);
        lua_rawseti(L, lua_upvalueindex(UP_RESUMPTIONS), key);
    }
    for (int n = 1; lua_upvalueid(L, lua_upvalueindex(UP_FUNCTION), n); n++)
        lua_upvaluejoin(L, -1, n, lua_upvalueindex(UP_FUNCTION), n);
}

/* The values on top of the stack: the results, or else the arguments of a function that lies above them. */
typedef struct {
    int count;
    bool is_finished;
} Outcome;

static Outcome start_over(lua_State *L, Compiled *compiled) {
    compiled->plain_calls++;
    lua_settop(L, compiled->proto.parameter_count);
    lua_pushvalue(L, lua_upvalueindex(UP_FUNCTION));
    return (Outcome){compiled->proto.parameter_count, false};
}

static Outcome resume(lua_State *L, Compiled *compiled, const Specialization *specialization, sj_status status) {
    const sj_error *error = sj_last_error(compiled->engine->context);
    bool has_started = status >= SJ_OUT_OF_BOUNDS && status <= SJ_HOST_ERROR;
    if (!has_started) return start_over(L, compiled);
    compiled->resumptions++;
    const Exit *exit = &specialization->exits[error->state_id - 1];
    int line = line_at(&compiled->proto, exit->pc);
    if (specialization->has_lines) line = error->state[error->state_count - 1].i32;
    push_values(L, exit, error->state);
    push_cached_resumption(L, &compiled->proto, exit->pc, line);
    return (Outcome){exit->count, false};
}

static inline Outcome run(lua_State *L) {
    Compiled *compiled = lua_touserdata(L, lua_upvalueindex(UP_COMPILED));
    Engine *engine = compiled->engine;
    int room = compiled->sources.count + compiled->proto.register_count + 1;
    if (room > LUA_MINSTACK) luaL_checkstack(L, room, NULL);
    if (lua_gettop(L) != compiled->proto.parameter_count) lua_settop(L, compiled->proto.parameter_count);

    Inputs inputs; /* an initializer would clear its arrays */
    inputs.L = L;
    inputs.engine = engine;
    inputs.sources = &compiled->sources;
    inputs.count = 0;
    inputs.argument_count = 1;
    inputs.arguments[0].segment = engine->results_segment;
    fetch_inputs(&inputs);

    const Specialization *found = find_specialization(compiled, &inputs);
    if (!found || !found->function) return start_over(L, compiled);
    sj_value result;
    sj_status status = sj_call(engine->context, found->function, inputs.arguments, found->argument_count, &result);
    if (status != SJ_OK) return resume(L, compiled, found, status);
    const Exit *exit = &found->exits[result.i64 - 1];
    push_values(L, exit, engine->results);
    return (Outcome){exit->count, true};
}

static int count_results(lua_State *L, int status, lua_KContext below) {
    (void)status;
    return lua_gettop(L) - (int)below;
}

int call_compiled(lua_State *L) {
    Outcome outcome = run(L);
    if (outcome.is_finished) return outcome.count;
    int below = lua_gettop(L) - outcome.count - 1;
    lua_insert(L, below + 1);
    lua_callk(L, outcome.count, LUA_MULTRET, below, count_results);
    return count_results(L, LUA_OK, below);
}

int start_compiled(lua_State *L) {
    Outcome outcome = run(L);
    if (outcome.is_finished) lua_pushnil(L);
    lua_insert(L, -outcome.count - 1);
    return outcome.count + 1;
}
