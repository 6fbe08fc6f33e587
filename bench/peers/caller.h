/* The loop that is timed, which is the same for segjit and for a twin. */
#include "twin.h"

/* A scalar's bits, or where a segment starts and its length. */
typedef struct {
    union {
        u64 bits;
        char *base;
    };
    i64 len;
} argument;

/* `repeats` times over, one call for each value of `n`. Each result goes `stride` words after the last. */
typedef struct {
    const i32 *lengths;
    i64 count, repeats;
    u64 *results;
    i64 stride;
} schedule;

typedef int caller(void *twin, const argument *args, schedule plan);

#define SCALAR(T, argument) ({ T scalar; __builtin_memcpy(&scalar, &argument.bits, sizeof scalar); scalar; })

#define FOLLOW_PLAN(call)                                  \
    int status = DONE;                                     \
    for (i64 repeat = 0; repeat < plan.repeats; repeat++)  \
        for (i64 turn = 0; turn < plan.count; turn++) {    \
            i32 n = plan.lengths[turn];                    \
            void *out = plan.results + turn * plan.stride; \
            (void)n;                                       \
            status |= call;                                \
        }                                                  \
    return status
