#include "vm.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In place of a collector, the nursery is a ring: no object here outlives a turn of it. */
static void *allocate(void *user, uint32_t vector_type, size_t payload_size) {
    vm *self = user;
    vector_object *object = &self->nursery[self->allocations++ % NURSERY];
    object->class_id = vector_type;
    return payload_size == sizeof object->lanes ? object : NULL;
}

void vm_check(vm *self, sj_status status) {
    if (status == SJ_OK) return;
    fprintf(stderr, "error %d: %s\n", status, self->context ? sj_last_error(self->context)->message : "no context");
    exit(EXIT_FAILURE);
}

void vm_open(vm *self, int option_count, char **options) {
    vm_check(self, sj_runtime_new(NULL, &self->runtime));
    vm_check(self, sj_context_new(self->runtime, &self->context));
    vm_check(self, sj_set_box_allocator(self->context, allocate, self, offsetof(vector_object, lanes)));
    for (int i = 0; i < option_count; i++) {
        char *value = options[i] + strcspn(options[i], "=");
        if (*value) *value++ = '\0';
        vm_check(self, sj_set_option(self->context, options[i], value));
    }
}

sj_function *vm_compile(vm *self, const char *path, const char *name) {
    static char source[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    size_t len = fread(source, 1, sizeof source, file);
    fclose(file);
    sj_function *function;
    vm_check(self, sj_compile_source(self->context, source, len, name, &function));
    return function;
}

sj_value vm_segment(vm *self, void *base, size_t len) {
    sj_value value;
    vm_check(self, sj_segment_register(self->context, base, len, 0, &value.segment));
    return value;
}

sj_value vm_call(vm *self, sj_function *function, const sj_value *args, size_t count) {
    sj_value result = {0};
    vm_check(self, sj_call(self->context, function, args, count, &result));
    return result;
}
