/* What the module keeps for one Lua state. Each of its functions has this as a userdata in its first upvalue. */
#ifndef ENGINE_H
#define ENGINE_H

#include <segjit.h>

#include "bytecode.h"

enum { BUILTIN_COUNT = 16, RECENT_BUFFERS = 509 };

typedef struct {
    /* Null once the state is closing. segjit then refuses every call, so a late finalizer runs plain Lua. */
    sj_runtime *runtime;
    sj_context *context;
    const void *buffer_metatable;
    const void *recent_buffers[RECENT_BUFFERS]; /* by address, until they are finalized */
    lua_CFunction builtins[BUILTIN_COUNT]; /* Lua's own math functions, whatever has been done to `math` */
    sj_segment results_segment;
    sj_value results[MAX_REGISTERS];
} Engine;

static inline Engine *engine_of(lua_State *L) { return lua_touserdata(L, lua_upvalueindex(1)); }

/* These add functions to the module's table. It is on top of the stack, with the engine below it. */
void open_buffers(lua_State *L, Engine *engine);
void open_compiler(lua_State *L);

/* Fills in `builtins`, and binds the C functions that compiled code calls. */
sj_status open_math(lua_State *L, Engine *engine);

#endif
