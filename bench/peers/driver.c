/* driver [OPTION VALUE]...: runs kernels on segjit and on their C twins, all on the same memory.
 * `engines.rs` has the commands that it obeys, and `workload.rs` the format of its input. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "caller.h"
#include "segjit.h"

enum { PAGE = 4096, CHECKED_CALLS = 200 };

static sj_context *context;

static char kernel[256];
static sj_function *function;
static char *file, *memory;
static struct header {
    i64 arguments, position_of_n, lengths, memory_size;
} header;
static const i32 *lengths;
static const char *image;
static argument arguments[SJ_MAX_PARAMETERS];
static sj_value values[SJ_MAX_PARAMETERS + 1];

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s: %s\n", kernel, what);
    exit(1);
}

static void require_ok(sj_status status) {
    if (status != SJ_OK) require(false, sj_last_error(context)->message);
}

static char *read_file(const char *path, size_t *size) {
    FILE *stream = fopen(path, "rb");
    require(stream && fseek(stream, 0, SEEK_END) == 0, "cannot open an input");
    *size = (size_t)ftell(stream);
    rewind(stream);
    char *bytes = malloc(*size);
    require(bytes && fread(bytes, 1, *size, stream) == *size, "cannot read an input");
    fclose(stream);
    return bytes;
}

static void unload(void) {
    for (i64 k = 0; k < header.arguments; k++)
        if (arguments[k].len >= 0) require_ok(sj_segment_close(context, values[k].segment));
    require_ok(sj_function_free(context, function));
    free(file);
    free(memory);
}

static void load(void) {
    size_t size;
    file = read_file("workload", &size);
    memcpy(&header, file, sizeof header);
    memcpy(arguments, file + sizeof header, header.arguments * sizeof(argument));
    lengths = (const i32 *)(file + sizeof header + header.arguments * sizeof(argument));
    image = (const char *)(lengths + header.lengths);
    memory = aligned_alloc(PAGE, (header.memory_size / PAGE + 1) * PAGE);
    require(memory, "out of memory");
    memcpy(memory, image, header.memory_size);
    for (i64 k = 0; k < header.arguments; k++) {
        values[k].u64 = arguments[k].bits;
        if (arguments[k].len < 0) continue;
        arguments[k].base = memory + arguments[k].bits;
        require_ok(sj_segment_register(context, arguments[k].base, arguments[k].len, 0, &values[k].segment));
    }
    char *source = read_file("source", &size);
    require_ok(sj_compile_source(context, source, size, kernel, &function));
    free(source);
}

static int call_segjit(void *entry, const argument *unused, schedule plan) {
    (void)unused;
    __typeof__(sj_call) *call = entry;
    sj_context *cx = context;
    sj_function *f = function;
    sj_value *place_of_n = values + header.position_of_n;
    size_t count = header.arguments;
    FOLLOW_PLAN((place_of_n->i64 = n, call(cx, f, values, count, out)));
}

static void *find(const char *library, const char *prefix) {
    char path[300], name[300];
    snprintf(path, sizeof path, "./%s.so", library);
    snprintf(name, sizeof name, "%s_%s", prefix, kernel);
    void *handle = dlopen(path, RTLD_NOW);
    require(handle, "cannot load the twins");
    void *symbol = dlsym(handle, name);
    require(symbol, "it has no twin");
    return symbol;
}

/* A trace of the instructions finds the calls between two of these. */
__attribute__((noinline)) void mark(void) { __asm__ volatile("" ::: "memory"); }

/* Gives the nanoseconds for each call. */
static double run(const char *engine, schedule plan) {
    bool is_segjit = strcmp(engine, "segjit") == 0;
    caller *volatile call = is_segjit ? call_segjit : (caller *)find("callers", "call");
    void *entry = is_segjit ? (void *)sj_call : find(engine, "twin");
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    mark();
    int status = call(entry, arguments, plan);
    mark();
    clock_gettime(CLOCK_MONOTONIC, &end);
    require(status == DONE, "it traps");
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / (plan.count * plan.repeats);
}

static void answer(const char *engine) {
    u64 results[CHECKED_CALLS] = {0};
    memcpy(memory, image, header.memory_size);
    run(engine, (schedule){lengths, header.lengths < CHECKED_CALLS ? header.lengths : CHECKED_CALLS, 1, results, 1});
    FILE *stream = fopen("answer", "wb");
    require(stream && fwrite(results, sizeof results, 1, stream) == 1, "cannot write the results");
    fwrite(memory, 1, header.memory_size, stream);
    require(fclose(stream) == 0, "cannot write the memory");
}

int main(int argc, char **argv) {
    sj_runtime *runtime;
    require(sj_runtime_new(NULL, &runtime) == SJ_OK && sj_context_new(runtime, &context) == SJ_OK, "cannot start");
    for (int k = 1; k + 1 < argc; k += 2) require_ok(sj_set_option(context, argv[k], argv[k + 1]));

    char command[16], name[256];
    long repeats;
    while (scanf("%15s %255s %ld", command, name, &repeats) == 3) {
        u64 result;
        double nanoseconds = 0;
        if (strcmp(command, "load") == 0) {
            unload();
            strcpy(kernel, name);
            load();
        } else if (strcmp(command, "answer") == 0) {
            answer(name);
        } else {
            nanoseconds = run(name, (schedule){lengths, header.lengths, repeats, &result, 0});
        }
        printf("%f\n", nanoseconds);
        fflush(stdout);
    }
    return 0;
}
