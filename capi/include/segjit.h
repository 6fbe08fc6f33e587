/* segjit: a small JIT that turns checked loops on memory segments into vector code.
 *
 * A runtime is shared by all threads, and each thread has a context. A host registers memory as segments, compiles a
 * function from text or with the builder, and calls it:
 *
 *     sj_runtime_new(NULL, &runtime);
 *     sj_context_new(runtime, &cx);
 *     sj_compile_source(cx, source, strlen(source), "scale", &f);
 *     sj_segment_register(cx, numbers, sizeof numbers, 0, &args[0].segment);
 *     if (sj_call(cx, f, args, 1, NULL) != SJ_OK) puts(sj_last_error(cx)->message);
 *
 * Rules for every function:
 * - Any allocation may fail. The result is then SJ_OUT_OF_MEMORY, nothing is leaked, and the context still works.
 * - A null pointer is SJ_INVALID_ARGUMENT, unless the function says otherwise. Other pointers must be valid. Names are
 *   UTF-8, end in a NUL, and are copied.
 * - If a function that makes something fails, it stores null or 0 in `out`.
 * - A context or a builder is used by one thread at a time, except by sj_interrupt.
 * - Callbacks must return: no longjmp or exception may cross this library.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef SEGJIT_H
#define SEGJIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SJ_VERSION "0.1.0"

/* The version of the library that is linked. */
const char *sj_version(void);

typedef struct sj_runtime sj_runtime;
typedef struct sj_context sj_context;
typedef struct sj_function sj_function;
typedef struct sj_builder sj_builder;

/* ---- Statuses, values and errors ---- */

typedef int32_t sj_status;
enum {
    SJ_OK,
    /* These seven end a call that has started. Every earlier store has been made, and no later one. */
    SJ_OUT_OF_BOUNDS,
    SJ_DIVIDE_BY_ZERO,
    SJ_OVERFLOW,
    SJ_READ_ONLY,
    SJ_GUARD_FAILED,
    SJ_INTERRUPTED,
    SJ_HOST_ERROR,
    SJ_CLOSED,        /* a segment is closed or retired, or its handle was never issued */
    SJ_WRONG_CONTEXT, /* a segment is another context's, or a function another runtime's */
    SJ_BUSY,          /* it is in use; nothing was changed */
    SJ_OUT_OF_MEMORY,
    SJ_INVALID_PROGRAM,
    SJ_INVALID_ARGUMENT,
    SJ_LIMIT_EXCEEDED,
    SJ_UNSUPPORTED,
    SJ_INTERNAL_ERROR /* a bug in segjit */
};

/* Such as "SJ_BUSY". Never null. */
const char *sj_status_name(sj_status status);

/* A checked handle. 0 is never valid, and none is issued twice. */
typedef uint64_t sj_segment;

/* An argument or a result. A narrow one sits in the low bytes, and the others may hold anything. A bool is the byte
 * `u8`; any but 0 is true. */
typedef union sj_value {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    sj_segment segment;
    void *box;
} sj_value;

typedef struct sj_error {
    sj_status status;
    uint32_t site;        /* the source line, or the number given to sj_build_site; 0 if there is none */
    int64_t index, limit; /* of a bounds trap; for a raw access, the address and 0 */
    const char *message;  /* never null */
    uint32_t state_id;    /* the last state that ran, or 0 */
    uint32_t state_count;
    const sj_value *state; /* its values, as they were then */
} sj_error;

/* Why the context's last failed call or compilation failed. The record, its message and its state last until the
 * context's next call or compilation. Other failures change only the status and the message. Never null. */
const sj_error *sj_last_error(sj_context *context);

/* ---- Runtimes and contexts ---- */

enum { SJ_ISA_NATIVE, SJ_ISA_INTERPRETER, SJ_ISA_AVX2, SJ_ISA_AVX512, SJ_ISA_NEON };
enum { SJ_CPU_DOTPROD = 2, SJ_CPU_I8MM = 4 };
enum { SJ_CODE_ALIGN = 64 };

/* Zero it, set `size`, and then set what you need. It is copied. The callbacks run on any thread that uses the runtime,
 * perhaps at once, and must not call this library. */
typedef struct sj_config {
    size_t size; /* sizeof(sj_config) */
    void *user;  /* for the four callbacks */

    /* Memory: both callbacks, or one region, or neither for the operating system's. `allocate` may give null. */
    void *(*allocate)(void *user, size_t size, size_t align);
    void (*release)(void *user, void *memory, size_t size, size_t align);
    void *region;
    size_t region_size;

    /* Code memory, likewise. The freestanding library has none of its own, and then interprets.
     * `install_code` gives a readable and executable copy at a multiple of SJ_CODE_ALIGN, or null; segjit then
     * maintains the caches. A region must be writable and executable. It may be the very same as `region`. */
    void *(*install_code)(void *user, const void *code, size_t size);
    void (*remove_code)(void *user, void *code, size_t size);
    void *code_region;
    size_t code_region_size;

    /* The best SJ_ISA_ to use. One that the CPU lacks is SJ_UNSUPPORTED. */
    uint32_t isa;
    /* The SJ_CPU_ features of an AArch64, for the freestanding library, which cannot ask for them. */
    uint32_t cpu_features;
} sj_config;

/* `config` may be null, for the operating system's memory. */
sj_status sj_runtime_new(const sj_config *config, sj_runtime **out);
/* Frees its functions and closes its shared segments. SJ_BUSY while it has a context or a builder. Null is ignored. */
sj_status sj_runtime_free(sj_runtime *runtime);

sj_status sj_context_new(sj_runtime *runtime, sj_context **out);
/* Closes its own segments. The functions that it compiled live on. SJ_BUSY during a call. Null is ignored. */
sj_status sj_context_free(sj_context *context);

/* Sets an option for the context's later compilations. The default comes first.
 *   isa          native, interpreter, avx2, avx512, neon    one that this CPU lacks is SJ_UNSUPPORTED
 *   opt          full, scalar, none                         scalar is all but the vectorizer
 *   vector_bits  max, 128, 256, 512
 *   alias        multiversion, speculate, never             what to do about accesses that might overlap
 *   raw          checked, unchecked
 *   verify       off, on                                    the compiler checks its own work */
sj_status sj_set_option(sj_context *context, const char *name, const char *value);

/* ---- Segments ---- */

enum {
    SJ_SEGMENT_READ_ONLY = 1,  /* a store to it traps; others may still change it */
    SJ_SEGMENT_SHARED = 2,     /* it belongs to the runtime, so that any context may use and close it */
    SJ_SEGMENT_ADDRESSABLE = 4 /* raw accesses on this context may reach it */
};

/* Lends memory, of any alignment, until it is closed. Segments may overlap. (NULL, 0) is valid. Null with a length, a
 * length above INT64_MAX, a range that wraps and an unknown flag are SJ_INVALID_ARGUMENT. */
sj_status sj_segment_register(sj_context *context, void *base, uint64_t len, uint32_t flags, sj_segment *out);
/* SJ_BUSY if a running call may use it: as an argument, as a bound segment, or, if the function has a raw access, as
 * an addressable one. Once this succeeds, no thread touches the memory again. */
sj_status sj_segment_close(sj_context *context, sj_segment segment);
/* Makes new calls refuse a shared segment, so that closing it succeeds once the running ones are over. */
sj_status sj_segment_retire(sj_context *context, sj_segment segment);

/* ---- What compiled code asks of the host ---- */

/* Gives `extern seg name` a meaning for later compilations, which take its base and length as constants. Once it is
 * closed, their functions return SJ_CLOSED. */
sj_status sj_bind_segment(sj_context *context, const char *name, sj_segment segment);

/* Any status but SJ_OK ends the call with SJ_HOST_ERROR. It may use `caller` freely, also to compile and to call. */
typedef sj_status (*sj_host_function)(sj_context *caller, void *user, const sj_value *args, sj_value *result);
/* Gives `extern fn name` a meaning for later compilations. */
sj_status sj_bind_function(sj_context *context, const char *name, sj_host_function function, void *user);

/* Gives an object with room for the payload, which needs no alignment; or null, which ends the call with
 * SJ_OUT_OF_MEMORY. `vector_type` is an SJ_VECTOR. The host keeps boxes in place until the call returns. */
typedef void *(*sj_box_allocator)(void *user, uint32_t vector_type, size_t payload_size);
/* For calls on this context. A null allocator never has an object. SJ_BUSY during a call. */
sj_status sj_set_box_allocator(sj_context *context, sj_box_allocator allocator, void *user, size_t payload_offset);

/* Makes the context's running code reach a poll within about a millisecond. The request stays pending until a poll
 * takes it or the host clears it. Safe from any thread or signal handler. Null is ignored. */
void sj_interrupt(sj_context *context);
/* Withdraws a pending request, and tells whether there was one. */
bool sj_clear_interrupt(sj_context *context);

/* SJ_OK lets the call go on, and any other status ends it with SJ_HOST_ERROR. It may use `caller` freely. */
typedef sj_status (*sj_poll_handler)(sj_context *caller, void *user);
/* Sets what a poll calls when it takes a request. With null, the innermost call ends with SJ_INTERRUPTED. */
sj_status sj_set_poll_handler(sj_context *context, sj_poll_handler handler, void *user);

/* ---- Functions ---- */

/* Compiles the function `name` of a text in the kernel language. The message for a fault in it starts "LINE:COLUMN: ".
 * A library that was built without the language lacks this. */
sj_status sj_compile_source(sj_context *context, const char *source, size_t len, const char *name, sj_function **out);

/* Calls a function, from any context of its runtime, also on many threads at once and from inside a callback. Handles
 * and the count are checked before anything runs. `args` may be null if `count` is 0, and `result` always. The host
 * keeps round-to-nearest on and flush-to-zero off. It neither allocates nor locks, except to compile again under
 * alias=speculate. */
sj_status sj_call(sj_context *context, sj_function *function, const sj_value *args, size_t count, sj_value *result);

/* Any context of its runtime may free it. SJ_BUSY while it runs. No call of it may start meanwhile. Null is ignored. */
sj_status sj_function_free(sj_context *context, sj_function *function);

/* ---- Types ---- */

typedef uint32_t sj_type;
enum { SJ_VOID, SJ_I8, SJ_I16, SJ_I32, SJ_I64, SJ_U8, SJ_U16, SJ_U32, SJ_U64, SJ_F32, SJ_F64, SJ_BOOL, SJ_SEG };
/* Numbers make vectors of 128, 256 or 512 bits, and SJ_BOOL makes masks for those. */
#define SJ_VECTOR(scalar, lanes) ((scalar) | (lanes) << 8)
/* A host object that holds a vector of numbers. */
#define SJ_BOX(vector) ((vector) | 128)

/* ---- What the compiler did ---- */

typedef struct sj_function_info {
    const void *code;    /* null if it is interpreted */
    size_t code_size;    /* the bytes of instructions */
    size_t total_size;   /* with its constants and tables */
    size_t stack_size;   /* without the runtime's share and the callbacks' */
    size_t peak_arena;   /* the most memory that the compiler held at once */
    size_t compilations; /* 2 once a failed speculation has had it compiled again */
    size_t remark_count;
    size_t parameter_count;
    sj_type result;
    uint32_t isa;
} sj_function_info;

sj_status sj_function_describe(const sj_function *function, sj_function_info *out);
/* SJ_VOID if there is no such parameter. */
sj_type sj_function_parameter(const sj_function *function, size_t position);

enum {
    SJ_REMARK_VECTORIZED,  /* a loop runs `count` iterations at a time */
    SJ_REMARK_SCALAR,      /* a loop stays scalar, unrolled `count` times; the text has the reason */
    SJ_REMARK_TECHNIQUE,   /* something that a loop's plan uses */
    SJ_REMARK_ALIAS_TESTS, /* a loop tests `count` pairs of accesses for overlap */
    SJ_REMARK_CHECK_REMOVED,
    SJ_REMARK_CHECK_HOISTED,    /* it runs once, before its loop */
    SJ_REMARK_CHECK_VECTORIZED, /* it runs once for each vector */
    SJ_REMARK_CHECK_KEPT,
    SJ_REMARK_BOX_REMOVED,
    SJ_REMARK_BOX_KEPT
};

typedef struct sj_remark {
    uint32_t site;
    uint32_t kind;
    uint32_t count;
    char text[244];
} sj_remark;

/* False if there is no such remark, so: for (i = 0; sj_function_remark(f, i, &remark); i++) */
bool sj_function_remark(const sj_function *function, size_t index, sj_remark *out);

enum { SJ_COUNTER_VECTOR_STRIPS, SJ_COUNTER_SCALAR_STRIPS, SJ_COUNTER_HAND_OVERS };
/* How many strips of loops have taken a path on this context, in code compiled with verify=on. */
uint64_t sj_counter(sj_context *context, uint32_t counter);

/* For a profiler's map. The name has no control characters, so it can be written as part of a line. The hook must not
 * call this library. */
typedef void (*sj_code_hook)(void *user, const char *name, const void *code, size_t size);
/* Sets what is told of the code that this context generates, before it first runs. Null removes it. */
sj_status sj_set_code_hook(sj_context *context, sj_code_hook hook, void *user);

/* ---- The builder ----
 *
 * It says all that the language can, and its meaning is the language's. Whatever it is given, the answer is a function
 * or an error. The first error sticks, with its site, and later calls do nothing and give 0. So a host checks only
 * sj_compile. That holds for a null builder too, which counts as out of memory. */

/* An immutable value. It may be used wherever every path has passed the place that made it. */
typedef uint64_t sj_ref;
/* A variable starts as zero, false or an empty segment. One that holds a box must be set before it is read. */
typedef uint64_t sj_variable;
typedef uint64_t sj_block;
/* A function of this builder, or of the host. */
typedef uint64_t sj_callee;

enum { SJ_MAX_PARAMETERS = 64, SJ_MAX_STATE = 256 };

sj_status sj_builder_new(sj_context *context, sj_builder **out);
void sj_builder_free(sj_builder *b);
/* The first error so far. */
sj_status sj_builder_status(sj_builder *b);

/* Compiles one of the builder's functions, with the context's options and bindings, and reports the builder's error if
 * it has one. The builder is left as it was. `name` is for the code hook, and may be null. */
sj_status sj_compile(sj_context *context, sj_builder *b, sj_callee function, const char *name, sj_function **out);

/* Traps, errors and remarks for what is built from now on name this site. */
void sj_build_site(sj_builder *b, uint32_t site);

enum {
    SJ_REASSOC = 1,     /* float reductions may be reordered, and a * b + c fused */
    SJ_VALUE_BOXES = 2, /* the boxes made here have no identity */
    SJ_PURE = 4         /* for a host function: calls may be merged, hoisted or dropped */
};

/* Declares a function; `result` may be SJ_VOID. Calls of it are inlined, and recursion is refused. */
sj_callee sj_build_function(sj_builder *b, const sj_type *parameters, size_t count, sj_type result,
                            uint32_t attributes);
/* Declares the host function that is bound to `name` at the time of sj_compile. */
sj_callee sj_build_extern_function(sj_builder *b, const char *name, const sj_type *parameters, size_t count,
                                   sj_type result, uint32_t attributes);
/* Goes on in a declared function: at its entry, or where it was left. */
void sj_build_define(sj_builder *b, sj_callee function);
/* The variable that starts as an argument of the current function. */
sj_variable sj_build_parameter(sj_builder *b, size_t position);
/* Gives 0 if the function has no result. */
sj_ref sj_build_call(sj_builder *b, sj_callee function, const sj_ref *args, size_t count);
/* `value` is 0 if the function has no result. */
void sj_build_return(sj_builder *b, sj_ref value);

sj_variable sj_build_variable(sj_builder *b, sj_type type);
sj_ref sj_build_get(sj_builder *b, sj_variable variable);
void sj_build_set(sj_builder *b, sj_variable variable, sj_ref value);
/* SJ_VOID if it is no value of the current function. */
sj_type sj_build_type_of(sj_builder *b, sj_ref value);

/* Constants, in every lane of a vector. An integer is truncated, and a float rounded to its type. A float is passed by
 * pointer, or as its bits, so that soft-float hosts can pass one. */
sj_ref sj_build_int(sj_builder *b, sj_type type, int64_t value);
sj_ref sj_build_float(sj_builder *b, sj_type type, const double *value);
sj_ref sj_build_bits(sj_builder *b, sj_type type, uint64_t bits);

/* The language's operators and builtins. They take two operands, unless a comment gives another number. */
typedef uint32_t sj_op;
enum {
    SJ_OP_ADD,
    SJ_OP_SUB,
    SJ_OP_MUL,
    SJ_OP_DIV,         /* integers truncate, and trap on zero */
    SJ_OP_REM,
    SJ_OP_NEG,         /* 1 */
    SJ_OP_AND,
    SJ_OP_OR,
    SJ_OP_XOR,
    SJ_OP_NOT,         /* 1 */
    SJ_OP_SHL,         /* counts are masked to the width */
    SJ_OP_SHR,
    SJ_OP_EQ,
    SJ_OP_NE,
    SJ_OP_LT,
    SJ_OP_LE,
    SJ_OP_GT,
    SJ_OP_GE,
    SJ_OP_MIN,
    SJ_OP_MAX,
    SJ_OP_ABS,         /* 1 */
    SJ_OP_SQRT,        /* 1 */
    SJ_OP_FLOOR,       /* 1 */
    SJ_OP_CEIL,        /* 1 */
    SJ_OP_TRUNC,       /* 1 */
    SJ_OP_ROUND,       /* 1: ties to even */
    SJ_OP_FMA,         /* 3 */
    SJ_OP_POPCOUNT,    /* 1 */
    SJ_OP_CLZ,         /* 1 */
    SJ_OP_CTZ,         /* 1 */
    SJ_OP_BSWAP,       /* 1 */
    SJ_OP_ROTL,
    SJ_OP_ROTR,
    SJ_OP_SAT_ADD,
    SJ_OP_SAT_SUB,
    SJ_OP_CHECKED_ADD,
    SJ_OP_CHECKED_SUB,
    SJ_OP_CHECKED_MUL,
    SJ_OP_CHECK_INDEX, /* index, length */
    SJ_OP_SELECT,      /* 3: condition, then, otherwise */
    SJ_OP_ANY,         /* 1 */
    SJ_OP_ALL,         /* 1 */
    SJ_OP_BITS,        /* 1: of a mask, as a u64 */
    SJ_OP_REDUCE_ADD,  /* 1 */
    SJ_OP_REDUCE_MIN,  /* 1 */
    SJ_OP_REDUCE_MAX,  /* 1 */
    SJ_OP_REDUCE_AND,  /* 1 */
    SJ_OP_REDUCE_OR,   /* 1 */
    SJ_OP_REDUCE_XOR,  /* 1 */
    SJ_OP_BOX,         /* 1 */
    SJ_OP_UNBOX,       /* 1 */
    SJ_OP_SAME,
    SJ_OP_LEN,         /* 1: of a segment, in bytes */
    SJ_OP_ADDRESS,     /* 1: of a segment */
    SJ_OP_SLICE        /* 3: segment, byte offset, byte length */
};

sj_ref sj_build_unary(sj_builder *b, sj_op op, sj_ref x);
sj_ref sj_build_binary(sj_builder *b, sj_op op, sj_ref x, sj_ref y);
sj_ref sj_build_ternary(sj_builder *b, sj_op op, sj_ref x, sj_ref y, sj_ref z);
/* value as type */
sj_ref sj_build_cast(sj_builder *b, sj_ref value, sj_type type);

/* The segment that is bound to `name` at the time of sj_compile. */
sj_ref sj_build_extern_segment(sj_builder *b, const char *name);
/* segment.type.len */
sj_ref sj_build_element_count(sj_builder *b, sj_type type, sj_ref segment);
/* segment.type[index]; a store takes its type from the value */
sj_ref sj_build_load(sj_builder *b, sj_type type, sj_ref segment, sj_ref index);
void sj_build_store(sj_builder *b, sj_ref segment, sj_ref index, sj_ref value);
/* segment.type@[offset], in bytes */
sj_ref sj_build_load_at(sj_builder *b, sj_type type, sj_ref segment, sj_ref offset);
void sj_build_store_at(sj_builder *b, sj_ref segment, sj_ref offset, sj_ref value);
/* raw.type@[address] */
sj_ref sj_build_load_raw(sj_builder *b, sj_type type, sj_ref address);
void sj_build_store_raw(sj_builder *b, sj_ref address, sj_ref value);

/* One scalar for all lanes, or one for each. A mask may be given one integer, the inverse of SJ_OP_BITS. */
sj_ref sj_build_vector(sj_builder *b, sj_type type, const sj_ref *lanes, size_t count);
sj_ref sj_build_lane(sj_builder *b, sj_ref vector, uint32_t lane);
/* These lanes of `x` followed by `y`. */
sj_ref sj_build_shuffle(sj_builder *b, sj_ref x, sj_ref y, const uint32_t *lanes, size_t count);

/* Blocks may be filled in any order. A cycle with two entries is SJ_UNSUPPORTED. What is built after a jump, a branch
 * or a return, before the next switch, never runs. */
sj_block sj_build_block(sj_builder *b);
/* Goes on at the end of a block. A loop's remarks name the site at which this was first called for its header. */
void sj_build_switch_to(sj_builder *b, sj_block block);
void sj_build_jump(sj_builder *b, sj_block to);
void sj_build_branch(sj_builder *b, sj_ref condition, sj_block then, sj_block otherwise);

typedef struct sj_for {
    sj_ref counter;
    sj_block next; /* where `continue` jumps */
    sj_block exit; /* where `break` jumps */
} sj_for;

/* Starts the body of `for counter in start..end step step`, or of `start..=end`. The counter never wraps. It is only
 * shorthand: the same loop from blocks and branches compiles to the same code. */
sj_for sj_build_for(sj_builder *b, sj_ref start, sj_ref end, bool inclusive, int64_t step);
/* Ends the body, and goes on after the loop. */
void sj_build_end_for(sj_builder *b, sj_for loop);

/* Names the host's own state: an ID above 0, and scalars or boxes. Every exit hands over the last one that ran. */
void sj_build_state(sj_builder *b, uint32_t id, const sj_ref *values, size_t count);
/* Ends the call with SJ_GUARD_FAILED unless the condition holds. To leave always, guard a constant false; the block
 * must still end, with any return. */
void sj_build_guard(sj_builder *b, sj_ref condition);
/* An interrupt may be taken here. A loop that has no poll gets one at the top of its body, after the state that begins
 * it, so few hosts need this. */
void sj_build_poll(sj_builder *b);

#ifdef __cplusplus
}
#endif

#endif
