/* Typed buffers: userdata whose elements are a segment. Their metamethods define what compiled accesses must do. */
#ifndef BUFFER_H
#define BUFFER_H

#include "engine.h"

typedef struct {
    const char *name;
    sj_type type;
    size_t size;
} Element;

enum { ELEMENT_COUNT = 9 };
extern const Element elements[ELEMENT_COUNT];

typedef struct {
    sj_segment segment; /* 0 once it has been finalized */
    int element;
    lua_Integer length;
    char *data;
} Buffer;

static inline const void **recent_slot(Engine *engine, const void *address) {
    return &engine->recent_buffers[(uint32_t)(uintptr_t)address % RECENT_BUFFERS];
}

Buffer *identify_buffer(lua_State *L, Engine *engine, int index);

/* The buffer at a stack index, or null. Asking for the metatable each time would double the cost of a short call. */
static inline Buffer *to_buffer(lua_State *L, Engine *engine, int index) {
    void *address = lua_touserdata(L, index);
    return !address || *recent_slot(engine, address) == address ? address : identify_buffer(L, engine, index);
}

#endif
