/* What the translation needs to know of a function's control flow: its blocks, loops and live registers. */
#ifndef FLOW_H
#define FLOW_H

#include "bytecode.h"

typedef struct {
    uint64_t words[MAX_REGISTERS / 64];
} Registers;

/* The facts just before one instruction. */
typedef struct {
    Registers live;
    bool starts_block;
    int loop_end; /* the last instruction that jumps back here, or -1 */
} Point;

/* One Point for each instruction, to be freed by the caller; or null if memory ran out. */
Point *analyze_flow(const Proto *proto);

static inline bool has_register(const Registers *set, int r) { return set->words[r / 64] >> r % 64 & 1; }

/* Whether it takes a list of values that ends with all the results of the call before it. */
bool takes_open_list(Instruction i);
/* The register after the last one that a call or a return takes, counting an open call as one result. */
int list_end(const Proto *proto, int pc);
/* Whether the body of the `for` loop that is prepared at `pc` assigns to the loop's variable. */
bool assigns_loop_variable(const Proto *proto, int pc);
bool may_divide_by_zero(const Proto *proto);

#endif
