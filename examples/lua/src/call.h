/* A function that segjit.compile has taken on, and how it is called. */
#ifndef CALL_H
#define CALL_H

#include "specialization.h"

enum { MAX_SPECIALIZATIONS = 32 };

typedef struct {
    Engine *engine;
    Proto proto;
    Point *points; /* null once it has been finalized */
    lua_Integer resumptions, plain_calls;
    int specialization_count;
    Specialization *specializations[MAX_SPECIALIZATIONS];
    Sources sources;
} Compiled;

/* For closures with the upvalues that inputs.h lists. The first stands for the function. The second never calls the
 * interpreter, but returns what is left to do: a function and its arguments, or nil and the results. */
int call_compiled(lua_State *L);
int start_compiled(lua_State *L);

#endif
