/* require "segjit": one runtime and one context for each Lua state. */
#include <lauxlib.h>

#include "engine.h"

static int free_engine(lua_State *L) {
    Engine *engine = lua_touserdata(L, 1);
    sj_context_free(engine->context);
    sj_runtime_free(engine->runtime);
    engine->context = NULL;
    engine->runtime = NULL;
    return 0;
}

static void check(lua_State *L, sj_status status) {
    if (status != SJ_OK) luaL_error(L, "segjit cannot start: %s", sj_status_name(status));
}

static Engine *push_engine(lua_State *L) {
    Engine *engine = lua_newuserdatauv(L, sizeof *engine, 0);
    *engine = (Engine){0};
    lua_newtable(L);
    lua_pushcfunction(L, free_engine);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);

    check(L, sj_runtime_new(NULL, &engine->runtime));
    check(L, sj_context_new(engine->runtime, &engine->context));
    sj_segment *results = &engine->results_segment;
    check(L, sj_segment_register(engine->context, engine->results, sizeof engine->results, 0, results));
    check(L, open_math(L, engine));
    return engine;
}

/* segjit.set_option(name, value) */
static int set_option(lua_State *L) {
    sj_context *context = engine_of(L)->context;
    if (sj_set_option(context, luaL_checkstring(L, 1), luaL_checkstring(L, 2)) == SJ_OK) return 0;
    return luaL_error(L, "%s", sj_last_error(context)->message);
}

__attribute__((visibility("default"))) int luaopen_segjit(lua_State *L) {
    luaL_checkversion(L);
    Engine *engine = push_engine(L);
    lua_newtable(L);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, set_option, 1);
    lua_setfield(L, -2, "set_option");
    open_buffers(L, engine);
    open_compiler(L);
    return 1;
}
