/* A function as compiled for one list of input tags. */
#ifndef SPECIALIZATION_H
#define SPECIALIZATION_H

#include "flow.h"
#include "inputs.h"

typedef struct {
    int16_t tag;
    int16_t detail; /* the input that an object is, or the step of a TAG_STEP; otherwise 0 */
} Type;

/* Whether compiled code hands over a value for such a register. For the others, the type says it all. */
static inline bool has_value(Type type) { return type.tag != TAG_NIL && !is_object((Tag)type.tag); }

/* A way out of compiled code: a state, with all the registers; a return, with the results; or an instruction that is
 * left to the interpreter, with the reason. */
typedef struct {
    int pc, count;
    Type *types;
    const char *reason;
} Exit;

typedef struct {
    int input_count;
    size_t argument_count;
    Tag tags[MAX_INPUTS];
    sj_function *function; /* null if it was refused */
    char refusal[160];
    bool has_lines; /* each state ends with the line that Lua would have noted last */
    int exit_count;
    Exit *exits; /* a state's ID and the function's result count from 1 in these */
} Specialization;

/* Compiles a function for the inputs of this call, or notes why not. */
void specialize(Specialization *out, const Proto *proto, const Point *points, Inputs *inputs);
void free_specialization(Specialization *specialization, sj_context *context);

#endif
