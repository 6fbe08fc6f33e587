/* The little that a VM needs for boxed vectors: an object layout and an allocator. */
#ifndef VM_H
#define VM_H

#include <segjit.h>

enum { LANES = 8, NURSERY = 1024 };

typedef struct {
    uint32_t class_id; /* segjit's vector_type */
    float lanes[LANES];
} vector_object;

typedef struct {
    sj_runtime *runtime;
    sj_context *context;
    size_t allocations;
    vector_object nursery[NURSERY];
} vm;

/* Each of these ends the process if segjit reports an error. */
void vm_open(vm *, int option_count, char **options); /* options are NAME=VALUE */
void vm_check(vm *, sj_status);
sj_function *vm_compile(vm *, const char *path, const char *name);
sj_value vm_segment(vm *, void *base, size_t len);
sj_value vm_call(vm *, sj_function *, const sj_value *args, size_t count);

#endif
