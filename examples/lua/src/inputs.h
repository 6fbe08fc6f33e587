/* A function's inputs: its arguments, and the upvalues, globals and fields that it reads.
 *
 * Compiled code changes none of them and calls nothing that could. So each call fetches them once, to the Lua stack,
 * and their tags choose the code to run. Input k stays at stack index k + 1 until the call is over. */
#ifndef INPUTS_H
#define INPUTS_H

#include "buffer.h"

/* All that the translation knows of a value's type. */
typedef uint8_t Tag;
enum {
    TAG_NIL,
    TAG_BOOLEAN,
    TAG_INTEGER,
    TAG_FLOAT,
    /* The three hidden registers of a counted `for` loop; see loops.c. */
    TAG_COUNTER,
    TAG_LIMIT,
    TAG_STEP,
    /* A field that only a metamethod could give. */
    TAG_UNKNOWN,
    /* From here on, objects. A register can only get one from an input. */
    TAG_OTHER,
    TAG_TABLE,
    TAG_BUFFER,                              /* plus its element */
    TAG_BUILTIN = TAG_BUFFER + ELEMENT_COUNT /* plus its number */
};

static inline bool is_number(Tag tag) { return tag == TAG_INTEGER || tag == TAG_FLOAT; }
static inline bool is_object(Tag tag) { return tag >= TAG_OTHER; }
static inline bool is_buffer(Tag tag) { return tag >= TAG_BUFFER && tag < TAG_BUILTIN; }
/* Whether compiled code takes such an input as a parameter. */
static inline bool is_passed(Tag tag) { return tag == TAG_BOOLEAN || is_number(tag) || is_buffer(tag); }

/* The first parameter is the segment for the results. */
enum { MAX_INPUTS = SJ_MAX_PARAMETERS - 1, ARGUMENT = -2, UPVALUE = -1 };

typedef struct {
    int parent; /* ARGUMENT, UPVALUE, or the input of which this is a field */
    int key;    /* the number of the argument, the upvalue, or the constant that names the field */
} Source;

/* The arguments come first. Translations add the rest as they meet them. */
typedef struct {
    int count;
    Source sources[MAX_INPUTS];
} Sources;

/* The upvalues of the C closure that stands for a compiled function. */
enum { UP_COMPILED = 1, UP_FUNCTION, UP_STRINGS, UP_RESUMPTIONS, UP_COUNT = UP_RESUMPTIONS };

/* The inputs of one call. */
typedef struct {
    lua_State *L;
    Engine *engine;
    Sources *sources;
    int count;
    size_t argument_count;
    Tag tags[MAX_INPUTS];
    sj_value arguments[SJ_MAX_PARAMETERS];
} Inputs;

/* Fetches those that it lacks. The stack must end with the arguments or the last input, and have room. This runs no
 * Lua code, not even a finalizer. */
void fetch_inputs(Inputs *inputs);
/* The number of an input, which is added and fetched if it is new; or -1 if there are too many. */
int find_input(Inputs *inputs, Source source);

#endif
